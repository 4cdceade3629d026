//! Names and numbers made safe and short enough to show.

use console::measure_text_width;
use serde::Serialize;

/// A longer name would take the room of the figure that it labels.
pub const LONGEST_LABEL: usize = 22;

/// Whether a result holds this score in place of an infinite one.
pub fn is_infinite(score: f64) -> bool {
    score.abs() >= crate::stats::HUGE
}

/// `text` with whatever could move the cursor, break the line or reorder it written as a visible escape.
pub fn plain(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        let breaks_line = matches!(character, '\u{2028}' | '\u{2029}');
        let reorders = matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        let is_illegal_in_xml = matches!(character, '\u{fffe}' | '\u{ffff}');
        if character.is_control() || breaks_line || reorders || is_illegal_in_xml {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// Plain `text` in at most `width` terminal cells. The middle goes, since related columns often differ only at the end.
pub fn clip(text: &str, width: usize) -> String {
    if measure_text_width(text) <= width {
        return text.to_owned();
    }
    let Some(room) = width.checked_sub(1) else { return String::new() };
    // Combining marks have no width, so the number of characters tried needs a bound of its own.
    let most = 4 * room + 1;
    let fits = |part: &str, cells: usize| measure_text_width(part) <= cells;
    let tails = text.char_indices().rev().take(most).map(|(start, _)| &text[start..]);
    let tail = tails.take_while(|tail| fits(tail, room / 3)).last().unwrap_or("");
    let heads = text.char_indices().take(most).map(|(end, _)| &text[..end]);
    let head = heads.take_while(|head| fits(head, room - measure_text_width(tail))).last().unwrap_or("");
    format!("{head}…{tail}")
}

/// `text` made plain and broken between words into lines of at most `width` cells.
pub fn wrap(text: &str, width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in plain(text).split(' ').filter(|word| !word.is_empty()) {
        match lines.last_mut() {
            Some(line) if measure_text_width(line) + 1 + measure_text_width(word) <= width => {
                line.push(' ');
                line.push_str(word);
            }
            _ => lines.push(clip(word, width)),
        }
    }
    lines
}

/// A score in at most nine characters.
pub fn number(value: f64) -> String {
    match value.abs() {
        _ if is_infinite(value) => if value > 0.0 { "inf" } else { "-inf" }.to_owned(),
        0.0 => "0.000".to_owned(),
        0.001..1e3 => format!("{value:.3}"),
        1e3..1e7 => format!("{value:.0}"),
        _ => format!("{value:.1e}"),
    }
}

/// One of a column of scores that reaches `largest`. Beside 0.107, 9.2e-4 reads better as 0.001.
pub fn number_beside(value: f64, largest: f64) -> String {
    number(if largest >= 0.01 && value.abs() < 0.001 { (value * 1e3).round() / 1e3 } else { value })
}

/// A p-value from its logarithm, which survives where the value itself underflows.
pub fn p_value(log10_p: f64) -> String {
    match log10_p {
        ..-9999.0 => "<1e-9999".to_owned(),
        ..-300.0 => format!("1e{log10_p:.0}"),
        _ => number(10f64.powf(log10_p)),
    }
}

/// `50,000`.
pub fn thousands(count: usize) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", thousands(count / 1000), count % 1000),
    }
}

/// `1 row`, `1,200 rows`.
pub fn amount(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", thousands(count), if count == 1 { "" } else { "s" })
}

/// The first `limit` names, and how many more there are.
pub fn listed(names: &[String], limit: usize) -> String {
    let shown = names[..names.len().min(limit)].join(", ");
    match names.len().saturating_sub(limit) {
        0 => shown,
        more => format!("{shown} and {} more", thousands(more)),
    }
}

/// An enum's name as JSON and the command line spell it.
pub fn spelling(variant: impl Serialize) -> String {
    serde_json::to_value(variant).ok().and_then(|value| value.as_str().map(str::to_owned)).unwrap_or_default()
}
