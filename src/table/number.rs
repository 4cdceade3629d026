//! Numbers as people write them: either decimal mark, grouped digits, signs before or after, and units.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub enum Decimal {
    #[serde(rename = ".")]
    Point,
    #[serde(rename = ",")]
    Comma,
}

impl Decimal {
    pub fn mark(self) -> u8 {
        if self == Self::Point { b'.' } else { b',' }
    }

    pub fn other(self) -> Self {
        if self == Self::Point { Self::Comma } else { Self::Point }
    }

    /// The mark that more of `cells` can only be read with. `1,234` fits both, and so counts for neither.
    pub fn shown_by<'a>(cells: impl IntoIterator<Item = &'a str>) -> Option<Self> {
        let fits = |cell, mark| i64::from(read(cell, mark).or_else(|| read_limit(cell, mark)).is_some());
        let lead: i64 = cells.into_iter().map(|cell| fits(cell, Self::Point) - fits(cell, Self::Comma)).sum();
        (lead != 0).then_some(if lead > 0 { Self::Point } else { Self::Comma })
    }
}

/// What is known of a column's decimal mark before its cells are seen.
#[derive(Clone, Copy)]
pub struct DecimalHints {
    /// By an option, which the cells cannot overrule.
    pub given: Option<Decimal>,
    /// What holds unless the cells show otherwise.
    pub usual: Option<Decimal>,
    /// The guess where nothing settles it.
    pub likely: Decimal,
}

impl DecimalHints {
    /// `None` if nothing settles it.
    pub fn settle(self, cells: &[&str]) -> Option<Decimal> {
        /// Enough to find the mark without reading each cell of a long column twice.
        const SAMPLE: usize = 5000;
        let shown = || Decimal::shown_by(cells.iter().step_by(cells.len() / SAMPLE + 1).copied());
        self.given.or_else(shown).or(self.usual)
    }
}

/// Whether the two marks read `cell` as different numbers.
pub fn is_ambiguous(cell: &str) -> bool {
    read(cell, Decimal::Point).zip(read(cell, Decimal::Comma)).is_some_and(|(point, comma)| point != comma)
}

/// The least number of 16 digits.
pub const LONG: f64 = 1e15;

/// A double cannot tell whole numbers of over 15 digits apart, and they are keys, not amounts.
pub fn is_long_key(cell: &[u8]) -> bool {
    let digits = cell.strip_prefix(b"-").unwrap_or(cell);
    digits.len() > f64::DIGITS as usize && digits.iter().all(u8::is_ascii_digit)
}

/// Whether `cell` starts like `007`, whose zeros a number would lose.
pub fn is_padded(cell: &[u8]) -> bool {
    matches!(cell, [b'0', b'0'..=b'9', ..])
}

fn is_currency(symbol: char) -> bool {
    matches!(symbol, '$' | '¢'..='¥' | '\u{20A0}'..='\u{20C0}')
}

/// The value of `cell`, with `%` as hundredths.
pub fn read(cell: &str, decimal: Decimal) -> Option<f64> {
    // Most cells are plain, and need none of what follows.
    if decimal == Decimal::Point
        && let Ok(value) = fast_float2::parse::<f64, _>(cell)
        && value.is_finite()
    {
        return Some(value + 0.0);
    }
    let mut rest = cell;
    let (mut negatives, mut divisor) = (0, 1.0);
    loop {
        let shorter = if let Some(inner) = rest.strip_prefix('(').and_then(|inner| inner.strip_suffix(')')) {
            negatives += 1;
            inner
        } else if let Some(unsigned) = rest.strip_prefix(['-', '−']).or_else(|| rest.strip_suffix(['-', '−'])) {
            negatives += 1;
            unsigned
        } else if let Some(number) = rest.strip_suffix('%') {
            divisor = 100.0;
            number
        } else {
            rest.strip_prefix('+').unwrap_or(rest).trim_matches(is_currency)
        };
        if shorter.len() == rest.len() {
            break;
        }
        rest = shorter.trim();
    }
    let size = unsigned(rest, char::from(decimal.mark())).filter(|_| negatives < 2)?;
    Some(if negatives == 1 { -size } else { size } / divisor + 0.0)
}

fn unsigned(text: &str, mark: char) -> Option<f64> {
    if ["inf", "infinity", "∞"].iter().any(|word| text.eq_ignore_ascii_case(word)) {
        return Some(f64::INFINITY);
    }
    if !text.starts_with(|first: char| first.is_ascii_digit() || first == mark) {
        return None;
    }
    let (whole, rest) = text.split_at(text.find([mark, 'e', 'E']).unwrap_or(text.len()));
    let groups: Vec<&str> = whole.split([',', '.', ' ', '\'', '’']).collect();
    if let [first, middle @ .., last] = groups.as_slice() {
        // Indian numbers have pairs in the middle, as in 12,34,567.
        let grouped = (1..=3).contains(&first.len())
            && !first.starts_with('0')
            && last.len() == 3
            && middle.iter().all(|group| (2..=3).contains(&group.len()));
        grouped.then_some(())?;
    }
    if mark == ',' && rest.contains('.') {
        return None;
    }
    fast_float2::parse(groups.concat() + &rest.replace(mark, ".")).ok()
}

/// The value of a measurement past an instrument's limit, such as `<0.5` or `>100`.
///
/// It lies half of the last digit beyond the limit (0.45 and 100.5), so it keeps its order and is no outlier.
pub fn read_limit(cell: &str, decimal: Decimal) -> Option<f64> {
    if let Some(limit) = ["<=", ">=", "≤", "≥"].iter().find_map(|sign| cell.strip_prefix(sign)) {
        return read(limit.trim_start(), decimal);
    }
    let spelled = cell.strip_prefix(['<', '>'])?.trim_start();
    let limit = read(spelled, decimal)?;
    let digits: String = spelled.split(['e', 'E']).next()?.chars().filter(char::is_ascii_digit).collect();
    let last_digit = if limit == 0.0 { 1.0 } else { limit.abs() / digits.parse::<f64>().ok()? };
    Some(if cell.starts_with('<') { limit - last_digit / 2.0 } else { limit + last_digit / 2.0 })
}

/// Splits `12.5 kg` into its number and its unit.
pub fn split_unit(cell: &str) -> Option<(&str, &str)> {
    let (number, unit) = cell.split_at(cell.rfind(|symbol: char| symbol.is_ascii_digit())? + 1);
    let unit = unit.trim_start();
    (!unit.is_empty() && unit.chars().all(|symbol| symbol.is_alphabetic() || "°/".contains(symbol)))
        .then_some((number, unit))
}

pub fn without_unit(cell: &str) -> &str {
    split_unit(cell).map_or(cell, |(number, _)| number)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decorated_numbers_have_their_plain_values() {
        let point = [
            ("$1,234.50", 1234.5),
            ("(4.5)", -4.5),
            ("4.5-", -4.5),
            ("−$2", -2.0),
            ("12.5 %", 0.125),
            ("1'000", 1e3),
            ("1e-3", 0.001),
            ("12,34,567", 1_234_567.0),
        ];
        for (cell, value) in point {
            assert_eq!(read(cell, Decimal::Point), Some(value), "{cell}");
        }
        for (cell, value) in [("1.234,5 €", 1234.5), ("1 234,5", 1234.5), ("-0,25", -0.25), ("1,5E2", 150.0)] {
            assert_eq!(read(cell, Decimal::Comma), Some(value), "{cell}");
        }
        for cell in ["", "-", "1,23", "0,123", "1-2", "--1", "nan", "1.2.3", "e5", "3 4"] {
            assert_eq!(read(cell, Decimal::Point), None, "{cell}");
        }
    }
}
