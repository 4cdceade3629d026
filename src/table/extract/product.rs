//! Rebuilds a product of two columns, in the same way for every pair of formats.

use crate::diagnostic::{Warning, counted, quoted};
use crate::table::column::{Column, Kind};
use crate::table::missing::Markers;
use crate::table::number::{self, DecimalHints};
use crate::table::spelling::{is_missing_code, is_missing_marker, tidy};
use crate::table::{date, frame};
use anyhow::{Result, ensure};
use polars::prelude::{Float64Chunked, Series};
use std::borrow::Cow;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Stands for a cell that holds no number. Like an infinite one, it is counted and then missing.
const UNREAD: f64 = f64::INFINITY;

pub struct Factor {
    column: usize,
    markers: Markers,
    /// The cells so far that held a number.
    n_numbers: AtomicUsize,
    /// Those that held neither a finite number nor a mark for a missing one.
    n_unread: AtomicUsize,
}

impl Factor {
    pub fn new(column: usize, markers: Markers) -> Self {
        Self { column, markers, n_numbers: AtomicUsize::new(0), n_unread: AtomicUsize::new(0) }
    }

    fn values(&self, series: &Series, decimal: DecimalHints) -> Result<Vec<f64>> {
        let values = if frame::is_text(series.dtype()) {
            let texts = frame::texts(series)?;
            self.read_text(&texts.iter().map(|cell| tidy(cell.unwrap_or_default())).collect::<Vec<_>>(), decimal)
        } else {
            frame::amounts(series, &self.markers)?.unwrap_or_else(|| vec![UNREAD; series.len()])
        };
        let mut column = Column::of(Kind::Number, values);
        column.blank(&self.markers.numbers);
        self.n_unread.fetch_add(column.blank(&[UNREAD, f64::NEG_INFINITY]), Ordering::Relaxed);
        self.n_numbers.fetch_add(column.values.iter().filter(|value| !value.is_nan()).count(), Ordering::Relaxed);
        Ok(column.values)
    }

    fn read_text(&self, cells: &[Cow<str>], hints: DecimalHints) -> Vec<f64> {
        let bare: Vec<&str> = cells.iter().map(|cell| number::without_unit(cell)).collect();
        let decimal = hints.settle(&bare).unwrap_or(hints.likely);
        let value = |(cell, bare): (&Cow<str>, &str)| {
            if cell.is_empty() || is_missing_marker(cell) || is_missing_code(cell) || self.markers.has_word(cell) {
                return f64::NAN;
            }
            let value = number::read(bare, decimal).or_else(|| number::read_limit(bare, decimal));
            value.or_else(|| date::time_of_day(cell)).unwrap_or(UNREAD)
        };
        cells.iter().zip(bare).map(value).collect()
    }
}

pub struct Product {
    pub name: String,
    pub factors: [Factor; 2],
    pub centres: [f64; 2],
    pub decimal: DecimalHints,
}

impl Product {
    /// The product for one batch of rows, of which `read` gives any column.
    pub fn of(&self, read: impl Fn(usize) -> Result<Series>) -> Result<Float64Chunked> {
        let [a, b] = self.factors.each_ref().map(|factor| factor.values(&read(factor.column)?, self.decimal));
        let products = crate::stats::product::apply([&a?, &b?], self.centres);
        Ok(products.into_iter().map(|value| (!value.is_nan()).then_some(value)).collect())
    }

    /// After the last batch, since only a whole column shows whether its words are strays.
    pub fn finish(&self) -> Result<Option<Warning>> {
        let (name, mut n_unread) = (quoted(&self.name), 0);
        for factor in &self.factors {
            let unread = factor.n_unread.load(Ordering::Relaxed);
            ensure!(
                unread == 0 || factor.n_numbers.load(Ordering::Relaxed) > 0,
                "a factor of {name} does not hold numbers"
            );
            n_unread += unread;
        }
        let count = counted(n_unread, "cell");
        let message = format!("the factors of {name} hold no finite number in {count}, so it is empty in those rows");
        Ok((n_unread > 0).then(|| Warning::new("stray-words", message)))
    }
}
