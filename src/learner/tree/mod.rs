//! Decision trees on binned columns, fitted to the gradients of a loss. The booster and the forest share them.

mod column;
mod gradients;
mod grow;
mod leaves;

pub use column::{Column, Levels, number_labels};
pub use gradients::{Derivatives, Gradients, Packed, luckiest_of};
pub use grow::{Growth, Histograms, RowSet, Tree};
pub use leaves::LeafSums;
