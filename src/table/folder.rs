//! The files of a folder that holds one table.

use anyhow::{Result, bail};
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

/// A `key=value` folder, which stands for a column with one value in all the rows below it.
pub struct PartitionKey {
    pub name: String,
    pub value: Option<String>,
}

/// The files below a folder in name order, without the markers and checksums that Spark leaves beside them.
pub fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_data = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !name.starts_with(['_', '.']) || (name.contains('=') && entry.file_type().is_dir())
    };
    // A lake table's log lies above its `data` folder and its partitions.
    for above in folder.canonicalize()?.ancestors() {
        refuse_lake(above)?;
        if !above.file_name().is_some_and(|name| name == "data" || name.to_string_lossy().contains('=')) {
            break;
        }
    }
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_data) {
        let entry = entry?;
        if entry.file_type().is_dir() {
            refuse_lake(entry.path())?;
        } else if entry.file_type().is_file() {
            files.push(entry.into_path());
        }
    }
    Ok(files)
}

/// These formats keep replaced files beside the live ones, and only their log tells which is which.
fn refuse_lake(folder: &Path) -> Result<()> {
    let mut metadata = folder.join("metadata").read_dir().into_iter().flatten().flatten();
    let (format, export) = if folder.join("_delta_log").is_dir() {
        ("a Delta Lake", "DuckDB's COPY (FROM delta_scan('TABLE')) TO 'rows.parquet'")
    } else if metadata.any(|entry| entry.file_name().to_string_lossy().contains(".metadata.json")) {
        ("an Iceberg", "DuckDB's COPY (FROM iceberg_scan('TABLE')) TO 'rows.parquet'")
    } else if folder.join(".hoodie").is_dir() {
        ("a Hudi", "Spark's spark.read.format('hudi').load('TABLE').write.parquet('rows')")
    } else {
        return Ok(());
    };
    bail!("this is {format} table, whose files include replaced rows; export the live rows first, as with {export}")
}

/// The keys between `folder` and a `file` below it.
pub fn keys_above(file: &Path, folder: &Path) -> Vec<PartitionKey> {
    let decoded = |text: &str| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
    let key = |(name, value): (&str, &str)| PartitionKey {
        name: decoded(name),
        value: (value != "__HIVE_DEFAULT_PARTITION__").then(|| decoded(value)),
    };
    let folders = file.strip_prefix(folder).ok().and_then(Path::parent).into_iter().flatten();
    folders.filter_map(|name| name.to_str()?.split_once('=')).map(key).collect()
}

/// Whether a file's name promises Parquet.
pub fn is_named_parquet(file: &Path) -> bool {
    let extension = file.extension().unwrap_or_default();
    ["parquet", "parq", "pq"].iter().any(|known| extension.eq_ignore_ascii_case(known))
}
