//! Reads Arrow IPC, as a file (which is Feather) or as a stream.

use super::format::ARROW_FILE;
use super::guard::without_panic;
use super::input::Content;
use super::schema::pandas_index;
use crate::control::Control;
use anyhow::{Context, Result, ensure};
use polars::prelude::{DataFrame, IpcReader, IpcStreamReader, SerReader};
use std::path::Path;

pub struct Loaded {
    pub frame: DataFrame,
    /// The columns that pandas wrote for its index.
    pub index: Vec<String>,
}

pub fn read(content: Content, path: &Path, control: &Control) -> Result<Loaded> {
    const WORK: &str = "holding this Arrow table";
    const REMEDY: &str = "convert it to Parquet, which is read a column at a time";
    let has_footer = content.start.starts_with(ARROW_FILE);
    let file = content.into_file(path, control.max_memory.unwrap_or(u64::MAX).saturating_add(1))?;
    control.reserve(file.metadata()?.len() as f64, WORK, REMEDY)?;
    let read = || {
        let (notes, frame) = if has_footer {
            let mut reader = IpcReader::new(file);
            (reader.custom_metadata()?, reader.finish()?)
        } else {
            let mut reader = IpcStreamReader::new(file);
            (reader.custom_metadata()?, reader.finish()?)
        };
        let index = notes.and_then(|notes| Some(pandas_index(notes.get("pandas")?.as_str()))).unwrap_or_default();
        Ok(Loaded { frame, index })
    };
    let loaded = without_panic(read)
        .context("this Arrow file is damaged, cut off or of a type that polars does not read; write it again")?;
    let n_rows = loaded.frame.height();
    ensure!(n_rows < u32::MAX as usize, "there are more than the limit of {} rows", u32::MAX);
    // A column of nulls takes no room until it is read.
    control.reserve(loaded.frame.estimated_size() as f64 + 16.0 * n_rows as f64, WORK, REMEDY)?;
    Ok(loaded)
}
