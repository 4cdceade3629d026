//! The row of totals with which a spreadsheet may end.

use super::number::{self, Decimal};
use super::records::Slab;
use super::spelling::tidy;
use crate::diagnostic::{Warning, quoted};

/// A sheet shows rounded cells and the sum of the exact ones, so the two agree only to about this share.
const TOLERANCE: f64 = 0.005;

/// A row that starts with `Total` or the like.
pub struct TotalsRow {
    line: usize,
    word: String,
    /// For each column; 0 where the cell holds no number.
    amounts: Vec<f64>,
}

/// What a cell adds to its column's sum. Its encoding may not be known yet, so unknown symbols and units are dropped.
pub fn amount(cell: &[u8], decimal: Decimal) -> f64 {
    if !cell.iter().any(u8::is_ascii_digit) {
        return 0.0;
    }
    let cell = String::from_utf8_lossy(cell).replace(char::REPLACEMENT_CHARACTER, " ");
    number::read(number::without_unit(&tidy(&cell)), decimal).unwrap_or(0.0)
}

/// Adds `more` to `sums`, column by column.
pub fn add(sums: &mut Vec<f64>, more: &[f64]) {
    sums.resize(more.len().max(sums.len()), 0.0);
    sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
}

impl TotalsRow {
    /// The last of `records`, if it starts with such a word and none of the others does.
    pub fn last_of(slab: &Slab, records: &[usize], decimal: Decimal) -> Option<Self> {
        let (&last, others) = records.split_last()?;
        let cells = || slab.fields(last).map(|field| slab.content(field));
        let (column, cell) = cells().enumerate().find(|(_, cell)| !cell.trim_ascii().is_empty())?;
        let word = cell.trim_ascii();
        let bare = word.strip_suffix(b":").unwrap_or(word);
        let is_total =
            ["total", "totals", "grand total", "sum"].iter().any(|total| bare.eq_ignore_ascii_case(total.as_bytes()));
        let has_word = |&record: &usize| {
            slab.fields(record).nth(column).is_some_and(|field| slab.content(field).trim_ascii() == word)
        };
        (is_total && !others.iter().any(has_word)).then(|| Self {
            line: slab.lines[last],
            word: String::from_utf8_lossy(word).into_owned(),
            amounts: cells().map(|cell| amount(&cell, decimal)).collect(),
        })
    }

    /// Whether at least half of its numbers are the `sums` of their columns. The others may be averages or rates.
    pub fn matches(&self, sums: &[f64]) -> bool {
        let numbers = || self.amounts.iter().zip(sums).filter(|(amount, _)| **amount != 0.0);
        let n_sums = numbers().filter(|(amount, sum)| (*amount - *sum).abs() <= TOLERANCE * amount.abs()).count();
        n_sums > 0 && 2 * n_sums >= numbers().count()
    }

    pub fn warning(&self, adds_up: bool) -> Warning {
        let start = format!("line {} starts with {}", self.line, quoted(&self.word));
        if adds_up {
            let message = format!("{start} and sums the rows above, so it is left out; --keep-totals keeps it");
            Warning::new("totals-row", message)
        } else {
            let message =
                format!("{start} but does not sum the rows above, so it is data; --keep-totals confirms that");
            Warning::new("totals-kept", message)
        }
    }
}
