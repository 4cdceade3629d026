//! What other programs call.

mod error;
mod linfa;

pub use self::linfa::{FittedSelector, TargetElement};
pub use error::Error;

use crate::control::Control;
use crate::describe::inspect::{self, Inspection};
use crate::diagnostic::quoted;
use crate::option::Options;
use crate::plan::Plan;
use crate::result::Selection;
use crate::settings::{Settings, files};
use crate::stats::product;
use crate::table::names::Lookup;
use crate::table::{Kind, ReadOptions, Table};
use anyhow::{Context, ensure};
use polars::prelude::{Column, DataFrame, Series};
use std::path::Path;

/// Selects columns of `table`.
///
/// A run that `control` cuts short is no error: the result holds the best so far, and `stop.complete` is false.
pub fn select(table: &Table, settings: &Settings, control: &Control) -> Result<Selection, Error> {
    Ok(crate::run::run(table, &Plan::new(settings)?, control)?)
}

/// Says how each column of `table` is read, and what it would be used for.
pub fn inspect(table: &Table, settings: &Settings, control: &Control) -> Result<Inspection, Error> {
    settings.check()?;
    Ok(inspect::inspect(table, settings, control)?)
}

impl Table {
    /// Reads a file in any format that the command line reads.
    pub fn read(path: impl AsRef<Path>, options: &ReadOptions, control: &Control) -> Result<Self, Error> {
        options.check()?;
        Ok(Self::open(path.as_ref(), options, control)?)
    }

    /// The columns of `features`, and then `target`, which as the last column is the default target.
    pub fn from_frame_and_target(features: DataFrame, target: Series) -> Result<Self, Error> {
        let target = if target.name().is_empty() { target.with_name("target".into()) } else { target };
        if target.len() != features.height() {
            let message = format!("the target has {} rows, and the features have {}", target.len(), features.height());
            return Err(Error::Data(message));
        }
        Ok(Self::from_frame(features.hstack(&[target.into()]).context("the target's name is taken")?))
    }
}

impl Selection {
    /// Opens a result in any released format.
    pub fn from_json(text: &str) -> Result<Self, Error> {
        Ok(files::parse_result(text)?)
    }

    /// The JSON that the command line writes.
    pub fn to_json(&self) -> String {
        crate::render::json(self)
    }

    /// The report, as one self-contained page.
    pub fn to_html(&self) -> String {
        crate::render::html(self)
    }

    /// The selected columns of any frame that has them, in the order of `selected`, with products rebuilt.
    pub fn transform(&self, frame: &DataFrame) -> Result<DataFrame, Error> {
        let table = Table::from_frame(frame.clone());
        let lookup = Lookup::new(table.names());
        let find = |name: &str| lookup.get(name).with_context(|| lookup.explain_miss(name));
        let column = |name: &String| {
            let Some(product) = self.products.iter().find(|product| product.name == *name) else {
                return Ok(frame.columns()[find(name)?].clone());
            };
            let [a, b] =
                [table.column(find(&product.factors[0])?, false)?, table.column(find(&product.factors[1])?, false)?];
            ensure!(
                a.kind == Kind::Number && b.kind == Kind::Number,
                "a factor of {} does not hold numbers",
                quoted(name)
            );
            let values = product::apply([&a.values, &b.values], product.centres).into_iter();
            Ok(Column::new(name.into(), values.map(|value| (!value.is_nan()).then_some(value)).collect::<Vec<_>>()))
        };
        let columns = self.selected.iter().map(column).collect::<anyhow::Result<_>>()?;
        Ok(DataFrame::new(frame.height(), columns).map_err(anyhow::Error::from)?)
    }
}
