//! One side of a correlation as its distribution alone, which a few values with many copies describe in full.

use super::ratio_or_zero;
use super::saddlepoint::{Bin, histogram};
use super::shape::Shape;

/// The mean and spread of some values, each with its number of copies.
pub struct Spread {
    pub n_rows: f64,
    /// The other figures are in units of this, the largest value in size, so that no square overflows.
    pub unit: f64,
    pub mean: f64,
    /// The sum of squared deviations.
    pub squares: f64,
}

impl Spread {
    pub fn of(values: impl Iterator<Item = (f64, f64)> + Clone) -> Self {
        let unit = values.clone().fold(f64::MIN_POSITIVE, |largest, (value, _)| largest.max(value.abs()));
        let n_rows: f64 = values.clone().map(|(_, copies)| copies).sum();
        let mean = ratio_or_zero(values.clone().map(|(value, copies)| copies * (value / unit)).sum(), n_rows);
        Self { n_rows, unit, mean, squares: values.map(|(value, copies)| copies * (value / unit - mean).powi(2)).sum() }
    }

    /// The population standard deviation.
    pub fn deviation(&self) -> f64 {
        self.unit * ratio_or_zero(self.squares, self.n_rows).sqrt()
    }
}

pub struct Margin {
    pub shape: Shape,
    pub(super) bins: Vec<Bin>,
}

impl Margin {
    /// Each value comes with its number of copies.
    pub fn of(values: impl Iterator<Item = (f64, f64)> + Clone) -> Self {
        let values = values.filter(|&(_, copies)| copies > 0.0);
        let Spread { n_rows, unit, mean, squares } = Spread::of(values.clone());
        let scale = ratio_or_zero(n_rows, squares).sqrt();
        let standard = values.map(|(value, copies)| ((value / unit - mean) * scale, copies));
        let moment = |power: i32| standard.clone().map(|(z, copies)| copies * z.powi(power)).sum::<f64>() / n_rows;
        Self { shape: Shape { skewness: moment(3), kurtosis: moment(4), n_rows }, bins: histogram(standard, n_rows) }
    }
}
