//! Raises a textbook p-value where the data break the test's assumptions, and leaves it alone elsewhere.

use super::dependence::Dependence;
use super::margin::Margin;
use super::saddlepoint::{equivalent_r2, equivalent_r2_of_bins};
use super::scores::Scores;
use super::shape::{NORMAL_KURTOSIS, Shape};
use super::{ratio_or_zero, tail};
use crate::kernel::simd;

/// No one takes a larger p-value for a finding, so most columns of noise need no second look.
const NOTABLE: f64 = 0.3;
/// A check that raises a p-value by less than this factor is within its own error, and the textbook value stays.
const TOLERANCE: f64 = 1.25;
/// A p-value that stays under this when checked passes any level in use, so there too the textbook value stays.
const DECISIVE: f64 = 1e-15;
/// Dependent rows get two tests, which share the level. The local one gets little, since it is for links so close
/// that they show from row to row.
const LOCAL_SHARE: f64 = 0.1;

/// A test that assumes independent rows.
#[derive(Clone, Copy, Debug, Default)]
pub struct Test {
    pub ln_p: f64,
    /// The statistic in the form that tends to chi-square with `df` degrees of freedom.
    pub chi2: f64,
    pub df: f64,
}

/// Yates' correction for any values: `r` less half of what `n_rows` influential observations add to it.
fn less_influence(r: f64, [x, y]: [&Shape; 2], n_rows: f64) -> f64 {
    let (a, b) = (x.kurtosis, y.kurtosis);
    let one_row = ((a.max(b) - NORMAL_KURTOSIS).max(0.0) * a.min(b)).sqrt() / x.n_rows;
    (r.abs() - n_rows * one_row / 2.0).max(0.0).copysign(r)
}

impl Test {
    pub fn of_chi2(chi2: f64, df: f64) -> Self {
        Self { ln_p: tail::ln_chi2(chi2, df), chi2, df }
    }

    /// For any other statistic: `−2 ln p` is chi-square with two degrees of freedom.
    pub fn of_ln_p(ln_p: f64) -> Self {
        Self { ln_p, chi2: -2.0 * ln_p, df: 2.0 }
    }

    pub fn is_notable(&self) -> bool {
        self.ln_p < NOTABLE.ln()
    }

    /// Whether independent rows are so many that the tails of `x`, against a side with this kurtosis, cannot move the
    /// p-value past the tolerance. It bounds Yates' correction and the first two terms of Cramér's series.
    pub fn outgrows_tails(&self, x: &Shape, kurtosis: f64) -> bool {
        let (z, one_row) = (self.chi2.sqrt(), (x.kurtosis * kurtosis / x.n_rows).sqrt());
        one_row * (z / 2.0 + z.powi(3) / 6.0) + one_row * one_row * z.powi(4) / 24.0 < TOLERANCE.ln()
    }

    /// `check`, a safer test of the same thing, if it gives a different answer. Otherwise this p-value stays, and any
    /// later discount still starts from the safer statistic.
    pub fn checked_by(self, check: Self) -> Self {
        let differs = check.ln_p > self.ln_p + TOLERANCE.ln() && check.ln_p > DECISIVE.ln();
        if differs { check } else { Self { chi2: self.chi2.min(check.chi2), ..self } }
    }

    /// Checked by a statistic that holds where some rows vary more than others, as weighted ones do.
    pub fn checked_for_uneven_rows(self, scores: &Scores) -> Self {
        self.checked_by(Self::of_chi2(scores.robust_chi2().min(self.chi2), self.df))
    }

    /// The p-value of a test that holds for any distribution of values, as tests of counts do.
    pub fn ln_p_given(self, dependence: Option<&Dependence>, scores: impl FnOnce() -> Scores) -> f64 {
        match dependence {
            Some(dependence) if self.is_notable() => self.ln_p_of_dependent(dependence, &scores(), false),
            _ => self.ln_p,
        }
    }

    /// The p-value of a test of means or of a correlation, which holds as it is only if `is_near_normal`: if one side
    /// is normal, or the rows are very many.
    pub fn ln_p_of_means(
        self,
        is_near_normal: impl FnOnce() -> bool,
        dependence: Option<&Dependence>,
        scores: impl FnOnce() -> Scores,
    ) -> f64 {
        if !self.is_notable() || is_near_normal() {
            return self.ln_p_given(dependence, scores);
        }
        match dependence {
            Some(dependence) => self.ln_p_of_dependent(dependence, &scores(), true),
            None => self.checked_by(self.discounted(&scores(), 1.0, true)).ln_p,
        }
    }

    /// What [`Self::ln_p_of_means`] gives for independent rows that are not near normal, from the correlation `r` and
    /// the two sides' distributions.
    pub fn ln_p_of_margins(self, r: f64, x: &Margin, y: &Margin) -> f64 {
        let r2 = equivalent_r2_of_bins(&x.bins, &y.bins, less_influence(r, [&x.shape, &y.shape], 1.0));
        self.checked_by(Self::of_chi2(self.chi2 * ratio_or_zero(r2, r * r), self.df)).ln_p
    }

    fn ln_p_of_dependent(self, dependence: &Dependence, scores: &Scores, assumes_normal: bool) -> f64 {
        let overall = self.discounted(scores, dependence.design_effect(scores), assumes_normal).ln_p;
        let local = tail::ln_chi2(dependence.local_chi2(scores), self.df);
        f64::min(overall - (1.0 - LOCAL_SHARE).ln(), local - LOCAL_SHARE.ln()).clamp(self.ln_p, 0.0)
    }

    /// The test with only the part of its statistic that counts, given the `design_effect` and the sides' tails.
    fn discounted(self, scores: &Scores, design_effect: f64, assumes_normal: bool) -> Self {
        let Scores { x, y } = scores.of_present_rows();
        let r = simd().dot(&x, &y);
        // A test that assumes nothing has allowed for one row already, but not for the others that come with it.
        let n_rows = if assumes_normal { design_effect } else { design_effect - 1.0 };
        let corrected = less_influence(r, [&Shape::of(&x), &Shape::of(&y)], n_rows);
        let r2 = if assumes_normal { equivalent_r2(&x, &y, corrected) } else { corrected * corrected };
        Self::of_chi2(self.chi2 * ratio_or_zero(r2, r * r) / design_effect, self.df)
    }
}
