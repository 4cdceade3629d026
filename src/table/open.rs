//! Opens a file of any format as a table, with its table of labels if it has one.

use super::decode::{self, Decoded, File};
use super::options::ReadOptions;
use super::store::{Source, Table};
use super::{delimited, input, labels, names, orientation};
use crate::control::Control;
use crate::diagnostic::{Warning, refuse};
use anyhow::{Context, Result};
use std::path::Path;

impl Table {
    /// `-` is standard input.
    pub(crate) fn open(path: &Path, options: &ReadOptions, control: &Control) -> Result<Self> {
        in_file(path, control, || {
            let file = decode::open(path, options, control)?;
            decode::check_options(file.format, options)?;
            let mut table = Self::complete(file, path, options, control)?;
            table.warnings.extend(orientation::check(&table, options)?);
            Ok(table)
        })
    }

    /// Opens further rows of this table, perhaps in another format, with the `options` that it was read with.
    pub(crate) fn open_like(&self, path: &Path, options: &ReadOptions, control: &Control) -> Result<Self> {
        let mut options = options.clone();
        // Labels in the order of these rows say nothing of any others.
        options.labels.take_if(|_| !self.joined.as_ref().is_some_and(|joined| joined.is_by_name));
        if self.is_sparse() {
            // The other rows need not have a cell in every column.
            options.known_names.extend_from_slice(&self.names);
        }
        in_file(path, control, || Self::complete(decode::open(path, &options, control)?, path, &options, control))
    }

    /// The table in the `file` at `path`, with the columns of `--labels`.
    pub(super) fn complete(file: File, path: &Path, options: &ReadOptions, control: &Control) -> Result<Self> {
        let mut table = Self::of_file(file, control)?;
        if let Some(other) = options.labels.as_deref().map(Path::new) {
            if other == "-" && path == "-" {
                refuse!("labels", "--labels: the table is standard input too; save one of them to a file");
            }
            let found = in_file(other, control, || open_labels(other, options, control)).context("--labels")?;
            table = labels::join(table, found, options)?;
        }
        table.read_with(options)
    }

    fn of_file(File { format, cells, mut warnings }: File, control: &Control) -> Result<Self> {
        let with_index = |mut table: Self, index: &[String]| {
            table.index = (0..table.names.len()).filter(|&column| index.contains(&table.names[column])).collect();
            table
        };
        let mut table = match cells {
            Decoded::Text(mut text) => {
                let nominal = std::mem::take(&mut text.nominal);
                let loaded = delimited::read(text, control)?;
                let mut table = Self::new(loaded.names, loaded.cells.n_rows, Source::Text(loaded.cells));
                (table.dialect, table.nominal) = (Some(loaded.dialect), nominal);
                warnings.extend(loaded.warnings);
                table
            }
            Decoded::Parquet(parts) => {
                // A few bytes can stand for any number of rows. A column is held as read and as numbers.
                control.reserve(16.0 * parts.n_rows as f64, "one column of this table", "take a sample of its rows")?;
                let index = parts.index().to_vec();
                with_index(Self::new(parts.names(), parts.n_rows, Source::Parquet(parts)), &index)
            }
            Decoded::Frame { frame, index } => with_index(Self::from_frame(frame), &index),
            Decoded::Sparse(sparse) => Self::of_sparse(sparse),
        };
        table.format = format;
        table.warnings.extend(warnings);
        Ok(table)
    }
}

/// Names the file in any error.
fn in_file<T>(path: &Path, control: &Control, read: impl FnOnce() -> Result<T>) -> Result<T> {
    // A read that the time limit cut off is no fault of the file.
    read().or_else(|error| control.check().and(Err(error))).with_context(|| input::describe(path))
}

/// The layout is detected afresh, since the options describe the main table.
fn open_labels(path: &Path, options: &ReadOptions, control: &Control) -> Result<Table> {
    let own = ReadOptions { known_names: options.known_names.clone(), ..ReadOptions::default() };
    let mut table = Table::of_file(decode::open(path, &own, &control.silent())?, &control.silent())?;
    if table.dialect.as_ref().is_some_and(|dialect| !dialect.header) {
        // The usual names would be those of the main table's columns.
        let n_others = table.names.len() - 1;
        table.names =
            (0..n_others).map(|at| format!("label_{}", names::positional(at))).chain(["label".into()]).collect();
        table.warnings.retain(|warning| warning.kind != "no-header");
    }
    for Warning { message, .. } in &mut table.warnings {
        message.insert_str(0, "in the table of --labels, ");
    }
    Ok(table)
}
