//! Scores a subset by asking the user's own evaluator.

use super::{Criterion, Doc, Family, Id, Move, Spec};
use crate::control::Control;
use crate::diagnostic::refuse;
use crate::evaluator::{Evaluator, Scorer};
use crate::option::Scope;
use crate::prepare::View;
use crate::settings::Settings;
use anyhow::Result;
use std::sync::Arc;

pub const SPEC: Spec = Spec {
    name: "exec",
    family: Family::External,
    unit: "score",
    options: &[Scope::Evaluator],
    effort: |_| 1e7,
    doc: Doc {
        formula: "Whatever `--exec COMMAND` answers. The command stays running, reads one `{\"features\":[…]}` a line and writes one number a line. No subset is asked twice, nor the empty one. Without `-k` its own best score sets the size.",
        source: "yours",
        text: "the evaluator's choice",
        cost: "one answer a subset",
        misleads: "The best of many cross-validated scores flatters. Check the selection on rows that the evaluator never saw.",
    },
    build,
    ..Spec::BASE
};

struct Exec {
    names: Vec<Vec<String>>,
    evaluator: Arc<Evaluator>,
    control: Control,
}

fn build(view: &mut View, settings: &Settings) -> Result<Box<dyn Criterion>> {
    let Some(evaluator) = view.data.evaluator.clone().or_else(|| settings.scorer.as_ref().map(Scorer::evaluator))
    else {
        refuse!("exec", "`exec` needs the evaluator's command; give --exec COMMAND")
    };
    view.reduce(|_| Some(()))?;
    let names = view.features.iter().map(|&feature| view.data.spelled_out([feature])).collect();
    Ok(Box::new(Exec { names, evaluator, control: view.control.clone() }))
}

impl Criterion for Exec {
    fn subset(&self, set: &[Id]) -> Result<f64> {
        if set.is_empty() {
            return Ok(f64::NEG_INFINITY);
        }
        let mut set = set.to_vec();
        set.sort_unstable();
        self.evaluator.score(&set.iter().flat_map(|&id| &self.names[id]).collect::<Vec<_>>(), &self.control)
    }

    /// One subset after another, so that the evaluator sees the same questions in the same order on every run.
    fn values(&self, set: &[Id], moves: &[Move]) -> Result<Vec<f64>> {
        moves.iter().map(|&step| self.value(set, step)).collect()
    }
}
