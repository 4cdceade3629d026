//! Writes batches of typed rows in any format.

use super::request::{Extract, Layout};
use super::to_libsvm::Roles;
use crate::diagnostic::quoted;
use crate::table::{frame, parquet, schema};
use anyhow::{Result, bail};
use polars::prelude::{
    CompatLevel, CsvWriter, DataFrame, DataType, IntoSeries, IpcWriter, ParquetWriter, SerWriter, Series,
    StringChunked, TimeUnit,
};
use rayon::prelude::*;
use std::io::Write;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    /// With this separator.
    Text(u8),
    Parquet,
    Arrow,
    Libsvm,
}

/// What is written, how and where.
pub struct Sink<'a> {
    pub wanted: &'a Extract,
    pub format: Format,
    pub out: &'a mut (dyn Write + Send),
}

impl Sink<'_> {
    /// `empty` has no rows, and shows the types.
    pub fn write(
        self,
        empty: &DataFrame,
        mut batches: impl Iterator<Item = Result<DataFrame>>,
        layout: &Layout,
    ) -> Result<()> {
        let Self { wanted, format, out } = self;
        match format {
            Format::Text(separator) => {
                let spelled = |batch: &DataFrame| {
                    let columns = batch.columns().par_iter();
                    let columns = columns.map(|column| for_csv(column.as_materialized_series().clone(), column.name()));
                    layout.frame(columns.collect::<Result<_>>()?)
                };
                // A lone empty cell is quoted, or its row would read as a blank line.
                let missing = if empty.width() == 1 { "\"\"" } else { "" };
                let writer = CsvWriter::new(out).with_separator(separator).with_null_value(missing.into());
                let mut writer = writer.batched(spelled(empty)?.schema())?;
                for batch in batches {
                    let mut batch = spelled(&batch?)?;
                    // polars panics on a date that no calendar has.
                    parquet::guarded(|| Ok(writer.write_batch(batch.align_chunks())?))?;
                }
                writer.finish()?;
            }
            Format::Parquet => {
                let mut writer = ParquetWriter::new(out).batched(empty.schema())?;
                batches.try_for_each(|batch| anyhow::Ok(writer.write_batch(batch?.align_chunks())?))?;
                writer.finish()?;
            }
            // An Arrow file has one dictionary for all the rows of a column, so the batches are joined first.
            Format::Arrow => {
                let mut whole = empty.clone();
                batches.try_for_each(|batch| anyhow::Ok(whole.vstack_mut_owned(batch?).map(drop)?))?;
                IpcWriter::new(out).with_compat_level(CompatLevel::oldest()).finish(whole.rechunk_mut())?;
            }
            Format::Libsvm => {
                let roles = Roles::new(wanted, layout);
                batches.try_for_each(|batch| roles.write_frame(&batch?, out))?;
            }
        }
        Ok(())
    }
}

/// Spells the types that polars does not write as text.
fn for_csv(series: Series, title: &str) -> Result<Series> {
    Ok(match series.dtype().clone() {
        dtype if dtype.is_nested() => {
            bail!("column {} is nested, which CSV cannot hold; write a .parquet file", quoted(title))
        }
        DataType::Binary => frame::texts(&series)?.into_series(),
        DataType::Duration(unit) => {
            let ticks = series.to_physical_repr();
            ticks.i64()?.iter().map(|ticks| Some(seconds(ticks?, unit))).collect::<StringChunked>().into_series()
        }
        DataType::Datetime(unit, Some(_)) => {
            let in_utc = series.into_datetime(unit, None);
            parquet::guarded(|| Ok(in_utc.datetime()?.to_string("%Y-%m-%dT%H:%M:%S%.fZ")?.into_series()))?
        }
        _ => series,
    })
}

/// With every digit, which a double would not keep.
fn seconds(ticks: i64, unit: TimeUnit) -> String {
    let per_second = schema::ticks_per_second(unit).unsigned_abs();
    let (sign, size) = (if ticks < 0 { "-" } else { "" }, ticks.unsigned_abs());
    let fraction = format!("{:01$}", size % per_second, per_second.ilog10() as usize);
    format!("{sign}{}.{:0<1}", size / per_second, fraction.trim_end_matches('0'))
}
