//! The lasso's view of any loss but one squared error: classes, counts, survival and several targets.

use super::Loss;
use crate::kernel::simd;
use crate::learner::glm::total;
use crate::learner::tree::Derivatives;
use crate::prepare::encode::{Matrix, single};
use crate::stats::ratio_or_zero;
use crate::target::loss::{self, repeat_for_rows};
use anyhow::Result;

/// A step that raises the deviance by this share has gone too far.
const OVERSHOOT: f64 = 0.005;

pub struct Smooth<'a> {
    matrix: &'a Matrix,
    loss: &'a dyn loss::Loss,
    intercepts: Vec<f64>,
    /// The quadratic's weight on each row, and for each output the weighted residuals.
    weights: Vec<f64>,
    residuals: Vec<Vec<f64>>,
    /// For each column at work: itself times the weights.
    weighted: foldhash::HashMap<usize, Vec<f64>>,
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
        let null_deviance = total(loss, &scores);
        Self {
            matrix,
            loss,
            intercepts: constant.into_iter().map(f64::from).collect(),
            weights: Vec::new(),
            residuals: Vec::new(),
            weighted: <_>::default(),
            damping: 1.0,
            least_weight: (4e-4 * simd().sum_f32(&Derivatives::at(loss, &scores).hessians) / scores.len() as f64)
                as f32,
            deviance: null_deviance,
            null_deviance,
        }
    }
}

impl Loss for Smooth<'_> {
    fn matrix(&self) -> &Matrix {
        self.matrix
    }

    fn outputs(&self) -> usize {
        self.intercepts.len()
    }

    fn expand(&mut self, coefficients: &[f64], columns: &[usize]) -> Result<()> {
        let (n_rows, outputs) = (self.loss.n_rows(), self.outputs());
        let mut scores: Vec<Vec<f64>> = self.intercepts.iter().map(|&intercept| vec![intercept; n_rows]).collect();
        for (&column, output) in columns
            .iter()
            .flat_map(|column| (0..outputs).map(move |output| (column, output)))
            .filter(|&(column, output)| coefficients[column * outputs + output] != 0.0)
        {
            simd().add_scaled(
                &mut scores[output],
                coefficients[column * outputs + output],
                &self.matrix.columns[column],
            );
        }
        let scores = single(&scores.concat());
        let (derivatives, deviance) = (Derivatives::at(self.loss, &scores), total(self.loss, &scores));
        let has_overshot = deviance > self.deviance + OVERSHOOT * self.null_deviance;
        self.damping = if has_overshot { 2.0 * self.damping } else { (0.8 * self.damping).max(1.0) };
        self.deviance = deviance;
        // The outputs share the largest of their second derivatives, and twice that bounds the many-class Hessian.
        let are_coupled = outputs > self.loss.members().len().max(1);
        let mut largest = vec![self.least_weight; n_rows];
        for hessians in derivatives.hessians.chunks(n_rows) {
            largest.iter_mut().zip(hessians).for_each(|(largest, &hessian)| *largest = largest.max(hessian));
        }
        let scaled =
            |values: &[f32], by: f64| values.iter().map(|&value| f64::from(value) * by / n_rows as f64).collect();
        self.weights = scaled(&largest, self.damping * if are_coupled { 2.0 } else { 1.0 });
        self.residuals = derivatives.gradients.chunks(n_rows).map(|gradients| scaled(gradients, -1.0)).collect();
        let weigh = |&column: &usize| {
            (
                column,
                self.matrix.columns[column].iter().zip(&self.weights).map(|(value, weight)| value * weight).collect(),
            )
        };
        self.weighted = columns.iter().map(weigh).collect();
        Ok(())
    }

    fn slope(&self, column: usize, output: usize) -> f64 {
        simd().dot(&self.matrix.columns[column], &self.residuals[output])
    }

    fn curvature(&self, column: usize, other: usize) -> f64 {
        simd().dot(&self.weighted[&column], &self.matrix.columns[other])
    }

    fn shift(&mut self, column: usize, output: usize, amount: f64) {
        simd().add_scaled(&mut self.residuals[output], -amount, &self.weighted[&column]);
    }

    fn settle(&mut self) -> f64 {
        let (total, mut moved) = (simd().sum(&self.weights), 0.0f64);
        for (intercept, residuals) in self.intercepts.iter_mut().zip(&mut self.residuals) {
            let slope = simd().sum(residuals);
            *intercept += slope / total;
            simd().add_scaled(residuals, -slope / total, &self.weights);
            moved = moved.max(slope.abs());
        }
        moved
    }

    fn explained(&self, _: &[f64]) -> f64 {
        ratio_or_zero(self.null_deviance - self.deviance, self.null_deviance)
    }

    fn tolerance(&self) -> f64 {
        1e-3
    }
}
