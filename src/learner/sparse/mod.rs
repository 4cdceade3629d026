//! Linear models on a table of very many mostly-zero columns, in time that follows the cells that are not zero.

mod design;
mod fit;
mod judging;
mod sieve;
#[cfg(test)]
mod tests;

pub use judging::AllColumns;
pub use sieve::{passing_count, sieve};
