//! Any target as least squares: the gradients of its loss, at the covariates' fit, regressed on the columns.
//!
//! That is exact for numbers. For classes it is Fisher's discriminant, and for survival a regression of the martingale
//! residuals. A column's link with them is the score test of the target's own model.

use crate::kernel::simd;
use crate::learner::glm::Covariates;
use crate::prepare::encode::{Matrix, columns, single};
use crate::prepare::{Variable, View};
use crate::stats::metric::Metric;
use crate::stats::weights::effective_rows;
use crate::stats::{best_first, ranges, ratio_or_zero};
use anyhow::Result;

/// Of many classes or targets, those that vary most.
const MOST_OUTPUTS: usize = 12;

/// The rows are scaled by the roots of their weights, and the mean and the covariates are taken out of every column.
pub struct Linear {
    pub x: Matrix<f32>,
    pub y: Vec<Vec<f32>>,
    /// How many rows' worth the mean and the covariates have used up.
    pub n_fitted: usize,
}

impl Linear {
    /// Leaves `view` with the usable features.
    pub fn new(view: &mut View) -> Result<Self> {
        view.control.reserve(4.0 * view.n_cells(), "`stable` on these columns", "narrow them with --only")?;
        let (n_rows, loss) = (view.n_rows(), view.loss(Metric::D2));
        let covariates = Covariates::new(view, &*loss)?;
        let scores = covariates.fit(&*loss, &Vec::from_iter(0..n_rows as u32)).predict(&covariates.design(None));
        let mut gradients = vec![0.0; scores.len()];
        loss.derivatives(&scores, &mut gradients, &mut scores.clone());

        let roots: Vec<f32> = view.relative_weights().into_iter().map(f32::sqrt).collect();
        let scaled = |column: &[f32]| column.iter().zip(&roots).map(|(cell, root)| cell * root).collect();
        let mut basis = Basis::default();
        basis.extend(roots.clone());
        covariates.columns.iter().for_each(|column| basis.extend(scaled(&single(column))));
        let encode = |parts: Vec<Variable>| {
            Some(columns(parts, n_rows).iter().map(|column| basis.residual(scaled(&single(column)))).collect())
        };
        let x = Matrix::of_blocks(view.reduce(encode)?);

        // A gradient has its row's weight in it already.
        let unscaled =
            |gradients: &[f32]| gradients.iter().zip(&roots).map(|(gradient, root)| gradient / root).collect();
        let y: Vec<Vec<f32>> = gradients.chunks(n_rows).map(|gradients| basis.residual(unscaled(gradients))).collect();
        let spreads: Vec<f64> = y.iter().map(|y| simd().dot_f32(y, y)).collect();
        let varied = best_first(&spreads).into_iter().filter(|&output| spreads[output] > 0.0).take(MOST_OUTPUTS);
        Ok(Self { x, y: varied.map(|output| y[output].clone()).collect(), n_fitted: basis.0.len() })
    }

    /// For each feature of a `model` with these `effects`: about how many rows its evidence rests on. That is the square
    /// of the sum of the rows' contributions, over the sum of their squares.
    pub fn carrying_rows(&self, model: &[usize], effects: &[Vec<f64>]) -> Vec<f64> {
        let places = ranges(model.iter().map(|&id| self.x.blocks[id].len()));
        let part = |at: usize, effects: &[f64]| {
            let mut fitted = vec![0.0; self.y[0].len()];
            for (column, effect) in self.x.blocks[model[at]].clone().zip(&effects[places[at].clone()]) {
                fitted
                    .iter_mut()
                    .zip(&self.x.columns[column])
                    .for_each(|(sum, &cell)| *sum += effect * f64::from(cell));
            }
            fitted
        };
        let mut contributions = vec![vec![0.0; self.y[0].len()]; model.len()];
        for (y, effects) in self.y.iter().zip(effects) {
            let mut residuals: Vec<f64> = y.iter().copied().map(f64::from).collect();
            (0..model.len()).for_each(|at| simd().add_scaled(&mut residuals, -1.0, &part(at, effects)));
            for (at, contributions) in contributions.iter_mut().enumerate() {
                for ((sum, own), residual) in contributions.iter_mut().zip(part(at, effects)).zip(&residuals) {
                    *sum += own * (own + residual);
                }
            }
        }
        contributions.iter().map(|contributions| effective_rows(contributions)).collect()
    }
}

/// Columns of length 1 at right angles.
#[derive(Default)]
pub struct Basis(pub Vec<Vec<f32>>);

impl Basis {
    /// What is left of `column` beside these.
    pub fn residual(&self, mut column: Vec<f32>) -> Vec<f32> {
        for direction in &self.0 {
            let shared = simd().dot_f32(&column, direction) as f32;
            column.iter_mut().zip(direction).for_each(|(cell, step)| *cell -= shared * step);
        }
        column
    }

    /// A column that these already span is added as zeros.
    pub fn extend(&mut self, column: Vec<f32>) {
        /// The share of a column's squares that rounding in single precision can leave.
        const ALIASED: f64 = 1e-8;
        let before = simd().dot_f32(&column, &column);
        let mut left = self.residual(column);
        let squares = simd().dot_f32(&left, &left);
        let scale = if squares > ALIASED * before { ratio_or_zero(1.0, squares).sqrt() as f32 } else { 0.0 };
        left.iter_mut().for_each(|cell| *cell *= scale);
        self.0.push(left);
    }
}
