//! `fsel apply`.

use super::options::{self, subcommand};
use super::output::Output;
use super::session::{Running, Session};
use crate::diagnostic::{quoted, refuse};
use crate::option::{Scope, declare, text};
use crate::result::Selection;
use crate::settings::COLUMNS;
use crate::settings::files::{expand, read_result};
use crate::table::{Extract, Format, ReadOptions, Sink, extract};
use anyhow::{Result, anyhow, ensure};
use clap::{ArgMatches, Command};
use std::io::Write;

const MOST_WARNINGS: usize = 10;
const MISSING_COLUMN: &str = "a selected column is missing";

pub fn command() -> Command {
    subcommand(
        "apply",
        "Write the selected columns of any table, then the target if it has one",
        "fsel apply pick.json fixtures/churn.csv --also customer_id -o small.parquet",
    )
    .args([options::result(), options::table()])
    .args([options::all::<Also>(), options::all::<ReadOptions>(), Running::untimed()].concat())
    .arg(options::output("Write here, as .csv, .tsv, .libsvm (each also with .gz or .zst), .parquet, .arrow or .feather [default: CSV on stdout]"))
}

declare! {
    struct Also {}

    COLUMNS, Scope::Every => {
        /// Write these too, after the selected columns and the target
        also: Vec<String> = text("COLS");
    }
}

pub fn run(matches: &ArgMatches) -> Result<()> {
    let [result_path, path] = options::result_and_table(matches)?;
    let destination = options::path_of(matches, "output");
    let name = destination.and_then(|path| path.file_name()).unwrap_or_default().to_string_lossy().to_lowercase();
    let (stem, compression) =
        name.rsplit_once('.').filter(|(_, last)| ["gz", "zst"].contains(last)).unwrap_or((&name, ""));
    let format = match stem.rsplit_once('.').map_or("", |(_, extension)| extension) {
        "parquet" | "pq" => Format::Parquet,
        "tsv" | "tab" => Format::Text(b'\t'),
        "arrow" | "feather" | "ipc" => Format::Arrow,
        "libsvm" | "svm" | "svmlight" => Format::Libsvm,
        extension @ ("json" | "jsonl" | "xlsx" | "xls" | "ods" | "arff" | "mtx" | "arrows") => {
            refuse!("output", "-o: `apply` cannot write .{extension}; use .csv, .tsv, .parquet, .arrow or .libsvm")
        }
        _ => Format::Text(b','),
    };
    let (output, session) = (Output::check(destination, &options::inputs(matches))?, Session::start(matches)?);

    let result = read_result(result_path)?;
    ensure!(
        !result.selected.is_empty(),
        "{} selects no column ({}), so there is nothing to write; select with -k to get some anyway",
        result_path.display(),
        result.stop.reason
    );
    let also = options::read::<Also>(matches)?.also;
    let not_files: Vec<String> = also
        .iter()
        .filter(|item| item.strip_prefix('@').is_none_or(|file| !std::path::Path::new(file).exists()))
        .cloned()
        .collect();
    let wanted = Extract {
        target: result.target_names().to_vec(),
        beside_target: result.beside_target(),
        also: expand(&also, &not_files)?,
        ..result.extract()
    };
    if let (Format::Libsvm, Some(name)) = (format, wanted.beside_target.first()) {
        refuse!("output", "-o: in libsvm {} would pass for a feature; use .csv or .parquet", quoted(name));
    }
    let read: ReadOptions = options::read(matches)?;

    if matches!(output, Output::Stdout) {
        session.clear_bar();
    }
    let mut warnings = Vec::new();
    let mut write = |out: &mut (dyn Write + Send)| {
        let outcome = extract(path, &read, Sink { wanted: &wanted, format, out }, &session.control);
        outcome.map(|found| warnings = found).map_err(|error| with_hint(error, &result, &read))
    };
    output.write_with(|sink| match compression {
        "gz" => {
            let mut encoder = flate2::write::GzEncoder::new(sink, flate2::Compression::fast());
            write(&mut encoder).and_then(|()| Ok(encoder.try_finish()?))
        }
        "zst" => {
            let mut encoder = zstd::Encoder::new(sink, 0)?;
            write(&mut encoder).and_then(|()| Ok(encoder.do_finish()?))
        }
        _ => write(sink),
    })?;
    session.warn(&warnings[..warnings.len().min(MOST_WARNINGS)]);
    Ok(())
}

/// A table's layout is not taken from the result, since the next table may have another.
fn with_hint(error: anyhow::Error, result: &Selection, read: &ReadOptions) -> anyhow::Error {
    let may_be_transposed = result.settings.contains_key("transpose") && !read.transpose;
    if may_be_transposed && format!("{error:#}").contains(MISSING_COLUMN) {
        return anyhow!("{error:#}; the result came from a table read with --transpose, which this one may need too");
    }
    error
}
