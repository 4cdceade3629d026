//! The rules that give a column of text cells its type. They serve delimited text and Parquet strings alike.

use super::column::{Column, Kind};
use super::number::{self, Decimal};
use super::spelling::{is_missing_marker, tidy, truth_value};
use super::{date, dialect::Dialect, names, options::ReadOptions};
use crate::diagnostic::{Warning, counted, quoted};
use crate::kernel::simd;
use std::borrow::Cow;

/// A column as its distinct spellings, and each row's position among them.
#[derive(Default)]
pub struct Spellings {
    pub distinct: Vec<String>,
    pub rows: Vec<u32>,
}

/// In [`Spellings::rows`], a cell with nothing in it.
pub const ABSENT: u32 = u32::MAX;

/// Up to this many distinct numbers may be a scale or a set of codes, in which a word is one more level.
const MOST_CODES: usize = 20;

pub struct Rules<'a> {
    name: &'a str,
    options: &'a ReadOptions,
    dialect: Option<&'a Dialect>,
    as_labels: bool,
}

/// A column on its way to a type. An empty spelling is a missing cell.
struct Untyped<'a> {
    spellings: Vec<Cow<'a, str>>,
    counts: Vec<usize>,
    rows: &'a [u32],
}

impl Untyped<'_> {
    /// The spellings that say something, with their positions.
    fn telling(&self) -> impl Iterator<Item = (usize, &str)> + Clone {
        self.spellings
            .iter()
            .map(AsRef::as_ref)
            .enumerate()
            .filter(|(_, cell)| !cell.is_empty() && !is_missing_marker(cell))
    }

    /// The positions of the telling spellings that have no value, and of those that have one.
    fn partition(&self, values: &[f64]) -> (Vec<usize>, Vec<usize>) {
        self.telling().map(|(index, _)| index).partition(|&index| values[index].is_nan())
    }

    fn n_rows(&self, spellings: &[usize]) -> usize {
        spellings.iter().map(|&index| self.counts[index]).sum()
    }

    fn spread(&self, kind: Kind, values: &[f64]) -> Column {
        let value = |&index: &u32| values.get(index as usize).copied().unwrap_or(f64::NAN);
        Column::of(kind, self.rows.iter().map(value).collect())
    }
}

impl<'a> Rules<'a> {
    pub fn new(name: &'a str, options: &'a ReadOptions, dialect: Option<&'a Dialect>, as_labels: bool) -> Self {
        Self { name, options, dialect, as_labels }
    }

    /// Whether `cell`, among numbers, leaves the column one of numbers.
    pub fn is_gap(&self, cell: &str) -> bool {
        (!self.as_labels && is_missing_marker(cell)) || self.options.missing.iter().any(|marker| marker == cell)
    }

    fn warning(&self, kind: &str, problem: String) -> Warning {
        Warning::new(kind, format!("column {} {problem}", quoted(self.name)))
    }

    /// `place` names a row in a message.
    pub fn read(&self, column: &Spellings, place: &dyn Fn(usize) -> String) -> Column {
        let mut counts = vec![0; column.distinct.len()];
        column.rows.iter().filter(|&&index| index != ABSENT).for_each(|&index| counts[index as usize] += 1);
        let declared = |cell: &Cow<str>| self.options.missing.iter().any(|marker| marker == cell);
        let spellings =
            column.distinct.iter().map(|cell| Some(tidy(cell)).filter(|cell| !declared(cell)).unwrap_or_default());
        let cells = Untyped { spellings: spellings.collect(), counts, rows: &column.rows };
        if self.as_labels {
            return self.labels(&cells);
        }
        if cells.telling().next().is_none() {
            return cells.spread(Kind::Number, &[]);
        }
        Self::booleans(&cells)
            .or_else(|| Self::moments(&cells))
            .unwrap_or_else(|| self.numbers_or_labels(&cells, place))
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
    fn moments(cells: &Untyped) -> Option<Column> {
        let sample: Vec<&str> = cells.telling().take(20).map(|(_, cell)| cell).collect();
        let all: Vec<&str> = cells.spellings.iter().map(AsRef::as_ref).collect();
        let read = if 2 * sample.iter().filter(|cell| date::is_date(cell)).count() > sample.len() {
            date::read_all(&all)
        } else if cells.telling().all(|(_, cell)| date::time_of_day(cell).is_some()) {
            Column::of(Kind::Number, all.iter().map(|cell| date::time_of_day(cell).unwrap_or(f64::NAN)).collect())
        } else {
            return None;
        };
        let (unread, moments) = cells.partition(&read.values);
        (cells.n_rows(&moments) >= 3 * cells.n_rows(&unread))
            .then(|| Column { ambiguous_dates: read.ambiguous_dates, ..cells.spread(read.kind, &read.values) })
    }

    fn numbers_or_labels(&self, cells: &Untyped, place: &dyn Fn(usize) -> String) -> Column {
        let mut units = cells.telling().map(|(_, cell)| number::split_unit(cell).map(|(_, unit)| unit));
        let unit = units.next().flatten().filter(|&unit| units.all(|other| other == Some(unit)));
        let bare = |cell: &'_ str| unit.and_then(|unit| cell.strip_suffix(unit)).unwrap_or(cell).trim_end().to_owned();
        let starts_like_one = |cell: &str| {
            !cell.starts_with(char::is_alphabetic)
                || cell.get(..3).is_some_and(|start| start.eq_ignore_ascii_case("inf"))
        };
        let text = |cell: &Cow<str>| if starts_like_one(cell) { bare(cell) } else { String::new() };
        let texts: Vec<String> = cells.spellings.iter().map(text).collect();
        let shown = Decimal::shown_by(texts.iter().step_by(texts.len() / 5000 + 1).map(String::as_str));
        let settled = self.options.decimal.or(shown).or(self.dialect.and_then(|dialect| dialect.decimal));
        let decimal = settled.unwrap_or(self.dialect.map_or(Decimal::Point, Dialect::likely_decimal));
        let values: Vec<f64> = texts.iter().map(|text| number::read(text, decimal).unwrap_or(f64::NAN)).collect();

        let (words, numbers) = cells.partition(&values);
        let (n_words, n_numbers) = (cells.n_rows(&words), cells.n_rows(&numbers));
        let are_keys = numbers.iter().all(|&index| number::is_long_key(texts[index].as_bytes()));
        let few_words = n_numbers >= 3 && n_words <= (n_numbers / 50).max(1);
        let too_varied_for_labels = numbers.len() > MOST_CODES && (words.len() <= 5 || n_words * 9 <= n_numbers);
        let are_numbers = !are_keys && (n_words == 0 || few_words || too_varied_for_labels);

        let mut column = if are_numbers { cells.spread(Kind::Number, &values) } else { self.labels(cells) };
        let first_word = cells.rows.iter().position(|&index| words.binary_search(&(index as usize)).is_ok());
        if let Some(row) =
            first_word.filter(|_| are_numbers || (numbers.len() > MOST_CODES && n_numbers >= 4 * n_words))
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
        if let Some(text) = texts.iter().find(|text| are_numbers && settled.is_none() && number::is_ambiguous(text)) {
            let value = number::read(text, decimal).unwrap_or_default();
            let problem = format!(
                "has {}, read as {value}, and no cell shows which mark is the decimal one; --decimal settles it",
                quoted(text)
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

    /// What holds for numbers from any source: declared gaps, infinities, and dates stored as numbers.
    pub fn finish(&self, mut column: Column) -> Column {
        if column.kind != Kind::Number {
            return column;
        }
        for marker in self.options.missing.iter().filter_map(|marker| number::read(marker, Decimal::Point)) {
            column.values.iter_mut().filter(|value| **value == marker).for_each(|value| *value = f64::NAN);
        }
        if simd().any_infinite(&column.values) {
            let finite: Vec<f64> = column.values.iter().copied().filter(|value| value.is_finite()).collect();
            let extent = simd().extent(&finite);
            let (low, high) = if finite.is_empty() { (0.0, 0.0) } else { (extent.min, extent.max) };
            let beyond = if high > low { high - low } else { high.abs().max(1.0) };
            let n_infinite = column.values.iter().filter(|value| value.is_infinite()).count();
            let (floor, ceiling) = ((low - beyond).max(f64::MIN), (high + beyond).min(f64::MAX));
            column.values.iter_mut().for_each(|value| *value = value.clamp(floor, ceiling));
            let count = counted(n_infinite, "infinite value");
            let problem = format!(
                "has {count}, placed one range beyond its finite values; --missing inf,-inf makes them missing"
            );
            column.warnings.push(self.warning("infinite", problem));
        }
        // Spreadsheet day numbers since 1954, 20240131 and Unix times all lie above this.
        let is_late = |value: &f64| value.is_nan() || *value > 20_000.0;
        if column.values.iter().all(is_late)
            && names::words(self.name).iter().any(|word| ["date", "datetime", "timestamp"].contains(&word.as_str()))
        {
            column.kind = Kind::Date;
        }
        column
    }
}
