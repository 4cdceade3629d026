//! Parquet to either format, one row group at a time.

use super::request::{Extract, Format, Layout, Source};
use crate::control::Control;
use crate::diagnostic::{Warning, quoted};
use crate::table::options::ReadOptions;
use crate::table::parquet::{self, Parts, RowGroup};
use crate::table::{frame, schema};
use anyhow::{Result, bail};
use polars::prelude::{
    CsvWriter, DataFrame, DataType, IntoSeries, ParquetWriter, SerWriter, Series, StringChunked, TimeUnit,
};
use rayon::prelude::*;
use std::io::Write;

pub fn copy(
    mut parts: Parts,
    options: &ReadOptions,
    wanted: &Extract,
    format: Format,
    out: &mut (dyn Write + Send),
    control: &Control,
) -> Result<Vec<Warning>> {
    let layout = wanted.locate(parts.names(), None, options)?;
    layout.sources.iter().filter_map(Source::column).try_for_each(|column| parts.keep_nanoseconds(column))?;
    write_groups(&parts, &layout, format, out, control)?;
    layout.finish()
}

fn write_groups(
    parts: &Parts,
    layout: &Layout,
    format: Format,
    out: &mut (dyn Write + Send),
    control: &Control,
) -> Result<()> {
    let uuids: Vec<usize> =
        layout.sources.iter().filter_map(Source::column).filter(|&column| parts.is_uuid(column)).collect();
    // Without a group it has no rows, and shows the types.
    let batch = |group: Option<RowGroup>| -> Result<DataFrame> {
        control.check()?;
        let read = |column| {
            let Some(group) = group else { return Ok(Series::new_empty("".into(), parts.dtype(column))) };
            parts.read(column, group)
        };
        let series = |(source, title): (&Source, &String)| match source {
            Source::Product(product) => Ok(product.of(read)?.into_series()),
            Source::Column(column) if format == Format::Parquet => read(*column),
            Source::Column(column) if uuids.contains(column) => {
                Ok(read(*column)?.binary()?.iter().map(|cell| cell.map(uuid)).collect::<StringChunked>().into_series())
            }
            Source::Column(column) => for_csv(read(*column)?, title),
        };
        let columns = layout.sources.par_iter().zip(&layout.titles).map(series);
        let frame = layout.frame(columns.collect::<Result<_>>()?)?;
        control.advance(frame.height());
        Ok(frame)
    };
    control.begin("writing", parts.n_rows);
    let schema = batch(None)?.schema().clone();
    if let Format::Text(separator) = format {
        // A lone empty cell is quoted, or its row would read as a blank line.
        let missing = if schema.len() == 1 { "\"\"" } else { "" };
        let mut writer =
            CsvWriter::new(out).with_separator(separator).with_null_value(missing.into()).batched(&schema)?;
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

fn uuid(bytes: &[u8]) -> String {
    let dash = |at: usize| if matches!(at, 4 | 6 | 8 | 10) { "-" } else { "" };
    bytes.iter().enumerate().map(|(at, byte)| format!("{}{byte:02x}", dash(at))).collect::<Vec<_>>().concat()
}
