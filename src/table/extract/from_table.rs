//! An open table to any format: one that is sparse, in memory, or joined with its labels.

use super::lossless;
use super::request::Layout;
use super::sink::{Format, Sink};
use super::to_libsvm::{self, Roles};
use crate::control::Control;
use crate::diagnostic::Warning;
use crate::table::number::{self, Decimal};
use crate::table::options::ReadOptions;
use crate::table::sparse::Entries;
use crate::table::store::{Source, Table};
use crate::table::untyped::Spellings;
use anyhow::Result;
use foldhash::HashMap;
use polars::prelude::{DataType, Float64Chunked, IdxCa, IntoSeries, Series, StringChunked};
use std::collections::hash_map::Entry;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

/// The cells of one batch. A sparse table may have more than fit in memory.
const BATCH_CELLS: usize = 1 << 23;

/// A whole column, as it is written.
enum Stored {
    Dense(Series),
    Sparse { entries: Entries, dtype: DataType },
}

impl Stored {
    fn slice(&self, rows: &Range<usize>) -> Result<Series> {
        let (entries, dtype) = match self {
            Self::Dense(series) => return Ok(series.slice(rows.start as i64, rows.len())),
            Self::Sparse { entries, dtype } => (entries, dtype),
        };
        let [first, end] =
            [rows.start, rows.end].map(|edge| entries.rows.partition_point(|&row| (row as usize) < edge));
        let mut values = vec![0.0; rows.len()];
        (first..end).for_each(|at| values[entries.rows[at] as usize - rows.start] = entries.values[at]);
        Ok(numbers(values).cast(dtype)?)
    }
}

fn numbers(values: Vec<f64>) -> Series {
    values.into_iter().map(|value| (!value.is_nan()).then_some(value)).collect::<Float64Chunked>().into_series()
}

fn type_of(values: &[f64]) -> DataType {
    let is_whole = |value: &f64| value.is_nan() || (value.fract() == 0.0 && value.abs() < number::LONG);
    if values.iter().all(is_whole) { DataType::Int64 } else { DataType::Float64 }
}

fn texts(column: &Spellings) -> Series {
    let cell = |&place: &u32| column.distinct.get(place as usize).map(String::as_str).filter(|cell| !cell.is_empty());
    column.rows.iter().map(cell).collect::<StringChunked>().into_series()
}

/// With `is_typed`, a column of text becomes numbers if each cell is one and no two spellings are the same one.
fn stored(table: &Table, index: usize, is_typed: bool) -> Result<Stored> {
    if let Some((joined, own)) = table.joined_at(index) {
        let whole = stored(&joined.table, own, is_typed)?.slice(&(0..joined.table.n_rows()))?;
        return Ok(Stored::Dense(whole.take(&joined.rows.iter().copied().collect::<IdxCa>())?));
    }
    Ok(Stored::Dense(match &*table.source {
        Source::Frame(frame) => frame.columns()[index].as_materialized_series().clone(),
        Source::Parquet(parts) => parts.series(index)?,
        Source::Sparse(sparse) => match sparse.spellings(index) {
            Some(spellings) => texts(&spellings),
            None => {
                let entries = sparse.matrix.column(index);
                return Ok(Stored::Sparse { dtype: type_of(&entries.values), entries });
            }
        },
        Source::Text(cells) => {
            let spellings = cells.spellings(index);
            let decimal = table.dialect.as_ref().and_then(|dialect| dialect.decimal).unwrap_or(Decimal::Point);
            let may_be_numbers = is_typed && !table.nominal.contains(&index);
            match lossless::numbers_of(&spellings, decimal).filter(|_| may_be_numbers) {
                Some(values) => {
                    let dtype = type_of(&values);
                    numbers(values).cast(&dtype)?
                }
                None => texts(&spellings),
            }
        }
    }))
}

/// Reads each column of a table once.
struct Columns<'a> {
    table: &'a Table,
    is_typed: bool,
    known: Mutex<HashMap<usize, Stored>>,
}

impl Columns<'_> {
    fn slice(&self, index: usize, rows: &Range<usize>) -> Result<Series> {
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        match known.entry(index) {
            Entry::Occupied(column) => column.get().slice(rows),
            Entry::Vacant(place) => place.insert(stored(self.table, index, self.is_typed)?).slice(rows),
        }
    }
}

pub fn copy(table: &Table, options: &ReadOptions, sink: Sink, control: &Control) -> Result<Vec<Warning>> {
    let layout = sink.wanted.locate(table.names.clone(), table.dialect.as_ref(), options)?;
    control.begin("writing", table.n_rows());
    match layout.sources.iter().map(|source| source.column()).collect::<Option<Vec<usize>>>() {
        Some(columns) if sink.format == Format::Libsvm => write_sparse(table, &columns, &layout, sink)?,
        _ => write_dense(table, &layout, sink, control)?,
    }
    Ok([layout.finish()?, table.warnings.clone()].concat())
}

/// No zero is ever spelled out.
fn write_sparse(table: &Table, columns: &[usize], layout: &Layout, sink: Sink) -> Result<()> {
    let entries = |(&column, title): (&usize, &String)| match stored(table, column, true)? {
        Stored::Sparse { entries, .. } => Ok(entries),
        Stored::Dense(series) => to_libsvm::entries_of(&series, title),
    };
    let columns: Vec<Entries> = columns.iter().zip(&layout.titles).map(entries).collect::<Result<_>>()?;
    Roles::new(sink.wanted, layout).write(table.n_rows(), &columns, sink.out)
}

fn write_dense(table: &Table, layout: &Layout, sink: Sink, control: &Control) -> Result<()> {
    let columns = Columns { table, is_typed: !matches!(sink.format, Format::Text(_)), known: Mutex::default() };
    let batch = |rows: Range<usize>| {
        control.check()?;
        control.advance(rows.len());
        layout.take(|column| columns.slice(column, &rows))
    };
    let (n_rows, step) = (table.n_rows(), BATCH_CELLS.div_ceil(layout.sources.len()));
    sink.write(&batch(0..0)?, (0..n_rows).step_by(step).map(|start| batch(start..n_rows.min(start + step))), layout)
}
