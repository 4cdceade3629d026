//! Upper tails as natural logarithms, which stay exact where the p-value itself underflows.

use super::HUGE;
use statrs::distribution::{ChiSquared, ContinuousCDF};
use statrs::function::beta::{checked_beta_reg, ln_beta};
use statrs::function::gamma::{checked_gamma_ur, ln_gamma};

/// statrs gives the p-values down to this. For smaller ones the continued fractions below converge in a few terms.
const SMALLEST: f64 = 1e-12;

/// `b(0) + a(1) / (b(1) + a(2) / (b(2) + …))` by Lentz's method, with `term(n) = (a(n), b(n))`.
fn continued_fraction(first: f64, term: impl Fn(f64) -> (f64, f64)) -> f64 {
    let (mut value, mut c, mut d) = (first, first, 0.0);
    for n in 1..10_000 {
        let (a, b) = term(f64::from(n));
        d = 1.0 / (b + a * d);
        c = b + a / c;
        value *= c * d;
        if (c * d - 1.0).abs() < 1e-15 {
            break;
        }
    }
    value
}

pub fn ln_chi2(statistic: f64, df: f64) -> f64 {
    if statistic <= 0.0 || df <= 0.0 {
        return 0.0;
    }
    let (a, x) = (df / 2.0, statistic.min(HUGE) / 2.0);
    match checked_gamma_ur(a, x) {
        Ok(p) if p > SMALLEST => p.ln().min(0.0),
        _ => {
            let term = |n: f64| (n * (a - n), x + 1.0 - a + 2.0 * n);
            a * x.ln() - x - ln_gamma(a) - continued_fraction(x + 1.0 - a, term).ln()
        }
    }
}

/// The tail of the F test in which a model with `df` terms leaves `unexplained` of the variance to `df_error`.
pub fn ln_f(unexplained: f64, df: f64, df_error: f64) -> f64 {
    if unexplained >= 1.0 || df <= 0.0 || df_error <= 0.0 {
        return 0.0;
    }
    if unexplained <= 0.0 {
        return -HUGE;
    }
    let (a, b, x) = (df_error / 2.0, df / 2.0, unexplained);
    match checked_beta_reg(a, b, x) {
        Ok(p) if p > SMALLEST => p.ln().min(0.0),
        _ => {
            let term = |n: f64| {
                let m = (n / 2.0).floor();
                let top = if n % 2.0 == 0.0 { m * (b - m) } else { -(a + m) * (a + b + m) };
                (top * x / ((a + n - 1.0) * (a + n)), 1.0)
            };
            a * x.ln() + b * (-x).ln_1p() - a.ln() - ln_beta(a, b) - continued_fraction(1.0, term).ln()
        }
    }
}

/// The limiting tail of the two-sample Kolmogorov-Smirnov statistic, which is conservative for few rows.
pub fn ln_kolmogorov(distance: f64, n_a: f64, n_b: f64) -> f64 {
    let exponent = -2.0 * distance * distance * super::ratio_or_zero(n_a * n_b, n_a + n_b);
    if exponent > -0.05 {
        return 0.0;
    }
    let series: f64 = (1..40).map(|k: i32| -(-1f64).powi(k) * (exponent * f64::from(k * k - 1)).exp()).sum();
    (exponent + (2.0 * series).ln()).min(0.0)
}

/// The statistic that a chi-square test must pass at level `alpha`.
pub fn chi2_critical(alpha: f64, df: f64) -> Option<f64> {
    ChiSquared::new(df).ok().map(|distribution| distribution.inverse_cdf(1.0 - alpha))
}

/// Which tests the Benjamini-Hochberg rule accepts at a false discovery rate of `alpha`.
pub fn discoveries(ln_p: &[f64], alpha: f64) -> Vec<bool> {
    let mut rising = ln_p.to_vec();
    rising.sort_by(f64::total_cmp);
    let passes = |&rank: &usize| rising[rank] <= (alpha * (rank + 1) as f64 / rising.len() as f64).ln();
    let edge = (0..rising.len()).rfind(passes).map_or(f64::NEG_INFINITY, |rank| rising[rank]);
    ln_p.iter().map(|&ln_p| ln_p <= edge).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::f64::consts::LN_10;

    #[test]
    fn tails_with_closed_forms_hold_from_the_middle_to_past_underflow() {
        for statistic in [0.1, 3.0, 50.0, 60.0, 5000.0, 1e7] {
            let expected = -statistic / 2.0 + (1.0f64 + statistic / 2.0).ln();
            assert!((ln_chi2(statistic, 4.0) / expected - 1.0).abs() < 1e-9, "{statistic}");
        }
        // With two terms the tail is unexplained^(df_error / 2).
        for (unexplained, df_error) in [(0.9, 10.0), (0.5, 147.0), (0.01, 5000.0), (0.999, 4e5)] {
            let expected = df_error / 2.0 * f64::ln(unexplained);
            assert!((ln_f(unexplained, 2.0, df_error) / expected - 1.0).abs() < 1e-8, "{unexplained}");
        }
    }

    #[test]
    fn tails_match_scipy() {
        assert!((ln_chi2(3240.0, 1.0) / LN_10 + 705.41).abs() < 0.01);
        assert!((ln_kolmogorov(1.0, 2.0, 2.0).exp() - 0.269_999_671_677).abs() < 1e-9);
        assert!((chi2_critical(0.05, 1.0).unwrap() - 3.841_459).abs() < 1e-4);
    }

    #[test]
    fn a_later_discovery_carries_the_smaller_p_values_with_it() {
        let ln_p = [0.02, 0.9, 0.024, 0.5].map(f64::ln);
        assert_eq!(discoveries(&ln_p, 0.05), [true, false, true, false]);
    }
}
