//! What other programs call.

pub(crate) mod error;
mod linfa;
mod sparse;

pub use self::linfa::{FittedSelector, TargetElement};
pub use error::Error;
pub use sparse::{Compressed, Major};

use crate::control::Control;
use crate::describe::inspect::{self, Inspection};
use crate::option::Options;
use crate::plan::Plan;
use crate::result::{Product, Selection};
use crate::settings::{Settings, files};
use crate::table::{Extract, Field, ReadOptions, Table};
use anyhow::Context;
use polars::prelude::{DataFrame, Series};
use std::path::Path;

/// Selects columns of `table`.
///
/// A run that `control` cuts short is no error: the result holds the best so far, and `stop.complete` is false.
pub fn select(table: &Table, settings: &Settings, control: &Control) -> Result<Selection, Error> {
    Ok(crate::run::run(table, &Plan::new(settings)?, control)?)
}

/// `result` with a verdict and a sentence for every column of `table`, in its field `explanation`.
///
/// The columns have the roles that they had in the selection. `table` is usually the one that was selected from.
pub fn explain(result: &Selection, table: &Table, control: &Control) -> Result<Selection, Error> {
    Ok(crate::explain::explain(result, table, control)?)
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

    /// The selected columns of any frame that has them, in the order of `selected`, with products and dates' parts rebuilt.
    /// Any covariates of `adjust` follow them.
    pub fn transform(&self, frame: &DataFrame) -> Result<DataFrame, Error> {
        Ok(self.extract().of_frame(frame)?)
    }

    /// The columns of the target's events, exposures and weights.
    pub(crate) fn beside_target(&self) -> Vec<String> {
        let named = ["event", "exposure", "weight"].into_iter().filter_map(|name| self.settings.get(name)?.as_str());
        named.map(str::to_owned).collect()
    }

    /// The selected columns, and what it takes to read them as they were read when they were chosen.
    pub(crate) fn extract(&self) -> Extract {
        let field = |name: &String| match self.products.iter().find(|product| product.name == *name).cloned() {
            Some(Product { name, factors, centres, sentinels }) => {
                Field::Product { name, factors, centres, sentinels: sentinels.unwrap_or_default() }
            }
            None => match self.calendar.iter().find(|part| part.name == *name) {
                Some(part) => Field::DatePart(part.clone()),
                None => Field::Copy(name.clone()),
            },
        };
        let setting = |name: &str| self.settings.get(name).cloned().unwrap_or_default();
        Extract {
            fields: self.selected.iter().chain(&self.adjusted_for).map(field).collect(),
            target: Vec::new(),
            beside_target: Vec::new(),
            also: Vec::new(),
            missing: serde_json::from_value(setting("missing")).unwrap_or_default(),
            decimal: serde_json::from_value(setting("decimal")).ok(),
        }
    }
}
