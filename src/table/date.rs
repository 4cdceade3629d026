//! The usual spellings of dates and times of day, as seconds.

use super::column::{Column, Kind};
use chrono::{DateTime, FixedOffset, NaiveDate, NaiveTime, Offset, Timelike};
use std::ops::Range;

/// Two-digit years come first, since `%Y` would read 24 as the year 24.
#[rustfmt::skip]
const DAYS: [&str; 22] = [
    "%d/%m/%y", "%m/%d/%y", "%d.%m.%y", "%d-%b-%y", "%d %b %y", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m-%d-%Y",
    "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d %B %Y", "%d-%B-%Y", "%d%b%Y", "%d. %B %Y", "%B %d, %Y", "%B %d %Y", "%d/%b/%Y",
    "%a, %d %b %Y", "%A, %B %d, %Y",
];
const TIMES: [&str; 4] = ["%H:%M:%S%.f", "%I:%M:%S %p", "%I:%M %p", "%H:%M"];

const SECONDS_PER_DAY: f64 = 86_400.0;

/// What a time with a zone or an offset counts as.
#[derive(Clone, Copy, PartialEq)]
pub enum Clock {
    /// The moment, which puts rows in order.
    Utc,
    /// What the clock on the wall showed, which is what weekdays and hours follow.
    Local,
}

/// Seconds since midnight, less any offset from UTC.
pub fn time_of_day(cell: &str) -> Option<f64> {
    time_by(cell, Clock::Utc)
}

fn time_by(cell: &str, clock: Clock) -> Option<f64> {
    TIMES.iter().find_map(|format| {
        let (time, zone) = NaiveTime::parse_and_remainder(cell, format).ok()?;
        let offset = match zone.trim() {
            "" | "Z" | "UTC" | "GMT" => 0,
            zone => zone.parse::<FixedOffset>().or_else(|_| format!("{zone}:00").parse()).ok()?.local_minus_utc(),
        };
        let seconds = f64::from(time.num_seconds_from_midnight()) + f64::from(time.nanosecond()) / 1e9;
        Some(if clock == Clock::Utc { seconds - f64::from(offset) } else { seconds })
    })
}

/// Turns `moments` into the local times of a `zone`, such as `Europe/Paris` or `+02:00`.
pub fn to_local(moments: &mut [f64], zone: &str) -> anyhow::Result<()> {
    let (named, fixed) = (zone.parse::<chrono_tz::Tz>().ok(), zone.parse::<FixedOffset>().ok());
    anyhow::ensure!(named.is_some() || fixed.is_some(), "its time zone {} is unknown", crate::diagnostic::quoted(zone));
    for moment in moments {
        let by_name =
            || Some(DateTime::from_timestamp(moment.floor() as i64, 0)?.with_timezone(&named?).offset().fix());
        *moment += fixed.or_else(by_name).map_or(0.0, |offset| offset.local_minus_utc().into());
    }
    Ok(())
}

fn midnight(day: NaiveDate) -> f64 {
    day.and_time(NaiveTime::MIN).and_utc().timestamp() as f64
}

fn moment(cell: &str, format: &str, clock: Clock) -> Option<f64> {
    let (day, rest) = NaiveDate::parse_and_remainder(cell, format).ok()?;
    let time =
        if rest.is_empty() { 0.0 } else { time_by(rest.strip_prefix(['T', ' ', ',', ':'])?.trim_start(), clock)? };
    let seconds = midnight(day) + time;
    // Before the year 1000 it is more likely a version or a part number.
    (seconds > -3.1e10).then_some(seconds)
}

pub fn is_date(cell: &str) -> bool {
    cell.len() >= 6 && DAYS.iter().any(|format| moment(cell, format, Clock::Utc).is_some())
}

/// Whether the day comes first, in a spelling that could have either the day or the month there.
fn is_day_first(format: &str) -> Option<bool> {
    match (&format[..2], &format[3..5]) {
        ("%d", "%m") => Some(true),
        ("%m", "%d") => Some(false),
        _ => None,
    }
}

/// Each cell's moment, or NaN, in the one spelling that fits the most. It is ambiguous if another fits as many,
/// unless `day_first` tells them apart.
pub fn read_all(cells: &[&str], clock: Clock, day_first: Option<bool>) -> Column {
    let sample = || cells.iter().step_by(cells.len() / 20 + 1);
    let likely = DAYS.iter().filter(|format| sample().any(|cell| moment(cell, format, clock).is_some()));
    let mut readings: Vec<(Option<bool>, Vec<Option<f64>>)> = likely
        .map(|format| (is_day_first(format), cells.iter().map(|cell| moment(cell, format, clock)).collect()))
        .collect();
    let merit = |(order, reading): &(Option<bool>, Vec<Option<f64>>)| {
        (reading.iter().flatten().count(), day_first.is_some() && *order == day_first)
    };
    readings.sort_by_cached_key(|reading| std::cmp::Reverse(merit(reading)));
    let ambiguous_dates =
        matches!(readings.as_slice(), [best, next, ..] if merit(best) == merit(next) && best.1 != next.1);
    let any_reading = |cell: usize| readings.iter().find_map(|(_, reading)| reading[cell]).unwrap_or(f64::NAN);
    let day_first = readings.first().and_then(|best| best.0);
    Column { ambiguous_dates, day_first, ..Column::of(Kind::Date, (0..cells.len()).map(any_reading).collect()) }
}

fn from_digits(value: f64) -> Option<f64> {
    let digits = Some(value as u32).filter(|_| (1.8e7..2.2e7).contains(&value) && value.fract() == 0.0)?;
    NaiveDate::from_ymd_opt(digits as i32 / 10_000, digits / 100 % 100, digits % 100).map(midnight)
}

/// How to turn `values` into seconds, if one of the usual ways to store a date as a number fits them all: a
/// spreadsheet or Julian day, 20240131 with or without a time, 202401, or a Unix time.
pub fn decoder(values: &[f64]) -> Option<fn(f64) -> Option<f64>> {
    // These run from 1990 to 2040. A wider span would take in many amounts.
    const SPREADSHEET_DAYS: Range<f64> = 32_874.0..51_136.0;
    const JULIAN_DAYS: Range<f64> = 2_447_893.0..2_466_155.0;
    const UNIX_SECONDS: Range<f64> = 6.3e8..2.2e9;
    // The first day of 1970 in each of those counts. A Julian day starts at noon.
    const SPREADSHEET_EPOCH: f64 = 25_569.0;
    const JULIAN_EPOCH: f64 = 2_440_587.5;
    let decoders: [fn(f64) -> Option<f64>; 8] = [
        |value| SPREADSHEET_DAYS.contains(&value).then(|| ((value - SPREADSHEET_EPOCH) * SECONDS_PER_DAY).round()),
        |value| JULIAN_DAYS.contains(&value).then(|| ((value - JULIAN_EPOCH) * SECONDS_PER_DAY).round()),
        from_digits,
        |value| Some(from_digits((value / 1e6).floor())? + (value % 1e6 / 1e4).floor() * 3600.0),
        |value| from_digits(100.0 * value + 1.0),
        |value| Some(value).filter(|seconds| UNIX_SECONDS.contains(seconds)),
        |value| Some(value / 1e3).filter(|seconds| UNIX_SECONDS.contains(seconds)),
        |value| Some(value / 1e6).filter(|seconds| UNIX_SECONDS.contains(seconds)),
    ];
    decoders.into_iter().find(|decode| values.iter().all(|&value| value.is_nan() || decode(value).is_some()))
}
