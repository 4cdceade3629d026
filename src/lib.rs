//! Picks the columns of a table that are worth keeping, and says how well the choice holds on new rows.
//!
//! ```
//! use fsel::{Control, Settings, Table};
//! use polars::df;
//!
//! let hours: Vec<f64> = (0..200).map(|row| f64::from(row * 37 % 100) / 10.0).collect();
//! let frame = df! {
//!     "shoe_size" => (0..200).map(|row| f64::from(36 + row % 7)).collect::<Vec<_>>(),
//!     "hours" => &hours,
//!     "passed" => hours.iter().map(|&hours| hours > 4.0).collect::<Vec<_>>(),
//! }?;
//! let settings = Settings { criterion: Some("cmim".into()), ..Settings::new("forward") };
//! let result = fsel::select(&Table::from_frame(frame), &settings, &Control::default())?;
//!
//! assert_eq!(result.selected, ["hours"]);
//! assert!(result.validation.is_some_and(|validation| validation.held_out > 0.95));
//! # anyhow::Ok(())
//! ```
//!
//! [`Settings`] has a field for each option of the command line. [`Selection::transform`] takes the selected columns
//! from any frame, and [`Settings`] also fits a linfa dataset. Without the default feature `cli`, the command line
//! and its dependencies are left out. `docs/architecture.md` describes the layers.

#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

#[doc(hidden)]
pub mod benchmark;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod control;
mod criterion;
mod describe;
mod diagnostic;
mod evaluator;
mod explain;
mod judge;
mod kernel;
mod learner;
mod library;
mod method;
mod option;
mod plan;
mod prepare;
#[cfg(feature = "python")]
mod python;
mod registry;
mod render;
pub mod result;
mod run;
mod search;
mod selector;
mod settings;
mod stats;
mod sticky;
mod table;
mod target;

pub use control::{Control, Progress};
pub use describe::inspect::{ColumnFacts, Inspection};
pub use diagnostic::Warning;
pub use evaluator::Scorer;
pub use library::{Compressed, Error, FittedSelector, Major, TargetElement, explain, inspect, select};
pub use result::Selection;
pub use settings::{Binning, Costs, Given, Rule, Settings, Start, TestTable};
pub use stats::entropy::Estimator;
pub use stats::metric::Metric;
#[doc(hidden)]
pub use table::Column;
pub use table::{Decimal, Dialect, Kind, ReadOptions, Table};
pub use target::Task;

#[cfg(test)]
mod testing;
