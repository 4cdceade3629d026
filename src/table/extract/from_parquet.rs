//! Parquet to any format, one row group at a time.

use super::request::{Layout, Source};
use super::sink::{Format, Sink};
use crate::control::Control;
use crate::diagnostic::Warning;
use crate::table::options::ReadOptions;
use crate::table::parquet::{Parts, RowGroup};
use anyhow::Result;
use polars::prelude::{DataFrame, IntoSeries, Series, StringChunked};
use rayon::prelude::*;

pub fn copy(mut parts: Parts, options: &ReadOptions, sink: Sink, control: &Control) -> Result<Vec<Warning>> {
    let layout = sink.wanted.locate(parts.names(), None, options)?;
    layout.sources.iter().filter_map(Source::column).try_for_each(|column| parts.keep_nanoseconds(column))?;
    write_groups(&parts, &layout, sink, control)?;
    layout.finish()
}

fn write_groups(parts: &Parts, layout: &Layout, sink: Sink, control: &Control) -> Result<()> {
    let is_text = matches!(sink.format, Format::Text(_));
    let uuids: Vec<usize> =
        layout.sources.iter().filter_map(Source::column).filter(|&column| parts.is_uuid(column)).collect();
    // Without a group it has no rows, and shows the types.
    let batch = |group: Option<RowGroup>| -> Result<DataFrame> {
        control.check()?;
        let read = |column| {
            let Some(group) = group else { return Ok(Series::new_empty("".into(), parts.dtype(column))) };
            parts.read(column, group)
        };
        let series = |source: &Source| match source {
            Source::Made(made) => made.of(read),
            Source::Column(column) if is_text && uuids.contains(column) => {
                Ok(read(*column)?.binary()?.iter().map(|cell| cell.map(uuid)).collect::<StringChunked>().into_series())
            }
            Source::Column(column) => read(*column),
        };
        let columns = layout.sources.par_iter().map(series);
        let frame = layout.frame(columns.collect::<Result<_>>()?)?;
        control.advance(frame.height());
        Ok(frame)
    };
    control.begin("writing", parts.n_rows);
    sink.write(&batch(None)?, parts.groups().map(|group| batch(Some(group))), layout)
}

fn uuid(bytes: &[u8]) -> String {
    let dash = |at: usize| if matches!(at, 4 | 6 | 8 | 10) { "-" } else { "" };
    bytes.iter().enumerate().map(|(at, byte)| format!("{}{byte:02x}", dash(at))).collect::<Vec<_>>().concat()
}
