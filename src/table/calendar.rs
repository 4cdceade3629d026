//! A date's weekday, hour, month and day of the year, in its local time.

use super::column::{Column, Kind};
use chrono::{DateTime, Datelike, Timelike};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema, strum::Display, strum::VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Part {
    /// From 1 for Monday to 7 for Sunday.
    Weekday,
    /// From 0 to 23.
    Hour,
    /// From 1 to 12.
    Month,
    /// From 1 to 366.
    DayOfYear,
}

/// A column that is made from a date.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DatePart {
    pub name: String,
    /// The column of dates.
    pub date: String,
    pub part: Part,
    /// Where the dates were written like `03/04/2024`: whether the day came first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub day_first: Option<bool>,
}

impl Part {
    /// `None` for a missing date.
    pub fn of(self, local_seconds: f64) -> Option<u16> {
        let time = DateTime::from_timestamp(local_seconds.floor() as i64, 0).filter(|_| local_seconds.is_finite())?;
        let number = match self {
            Self::Weekday => time.weekday().number_from_monday(),
            Self::Hour => time.hour(),
            Self::Month => time.month(),
            Self::DayOfYear => time.ordinal(),
        };
        Some(number as u16)
    }

    /// Weekdays, hours and months are labels, since none has a straight-line effect.
    pub fn column(self, numbers: &[Option<u16>]) -> Column {
        let column =
            Column::of(Kind::Number, numbers.iter().map(|number| number.map_or(f64::NAN, f64::from)).collect());
        if self == Self::DayOfYear { column } else { column.into_categories() }
    }
}
