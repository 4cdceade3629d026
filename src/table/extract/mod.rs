//! Writes some columns of a table to CSV or Parquet, a batch of rows at a time.

mod from_parquet;
mod from_text;
mod lossless;
mod product;
mod request;
mod spool;

pub use request::{Extract, Field, Format};

use super::input::{self, Input};
use super::options::ReadOptions;
use super::parquet::Parts;
use crate::control::Control;
use crate::diagnostic::Warning;
use anyhow::{Context, Result};
use std::io::Write;
use std::path::Path;

/// Returns what there is to say about how the table was read.
pub fn extract(
    path: &Path,
    options: &ReadOptions,
    wanted: &Extract,
    format: Format,
    out: &mut (dyn Write + Send),
    control: &Control,
) -> Result<Vec<Warning>> {
    let options = &ReadOptions { known_names: wanted.names(), ..options.clone() };
    let outcome = input::open(path, control).and_then(|input| match input {
        Input::Text(text) => from_text::copy(path, text, options, wanted, format, out, control),
        Input::Parquet { parts, warnings } => {
            Ok([warnings, from_parquet::copy(Parts::open(parts)?, options, wanted, format, out, control)?].concat())
        }
    });
    outcome.with_context(|| input::describe(path))
}
