//! What every way of selecting takes and gives.

use super::path::Path;
use crate::control::{Halt, catch_halt};
use crate::diagnostic::Warning;
use crate::judge::{Judge, Series};
use crate::learner;
use crate::prepare::{Feature, View};
use crate::result::{Entrant, Reason, Validation};
use crate::search::Limits;
use anyhow::Result;

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// The run that the user sees.
    Report,
    /// A run in a fold or a sub-sample, of which only the subsets matter.
    Subsets,
}

/// Runs on any rows: the whole table, a fold or a sub-sample.
pub trait Selector: Sync {
    /// Work that is cut short is no error: the outcome then holds the best so far, and its `halt`.
    fn select<'a>(&self, view: &View<'a>, limits: &Limits, purpose: Purpose) -> Result<Outcome<'a>>;

    /// For nested runs, where part of an outcome is of no use.
    fn select_nested<'a>(&self, view: &View<'a>, limits: &Limits) -> Result<Outcome<'a>> {
        self.select(view, limits, Purpose::Subsets)?.whole()
    }
}

pub struct Outcome<'a> {
    pub path: Path,
    pub selected: Vec<Feature>,
    pub reason: Reason,
    pub halt: Option<Halt>,
    pub held_out: Option<HeldOut<'a>>,
    pub league: Vec<Entrant>,
    pub warnings: Vec<Warning>,
}

/// How a selection did on held-out rows.
pub struct HeldOut<'a> {
    pub judge: Judge<'a>,
    /// What `validation.held_out` is made of.
    pub series: Series,
    pub model: &'static learner::Spec,
    pub validation: Validation,
}

impl Outcome<'_> {
    /// What the path's own rule chooses.
    pub fn of(path: Path, halt: Option<Halt>) -> Self {
        let selected = path.answer(halt.is_some());
        let reason = path.reason(selected.len());
        Self { path, selected, reason, halt, held_out: None, league: Vec::new(), warnings: Vec::new() }
    }

    pub fn whole(self) -> Result<Self> {
        self.halt.clone().map_or(Ok(self), |halt| Err(halt.into()))
    }

    /// Takes the outcome through a further stage, unless it is cut short or empty. A halt leaves what is done by then.
    pub fn refined(mut self, stage: impl FnOnce(&mut Self) -> Result<()>) -> Result<Self> {
        if self.halt.is_none() && !self.path.features.is_empty() {
            self.halt = catch_halt(stage(&mut self))?.err().or(self.halt);
        }
        Ok(self)
    }
}
