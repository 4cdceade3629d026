//! The rules that give a column of text cells its type. They serve delimited text and Parquet strings alike.

use super::column::{Column, Kind};
use super::dialect::{Dialect, decimal_hints};
use super::number::{self, Decimal};
use super::spelling::{is_missing_code, is_missing_marker, tidy, truth_value};
use super::untyped::{ABSENT, ROWS_PER_STRAY, Spellings, Untyped};
use super::{date, missing::Markers, options::ReadOptions};
use crate::diagnostic::{Warning, counted, quoted, some_of};
use std::borrow::Cow;

/// Up to this many distinct numbers may be a scale or a set of codes, in which a word is one more level.
const MOST_CODES: usize = 20;

/// How one column is read.
pub struct Rules<'a> {
    pub name: &'a str,
    pub options: &'a ReadOptions,
    pub markers: &'a Markers,
    pub dialect: Option<&'a Dialect>,
    pub as_labels: bool,
    pub clock: date::Clock,
    /// What to assume of dates that read as well either way.
    pub day_first: Option<bool>,
}

impl Rules<'_> {
    /// Whether `cell`, among numbers, leaves the column one of numbers.
    pub fn is_gap(&self, cell: &str) -> bool {
        (!self.as_labels && is_missing_marker(cell)) || self.markers.has_word(cell)
    }

    pub fn warning(&self, kind: &str, problem: String) -> Warning {
        Warning::new(kind, format!("column {} {problem}", quoted(self.name)))
    }

    /// `place` names a row in a message.
    pub fn read(&self, column: &Spellings, place: &dyn Fn(usize) -> String) -> Column {
        let mut counts = vec![0; column.distinct.len()];
        column.rows.iter().filter(|&&index| index != ABSENT).for_each(|&index| counts[index as usize] += 1);
        let declared = |cell: &Cow<str>| self.markers.has_word(cell);
        let spellings =
            column.distinct.iter().map(|cell| Some(tidy(cell)).filter(|cell| !declared(cell)).unwrap_or_default());
        let mut cells = Untyped { spellings: spellings.collect(), counts, rows: &column.rows };
        if self.as_labels {
            return self.labels(&cells);
        }
        let about_codes = self.blank_missing_codes(&mut cells);
        if cells.telling().next().is_none() {
            return cells.spread(Kind::Number, &[]);
        }
        let mut column = Self::booleans(&cells)
            .or_else(|| self.moments(&cells))
            .unwrap_or_else(|| self.numbers_or_labels(&cells, place));
        column.warnings.extend(about_codes);
        column
    }

    fn blank_missing_codes(&self, cells: &mut Untyped) -> Option<Warning> {
        let codes: Vec<usize> =
            (0..cells.spellings.len()).filter(|&at| is_missing_code(&cells.spellings[at])).collect();
        let others = || cells.telling().map(|(_, cell)| cell).filter(|cell| !is_missing_code(cell));
        // Among the extensions of files, `.c` is one more.
        let is_extension =
            |cell: &str| cell.strip_prefix('.').is_some_and(|rest| rest.starts_with(char::is_alphabetic));
        if codes.is_empty() || others().next().is_none() || others().any(is_extension) {
            return None;
        }
        let mut spelled: Vec<Cow<str>> = codes.iter().map(|&at| std::mem::take(&mut cells.spellings[at])).collect();
        spelled.sort_unstable();
        let (spelled, count) = (some_of(&spelled), counted(cells.n_rows(&codes), "cell"));
        let problem =
            format!("has {spelled} in {count}, read as Stata's codes for a missing value; --categorical keeps them");
        Some(self.warning("missing-code", problem))
    }

    fn booleans(cells: &Untyped) -> Option<Column> {
        let (mut values, mut labels) = (vec![f64::NAN; cells.spellings.len()], [const { String::new() }; 2]);
        for (index, cell) in cells.telling() {
            let truth = usize::from(truth_value(cell)?);
            let (label, known) = (cell.to_ascii_lowercase(), &labels[truth]);
            // `t` beside `y`, or `f` beside `n`, are codes for something else.
            if known.len() == 1 && label.len() == 1 && *known != label {
                return None;
            }
            (values[index], labels[truth]) = (truth as f64, label.max(known.clone()));
        }
        Some(Column { labels: labels.into(), ..cells.spread(Kind::Boolean, &values) })
    }

    /// Dates, or times of day as numbers of seconds.
    fn moments(&self, cells: &Untyped) -> Option<Column> {
        let sample: Vec<&str> = cells.telling().take(20).map(|(_, cell)| cell).collect();
        let all: Vec<&str> = cells.spellings.iter().map(AsRef::as_ref).collect();
        let read = if 2 * sample.iter().filter(|cell| date::is_date(cell)).count() > sample.len() {
            date::read_all(&all, self.clock, self.day_first)
        } else if cells.telling().all(|(_, cell)| date::time_of_day(cell).is_some()) {
            Column::of(Kind::Number, all.iter().map(|cell| date::time_of_day(cell).unwrap_or(f64::NAN)).collect())
        } else {
            return None;
        };
        let (unread, moments) = cells.partition(&read.values);
        (cells.n_rows(&moments) >= 3 * cells.n_rows(&unread))
            .then(|| Column { values: cells.spread(read.kind, &read.values).values, ..read })
    }

    fn numbers_or_labels(&self, cells: &Untyped, place: &dyn Fn(usize) -> String) -> Column {
        let texts = cells.without_unit();
        let hints = decimal_hints(self.dialect, self.options);
        let settled = hints.settle(&texts);
        let decimal = settled.unwrap_or(hints.likely);
        let mut values: Vec<f64> = texts.iter().map(|text| number::read(text, decimal).unwrap_or(f64::NAN)).collect();
        let limits = read_limits(&texts, &mut values, decimal);

        let (words, numbers) = cells.partition(&values);
        let (n_words, n_numbers) = (cells.n_rows(&words), cells.n_rows(&numbers));
        let few_words = n_numbers >= 3 && n_words <= (n_numbers / ROWS_PER_STRAY).max(1);
        let too_varied_for_labels = numbers.len() > MOST_CODES && (words.len() <= 5 || n_words * 9 <= n_numbers);
        let are_numbers = n_words == 0 || few_words || too_varied_for_labels;
        if are_numbers && (cells.are_keys(&numbers, &values) || cells.are_padded_codes(&numbers)) {
            return self.labels(&cells.without_markers());
        }

        let mut column = if are_numbers { cells.spread(Kind::Number, &values) } else { self.labels(cells) };
        let first_word = cells.rows.iter().position(|&index| words.binary_search(&(index as usize)).is_ok());
        if let Some(row) = first_word
            && (are_numbers || (numbers.len() > MOST_CODES && n_numbers >= 4 * n_words))
        {
            let outcome = if are_numbers {
                "they count as missing; --missing accepts them, --categorical keeps them"
            } else {
                "it is read as text; --missing names words that mean no value"
            };
            let (count, first) = (counted(n_words, "cell"), quoted(&cells.spellings[cells.rows[row] as usize]));
            let problem = format!("holds numbers but has words in {count}, first {first} on {}; {outcome}", place(row));
            column.warnings.push(self.warning("stray-words", problem));
        }
        if let Some(first) = limits.iter().map(|&index| &cells.spellings[index]).min()
            && are_numbers
        {
            let (first, count) = (quoted(first), counted(cells.n_rows(&limits), "cell"));
            let problem = format!(
                "has limits such as {first} in {count}, read as numbers just beyond the limit; --missing makes them missing"
            );
            column.warnings.push(self.warning("detection-limit", problem));
        }
        if let Some(text) = texts.iter().find(|text| are_numbers && settled.is_none() && number::is_ambiguous(text)) {
            let (spelled, value) = (quoted(text), number::read(text, decimal).unwrap_or_default());
            let problem = format!(
                "has {spelled}, read as {value}, and no cell shows which mark is the decimal one; --decimal settles it"
            );
            column.warnings.push(self.warning("ambiguous-decimal", problem));
        }
        column
    }

    fn labels(&self, cells: &Untyped) -> Column {
        let fold = |cell: &Cow<str>| if self.options.ignore_case { cell.to_lowercase() } else { cell.to_string() };
        let mut spelled: Vec<(String, usize)> =
            cells.spellings.iter().map(fold).zip(0..).filter(|(cell, _)| !cell.is_empty()).collect();
        spelled.sort_unstable();
        let (mut labels, mut values) = (Vec::<String>::new(), vec![f64::NAN; cells.spellings.len()]);
        for (label, index) in spelled {
            if labels.last() != Some(&label) {
                labels.push(label);
            }
            values[index] = (labels.len() - 1) as f64;
        }
        let mut column = cells.spread(Kind::Text, &values);
        let mut seen = foldhash::HashMap::default();
        if let Some((one, other)) =
            labels.iter().take(1000).find_map(|label| Some((seen.insert(label.to_lowercase(), label)?, label)))
        {
            let (one, other) = (quoted(one), quoted(other));
            let problem = format!("has both {one} and {other}, read as two labels; --ignore-case makes them one");
            column.warnings.push(self.warning("ambiguous-case", problem));
        }
        Column { labels, ..column }
    }
}

/// Gives cells such as `<0.5` their values, and returns their positions. With no number beside them they are labels.
fn read_limits(texts: &[&str], values: &mut [f64], decimal: Decimal) -> Vec<usize> {
    let mut limits = Vec::new();
    if values.iter().any(|value| !value.is_nan()) {
        for (index, text) in texts.iter().enumerate() {
            if let Some(value) = number::read_limit(text, decimal) {
                values[index] = value;
                limits.push(index);
            }
        }
    }
    limits
}
