//! Writes some columns of a table to a file, a batch of rows at a time.

mod date_part;
mod from_parquet;
mod from_table;
mod from_text;
mod lossless;
mod product;
mod request;
mod sink;
mod spool;
mod to_libsvm;

pub use request::{Extract, Field};
pub use sink::{Format, Sink};

use super::decode::{self, Decoded, File};
use super::input;
use super::options::ReadOptions;
use super::store::Table;
use crate::control::Control;
use crate::diagnostic::Warning;
use anyhow::{Context, Result};
use std::path::Path;

/// Returns what there is to say about how the table was read.
pub fn extract(path: &Path, options: &ReadOptions, sink: Sink, control: &Control) -> Result<Vec<Warning>> {
    let tags = sink.wanted.target.iter().filter(|name| to_libsvm::tag_of(name).is_some()).cloned();
    let options =
        &ReadOptions { known_names: sink.wanted.names().into_iter().chain(tags).collect(), ..options.clone() };
    let copy = |file: File| {
        decode::check_options(file.format, options)?;
        let more = match file.cells {
            Decoded::Text(text) if options.labels.is_none() => from_text::copy(path, text, options, sink, control)?,
            Decoded::Parquet(parts) if options.labels.is_none() => from_parquet::copy(parts, options, sink, control)?,
            _ => return from_table::copy(&Table::complete(file, path, options, control)?, options, sink, control),
        };
        Ok([file.warnings, more].concat())
    };
    decode::open(path, options, control).and_then(copy).with_context(|| input::describe(path))
}
