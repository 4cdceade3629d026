//! What holds for a column of numbers from any source: declared gaps, sentinels, infinities, and dates.

use super::column::{Column, Kind};
use super::typing::Rules;
use super::{date, names, sentinel};
use crate::diagnostic::{counted, some_of};
use crate::kernel::{Extent, simd};

pub fn settle(column: Column, rules: &Rules) -> Column {
    if column.kind == Kind::Number { settle_numbers(column, 0, rules) } else { column }
}

/// For a column of numbers that leaves out its `n_zeros` zeros, of which there is at least one.
pub fn settle_beside_zeros(mut column: Column, n_zeros: usize, rules: &Rules) -> Column {
    if rules.markers.numbers.is_empty() && column.values.iter().all(|value| sentinel::NO_CODES.contains(value)) {
        return column;
    }
    column.values.push(0.0);
    let mut column = settle_numbers(column, n_zeros - 1, rules);
    column.values.pop();
    column
}

/// The column has `n_copies` further cells, each with a value that occurs in it.
fn settle_numbers(mut column: Column, n_copies: usize, rules: &Rules) -> Column {
    column.blank(&rules.markers.numbers);
    let mut extent = simd().extent(&column.values);
    extent.present += n_copies;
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
