//! A table with its dates' parts as further columns.

use super::calendar::{DatePart, Part};
use super::column::Kind;
use super::names::Lookup;
use super::store::{Derived, Table};
use crate::diagnostic::quoted;
use anyhow::{Result, ensure};
use rayon::prelude::*;
use strum::VariantArray;

impl Table {
    /// Shares the table's cells. A part that never changes is left out, as is one whose name a column has already.
    /// `is_wanted` says which columns may give parts.
    pub(crate) fn with_calendar(&self, is_wanted: impl Fn(usize) -> bool + Sync) -> Result<Self> {
        let parts_of = |source: usize| {
            let mut parts = self.parts_of(source, None)?;
            let varies = |numbers: &[Option<u16>]| numbers.iter().flatten().min() != numbers.iter().flatten().max();
            parts.retain(|new| varies(&new.numbers) && !self.names.contains(&new.about.name));
            Ok(parts)
        };
        let sources =
            (0..self.names.len()).into_par_iter().filter(|&column| self.may_hold_dates(column) && is_wanted(column));
        Ok(self.with_derived(sources.map(parts_of).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect()))
    }

    /// The table with the same parts of dates as `other` has, as far as it has those dates.
    pub(crate) fn with_calendar_of(&self, other: &Self) -> Result<Self> {
        let (lookup, mut calendar) = (Lookup::new(&self.names), Vec::new());
        for parts in other.calendar.chunk_by(|a, b| a.source == b.source) {
            let DatePart { date, day_first, .. } = &parts[0].about;
            let own = lookup.get(date).map(|source| self.parts_of(source, *day_first)).transpose()?;
            calendar.extend(own.into_iter().flatten().filter(|new| lookup.get(&new.about.name).is_none()));
        }
        Ok(self.with_derived(calendar))
    }

    fn with_derived(&self, calendar: Vec<Derived>) -> Self {
        let mut table = self.clone();
        table.names.extend(calendar.iter().map(|new| new.about.name.clone()));
        table.calendar = calendar.into();
        table
    }

    /// None unless the column holds dates.
    fn parts_of(&self, source: usize, day_first: Option<bool>) -> Result<Vec<Derived>> {
        let (name, dates) = (&self.names[source], self.in_local_time(source, day_first)?);
        ensure!(
            !dates.ambiguous_dates,
            "--calendar: the dates in {} read as well with the day first as with the month first; write them as 2024-01-31, or --exclude them",
            quoted(name)
        );
        let derive = |&part: &Part| Derived {
            about: DatePart { name: format!("{name}.{part}"), date: name.clone(), part, day_first: dates.day_first },
            numbers: dates.values.iter().map(|&seconds| part.of(seconds)).collect(),
            source,
        };
        Ok(if dates.kind == Kind::Date { Part::VARIANTS.iter().map(derive).collect() } else { Vec::new() })
    }

    /// How this column is made, if it is a part of a date.
    pub(crate) fn date_part(&self, column: usize) -> Option<&DatePart> {
        self.derived_at(column).map(|derived| &derived.about)
    }

    /// The column of dates that this one is a part of.
    pub(crate) fn date_of(&self, column: usize) -> Option<usize> {
        self.derived_at(column).map(|derived| derived.source)
    }

    pub(crate) fn with_its_parts(&self, column: usize) -> impl Iterator<Item = usize> {
        let parts = (self.n_stored()..self.names.len()).filter(move |&other| self.date_of(other) == Some(column));
        std::iter::once(column).chain(parts)
    }
}
