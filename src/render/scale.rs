//! From scores and sizes to places on an axis.

use super::text::is_infinite;

/// Maps `low..high` to `0..1`.
#[derive(Clone, Copy, Debug)]
pub struct Scale {
    pub low: f64,
    pub high: f64,
}

impl Scale {
    /// Covers the finite values. Infinite ones get a margin at the edge, so that they do not flatten the rest.
    pub fn covering(values: impl IntoIterator<Item = f64>) -> Self {
        let (infinite, finite): (Vec<f64>, Vec<f64>) = values.into_iter().partition(|&value| is_infinite(value));
        let low = finite.iter().copied().reduce(f64::min).unwrap_or(0.0);
        let high = finite.iter().copied().reduce(f64::max).unwrap_or(0.0);
        let is_flat = high - low <= 1e-9 * high.abs();
        let margin = match is_flat {
            true if high == 0.0 => 1.0,
            true => high.abs() / 10.0,
            false => (high - low) / 4.0,
        };
        let (below, above) = (infinite.iter().any(|&value| value < 0.0), infinite.iter().any(|&value| value > 0.0));
        Self {
            low: if below || (is_flat && low != 0.0) { low - margin } else { low },
            high: if above || is_flat { high + margin } else { high },
        }
    }

    /// Where `value` falls, held within `0..=1`.
    pub fn fraction(self, value: f64) -> f64 {
        let fraction = (value - self.low) / (self.high - self.low);
        if fraction.is_nan() { 0.0 } else { fraction.clamp(0.0, 1.0) }
    }

    /// A few round values inside the scale, with their labels.
    pub fn ticks(self) -> Vec<(f64, String)> {
        let rough = (self.high - self.low) / 5.0;
        let power = 10f64.powf(rough.log10().floor());
        let step = [1.0, 2.0, 5.0].map(|factor| factor * power).into_iter().find(|&step| step >= rough);
        let step = step.unwrap_or(10.0 * power);
        let decimals = (-(step * 1.01).log10().floor()).max(0.0) as usize;
        let label = |value: f64| match value {
            0.0 => "0".to_owned(),
            _ if decimals > 5 || value.abs() >= 1e6 => format!("{value:.1e}"),
            _ => format!("{value:.decimals$}"),
        };
        let first = (self.low / step).ceil();
        (0..6)
            .map(|index| (first + f64::from(index)) * step)
            .filter(|&value| value <= self.high + step * 1e-6)
            .map(|value| (value, label(value)))
            .collect()
    }
}

/// Maps whole numbers, such as sizes, to `0..1`. It runs backwards if `first` is the greater.
#[derive(Clone, Copy, Debug)]
pub struct CountAxis {
    pub first: usize,
    pub last: usize,
}

impl CountAxis {
    pub fn covering(counts: impl Iterator<Item = usize> + Clone) -> Self {
        Self { first: counts.clone().min().unwrap_or(0), last: counts.max().unwrap_or(0) }
    }

    pub fn span(self) -> usize {
        self.first.abs_diff(self.last)
    }

    /// A long curve changes most in the first few sizes, which a linear axis would hide.
    pub fn is_logarithmic(self) -> bool {
        self.span() > 60 && self.first < self.last / 10
    }

    pub fn contains(self, count: usize) -> bool {
        (self.first.min(self.last)..=self.first.max(self.last)).contains(&count)
    }

    /// Round counts on the axis, rising.
    pub fn ticks(self) -> Vec<usize> {
        let powers = std::iter::successors(Some(1usize), |power| power.checked_mul(10));
        let mut round = powers.flat_map(|power| [1, 2, 5].map(|factor| power.saturating_mul(factor)));
        if self.is_logarithmic() {
            return round.filter(|&count| self.contains(count)).collect();
        }
        let step = round.find(|step| self.span() / step <= 20).unwrap_or(usize::MAX);
        let multiples = self.first.min(self.last).div_ceil(step)..=self.first.max(self.last) / step;
        multiples.map(|multiple| multiple * step).collect()
    }

    pub fn fraction(self, count: usize) -> f64 {
        if self.first == self.last {
            return 0.5;
        }
        let place = |count: usize| if self.is_logarithmic() { (count as f64).ln_1p() } else { count as f64 };
        Scale { low: place(self.first), high: place(self.last) }.fraction(place(count))
    }
}
