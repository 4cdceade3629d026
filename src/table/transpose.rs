//! Turns a table with a feature in each row into text with a feature in each column, which the usual rules then read.

use super::dialect::{self, MAX_COLUMNS};
use super::guard::without_panic;
use super::input::Text;
use super::number::{self, Decimal};
use super::options::ReadOptions;
use super::quoting::push_cell;
use super::records::Slab;
use super::spelling::is_missing_marker;
use super::{frame, rows, schema, totals};
use crate::control::Control;
use crate::diagnostic::{Warning, quoted};
use anyhow::{Context, Result, ensure};
use polars::prelude::{DataFrame, DataType};
use std::sync::atomic::{AtomicUsize, Ordering};

/// The name of the column that the samples' names go to.
pub const SAMPLE: &str = "sample";

/// Consecutive cells of one of the file's columns, each quoted as needed and followed by a comma.
type Piece = Vec<u8>;

/// The cells of one column of `blocks`, without their outer quotes.
fn cells(blocks: &[Vec<Piece>], column: usize) -> impl Iterator<Item = &[u8]> {
    blocks.iter().flat_map(move |block| {
        let mut is_quoted = false;
        let cells = block[column].split_inclusive(move |&byte| {
            is_quoted ^= byte == b'"';
            byte == b',' && !is_quoted
        });
        cells.map(|cell| match cell {
            [b'"', inner @ .., b'"', b','] | [inner @ .., b','] | inner => inner.trim_ascii(),
        })
    })
}

/// The file's columns, which become the rows.
struct Columns {
    /// Empty if the file has no header.
    names: Vec<String>,
    /// `[block of rows][column]`.
    blocks: Vec<Vec<Piece>>,
    /// The column that holds the features' names.
    feature_names: Option<usize>,
}

impl Columns {
    fn into_text(self, options: ReadOptions) -> Text {
        let (mut text, width) = (Vec::new(), self.blocks.first().map_or(0, Vec::len));
        text.reserve(self.blocks.iter().flatten().map(Vec::len).sum::<usize>() + self.names.concat().len() + 3 * width);
        let has_header = self.feature_names.is_some();
        for column in
            self.feature_names.into_iter().chain((0..width).filter(|&column| Some(column) != self.feature_names))
        {
            if let Some(name) = self.names.get(column) {
                push_cell(&mut text, if Some(column) == self.feature_names { SAMPLE } else { name }.as_bytes(), b',');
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
    let mut text = dialect::open(text.stream, &text.options)?;
    let (width, encoding) = (text.names.len(), text.encoding.unwrap_or(encoding_rs::UTF_8));
    let (n_bytes, n_rows) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let split = |slab: &Slab, records: &[usize], (): &mut ()| {
        let mut pieces = vec![Piece::new(); width];
        for &record in records.iter().filter(|&&record| !slab.is_blank(record)) {
            for (piece, field) in pieces.iter_mut().zip(slab.fields(record)) {
                match slab.content(field) {
                    cell if encoding == encoding_rs::UTF_8 => push_cell(piece, &cell, b','),
                    cell => push_cell(piece, encoding.decode_without_bom_handling(&cell).0.as_bytes(), b','),
                }
            }
        }
        pieces.iter_mut().for_each(Vec::shrink_to_fit);
        let add = |total: &AtomicUsize, more: usize| total.fetch_add(more, Ordering::Relaxed) + more;
        reserve(add(&n_bytes, slab.text.len() + size_of::<Piece>() * width), add(&n_rows, records.len()), control)?;
        Ok(pieces)
    };
    let mut blocks = Vec::new();
    let ending = rows::for_each_run(&mut text, usize::MAX, control, split, |pieces| {
        blocks.push(pieces);
        Ok(())
    })?;
    let sum = |column| cells(&blocks, column).map(|cell| totals::amount(cell, text.dialect.likely_decimal())).sum();
    let last_rows = ending.settle(|| Ok((0..width).map(sum).collect()), warnings)?;
    blocks.extend(last_rows);
    ensure!(cells(&blocks, 0).next().is_some(), "there are no rows; check the step that wrote the file");
    warnings.extend(text.warnings.into_iter().map(|warning| match warning.kind.as_str() {
        "no-header" => Warning::new(
            "no-header",
            "the first line looks like data, so the samples have no names; --header or --no-header settles it",
        ),
        _ => warning,
    }));
    let names = if text.dialect.header { text.names } else { Vec::new() };
    let is_first = names.first().is_some_and(|name| name.is_empty() || are_identifiers(cells(&blocks, 0)));
    let feature_names = is_first.then_some(0).or_else(|| (0..width).find(|&column| are_words(cells(&blocks, column))));
    let decimal = (text.dialect.delimiter == ';').then(|| text.dialect.likely_decimal()).or(text.dialect.decimal);
    Ok(Columns { names, blocks, feature_names }.into_text(ReadOptions { decimal, ..ReadOptions::default() }))
}

fn are_words<'a>(cells: impl Iterator<Item = &'a [u8]>) -> bool {
    const SAMPLED: usize = 20;
    let is_number =
        |cell: &str| [Decimal::Point, Decimal::Comma].iter().any(|&mark| number::read(cell, mark).is_some());
    let is_word = |cell: &str| !cell.is_empty() && !is_missing_marker(cell) && !is_number(cell);
    let words: Vec<bool> = cells.take(SAMPLED).map(|cell| is_word(&String::from_utf8_lossy(cell))).collect();
    2 * words.iter().filter(|&&is_word| is_word).count() > words.len()
}

/// Whole numbers that never repeat, as the identifiers of genes are.
fn are_identifiers<'a>(mut cells: impl Iterator<Item = &'a [u8]>) -> bool {
    /// Fewer counts than this may well differ by chance.
    const FEWEST: usize = 20;
    let mut seen = foldhash::HashSet::default();
    cells.all(|cell| cell.iter().all(u8::is_ascii_digit) && seen.insert(cell)) && seen.len() >= FEWEST
}

/// `index` names the columns that pandas wrote for its index, of which the first holds the features' names.
pub fn of_frame(table: &DataFrame, index: &[String], control: &Control) -> Result<Text> {
    /// A double takes up to three times its size as text.
    const GROWTH: usize = 3;
    reserve(GROWTH * table.estimated_size(), table.height(), control)?;
    ensure!(table.height() > 0, "there are no rows; check the step that wrote the file");
    let columns: Vec<_> = table.columns().iter().map(|column| column.as_materialized_series()).collect();
    let is_index = |name: &str| index.iter().any(|own| own == name);
    let of_index = columns.iter().position(|series| is_index(series.name()));
    let piece = |series: &&polars::prelude::Series| {
        control.check()?;
        // A narrow float keeps the value that it has when it is read untransposed.
        let wide =
            if series.dtype().is_float() { schema::cast(series, &DataType::Float64)? } else { (*series).clone() };
        let cells = without_panic(|| frame::texts(&wide))
            .with_context(|| format!("--transpose: column {}", quoted(series.name())))?;
        let mut piece = Piece::new();
        cells.iter().for_each(|cell| push_cell(&mut piece, cell.unwrap_or_default().as_bytes(), b','));
        Ok(piece)
    };
    let columns = Columns {
        feature_names: of_index.or_else(|| columns.iter().position(|series| frame::is_text(series.dtype()))),
        blocks: vec![columns.iter().map(piece).collect::<Result<_>>()?],
        names: columns.iter().map(|series| series.name().to_string()).collect(),
    };
    Ok(columns.into_text(ReadOptions { decimal: Some(Decimal::Point), ..ReadOptions::default() }))
}
