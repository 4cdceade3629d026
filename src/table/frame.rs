//! Turns polars series into typed columns.

use super::column::{Column, Kind};
use super::typing::Rules;
use super::untyped::{ABSENT, Spellings};
use anyhow::Result;
use foldhash::HashMap;
use polars::prelude::{DataType, Series, TimeUnit};

pub fn typed(series: &Series, rules: &Rules) -> Result<Column> {
    let per_second = |unit: &TimeUnit| match unit {
        TimeUnit::Nanoseconds => 1e9,
        TimeUnit::Microseconds => 1e6,
        TimeUnit::Milliseconds => 1e3,
    };
    let in_seconds = |kind: Kind, per_second: f64| -> Result<Column> {
        Ok(Column::of(kind, numbers(&series.to_physical_repr())?.into_iter().map(|ticks| ticks / per_second).collect()))
    };
    match series.dtype() {
        DataType::Boolean => {
            Ok(Column { labels: vec!["false".into(), "true".into()], ..Column::of(Kind::Boolean, numbers(series)?) })
        }
        DataType::Date => in_seconds(Kind::Date, 1.0 / 86_400.0),
        DataType::Datetime(unit, _) => in_seconds(Kind::Date, per_second(unit)),
        DataType::Duration(unit) => in_seconds(Kind::Number, per_second(unit)),
        DataType::Time => in_seconds(Kind::Number, 1e9),
        DataType::String | DataType::Binary | DataType::Categorical(..) | DataType::Enum(..) => words(series, rules),
        // A double cannot tell such long whole numbers apart.
        dtype if dtype.is_integer() && series.min::<f64>()?.is_some_and(|least| least >= 1e15) => words(series, rules),
        dtype if dtype.is_numeric() || dtype.is_null() => Ok(Column::of(Kind::Number, numbers(series)?)),
        _ => Ok(Column::of(Kind::Nested, vec![f64::NAN; series.len()])),
    }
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
    let bytes = if series.dtype().is_binary() {
        series.clone()
    } else {
        series.cast(&DataType::String)?.cast(&DataType::Binary)?
    };
    let (mut column, mut known) = (Spellings::default(), HashMap::default());
    for cell in bytes.binary()?.iter() {
        column.rows.push(cell.map_or(ABSENT, |cell| {
            *known.entry(cell).or_insert_with(|| {
                column.distinct.push(spelling(cell));
                column.distinct.len() as u32 - 1
            })
        }));
    }
    Ok(rules.read(&column, &|row| format!("row {}", row + 1)))
}

/// Bytes that are not UTF-8, such as a UUID's, are escaped, so that different ones stay different.
pub fn spelling(cell: &[u8]) -> String {
    std::str::from_utf8(cell).map_or_else(|_| cell.escape_ascii().to_string(), str::to_owned)
}
