//! What the registry knows of a search.

use super::problem::Problem;
use super::trace::Trace;
use crate::criterion;
use crate::settings::Settings;
use crate::target::Target;
use anyhow::Result;

/// A search's or a method's entry in the help and the manual.
pub struct About {
    pub name: &'static str,
    pub purpose: &'static str,
    pub example: &'static str,
    pub cost: &'static str,
    /// What it can miss, and what to use then.
    pub misses: &'static str,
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

/// A search's criterion where none is named.
pub struct DefaultCriterion {
    /// For the help.
    pub name: &'static str,
    pub choose: fn(&Target, &Settings) -> &'static criterion::Spec,
}

pub const LINEAR: DefaultCriterion = DefaultCriterion { name: "linear", choose: |_, _| &criterion::linear::SPEC };

pub struct Spec {
    pub about: About,
    pub criterion: DefaultCriterion,
    pub needs: Needs,
    pub sizing: Sizing,
    pub run: fn(&Problem, &mut Trace) -> Result<()>,
}
