//! Writes some columns of a table to CSV or Parquet, a batch of rows at a time.

use super::column::{Column, Kind};
use super::delimited::{map_slabs, slab_size};
use super::dialect::{self, Opened};
use super::input::{self, Input, Text};
use super::names::{self, Lookup};
use super::number::{self, Decimal};
use super::parquet::{self, Parts, RowGroup};
use super::records::Slab;
use super::{frame, open::Table, options::ReadOptions, spelling, totals, typing::Rules};
use crate::control::Control;
use crate::diagnostic::{Warning, quoted};
use anyhow::{Context, Result, bail, ensure};
use encoding_rs::UTF_8;
use polars::prelude::{
    CsvWriter, DataFrame, DataType, IntoColumn, IntoSeries, NamedFrom, ParquetWriter, SerWriter, Series, StringChunked,
};
use rayon::prelude::*;
use std::io::Write;
use std::path::Path;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    /// With this separator.
    Text(u8),
    Parquet,
}

/// A column to write, by its name in the table or its position there.
#[derive(Clone, PartialEq)]
pub enum Field<Column = String> {
    Copy(Column),
    /// The product of two columns, each less its centre.
    Product {
        name: String,
        factors: [Column; 2],
        centres: [f64; 2],
    },
}

pub struct Extract {
    pub fields: Vec<Field>,
    /// Written after the fields if the table has it.
    pub target: Option<String>,
    /// COLS, written last.
    pub also: Vec<String>,
}

impl Extract {
    /// The fields by position, and their names. Fails on a column that `names` lacks.
    fn locate(&self, names: &[String]) -> Result<(Vec<Field<usize>>, Vec<String>)> {
        let lookup = Lookup::new(names);
        let find = |name: &String| {
            lookup.get(name).with_context(|| format!("a selected column is missing: {}", lookup.explain_miss(name)))
        };
        let (mut fields, mut titles) = (Vec::new(), Vec::new());
        for field in &self.fields {
            let (Field::Copy(title) | Field::Product { name: title, .. }) = field;
            titles.push(title.clone());
            fields.push(match field {
                Field::Copy(name) => Field::Copy(find(name)?),
                Field::Product { name, factors: [a, b], centres } => {
                    Field::Product { name: name.clone(), factors: [find(a)?, find(b)?], centres: *centres }
                }
            });
        }
        let target = self.target.iter().filter_map(|name| Some((lookup.get(name)?, name)));
        for (column, title) in
            target.chain(lookup.all("--also", &self.also)?.iter().map(|found| (found.column, &names[found.column])))
        {
            if !fields.contains(&Field::Copy(column)) {
                fields.push(Field::Copy(column));
                titles.push(title.clone());
            }
        }
        Ok((fields, titles))
    }
}

/// Returns what there is to say about how the table was read.
pub fn extract(
    path: &Path,
    options: &ReadOptions,
    wanted: &Extract,
    format: Format,
    out: &mut (dyn Write + Send),
    control: &Control,
) -> Result<Vec<Warning>> {
    let outcome = input::open(path).and_then(|input| match (input, format) {
        (Input::Text(text), Format::Text(separator)) => copy_text(text, options, wanted, separator, out, control),
        (Input::Text(text), Format::Parquet) => {
            let table = Table::from_text(text, options, control)?;
            type_text(&table, wanted, out).map(|()| table.warnings().to_vec())
        }
        (Input::Parquet(parts), _) => {
            copy_groups(&Parts::open(parts)?, options, wanted, format, out, control).map(|()| Vec::new())
        }
    });
    outcome.with_context(|| input::describe(path))
}

fn push_cell(line: &mut Vec<u8>, cell: &[u8], separator: u8) {
    if cell.iter().any(|&byte| byte == separator || matches!(byte, b'"' | b'\n' | b'\r')) {
        line.push(b'"');
        cell.iter().for_each(|&byte| line.extend(std::iter::repeat_n(byte, 1 + usize::from(byte == b'"'))));
        line.push(b'"');
    } else {
        line.extend_from_slice(cell);
    }
    line.push(separator);
}

/// Turns the last separator into a line end. A lone empty cell is quoted, or its row would read as a blank line.
fn end_line(text: &mut Vec<u8>, start: usize) {
    text.pop();
    text.extend_from_slice(if text.len() == start { b"\"\"\n" } else { b"\n" });
}

/// Text to text: no cell is typed, so none changes.
fn copy_text(
    text: Text,
    options: &ReadOptions,
    wanted: &Extract,
    separator: u8,
    out: &mut dyn Write,
    control: &Control,
) -> Result<Vec<Warning>> {
    control.begin("writing", text.length.unwrap_or(0) as usize);
    let Opened { dialect, names, width, mut slabs, row_bytes, encoding, warnings } =
        dialect::open(text.stream, options)?;
    let to_utf8 = |lines: Vec<u8>| {
        if encoding.is_none_or(|encoding| encoding == UTF_8) && std::str::from_utf8(&lines).is_ok() {
            return lines;
        }
        let encoding = encoding.unwrap_or_else(|| dialect::guess_encoding(lines.split(|&byte| byte == separator)));
        encoding.decode_without_bom_handling(&lines).0.into_owned().into_bytes()
    };
    let (names, renamed) = names::distinct(names);
    let (fields, titles) = wanted.locate(&names)?;
    let decimal = dialect.decimal.unwrap_or(Decimal::Point);

    let copy_slab = |slab: &Slab, _: &mut ()| {
        let mut lines = Vec::with_capacity(slab.text.len() * fields.len() / width.start + 1024);
        let mut start = 0;
        for record in slab.rows(width.clone())? {
            start = lines.len();
            let first = slab.fields(record).start;
            let value = |column: usize| {
                let cell = spelling::tidy(&String::from_utf8_lossy(&slab.content(first + column))).into_owned();
                number::read(&cell, decimal).filter(|value| value.is_finite() && !options.missing.contains(&cell))
            };
            for field in &fields {
                match field {
                    Field::Copy(column) => push_cell(&mut lines, &slab.content(first + column), separator),
                    Field::Product { factors: [a, b], centres, .. } => {
                        let product =
                            value(*a).zip(value(*b)).map(|(a, b)| ((a - centres[0]) * (b - centres[1])).to_string());
                        let mark = if decimal == Decimal::Comma { "," } else { "." };
                        push_cell(&mut lines, product.unwrap_or_default().replace('.', mark).as_bytes(), separator);
                    }
                }
            }
            end_line(&mut lines, start);
        }
        let totals = totals::in_last_row(slab).filter(|_| dialect.header);
        let totals = totals.map(|warning| (to_utf8(lines.split_off(start)), warning));
        Ok((to_utf8(lines), totals))
    };
    // The header waits for the first batch, so that a small file with a bad row writes nothing.
    let mut header = Vec::new();
    titles.iter().for_each(|title| push_cell(&mut header, title.as_bytes(), separator));
    end_line(&mut header, 0);
    // What looks like a row of totals is held back, and written only if another row follows.
    let mut held: Option<(Vec<u8>, Warning)> = None;
    loop {
        let batch = map_slabs(&mut slabs, slab_size(row_bytes), 32 * rayon::current_num_threads(), control, copy_slab)?;
        out.write_all(&std::mem::take(&mut header))?;
        if batch.is_empty() {
            return Ok(renamed.into_iter().chain(warnings).chain(held.map(|(_, warning)| warning)).collect());
        }
        for (lines, totals) in batch.into_iter().filter(|(lines, totals)| !lines.is_empty() || totals.is_some()) {
            out.write_all(&std::mem::replace(&mut held, totals).map(|(row, _)| row).unwrap_or_default())?;
            out.write_all(&lines)?;
        }
    }
}

fn product(name: &str, factors: [Column; 2], centres: &[f64; 2]) -> Result<Series> {
    ensure!(
        factors.iter().all(|factor| factor.kind == Kind::Number),
        "a factor of {} does not hold numbers",
        quoted(name)
    );
    let products = crate::stats::product::apply([&factors[0].values, &factors[1].values], *centres);
    Ok(products.into_iter().map(|value| (!value.is_nan()).then_some(value)).collect::<Series>())
}

fn frame_of(columns: Vec<Series>, titles: &[String]) -> Result<DataFrame> {
    Ok(DataFrame::new_infer_height(
        columns.into_iter().zip(titles).map(|(series, title)| series.with_name(title.into()).into_column()).collect(),
    )?)
}

/// Text to Parquet. A column's type depends on all of its cells, so the table is read first.
fn type_text(table: &Table, wanted: &Extract, out: &mut (dyn Write + Send)) -> Result<()> {
    let (fields, titles) = wanted.locate(table.names())?;
    let series = |field: &Field<usize>| match field {
        Field::Product { name, factors: [a, b], centres } => {
            product(name, [table.column(*a, false)?, table.column(*b, false)?], centres)
        }
        Field::Copy(index) => {
            let (mut column, spelled) = (table.column(*index, false)?, table.column(*index, true)?);
            // A number would lose a code's zeros or last digits, a unit, a stray word or an infinity.
            let is_amount = |cell: &String| {
                let is_code =
                    matches!(cell.as_bytes(), [b'0', b'0'..=b'9', ..]) || number::is_long_key(cell.as_bytes());
                let is_number = [Decimal::Point, Decimal::Comma].iter().any(|&mark| number::read(cell, mark).is_some());
                !is_code && (is_number || spelling::is_missing_marker(cell))
            };
            let loses_nothing = match column.kind {
                Kind::Number => column.warnings.is_empty() && spelled.labels.iter().all(is_amount),
                Kind::Boolean => column.labels.iter().all(|label| ["", "false", "true"].contains(&label.as_str())),
                _ => false,
            };
            if !loses_nothing {
                column = spelled;
            }
            let cells = || column.values.iter().map(|&value| (!value.is_nan()).then_some(value));
            Ok(match column.kind {
                Kind::Text => Series::new(
                    "".into(),
                    cells().map(|cell| cell.map(|level| column.labels[level as usize].as_str())).collect::<Vec<_>>(),
                ),
                Kind::Boolean => cells().collect::<Series>().cast(&DataType::Boolean)?,
                _ if cells().flatten().all(|value| value.fract() == 0.0 && value.abs() < 1e15) => {
                    cells().collect::<Series>().cast(&DataType::Int64)?
                }
                _ => cells().collect(),
            })
        }
    };
    ParquetWriter::new(out).finish(&mut frame_of(fields.par_iter().map(series).collect::<Result<_>>()?, &titles)?)?;
    Ok(())
}

/// Parquet to either format, one row group at a time.
fn copy_groups(
    parts: &Parts,
    options: &ReadOptions,
    wanted: &Extract,
    format: Format,
    out: &mut (dyn Write + Send),
    control: &Control,
) -> Result<()> {
    let (fields, titles) = wanted.locate(&names::distinct(parts.names()).0)?;
    let markers = super::missing::Declared::new(&options.missing, &parts.names())?;
    let rules = |column| Rules { name: "", options, markers: markers.of(column), dialect: None, as_labels: false };
    let batch = |group: Option<RowGroup>| {
        control.check()?;
        let read = |column| {
            let Some(group) = group else { return Ok(Series::new_empty("".into(), parts.dtype(column))) };
            parts.read(column, group)
        };
        let numbers =
            |column| anyhow::Ok(super::values::settle(frame::typed(&read(column)?, &rules(column))?, &rules(column)));
        let series = |(field, title): (&Field<usize>, &String)| match field {
            Field::Product { name, factors: [a, b], centres } => product(name, [numbers(*a)?, numbers(*b)?], centres),
            Field::Copy(column) => match parts.dtype(*column) {
                _ if format == Format::Parquet => read(*column),
                dtype if dtype.is_nested() => {
                    bail!("column {} is nested, which CSV cannot hold; write a .parquet file", quoted(title))
                }
                DataType::Binary => {
                    let bytes = read(*column)?;
                    Ok(bytes.binary()?.iter().map(|cell| cell.map(frame::spelling)).collect::<StringChunked>().into())
                }
                DataType::Duration(_) => {
                    Ok(numbers(*column)?.values.into_iter().map(|value| (!value.is_nan()).then_some(value)).collect())
                }
                DataType::Datetime(unit, Some(_)) => {
                    let in_utc = read(*column)?.into_datetime(*unit, None);
                    parquet::guarded(|| Ok(in_utc.datetime()?.to_string("%Y-%m-%dT%H:%M:%S%.fZ")?.into_series()))
                }
                _ => read(*column),
            },
        };
        let frame = frame_of(fields.par_iter().zip(&titles).map(series).collect::<Result<_>>()?, &titles)?;
        control.advance(frame.height());
        anyhow::Ok(frame)
    };
    control.begin("writing", parts.n_rows);
    let schema = batch(None)?.schema().clone();
    if let Format::Text(separator) = format {
        let mut writer = CsvWriter::new(out).with_separator(separator).batched(&schema)?;
        for group in parts.groups() {
            let frame = batch(Some(group))?;
            // polars panics on a date that no calendar has.
            parquet::guarded(|| Ok(writer.write_batch(&frame)?))?;
        }
        writer.finish()?;
    } else {
        let mut writer = ParquetWriter::new(out).batched(&schema)?;
        parts.groups().try_for_each(|group| anyhow::Ok(writer.write_batch(batch(Some(group))?.align_chunks())?))?;
        writer.finish()?;
    }
    Ok(())
}
