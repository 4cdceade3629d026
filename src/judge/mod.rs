//! Held-out rows: the folds and learners that judge a selection, and what their scores choose.
//!
//! Sizes are compared by the deviance explained, D² = 1 − loss / loss of a constant, on the same rows.

mod curves;
mod exam;
mod holdout;
pub mod related;
mod scored;
pub mod signal;
mod size;

pub use curves::{Curves, Estimate, Pick, Series};
pub use holdout::{Growth, Judge};
pub use scored::Scored;
