//! The Markov blanket by growing and shrinking in turn (Tsamardinos, Aliferis and Statnikov 2003).
//!
//! A spouse says nothing alone, and enters once the child that it shares with the target has.

use super::tester::{Outcome, Tester};
use super::{Findings, Spec, space_of};
use crate::criterion::{Detail, Id, Move};
use crate::diagnostic::{Warning, counted};
use crate::option::Scope;
use crate::prepare::View;
use crate::search::{About, Change, Limits, Note};
use crate::settings::Settings;
use crate::stats::best_first;
use anyhow::Result;

pub const SPEC: Spec = Spec {
    about: About {
        name: "blanket",
        purpose: "Find the columns given which no other says anything about the target",
        example: "fsel blanket fixtures/churn.csv --alpha 0.01",
        cost: "`p` tests for each column that enters",
        misses: "Among numbers, anything but straight lines; among categories, members past what the rows can fill cells for. Use `relevance`.",
    },
    unit: "-log10 p",
    is_path: false,
    needs_target: true,
    options: &[Scope::Tests, Scope::Screen, Scope::Products],
    run,
};

/// Grows `set` among `candidates` while a test falls below `ln_level`, and says how many last tests lacked the rows.
pub(super) fn grow_and_shrink(
    tester: &Tester,
    candidates: &[Id],
    set: &mut Vec<Id>,
    ln_level: f64,
    mut record: impl FnMut(Move, Outcome),
) -> Result<usize> {
    let n_kept = set.len();
    // A column that has left stays out, so that the search cannot circle.
    let mut outside: Vec<Id> = candidates.iter().copied().filter(|id| !set.contains(id)).collect();
    loop {
        let outcomes = tester.test(&outside, set)?;
        let surprises: Vec<f64> = outcomes.iter().map(|outcome| -outcome.ln_p).collect();
        let Some(&best) = best_first(&surprises).first().filter(|&&best| outcomes[best].ln_p < ln_level) else {
            return Ok(outcomes.iter().filter(|outcome| !outcome.has_power).count());
        };
        record(Move::Add(outside[best]), outcomes[best]);
        set.push(outside.remove(best));
        loop {
            let given_rest = |&id: &Id| anyhow::Ok((id, tester.test(&[id], &Move::Remove(id).applied(set))?[0]));
            let members = set[n_kept..set.len() - 1].iter().map(given_rest).collect::<Result<Vec<_>>>()?;
            // Where the rows are too few to show a dependence, failing to show it is no reason to leave.
            let weakest = members
                .into_iter()
                .filter(|(_, outcome)| outcome.has_power)
                .max_by(|a, b| a.1.ln_p.total_cmp(&b.1.ln_p));
            let Some((id, outcome)) = weakest.filter(|(_, outcome)| outcome.ln_p >= ln_level) else { break };
            record(Move::Remove(id), outcome);
            Move::Remove(id).apply_to(set);
        }
    }
}

fn run(view: &mut View, limits: &Limits, settings: &Settings, findings: &mut Findings) -> Result<()> {
    let tester = Tester::new(view)?;
    let (space, all) = (space_of(view, limits)?, (0..tester.n_features()).collect::<Vec<Id>>());
    let detail =
        |outcome: Outcome| Detail { ln_p: Some(outcome.ln_p), ..Detail::of(-outcome.ln_p / std::f64::consts::LN_10) };
    for (at, &id) in space.keep.iter().enumerate() {
        findings.trace.push(
            &space,
            Change::Move(Move::Add(id)),
            detail(tester.test(&[id], &space.keep[..at])?[0]),
            Some(Note::KEEP),
        );
    }
    view.control.begin("searching", 0);
    // Dividing by the number of columns holds the chance of any false pick to alpha.
    let ln_level = (settings.alpha.unwrap_or(0.01) / all.len() as f64).ln();
    let record = |step, outcome| findings.trace.push(&space, Change::Move(step), detail(outcome), None);
    let n_weak = grow_and_shrink(&tester, &all, &mut space.keep.clone(), ln_level, record)?;
    if n_weak > 0 {
        let message = format!(
            "{} rows are too few to test {} given the blanket, so it may lack members; `relevance` needs fewer",
            view.n_rows(),
            counted(n_weak, "column")
        );
        findings.warnings.push(Warning::new("too-few-rows", message));
    }
    Ok(())
}
