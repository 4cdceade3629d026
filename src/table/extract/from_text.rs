//! Delimited text to any format, a batch of slabs at a time.

use super::lossless;
use super::request::{Layout, Source};
use super::sink::{Format, Sink};
use super::spool::{Chunk, Spool};
use crate::control::Control;
use crate::diagnostic::{Warning, counted};
use crate::kernel::Cell;
use crate::table::decode::{self, Decoded};
use crate::table::dialect::{self, Opened};
use crate::table::input::Text;
use crate::table::number::Decimal;
use crate::table::options::ReadOptions;
use crate::table::packed::Block;
use crate::table::quoting::{end_line, push_cell};
use crate::table::records::Slab;
use crate::table::{rows, totals};
use anyhow::{Result, bail};
use encoding_rs::{Encoding, UTF_8};
use polars::prelude::{DataType, Series};
use std::borrow::Cow;
use std::io::Write;
use std::path::Path;

/// Slabs for each thread in a batch: enough that threads seldom wait for the last one.
const SLABS_PER_THREAD: usize = 32;
/// What a row group may take in memory. A table of a thousand columns needs this much for groups of a useful length.
const GROUP_BYTES: usize = 256 << 20;
/// The memory limit over what a batch of text or a row group may take, which leaves room for their copies.
const HEADROOM: usize = 16;

pub fn copy(path: &Path, text: Text, options: &ReadOptions, sink: Sink, control: &Control) -> Result<Vec<Warning>> {
    let stage = if matches!(sink.format, Format::Text(_)) { "writing" } else { "reading" };
    control.begin(stage, text.length.unwrap_or(0) as usize);
    let nominal = text.nominal;
    let text = dialect::open(text.stream, &text.options)?;
    let layout = sink.wanted.locate(text.names.clone(), Some(&text.dialect), options)?;
    let reader = Reader { path, options, text, control };
    let warnings = match sink.format {
        Format::Text(separator) => to_text(reader, &layout, separator, sink.out)?,
        _ => to_typed(reader, &layout, &nominal, sink)?,
    };
    Ok([layout.finish()?, warnings].concat())
}

/// Some rows of a slab.
struct Rows<'a> {
    slab: &'a Slab,
    records: &'a [usize],
    encoding: &'static Encoding,
}

impl Rows<'_> {
    fn cell(&self, record: usize, column: usize) -> Cow<'_, [u8]> {
        self.slab.content(self.slab.fields(record).start + column)
    }

    /// A column's cells as they were written.
    fn strings(&self, column: usize) -> Result<Series> {
        Ok(self.chunk(&Source::Column(column))?.cells().collect())
    }

    fn chunk(&self, source: &Source) -> Result<Chunk> {
        let mut chunk = Chunk::default();
        match source {
            Source::Column(column) => {
                for cell in self.records.iter().map(|&record| self.cell(record, *column)) {
                    if cell.is_ascii() {
                        chunk.push(&cell);
                    } else {
                        chunk.push(self.encoding.decode_without_bom_handling(&cell).0.as_bytes());
                    }
                }
            }
            Source::Made(made) => {
                for value in made.of(|column| self.strings(column))?.cast(&DataType::Float64)?.f64()?.iter() {
                    chunk.push(value.map(|value| value.to_string()).unwrap_or_default().as_bytes());
                }
            }
        }
        Ok(chunk)
    }
}

struct Reader<'a> {
    path: &'a Path,
    options: &'a ReadOptions,
    text: Opened,
    control: &'a Control,
}

impl Reader<'_> {
    fn room(&self) -> usize {
        self.control.max_memory.map_or(usize::MAX, |limit| limit as usize / HEADROOM)
    }

    fn batch(&self) -> usize {
        (self.room() / rows::slab_size(self.text.row_bytes)).clamp(1, SLABS_PER_THREAD * rayon::current_num_threads())
    }

    /// Converts the table's rows in parallel, and passes them to `emit` in order.
    fn for_each<T: Send>(
        mut self,
        convert: impl Fn(&Rows) -> Result<T> + Sync,
        mut emit: impl FnMut(T) -> Result<()>,
    ) -> Result<Vec<Warning>> {
        // A last row of totals is checked against the columns' sums. A file can be read again in that rare case.
        let sums_now = self.text.may_have_totals && (self.path == "-" || !self.path.is_file());
        let (batch, known_encoding, sums_of) = (self.batch(), self.text.encoding, summing(&self.text));
        let convert_run = |slab: &Slab, records: &[usize], scratch: &mut _| {
            let encoding = known_encoding.unwrap_or_else(|| match std::str::from_utf8(&slab.text) {
                Ok(_) => UTF_8,
                Err(_) => dialect::guess_encoding(slab.text.split(|&byte| byte == b'\n')),
            });
            let sums = if sums_now { sums_of(slab, records, scratch)? } else { Vec::new() };
            Ok((convert(&Rows { slab, records, encoding })?, sums))
        };
        let mut sums = Vec::new();
        let ending = rows::for_each_run(&mut self.text, batch, self.control, convert_run, |(rows, more)| {
            totals::add(&mut sums, &more);
            emit(rows)
        })?;
        let mut warnings = std::mem::take(&mut self.text.warnings);
        if ending.n_empty > 0 {
            let message = format!("the table ends with {}, left out as padding", counted(ending.n_empty, "empty row"));
            warnings.push(Warning::new("empty-rows", message));
        }
        let last_rows = ending.settle(|| if sums_now { Ok(sums) } else { self.sum_again() }, &mut warnings)?;
        last_rows.into_iter().try_for_each(|(rows, _)| emit(rows))?;
        Ok(warnings)
    }

    fn sum_again(&self) -> Result<Vec<f64>> {
        let Decoded::Text(text) = decode::open(self.path, self.options, self.control)?.cells else {
            bail!("it changed while it was read")
        };
        let mut text = dialect::open(text.stream, &text.options)?;
        let (mut sums, sums_of) = (Vec::new(), summing(&text));
        rows::for_each_run(&mut text, self.batch(), &self.control.silent(), sums_of, |more| {
            totals::add(&mut sums, &more);
            Ok(())
        })?;
        Ok(sums)
    }
}

/// A function that gives each column's sum over some records of `text`.
fn summing(text: &Opened) -> impl Fn(&Slab, &[usize], &mut Vec<Cell>) -> Result<Vec<f64>> + Sync + use<> {
    let (n_columns, point, decimal) = (text.names.len(), text.dialect.point(), text.dialect.likely_decimal());
    move |slab, records, scratch| Ok(Block::parse(slab, records, n_columns, point, scratch).sums(decimal))
}

/// No cell is typed, so none changes.
fn to_text(reader: Reader, layout: &Layout, separator: u8, out: &mut dyn Write) -> Result<Vec<Warning>> {
    let n_columns = reader.text.names.len();
    // A product is written like the numbers beside it.
    let mark = if layout.decimal.usual == Some(Decimal::Comma) { "," } else { "." };
    let lines_of = |rows: &Rows| {
        let products = layout.sources.iter().filter(|source| source.column().is_none());
        let products = products.map(|product| rows.chunk(product)).collect::<Result<Vec<Chunk>>>()?;
        let mut products: Vec<_> = products.iter().map(Chunk::cells).collect();
        let mut lines = Vec::with_capacity(rows.slab.text.len() * layout.sources.len() / n_columns + 1024);
        for &record in rows.records {
            let (start, mut products) = (lines.len(), products.iter_mut());
            for source in &layout.sources {
                if let Source::Column(column) = source {
                    push_cell(&mut lines, &rows.cell(record, *column), separator);
                } else {
                    let cell = products.next().and_then(Iterator::next).unwrap_or_default();
                    push_cell(&mut lines, cell.replace('.', mark).as_bytes(), separator);
                }
            }
            end_line(&mut lines, start);
        }
        Ok(match rows.encoding.decode_without_bom_handling(&lines).0 {
            Cow::Owned(changed) => changed.into_bytes(),
            Cow::Borrowed(_) => lines,
        })
    };
    // The header waits for the first batch, so that a small file with a bad row writes nothing.
    let mut header = Vec::new();
    layout.titles.iter().for_each(|title| push_cell(&mut header, title.as_bytes(), separator));
    end_line(&mut header, 0);
    let warnings = reader.for_each(lines_of, |lines| {
        out.write_all(&std::mem::take(&mut header))?;
        Ok(out.write_all(&lines)?)
    })?;
    out.write_all(&header)?;
    Ok(warnings)
}

/// A column's type depends on all of its cells, so they go to a temporary file, and are typed from there.
fn to_typed(reader: Reader, layout: &Layout, nominal: &[usize], sink: Sink) -> Result<Vec<Warning>> {
    let control = reader.control;
    let mut spool = Spool::new(layout.sources.len(), reader.room().min(GROUP_BYTES))?;
    let columns_of = |rows: &Rows| {
        let columns = layout.sources.iter().map(|source| rows.chunk(source)).collect::<Result<Vec<Chunk>>>()?;
        Ok((columns, rows.records.len()))
    };
    let mut warnings = reader.for_each(columns_of, |(columns, n_rows)| spool.push(&columns, n_rows))?;
    spool.end_group()?;
    warnings.extend(lossless::write_typed(&spool, layout, nominal, sink, control)?);
    Ok(warnings)
}
