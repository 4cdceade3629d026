//! A ridge-penalised fit by limited-memory BFGS, started from the Hessian where that is small enough to form.
//!
//! Reference: Nocedal and Wright (2006), "Numerical Optimization", chapter 7.

use crate::kernel::simd;
use crate::learner::tree::Derivatives;
use crate::learner::wide::WIDE;
use crate::stats::ratio_or_zero;
use crate::target::loss::{Loss, repeat_for_rows};
use faer::linalg::matmul::{matmul, triangular};
use faer::linalg::solvers::{Llt, Solve};
use faer::{Accum, Mat, MatMut, MatRef, Par, Side};
use triangular::BlockStructure::{Rectangular, TriangularLower};

/// Just enough to give columns that repeat each other, or that part the classes, a finite coefficient.
pub const NO_PENALTY: f64 = 1e-3;
/// A fit ends once a step promises less than this share of a constant's loss, which is near single precision.
const TOLERANCE: f64 = 2e-7;
const MOST_STEPS: usize = 60;
/// After this many steps the Hessian is formed anew, and past steps are forgotten.
const STEPS_PER_HESSIAN: usize = 8;

/// Standardised columns on some rows. The first is the intercept's.
#[derive(Clone)]
pub struct Design {
    cells: Vec<f32>,
    n_rows: usize,
}

impl Design {
    pub fn new(n_rows: usize) -> Self {
        Self { cells: vec![1.0; n_rows], n_rows }
    }

    /// Adds a column, which may come in pieces.
    pub fn push<'a>(&mut self, pieces: impl IntoIterator<Item = &'a [f32]>) {
        pieces.into_iter().for_each(|piece| self.cells.extend_from_slice(piece));
    }

    pub fn width(&self) -> usize {
        self.cells.len() / self.n_rows.max(1)
    }

    pub fn columns(&self) -> impl Iterator<Item = &[f32]> {
        self.cells.chunks(self.n_rows.max(1))
    }

    pub fn matrix(&self) -> MatRef<'_, f32> {
        MatRef::from_column_major_slice(&self.cells, self.n_rows, self.width())
    }

    /// The columns times `coefficients`, as `[output][row]`.
    fn times(&self, coefficients: MatRef<f64>) -> Vec<f32> {
        let mut product = vec![0.0; self.n_rows * coefficients.ncols()];
        if self.n_rows > 0 {
            let into = MatMut::from_column_major_slice_mut(&mut product, self.n_rows, coefficients.ncols());
            let single = Mat::from_fn(coefficients.nrows(), coefficients.ncols(), |a, b| coefficients[(a, b)] as f32);
            matmul(into, Accum::Replace, self.matrix(), single, 1.0, Par::Seq);
        }
        product
    }

    /// `Xᵀ diag(weights) X`, in its lower triangle.
    fn scatter(&self, weights: &[f32]) -> Mat<f64> {
        /// Rows at a time, so that the weighted copy stays in the cache and single precision loses little.
        const TILE: usize = 1024;
        let (width, x) = (self.width(), self.matrix());
        let (mut total, mut tile, mut weighted) = (Mat::zeros(width, width), Mat::zeros(width, width), Vec::new());
        for (start, weights) in (0..).step_by(TILE).zip(weights.chunks(TILE)) {
            weighted.clear();
            for column in self.columns() {
                weighted.extend(column[start..].iter().zip(weights).map(|(cell, weight)| cell * weight));
            }
            let right = MatRef::from_column_major_slice(&weighted, weights.len(), width);
            let left = x.subrows(start, weights.len()).transpose();
            triangular::matmul(
                &mut tile,
                TriangularLower,
                Accum::Replace,
                left,
                Rectangular,
                right,
                Rectangular,
                1.0,
                Par::Seq,
            );
            (0..width).for_each(|b| (b..width).for_each(|a| total[(a, b)] += f64::from(tile[(a, b)])));
        }
        total
    }
}

/// `leftᵀ right`.
pub(super) fn inner_products(left: MatRef<f32>, right: MatRef<f32>) -> Mat<f64> {
    let mut products = Mat::zeros(left.ncols(), right.ncols());
    matmul(&mut products, Accum::Replace, left.transpose(), right, 1.0, Par::Seq);
    Mat::from_fn(products.nrows(), products.ncols(), |a, b| f64::from(products[(a, b)]))
}

/// The Cholesky factor of a matrix that rounding may have left just short of positive definite.
pub(super) fn factorised(mut lower: Mat<f64>, penalty: f64) -> Option<Llt<f64>> {
    /// About the error of a sum in single precision.
    const ROUNDING: f64 = 2e-6;
    let largest = (0..lower.nrows()).map(|at| lower[(at, at)]).fold(0.0, f64::max);
    [1.0, 100.0, 1e4].into_iter().find_map(|times| {
        (0..lower.nrows()).for_each(|at| lower[(at, at)] += times * penalty.max(ROUNDING * largest));
        lower.llt(Side::Lower).ok()
    })
}

#[derive(Clone)]
pub struct Fit {
    constant: Vec<f32>,
    /// A row for each column of the design, and a column for each output. They are added to the constant.
    pub coefficients: Mat<f64>,
    /// Of the fitted rows, as `[output][row]`.
    pub scores: Vec<f32>,
    pub loss: f64,
}

struct Problem<'a> {
    x: &'a Design,
    loss: &'a dyn Loss,
    /// In rows, and for each output in units of loss.
    rows: f64,
    penalties: Vec<f64>,
}

/// A step that was taken, and how it changed the gradient.
struct Step {
    moved: Mat<f64>,
    change: Mat<f64>,
}

/// One Hessian for all outputs, and each output's factor on it.
struct Hessian {
    shared: Option<Llt<f64>>,
    factors: Vec<f64>,
}

impl Fit {
    /// The `penalty` is in rows: on columns of variance 1, it pulls as hard as that many rows with no effect would.
    /// `start` has coefficients for the first columns, and only saves time.
    pub fn new(x: &Design, loss: &dyn Loss, penalty: f64, start: Option<MatRef<f64>>) -> Self {
        let (constant, mut coefficients) = (loss.constant(), Mat::zeros(x.width(), loss.outputs()));
        let scores = repeat_for_rows(&constant, x.n_rows);
        let penalties = mean_hessians(&Derivatives::at(loss, &scores)).iter().map(|mean| penalty * mean).collect();
        let problem = Problem { x, loss, rows: penalty, penalties };
        let mut fit = Self { constant, coefficients: coefficients.clone(), loss: total(loss, &scores), scores };
        let tolerance = TOLERANCE * fit.loss.abs();
        if let Some(start) = start {
            coefficients.subrows_mut(0, start.nrows()).copy_from(start);
            let moved = problem.moved(&fit, &coefficients, &x.times(coefficients.as_ref()), 1.0);
            fit = if problem.objective(&moved) < fit.loss { moved } else { fit };
        }
        problem.minimise(fit, tolerance)
    }

    /// The scores of other rows with the same columns.
    pub fn predict(&self, x: &Design) -> Vec<f32> {
        let mut scores = x.times(self.coefficients.as_ref());
        scores
            .iter_mut()
            .zip(repeat_for_rows(&self.constant, x.n_rows))
            .for_each(|(score, constant)| *score += constant);
        scores
    }

    /// For each block of columns, about how much loss it saves, by Wald's statistic.
    pub fn worths(&self, x: &Design, loss: &dyn Loss, blocks: &[std::ops::Range<usize>]) -> Vec<f64> {
        let hessian = Hessian::new(x, &Derivatives::at(loss, &self.scores), 1.0);
        let identity = Mat::identity(x.width(), x.width());
        let inverse = hessian.shared.as_ref().map(|shared| shared.solve(&identity)).unwrap_or(identity);
        let of_block = |block: &std::ops::Range<usize>| {
            let own = self.coefficients.subrows(block.start, block.len());
            let variance = inverse.submatrix(block.start, block.start, block.len(), block.len());
            let Some(scaled) = factorised(variance.to_owned(), 0.0).map(|variance| variance.solve(own)) else {
                return 0.0;
            };
            hessian
                .factors
                .iter()
                .enumerate()
                .map(|(at, factor)| factor * (own.col(at).transpose() * scaled.col(at)) / 2.0)
                .sum()
        };
        blocks.iter().map(of_block).collect()
    }
}

pub fn total(loss: &dyn Loss, scores: &[f32]) -> f64 {
    loss.of_rows(scores).into_iter().map(f64::from).sum()
}

fn mean_hessians(derivatives: &Derivatives) -> Vec<f64> {
    /// For an output that has no rows, or that is certain.
    const LEAST: f64 = 1e-9;
    let of_output = |output| simd().sum_f32(derivatives.of_output(output).1) / derivatives.n_rows as f64;
    (0..derivatives.outputs()).map(|output| of_output(output).max(LEAST)).collect()
}

fn dot(a: &Mat<f64>, b: &Mat<f64>) -> f64 {
    (0..a.ncols()).map(|output| simd().dot(a.col_as_slice(output), b.col_as_slice(output))).sum()
}

impl Hessian {
    fn new(x: &Design, derivatives: &Derivatives, penalty: f64) -> Self {
        let (mut factors, mut weights) = (mean_hessians(derivatives), vec![0.0; x.n_rows]);
        if x.width() > WIDE {
            factors.iter_mut().for_each(|factor| *factor *= x.n_rows as f64 + penalty);
            return Self { shared: None, factors };
        }
        for (output, mean) in factors.iter().enumerate() {
            let share = (mean * factors.len() as f64).recip() as f32;
            weights
                .iter_mut()
                .zip(derivatives.of_output(output).1)
                .for_each(|(weight, hessian)| *weight += share * hessian);
        }
        Self { shared: factorised(x.scatter(&weights), penalty), factors }
    }

    fn solve(&self, mut right: Mat<f64>) -> Mat<f64> {
        self.shared.iter().for_each(|shared| shared.solve_in_place(&mut right));
        Mat::from_fn(right.nrows(), right.ncols(), |column, output| right[(column, output)] / self.factors[output])
    }

    /// The two-loop recursion, which corrects this Hessian by the `steps` since.
    fn direction(&self, gradient: &Mat<f64>, steps: &[Step]) -> Mat<f64> {
        let (mut rest, mut shares) = (-gradient, Vec::new());
        for Step { moved, change } in steps.iter().rev() {
            shares.push(dot(moved, &rest) / dot(moved, change));
            rest -= change * shares[shares.len() - 1];
        }
        let mut direction = self.solve(rest);
        if let (None, Some(Step { moved, change })) = (&self.shared, steps.last()) {
            direction *= ratio_or_zero(dot(moved, change), dot(change, &self.solve(change.clone())));
        }
        for (Step { moved, change }, share) in steps.iter().zip(shares.into_iter().rev()) {
            direction += moved * (share - dot(change, &direction) / dot(moved, change));
        }
        direction
    }
}

impl Problem<'_> {
    fn objective(&self, fit: &Fit) -> f64 {
        let squares = fit.coefficients.col_iter().map(|coefficients| coefficients.squared_norm_l2());
        fit.loss + squares.zip(&self.penalties).map(|(squares, penalty)| penalty * squares / 2.0).sum::<f64>()
    }

    /// `shift` is what `direction` does to the scores.
    fn moved(&self, fit: &Fit, direction: &Mat<f64>, shift: &[f32], length: f64) -> Fit {
        let scores: Vec<f32> =
            fit.scores.iter().zip(shift).map(|(score, shift)| score + length as f32 * shift).collect();
        let coefficients = &fit.coefficients + direction * length;
        Fit { constant: fit.constant.clone(), coefficients, loss: total(self.loss, &scores), scores }
    }

    fn gradient(&self, fit: &Fit, derivatives: &Derivatives) -> Mat<f64> {
        let of_rows = MatRef::from_column_major_slice(&derivatives.gradients, self.x.n_rows, self.penalties.len());
        let of_loss = inner_products(self.x.matrix(), of_rows);
        Mat::from_fn(of_loss.nrows(), of_loss.ncols(), |a, b| {
            of_loss[(a, b)] + self.penalties[b] * fit.coefficients[(a, b)]
        })
    }

    fn minimise(&self, mut fit: Fit, tolerance: f64) -> Fit {
        let mut derivatives = Derivatives::at(self.loss, &fit.scores);
        let (mut gradient, mut hessian) =
            (self.gradient(&fit, &derivatives), Hessian::new(self.x, &derivatives, self.rows));
        let mut steps: Vec<Step> = Vec::new();
        for _ in 0..MOST_STEPS {
            let direction = hessian.direction(&gradient, &steps);
            let promise = -dot(&gradient, &direction) / 2.0;
            if promise.is_nan() || promise <= tolerance {
                break;
            }
            let (shift, objective) = (self.x.times(direction.as_ref()), self.objective(&fit));
            let lengths =
                (0..20).map(|halvings| 0.5f64.powi(halvings)).take_while(|length| length * promise > tolerance);
            let mut tried = lengths.map(|length| self.moved(&fit, &direction, &shift, length));
            let Some(better) = tried.find(|moved| self.objective(moved) < objective) else { break };
            derivatives = Derivatives::at(self.loss, &better.scores);
            let next = self.gradient(&better, &derivatives);
            let step = Step { moved: &better.coefficients - &fit.coefficients, change: &next - &gradient };
            steps.extend((dot(&step.moved, &step.change) > 0.0).then_some(step));
            (fit, gradient) = (better, next);
            if steps.len() > STEPS_PER_HESSIAN && hessian.shared.is_some() {
                hessian = Hessian::new(self.x, &derivatives, self.rows);
                steps.clear();
            } else if steps.len() > STEPS_PER_HESSIAN {
                steps.remove(0);
            }
        }
        fit
    }
}
