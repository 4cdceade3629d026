//! What each row weighs, and the whole numbers that stand for that where rows are counted.

use super::{gather, mean, ratio_or_zero};
use std::sync::Arc;

/// Whole weights up to this total are counted as they are. The table of `n ln n` is as long as the total.
const MOST_COPIES: f64 = (1 << 23) as f64;
/// Other weights are scaled to this total, or this much a row, and rounded.
const SCALED_TOTAL: f64 = (1 << 20) as f64;
const SCALED_PER_ROW: f64 = 16.0;

#[derive(Clone, Debug)]
pub struct Weights {
    pub of_rows: Arc<[f64]>,
    /// Whether a weight says how many copies of its row there are. Otherwise only the weights' proportions matter.
    pub are_copies: bool,
}

/// Weights as whole numbers.
#[derive(Clone, Debug)]
pub struct Counts {
    pub of_rows: Vec<u32>,
    /// How much of a count stands for one of [`Weights::n_rows`].
    pub per_row: f64,
}

impl Weights {
    pub fn new(of_rows: Vec<f64>) -> Self {
        /// Past this every number is whole, and sums of squares come near to overflowing.
        const LARGEST_COUNT: f64 = 1e15;
        if of_rows.iter().all(|&weight| weight.fract() == 0.0 && weight < LARGEST_COUNT) {
            Self { of_rows: of_rows.into(), are_copies: true }
        } else {
            Self::proportional(of_rows)
        }
    }

    pub fn proportional(of_rows: Vec<f64>) -> Self {
        let largest = of_rows.iter().copied().fold(0.0, f64::max);
        let relative = |weight: &f64| if largest > 0.0 { weight / largest } else { 1.0 };
        Self { of_rows: of_rows.iter().map(relative).collect(), are_copies: false }
    }

    pub fn take(&self, rows: &[u32]) -> Self {
        Self { of_rows: gather(&self.of_rows, rows).into(), ..*self }
    }

    pub fn are_even(&self) -> bool {
        self.of_rows.windows(2).all(|pair| pair[0] == pair[1])
    }

    /// Scaled to a mean of 1.
    pub fn relative(&self) -> Vec<f64> {
        let usual = mean(self.of_rows.iter().copied());
        self.of_rows.iter().map(|&weight| ratio_or_zero(weight, usual)).collect()
    }

    /// How many rows a score is of: the copies, or else the effective number.
    pub fn n_rows(&self) -> f64 {
        if self.are_copies { self.of_rows.iter().sum() } else { effective_rows(&self.of_rows) }
    }

    pub fn counts(&self) -> Counts {
        let total: f64 = self.of_rows.iter().sum();
        let scaled = SCALED_TOTAL.max(SCALED_PER_ROW * self.of_rows.len() as f64).min(f64::from(u32::MAX / 2));
        let scale = if self.are_copies && total <= MOST_COPIES.max(scaled) { 1.0 } else { scaled / total };
        let of_rows: Vec<u32> = self.of_rows.iter().map(|weight| (weight * scale).round() as u32).collect();
        Counts { per_row: ratio_or_zero(of_rows.iter().copied().map(f64::from).sum(), self.n_rows()), of_rows }
    }
}

/// How many rows of equal weight would give as exact a mean (Kish 1965).
pub fn effective_rows(weights: &[f64]) -> f64 {
    ratio_or_zero(weights.iter().sum::<f64>().powi(2), weights.iter().map(|weight| weight * weight).sum())
}
