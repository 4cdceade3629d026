//! The skewness and kurtosis of a column, and whether they allow the tests that assume a normal distribution.

use super::association::Scaler;
use crate::kernel::simd;

/// A normal sample passes this many standard errors of either figure about once in a hundred.
const STANDARD_ERRORS: f64 = 3.0;
/// On a few dozen rows the standard errors are so wide that log-normal values would pass, so they are capped.
const MOST_SKEWNESS: f64 = 0.75;
const MOST_KURTOSIS: f64 = 4.5;
/// Between a uniform distribution (1.8), whose sums are as good as normal, and two values (1), whose sums are not.
const LEAST_KURTOSIS: f64 = 1.5;
/// Values are standardised this many at a time, which keeps them in the first-level cache.
const CHUNK: usize = 1024;

pub const NORMAL_KURTOSIS: f64 = 3.0;

pub struct Shape {
    pub skewness: f64,
    pub kurtosis: f64,
    pub n_rows: f64,
}

impl Shape {
    /// Of the cells that are not missing.
    pub fn of(values: &[f64]) -> Self {
        let scaler = Scaler::fit(values);
        let n_rows = scaler.present.max(1) as f64;
        let (mut cubes, mut fourth_powers) = (0.0, 0.0);
        let (mut standard, mut squares) = (Vec::new(), Vec::new());
        for chunk in values.chunks(CHUNK) {
            chunk.clone_into(&mut standard);
            scaler.apply(&mut standard, n_rows);
            squares.clear();
            squares.extend(standard.iter().map(|value| value * value));
            cubes += simd().dot(&squares, &standard);
            fourth_powers += simd().dot(&squares, &squares);
        }
        Self { skewness: cubes / n_rows, kurtosis: fourth_powers / n_rows, n_rows }
    }

    pub fn looks_normal(&self) -> bool {
        let most_skewness = MOST_SKEWNESS.min(STANDARD_ERRORS * (6.0 / self.n_rows).sqrt());
        let most_kurtosis = MOST_KURTOSIS.min(NORMAL_KURTOSIS + STANDARD_ERRORS * (24.0 / self.n_rows).sqrt());
        self.skewness.abs() < most_skewness && (LEAST_KURTOSIS..most_kurtosis).contains(&self.kurtosis)
    }
}

#[cfg(test)]
mod tests {
    use super::Shape;

    #[test]
    fn a_coin_with_one_head_in_five_has_its_closed_form_moments() {
        // Skewness is (1 − 2p) / √(pq), and kurtosis 1 / (pq) − 3.
        let shape = Shape::of(&[0.0, 0.0, f64::NAN, 1.0, 0.0, 0.0].repeat(500));
        assert!((shape.skewness - 1.5).abs() < 1e-9 && (shape.kurtosis - 3.25).abs() < 1e-9);
        assert!(!shape.looks_normal());
    }
}
