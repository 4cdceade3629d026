//! Turns a table with a feature in each row into text with a feature in each column, which the usual rules then read.

use super::dialect::{self, MAX_COLUMNS};
use super::input::Text;
use super::number::{self, Decimal};
use super::options::ReadOptions;
use super::quoting::push_cell;
use super::records::Slab;
use super::spelling::is_missing_marker;
use super::{frame, rows, schema};
use crate::control::Control;
use crate::diagnostic::{Warning, quoted};
use anyhow::{Context, Result, ensure};
use polars::prelude::{DataFrame, DataType};
use std::sync::atomic::{AtomicUsize, Ordering};

/// The name of the column that the samples' names go to.
pub const SAMPLE: &str = "sample";

/// Consecutive cells of one of the file's columns, each quoted as needed and followed by a comma.
type Piece = Vec<u8>;

/// The file's columns, which become the rows.
struct Columns {
    /// Empty if the file has no header.
    names: Vec<String>,
    /// `[block of rows][column]`.
    blocks: Vec<Vec<Piece>>,
    /// Whether the first column holds the features' names.
    has_feature_names: bool,
}

impl Columns {
    fn into_text(self, options: ReadOptions) -> Text {
        let (mut text, width) = (Vec::new(), self.blocks.first().map_or(0, Vec::len));
        text.reserve(self.blocks.iter().flatten().map(Vec::len).sum::<usize>() + self.names.concat().len() + 3 * width);
        let has_header = self.has_feature_names;
        for column in 0..width {
            if let Some(name) = self.names.get(column) {
                push_cell(&mut text, if has_header && column == 0 { SAMPLE } else { name }.as_bytes(), b',');
            }
            self.blocks.iter().for_each(|block| text.extend_from_slice(&block[column]));
            text.pop();
            text.push(b'\n');
        }
        // A known name makes the first line a header, and still lets a further column of descriptions be passed over.
        let is_found = has_header && !self.names.is_empty();
        let options = ReadOptions {
            delimiter: Some(','),
            header: has_header && !is_found,
            no_header: !has_header,
            skip_rows: Some(0),
            keep_totals: true,
            known_names: vec![SAMPLE.to_owned()],
            decimal: options.decimal,
            ..ReadOptions::default()
        };
        Text::in_memory(text, options)
    }
}

fn reserve(bytes: usize, n_features: usize, control: &Control) -> Result<()> {
    ensure!(n_features <= MAX_COLUMNS, "--transpose: there are more rows than the limit of {MAX_COLUMNS} features");
    // The pieces, and the text that is made of them.
    control.reserve(2.0 * bytes as f64, "transposing this table", "take some of its rows")
}

pub fn of_text(text: Text, warnings: &mut Vec<Warning>, control: &Control) -> Result<Text> {
    control.begin("transposing", text.length.unwrap_or(0) as usize);
    let mut text = dialect::open(text.stream, &ReadOptions { keep_totals: true, ..text.options })?;
    let (width, encoding) = (text.names.len(), text.encoding.unwrap_or(encoding_rs::UTF_8));
    let (n_bytes, n_rows) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let split = |slab: &Slab, records: &[usize], (): &mut ()| {
        let (mut pieces, mut first_cells) = (vec![Piece::new(); width], Vec::new());
        for &record in records.iter().filter(|&&record| !slab.is_blank(record)) {
            for (piece, field) in pieces.iter_mut().zip(slab.fields(record)) {
                match slab.content(field) {
                    cell if encoding == encoding_rs::UTF_8 => push_cell(piece, &cell, b','),
                    cell => push_cell(piece, encoding.decode_without_bom_handling(&cell).0.as_bytes(), b','),
                }
            }
            first_cells
                .push(String::from_utf8_lossy(slab.content(slab.fields(record).start).trim_ascii()).into_owned());
        }
        pieces.iter_mut().for_each(Vec::shrink_to_fit);
        let add = |total: &AtomicUsize, more: usize| total.fetch_add(more, Ordering::Relaxed) + more;
        reserve(add(&n_bytes, slab.text.len() + size_of::<Piece>() * width), add(&n_rows, records.len()), control)?;
        Ok((pieces, first_cells))
    };
    let (mut blocks, mut first_column) = (Vec::new(), Vec::new());
    rows::for_each_run(&mut text, usize::MAX, control, split, |(pieces, first_cells)| {
        blocks.push(pieces);
        first_column.extend(first_cells);
        Ok(())
    })?;
    ensure!(!first_column.is_empty(), "there are no rows; check the step that wrote the file");
    warnings.extend(text.warnings.into_iter().map(|warning| match warning.kind.as_str() {
        "no-header" => Warning::new(
            "no-header",
            "the first line looks like data, so the samples have no names; --header or --no-header settles it",
        ),
        _ => warning,
    }));
    let names = if text.dialect.header { text.names } else { Vec::new() };
    let has_feature_names = names.first().is_some_and(String::is_empty) || are_names(&first_column, !names.is_empty());
    let decimal = (text.dialect.delimiter == ';').then(|| text.dialect.likely_decimal()).or(text.dialect.decimal);
    Ok(Columns { names, blocks, has_feature_names }.into_text(ReadOptions { decimal, ..ReadOptions::default() }))
}

/// Mostly words, or under a header whole numbers that never repeat, as the identifiers of genes are.
fn are_names(cells: &[String], has_header: bool) -> bool {
    /// Fewer counts than this may well differ by chance.
    const FEWEST_IDENTIFIERS: usize = 20;
    let is_number =
        |cell: &str| [Decimal::Point, Decimal::Comma].iter().any(|&mark| number::read(cell, mark).is_some());
    let n_words = cells.iter().filter(|cell| !cell.is_empty() && !is_missing_marker(cell) && !is_number(cell)).count();
    let mut seen = foldhash::HashSet::default();
    let mut is_new_identifier = |cell: &String| cell.parse::<u64>().is_ok_and(|identifier| seen.insert(identifier));
    2 * n_words > cells.len()
        || (has_header && cells.len() >= FEWEST_IDENTIFIERS && cells.iter().all(&mut is_new_identifier))
}

/// `index` names the columns that pandas wrote for its index, of which the first holds the features' names.
pub fn of_frame(table: &DataFrame, index: &[String], control: &Control) -> Result<Text> {
    /// A double takes up to three times its size as text.
    const GROWTH: usize = 3;
    reserve(GROWTH * table.estimated_size(), table.height(), control)?;
    ensure!(table.height() > 0, "there are no rows; check the step that wrote the file");
    let mut columns: Vec<_> = table.columns().iter().map(|column| column.as_materialized_series()).collect();
    let is_index = |name: &str| index.iter().any(|own| own == name);
    columns.sort_by_key(|series| !is_index(series.name()));
    let piece = |series: &&polars::prelude::Series| {
        control.check()?;
        // A narrow float keeps the value that it has when it is read untransposed.
        let wide =
            if series.dtype().is_float() { schema::cast(series, &DataType::Float64)? } else { (*series).clone() };
        let cells = frame::texts(&wide).with_context(|| format!("--transpose: column {}", quoted(series.name())))?;
        let mut piece = Piece::new();
        cells.iter().for_each(|cell| push_cell(&mut piece, cell.unwrap_or_default().as_bytes(), b','));
        Ok(piece)
    };
    let columns = Columns {
        has_feature_names: is_index(columns[0].name()) || frame::is_text(columns[0].dtype()),
        blocks: vec![columns.iter().map(piece).collect::<Result<_>>()?],
        names: columns.iter().map(|series| series.name().to_string()).collect(),
    };
    Ok(columns.into_text(ReadOptions { decimal: Some(Decimal::Point), ..ReadOptions::default() }))
}
