//! The product of two centred columns, as an encoder: fitted on some rows, applied to any, and stored in a result.

use super::association::Scaler;

pub fn fit(factors: [&[f64]; 2]) -> [f64; 2] {
    factors.map(|factor| Scaler::fit(factor).mean())
}

/// NaN where either factor is missing.
pub fn apply([a, b]: [&[f64]; 2], centres: [f64; 2]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| ((a - centres[0]) * (b - centres[1])).clamp(f64::MIN, f64::MAX) + 0.0).collect()
}
