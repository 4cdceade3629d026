//! The searches, one file each. They see feature numbers and the `Criterion` trait, never data.

mod best_subsets;
mod curve;
mod problem;
mod spec;
mod stepper;
mod stochastic;
#[cfg(test)]
mod tests;
mod trace;

pub use crate::settings::Rule;
pub use problem::{Limits, PATH_LENGTH, Problem, Space};
pub use spec::{About, DefaultCriterion, LINEAR, Needs, Sizing, Spec};
pub use trace::{Change, Note, Step, Trace};

crate::registry::register! {
    SEARCHES:
    rank,
    forward,
    backward,
    floating,
    plus_minus,
    exhaustive,
    branch_bound,
    anneal,
    genetic,
}
