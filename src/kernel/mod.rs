//! The vector loops. Each is written once and compiled for every instruction set; they know only slices.
//!
//! No loop here fuses a multiply with an add or reorders a sum, so every instruction set gives the same bits.

mod count;
mod dense;
mod distance;
mod exponential;
mod histogram;
mod isa;
mod text;
mod wide;

pub use count::{LANES, Lanes, PlaneBlock, PlaneSet};
pub use dense::Extent;
pub use distance::{Axis, AxisBlock, Near, nearly_sort, tie_limit, to_starts};
pub use histogram::{Penalty, Sums, TREE_LEVELS};
pub use isa::simd;
pub use text::{Cell, PADDING};
pub use wide::{WIDTH, Wide};

#[cfg(test)]
mod tests;
