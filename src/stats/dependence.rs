//! What rows that share a group, or follow each other in time, do to a correlation.
//!
//! A column is split into orthogonal contrasts, in bands of one scale each: within and between groups, or the Haar
//! wavelets over time. Between unrelated columns, `r` then has the variance
//!
//! `Σ over bands of (x's share of variance in the band) (y's share) / (the band's contrasts)`
//!
//! That is `1 / n` if either column is independent from row to row, about `1 / groups` if both are constant in each
//! group, and about `1 / 4` for two random walks of any length. For groups it is the factor of Moulton (1986).

use super::association::unit_length;
use super::scores::{Scores, label_means};
use super::{ROUNDING_ERROR, gather, ratio_or_zero};
use crate::kernel::simd;

/// Haar contrasts are not quite uncorrelated, and miss about a seventh of the design effect of two AR(1) series.
const HAAR_ALLOWANCE: f64 = 1.25;
/// The sandwich around a slope of 0 keeps its level, and the one around the fitted slope does not. But a real link
/// inflates the first without bound, so it may be only this many times the second. Chance seldom parts them further.
const MOST_SANDWICH_GAP: f64 = 1.5;
/// One band for each power of two that a number of rows can have, and the last for the contrasts within units.
const N_BANDS: usize = usize::BITS as usize + 1;
/// With fewer rows, neighbouring stretches of time would share too much to count as independent.
const SHORTEST_STRETCH: f64 = 5.0;

/// The units that rows belong to: groups, or moments in time.
pub struct Dependence {
    /// From 0 with no gaps; moments are in order.
    unit_of_rows: Vec<u32>,
    sizes: Vec<f64>,
    in_time: bool,
}

#[derive(Clone, Copy, Default)]
struct Band {
    squares: f64,
    n_contrasts: f64,
}

/// Some rows of one column.
#[derive(Clone, Copy)]
struct Total {
    sum: f64,
    size: f64,
}

impl Total {
    fn mean(self) -> f64 {
        ratio_or_zero(self.sum, self.size)
    }
}

impl Dependence {
    /// `ranks` has each row's group, or the rank of its time.
    pub fn new(ranks: &[u32], in_time: bool) -> Self {
        let mut sizes = vec![0.0; ranks.iter().max().map_or(0, |&last| last as usize + 1)];
        for &rank in ranks {
            sizes[rank as usize] += 1.0;
        }
        let (mut unit_of_ranks, mut n_units) = (Vec::with_capacity(sizes.len()), 0);
        for &size in &sizes {
            unit_of_ranks.push(n_units);
            n_units += u32::from(size > 0.0);
        }
        sizes.retain(|&size| size > 0.0);
        Self { unit_of_rows: gather(&unit_of_ranks, ranks), sizes, in_time }
    }

    /// How many rows carry the evidence of one independent row, on whether these two sides are related. At least 1.
    pub fn design_effect(&self, scores: &Scores) -> f64 {
        let [x, y] = [&scores.x, &scores.y].map(|side| unit_length(side.clone()));
        let of_band = |(x, y): (&Band, Band)| ratio_or_zero(x.squares * y.squares, x.n_contrasts);
        let by_bands: f64 = self.bands(&x).iter().zip(self.bands(&y)).map(of_band).sum();
        let excess = |variance: f64| (variance * (y.len() as f64 - 1.0) - 1.0).max(0.0);
        if self.in_time {
            1.0 + HAAR_ALLOWANCE * excess(by_bands)
        } else {
            1.0 + excess(by_bands.max(self.cluster_robust_variance(&x, &y)))
        }
    }

    /// The variance of `r` by the sandwich of Liang and Zeger (1986). It also sees structure within groups, such as a
    /// slope for each subject, but can be far too small where the groups are few.
    fn cluster_robust_variance(&self, x: &[f64], y: &[f64]) -> f64 {
        let around = |slope: f64| -> f64 {
            let products: Vec<f64> = x.iter().zip(y).map(|(x, y)| (x - slope * y) * y).collect();
            self.totals(&products).iter().map(|total| total.sum * total.sum).sum()
        };
        around(0.0).min(MOST_SANDWICH_GAP * around(simd().dot(x, y)))
    }

    /// A chi-square statistic for whether the sides move together within groups, or from one moment to the next.
    /// Neither group effects nor trends show in that. Each group, or stretch of time, counts as one observation.
    pub fn local_chi2(&self, scores: &Scores) -> f64 {
        let blocks = self.block_of_rows();
        let [x, y] = [&scores.x, &scores.y].map(|side| self.local_changes(unit_length(side.clone()), &blocks));
        let mut products = vec![0.0; self.sizes.len()];
        for ((x, y), &block) in x.iter().zip(&y).zip(&blocks) {
            products[block as usize] += x * y;
        }
        let (sum, squares) = (products.iter().sum::<f64>(), products.iter().map(|product| product * product).sum());
        // A side that is constant in each group leaves only rounding error, which may follow any pattern.
        if sum.abs() < ROUNDING_ERROR { 0.0 } else { ratio_or_zero(sum * sum, squares) }
    }

    fn totals(&self, values: &[f64]) -> Vec<Total> {
        let mut totals: Vec<Total> = self.sizes.iter().map(|&size| Total { sum: 0.0, size }).collect();
        for (value, &unit) in values.iter().zip(&self.unit_of_rows) {
            totals[unit as usize].sum += value;
        }
        totals
    }

    /// `values` has unit length, so the bands' squares are shares of its variance.
    fn bands(&self, values: &[f64]) -> [Band; N_BANDS] {
        let (mut bands, mut totals) = ([Band::default(); N_BANDS], self.totals(values));
        let (n_units, between) =
            (totals.len() as f64, totals.iter().map(|total| total.sum * total.mean()).sum::<f64>());
        bands[N_BANDS - 1] = Band { squares: (1.0 - between).max(0.0), n_contrasts: values.len() as f64 - n_units };
        let mut add = |n_rows: f64, squares: f64, n_contrasts: f64| {
            let band = &mut bands[(n_rows as usize).max(1).ilog2() as usize];
            band.squares += squares;
            band.n_contrasts += n_contrasts;
        };
        if !self.in_time {
            // The overall mean takes one contrast from all the groups together.
            totals.iter().for_each(|total| add(total.size, total.sum * total.mean(), 1.0 - 1.0 / n_units));
            return bands;
        }
        while totals.len() > 1 {
            let merge = |pair: &[Total]| {
                let &[earlier, later] = pair else { return pair[0] };
                let size = earlier.size + later.size;
                let weight = earlier.size * later.size / size;
                add(2.0 * weight, weight * (later.mean() - earlier.mean()).powi(2), 1.0);
                Total { sum: earlier.sum + later.sum, size }
            };
            totals = totals.chunks(2).map(merge).collect();
        }
        bands
    }

    /// Each row's group, or its stretch of time. There are about `2 √n` stretches, so that both their number and
    /// their length grow with the table.
    fn block_of_rows(&self) -> Vec<u32> {
        let n_rows = self.unit_of_rows.len() as f64;
        let length = if self.in_time { SHORTEST_STRETCH.max(n_rows.sqrt() / 2.0) } else { 0.0 };
        let (mut block_of_units, mut block, mut filled) = (Vec::with_capacity(self.sizes.len()), 0, 0.0);
        for size in &self.sizes {
            block_of_units.push(block);
            filled += size;
            if filled >= length {
                block += 1;
                filled = 0.0;
            }
        }
        gather(&block_of_units, &self.unit_of_rows)
    }

    /// `values`, or over time their changes since the moment before, less the mean of their block.
    fn local_changes(&self, mut values: Vec<f64>, blocks: &[u32]) -> Vec<f64> {
        if self.in_time {
            let totals = self.totals(&values);
            for (value, &moment) in values.iter_mut().zip(&self.unit_of_rows) {
                *value -= totals[moment.saturating_sub(1) as usize].mean();
            }
        }
        label_means(&values, blocks).iter().zip(&values).map(|(mean, value)| value - mean).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_that_are_constant_in_each_group_are_worth_one_row_a_group() {
        let groups: Vec<u32> = (0..200).map(|row| 2 * (row % 20)).collect();
        let halves = |size: u32| groups.iter().map(|group| f64::from(group / size % 2) / 10.0).collect();
        let (dependence, scores) = (Dependence::new(&groups, false), Scores { x: halves(2), y: halves(20) });
        // Shuffling n values gives a correlation the variance 1 / (n − 1).
        assert!((dependence.design_effect(&scores) - 199.0 / 19.0).abs() < 1e-9);
        assert_eq!(dependence.local_chi2(&scores), 0.0);
    }
}
