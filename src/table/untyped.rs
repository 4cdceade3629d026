//! A column of text cells that has no type yet, held as its distinct spellings.

use super::column::{Column, Kind};
use super::number;
use super::spelling::is_missing_marker;
use std::borrow::Cow;

/// An odd spelling in at most one of this many rows is a slip, and does not decide the column's type.
pub const ROWS_PER_STRAY: usize = 50;

/// A column as its distinct spellings, and each row's position among them.
#[derive(Default)]
pub struct Spellings {
    pub distinct: Vec<String>,
    pub rows: Vec<u32>,
}

/// In [`Spellings::rows`], a cell with nothing in it.
pub const ABSENT: u32 = u32::MAX;

/// A column on its way to a type. An empty spelling is a missing cell.
pub struct Untyped<'a> {
    pub spellings: Vec<Cow<'a, str>>,
    pub counts: Vec<usize>,
    pub rows: &'a [u32],
}

impl Untyped<'_> {
    /// The spellings that say something, with their positions.
    pub fn telling(&self) -> impl Iterator<Item = (usize, &str)> + Clone {
        self.spellings
            .iter()
            .map(AsRef::as_ref)
            .enumerate()
            .filter(|(_, cell)| !cell.is_empty() && !is_missing_marker(cell))
    }

    /// The positions of the telling spellings that have no value, and of those that have one.
    pub fn partition(&self, values: &[f64]) -> (Vec<usize>, Vec<usize>) {
        self.telling().map(|(index, _)| index).partition(|&index| values[index].is_nan())
    }

    pub fn n_rows(&self, spellings: &[usize]) -> usize {
        spellings.iter().map(|&index| self.counts[index]).sum()
    }

    /// Each spelling less the unit that all of them have. One that cannot be a number is empty, which saves trying it.
    pub fn without_unit(&self) -> Vec<&str> {
        let mut units = self.telling().map(|(_, cell)| number::split_unit(cell).map(|(_, unit)| unit));
        let unit = units.next().flatten().filter(|&unit| units.all(|other| other == Some(unit))).unwrap_or_default();
        let is_word = |cell: &str| {
            cell.starts_with(char::is_alphabetic)
                && !cell.get(..3).is_some_and(|start| start.eq_ignore_ascii_case("inf"))
        };
        let cells = self.spellings.iter();
        cells.map(|cell| if is_word(cell) { "" } else { cell.strip_suffix(unit).unwrap_or(cell).trim_end() }).collect()
    }

    pub fn without_markers(&self) -> Untyped<'_> {
        let spellings =
            self.spellings.iter().map(|cell| if is_missing_marker(cell) { "" } else { cell.as_ref() }.into());
        Untyped { spellings: spellings.collect(), counts: self.counts.clone(), rows: self.rows }
    }

    /// Whether `numbers` are all too long for a double, or so many are that doubles would merge half of them.
    pub fn are_keys(&self, numbers: &[usize], values: &[f64]) -> bool {
        let n_long = numbers.iter().filter(|&&index| number::is_long_key(self.spellings[index].as_bytes())).count();
        let n_doubles = || numbers.iter().map(|&index| values[index].to_bits()).collect::<foldhash::HashSet<_>>().len();
        n_long == numbers.len() || (n_long > 0 && 2 * n_doubles() <= numbers.len())
    }

    /// Whether `numbers` are digits with leading zeros, as postal codes are.
    pub fn are_padded_codes(&self, numbers: &[usize]) -> bool {
        let spelled = |index: usize| self.spellings[index].as_bytes();
        let padded: Vec<usize> = numbers.iter().copied().filter(|&index| number::is_padded(spelled(index))).collect();
        let Some(&first) = padded.first() else { return false };
        let one_width = numbers.iter().all(|&index| spelled(index).len() == spelled(first).len());
        numbers.iter().all(|&index| spelled(index).iter().all(u8::is_ascii_digit))
            && (one_width || self.n_rows(&padded) > (self.n_rows(numbers) / ROWS_PER_STRAY).max(1))
    }

    pub fn spread(&self, kind: Kind, values: &[f64]) -> Column {
        let value = |&index: &u32| values.get(index as usize).copied().unwrap_or(f64::NAN);
        Column::of(kind, self.rows.iter().map(value).collect())
    }
}
