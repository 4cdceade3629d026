//! A table and a set of rows → what criteria read: bins and bit planes, standardised columns, Gram blocks, folds.

pub mod bins;
pub mod coded;
mod dataset;
mod dependence;
mod drift;
pub mod encode;
pub mod folds;
pub mod gram;
mod outcome;
pub mod planes;
pub mod products;
mod profile;
mod roles;
mod rows;
mod sample;
mod shuffle;
mod sparse;
mod split;
#[cfg(test)]
mod tests;
mod variable;
mod view;

pub use dataset::Dataset;
pub use outcome::{TargetColumns, Wanted};
pub use roles::{Feature, with_derived_columns};
pub use split::Split;
pub use variable::Variable;
pub use view::View;
