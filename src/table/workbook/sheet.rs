//! A sheet's filled cells, each spelled as text.

use crate::table::number::Decimal;
use crate::table::quoting::spell;
use calamine::{Data, ExcelDateTime};
use chrono::NaiveTime;
use std::ops::Range;

#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    Text,
    /// A number, a date or a boolean.
    Value,
    /// Such as `#DIV/0!`.
    Error,
}

pub struct Cell {
    pub row: u32,
    pub column: u32,
    pub content: Content,
    span: Range<usize>,
}

impl Cell {
    /// Such as `B3`.
    pub fn address(&self) -> String {
        let places = std::iter::successors(Some(self.column), |place| (place / 26).checked_sub(1));
        let letters: Vec<char> = places.map(|place| char::from(b'A' + (place % 26) as u8)).collect();
        format!("{}{}", String::from_iter(letters.iter().rev()), u64::from(self.row) + 1)
    }
}

pub struct Sheet {
    pub name: String,
    /// By row and then column, once [`Self::sort`] has run.
    pub cells: Vec<Cell>,
    text: String,
    decimal: Decimal,
}

impl Sheet {
    /// Numbers are spelled with the `decimal` mark, which is the one that cells of text use.
    pub fn new(name: &str, decimal: Decimal) -> Self {
        Self { name: name.to_owned(), cells: Vec::new(), text: String::new(), decimal }
    }

    pub fn push(&mut self, (row, column): (u32, u32), data: &Data) {
        let number = |value: f64| match self.decimal {
            Decimal::Point => spell(value),
            Decimal::Comma => spell(value).replace('.', ","),
        };
        let (content, text): (_, &str) = match data {
            Data::Empty => return,
            Data::String(text) if text.trim().is_empty() => return,
            Data::String(text) => (Content::Text, text),
            Data::Error(error) => (Content::Error, &error.to_string()),
            Data::Int(value) => (Content::Value, &value.to_string()),
            Data::Float(value) => (Content::Value, &number(*value)),
            Data::Bool(truth) => (Content::Value, &truth.to_string()),
            Data::DateTimeIso(text) => (Content::Value, text),
            Data::DurationIso(text) => (Content::Value, &iso_seconds(text).map_or_else(|| text.clone(), number)),
            Data::DateTime(length) if length.is_duration() => {
                (Content::Value, &number((length.as_f64() * 86_400_000.0).round() / 1000.0))
            }
            Data::DateTime(moment) => {
                (Content::Value, &spell_moment(moment).unwrap_or_else(|| number(moment.as_f64())))
            }
        };
        let start = self.text.len();
        self.text.push_str(text);
        self.cells.push(Cell { row, column, content, span: start..self.text.len() });
    }

    pub fn sort(&mut self) {
        self.cells.sort_by_key(|cell| (cell.row, cell.column));
        self.cells.dedup_by_key(|cell| (cell.row, cell.column));
    }

    pub fn text(&self, cell: &Cell) -> &str {
        &self.text[cell.span.clone()]
    }

    /// The rows that have a cell.
    pub fn rows(&self) -> impl Iterator<Item = &[Cell]> {
        self.cells.chunk_by(|a, b| a.row == b.row)
    }

    pub fn bytes(&self) -> usize {
        size_of::<Cell>() * self.cells.capacity() + self.text.capacity()
    }
}

/// A day, a time of day, or both.
fn spell_moment(cell: &ExcelDateTime) -> Option<String> {
    // Past the year 9999, a date's format is on a plain number by mistake.
    const DAYS: Range<f64> = 0.0..2_958_466.0;
    let moment = DAYS.contains(&cell.as_f64()).then(|| cell.as_datetime())??;
    Some(if cell.as_f64() < 1.0 {
        moment.time().to_string()
    } else if moment.time() == NaiveTime::MIN {
        moment.date().to_string()
    } else {
        moment.to_string()
    })
}

/// ods writes a time as `PT13H30M00S`.
fn iso_seconds(text: &str) -> Option<f64> {
    let (sign, text) = text.strip_prefix('-').map_or((1.0, text), |rest| (-1.0, rest));
    let (days, time) = text.strip_prefix('P')?.split_once('T')?;
    let units = [('D', 86_400.0), ('H', 3600.0), ('M', 60.0), ('S', 1.0)];
    let seconds = |part: &str| {
        units.iter().find_map(|&(unit, seconds)| Some(sign * seconds * part.strip_suffix(unit)?.parse::<f64>().ok()?))
    };
    days.split_inclusive('D').chain(time.split_inclusive(['H', 'M', 'S'])).map(seconds).sum()
}
