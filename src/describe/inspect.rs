//! How a table was read, and what each of its columns would be used for.

use super::warnings;
use crate::control::Control;
use crate::diagnostic::Warning;
use crate::option::{Options, Scope};
use crate::prepare::{Dataset, Feature, Wanted, with_derived_columns};
use crate::result::Exclusion;
use crate::settings::Settings;
use crate::stats::order::count_distinct;
use crate::table::{Column, Dialect, Kind, Table};
use crate::target::Task;
use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;

#[derive(Serialize, schemars::JsonSchema)]
pub struct Inspection {
    /// Such as `csv` or `parquet`.
    pub format: &'static str,
    pub dialect: Option<Dialect>,
    pub rows: usize,
    pub target: Option<String>,
    pub task: Option<Task>,
    pub columns: Vec<ColumnFacts>,
    pub warnings: Vec<Warning>,
}

#[derive(Serialize, schemars::JsonSchema)]
pub struct ColumnFacts {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: Kind,
    /// `feature`, `excluded`, or what an option makes it: `target`, `weight`, `exposure`, `event` or `covariate`.
    pub role: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Exclusion>,
    pub distinct: usize,
    pub missing: usize,
}

pub fn inspect(table: &Table, settings: &Settings, control: &Control) -> Result<Inspection> {
    let table = &*with_derived_columns(table, settings)?;
    // A last column that makes no target is a finding here, not a failure.
    let (data, no_target) = match Dataset::new(table, settings, Wanted::Any) {
        Err(error) if settings.target.is_none() && !settings.given().any(|option| option.scope == Scope::Modelled) => {
            (Dataset::new(table, settings, Wanted::Nothing)?, Some(Warning::new("no-target", error.to_string())))
        }
        data => (data?, None),
    };
    control.begin("inspecting", table.names().len());
    let facts = |(index, name): (usize, &String)| {
        control.check()?;
        control.advance(1);
        let column = cells_in_file(&data, index)?;
        let given = data.role_of(index);
        let reason = data.exclusion(Feature::Column(index)).filter(|_| given.is_none());
        let role = given.unwrap_or(if reason.is_some() { "excluded" } else { "feature" });
        let missing = column.values.iter().filter(|value| value.is_nan() && column.kind != Kind::Nested).count();
        Ok(ColumnFacts {
            name: name.clone(),
            kind: column.kind,
            role,
            reason,
            distinct: count_distinct(&column.values),
            missing,
        })
    };
    Ok(Inspection {
        format: table.format(),
        dialect: table.dialect().cloned(),
        rows: table.n_rows(),
        target: data.target_name(),
        task: data.target_column.map(|_| data.target.task),
        columns: table.names().par_iter().enumerate().map(facts).collect::<Result<_>>()?,
        warnings: warnings::of_reading(&data).into_iter().chain(no_target).collect(),
    })
}

/// The counts are the file's: of all rows, and with the gaps that a ticked box has as a level.
/// In a mostly-zero column, one zero stands for them all.
fn cells_in_file(data: &Dataset, index: usize) -> Result<Column> {
    if data.load_sparse(index)?.is_some()
        && let Some(mut column) = data.table.sparse_column(index)?
    {
        column.cells.values.push(0.0);
        return Ok(column.cells);
    }
    let mut column = data.load(index)?;
    if data.rows.len() < data.table.n_rows() || column.kind == Kind::Boolean {
        column.values = data.table.column(index, false)?.values;
    }
    Ok(column)
}
