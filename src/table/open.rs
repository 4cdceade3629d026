//! An open table, whichever its format.

use super::column::{Column, Kind};
use super::dialect::Dialect;
use super::input::{self, Input, Text};
use super::missing::Declared;
use super::options::ReadOptions;
use super::packed::PackedText;
use super::typing::Rules;
use super::{delimited, frame, names, parquet, values};
use crate::control::Control;
use crate::diagnostic::{Warning, quoted};
use anyhow::{Context, Result};
use polars::prelude::DataFrame;
use std::path::Path;

/// Where a table's cells stay until a column is asked for.
enum Source {
    Text(PackedText),
    Parquet(parquet::Parts),
    Frame(DataFrame),
}

/// Named columns, each decoded and typed when it is asked for, so that no table is ever whole in memory as numbers.
pub struct Table {
    names: Vec<String>,
    n_rows: usize,
    dialect: Option<Dialect>,
    warnings: Vec<Warning>,
    options: ReadOptions,
    missing: Declared,
    source: Source,
}

impl Table {
    /// Opens delimited text (plain, gzip or zstd), Parquet or a folder of Parquet parts; `-` is standard input.
    pub(crate) fn open(path: &Path, options: &ReadOptions, control: &Control) -> Result<Self> {
        let table = input::open(path, control).and_then(|input| match input {
            Input::Text(text) => Self::from_text(text, options, control),
            Input::Parquet { parts, warnings } => {
                let parts = parquet::Parts::open(parts)?;
                // A few bytes can stand for any number of rows. A column is held as read and as numbers.
                control.reserve(16.0 * parts.n_rows as f64, "one column of this table", "take a sample of its rows")?;
                Self::new(parts.names(), parts.n_rows, Source::Parquet(parts)).read_with(options, warnings)
            }
        });
        // A read that the time limit cut off is no fault of the file.
        table.or_else(|error| control.check().and(Err(error))).with_context(|| input::describe(path))
    }

    fn from_text(text: Text, options: &ReadOptions, control: &Control) -> Result<Self> {
        let delimited::Loaded { names, dialect, warnings, cells } = delimited::read(text, options, control)?;
        let table = Self::new(names, cells.n_rows, Source::Text(cells)).read_with(options, warnings)?;
        Ok(Self { dialect: Some(dialect), ..table })
    }

    pub fn from_frame(frame: DataFrame) -> Self {
        let names = frame.get_column_names().into_iter().map(ToString::to_string).collect();
        Self::new(names, frame.height(), Source::Frame(frame))
    }

    fn new(names: Vec<String>, n_rows: usize, source: Source) -> Self {
        let (names, warnings) = names::distinct(names);
        Self {
            names,
            n_rows,
            dialect: None,
            warnings,
            options: ReadOptions::default(),
            missing: Declared::default(),
            source,
        }
    }

    fn read_with(mut self, options: &ReadOptions, warnings: Vec<Warning>) -> Result<Self> {
        self.warnings.extend(warnings);
        Ok(Self { missing: Declared::new(&options.missing, &self.names)?, options: options.clone(), ..self })
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Whether the header leaves this column without a name, as pandas and R do their index.
    pub(crate) fn is_nameless(&self, index: usize) -> bool {
        index == 0 && self.names[0] == names::positional(0) && self.names.get(1) != Some(&names::positional(1))
    }

    /// Whether pandas wrote this column for its index. The name outlives the note where another tool copies the file.
    fn is_index(&self, column: usize) -> bool {
        let is_noted = matches!(&self.source, Source::Parquet(parts) if parts.is_index(column));
        is_noted || self.names[column].starts_with("__index_level_")
    }

    /// The column to predict where none is named: the last that is neither an index nor a folder's key.
    pub(crate) fn default_target(&self) -> usize {
        let is_key = |column| matches!(&self.source, Source::Parquet(parts) if parts.is_partition_key(column));
        let last = self.names.len() - 1;
        (0..=last).rfind(|&column| !self.is_index(column) && !is_key(column)).unwrap_or(last)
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

    pub(crate) fn bytes(&self) -> usize {
        match &self.source {
            Source::Text(cells) => cells.bytes(),
            Source::Parquet(_) => 0,
            Source::Frame(frame) => frame.estimated_size(),
        }
    }

    /// A quick look, which rules out most columns of numbers without reading them.
    pub(crate) fn may_hold_dates(&self, index: usize) -> bool {
        let is_numeric = match &self.source {
            Source::Text(cells) => !cells.starts_with_words(index),
            Source::Parquet(parts) => parts.dtype(index).is_numeric(),
            Source::Frame(frame) => frame.columns()[index].dtype().is_numeric(),
        };
        !is_numeric || values::is_named_as_date(&self.names[index])
    }

    /// With `as_labels`, cells that are not all numbers are categories, whatever else they look like.
    #[doc(hidden)]
    pub fn column(&self, index: usize, as_labels: bool) -> Result<Column> {
        let rules = Rules {
            name: &self.names[index],
            options: &self.options,
            markers: self.missing.of(index),
            dialect: self.dialect.as_ref(),
            as_labels,
        };
        let name = || format!("column {}", quoted(&self.names[index]));
        let column = match &self.source {
            Source::Text(cells) => Ok(cells.column(index, &rules)),
            Source::Parquet(parts) => parts.column(index, &rules),
            Source::Frame(frame) => frame::typed(frame.columns()[index].as_materialized_series(), &rules),
        };
        match column {
            Err(error) if error.is::<parquet::Unsupported>() => {
                let warnings = vec![Warning::new("unreadable", format!("{} is left out: {error}", name()))];
                Ok(Column { warnings, ..Column::of(Kind::Nested, vec![f64::NAN; self.n_rows]) })
            }
            column => {
                Ok(Column { is_index: self.is_index(index), ..values::settle(column.with_context(name)?, &rules) })
            }
        }
    }
}
