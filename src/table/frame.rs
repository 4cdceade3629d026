//! Turns polars series into typed columns.

use super::column::{Column, Kind};
use super::date::{self, Clock};
use super::missing::Markers;
use super::number;
use super::schema::{self, ticks_per_second};
use super::typing::Rules;
use super::untyped::{ABSENT, Spellings};
use anyhow::Result;
use foldhash::HashMap;
use polars::prelude::{DataType, NamedFrom, Series, StringChunked};

pub fn typed(series: &Series, rules: &Rules) -> Result<Column> {
    match series.dtype() {
        DataType::Boolean => {
            Ok(Column { labels: vec!["false".into(), "true".into()], ..Column::of(Kind::Boolean, numbers(series)?) })
        }
        DataType::Date | DataType::Datetime(..) => Ok(Column::of(Kind::Date, moments(series, rules.clock)?)),
        dtype if is_text(dtype) => words(series, rules),
        dtype => {
            let Some(values) = amounts(series, rules.markers)? else {
                return Ok(Column::of(Kind::Nested, vec![f64::NAN; series.len()]));
            };
            let is_whole = dtype.is_integer() || matches!(dtype, DataType::Decimal(_, 0));
            let is_long = is_whole && values.iter().fold(false, |any, value| any | (value.abs() >= number::LONG));
            if is_long { words(series, rules) } else { Ok(Column::of(Kind::Number, values)) }
        }
    }
}

/// In seconds, of a column of dates or of dates with times.
pub fn moments(series: &Series, clock: Clock) -> Result<Vec<f64>> {
    let DataType::Datetime(unit, zone) = series.dtype() else { return seconds(series, 1.0 / 86_400.0) };
    let mut moments = seconds(series, ticks_per_second(*unit) as f64)?;
    if let (Some(zone), Clock::Local) = (zone, clock) {
        date::to_local(&mut moments, zone)?;
    }
    Ok(moments)
}

pub fn is_text(dtype: &DataType) -> bool {
    matches!(dtype, DataType::String | DataType::Binary | DataType::Categorical(..) | DataType::Enum(..))
}

/// The values of a column whose type is one of numbers or lengths of time.
pub fn amounts(series: &Series, markers: &Markers) -> Result<Option<Vec<f64>>> {
    Ok(Some(match series.dtype() {
        DataType::Duration(unit) => seconds(series, ticks_per_second(*unit) as f64)?,
        DataType::Time => seconds(series, 1e9)?,
        // A narrow float holds -999.9 only roughly, so a marker is rounded in the same way.
        narrow @ (DataType::Float16 | DataType::Float32) if !markers.numbers.is_empty() => {
            let mut column = Column::of(Kind::Number, numbers(series)?);
            column.blank(&numbers(&Series::new("".into(), &markers.numbers).cast(narrow)?)?);
            column.values
        }
        dtype if dtype.is_numeric() || dtype.is_null() => numbers(series)?,
        _ => return Ok(None),
    }))
}

fn seconds(series: &Series, ticks_per_second: f64) -> Result<Vec<f64>> {
    Ok(numbers(&series.to_physical_repr())?.into_iter().map(|ticks| ticks / ticks_per_second).collect())
}

fn numbers(series: &Series) -> Result<Vec<f64>> {
    let mut values = Vec::with_capacity(series.len());
    // One NaN and one zero, so that equal columns have equal bits.
    let plain = |value: f64| if value.is_nan() { f64::NAN } else { value + 0.0 };
    for chunk in series.cast(&DataType::Float64)?.f64()?.downcast_iter() {
        let start = values.len();
        values.extend(chunk.values().iter().copied().map(plain));
        for row in chunk.validity().iter().flat_map(|valid| (!*valid).true_idx_iter().collect::<Vec<_>>()) {
            values[start + row] = f64::NAN;
        }
    }
    Ok(values)
}

fn words(series: &Series, rules: &Rules) -> Result<Column> {
    let bytes = schema::cast(series, &DataType::Binary)?;
    let (mut column, mut known) = (Spellings::default(), HashMap::default());
    for cell in bytes.binary()?.iter() {
        column.rows.push(cell.map_or(ABSENT, |cell| {
            *known.entry(cell).or_insert_with(|| {
                let is_bytes = series.dtype().is_binary();
                column.distinct.push(if is_bytes {
                    spelling(cell)
                } else {
                    String::from_utf8_lossy(cell).into_owned()
                });
                column.distinct.len() as u32 - 1
            })
        }));
    }
    Ok(rules.read(&column, &|row| format!("row {}", row + 1)))
}

/// The cells of a column of strings, dictionaries or bytes.
pub fn texts(series: &Series) -> Result<StringChunked> {
    if series.dtype().is_binary() {
        return Ok(series.binary()?.iter().map(|cell| cell.map(spelling)).collect());
    }
    Ok(series.cast(&DataType::String)?.str()?.clone())
}

/// Bytes that are not UTF-8 are escaped, and so is text that looks escaped, so that different cells stay different.
fn spelling(cell: &[u8]) -> String {
    match std::str::from_utf8(cell) {
        Ok(text) if !text.contains("\\x") => text.to_owned(),
        _ => cell.escape_ascii().to_string(),
    }
}
