//! Distributions, moments, ranks, metrics and tests, over plain slices.

pub mod answers;
pub mod association;
mod concordance;
pub mod dependence;
pub mod entropy;
pub mod margin;
pub mod metric;
pub mod order;
pub mod product;
pub mod quantile;
pub mod random;
mod saddlepoint;
pub mod scores;
pub mod shape;
pub mod significance;
pub mod tail;
pub mod weights;

use std::ops::Range;

/// Written in place of an infinite score, which JSON cannot hold.
pub const HUGE: f64 = 1e300;

/// What rounding can leave of a score near 1 that should be zero: a few hundred times the machine epsilon.
const ROUNDING_ERROR: f64 = 1e-13;

/// `value` with infinities capped, and NaN and negative zero made 0.
pub fn finite(value: f64) -> f64 {
    if value.is_nan() { 0.0 } else { value.clamp(-HUGE, HUGE) + 0.0 }
}

/// How far below `score` another still ties with it.
pub fn rounding(score: f64) -> f64 {
    if score.is_finite() { 1e-10 * score.abs() + ROUNDING_ERROR } else { 0.0 }
}

/// Whether `a` is higher than `b` by more than rounding.
pub fn beats(a: f64, b: f64) -> bool {
    a - rounding(a) > b
}

/// Positions from the highest score down. Scores that tie within rounding keep their order.
pub fn best_first(scores: &[f64]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..scores.len()).collect();
    order.sort_unstable_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    let mut rest = order.as_mut_slice();
    while let Some(&first) = rest.first() {
        let tied = rest.iter().take_while(|&&other| !beats(scores[first], scores[other])).count();
        let (ties, later) = rest.split_at_mut(tied);
        ties.sort_unstable();
        rest = later;
    }
    order
}

/// `part / whole`, or 0 where `whole` is not positive.
pub fn ratio_or_zero(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    ratio_or_zero(sum, count)
}

/// `values` at `rows`.
pub fn gather<T: Copy>(values: &[T], rows: &[u32]) -> Vec<T> {
    rows.iter().map(|&row| values[row as usize]).collect()
}

/// Consecutive ranges of these lengths.
pub fn ranges(lengths: impl IntoIterator<Item = usize>) -> Vec<Range<usize>> {
    let mut end = 0;
    let next = |length| {
        end += length;
        end - length..end
    };
    lengths.into_iter().map(next).collect()
}

/// For each row, which of some consecutive ranges it lies in.
pub fn codes(ranges: &[Range<usize>]) -> Vec<u32> {
    (0..).zip(ranges).flat_map(|(code, rows)| std::iter::repeat_n(code, rows.len())).collect()
}
