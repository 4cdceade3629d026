//! The types of Parquet columns: as a file stores them, and one for all the parts of a table.

use anyhow::Result;
use polars::prelude::{
    ArrowDataType, ArrowSchema, ArrowTimeUnit, DataType, Int64Chunked, IntoSeries, Series, TimeUnit, TimeZone,
};
use polars_parquet::parquet::metadata::FileMetadata;
use polars_parquet::parquet::schema::types::{
    ParquetType, PrimitiveConvertedType, PrimitiveLogicalType, PrimitiveType,
};
use polars_parquet::read::schema::{SchemaInferenceOptions, infer_schema_with_options};

/// The digits of polars' widest decimal.
pub const MOST_DIGITS: usize = 38;

/// The columns that are not nested, as Parquet describes them.
pub fn plain_columns(metadata: &FileMetadata) -> impl Iterator<Item = &PrimitiveType> {
    metadata.schema().fields().iter().filter_map(|field| match field {
        ParquetType::PrimitiveType(plain) => Some(plain),
        ParquetType::GroupType { .. } => None,
    })
}

pub fn of_file(metadata: &FileMetadata) -> Result<ArrowSchema> {
    // Spark's old timestamps reach the year 9999, and nanoseconds only 2262.
    let options = SchemaInferenceOptions { int96_coerce_to_timeunit: ArrowTimeUnit::Microsecond };
    let mut schema = infer_schema_with_options(metadata, &Some(options))?;
    // Arrow's notes in a file may name types that Parquet lacks: extensions such as UUID, and times in whole seconds.
    for field in schema.iter_values_mut() {
        field.dtype = match field.dtype.to_storage().clone() {
            ArrowDataType::Time32(ArrowTimeUnit::Second) => ArrowDataType::Time32(ArrowTimeUnit::Millisecond),
            dtype => dtype,
        };
    }
    // polars takes JSON for bytes, and without those notes half floats too. It has no type for an interval.
    for column in plain_columns(metadata) {
        let dtype = match column.logical_type {
            Some(PrimitiveLogicalType::Float16) => ArrowDataType::Float16,
            Some(PrimitiveLogicalType::Json) => ArrowDataType::Utf8View,
            _ if column.converted_type == Some(PrimitiveConvertedType::Interval) => {
                ArrowDataType::Duration(ArrowTimeUnit::Millisecond)
            }
            _ => continue,
        };
        if let Some(field) = schema.get_mut(&column.field_info.name) {
            field.dtype = dtype;
        }
    }
    Ok(schema)
}

/// The columns that a `note` of pandas names as its index. A plain range has no column, and is noted as an object.
pub fn pandas_index(note: &str) -> Vec<String> {
    #[derive(serde::Deserialize)]
    struct Note {
        index_columns: Vec<serde_json::Value>,
    }
    let names = serde_json::from_str::<Note>(note).into_iter().flat_map(|note| note.index_columns);
    names.filter_map(|name| Some(name.as_str()?.to_owned())).collect()
}

/// The width of an interval, which DuckDB writes for any length of time: months, days and milliseconds.
pub const INTERVAL_BYTES: usize = 12;

/// Intervals, read as bytes, as durations. A month has 30 days, as it has when DuckDB compares them.
pub fn durations(intervals: &Series) -> Result<Series> {
    const DAY: i64 = 86_400_000;
    let milliseconds = |bytes: &[u8]| {
        let &[months, days, rest] = bytes.as_chunks().0 else { return None };
        let [months, days, rest] = [months, days, rest].map(|part| i64::from(u32::from_le_bytes(part)));
        (30 * months + days).checked_mul(DAY)?.checked_add(rest)
    };
    let ticks: Int64Chunked = intervals.binary()?.iter().map(|cell| milliseconds(cell?)).collect();
    Ok(ticks.into_duration(TimeUnit::Milliseconds).into_series())
}

/// The type that holds the cells of both `a` and `b`, if they are of one kind.
pub fn common_type(a: &DataType, b: &DataType) -> Option<DataType> {
    let is_text = |dtype: &DataType| dtype.is_string() || dtype.is_categorical() || dtype.is_enum();
    let is_exact = |dtype: &DataType| dtype.is_integer() || dtype.is_decimal();
    let scale = |dtype: &DataType| if let DataType::Decimal(_, scale) = dtype { *scale } else { 0 };
    let finer = |a: &TimeUnit, b: &TimeUnit| if ticks_per_second(*a) > ticks_per_second(*b) { *a } else { *b };
    Some(match (a, b) {
        _ if a == b => a.clone(),
        (DataType::Null, other) | (other, DataType::Null) => other.clone(),
        _ if is_text(a) && is_text(b) => DataType::String,
        (DataType::Binary, other) | (other, DataType::Binary) if is_text(other) => DataType::Binary,
        (DataType::Datetime(a, zone), DataType::Datetime(b, other)) if zone.is_some() == other.is_some() => {
            DataType::Datetime(finer(a, b), if zone == other { zone.clone() } else { Some(TimeZone::UTC) })
        }
        (DataType::Date, DataType::Datetime(unit, None)) | (DataType::Datetime(unit, None), DataType::Date) => {
            DataType::Datetime(*unit, None)
        }
        (DataType::Duration(a), DataType::Duration(b)) => DataType::Duration(finer(a, b)),
        _ if a.is_unsigned_integer() && b.is_unsigned_integer() => DataType::UInt64,
        _ if a.is_integer() && b.is_integer() && ![a, b].contains(&&DataType::UInt64) => DataType::Int64,
        _ if is_exact(a) && is_exact(b) => DataType::Decimal(MOST_DIGITS, scale(a).max(scale(b))),
        _ if a.is_numeric() && b.is_numeric() => DataType::Float64,
        _ => return None,
    })
}

pub fn ticks_per_second(unit: TimeUnit) -> i64 {
    match unit {
        TimeUnit::Nanoseconds => 1_000_000_000,
        TimeUnit::Microseconds => 1_000_000,
        TimeUnit::Milliseconds => 1000,
    }
}

pub fn cast(series: &Series, dtype: &DataType) -> Result<Series> {
    Ok(match dtype {
        // Built without a database of time zones, polars drops the zone in a cast.
        DataType::Datetime(unit, zone) => {
            series.cast(&DataType::Datetime(*unit, None))?.into_datetime(*unit, zone.clone())
        }
        DataType::Binary if !series.dtype().is_binary() => series.cast(&DataType::String)?.cast(dtype)?,
        _ => series.cast(dtype)?,
    })
}
