//! Selectors that read the data themselves, one file each.

mod residuals;
mod spec;
mod tester;
#[cfg(test)]
mod tests;

pub use spec::{Findings, Grade, Spec, Verdict, space_of};

crate::registry::register! {
    METHODS:
    lasso,
    stable,
    blanket,
    relevance,
    prune,
}
