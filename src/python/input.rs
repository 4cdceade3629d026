//! A table as Python hands it over, with the arrays that were given in place of columns' names.

use super::column::{Column, all_series};
use crate::diagnostic::{counted, refuse};
use crate::option::flag;
use crate::table::names;
use crate::{Compressed, Control, Major, ReadOptions, Table};
use anyhow::{Context, Result, ensure};
use polars::prelude::{DataFrame, DataType, IntoColumn, Series};
use pyo3::prelude::*;
use std::path::PathBuf;

pub type Named = Vec<(String, Column)>;

#[derive(FromPyObject)]
pub struct Input {
    pub path: Option<PathBuf>,
    sparse: Option<Sparse>,
    columns: Named,
    /// By option, each under the name that it would like.
    arrays: Vec<(String, Named)>,
}

/// SciPy's CSR or CSC.
#[derive(FromPyObject)]
struct Sparse {
    by_rows: bool,
    n_rows: usize,
    names: Vec<String>,
    starts: Column,
    indices: Column,
    values: Column,
}

/// For each option that was given arrays, the names of their columns.
pub type Roles = Vec<(String, Vec<String>)>;

/// `names` as a table has them, where none is empty and none repeats.
#[pyfunction]
pub fn distinct(names: Vec<String>) -> Vec<String> {
    names::distinct(names).0
}

pub fn frame(columns: &[(String, Column)]) -> Result<DataFrame> {
    let names = distinct(columns.iter().map(|(name, _)| name.clone()).collect());
    frame_of(all_series(columns)?.into_iter().zip(names).map(|(series, name)| series.with_name(name.into())))
}

fn frame_of(columns: impl IntoIterator<Item = Series>) -> Result<DataFrame> {
    Ok(DataFrame::new_infer_height(columns.into_iter().map(IntoColumn::into_column).collect())?)
}

impl Input {
    pub fn is_only_a_path(&self) -> bool {
        self.path.is_some() && self.arrays.is_empty()
    }

    /// `keyword` is what errors call the table.
    pub fn open(&self, keyword: &str, options: &ReadOptions, control: &Control) -> Result<(Table, Roles)> {
        let table = self.own_table(options, control).with_context(|| flag(keyword))?;
        let (mut roles, mut added) = (Roles::new(), Vec::<Series>::new());
        for (option, columns) in &self.arrays {
            if options.labels.is_some() {
                refuse!(option, "an array for {} cannot be used with --labels; put it in that table", flag(option));
            }
            let mut names = Vec::new();
            for series in all_series(columns).with_context(|| flag(option))? {
                if series.len() != table.n_rows() {
                    let (given, rows) = (counted(series.len(), "value"), counted(table.n_rows(), "row"));
                    refuse!(option, "{} has {given}, and {} has {rows}", flag(option), flag(keyword));
                }
                let mut name = series.name().to_string();
                // As in `target=frame["y"]`. Left among the candidates, that column would predict itself.
                if !holds(&table, &series)? {
                    while table.names().contains(&name) || added.iter().any(|other| other.name() == &name) {
                        name.push('_');
                    }
                    added.push(series.with_name(name.as_str().into()));
                }
                names.push(name);
            }
            roles.push((option.clone(), names));
        }
        Ok((if added.is_empty() { table } else { table.attach(frame_of(added)?) }, roles))
    }

    fn own_table(&self, options: &ReadOptions, control: &Control) -> Result<Table> {
        let table = match (&self.path, &self.sparse) {
            (Some(path), _) => return Table::open(path, options, control),
            (_, Some(sparse)) => sparse.table()?,
            _ => Table::of_frame(self.columns.iter().map(|(name, _)| name.clone()).collect(), frame(&self.columns)?),
        };
        ensure!(!table.names().is_empty(), "this has no columns");
        table.with_options(options)
    }
}

/// Whether the table has a column with the name and the cells of `series`.
fn holds(table: &Table, series: &Series) -> Result<bool> {
    let Some(index) = table.names().iter().position(|name| name == series.name()) else { return Ok(false) };
    let (own, other) = (table.column(index, true)?, Table::from_frame(series.clone().into_frame()).column(0, true)?);
    // A cell that the reading options made missing is the same cell still.
    let is_same = |(&a, &b): (&f64, &f64)| match (own.labels.get(a as usize), other.labels.get(b as usize)) {
        _ if a.is_nan() || b.is_nan() => a.is_nan(),
        (None, None) => a == b,
        (a, b) => a == b,
    };
    Ok(own.values.iter().any(|value| !value.is_nan()) && own.values.iter().zip(&other.values).all(is_same))
}

impl Sparse {
    fn table(&self) -> Result<Table> {
        let read = |column: &Column, dtype: DataType| anyhow::Ok(column.series()?.strict_cast(&dtype)?);
        let (starts, indices) = (read(&self.starts, DataType::UInt64)?, read(&self.indices, DataType::UInt32)?);
        let values = read(&self.values, DataType::Float64)?;
        let matrix = Compressed {
            major: if self.by_rows { Major::Rows } else { Major::Columns },
            n_rows: self.n_rows,
            n_columns: self.names.len(),
            starts: &starts.u64()?.into_no_null_iter().map(|start| start as usize).collect::<Vec<_>>(),
            indices: indices.u32()?.cont_slice()?,
            values: values.f64()?.cont_slice()?,
        };
        Ok(Table::from_sparse(matrix, Some(self.names.clone()), DataFrame::empty())?)
    }
}
