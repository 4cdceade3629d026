//! An open table, whichever its format.

use super::calendar::DatePart;
use super::column::{Column, Kind};
use super::date::Clock;
use super::dialect::Dialect;
use super::format::FileFormat;
use super::missing::Declared;
use super::options::ReadOptions;
use super::packed::PackedText;
use super::sparse::{Sparse, SparseColumn};
use super::typing::Rules;
use super::{frame, names, parquet, values};
use crate::diagnostic::{Warning, quoted};
use anyhow::{Context, Result};
use polars::prelude::DataFrame;
use std::ops::Range;
use std::sync::Arc;

/// Where a table's cells stay until a column is asked for.
pub(super) enum Source {
    Text(PackedText),
    Parquet(parquet::Parts),
    Frame(DataFrame),
    Sparse(Sparse),
}

/// Columns of a second table, which follow the table's own.
pub(super) struct Joined {
    pub table: Table,
    pub columns: Vec<usize>,
    /// For each row, its row in the second table.
    pub rows: Vec<Option<u32>>,
    pub is_by_name: bool,
}

pub(super) struct Derived {
    pub about: DatePart,
    /// The column of dates.
    pub source: usize,
    pub numbers: Vec<Option<u16>>,
}

/// Named columns, each decoded and typed when it is asked for, so that no table is ever whole in memory as numbers.
#[derive(Clone)]
pub struct Table {
    pub(super) names: Vec<String>,
    n_rows: usize,
    pub(super) format: FileFormat,
    pub(super) dialect: Option<Dialect>,
    pub(super) warnings: Vec<Warning>,
    options: ReadOptions,
    missing: Declared,
    pub(super) source: Arc<Source>,
    pub(super) joined: Option<Arc<Joined>>,
    /// The parts of dates, which come after all other columns.
    pub(super) calendar: Arc<[Derived]>,
    /// The columns that only name the rows.
    pub(super) index: Vec<usize>,
    /// The columns that the file declares to hold labels, rising.
    pub(super) nominal: Vec<usize>,
}

impl Table {
    pub fn from_frame(frame: DataFrame) -> Self {
        let names = frame.get_column_names().into_iter().map(ToString::to_string).collect();
        Self::new(names, frame.height(), Source::Frame(frame))
    }

    pub(super) fn new(names: Vec<String>, n_rows: usize, source: Source) -> Self {
        let (names, warnings) = names::distinct(names);
        let (options, missing, index, nominal, calendar) = <_>::default();
        let (format, source) = (FileFormat::Arrow, Arc::new(source));
        Self {
            names,
            n_rows,
            format,
            dialect: None,
            warnings,
            options,
            missing,
            source,
            joined: None,
            calendar,
            index,
            nominal,
        }
    }

    pub(crate) fn of_sparse(mut sparse: Sparse) -> Self {
        let (names, nominal) = (std::mem::take(&mut sparse.names), std::mem::take(&mut sparse.nominal));
        let (index, n_rows) = (Vec::from_iter(sparse.query), sparse.matrix.n_rows);
        Self { index, nominal, ..Self::new(names, n_rows, Source::Sparse(sparse)) }
    }

    /// Adds the columns of `other`, which has the same rows.
    pub(crate) fn beside(self, other: Self) -> Self {
        let (columns, rows) = ((0..other.names.len()).collect(), (0..other.n_rows as u32).map(Some).collect());
        self.join(Joined { table: other, columns, rows, is_by_name: false })
    }

    /// Where both tables have a name, the second one's column keeps it.
    pub(super) fn join(mut self, joined: Joined) -> Self {
        let added = joined.columns.iter().map(|&column| joined.table.names[column].clone());
        let (mut names, warnings) = names::distinct(added.chain(self.names).collect());
        names.rotate_left(joined.columns.len());
        self.warnings.extend(warnings.into_iter().map(|warning| {
            let renamed = warning.message.split_once("the later one is ").map_or("", |(_, name)| name);
            Warning::new(
                &warning.kind,
                format!("both tables have a column of one name; the first table's is {renamed}"),
            )
        }));
        Self { names, joined: Some(Arc::new(joined)), ..self }
    }

    pub(super) fn read_with(self, options: &ReadOptions) -> Result<Self> {
        Ok(Self { missing: Declared::new(&options.missing, &self.names)?, options: options.clone(), ..self })
    }

    /// How many columns come before the parts of dates.
    pub(crate) fn n_stored(&self) -> usize {
        self.names.len() - self.calendar.len()
    }

    pub(super) fn derived_at(&self, index: usize) -> Option<&Derived> {
        self.calendar.get(index.checked_sub(self.n_stored())?)
    }

    /// How many columns come before those of a second table.
    fn n_own(&self) -> usize {
        self.n_stored() - self.joined.as_ref().map_or(0, |joined| joined.columns.len())
    }

    /// The second table and its column, if this one comes from there.
    pub(super) fn joined_at(&self, index: usize) -> Option<(&Joined, usize)> {
        let joined = self.joined.as_deref()?;
        Some((joined, *joined.columns.get(index.checked_sub(self.n_own())?)?))
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Whether the header leaves this column without a name, as pandas and R do their index.
    pub(crate) fn is_nameless(&self, index: usize) -> bool {
        let is_positional = |at: usize| self.names.get(at) == Some(&names::positional(at));
        index == 0 && !self.is_sparse() && is_positional(0) && !is_positional(1)
    }

    /// Whether this column only names the rows. pandas' name for it outlives its note where another tool copies the file.
    pub(super) fn is_index(&self, column: usize) -> bool {
        let is_joined_index = self.joined_at(column).is_some_and(|(joined, own)| joined.table.is_index(own));
        is_joined_index || self.index.contains(&column) || self.names[column].starts_with("__index_level_")
    }

    /// The column to predict where none is named: the last that is neither an index, a folder's key nor `taken`.
    pub(crate) fn default_target(&self, taken: &[usize]) -> usize {
        let is_key = |column| {
            column < self.n_own() && matches!(&*self.source, Source::Parquet(parts) if parts.is_partition_key(column))
        };
        let last = self.own_targets().last().unwrap_or(self.n_stored() - 1);
        (0..=last)
            .rfind(|&column| !self.is_index(column) && !is_key(column) && !taken.contains(&column))
            .unwrap_or(last)
    }

    /// The columns of a libsvm file's labels.
    pub(crate) fn own_targets(&self) -> Range<usize> {
        let n_targets = if let Source::Sparse(sparse) = &*self.source { sparse.n_targets } else { 0 };
        self.n_own() - n_targets..self.n_own()
    }

    /// A column's place in the file, from 0. A sparse file's empty columns count, though the table may leave them out.
    pub(crate) fn position(&self, column: usize) -> usize {
        let Source::Sparse(Sparse { positions, .. }) = &*self.source else { return column };
        match (positions.get(column), positions.last()) {
            (Some(&position), _) => position as usize,
            (None, Some(&last)) => last as usize + 1 + column - positions.len(),
            (None, None) => column,
        }
    }

    /// Such as `csv` or `libsvm`. A frame in memory is `arrow`.
    pub fn format(&self) -> &'static str {
        self.format.into()
    }

    pub fn n_rows(&self) -> usize {
        self.n_rows
    }

    /// How delimited text was read.
    pub fn dialect(&self) -> Option<&Dialect> {
        self.dialect.as_ref().filter(|_| self.format == FileFormat::Csv && !self.options.transpose)
    }

    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    pub(crate) fn bytes(&self) -> usize {
        let own = match &*self.source {
            Source::Text(cells) => cells.bytes(),
            Source::Parquet(_) => 0,
            Source::Frame(frame) => frame.estimated_size(),
            Source::Sparse(sparse) => sparse.matrix.bytes(),
        };
        own + self.joined.as_ref().map_or(0, |joined| joined.table.bytes())
    }

    /// A quick look, which rules out most columns of numbers without reading them.
    pub(crate) fn may_hold_dates(&self, index: usize) -> bool {
        if self.derived_at(index).is_some() {
            return false;
        } else if let Some((joined, own)) = self.joined_at(index) {
            return joined.table.may_hold_dates(own);
        }
        let is_numeric = match &*self.source {
            Source::Sparse(sparse) => return sparse.words.contains_key(&index) || !sparse.is_mostly_zero(index),
            Source::Text(cells) => !cells.starts_with_words(index),
            Source::Parquet(parts) => parts.dtype(index).is_numeric(),
            Source::Frame(frame) => frame.columns()[index].dtype().is_numeric(),
        };
        !is_numeric || values::is_named_as_date(&self.names[index])
    }

    /// With `as_labels`, cells that are not all numbers are categories, whatever else they look like.
    #[doc(hidden)]
    pub fn column(&self, index: usize, as_labels: bool) -> Result<Column> {
        match self.derived_at(index) {
            Some(derived) => Ok(derived.about.part.column(&derived.numbers)),
            None => self.stored_column(index, self.rules(index, as_labels)),
        }
    }

    /// A column whose dates, if it holds any, are seconds on the local clock.
    pub(super) fn in_local_time(&self, index: usize, day_first: Option<bool>) -> Result<Column> {
        self.stored_column(index, Rules { clock: Clock::Local, day_first, ..self.rules(index, false) })
    }

    fn stored_column(&self, index: usize, rules: Rules) -> Result<Column> {
        let column = match self.joined_at(index) {
            Some((joined, own)) => joined.table.own_column(own, rules).map(|column| column.take(&joined.rows)),
            None => self.own_column(index, rules),
        };
        let name = || format!("column {}", quoted(&self.names[index]));
        match column {
            Err(error) if error.is::<parquet::Unsupported>() => {
                let warnings = vec![Warning::new("unreadable", format!("{} is left out: {error}", name()))];
                Ok(Column { warnings, ..Column::of(Kind::Nested, vec![f64::NAN; self.n_rows]) })
            }
            column => Ok(Column { is_index: self.is_index(index), ..column.with_context(name)? }),
        }
    }

    /// Whether only the cells that are not zero are held.
    pub(crate) fn is_sparse(&self) -> bool {
        matches!(*self.source, Source::Sparse(_))
    }

    /// `None` unless the column holds numbers or booleans, is mostly zero, and does not name the rows.
    pub(crate) fn sparse_column(&self, index: usize) -> Result<Option<SparseColumn>> {
        Ok(match &*self.source {
            _ if self.is_index(index) || self.is_nameless(index) => None,
            Source::Sparse(sparse) if index < sparse.matrix.n_columns() => {
                sparse.sparse_column(index, &self.rules(index, false))
            }
            _ => SparseColumn::of_dense(self.column(index, false)?),
        })
    }

    /// The column that says which query each row of a libsvm file belongs to.
    pub(crate) fn query(&self) -> Option<usize> {
        if let Source::Sparse(sparse) = &*self.source { sparse.query } else { None }
    }

    fn rules(&self, index: usize, as_labels: bool) -> Rules<'_> {
        Rules {
            name: &self.names[index],
            options: &self.options,
            markers: self.missing.of(index),
            dialect: None,
            as_labels,
            clock: Clock::Utc,
            day_first: None,
        }
    }

    /// One of the table's own columns.
    fn own_column(&self, index: usize, rules: Rules) -> Result<Column> {
        let is_nominal = self.nominal.binary_search(&index).is_ok();
        let rules = Rules { dialect: self.dialect.as_ref(), as_labels: rules.as_labels || is_nominal, ..rules };
        let column = match &*self.source {
            Source::Text(cells) => cells.column(index, &rules),
            Source::Parquet(parts) => parts.column(index, &rules)?,
            Source::Frame(frame) => frame::typed(frame.columns()[index].as_materialized_series(), &rules)?,
            Source::Sparse(sparse) => sparse.column(index, &rules),
        };
        let column = values::settle(column, &rules);
        Ok(if is_nominal { column.into_categories() } else { column })
    }
}
