//! The small files that options name: earlier results, lists of columns, and costs.

use crate::control::Control;
use crate::diagnostic::quoted;
use crate::option::Value;
use crate::result::{SCHEMA, Selection};
use crate::table::names::Lookup;
use crate::table::{Column, Decimal, Dialect, Kind, ReadOptions, Table, read_number};
use anyhow::{Context, Result, anyhow, ensure};
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

/// A result that lists a million columns is half of this.
const LARGEST: u64 = 1 << 29;

/// A value that the command line reads from a file, and that a program passes with `.into()`.
#[derive(Clone, Debug, serde::Serialize)]
#[serde(transparent)]
pub struct Given<T> {
    #[serde(skip)]
    pub(crate) value: Arc<T>,
    /// What a result records in its place.
    path: String,
}

impl<T> From<T> for Given<T> {
    fn from(value: T) -> Self {
        Self { value: Arc::new(value), path: "FILE".to_owned() }
    }
}

impl Value for Given<Selection> {
    fn parse(path: &str) -> Result<Option<Self>> {
        Ok(Some(Self { value: read_result(path.as_ref()).context("--against")?.into(), path: path.to_owned() }))
    }
}

impl Value for Given<Costs> {
    fn parse(path: &str) -> Result<Option<Self>> {
        let entries = if path.to_lowercase().ends_with(".json") { cost_object } else { cost_table };
        Ok(Some(Self { value: Costs(entries(path.as_ref()).context("--costs")?).into(), path: path.to_owned() }))
    }
}

/// The table of `--test`. A program passes one with `.into()`; a file is read with the options of the main table.
#[derive(Clone, Debug, serde::Serialize)]
#[serde(transparent)]
pub struct TestTable(Given<Option<Arc<Table>>>);

impl From<Table> for TestTable {
    fn from(table: Table) -> Self {
        Self(Some(Arc::new(table)).into())
    }
}

impl Value for TestTable {
    fn parse(path: &str) -> Result<Option<Self>> {
        Ok(Some(Self(Given { value: None.into(), path: path.to_owned() })))
    }
}

impl TestTable {
    pub(crate) fn open(&self, main: &Table, options: &ReadOptions, control: &Control) -> Result<Arc<Table>> {
        let read = || main.open_like(self.0.path.as_ref(), options, control).map(Arc::new).context("--test");
        (*self.0.value).clone().map_or_else(read, Ok)
    }
}

impl std::fmt::Debug for Table {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Table({} x {})", self.n_rows(), self.names().len())
    }
}

/// What columns cost to collect, by name or glob. A later entry wins.
#[derive(Clone, Debug)]
pub struct Costs(pub Vec<(String, f64)>);

impl Costs {
    pub(crate) fn of_columns(&self, names: &[String]) -> Result<Vec<Option<f64>>> {
        let (lookup, mut costs) = (Lookup::new(names), vec![None; names.len()]);
        for (name, cost) in &self.0 {
            ensure!((0.0..1e100).contains(cost), "--costs: {} has no cost of 0 or more; give it one", quoted(name));
            let found = lookup.all("--costs", std::slice::from_ref(name)).map_err(|error| anyhow!("{error}"))?;
            found.iter().for_each(|found| costs[found.column] = Some(*cost));
        }
        Ok(costs)
    }
}

fn read_text(path: &Path) -> Result<String> {
    let stream: Box<dyn Read> =
        if path == "-" { Box::new(std::io::stdin()) } else { Box::new(std::fs::File::open(path)?) };
    let mut text = String::new();
    encoding_rs_io::DecodeReaderBytesBuilder::new()
        .strip_bom(true)
        .build(stream.take(LARGEST))
        .read_to_string(&mut text)?;
    ensure!((text.len() as u64) < LARGEST, "this is longer than the limit of {} MiB", LARGEST >> 20);
    Ok(text)
}

pub fn parse_result(text: &str) -> Result<Selection> {
    #[derive(serde::Deserialize)]
    struct Versioned {
        schema: u32,
    }
    const NOT_ONE: &str = "this is not a result of fsel; give the JSON that a selecting command wrote";
    let Versioned { schema } = serde_json::from_str(text).context(NOT_ONE)?;
    ensure!(schema <= SCHEMA, "this result has format {schema}, and this fsel reads up to {SCHEMA}; upgrade fsel");
    serde_json::from_str(text).context(NOT_ONE)
}

pub fn read_result(path: &Path) -> Result<Selection> {
    read_text(path).and_then(|text| parse_result(&text)).with_context(|| path.display().to_string())
}

/// Replaces each `@file` that is not a column's name by the names in the file, one a line or an earlier result's.
pub fn expand(items: &[String], names: &[String]) -> Result<Vec<String>> {
    let listed = |path: &str| {
        let text = read_text(path.as_ref())?;
        if !text.trim_start().starts_with('{') {
            // `--format names` writes an awkward name as a JSON string.
            let name = |line: &str| serde_json::from_str(line).unwrap_or_else(|_| line.to_owned());
            return Ok(text.lines().map(str::trim).filter(|line| !line.is_empty()).map(name).collect());
        }
        let Selection { selected, products, .. } = parse_result(&text)?;
        let columns = |name: String| {
            products.iter().find(|product| product.name == name).map_or(vec![name], |product| product.factors.to_vec())
        };
        anyhow::Ok(selected.into_iter().flat_map(columns).collect::<Vec<String>>())
    };
    let one = |item: &String| match item.strip_prefix('@').filter(|_| !names.contains(item)) {
        Some(path) => listed(path).with_context(|| item.clone()),
        None => Ok(vec![item.clone()]),
    };
    Ok(items.iter().map(one).collect::<Result<Vec<_>>>()?.concat())
}

fn cost_object(path: &Path) -> Result<Vec<(String, f64)>> {
    Ok(serde_json::from_str::<indexmap::IndexMap<_, _>>(&read_text(path)?)?.into_iter().collect())
}

fn cost_table(path: &Path) -> Result<Vec<(String, f64)>> {
    let options = ReadOptions { no_header: true, ..ReadOptions::default() };
    let table = Table::open(path, &options, &Control { max_memory: Some(LARGEST), ..Control::default() })?;
    ensure!(table.names().len() == 2, "each line needs a column's name and its cost, such as `age,2.5`");
    let cells = |index: usize| {
        let Column { values, labels, .. } = table.column(index, true)?.into_categories();
        let cell = move |level: f64| if level.is_nan() { String::new() } else { labels[level as usize].clone() };
        anyhow::Ok(values.into_iter().map(cell))
    };
    let decimal = table.dialect().map_or(Decimal::Point, Dialect::likely_decimal);
    // A column of plain numbers comes back spelled with points.
    let is_plain = table.column(1, true)?.kind == Kind::Number;
    let cost = |cell: &str| read_number(cell, if is_plain { Decimal::Point } else { decimal });
    let mut lines = cells(0)?.zip(cells(1)?).filter(|(name, cell)| !name.is_empty() || !cell.is_empty()).peekable();
    // A first line with a word for its cost is a header.
    lines.next_if(|(_, cell)| !cell.is_empty() && cost(cell).is_none());
    Ok(lines.map(|(name, cell)| (name, cost(&cell).unwrap_or(f64::NAN))).collect())
}
