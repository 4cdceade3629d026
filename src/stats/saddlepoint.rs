//! How surprising a correlation is, given the values that the two columns really hold.
//!
//! `I(r) = max over t of (t r − mean over rows of K(t y))`
//!
//! Both columns are standardised, and `K` is the cumulant generating function of `x`. For a normal `x`, `2 I` is `r²`.
//! For any `x`, `2 n I` is close to chi-square far into the tail, where `n r²` is not: one outlier in a rare class
//! makes `r` large and leaves `I` small.
//!
//! Reference: Robinson, Ronchetti and Young (2003), "Saddlepoint approximations and tests based on multivariate
//! M-estimates", Annals of Statistics.

use super::ratio_or_zero;

/// Bins for each unit of `√|z|`. They are half a deviation wide at one deviation, and lose about 2% of the variance.
const BINS_PER_ROOT: f64 = 4.0;
/// Halving alone reaches the tolerance in fewer. Stopping early only makes the p-value larger.
const MOST_STEPS: usize = 40;
/// The search ends when Newton's step would add less than this share of `I`.
const TOLERANCE: f64 = 1e-4;

pub struct Bin {
    value: f64,
    share: f64,
}

/// Standardised values, each with its number of copies, as a few rising values with mean 0 and variance 1.
pub fn histogram(standard: impl Iterator<Item = (f64, f64)>, n_rows: f64) -> Vec<Bin> {
    // No value lies more than √n deviations from the mean.
    let half = (BINS_PER_ROOT * n_rows.powf(0.25)).ceil() + 1.0;
    let (mut sums, mut counts) = (vec![0.0; 2 * half as usize], vec![0.0; 2 * half as usize]);
    for (z, copies) in standard {
        let bin = (half + BINS_PER_ROOT * z.abs().sqrt().copysign(z)) as usize;
        sums[bin] += copies * z;
        counts[bin] += copies;
    }
    let filled = sums.iter().zip(&counts).filter(|(_, count)| **count > 0.0);
    let mut bins: Vec<Bin> = filled.map(|(sum, count)| Bin { value: sum / count, share: count / n_rows }).collect();
    let deviation = bins.iter().map(|bin| bin.share * bin.value * bin.value).sum::<f64>().sqrt();
    for bin in &mut bins {
        bin.value = ratio_or_zero(bin.value, deviation);
    }
    bins
}

/// A function's value and its first two derivatives.
#[derive(Default)]
struct Derivatives {
    value: f64,
    first: f64,
    second: f64,
}

/// `K(t)`, the logarithm of the mean of `exp(t x)`.
fn cumulants(x: &[Bin], t: f64) -> Derivatives {
    let largest = f64::max(t * x[0].value, t * x[x.len() - 1].value);
    let (mut total, mut sum, mut squares) = (0.0, 0.0, 0.0);
    for bin in x {
        let weight = bin.share * (t * bin.value - largest).exp();
        total += weight;
        sum += weight * bin.value;
        squares += weight * bin.value * bin.value;
    }
    let mean = sum / total;
    Derivatives { value: largest + total.ln(), first: mean, second: squares / total - mean * mean }
}

/// The `r²` that normal columns would need to be as surprising as `r` is between these, which have unit length.
/// It is never over `r²`.
pub fn equivalent_r2(x: &[f64], y: &[f64], r: f64) -> f64 {
    let n_rows = x.len() as f64;
    let [x, y] = [x, y].map(|unit| histogram(unit.iter().map(|value| (value * n_rows.sqrt(), 1.0)), n_rows));
    equivalent_r2_of_bins(&x, &y, r)
}

pub fn equivalent_r2_of_bins(x: &[Bin], y: &[Bin], r: f64) -> f64 {
    let size = r.abs();
    let (mut low, mut high, mut t) = (0.0, f64::INFINITY, size);
    let mut rate = 0.0f64;
    for _ in 0..MOST_STEPS {
        let mut mean = Derivatives::default();
        for bin in y {
            let weight = bin.value * r.signum();
            let of_bin = cumulants(x, t * weight);
            mean.value += bin.share * of_bin.value;
            mean.first += bin.share * weight * of_bin.first;
            mean.second += bin.share * weight * weight * of_bin.second;
        }
        rate = rate.max(t * size - mean.value);
        let slope = size - mean.first;
        let step = slope / mean.second.max(f64::MIN_POSITIVE);
        if 2.0 * rate >= r * r || slope * step <= TOLERANCE * rate {
            break;
        }
        if slope > 0.0 {
            low = t;
        } else {
            high = t;
        }
        // Newton's step where it stays in the bracket; else halve the bracket, or double `t` until there is one.
        let limit = high.min(3.0 * t);
        t = if low < t + step && t + step < limit { t + step } else { (low + limit) / 2.0 };
    }
    (2.0 * rate).min(r * r)
}

#[cfg(test)]
mod tests {
    use super::equivalent_r2;
    use crate::stats::association::unit_length;

    #[test]
    fn two_flags_give_the_g_statistic() {
        // Of 500 rows, 10 have x, 25 have y and 4 have both.
        let x = unit_length((0..500).map(|row| f64::from(row < 10)).collect());
        let y = unit_length((0..500).map(|row| f64::from((6..31).contains(&row))).collect());
        let r: f64 = x.iter().zip(&y).map(|(x, y)| x * y).sum();
        let cells: [(f64, f64); 4] = [(4.0, 0.5), (6.0, 9.5), (21.0, 24.5), (469.0, 465.5)];
        let g: f64 = cells.iter().map(|(observed, expected)| 2.0 * observed * (observed / expected).ln()).sum();
        // The margins are free here and fixed in G, which costs a little.
        let found = 500.0 * equivalent_r2(&x, &y, r);
        assert!((0.8 * g..=g).contains(&found) && 500.0 * r * r > 2.0 * g, "{found} against {g}");
    }
}
