//! Small tables, and ways to see how fsel read one.

use crate::common::{Run, Workdir};
use polars::prelude::{DataFrame, ParquetReader, ParquetWriter, SerReader};
use serde_json::{Value, json};

pub const SELECTING: [&str; 15] = [
    "rank",
    "forward",
    "backward",
    "floating",
    "plus-minus",
    "exhaustive",
    "branch-bound",
    "anneal",
    "genetic",
    "lasso",
    "stable",
    "blanket",
    "relevance",
    "prune",
    "auto",
];

/// A header line, then `row(0)`, `row(1)`, and so on.
pub fn table(header: &str, n_rows: usize, row: impl Fn(usize) -> String) -> String {
    std::iter::once(header.to_owned()).chain((0..n_rows).map(row)).map(|line| line + "\n").collect()
}

/// 60 rows in which `size` decides `label`.
pub fn clean() -> String {
    table("size,count,city,label", 60, |row| {
        let (size, city) = (row * 37 % 60, ["Zürich", "Orléans", "Málaga"][row % 3]);
        format!("{size}.25,{},{city},{}", row * 5 % 7, if size < 30 { "low" } else { "high" })
    })
}

/// The least result that `apply` takes.
pub fn picking(selected: &[&str]) -> String {
    json!({
        "schema": 1, "search": "rank", "unit": "", "score_of": "feature", "selected": selected, "steps": [],
        "stop": {"reason": "k", "complete": true}, "warnings": [], "settings": {},
        "input": {"rows": 0, "columns": 0, "rows_without_target": 0, "excluded": []},
    })
    .to_string()
}

/// Runs a command line, split at spaces.
pub fn run(dir: &Workdir, line: &str) -> Run {
    dir.fsel(line.split_whitespace())
}

pub fn inspect(content: impl AsRef<[u8]>, options: &str) -> Value {
    run(&Workdir::with_file("t.csv", content), &format!("inspect t.csv {options}")).json()
}

/// Every cell as `apply` writes it, with the column `first` in front.
pub fn all_cells(content: impl AsRef<[u8]>, first: &str, options: &str) -> String {
    let dir = Workdir::with_file("t", content);
    dir.write("pick.json", picking(&[first]));
    run(&dir, &format!("apply pick.json t --also * {options}")).succeeds().stdout.clone()
}

/// One field of every member of a list, joined by commas.
pub fn each(list: &Value, field: &str) -> String {
    let text = |member: &Value| member[field].as_str().map_or_else(|| member[field].to_string(), str::to_owned);
    list.as_array().unwrap().iter().map(text).collect::<Vec<_>>().join(",")
}

/// The message of the first warning of a kind.
pub fn warning<'a>(found: &'a Value, kind: &str) -> Option<&'a str> {
    found["warnings"].as_array().unwrap().iter().find(|warning| warning["kind"] == kind)?["message"].as_str()
}

pub fn parquet_bytes(mut frame: DataFrame) -> Vec<u8> {
    let mut bytes = Vec::new();
    ParquetWriter::new(&mut bytes).finish(&mut frame).unwrap();
    bytes
}

pub fn read_parquet(dir: &Workdir, name: &str) -> DataFrame {
    ParquetReader::new(std::fs::File::open(dir.path(name)).unwrap()).finish().unwrap()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    std::io::Write::write_all(&mut encoder, bytes).unwrap();
    encoder.finish().unwrap()
}
