//! The usual spellings of dates and times of day, as seconds.

use super::column::{Column, Kind};
use chrono::{NaiveDate, NaiveTime, Timelike};
use std::ops::Range;

/// Two-digit years come first, since `%Y` would read 24 as the year 24.
#[rustfmt::skip]
const DAYS: [&str; 22] = [
    "%d/%m/%y", "%m/%d/%y", "%d.%m.%y", "%d-%b-%y", "%d %b %y", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m-%d-%Y",
    "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d %B %Y", "%d-%B-%Y", "%d%b%Y", "%d. %B %Y", "%B %d, %Y", "%B %d %Y", "%d/%b/%Y",
    "%a, %d %b %Y", "%A, %B %d, %Y",
];
const TIMES: [&str; 4] = ["%H:%M:%S%.f", "%I:%M:%S %p", "%I:%M %p", "%H:%M"];

/// Seconds since midnight, less any offset from UTC.
pub fn time_of_day(cell: &str) -> Option<f64> {
    TIMES.iter().find_map(|format| {
        let (time, zone) = NaiveTime::parse_and_remainder(cell, format).ok()?;
        let offset = match zone.trim() {
            "" | "Z" | "UTC" | "GMT" => 0,
            zone => {
                zone.parse::<chrono::FixedOffset>().or_else(|_| format!("{zone}:00").parse()).ok()?.local_minus_utc()
            }
        };
        Some(f64::from(time.num_seconds_from_midnight()) + f64::from(time.nanosecond()) / 1e9 - f64::from(offset))
    })
}

fn moment(cell: &str, format: &str) -> Option<f64> {
    let (day, rest) = NaiveDate::parse_and_remainder(cell, format).ok()?;
    let time = if rest.is_empty() { 0.0 } else { time_of_day(rest.strip_prefix(['T', ' ', ',', ':'])?.trim_start())? };
    let seconds = day.and_time(NaiveTime::MIN).and_utc().timestamp() as f64 + time;
    // Before the year 1000 it is more likely a version or a part number.
    (seconds > -3.1e10).then_some(seconds)
}

pub fn is_date(cell: &str) -> bool {
    cell.len() >= 6 && DAYS.iter().any(|format| moment(cell, format).is_some())
}

/// Each cell's moment, or NaN, in the one spelling that fits the most. It is ambiguous if another fits as many.
pub fn read_all(cells: &[&str]) -> Column {
    let sample = || cells.iter().step_by(cells.len() / 20 + 1);
    let likely = DAYS.iter().filter(|format| sample().any(|cell| moment(cell, format).is_some()));
    let mut readings: Vec<Vec<Option<f64>>> =
        likely.map(|format| cells.iter().map(|cell| moment(cell, format)).collect()).collect();
    let fitted = |reading: &Vec<Option<f64>>| reading.iter().flatten().count();
    readings.sort_by_cached_key(|reading| std::cmp::Reverse(fitted(reading)));
    let ambiguous = matches!(readings.as_slice(), [best, next, ..] if fitted(best) == fitted(next) && best != next);
    let any_reading = |cell: usize| readings.iter().find_map(|reading| reading[cell]).unwrap_or(f64::NAN);
    Column { ambiguous_dates: ambiguous, ..Column::of(Kind::Date, (0..cells.len()).map(any_reading).collect()) }
}

/// Whether one of the usual ways to store a date as a number fits all of `values`: a spreadsheet or Julian day,
/// 20240131 with or without a time, 202401, or a Unix time.
pub fn may_be_dates(values: &[f64]) -> bool {
    // These run from 1990 to 2040. A wider span would take in many amounts.
    const SPREADSHEET_DAYS: Range<f64> = 32_874.0..51_136.0;
    const JULIAN_DAYS: Range<f64> = 2_447_893.0..2_466_155.0;
    const UNIX_SECONDS: Range<f64> = 6.3e8..2.2e9;
    let all = |fits: &dyn Fn(f64) -> bool| values.iter().all(|&value| value.is_nan() || fits(value));
    let is_year_month_day = |value: f64| {
        let digits = value as u32;
        let is_day = || NaiveDate::from_ymd_opt(digits as i32 / 10_000, digits / 100 % 100, digits % 100).is_some();
        (1.8e7..2.2e7).contains(&value) && value.fract() == 0.0 && is_day()
    };
    all(&|value| SPREADSHEET_DAYS.contains(&value))
        || all(&|value| JULIAN_DAYS.contains(&value))
        || all(&is_year_month_day)
        || all(&|value| is_year_month_day((value / 1e6).floor()))
        || all(&|value| is_year_month_day(100.0 * value + 1.0))
        || [1.0, 1e3, 1e6].iter().any(|per_second| all(&|value| UNIX_SECONDS.contains(&(value / per_second))))
}
