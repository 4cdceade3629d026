//! Files and polars frames as typed columns, and chosen columns back to files.

mod cells;
mod column;
mod date;
mod delimited;
mod dialect;
mod extract;
mod frame;
mod header;
mod input;
pub mod names;
mod number;
mod options;
mod parquet;
mod records;
mod totals;
mod typing;

pub use column::{Column, Kind};
pub use dialect::Dialect;
pub use extract::{Extract, Field, Format, extract};
pub use number::{Decimal, read as read_number};
pub use options::ReadOptions;
pub use typing::{is_missing_marker, truth_value};

use crate::control::Control;
use crate::diagnostic::{Warning, quoted};
use anyhow::{Context, Result};
use input::Input;
use polars::prelude::DataFrame;
use std::path::Path;

/// Where a table's cells stay until a column is asked for.
trait Source: Send + Sync {
    fn column(&self, index: usize, rules: &typing::Rules) -> Result<Column>;
    /// The memory that the cells take.
    fn bytes(&self) -> usize;
}

/// Named columns, each decoded and typed when it is asked for, so that no table is ever whole in memory as numbers.
pub struct Table {
    names: Vec<String>,
    n_rows: usize,
    dialect: Option<Dialect>,
    warnings: Vec<Warning>,
    options: ReadOptions,
    source: Box<dyn Source>,
}

impl Table {
    /// Opens delimited text (plain, gzip or zstd), Parquet or a folder of Parquet parts; `-` is standard input.
    pub fn open(path: &Path, options: &ReadOptions, control: &Control) -> Result<Self> {
        let table = input::open(path).and_then(|input| match input {
            Input::Text(text) => delimited::read(text, options, control),
            Input::Parquet(parts) => {
                let parts = parquet::Parts::open(parts)?;
                // A few bytes can stand for any number of rows. A column is held as read and as numbers.
                control.reserve(16.0 * parts.n_rows as f64, "one column of this table", "take a sample of its rows")?;
                Ok(parts.into_table(options))
            }
        });
        table.with_context(|| input::describe(path))
    }

    pub fn from_frame(frame: DataFrame) -> Self {
        let names = frame.get_column_names().into_iter().map(ToString::to_string).collect();
        Self::new(names, frame.height(), &ReadOptions::default(), Box::new(frame))
    }

    fn new(names: Vec<String>, n_rows: usize, options: &ReadOptions, source: Box<dyn Source>) -> Self {
        let (names, warnings) = names::distinct(names);
        Self { names, n_rows, dialect: None, warnings, options: options.clone(), source }
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Whether the header leaves this column without a name, as pandas and R do their index.
    pub fn is_nameless(&self, index: usize) -> bool {
        index == 0 && self.names[0] == names::positional(0) && self.names.get(1) != Some(&names::positional(1))
    }

    /// The column to predict where none is named.
    pub fn default_target(&self) -> usize {
        self.names.len() - 1
    }

    pub fn n_rows(&self) -> usize {
        self.n_rows
    }

    /// How delimited text was read.
    pub fn dialect(&self) -> Option<&Dialect> {
        self.dialect.as_ref()
    }

    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    pub fn bytes(&self) -> usize {
        self.source.bytes()
    }

    /// With `as_labels`, cells that are not all numbers are categories, whatever else they look like.
    pub fn column(&self, index: usize, as_labels: bool) -> Result<Column> {
        let rules = typing::Rules::new(&self.names[index], &self.options, self.dialect.as_ref(), as_labels);
        let name = || format!("column {}", quoted(&self.names[index]));
        match self.source.column(index, &rules) {
            Err(error) if error.is::<parquet::Unsupported>() => {
                let warnings = vec![Warning::new("unreadable", format!("{} is left out: {error}", name()))];
                Ok(Column { warnings, ..Column::of(Kind::Nested, vec![f64::NAN; self.n_rows]) })
            }
            column => Ok(rules.finish(column.with_context(name)?)),
        }
    }
}

#[cfg(test)]
mod tests;
