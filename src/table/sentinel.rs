//! Numbers that stand for no value, such as -999 among temperatures.
//!
//! A sentinel is spelled like a code, lies far from the column's other values, and repeats. Each of the three alone
//! is common among real measurements.

use crate::kernel::Extent;

/// Surveys use a few codes at each end, such as 97, 98 and 99 for refused, unknown and not asked.
const MOST_CODES: usize = 6;
/// How many of the other values' ranges lie between them and a code. Long tails and top-coded amounts reach past one.
const FAR: f64 = 2.0;

/// The values between the nearest codes on either side of zero.
pub const NO_CODES: std::ops::Range<f64> = (-7.0f64).next_up()..77.0;

/// The sentinels among `values`, rising. `extent` is that of `values`.
pub fn find(values: &[f64], extent: &Extent) -> Vec<f64> {
    if !is_code(extent.min) && !is_code(extent.max) {
        return Vec::new();
    }
    let mut codes = Vec::new();
    let low = pass_codes(extent.min, &mut codes, |end| values.iter().copied().filter(|&v| v > end).reduce(f64::min));
    let high = pass_codes(extent.max, &mut codes, |end| values.iter().copied().filter(|&v| v < end).reduce(f64::max));
    if low >= high {
        return Vec::new();
    }
    let reach = FAR * (high - low);
    // Where nothing else is negative, a large negative code is out of place however wide the range.
    codes.retain(|&code| code < low - reach || code > high + reach || (code <= -99.0 && low >= 0.0));
    codes.sort_by(f64::total_cmp);

    let count = |code: f64| values.iter().filter(|&&value| value == code).count();
    let is_proof = |&code: &f64| {
        // Years in two digits run from 97, 98 and 99 on to 0, and fill more of a column than refusals do.
        let may_be_years =
            (0.0..100.0).contains(&code) && 4 * codes.iter().map(|&code| count(code)).sum::<usize>() > extent.present;
        (is_nines(code) || is_round_negative(code)) && count(code) > 1 && !may_be_years
    };
    if codes.iter().any(is_proof) && !are_prices(values, low, high) { codes } else { Vec::new() }
}

/// Steps inward from one `end` of a column past its codes, which it notes. Returns the first other value.
fn pass_codes(mut end: f64, codes: &mut Vec<f64>, next: impl Fn(f64) -> Option<f64>) -> f64 {
    for _ in 0..MOST_CODES {
        let Some(inner) = next(end).filter(|_| is_code(end)) else { break };
        codes.push(end);
        end = inner;
    }
    end
}

/// As it was typed, though it may have been stored in single precision, where -999.9 is -999.9000244.
pub fn spelled(value: f64) -> String {
    if value.fract() == 0.0 { value.to_string() } else { (value as f32).to_string() }
}

fn digits(value: f64) -> Vec<u8> {
    spelled(value).bytes().filter(u8::is_ascii_digit).collect()
}

fn is_nines(value: f64) -> bool {
    digits(value).iter().all(|&digit| digit == b'9')
}

/// Such as -200 or -1000. It starts below -100, which is the real floor of a change in percent.
fn is_round_negative(value: f64) -> bool {
    value < -100.0 && value.fract() == 0.0 && digits(value)[1..].iter().all(|&digit| digit == b'0')
}

/// Nines, or what surveys use beside them: 97, 998, 77 or -8. A lone positive digit is too often a rating.
fn is_code(value: f64) -> bool {
    if !value.is_finite() || NO_CODES.contains(&value) {
        return false;
    }
    let digits = digits(value);
    let Some((&last, rest)) = digits.split_last() else { return false };
    let is_run_of = |digit: u8| rest.iter().all(|&other| other == digit);
    (last >= b'7' && (is_run_of(b'9') || is_run_of(last))) || is_round_negative(value)
}

/// Whether most of the values from `low` to `high` end in 9, so that 999 is just the dearest of them.
fn are_prices(values: &[f64], low: f64, high: f64) -> bool {
    /// Enough to tell most from a tenth.
    const SAMPLE: usize = 200;
    let others = values.iter().filter(|&&value| value != 0.0 && (low..=high).contains(&value));
    let end_in_nine: Vec<bool> = others.take(SAMPLE).map(|&value| spelled(value).ends_with('9')).collect();
    low >= 0.0 && 2 * end_in_nine.iter().filter(|&&ends| ends).count() > end_in_nine.len()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::simd;

    /// The sentinels of 100 values from `low` to `high`, followed by `more`.
    fn among(low: f64, high: f64, more: &[f64]) -> Vec<f64> {
        let steps = (0..100).map(|step| (low + (high - low) * f64::from(step) / 99.0).round());
        let values: Vec<f64> = steps.chain(more.iter().copied()).chain([f64::NAN]).collect();
        find(&values, &simd().extent(&values))
    }

    #[test]
    fn repeated_codes_far_from_the_other_values_are_sentinels() {
        assert_eq!(among(-10.0, 40.0, &[-999.0; 2]), [-999.0]);
        assert_eq!(among(0.0, 500_000.0, &[-99.0; 3]), [-99.0]);
        assert_eq!(among(1.0, 5.0, &[-9.0, -9.0, -8.0]), [-9.0, -8.0]);
        assert_eq!(among(0.0, 10.0, &[77.0, 88.0, 99.0, 99.0]), [77.0, 88.0, 99.0]);
        assert_eq!(among(20.0, 99.0, &[-9999.0, 9999.0, 9999.0]), [-9999.0, 9999.0]);
        assert_eq!(among(300.0, 2500.0, &[-200.0; 9]), [-200.0]);
        assert_eq!(among(0.0, 30.0, &[f64::from(-999.9f32); 2]), [f64::from(-999.9f32)]);
    }

    #[test]
    fn real_measurements_are_no_sentinels() {
        for (low, high, more) in [
            (0.0, 40.0, &[-999.0][..]),
            (0.0, 40.0, &[1234.0; 5]),
            (0.0, 95.0, &[99.0; 9]),
            (0.0, 3.0, &[9.0; 4]),
            (0.0, 40_000.0, &[99_999.0; 9]),
            (-900.0, 900.0, &[-999.0; 3]),
            (0.0, 20.0, &[-100.0; 5]),
            (0.0, 4.0, &[99.0; 50]),
            (0.0, 0.0, &[999.0; 5]),
        ] {
            assert!(among(low, high, more).is_empty(), "{more:?} beside {low} to {high}");
        }
        let prices = [19.0, 29.0, 49.0, 15.0, 999.0, 999.0];
        assert!(find(&prices, &simd().extent(&prices)).is_empty());
    }
}
