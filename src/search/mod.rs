//! The searches, one file each. They see feature numbers and the `Criterion` trait, never data.

mod best_subsets;
mod curve;
mod param;
mod problem;
mod stepper;
mod stochastic;
mod stop;
#[cfg(test)]
mod tests;
mod trace;

pub use param::{Param, Params, ValueKind};
pub use problem::{Limits, Problem, Space};
pub use stop::Rule;
pub use trace::{Change, Note, Step, Trace};

use anyhow::Result;

/// A search's or a method's entry in the help and the manual.
pub struct About {
    pub name: &'static str,
    pub purpose: &'static str,
    pub example: &'static str,
    pub cost: &'static str,
    /// What it can miss, and what to use then.
    pub misses: &'static str,
    /// The options that only it has.
    pub params: &'static [Param],
}

/// What a search asks of its criterion.
#[derive(Clone, Copy, PartialEq)]
pub enum Needs {
    /// The value of a move, which every criterion has.
    Moves,
    Subsets,
    /// Subset scores that never fall as a column is added.
    Monotone,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Sizing {
    /// Lists every column, copies too, and keeps them all unless a rule cuts.
    Ranking,
    /// Passes through the sizes, one of which is then chosen.
    Path,
    /// Needs its size first, and without `-k` takes the one that `forward` chooses.
    UpFront,
}

pub struct Spec {
    pub about: About,
    /// The default criterion for classification, and for regression.
    pub criteria: [&'static str; 2],
    pub needs: Needs,
    pub sizing: Sizing,
    pub run: fn(&Problem, &mut Trace) -> Result<()>,
}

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
