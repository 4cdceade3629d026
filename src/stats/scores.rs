//! A column and a target of any type as one number a row each, so that their link is one correlation.

use super::association::unit_length;
use super::ratio_or_zero;
use crate::kernel::simd;

pub struct Scores {
    /// The column's. NaN marks a row that the test leaves out.
    pub x: Vec<f64>,
    /// The target's.
    pub y: Vec<f64>,
}

impl Scores {
    /// Scores the labels of both sides so that they correlate within the strata, by alternating conditional
    /// expectations (Breiman and Friedman 1985). A label must not occur in two strata.
    ///
    /// It stops after two rounds. More would settle on the one closest link, which may lie in a few rare cells and
    /// say nothing of how the other rows depend on each other.
    pub fn of_labels(x_labels: &[u32], y_labels: &[u32], strata: &[u32]) -> Self {
        let centred = |values: Vec<f64>| -> Vec<f64> {
            label_means(&values, strata).iter().zip(&values).map(|(mean, value)| value - mean).collect()
        };
        // Uneven steps, as even ones would be blind to a class that lies between two others.
        let start = centred(y_labels.iter().map(|&label| f64::from(label).sqrt()).collect());
        let y = centred(label_means(&label_means(&start, x_labels), y_labels));
        Self { x: label_means(&y, x_labels), y }
    }

    /// The statistic of a link between the sides, with each row's variance taken from the row itself (White 1980).
    /// Both sides must be centred, and one must carry the rows' weights.
    pub fn robust_chi2(&self) -> f64 {
        let products = self.x.iter().zip(&self.y).map(|(x, y)| x * y).filter(|product| !product.is_nan());
        ratio_or_zero(products.clone().sum::<f64>().powi(2), products.map(|product| product * product).sum())
    }

    /// Both sides at unit length, on the rows where `x` has a value.
    pub fn of_present_rows(&self) -> Self {
        let (x, y) = if simd().extent(&self.x).present == self.x.len() {
            (self.x.clone(), self.y.clone())
        } else {
            self.x.iter().zip(&self.y).filter(|(x, _)| !x.is_nan()).unzip()
        };
        Self { x: unit_length(x), y: unit_length(y) }
    }
}

/// For each row, the mean of `values` over the rows with its label.
pub fn label_means<L: Copy + Into<u32>>(values: &[f64], labels: &[L]) -> Vec<f64> {
    weighted_label_means(values, labels, |_| 1.0)
}

pub fn weighted_label_means<L: Copy + Into<u32>>(
    values: &[f64],
    labels: &[L],
    weight: impl Fn(usize) -> f64,
) -> Vec<f64> {
    let index = |label: &L| (*label).into() as usize;
    let n_labels = labels.iter().map(index).max().map_or(0, |last| last + 1);
    let (mut sums, mut counts) = (vec![0.0; n_labels], vec![0.0; n_labels]);
    for (row, (value, label)) in values.iter().zip(labels).enumerate() {
        sums[index(label)] += weight(row) * value;
        counts[index(label)] += weight(row);
    }
    labels.iter().map(|label| ratio_or_zero(sums[index(label)], counts[index(label)])).collect()
}
