//! The equations of `prepare/gram.rs` solved in one step, for sets too large to build a column at a time.
//!
//! The coefficients are `(XᵀC X + penalty · I)⁻¹ XᵀT`. `C` takes out the mean of each class, or for least squares
//! that of all rows, and `T` has a column of targets for each output.

use crate::prepare::gram::{Model, NEVER};
use crate::stats::metric::{Truth, outputs};
use anyhow::Result;
use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::linalg::solvers::Solve;
use faer::{Accum, Mat, MatRef, Par, Side};

pub struct Ridge {
    model: Model,
    penalty: f64,
    /// The group whose mean `C` takes from each row, and the groups' sizes.
    groups: Vec<u32>,
    sizes: Vec<f64>,
    /// `T`, before it is centred.
    targets: Mat<f64>,
}

impl Ridge {
    pub fn new(model: Model, penalty: f64, truth: &Truth, n_classes: usize) -> Self {
        let (n_rows, outputs) = (truth.n_rows(), outputs(n_classes));
        let groups = match truth {
            Truth::Classes(classes) if model == Model::Discriminant => classes.clone(),
            _ => vec![0; n_rows],
        };
        let mut sizes = vec![0.0; n_classes.max(1)];
        groups.iter().for_each(|&group| sizes[group as usize] += 1.0);
        let targets = Mat::from_fn(n_rows, outputs, |row, output| match truth {
            Truth::Numbers(numbers) => numbers[row],
            Truth::Classes(classes) => {
                let class = classes[row] as usize;
                let sign = if outputs == 1 { 2.0 * class as f64 - 1.0 } else { f64::from(class == output) };
                sign * n_rows as f64 / sizes[groups[row] as usize]
            }
        });
        Self { model, penalty, groups, sizes, targets }
    }

    fn group_means(&self, values: &[f64]) -> Vec<f64> {
        let mut means = vec![0.0; self.sizes.len()];
        values.iter().zip(&self.groups).for_each(|(value, &group)| means[group as usize] += value);
        means.iter().zip(&self.sizes).map(|(sum, size)| sum / size.max(1.0)).collect()
    }

    /// `C · matrix`.
    fn centred(&self, mut matrix: Mat<f64>) -> Mat<f64> {
        for column in 0..matrix.ncols() {
            let (means, values) = (self.group_means(matrix.col_as_slice(column)), matrix.col_as_slice_mut(column));
            values.iter_mut().zip(&self.groups).for_each(|(value, &group)| *value -= means[group as usize]);
        }
        matrix
    }

    fn centred_targets(&self) -> Mat<f64> {
        let means: Vec<f64> = self.targets.col_iter().map(|target| target.sum() / target.nrows() as f64).collect();
        Mat::from_fn(self.targets.nrows(), means.len(), |row, output| self.targets[(row, output)] - means[output])
    }

    fn solve(&self, mut lower: Mat<f64>, right: Mat<f64>) -> Result<Mat<f64>> {
        (0..lower.nrows()).for_each(|at| lower[(at, at)] += self.penalty);
        Ok(lower.llt(Side::Lower)?.solve(right))
    }

    /// A row for each column of `x`, and a column for each output.
    pub fn coefficients(&self, x: MatRef<f64>) -> Result<Mat<f64>> {
        if x.ncols() > x.nrows() {
            return Ok(x.transpose() * self.row_weights((x * x.transpose()).as_ref())?);
        }
        let (centred, mut scatter) = (self.centred(x.to_owned()), Mat::zeros(x.ncols(), x.ncols()));
        let (lower, full) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
        matmul(&mut scatter, lower, Accum::Replace, centred.transpose(), full, &centred, full, 1.0, Par::Seq);
        self.solve(scatter, x.transpose() * self.centred_targets())
    }

    /// The coefficients as weights on the rows, from `X Xᵀ` alone: the smaller system where columns outnumber rows.
    pub fn row_weights(&self, products: MatRef<f64>) -> Result<Mat<f64>> {
        let (targets, half) = (self.centred_targets(), self.centred(products.to_owned()));
        let explained = self.solve(self.centred(half.transpose().to_owned()), &half * &targets)?;
        Ok((targets - self.centred(explained)) / self.penalty)
    }

    /// Adds the intercepts to the `new` rows' scores, given those of the `fitted` rows. The result is `[output][row]`.
    pub fn predictions(&self, fitted: Mat<f64>, new: Mat<f64>) -> Vec<f64> {
        let n_rows = fitted.nrows() as f64;
        let intercept = |output: usize| {
            let (means, overall) = (self.group_means(fitted.col_as_slice(output)), fitted.col(output).sum() / n_rows);
            match self.model {
                // The boundary lies halfway between the means.
                Model::Discriminant if fitted.ncols() == 1 => -(means[0] + means[1]) / 2.0,
                Model::Discriminant if self.sizes[output] == 0.0 => NEVER,
                Model::Discriminant => -(means[output] + overall) / 2.0,
                _ => self.targets.col(output).sum() / n_rows - overall,
            }
        };
        let shifted = |output: usize| {
            let intercept = intercept(output);
            new.col_as_slice(output).iter().map(move |score| score + intercept)
        };
        (0..new.ncols()).flat_map(shifted).collect()
    }
}
