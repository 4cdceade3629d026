//! `exp` and `ln` over slices, in single precision. They are polynomials, which vectorise, and which unlike the
//! system's functions give the same bits everywhere.

use super::histogram::ROUNDER;
use super::isa::{Isa, vectorised};
use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

/// Inside this, `exp` and the product of two of its values are normal numbers.
const LARGEST_EXPONENT: f32 = 40.0;

/// `eˣ = 2ⁿ eʳ`, with the Taylor series for the remainder `r`, which is at most `ln 2 / 2`.
#[inline(always)]
fn exp(x: f32) -> f32 {
    let x = x.clamp(-LARGEST_EXPONENT, LARGEST_EXPONENT);
    let shifted = x * LOG2_E + ROUNDER;
    let r = x - (shifted - ROUNDER) * LN_2;
    let series = 1.0 + r * (1.0 + r * (0.5 + r * (1.0 / 6.0 + r * (1.0 / 24.0 + r * (1.0 / 120.0)))));
    f32::from_bits(series.to_bits().wrapping_add(shifted.to_bits() << 23))
}

/// `ln (2ⁿ m) = n ln 2 + 2 atanh z`, where `m` is within a factor √2 of 1 and `z = (m - 1) / (m + 1)`.
#[inline(always)]
fn ln(x: f32) -> f32 {
    let n = x.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits()) as i32 >> 23;
    let m = f32::from_bits(x.to_bits().wrapping_sub((n << 23) as u32));
    let z = (m - 1.0) / (m + 1.0);
    let square = z * z;
    n as f32 * LN_2 + z * (2.0 + square * (2.0 / 3.0 + square * (2.0 / 5.0 + square * (2.0 / 7.0))))
}

impl Isa {
    /// Replaces each value by its exponential, to five digits. Values past ±40 count as that.
    pub fn exp(self, values: &mut [f32]) {
        vectorised!(self, |_| {
            for value in values {
                *value = exp(*value);
            }
        });
    }

    /// Replaces each value, which must be positive, by its natural logarithm.
    pub fn ln(self, values: &mut [f32]) {
        vectorised!(self, |_| {
            for value in values {
                *value = ln(*value);
            }
        });
    }
}
