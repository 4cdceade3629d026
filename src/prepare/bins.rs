//! Turns columns into a few levels each, for the criteria that count.

use super::variable::Variable;
use crate::kernel::simd;
use crate::settings::{Binning, MAX_LEVELS, Settings};
use crate::stats::entropy::Estimator;
use crate::stats::quantile::balanced_cuts;
use crate::stats::ranges;
use crate::stats::weights::{Counts, Weights};
use crate::target::Target;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// Up to this many values or labels are codes, and each stays a level.
const FEW: usize = 10;
/// A label in fewer rows than this shows only chance, and is pooled with the other rare ones.
pub const LEAST_ROWS: u32 = 5;

/// A level for each row.
#[derive(Clone, Debug)]
pub struct Codes {
    pub codes: Vec<u8>,
    pub levels: usize,
}

impl Codes {
    /// The counts as `[stratum][level]`.
    pub fn table(&self, strata: &[Range<usize>]) -> Vec<u32> {
        let mut table = vec![0; strata.len() * self.levels];
        for (counts, rows) in table.chunks_mut(self.levels).zip(strata) {
            simd().count_codes(&self.codes[rows.clone()], counts);
        }
        table
    }

    /// The same, where each row has some number of `copies`.
    pub fn table_of_copies(&self, strata: &[Range<usize>], copies: Option<&[u32]>) -> Vec<u32> {
        let Some(copies) = copies else { return self.table(strata) };
        let mut table = vec![0; strata.len() * self.levels];
        for (counts, rows) in table.chunks_mut(self.levels).zip(strata) {
            rows.clone().for_each(|row| counts[self.codes[row] as usize] += copies[row]);
        }
        table
    }

    pub fn of_labels(variable: &Variable, most: usize, least: u32) -> Self {
        Levels::fit(&variable.values, variable.levels, most, least).apply(&variable.values)
    }
}

/// The fitted bins of a column of numbers. A bin holds the values above one cut up to the next.
#[derive(Serialize, Deserialize)]
pub struct Bins {
    pub cuts: Vec<f64>,
}

impl Bins {
    /// Quantile bins in which the strata weigh the same, or each value as a bin if there are at most `few`.
    pub fn quantiles(values: &[f64], strata: &[Range<usize>], copies: Option<&[u32]>, bins: usize, few: usize) -> Self {
        Self::of_few(values, few).unwrap_or_else(|| Self { cuts: balanced_cuts(values, strata, copies, bins) })
    }

    fn of_few(values: &[f64], few: usize) -> Option<Self> {
        let mut cuts = few_values(values, few)?;
        cuts.pop();
        Some(Self { cuts })
    }

    /// Missing cells are the last level.
    pub fn apply(&self, values: &[f64]) -> Codes {
        let bins = self.cuts.len() + 1;
        let codes = simd().bin_codes(values, &self.cuts, bins as u8);
        Codes { levels: bins + usize::from(memchr::memchr(bins as u8, &codes).is_some()), codes }
    }
}

/// The fitted levels of a column of labels: by falling count, with missing cells as one more label.
#[derive(Serialize, Deserialize)]
pub struct Levels {
    level_of: Vec<u8>,
    /// The fitted rows at each level. The last pools all the other labels, and may be empty.
    pub counts: Vec<u32>,
}

impl Levels {
    /// Labels past the first `most` are pooled, and among many labels so are those in fewer than `least` rows.
    pub fn fit(values: &[f64], n_labels: usize, most: usize, least: u32) -> Self {
        Self::fit_weighted(values, None, n_labels, most, least)
    }

    pub fn fit_weighted(values: &[f64], counts: Option<&Counts>, n_labels: usize, most: usize, least: u32) -> Self {
        let mut of_label = vec![0; n_labels + 1];
        for (row, &value) in values.iter().enumerate() {
            of_label[label(value, n_labels)] += counts.map_or(1, |counts| counts.of_rows[row]);
        }
        let least = counts.map_or(least, |counts| (f64::from(least) * counts.per_row) as u32);
        let mut common: Vec<usize> = (0..of_label.len()).filter(|&label| of_label[label] > 0).collect();
        if common.len() > FEW {
            common.retain(|&label| of_label[label] >= least);
        }
        common.sort_by_key(|&label| std::cmp::Reverse(of_label[label]));
        common.truncate(most);
        let mut level_of = vec![common.len() as u8; of_label.len()];
        (0..).zip(&common).for_each(|(level, &label)| level_of[label] = level);
        let mut counts = vec![0; common.len() + 1];
        level_of.iter().zip(of_label).for_each(|(&level, count)| counts[level as usize] += count);
        Self { level_of, counts }
    }

    pub fn apply(&self, values: &[f64]) -> Codes {
        let codes: Vec<u8> = values.iter().map(|&value| self.level_of[label(value, self.level_of.len() - 1)]).collect();
        let pooled = self.counts.len() - 1;
        Codes { levels: (pooled + usize::from(codes.contains(&(pooled as u8)))).max(1), codes }
    }
}

fn label(value: f64, n_labels: usize) -> usize {
    if value.is_nan() { n_labels } else { value as usize }
}

/// The distinct values, rising, if there are at most `most`.
pub fn few_values(values: &[f64], most: usize) -> Option<Vec<f64>> {
    // A glance at the first cells dismisses most measured columns.
    let glance = &values[..values.len().min(most + 4)];
    if (0..glance.len()).filter(|&at| !glance[at].is_nan() && !glance[..at].contains(&glance[at])).count() > most {
        return None;
    }
    let mut distinct = Vec::with_capacity(most);
    loop {
        match simd().next_above(values, distinct.last().copied().unwrap_or(f64::NEG_INFINITY)) {
            f64::INFINITY => return Some(distinct),
            _ if distinct.len() == most => return None,
            value => distinct.push(value),
        }
    }
}

/// Bins every column of one set of rows the same way.
pub struct Binner {
    /// The rows of each class, or of each bin of a regression target.
    pub strata: Vec<Range<usize>>,
    /// Where the rows have weights.
    pub counts: Option<Counts>,
    binning: Binning,
    pub(super) bins: usize,
    /// How many distinct values stay as they are.
    few: usize,
    /// How many rows a label needs to stay a level.
    least: u32,
}

impl Binner {
    pub fn new(target: &Target, settings: &Settings) -> Self {
        let n_rows = target.weights.as_ref().map_or(target.n_rows(), |weights| weights.n_rows().round() as usize);
        let (binning, bins) = (settings.binning.unwrap_or_default(), settings.bins);
        let automatic = match binning {
            Binning::Width => (n_rows / 3).clamp(2, 10),
            Binning::Quantile => {
                let by_rows = 3 + [50, 500, 2000].iter().filter(|&&rows| n_rows >= rows).count();
                // Telling many classes apart takes more levels, as far as the rows fill them.
                by_rows.max(target.classes.len().min(10).min(((n_rows as f64).sqrt() / 4.0) as usize))
            }
        };
        let few = (n_rows / 10).min(FEW).max(bins.unwrap_or(automatic));
        let least = if settings.estimator() == Estimator::Corrected { LEAST_ROWS } else { 0 };
        let counts = target.weights.as_ref().map(Weights::counts);
        let mut binner =
            Self { strata: target.classes.clone(), counts, binning, bins: bins.unwrap_or(automatic), few, least };
        if target.is_numeric() {
            let binned = binner.column(&Variable { values: target.values.to_vec(), levels: 0 });
            binner.strata = ranges(binned.codes.chunk_by(|a, b| a == b).map(<[u8]>::len));
        }
        binner
    }

    pub fn strata_sizes(&self) -> Vec<u32> {
        let size =
            |rows: &Range<usize>| self.copies().map_or(rows.len() as u32, |copies| copies[rows.clone()].iter().sum());
        self.strata.iter().map(size).collect()
    }

    pub fn copies(&self) -> Option<&[u32]> {
        self.counts.as_ref().map(|counts| counts.of_rows.as_slice())
    }

    /// The sum of a table's counts.
    pub fn total(&self) -> usize {
        self.strata_sizes().iter().map(|&size| size as usize).sum()
    }

    /// How much of a count stands for one row.
    pub fn per_row(&self) -> f64 {
        self.counts.as_ref().map_or(1.0, |counts| counts.per_row)
    }

    /// The counts of `codes` as `[stratum][level]`.
    pub fn table(&self, codes: &Codes) -> Vec<u32> {
        codes.table_of_copies(&self.strata, self.copies())
    }

    /// A bundle's levels are the combinations of its columns' levels.
    pub fn codes(&self, parts: &[Variable]) -> Codes {
        let joint = |so_far: Codes, next: Codes| {
            let values = so_far
                .codes
                .iter()
                .zip(&next.codes)
                .map(|(&a, &b)| f64::from(a) * next.levels as f64 + f64::from(b))
                .collect();
            self.column(&Variable { values, levels: so_far.levels * next.levels })
        };
        parts.iter().map(|part| self.column(part)).reduce(joint).expect("a feature has a column")
    }

    /// The bins of a column of numbers, if they do not depend on how often each value occurs.
    pub(super) fn bins_without_counts(&self, values: &[f64]) -> Option<Bins> {
        match self.binning {
            Binning::Quantile => Bins::of_few(values, self.few),
            Binning::Width => Some(equal_widths(values, self.bins)),
        }
    }

    fn column(&self, variable: &Variable) -> Codes {
        match self.binning {
            _ if variable.levels > 0 => {
                Levels::fit_weighted(&variable.values, self.counts.as_ref(), variable.levels, MAX_LEVELS, self.least)
                    .apply(&variable.values)
            }
            Binning::Quantile => Bins::quantiles(&variable.values, &self.strata, self.copies(), self.bins, self.few)
                .apply(&variable.values),
            Binning::Width => equal_widths(&variable.values, self.bins).apply(&variable.values),
        }
    }
}

/// praznik's rule, down to the order of operations: the range grows by a thousandth at each end unless one is 0.
fn equal_widths(values: &[f64], bins: usize) -> Bins {
    let extent = simd().extent(values);
    let (mut low, mut high) = (extent.min, extent.max);
    if [low, high].iter().all(|end| 1e-14 < end.abs() && end.abs() < 1e300) {
        low -= (high - low) / 1000.0;
        high += (high - low) / 1000.0;
    }
    // The bin rises with the value, so bisection finds the last double of each one exactly.
    let last_below = |bin: usize| {
        let (mut below, mut within) = (low, high);
        loop {
            let middle = below / 2.0 + within / 2.0;
            if middle <= below || middle >= within || within - below < (high - low) * 1e-30 {
                return below;
            }
            if (middle - low) / (high - low) * bins as f64 >= bin as f64 {
                within = middle;
            } else {
                below = middle;
            }
        }
    };
    Bins { cuts: if low < high { (1..bins).map(last_below).collect() } else { Vec::new() } }
}
