//! What to write, and where a table has it.

use super::date_part::Rebuilder;
use super::product::{Factor, Product};
use crate::diagnostic::Warning;
use crate::table::calendar::DatePart;
use crate::table::dialect::{Dialect, decimal_hints};
use crate::table::missing::Declared;
use crate::table::names::{self, Lookup};
use crate::table::number::{Decimal, DecimalHints};
use crate::table::options::ReadOptions;
use anyhow::{Context, Result};
use polars::prelude::{DataFrame, IntoColumn, IntoSeries, Series};

/// A column to write, by its name.
#[derive(Clone, PartialEq)]
pub enum Field {
    Copy(String),
    /// The product of two columns, each less its centre.
    Product {
        name: String,
        factors: [String; 2],
        centres: [f64; 2],
        /// For each factor, the numbers that stood for no value when the product was chosen.
        sentinels: [Vec<f64>; 2],
    },
    DatePart(DatePart),
}

#[derive(Clone)]
pub struct Extract {
    pub fields: Vec<Field>,
    /// Written after the fields if the table has them: the targets, and then their events, exposures and weights.
    pub target: Vec<String>,
    pub beside_target: Vec<String>,
    /// COLS, written last.
    pub also: Vec<String>,
    /// The `--missing` under which the fields were chosen.
    pub missing: Vec<String>,
    /// The `--decimal` under which they were chosen. It holds where the new table does not show its own.
    pub decimal: Option<Decimal>,
}

pub enum Source {
    Column(usize),
    Made(Box<Made>),
}

/// A column that is made from others.
pub enum Made {
    Product(Product),
    DatePart(Rebuilder),
}

impl Made {
    /// For one batch of rows, of which `read` gives any column.
    pub fn of(&self, read: impl Fn(usize) -> Result<Series>) -> Result<Series> {
        Ok(match self {
            Self::Product(product) => product.of(read)?.into_series(),
            Self::DatePart(part) => part.of(&read(part.column)?)?.into_series(),
        })
    }
}

/// The output's columns, found in one table.
pub struct Layout {
    pub titles: Vec<String>,
    pub sources: Vec<Source>,
    pub missing: Declared,
    pub decimal: DecimalHints,
    renamed: Vec<Warning>,
}

impl Extract {
    /// The columns of a frame in memory.
    pub fn of_frame(&self, frame: &DataFrame) -> Result<DataFrame> {
        let names = frame.get_column_names().into_iter().map(ToString::to_string).collect();
        let layout = self.locate(names, None, &ReadOptions::default())?;
        let taken = layout.take(|column| Ok(frame.columns()[column].as_materialized_series().clone()))?;
        layout.finish().map(|_| taken)
    }

    /// Each output column's title and, for a copy, its position among `names`.
    #[cfg(feature = "python")]
    pub fn positions(&self, names: Vec<String>) -> Result<Vec<(String, Option<usize>)>> {
        let Layout { titles, sources, .. } = self.locate(names, None, &ReadOptions::default())?;
        Ok(titles.into_iter().zip(sources.iter().map(Source::column)).collect())
    }

    /// The names that the table is known to have.
    pub fn names(&self) -> Vec<String> {
        let columns = |field: &Field| match field {
            Field::Copy(name) => vec![name.clone()],
            Field::Product { factors, .. } => factors.to_vec(),
            Field::DatePart(part) => vec![part.date.clone()],
        };
        self.fields.iter().flat_map(columns).collect()
    }

    /// Fails on a column that `names` lacks.
    pub(super) fn locate(
        &self,
        names: Vec<String>,
        dialect: Option<&Dialect>,
        options: &ReadOptions,
    ) -> Result<Layout> {
        let (names, renamed) = names::distinct(names);
        let lookup = Lookup::new(&names);
        // The new table need not have every column that had markers of its own.
        let applies = |item: &&String| Declared::new(std::slice::from_ref(item), &names).is_ok();
        let markers: Vec<String> = self.missing.iter().filter(applies).chain(&options.missing).cloned().collect();
        let missing = Declared::new(&markers, &names)?;
        let mut decimal = decimal_hints(dialect, options);
        decimal.usual = decimal.usual.or(self.decimal);
        let find = |name: &String| {
            lookup.get(name).with_context(|| format!("a selected column is missing: {}", lookup.explain_miss(name)))
        };
        let (mut sources, mut titles) = (Vec::new(), Vec::new());
        for field in &self.fields {
            let (Field::Copy(title)
            | Field::Product { name: title, .. }
            | Field::DatePart(DatePart { name: title, .. })) = field;
            titles.push(title.clone());
            sources.push(match field {
                Field::Copy(name) => Source::Column(find(name)?),
                Field::Product { name, factors, centres, sentinels } => {
                    let factor = |at: usize| {
                        let column = find(&factors[at])?;
                        let mut markers = missing.of(column).clone();
                        markers.numbers.extend(&sentinels[at]);
                        anyhow::Ok(Factor::new(column, markers))
                    };
                    let factors = [factor(0)?, factor(1)?];
                    Source::Made(
                        Made::Product(Product { name: name.clone(), factors, centres: *centres, decimal }).into(),
                    )
                }
                // A table that `apply` has written has the part, and may not have the date.
                Field::DatePart(part) if lookup.get(&part.date).is_none() && lookup.get(title).is_some() => {
                    Source::Column(find(title)?)
                }
                Field::DatePart(part) => {
                    let column = find(&part.date)?;
                    Source::Made(
                        Made::DatePart(Rebuilder::new(part.clone(), column, missing.of(column).clone())).into(),
                    )
                }
            });
        }
        let target = self.target.iter().chain(&self.beside_target).filter_map(|name| Some((lookup.get(name)?, name)));
        let also = lookup.all("--also", &self.also)?;
        let mut written: foldhash::HashSet<usize> = sources.iter().filter_map(Source::column).collect();
        for (column, title) in target.chain(also.iter().map(|found| (found.column, &names[found.column]))) {
            if written.insert(column) {
                sources.push(Source::Column(column));
                titles.push(title.clone());
            }
        }
        Ok(Layout { titles, sources, missing, decimal, renamed })
    }
}

impl Source {
    pub fn column(&self) -> Option<usize> {
        if let Self::Column(column) = self { Some(*column) } else { None }
    }
}

impl Layout {
    /// The output for one batch of rows, of which `read` gives any column.
    pub fn take(&self, read: impl Fn(usize) -> Result<Series>) -> Result<DataFrame> {
        let series = |source: &Source| match source {
            Source::Column(column) => read(*column),
            Source::Made(made) => made.of(&read),
        };
        self.frame(self.sources.iter().map(series).collect::<Result<_>>()?)
    }

    /// `columns`, one for each source, under their titles.
    pub fn frame(&self, columns: Vec<Series>) -> Result<DataFrame> {
        let named = columns.into_iter().zip(&self.titles).map(|(series, title)| series.with_name(title.into()));
        Ok(DataFrame::new_infer_height(named.map(IntoColumn::into_column).collect())?)
    }

    /// What there is to say once all rows are written.
    pub fn finish(&self) -> Result<Vec<Warning>> {
        let mut warnings = self.renamed.clone();
        for source in &self.sources {
            let Source::Made(made) = source else { continue };
            warnings.extend(match &**made {
                Made::Product(product) => product.finish()?,
                Made::DatePart(part) => part.finish()?,
            });
        }
        Ok(warnings)
    }
}
