//! What the registry knows of a method, and what one leaves behind.

use crate::criterion::Id;
use crate::diagnostic::Warning;
use crate::learner::sparse::{passing_count, sieve};
use crate::option::Scope;
use crate::prepare::View;
use crate::search::{About, Limits, PATH_LENGTH, Space, Trace};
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
    /// How many features were usable, if a sieve has narrowed them.
    pub n_candidates: Option<usize>,
    pub trace: Trace,
    pub warnings: Vec<Warning>,
    /// For `relevance`: one for each feature.
    pub verdicts: Vec<Verdict>,
    /// For `stable`: one for each feature that is not kept, and how many of the steps are the answer.
    pub q_values: Vec<Option<f64>>,
    pub n_answering: Option<usize>,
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

impl Findings {
    /// Narrows the mostly-zero columns of `view` for the method `name`, which reads at most `most_rows` rows.
    pub fn sieve(&mut self, view: &mut View, name: &str, most_rows: usize, limits: &Limits) -> Result<()> {
        let size = if limits.size == usize::MAX { PATH_LENGTH } else { limits.size };
        let count = passing_count(view.n_rows().min(most_rows), size);
        if view.features.len() <= count {
            return Ok(());
        }
        let n_usable = sieve(view, count)?;
        if view.features.len() < n_usable {
            let message = format!(
                "`{name}` saw the {} of {n_usable} mostly-zero columns that a linear screen passed; --screen chooses another",
                view.features.len()
            );
            self.warnings.push(Warning::new("screened", message));
        }
        self.n_candidates = Some(n_usable);
        Ok(())
    }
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
