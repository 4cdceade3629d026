//! Rao's score test: what more columns would add to a fit, judged from the fit itself, with no refit.
//!
//! With `U` the gradient along the new columns and `A` their Hessian, each less what the fit's columns account for,
//! the statistic is `Uᵀ A⁻¹ U`. For least squares that is the sum of squares saved, and for Cox's model with one
//! column of labels it is the log-rank test.

use super::fit::{Design, Fit, factorised, inner_products};
use crate::kernel::simd;
use crate::learner::tree::Derivatives;
use crate::stats::{ranges, ratio_or_zero};
use crate::target::loss::{Curvature, Loss};
use faer::linalg::solvers::{Llt, Solve};
use faer::{Mat, MatRef, Side};

/// A direction with less than this share of its variance left is a combination of the fit's columns.
const ALIASED: f64 = 1e-4;

/// For one output.
pub struct ScoreTest<'a> {
    x: &'a Design,
    /// Minus the gradients: the weighted residuals.
    pub residuals: Vec<f32>,
    curvature: Curvature<'a>,
    /// The Hessian times each of the fit's columns, and then the residuals.
    against: Vec<f32>,
    /// Of the fit's own columns.
    hessian: Option<Llt<f64>>,
    gradient: Mat<f64>,
    /// How many times the variance that the loss implies the residuals have.
    pub dispersion: f64,
}

/// What one block of columns would add.
#[derive(Default)]
pub struct Found {
    /// Twice the loss saved.
    pub statistic: f64,
    pub df: f64,
    /// The Newton step for the block's columns, and that which the fit's own columns would take with it.
    pub step: Vec<f64>,
    pub others: Vec<f64>,
}

impl<'a> ScoreTest<'a> {
    /// One for each output.
    pub fn of_fit(x: &'a Design, loss: &'a dyn Loss, fit: &Fit) -> Vec<Self> {
        let derivatives = Derivatives::at(loss, &fit.scores);
        let of_output = |output: usize| {
            let (gradients, hessians) = derivatives.of_output(output);
            let dispersion = ratio_or_zero(simd().dot_f32(gradients, gradients), simd().sum_f32(hessians));
            let (residuals, hessians): (Vec<f32>, _) =
                (gradients.iter().map(|gradient| -gradient).collect(), hessians.to_vec());
            let by_rows =
                move |direction: &[f32]| direction.iter().zip(&hessians).map(|(step, own)| step * own).collect();
            let curvature = loss.curvature(&fit.scores).unwrap_or_else(|| Box::new(by_rows));
            let against: Vec<f32> = x.columns().flat_map(&curvature).chain(residuals.iter().copied()).collect();
            let (n_rows, width) = (residuals.len(), x.width());
            let own = inner_products(x.matrix(), MatRef::from_column_major_slice(&against, n_rows, width + 1));
            // Cox's model has no intercept, so that column's Hessian is 0.
            let floor = 1e-6 * simd().sum_f32(derivatives.of_output(output).1);
            let (hessian, gradient) =
                (factorised(own.subcols(0, width).to_owned(), floor), own.subcols(width, 1).to_owned());
            Self { x, residuals, curvature, against, hessian, gradient, dispersion }
        };
        (0..loss.outputs()).map(of_output).collect()
    }

    /// For each of `blocks`. One call for many is quicker.
    pub fn of_blocks(&self, blocks: &[&[Vec<f32>]]) -> Vec<Found> {
        let Some(hessian) = &self.hessian else { return blocks.iter().map(|_| Found::default()).collect() };
        let (n_rows, width) = (self.residuals.len(), self.x.width());
        let cells = blocks.iter().flat_map(|block| block.iter().map(Vec::as_slice)).collect::<Vec<_>>().concat();
        let new = MatRef::from_column_major_slice(&cells, n_rows, cells.len() / n_rows);
        let products = inner_products(MatRef::from_column_major_slice(&self.against, n_rows, width + 1), new);
        let regression = hessian.solve(products.subrows(0, width));
        let of_block = |(block, at): (&&[Vec<f32>], std::ops::Range<usize>)| {
            let curved: Vec<f32> = block.iter().flat_map(|column| (self.curvature)(column)).collect();
            let own = inner_products(
                new.subcols(at.start, at.len()),
                MatRef::from_column_major_slice(&curved, n_rows, at.len()),
            );
            let (shared, regression) = (products.subcols(at.start, at.len()), regression.subcols(at.start, at.len()));
            let gradient = shared.subrows(width, 1).transpose() - regression.transpose() * &self.gradient;
            let least = ALIASED * (0..at.len()).map(|column| own[(column, column)]).sum::<f64>() / at.len() as f64;
            let mut found = newton_step(own - shared.subrows(0, width).transpose() * regression, &gradient, least);
            found.others = (0..width)
                .map(|row| -(0..at.len()).map(|at| regression[(row, at)] * found.step[at]).sum::<f64>())
                .collect();
            found
        };
        blocks.iter().zip(ranges(blocks.iter().map(|block| block.len()))).map(of_block).collect()
    }

    /// How each row's score would move, were `block` added.
    pub fn direction(&self, block: &[Vec<f32>], found: &Found) -> Vec<f64> {
        let mut moves = vec![0.0; self.residuals.len()];
        let columns = block.iter().map(Vec::as_slice).zip(&found.step).chain(self.x.columns().zip(&found.others));
        for (column, step) in columns {
            moves.iter_mut().zip(column).for_each(|(total, &cell)| *total += step * f64::from(cell));
        }
        moves
    }
}

/// Leaves out the directions whose curvature is under `least`.
fn newton_step(hessian: Mat<f64>, gradient: &Mat<f64>, least: f64) -> Found {
    let mut found = Found { step: vec![0.0; hessian.nrows()], ..Found::default() };
    let Ok(eigen) = hessian.self_adjoint_eigen(Side::Lower) else { return found };
    for (&curvature, direction) in eigen.S().column_vector().iter().zip(eigen.U().col_iter()) {
        if curvature > least.max(0.0) {
            let slope = direction.transpose() * gradient.col(0);
            found.statistic += slope * slope / curvature;
            found.df += 1.0;
            found.step.iter_mut().zip(direction.iter()).for_each(|(step, along)| *step += along * slope / curvature);
        }
    }
    found
}
