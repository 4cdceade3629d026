//! The lasso's view of any loss but one squared error: classes, counts, survival and several targets.
//!
//! Each quadratic has the exact slopes, so the solution is exact. Its curvature is a Gram matrix of the columns at
//! work, which makes a step cost nothing in the rows. That matrix is kept for as long as the rows' weights stay close.

use super::Loss;
use crate::kernel::simd;
use crate::learner::glm::total;
use crate::learner::tree::Derivatives;
use crate::prepare::encode::{Matrix, cross, single, slices};
use crate::stats::ratio_or_zero;
use crate::target::loss::{self, repeat_for_rows};
use anyhow::Result;

/// A step that raises the deviance by this share has gone too far.
const OVERSHOOT: f64 = 0.005;
/// The Gram matrix is formed anew once the weights have moved by this share of their total.
const DRIFT: f64 = 0.15;

/// The weighted scatter of some columns about their weighted means, which leaves the intercept out of each step.
#[derive(Default)]
struct Scatter {
    weights: Vec<f64>,
    total_weight: f64,
    columns: Vec<usize>,
    /// For each of the matrix's columns, its place among `columns`.
    places: Vec<Option<usize>>,
    means: Vec<f64>,
    entries: Vec<Vec<f64>>,
}

impl Scatter {
    fn new(weights: Vec<f64>, n_columns: usize) -> Self {
        Self { total_weight: simd().sum(&weights), weights, places: vec![None; n_columns], ..Self::default() }
    }

    fn include(&mut self, matrix: &Matrix, columns: &[usize]) {
        let (first, mut weighted) = (self.columns.len(), Vec::<Vec<f64>>::new());
        for &column in columns {
            if self.places[column].is_none() {
                self.places[column] = Some(self.columns.len());
                self.columns.push(column);
                weighted.push(
                    matrix.columns[column].iter().zip(&self.weights).map(|(cell, weight)| cell * weight).collect(),
                );
            }
        }
        if weighted.is_empty() {
            return;
        }
        self.means.extend(weighted.iter().map(|column| simd().sum(column) / self.total_weight));
        let products = cross(&matrix.slices(self.columns.iter().copied()), &slices(&weighted), 0..self.weights.len());
        let entry = |a: usize, b: usize| {
            products[(a.min(b), a.max(b) - first)] - self.total_weight * self.means[a] * self.means[b]
        };
        self.entries.resize(self.columns.len(), Vec::new());
        for (a, row) in self.entries.iter_mut().enumerate() {
            row.extend((row.len()..self.columns.len()).map(|b| entry(a, b)));
        }
    }

    fn place(&self, column: usize) -> usize {
        self.places[column].expect("a column at work is included on expanding")
    }
}

pub struct Smooth<'a> {
    matrix: &'a Matrix,
    loss: &'a dyn loss::Loss,
    intercepts: Vec<f64>,
    /// For each output, minus the gradient of each row, with the intercept at its best.
    residuals: Vec<Vec<f64>>,
    scatter: Scatter,
    /// For each output, those of the scatter's columns. Empty between solutions.
    slopes: Vec<Vec<f64>>,
    /// The intercepts' largest slope, until it has been reported.
    unsettled: f64,
    /// A factor on the weights, which shortens the steps after one has overshot.
    damping: f64,
    /// No row weighs less, since a step would otherwise be endless where the fit is sure.
    least_weight: f32,
    deviance: f64,
    null_deviance: f64,
}

impl<'a> Smooth<'a> {
    pub fn new(matrix: &'a Matrix, loss: &'a dyn loss::Loss) -> Self {
        let constant = loss.constant();
        let scores = repeat_for_rows(&constant, loss.n_rows());
        let mean_hessian = simd().sum_f32(&Derivatives::at(loss, &scores).hessians) / scores.len() as f64;
        let null_deviance = total(loss, &scores);
        Self {
            matrix,
            loss,
            intercepts: constant.into_iter().map(f64::from).collect(),
            residuals: Vec::new(),
            scatter: Scatter::default(),
            slopes: Vec::new(),
            unsettled: 0.0,
            damping: 1.0,
            least_weight: (4e-4 * mean_hessian) as f32,
            deviance: null_deviance,
            null_deviance,
        }
    }

    fn scores(&self, coefficients: &[f64], columns: &[usize]) -> Vec<f32> {
        let of_output = |(output, &intercept): (usize, &f64)| {
            let mut scores = vec![intercept; self.loss.n_rows()];
            for &column in columns {
                let coefficient = coefficients[column * self.outputs() + output];
                if coefficient != 0.0 {
                    simd().add_scaled(&mut scores, coefficient, &self.matrix.columns[column]);
                }
            }
            single(&scores)
        };
        self.intercepts.iter().enumerate().map(of_output).collect::<Vec<_>>().concat()
    }

    /// The outputs share the largest of their second derivatives, and twice that bounds the many-class Hessian.
    fn weights(&self, derivatives: &Derivatives) -> Vec<f64> {
        let are_coupled = self.outputs() > self.loss.members().len().max(1);
        let mut largest = vec![self.least_weight; derivatives.n_rows];
        for hessians in derivatives.hessians.chunks(derivatives.n_rows) {
            largest.iter_mut().zip(hessians).for_each(|(largest, &hessian)| *largest = largest.max(hessian));
        }
        per_row(&largest, self.damping * if are_coupled { 2.0 } else { 1.0 })
    }
}

/// `values` times `factor`, over their number.
fn per_row(values: &[f32], factor: f64) -> Vec<f64> {
    let factor = factor / values.len() as f64;
    values.iter().map(|&value| f64::from(value) * factor).collect()
}

impl Loss for Smooth<'_> {
    fn matrix(&self) -> &Matrix {
        self.matrix
    }

    fn outputs(&self) -> usize {
        self.intercepts.len()
    }

    fn expand(&mut self, coefficients: &[f64], columns: &[usize]) -> Result<()> {
        let scores = self.scores(coefficients, columns);
        let (derivatives, deviance) = (Derivatives::at(self.loss, &scores), total(self.loss, &scores));
        let has_overshot = deviance > self.deviance + OVERSHOOT * self.null_deviance;
        self.damping = if has_overshot { 2.0 * self.damping } else { (0.8 * self.damping).max(1.0) };
        self.deviance = deviance;

        let weights = self.weights(&derivatives);
        let drift: Vec<f64> = weights.iter().zip(&self.scatter.weights).map(|(now, then)| (now - then).abs()).collect();
        if drift.is_empty() || simd().sum(&drift) > DRIFT * self.scatter.total_weight {
            self.scatter = Scatter::new(weights, self.matrix.columns.len());
        }
        self.scatter.include(self.matrix, columns);

        self.residuals =
            derivatives.gradients.chunks(derivatives.n_rows).map(|gradients| per_row(gradients, -1.0)).collect();
        self.slopes = vec![vec![0.0; self.scatter.columns.len()]; self.outputs()];
        for ((residuals, intercept), slopes) in
            self.residuals.iter_mut().zip(&mut self.intercepts).zip(&mut self.slopes)
        {
            let slope = simd().sum(residuals);
            *intercept += slope / self.scatter.total_weight;
            simd().add_scaled(residuals, -slope / self.scatter.total_weight, &self.scatter.weights);
            self.unsettled = self.unsettled.max(slope.abs());
            for &column in columns {
                slopes[self.scatter.place(column)] = simd().dot(&self.matrix.columns[column], residuals);
            }
        }
        Ok(())
    }

    fn finish(&mut self, _: &[f64]) {
        self.slopes.clear();
    }

    fn slope(&self, column: usize, output: usize) -> f64 {
        match self.slopes.get(output) {
            Some(slopes) => slopes[self.scatter.place(column)],
            None => simd().dot(&self.matrix.columns[column], &self.residuals[output]),
        }
    }

    fn curvature(&self, column: usize, other: usize) -> f64 {
        self.scatter.entries[self.scatter.place(column)][self.scatter.place(other)]
    }

    fn shift(&mut self, column: usize, output: usize, amount: f64) {
        let place = self.scatter.place(column);
        simd().add_scaled(&mut self.slopes[output], -amount, &self.scatter.entries[place]);
        self.intercepts[output] -= amount * self.scatter.means[place];
    }

    fn settle(&mut self) -> f64 {
        std::mem::take(&mut self.unsettled)
    }

    fn explained(&self, _: &[f64]) -> f64 {
        ratio_or_zero(self.null_deviance - self.deviance, self.null_deviance)
    }

    fn tolerance(&self) -> f64 {
        1e-3
    }
}
