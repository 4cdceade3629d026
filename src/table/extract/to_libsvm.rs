//! Writes libsvm: the target as the label, and the other columns as features numbered from 1.

use super::request::{Extract, Layout};
use crate::diagnostic::quoted;
use crate::table::frame;
use crate::table::missing::Markers;
use crate::table::number::{self, Decimal};
use crate::table::quoting::spell;
use crate::table::sparse::libsvm::{QUERY, TAG_PREFIX};
use crate::table::sparse::{Cells, Entries, Matrix};
use crate::table::spelling::{is_missing_marker, truth_value};
use anyhow::{Context, Result, ensure};
use polars::prelude::{DataFrame, DataType, Series};
use std::io::{BufWriter, Write};

/// What becomes of one of the output's columns.
#[derive(Clone)]
enum Role {
    Label,
    /// One of several targets, which is listed in the rows where it is 1.
    Tag(String),
    Query,
    Feature(usize),
}

pub struct Roles<'a> {
    roles: Vec<Role>,
    titles: &'a [String],
}

/// The tag in the name that a file with several labels to a row gives its column.
pub fn tag_of(name: &str) -> Option<&str> {
    name.strip_prefix(TAG_PREFIX).filter(|tag| tag.parse::<f64>().is_ok())
}

impl<'a> Roles<'a> {
    pub fn new(wanted: &Extract, layout: &'a Layout) -> Self {
        let targets = &wanted.target;
        let keeps_tags = targets.iter().all(|name| tag_of(name).is_some());
        let mut n_features = 0;
        let role = |(at, title): (usize, &String)| match targets.iter().position(|name| name == title) {
            Some(_) if targets.len() == 1 => Role::Label,
            Some(place) => Role::Tag(tag_of(title).filter(|_| keeps_tags).map_or(place.to_string(), str::to_owned)),
            None if title == QUERY && at >= wanted.fields.len() => Role::Query,
            None => {
                n_features += 1;
                Role::Feature(n_features)
            }
        };
        Self { roles: layout.titles.iter().enumerate().map(role).collect(), titles: &layout.titles }
    }

    pub fn write_frame(&self, batch: &DataFrame, out: &mut dyn Write) -> Result<()> {
        let columns = batch.columns().iter().map(|column| entries_of(column.as_materialized_series(), column.name()));
        self.write(batch.height(), &columns.collect::<Result<Vec<_>>>()?, out)
    }

    /// A table without its target gets the label 0, since the format needs one.
    pub fn write(&self, n_rows: usize, columns: &[Entries], out: &mut dyn Write) -> Result<()> {
        // The columns of the transposed matrix are the rows.
        let mut cells = Cells::default();
        for (at, column) in (0..).zip(columns) {
            column.iter().for_each(|(row, value)| cells.push(at, row, value));
        }
        let (rows, mut out) = (Matrix::new(columns.len(), n_rows, vec![cells]), BufWriter::new(out));
        let has = |is_role: fn(&Role) -> bool| self.roles.iter().any(is_role);
        let (has_tags, has_query) = (has(|role| matches!(role, Role::Tag(_))), has(|role| matches!(role, Role::Query)));
        for row in 0..n_rows {
            let (mut labels, mut query, mut features) = (Vec::new(), 0.0, Vec::new());
            for (at, value) in rows.column(row).iter() {
                match &self.roles[at as usize] {
                    Role::Label => labels.push(spell(value)),
                    Role::Tag(tag) => {
                        let title = &self.titles[at as usize];
                        ensure!(
                            value == 1.0,
                            "libsvm holds several targets only as 0 and 1, and {} has {value}",
                            quoted(title)
                        );
                        labels.push(tag.clone());
                    }
                    Role::Query => query = value,
                    Role::Feature(number) => write!(features, " {number}:{}", spell(value))?,
                }
            }
            out.write_all(if labels.is_empty() && !has_tags { "0".to_owned() } else { labels.join(",") }.as_bytes())?;
            if has_query {
                write!(out, " qid:{query}")?;
            } else if has_tags && labels.is_empty() && features.is_empty() {
                // A blank line would be no row.
                features.extend(b" 1:0");
            }
            out.write_all(&features)?;
            out.write_all(b"\n")?;
        }
        Ok(out.flush()?)
    }
}

/// Numbers as they are, and booleans as 0 and 1.
pub fn entries_of(series: &Series, title: &str) -> Result<Entries> {
    let refusal = |what: &str| {
        format!("libsvm holds only numbers, and column {} has {what}; write .csv or .parquet", quoted(title))
    };
    let read = |cell: Option<&str>| match cell.unwrap_or_default().trim() {
        cell if cell.is_empty() || is_missing_marker(cell) => Ok(f64::NAN),
        cell => {
            let value = truth_value(cell).map(f64::from).or_else(|| cell.parse().ok());
            let is_unsure = cell.contains(',');
            value
                .or_else(|| number::read(cell, Decimal::Point).filter(|_| !is_unsure))
                .with_context(|| refusal(&quoted(cell)))
        }
    };
    let values = match series.dtype() {
        dtype if frame::is_text(dtype) => frame::texts(series)?.iter().map(read).collect::<Result<_>>()?,
        dtype => {
            let series = if dtype.is_bool() { &series.cast(&DataType::UInt8)? } else { series };
            frame::amounts(series, &Markers::default())?.with_context(|| refusal(&format!("the type {dtype}")))?
        }
    };
    Ok(Entries::of_dense(&values))
}
