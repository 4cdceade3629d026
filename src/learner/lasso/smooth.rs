//! The lasso's loss for classes.

use super::Loss;
use crate::kernel::simd;
use crate::prepare::encode::Matrix;
use crate::stats::metric::outputs;
use crate::stats::ratio_or_zero;
use anyhow::Result;

/// Logistic loss for two classes or many, with every class weighing the same.
pub struct Logistic<'a> {
    matrix: &'a Matrix,
    classes: &'a [u32],
    /// Each row's share of the loss.
    shares: Vec<f64>,
    intercepts: Vec<f64>,
    /// The quadratic's weight on each row, and for each output the weighted residuals.
    weights: Vec<f64>,
    residuals: Vec<Vec<f64>>,
    /// For each column at work: itself times the weights.
    weighted: foldhash::HashMap<usize, Vec<f64>>,
    deviance: f64,
    null_deviance: f64,
}

impl<'a> Logistic<'a> {
    pub fn new(matrix: &'a Matrix, classes: &'a [u32], sizes: &[u32]) -> Self {
        let n_present = sizes.iter().filter(|&&size| size > 0).count() as f64;
        let shares = classes.iter().map(|&class| 1.0 / (n_present * f64::from(sizes[class as usize]))).collect();
        let intercepts = if outputs(sizes.len()) > 1 {
            sizes.iter().map(|&size| if size > 0 { 0.0 } else { -50.0 }).collect()
        } else {
            vec![0.0]
        };
        Self {
            matrix,
            classes,
            shares,
            intercepts,
            weights: Vec::new(),
            residuals: Vec::new(),
            weighted: <_>::default(),
            deviance: 0.0,
            null_deviance: n_present.ln(),
        }
    }
}

impl Loss for Logistic<'_> {
    fn matrix(&self) -> &Matrix {
        self.matrix
    }

    fn outputs(&self) -> usize {
        self.intercepts.len()
    }

    fn expand(&mut self, coefficients: &[f64], columns: &[usize]) -> Result<()> {
        let (n_rows, outputs) = (self.classes.len(), self.outputs());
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
        (self.weights, self.deviance) = (vec![0.0; n_rows], 0.0);
        for (row, (&class, &part)) in self.classes.iter().zip(&self.shares).enumerate() {
            // With two classes the first has the fixed score 0.
            let top = scores.iter().map(|scores| scores[row]).fold(if outputs == 1 { 0.0 } else { f64::MIN }, f64::max);
            let first = if outputs == 1 { (-top).exp() } else { 0.0 };
            scores.iter_mut().for_each(|scores| scores[row] = (scores[row] - top).exp());
            let total = first + scores.iter().map(|scores| scores[row]).sum::<f64>();
            let own = if outputs > 1 { Some(class as usize) } else { (class == 1).then_some(0) };
            self.deviance -= part * (own.map_or(first, |own| scores[own][row]) / total).max(1e-300).ln();
            for (output, scores) in scores.iter_mut().enumerate() {
                let chance = scores[row] / total;
                // Twice the largest variance bounds the many-class Hessian.
                self.weights[row] =
                    self.weights[row].max(part * (outputs.min(2) as f64 * chance * (1.0 - chance)).max(1e-4));
                scores[row] = part * (f64::from(own == Some(output)) - chance);
            }
        }
        self.residuals = scores;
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
