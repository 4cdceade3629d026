//! Tables that hold only their cells that are not zero, and the formats that come that way.

mod cells;
pub mod libsvm;
pub mod market;
mod matrix;
mod numbering;
mod source;

pub use cells::{Budget, Cells};
pub use matrix::{Entries, Matrix, is_mostly_zero};
pub use source::{Sparse, SparseColumn};
