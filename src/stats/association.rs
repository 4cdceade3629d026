//! How much of one variable's spread another accounts for: r, η and Cramér's V, with their tests.

use super::entropy::{degrees_of_freedom, margins};
use super::significance::Test;
use super::{ROUNDING_ERROR, finite, ratio_or_zero, tail};
use crate::kernel::simd;
use std::ops::Range;

/// A column's mean and spread, found on values first mapped into -1..=1, so that no shift or scale loses them.
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub struct Scaler {
    middle: f64,
    shrink: f64,
    mean: f64,
    /// The sum of squared deviations, after shrinking.
    squares: f64,
    pub present: usize,
}

impl Scaler {
    pub fn fit(values: &[f64]) -> Self {
        let extent = simd().extent(values);
        let (middle, shrink) = (if extent.present > 0 { extent.middle() } else { 0.0 }, extent.shrink());
        let (present, sum, squares) = simd().moments(values, middle, shrink);
        let mean = ratio_or_zero(sum, present as f64);
        Self { middle, shrink, mean, squares: (squares - sum * mean).max(0.0), present }
    }

    /// With `weights`, whose mean is 1, a row counts as that many.
    pub fn fit_weighted(values: &[f64], weights: Option<&[f64]>) -> Self {
        let plain = Self::fit(values);
        let Some(weights) = weights else { return plain };
        let shrunk = values.iter().map(|value| (value - plain.middle) * plain.shrink);
        let cells = shrunk.zip(weights).filter(|(value, _)| !value.is_nan());
        let total = cells.clone().map(|(_, weight)| weight).sum();
        let mean = ratio_or_zero(cells.clone().map(|(value, weight)| weight * value).sum(), total);
        Self { mean, squares: cells.map(|(value, weight)| weight * (value - mean).powi(2)).sum(), ..plain }
    }

    pub fn mean(&self) -> f64 {
        self.middle + ratio_or_zero(self.mean, self.shrink)
    }

    /// The population standard deviation of the cells that are not missing.
    pub fn deviation(&self) -> f64 {
        ratio_or_zero(ratio_or_zero(self.squares, self.present as f64).sqrt(), self.shrink)
    }

    /// Centres `values`, fills missing cells with the mean, and scales the fitted rows' squares to `total`.
    /// A value beyond the fitted range is drawn in, so that no model extrapolates.
    pub fn apply(&self, values: &mut [f64], total: f64) {
        simd().rescale(values, self.middle, self.shrink, self.mean, ratio_or_zero(total, self.squares).sqrt());
    }
}

/// `values` with mean 0 and squares that sum to 1.
pub fn unit_length(mut values: Vec<f64>) -> Vec<f64> {
    Scaler::fit(&values).apply(&mut values, 1.0);
    values
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Association {
    /// r with its sign, or η, or Cramér's V.
    pub correlation: f64,
    pub df: f64,
    pub n_rows: f64,
    /// Pearson's statistic, where both sides are categories.
    pub chi2: Option<f64>,
}

impl Association {
    /// Two columns of numbers, on the rows where `x` has a value. `y` has unit length and no gaps.
    pub fn of_numbers(mut x: Vec<f64>, y: &[f64]) -> Self {
        let scaler = Scaler::fit(&x);
        if scaler.present < x.len() {
            let (x, y): (Vec<f64>, Vec<f64>) = x.iter().zip(y).filter(|(x, _)| !x.is_nan()).unzip();
            return Self::of_numbers(x, &unit_length(y));
        }
        scaler.apply(&mut x, 1.0);
        Self { correlation: simd().dot(&x, y).clamp(-1.0, 1.0), df: 1.0, n_rows: x.len() as f64, chi2: None }
    }

    /// Numbers in consecutive groups. With two groups the sign says whether the second lies higher.
    pub fn of_groups(values: &[f64], groups: &[Range<usize>]) -> Self {
        let Scaler { middle, shrink, mean, squares, present } = Scaler::fit(values);
        let means = groups.iter().filter_map(|rows| {
            let (count, sum, _) = simd().moments(&values[rows.clone()], middle, shrink);
            (count > 0).then(|| (sum / count as f64 - mean, count as f64))
        });
        Self::of_means(means, groups.len(), squares, present as f64)
    }

    /// The same from the centred mean and the size of each of `n_groups` that is not empty, and the total `squares`.
    pub fn of_means(means: impl Iterator<Item = (f64, f64)>, n_groups: usize, squares: f64, n_rows: f64) -> Self {
        let (mut between, mut n_present, mut last) = (0.0, 0.0, 0.0);
        for (mean, size) in means {
            between += size * mean * mean;
            n_present += 1.0;
            last = mean;
        }
        let sign = if n_groups == 2 && last < 0.0 { -1.0 } else { 1.0 };
        let correlation = sign * ratio_or_zero(between, squares).min(1.0).sqrt();
        Self { correlation, df: f64::max(n_present - 1.0, 0.0), n_rows, chi2: None }
    }

    /// Two categories, from their contingency table with `width` columns.
    pub fn of_table(table: &[u32], width: usize) -> Self {
        let (rows, columns) = margins(table, width);
        let n_rows: f64 = rows.iter().copied().map(f64::from).sum();
        let mut chi2 = 0.0;
        for (counts, &row) in table.chunks(width).zip(&rows) {
            for (&count, &column) in counts.iter().zip(&columns) {
                let expected = f64::from(row) * f64::from(column) / n_rows;
                chi2 += ratio_or_zero((f64::from(count) - expected).powi(2), expected);
            }
        }
        let smaller = degrees_of_freedom(&rows, &[1, 1]).min(degrees_of_freedom(&columns, &[1, 1]));
        let correlation = ratio_or_zero(chi2, n_rows * smaller).min(1.0).sqrt();
        Self { correlation, df: degrees_of_freedom(&rows, &columns), n_rows, chi2: Some(chi2) }
    }

    /// `1 − r²`. A residual below rounding error counts as zero, so a perfect column scores the same at any scale.
    fn unexplained(&self) -> f64 {
        let residual = 1.0 - self.correlation * self.correlation;
        if residual < ROUNDING_ERROR { 0.0 } else { residual }
    }

    fn df_error(&self) -> f64 {
        (self.n_rows - self.df - 1.0).max(0.0)
    }

    /// The sum of squares between groups over that within them.
    pub fn fisher(&self) -> f64 {
        finite(self.correlation.powi(2) / self.unexplained())
    }

    /// The F statistic. Between categories it is chi-square over its degrees of freedom, which F tends to.
    pub fn f(&self) -> f64 {
        match self.chi2 {
            Some(chi2) => ratio_or_zero(chi2, self.df),
            None => finite(self.correlation.powi(2) / self.unexplained() * ratio_or_zero(self.df_error(), self.df)),
        }
    }

    /// The textbook test: chi-square between categories, else F.
    pub fn test(&self) -> Test {
        match self.chi2 {
            Some(chi2) => Test::of_chi2(chi2, self.df),
            None => Test {
                ln_p: tail::ln_f(self.unexplained(), self.df, self.df_error()),
                chi2: (self.n_rows - 1.0) * self.correlation.powi(2),
                df: self.df,
            },
        }
    }
}
