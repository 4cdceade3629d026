//! The usual spellings of dates and times of day, as seconds.

use super::column::{Column, Kind};
use chrono::{NaiveDate, NaiveTime, Timelike};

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
