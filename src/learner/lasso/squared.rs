//! The lasso's loss for a numeric target.

use super::Loss;
use crate::control::Control;
use crate::kernel::simd;
use crate::prepare::encode::Matrix;
use crate::prepare::gram::{Cache, Gram};
use crate::stats::ratio_or_zero;
use anyhow::Result;

/// Squared error, worked on the Gram matrix: a step costs a pass over the columns, not over the rows.
pub struct Squared<'a> {
    gram: &'a Gram,
    cache: Cache,
    slopes: Vec<f64>,
    /// The columns at work, whose slopes alone are kept current.
    working: Vec<usize>,
    control: Control,
}

impl<'a> Squared<'a> {
    pub fn new(gram: &'a Gram, control: &Control) -> Self {
        Self {
            gram,
            cache: Cache::default(),
            working: Vec::new(),
            slopes: (0..gram.matrix.columns.len()).map(|column| gram.terms(0, column).right[0]).collect(),
            control: control.clone(),
        }
    }
}

impl Loss for Squared<'_> {
    fn matrix(&self) -> &Matrix {
        &self.gram.matrix
    }

    fn outputs(&self) -> usize {
        1
    }

    fn expand(&mut self, _: &[f64], columns: &[usize]) -> Result<()> {
        if columns.iter().any(|&column| !self.gram.has(&self.cache, column)) {
            // The columns likeliest to enter next come along, as the pass over the matrix is the cost.
            let sizes: Vec<f64> = self.slopes.iter().map(|slope| slope.abs()).collect();
            let likely = crate::stats::best_first(&sizes)
                .into_iter()
                .filter(|&column| !self.gram.has(&self.cache, column) && !columns.contains(&column));
            let wanted: Vec<usize> = columns.iter().copied().chain(likely.take(32)).collect();
            self.gram.fetch(&mut self.cache, &wanted, &self.control)?;
        }
        self.working = columns.to_vec();
        Ok(())
    }

    fn finish(&mut self, coefficients: &[f64]) {
        self.slopes = (0..coefficients.len()).map(|column| self.gram.terms(0, column).right[0]).collect();
        for &column in self.working.iter().filter(|&&column| coefficients[column] != 0.0) {
            simd().add_scaled(
                &mut self.slopes,
                -coefficients[column],
                self.gram.column(&self.cache, 0, column).expect("fetched on expanding"),
            );
        }
    }

    fn slope(&self, column: usize, _: usize) -> f64 {
        self.slopes[column] / self.gram.n_rows() as f64
    }

    fn curvature(&self, column: usize, other: usize) -> f64 {
        self.gram.entry(&self.cache, 0, column, other) / self.gram.n_rows() as f64
    }

    fn shift(&mut self, column: usize, _: usize, amount: f64) {
        let entries = self.gram.column(&self.cache, 0, column).expect("fetched on expanding");
        self.working.iter().for_each(|&other| self.slopes[other] -= amount * entries[other]);
    }

    fn settle(&mut self) -> f64 {
        0.0
    }

    fn explained(&self, coefficients: &[f64]) -> f64 {
        let explained = coefficients
            .iter()
            .enumerate()
            .map(|(column, weight)| weight * (self.gram.terms(0, column).right[0] + self.slopes[column]));
        ratio_or_zero(explained.sum(), self.gram.systems[0].total)
    }

    fn tolerance(&self) -> f64 {
        1e-6
    }
}
