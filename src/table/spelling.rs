//! What one cell's spelling says, whatever its column.

use std::borrow::Cow;
use unicode_normalization::UnicodeNormalization;

/// Missing in a column of numbers, dates or booleans. In a text column these may be real levels.
pub fn is_missing_marker(cell: &str) -> bool {
    const MARKERS: [&str; 13] =
        ["na", "n/a", "nan", "-nan", "null", "none", "?", "#n/a", "<na>", "nat", "\\n", ".", "-"];
    MARKERS.iter().any(|marker| cell.eq_ignore_ascii_case(marker))
}

pub fn truth_value(cell: &str) -> Option<bool> {
    let among = |words: [&str; 4]| words.iter().any(|word| cell.eq_ignore_ascii_case(word));
    among(["true", "yes", "t", "y"]).then_some(true).or(among(["false", "no", "f", "n"]).then_some(false))
}

/// Without surrounding space, and with one form for accents, no-break spaces and full-width digits.
pub fn tidy(cell: &str) -> Cow<'_, str> {
    let cell = cell.trim_matches(|symbol: char| symbol.is_whitespace() || symbol == '\0');
    if cell.is_ascii() { cell.into() } else { cell.nfkc().collect::<String>().into() }
}

/// Stata and SAS write the reasons for a missing value as `.a` to `.z`.
pub fn is_missing_code(cell: &str) -> bool {
    matches!(cell.as_bytes(), [b'.', letter] if letter.is_ascii_alphabetic())
}
