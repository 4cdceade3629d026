//! Held-out rows: the folds and learners that judge a selection, and what their scores choose.

mod curves;
mod scores;
pub mod signal;

pub use curves::{Curves, Pick};
pub use scores::{Estimate, Judge};
