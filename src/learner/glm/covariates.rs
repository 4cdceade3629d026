//! The covariates of `--adjust` as a model's first columns.
//!
//! Each enters as a straight line or by its labels. Its curve, its gaps and its product with another enter too where
//! the rows show that they matter. Otherwise any column that follows a covariate would be credited with them.

use super::fit::{Design, Fit};
use super::score_test::ScoreTest;
use crate::kernel::simd;
use crate::prepare::bins::Levels;
use crate::prepare::encode::{Encoder, single};
use crate::prepare::{Variable, View};
use crate::settings::MAX_LEVELS;
use crate::stats::association::unit_length;
use crate::stats::order::rising;
use crate::stats::{best_first, gather, ratio_or_zero, tail};
use crate::target::loss::Loss;
use anyhow::Result;

/// A further term enters at this p-value.
const LEVEL: f64 = 0.005;
/// The knots of a coarse spline, and of a fine one for what that leaves.
const KNOTS: [usize; 2] = [4, 9];
/// Past this many covariates their products are not tried.
const MOST_CROSSED: usize = 12;
/// In rows. It keeps the effect of a rare label finite, and is nothing beside a common one.
const PENALTY: f64 = 1.0;

/// Columns of variance 1. Without `--adjust` there are none.
#[derive(Clone)]
pub struct Covariates {
    pub columns: Vec<Vec<f64>>,
    /// The columns of labels come first. Those after them are uncorrelated with each other.
    n_of_labels: usize,
    n_rows: usize,
}

impl Covariates {
    /// `loss` is of the view's rows.
    pub fn new(view: &View, loss: &dyn Loss) -> Result<Self> {
        let n_rows = view.n_rows();
        let (mut covariates, mut optional, mut lines) =
            (Self { columns: Vec::new(), n_of_labels: 0, n_rows }, Vec::new(), Vec::new());
        let mut by_name = view.covariates.to_vec();
        by_name.sort_by_key(|&column| &view.data.table.names()[column]);
        for column in by_name {
            let variable = view.column(column)?;
            if variable.is_nominal() {
                let levels = Levels::fit(&variable.values, variable.levels, MAX_LEVELS, 2);
                let contrasts = Encoder::Labels(levels).columns(variable.values);
                covariates.n_of_labels += contrasts.len();
                covariates.columns.splice(..0, contrasts);
                continue;
            }
            let line = Encoder::fit(&variable, n_rows).columns(variable.values.clone()).remove(0);
            optional.push(vec![variable.values.iter().map(|value| f64::from(value.is_nan())).collect()]);
            optional.extend(KNOTS.map(|n_knots| spline(&line, &variable, n_knots)));
            covariates.extend(vec![line.clone()]);
            lines.push(line);
        }
        for (at, line) in lines.iter().enumerate().filter(|_| lines.len() <= MOST_CROSSED) {
            optional.extend(lines[..at].iter().map(|other| vec![line.iter().zip(other).map(|(a, b)| a * b).collect()]));
        }
        while let Some(term) = covariates.most_needed(&optional, loss) {
            view.control.check()?;
            covariates.extend(optional.swap_remove(term));
        }
        Ok(covariates)
    }

    /// What is left of `block` beside the columns of numbers so far, by Gram and Schmidt.
    fn beyond(&self, block: Vec<Vec<f64>>) -> Vec<Vec<f64>> {
        const ALIASED: f64 = 1e-10;
        let (n_rows, mut new) = (self.n_rows as f64, Vec::<Vec<f64>>::new());
        for mut column in block.into_iter().map(unit_length) {
            for earlier in self.columns[self.n_of_labels..].iter().chain(&new) {
                let shared = simd().dot(&column, earlier) / n_rows;
                simd().add_scaled(&mut column, -shared, earlier);
            }
            let left = simd().dot(&column, &column);
            new.extend((left > ALIASED).then(|| column.iter().map(|cell| cell * (n_rows / left).sqrt()).collect()));
        }
        new
    }

    fn extend(&mut self, block: Vec<Vec<f64>>) {
        self.columns.extend(self.beyond(block));
    }

    fn most_needed(&self, terms: &[Vec<Vec<f64>>], loss: &dyn Loss) -> Option<usize> {
        if terms.is_empty() {
            return None;
        }
        let x = self.design(None);
        let tests = ScoreTest::of_fit(&x, loss, &Fit::new(&x, loss, PENALTY, None));
        let surprise = |term: &Vec<Vec<f64>>| {
            let block: Vec<Vec<f32>> = self.beyond(term.clone()).iter().map(|column| single(column)).collect();
            let of_output = |test: &ScoreTest| {
                let found = test.of_blocks(&[&block]).remove(0);
                -tail::ln_chi2(ratio_or_zero(found.statistic, test.dispersion), found.df)
            };
            if block.is_empty() { 0.0 } else { tests.iter().map(of_output).fold(0.0, f64::max) }
        };
        let surprises: Vec<f64> = terms.iter().map(surprise).collect();
        Some(best_first(&surprises)[0]).filter(|&best| surprises[best] > (tests.len() as f64 / LEVEL).ln())
    }

    /// With an intercept, on some rows or on all.
    pub fn design(&self, rows: Option<&[u32]>) -> Design {
        let mut design = Design::new(rows.map_or(self.n_rows, <[u32]>::len));
        for column in &self.columns {
            design.push([&*rows.map_or_else(|| single(column), |rows| single(&gather(column, rows)))]);
        }
        design
    }

    /// The model of the covariates alone, fitted on the `training` rows, which `loss` is of.
    pub fn fit(&self, loss: &dyn Loss, training: &[u32]) -> Fit {
        Fit::new(&self.design(Some(training)), loss, PENALTY, None)
    }
}

/// The curved terms of a cubic spline that is straight beyond its outer knots, which lie at quantiles (Harrell 2015).
fn spline(line: &[f64], variable: &Variable, n_knots: usize) -> Vec<Vec<f64>> {
    let order = rising(&variable.values);
    let share = |knot: usize| (knot as f64 + 0.25) / (n_knots as f64 - 0.5);
    let rows = (0..n_knots).filter_map(|knot| order.get((share(knot) * order.len() as f64) as usize));
    let mut knots: Vec<f64> = rows.map(|&row| line[row as usize]).collect();
    knots.dedup();
    let &[.., before, last] = &knots[..] else { return Vec::new() };
    let cube = |value: f64, knot: f64| (value - knot).max(0.0).powi(3);
    let slope = |value: f64, knot: f64| (cube(value, knot) - cube(value, last)) / (last - knot);
    let term = |&knot: &f64| line.iter().map(|&value| slope(value, knot) - slope(value, before)).collect();
    knots[..knots.len() - 2].iter().map(term).collect()
}
