//! What holds for a column of numbers from any source: declared gaps, sentinels, infinities, and dates.

use super::column::{Column, Kind};
use super::typing::Rules;
use super::{date, names, sentinel};
use crate::diagnostic::{counted, some_of};
use crate::kernel::{Extent, simd};

pub fn settle(mut column: Column, rules: &Rules) -> Column {
    if column.kind != Kind::Number {
        return column;
    }
    column.blank(&rules.markers.numbers);
    let extent = simd().extent(&column.values);
    if !rules.as_labels && !rules.options.keep_sentinels {
        blank_sentinels(&mut column, &extent, rules);
    }
    if extent.min == f64::NEG_INFINITY || extent.max == f64::INFINITY {
        bound_infinities(&mut column, rules);
    }
    if let Some(decode) = date::decoder(&column.values)
        && is_named_as_date(rules.name)
    {
        column.kind = Kind::Date;
        if rules.clock == date::Clock::Local {
            column.values.iter_mut().for_each(|value| *value = decode(*value).unwrap_or(f64::NAN));
        }
    }
    column
}

fn blank_sentinels(column: &mut Column, extent: &Extent, rules: &Rules) {
    let sentinels = sentinel::find(&column.values, extent);
    if sentinels.is_empty() {
        return;
    }
    let count = counted(column.blank(&sentinels), "cell");
    let codes = some_of(&sentinels.iter().copied().map(sentinel::spelled).collect::<Vec<_>>());
    let problem = format!(
        "has {codes} in {count}, far from its other values, so they count as missing; --keep-sentinels keeps them"
    );
    column.warnings.push(rules.warning("sentinel", problem));
    column.sentinels = sentinels;
}

fn bound_infinities(column: &mut Column, rules: &Rules) {
    let finite: Vec<f64> = column.values.iter().copied().filter(|value| value.is_finite()).collect();
    let extent = simd().extent(&finite);
    let (low, high) = if finite.is_empty() { (0.0, 0.0) } else { (extent.min, extent.max) };
    let beyond = if high > low { high - low } else { high.abs().max(1.0) };
    let count = counted(column.values.iter().filter(|value| value.is_infinite()).count(), "infinite value");
    let (floor, ceiling) = ((low - beyond).max(f64::MIN), (high + beyond).min(f64::MAX));
    column.values.iter_mut().for_each(|value| *value = value.clamp(floor, ceiling));
    let problem =
        format!("has {count}, placed one range beyond its finite values; --missing inf,-inf makes them missing");
    column.warnings.push(rules.warning("infinite", problem));
}

/// An amount "to date" is no date.
pub fn is_named_as_date(name: &str) -> bool {
    let words = names::words(name);
    let is_running_total = words.len() > 2 && words.windows(2).any(|pair| pair == ["to", "date"]);
    !is_running_total && words.iter().any(|word| ["date", "datetime", "timestamp"].contains(&word.as_str()))
}
