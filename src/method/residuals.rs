//! What a linear fit on the given columns leaves of a feature and of the target, row by row.

use crate::kernel::simd;
use crate::prepare::encode::{cross, slices};
use crate::stats::association::unit_length;
use crate::stats::scores::{Scores, label_means};
use crate::stats::shape::Shape;
use crate::stats::{best_first, mean, ratio_or_zero};
use crate::target::Target;
use faer::linalg::solvers::{Llt, Solve};
use faer::{Mat, Side};

/// Added to the diagonal as a share of the rows, so that a column that is a combination of others is no error.
const RIDGE: f64 = 1e-9;
/// Two sides of several columns are fitted to each other in turn. An outlier takes over within this many rounds.
const FITTING_ROUNDS: usize = 4;
/// A derived column seldom has more sources. They make 21 squares and products.
const MOST_FACTORS: usize = 6;
/// In standard errors. Chance takes one of those 21 this far in about one test of a thousand.
const CURVE_MARGIN: f64 = 4.0;
/// In standard errors. A false alarm only costs a little power.
const SPREAD_MARGIN: f64 = 2.0;

/// Least squares on columns with mean 0 and variance 1.
struct Regression<'a> {
    columns: Vec<&'a [f64]>,
    factor: Option<Llt<f64>>,
}

impl<'a> Regression<'a> {
    fn new(columns: Vec<&'a [f64]>) -> Self {
        let factor = columns.first().and_then(|first| {
            let mut products = cross(&columns, &columns, 0..first.len());
            (0..columns.len()).for_each(|at| products[(at, at)] += RIDGE * first.len() as f64);
            products.llt(Side::Lower).ok()
        });
        Self { columns, factor }
    }

    fn residual(&self, mut values: Vec<f64>) -> Vec<f64> {
        if let Some(factor) = &self.factor {
            let products = Mat::from_fn(self.columns.len(), 1, |at, _| simd().dot(self.columns[at], &values));
            for (column, weight) in self.columns.iter().zip(factor.solve(products).col_as_slice(0)) {
                simd().add_scaled(&mut values, -weight, column);
            }
        }
        values
    }
}

pub struct Residuals {
    /// Both at unit length.
    pub scores: Scores,
    /// The share of the test's statistic that neither curves in the given columns nor uneven spread account for.
    pub share: f64,
}

impl Residuals {
    /// `feature` and `given` are standardised columns. Where a side has several, it is their closest combination.
    pub fn new(feature: &[&[f64]], given: &[&[f64]], target: &Target) -> Self {
        let (narrow, wide) = (Regression::new(given.to_vec()), Regression::new([given, feature].concat()));
        let (mut x, mut y) = (narrow.residual(feature[0].to_vec()), Vec::new());
        for _ in 0..if feature.len() > 1 && target.n_classes() > 2 { FITTING_ROUNDS } else { 1 } {
            let score =
                if target.n_classes() > 2 { label_means(&x, &target.class_of_rows()) } else { target.as_numbers() };
            y = unit_length(narrow.residual(unit_length(score)));
            if feature.len() > 1 {
                x = y.iter().zip(wide.residual(y.clone())).map(|(before, after)| before - after).collect();
            }
        }
        let mut residuals = Self { scores: Scores { x: unit_length(x), y }, share: 1.0 };
        if !given.is_empty() {
            residuals.remove_curves(feature, given);
            residuals.share /= residuals.spread_effect();
        }
        residuals
    }

    fn correlation(&self) -> f64 {
        simd().dot(&self.scores.x, &self.scores.y)
    }

    /// A feature that is a curve in the given columns, such as the product of two, fits any curve that the target has
    /// in them too, and tells nothing new. So the squares and products that it follows count as given.
    fn remove_curves(&mut self, feature: &[&[f64]], given: &[&[f64]]) {
        let closeness = |column: &&[f64]| feature.iter().map(|part| simd().dot(part, column).powi(2)).sum();
        let mut factors = best_first(&given.iter().map(closeness).collect::<Vec<f64>>());
        factors.truncate(MOST_FACTORS);
        let root_n = (self.scores.x.len() as f64).sqrt();
        let mut curves: Vec<Vec<f64>> = Vec::new();
        for (at, &first) in factors.iter().enumerate() {
            for &second in &factors[at..] {
                let product = unit_length(given[first].iter().zip(given[second]).map(|(a, b)| a * b).collect());
                if simd().dot(&product, &self.scores.x).abs() * root_n > CURVE_MARGIN {
                    curves.push(product.iter().map(|value| value * root_n).collect());
                }
            }
        }
        if curves.is_empty() {
            return;
        }
        let (before, curved) = (self.correlation(), Regression::new([given, &slices(&curves)].concat()));
        for side in [&mut self.scores.x, &mut self.scores.y] {
            *side = unit_length(curved.residual(std::mem::take(side)));
        }
        self.share = ratio_or_zero(self.correlation().powi(2), before * before).min(1.0);
    }

    /// How much the correlation's variance grows because both sides spread most in the same rows (White 1980).
    /// Without clear evidence of that, 1.
    fn spread_effect(&self) -> f64 {
        let (Scores { x, y }, r) = (&self.scores, self.correlation());
        let n_rows = x.len() as f64;
        let own = unit_length(x.iter().zip(y).map(|(x, y)| x - r * y).collect());
        let effect = mean(own.iter().zip(y).map(|(x, y)| (n_rows * x * y).powi(2)));
        let variance = (Shape::of(&own).kurtosis - 1.0) * (Shape::of(y).kurtosis - 1.0) / n_rows;
        if effect > 1.0 + SPREAD_MARGIN * variance.max(0.0).sqrt() { effect } else { 1.0 }
    }
}
