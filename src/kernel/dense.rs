//! Loops over one or two columns of numbers. NaN is a missing cell.

use super::isa::{Isa, vectorised};

/// Independent running values, enough to hide the latency of an addition.
const STRIDE: usize = 16;

/// The smallest and largest value, and how many cells are not missing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Extent {
    pub min: f64,
    pub max: f64,
    pub present: usize,
}

impl Extent {
    /// Halved first, so that no pair of finite values overflows.
    pub fn middle(&self) -> f64 {
        self.min / 2.0 + self.max / 2.0
    }

    /// The factor that maps distances from the middle into -1..=1; 0 for a constant or empty column.
    pub fn shrink(&self) -> f64 {
        if self.min < self.max { (1.0 / (self.max / 2.0 - self.min / 2.0)).min(f64::MAX) } else { 0.0 }
    }
}

/// Folds `values` into [`STRIDE`] running values, with `filler` for the cells past the end.
#[inline(always)]
fn fold_lanes<T: Copy>(values: &[f64], filler: f64, start: T, step: impl Fn(T, f64) -> T) -> [T; STRIDE] {
    let mut running = [start; STRIDE];
    let (chunks, rest) = values.as_chunks::<STRIDE>();
    let last: [f64; STRIDE] = std::array::from_fn(|lane| rest.get(lane).copied().unwrap_or(filler));
    for part in [chunks, &[last]] {
        for chunk in part {
            for lane in 0..STRIDE {
                running[lane] = step(running[lane], chunk[lane]);
            }
        }
    }
    running
}

/// Joins the lanes as a tree, in a fixed order.
#[inline(always)]
fn join<T: Copy, const N: usize>(mut lanes: [T; N], step: impl Fn(T, T) -> T) -> T {
    let mut half = N / 2;
    while half > 0 {
        for lane in 0..half {
            lanes[lane] = step(lanes[lane], lanes[lane + half]);
        }
        half /= 2;
    }
    lanes[0]
}

/// Unlike `f64::min` these are one instruction, and they still pass over a NaN in `value`.
#[inline(always)]
fn lesser(least: f64, value: f64) -> f64 {
    if value < least { value } else { least }
}

#[inline(always)]
fn greater(most: f64, value: f64) -> f64 {
    if value > most { value } else { most }
}

#[inline(always)]
fn or_zero(value: f64) -> f64 {
    if value.is_nan() { 0.0 } else { value }
}

/// Adding 2⁵² leaves a small non-negative number, rounded, in the low bits. Unlike a cast, that vectorises.
const ROUNDER: f64 = (1u64 << 52) as f64;

impl Isa {
    pub fn extent(self, values: &[f64]) -> Extent {
        vectorised!(self, |_| Extent {
            min: join(fold_lanes(values, f64::NAN, f64::INFINITY, lesser), lesser),
            max: join(fold_lanes(values, f64::NAN, f64::NEG_INFINITY, greater), greater),
            present: values.iter().map(|value| usize::from(!value.is_nan())).sum(),
        })
    }

    /// The smallest value above `floor`, or infinity.
    pub fn next_above(self, values: &[f64], floor: f64) -> f64 {
        let step = move |least, value| lesser(least, if value > floor { value } else { f64::INFINITY });
        vectorised!(self, |_| join(fold_lanes(values, f64::NAN, f64::INFINITY, step), lesser))
    }

    /// The count, sum and sum of squares of `(value - centre) * scale` over the cells that are not missing.
    pub fn moments(self, values: &[f64], centre: f64, scale: f64) -> (usize, f64, f64) {
        let scaled = move |value: f64| or_zero((value - centre) * scale);
        vectorised!(self, |_| {
            let sum = fold_lanes(values, f64::NAN, 0.0, |sum, value| sum + scaled(value));
            let squares = fold_lanes(values, f64::NAN, 0.0, |sum, value| sum + scaled(value) * scaled(value));
            let present = values.iter().map(|value| usize::from(!value.is_nan())).sum();
            (present, join(sum, |a, b| a + b), join(squares, |a, b| a + b))
        })
    }

    /// Replaces each value by `((value - centre) * scale - mean) * spread`, and each missing cell by 0.
    /// The scaled value is first clamped to -1..=1.
    pub fn rescale(self, values: &mut [f64], centre: f64, scale: f64, mean: f64, spread: f64) {
        vectorised!(self, |_| {
            for value in values {
                *value = or_zero((((*value - centre) * scale).clamp(-1.0, 1.0) - mean) * spread);
            }
        });
    }

    /// A hash under which exact copies of a column agree.
    pub fn fingerprint(self, values: &[f64]) -> u64 {
        let mix = |hash: u64, bits: u64| (hash ^ bits).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(29);
        let add_value = move |hash: u64, value: f64| mix(hash, value.to_bits());
        vectorised!(self, |_| fold_lanes(values, 0.0, 1, add_value).into_iter().fold(0, mix))
    }

    /// How many of `cuts` each value exceeds; `missing` for a missing cell.
    pub fn bin_codes(self, values: &[f64], cuts: &[f64], missing: u8) -> Vec<u8> {
        vectorised!(self, |_| {
            let mut codes = vec![0; values.len()];
            // A chunk of 8 KiB stays in the first-level cache across all the cuts.
            for (codes, values) in codes.chunks_mut(1024).zip(values.chunks(1024)) {
                for (code, value) in codes.iter_mut().zip(values) {
                    *code = if value.is_nan() { missing } else { 0 };
                }
                for &cut in cuts {
                    for (code, value) in codes.iter_mut().zip(values) {
                        *code += u8::from(*value > cut);
                    }
                }
            }
            codes
        })
    }

    /// Maps values in order onto `0..=top`, and missing cells to `top + 1`.
    pub fn buckets(self, values: &[f64], extent: &Extent, top: u32) -> Vec<u32> {
        let (middle, shrink, half) = (extent.middle(), extent.shrink(), f64::from(top) / 2.0);
        vectorised!(self, |_| {
            let mut buckets = vec![0; values.len()];
            for (bucket, value) in buckets.iter_mut().zip(values) {
                let place = greater(0.0, lesser(2.0, (value - middle) * shrink + 1.0)) * half;
                *bucket = if value.is_nan() { top + 1 } else { (place + ROUNDER).to_bits() as u32 };
            }
            buckets
        })
    }

    pub fn sum(self, values: &[f64]) -> f64 {
        vectorised!(self, |_| join(fold_lanes(values, 0.0, 0.0, |sum, value| sum + value), |a, b| a + b))
    }

    /// Sets `product` to a symmetric matrix times `vector`.
    pub fn multiply(self, matrix: &[f64], vector: &[f64], product: &mut Vec<f64>) {
        product.clear();
        product.resize(vector.len(), 0.0);
        vectorised!(self, |_| {
            for (row, factor) in matrix.chunks_exact(vector.len().max(1)).zip(vector) {
                for (sum, entry) in product.iter_mut().zip(row) {
                    *sum += factor * entry;
                }
            }
        });
    }

    pub fn dot(self, a: &[f64], b: &[f64]) -> f64 {
        vectorised!(self, |_| dot_lanes::<f64, STRIDE>(a, b))
    }

    /// Sums in chunks, so that single precision does not lose a long column's small terms.
    pub fn dot_f32(self, a: &[f32], b: &[f32]) -> f64 {
        vectorised!(self, |_| {
            let mut sum = 0.0;
            for (a, b) in a.chunks(2048).zip(b.chunks(2048)) {
                sum += f64::from(dot_lanes::<f32, 32>(a, b));
            }
            sum
        })
    }

    pub fn sum_f32(self, values: &[f32]) -> f64 {
        static ONES: [f32; 2048] = [1.0; 2048];
        values.chunks(ONES.len()).map(|values| self.dot_f32(values, &ONES[..values.len()])).sum()
    }

    /// `sum += factor * values`.
    pub fn add_scaled(self, sum: &mut [f64], factor: f64, values: &[f64]) {
        vectorised!(self, |_| {
            for (sum, value) in sum.iter_mut().zip(values) {
                *sum += factor * value;
            }
        });
    }

    /// `matrix += factor * vector * vectorᵀ`, for a square matrix.
    pub fn add_outer(self, matrix: &mut [f64], factor: f64, vector: &[f64]) {
        vectorised!(self, |_| {
            for (row, outer) in matrix.chunks_exact_mut(vector.len().max(1)).zip(vector) {
                for (cell, inner) in row.iter_mut().zip(vector) {
                    *cell += factor * (outer * inner);
                }
            }
        });
    }
}

#[inline(always)]
fn dot_lanes<T, const N: usize>(a: &[T], b: &[T]) -> T
where
    T: Copy + Default + std::ops::Add<Output = T> + std::ops::Mul<Output = T>,
{
    assert_eq!(a.len(), b.len());
    let ((a_chunks, a_rest), (b_chunks, b_rest)) = (a.as_chunks::<N>(), b.as_chunks::<N>());
    let mut sums = [T::default(); N];
    for (a, b) in a_chunks.iter().zip(b_chunks) {
        for lane in 0..N {
            sums[lane] = sums[lane] + a[lane] * b[lane];
        }
    }
    a_rest.iter().zip(b_rest).fold(join(sums, |a, b| a + b), |sum, (&a, &b)| sum + a * b)
}
