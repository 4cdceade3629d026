//! Rebuilds a part of a date, in the same way for every pair of formats.

use crate::diagnostic::{Warning, counted, quoted};
use crate::table::calendar::DatePart;
use crate::table::column::{Column, Kind};
use crate::table::date::{self, Clock};
use crate::table::frame;
use crate::table::missing::Markers;
use crate::table::spelling::{is_missing_marker, tidy};
use anyhow::{Result, ensure};
use polars::prelude::{DataType, Int64Chunked, Series};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

pub struct Rebuilder {
    about: DatePart,
    pub column: usize,
    markers: Markers,
    /// The order of day and month in the first batch that has one.
    day_first: OnceLock<bool>,
    /// The cells so far that held a date, and those that held neither that nor a mark for a missing one.
    n_dates: AtomicUsize,
    n_unread: AtomicUsize,
}

impl Rebuilder {
    pub fn new(about: DatePart, column: usize, markers: Markers) -> Self {
        Self { about, column, markers, day_first: OnceLock::new(), n_dates: 0.into(), n_unread: 0.into() }
    }

    /// For one batch of the dates.
    pub fn of(&self, series: &Series) -> Result<Int64Chunked> {
        let moments = match series.dtype() {
            DataType::Date | DataType::Datetime(..) => frame::moments(series, Clock::Local)?,
            _ => self.read_text(series)?,
        };
        self.n_dates.fetch_add(moments.iter().filter(|moment| !moment.is_nan()).count(), Ordering::Relaxed);
        Ok(moments.into_iter().map(|moment| self.about.part.of(moment).map(i64::from)).collect())
    }

    fn read_text(&self, series: &Series) -> Result<Vec<f64>> {
        let (texts, name) = (frame::texts(series)?, quoted(&self.about.date));
        let cells: Vec<_> = texts.iter().map(|cell| tidy(cell.unwrap_or_default())).collect();
        let is_missing = |cell: &str| {
            let is_marked_number = || cell.parse().is_ok_and(|number| self.markers.numbers.contains(&number));
            cell.is_empty() || is_missing_marker(cell) || self.markers.has_word(cell) || is_marked_number()
        };
        let rows: Vec<usize> = (0..cells.len()).filter(|&row| !is_missing(&cells[row])).collect();
        let present: Vec<&str> = rows.iter().map(|&row| &*cells[row]).collect();
        let numbers: Vec<f64> = present.iter().map(|cell| cell.parse().unwrap_or(f64::NAN)).collect();
        let dates = match date::decoder(&numbers).filter(|_| numbers.iter().any(|number| !number.is_nan())) {
            Some(decode) => {
                Column::of(Kind::Date, numbers.into_iter().map(|number| decode(number).unwrap_or(f64::NAN)).collect())
            }
            None => date::read_all(&present, Clock::Local, self.about.day_first),
        };
        let keeps_order = dates.day_first.is_none_or(|now| now == *self.day_first.get_or_init(|| now));
        ensure!(
            !dates.ambiguous_dates && keeps_order,
            "it is not clear whether the day or the month comes first in {name}; write its dates as 2024-01-31"
        );
        self.n_unread.fetch_add(dates.values.iter().filter(|moment| moment.is_nan()).count(), Ordering::Relaxed);
        let mut moments = vec![f64::NAN; cells.len()];
        rows.into_iter().zip(dates.values).for_each(|(row, moment)| moments[row] = moment);
        Ok(moments)
    }

    /// After the last batch, since only a whole column shows whether its words are strays.
    pub fn finish(&self) -> Result<Option<Warning>> {
        let (date, name, n_unread) =
            (quoted(&self.about.date), quoted(&self.about.name), self.n_unread.load(Ordering::Relaxed));
        ensure!(
            n_unread == 0 || self.n_dates.load(Ordering::Relaxed) > 0,
            "{date} does not hold dates, which {name} is made from"
        );
        let message =
            format!("{date} holds no date in {}, so {name} is empty in those rows", counted(n_unread, "cell"));
        Ok((n_unread > 0).then(|| Warning::new("stray-words", message)))
    }
}
