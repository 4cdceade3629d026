//! A column as the trees see it: at most 64 levels, one byte for each row.

use crate::kernel::{TREE_LEVELS, simd};
use crate::prepare::Variable;
use crate::prepare::bins::{Codes, few_values};
use crate::stats::gather;
use crate::stats::quantile::balanced_cuts;
use std::ops::Range;

/// The bins' edges are read off this many rows: 32 for each bin at the least.
const ROWS_FOR_EDGES: usize = 2048;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Levels {
    Ordered,
    /// The last level holds the missing cells, which may go to either side of a cut.
    OrderedThenMissing,
    /// Any set of them may be split from the rest. The commonest come first.
    Labels,
}

#[derive(Clone, Debug)]
pub struct Column {
    pub codes: Vec<u8>,
    pub n_levels: usize,
    pub levels: Levels,
    /// A bit for each of the first levels, which together hold about half of the rows.
    pub lower_half: u64,
}

impl Column {
    /// At most `bins` quantile bins, and a level for missing cells. The rows must be in random order.
    pub fn of_numbers(values: &[f64], bins: usize) -> Self {
        let sample: Vec<f64> = values.iter().copied().filter(|value| !value.is_nan()).take(ROWS_FOR_EDGES).collect();
        let cuts = match few_values(&sample, bins - 1) {
            // A value that the sample missed gets a level too, if it lies beyond the others.
            Some(distinct) => distinct.first().map(|lowest| lowest.next_down()).into_iter().chain(distinct).collect(),
            None => quantile_cuts(&sample, bins),
        };
        let mut edges = [f64::INFINITY; TREE_LEVELS];
        edges.iter_mut().zip(cuts).take(bins - 1).for_each(|(edge, cut)| *edge = cut);
        let missing = TREE_LEVELS - 1;
        let bin_of = |&value: &f64| {
            let mut bin = 0;
            for step in [32, 16, 8, 4, 2, 1] {
                bin += step * usize::from(value > edges[(bin + step - 1) % TREE_LEVELS]);
            }
            (if value.is_nan() { missing } else { bin }) as u8
        };
        Self::without_empty_levels(values.iter().map(bin_of).collect(), Levels::OrderedThenMissing)
    }

    /// The commonest `most` labels, with missing cells as one, and a level for the rest.
    pub fn of_labels(numbered: &Variable, most: usize) -> Self {
        let Codes { codes, levels } = Codes::of_labels(numbered, most, 2);
        Self::without_empty_levels(codes, if levels > 2 { Levels::Labels } else { Levels::Ordered })
    }

    fn without_empty_levels(mut codes: Vec<u8>, mut levels: Levels) -> Self {
        let mut counts = [0; TREE_LEVELS];
        simd().count_codes(&codes, &mut counts);
        if levels == Levels::OrderedThenMissing && counts[TREE_LEVELS - 1] == 0 {
            levels = Levels::Ordered;
        }
        let (mut renumbered, mut rows_up_to) = ([0; TREE_LEVELS], Vec::with_capacity(TREE_LEVELS));
        for (level, &count) in counts.iter().enumerate().filter(|(_, count)| **count > 0) {
            renumbered[level] = rows_up_to.len() as u8;
            rows_up_to.push(rows_up_to.last().unwrap_or(&0) + count as usize);
        }
        let n_levels = rows_up_to.len().max(1);
        if counts[..n_levels].contains(&0) {
            codes.iter_mut().for_each(|code| *code = renumbered[*code as usize % TREE_LEVELS]);
        }
        let middle = (0..n_levels - 1).min_by_key(|&level| (2 * rows_up_to[level]).abs_diff(codes.len()));
        Self { codes, n_levels, levels, lower_half: middle.map_or(0, levels_up_to) }
    }

    /// The same levels for other rows.
    pub fn take(&self, rows: &[u32]) -> Self {
        Self { codes: gather(&self.codes, rows), ..*self }
    }

    /// The levels that have an order, or all the labels.
    pub fn present_levels(&self) -> Range<usize> {
        0..self.n_levels - usize::from(self.levels == Levels::OrderedThenMissing)
    }
}

/// An extreme value that recurs gets a bin of its own, since it is often a code such as -999, or a limit.
fn quantile_cuts(sample: &[f64], bins: usize) -> Vec<f64> {
    let extent = simd().extent(sample);
    let recurs = |end: f64| sample.iter().filter(|&&value| value == end).count() > 1;
    let mut cuts = Vec::with_capacity(bins);
    cuts.extend(recurs(extent.min).then_some(extent.min));
    cuts.extend(recurs(extent.max).then_some(extent.max.next_down()));
    cuts.extend(balanced_cuts(sample, std::slice::from_ref(&(0..sample.len())), None, bins - cuts.len()));
    cuts.sort_unstable_by(f64::total_cmp);
    cuts
}

/// A bit for each level from the first to `last`.
pub(super) fn levels_up_to(last: usize) -> u64 {
    u64::MAX >> (TREE_LEVELS - 1 - last)
}

/// Numbers the labels as they first appear, so that their spelling breaks no tie. Missing cells are a label.
pub fn number_labels(variable: &Variable) -> Variable {
    let (mut numbers, mut levels) = (vec![None; variable.levels + 1], 0);
    let number = |value: &f64| {
        let label = if value.is_nan() { variable.levels } else { *value as usize };
        *numbers[label].get_or_insert_with(|| {
            levels += 1;
            (levels - 1) as f64
        })
    };
    Variable { values: variable.values.iter().map(number).collect(), levels }
}
