//! What the registry knows of a method, and what one leaves behind.

use crate::criterion::Id;
use crate::diagnostic::Warning;
use crate::option::Scope;
use crate::prepare::View;
use crate::search::{About, Limits, Space, Trace};
use crate::settings::Settings;
use anyhow::Result;

pub struct Spec {
    pub about: About,
    pub unit: &'static str,
    /// Whether it passes through the sizes, one of which is then chosen. Otherwise it ends at its answer.
    pub is_path: bool,
    pub needs_target: bool,
    /// The shared options that it reads beyond those of every selecting command.
    pub options: &'static [Scope],
    /// Leaves `view` with the features that the steps refer to.
    pub run: fn(&mut View, &Limits, &Settings, &mut Findings) -> Result<()>,
}

/// What a search or a method leaves behind, also when it is cut short.
#[derive(Default)]
pub struct Findings {
    pub trace: Trace,
    pub warnings: Vec<Warning>,
    /// For `relevance`: one for each feature.
    pub verdicts: Vec<Verdict>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Grade {
    Strong,
    Weak,
    Irrelevant,
    #[default]
    Undecided,
}

#[derive(Clone, Debug, Default)]
pub struct Verdict {
    pub grade: Grade,
    pub importance: f64,
    pub hits: usize,
    pub rounds: usize,
    pub ln_p: Option<f64>,
}

/// The limits, fitted to the features that `view` now has.
pub fn space_of(view: &View, limits: &Limits) -> Result<Space> {
    let data = view.data;
    let keep: Vec<Id> =
        data.kept.iter().filter_map(|kept| view.features.iter().position(|feature| feature == kept)).collect();
    let costs = if data.costs.is_empty() {
        Vec::new()
    } else {
        view.features.iter().map(|&feature| data.cost(feature)).collect()
    };
    Space::new(view.features.len(), keep, costs, limits)
}
