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
use crate::stats::{beats, best_first};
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
        let nominal = tester.nominal(&outside, set)?;
        let entrant = best_entrant(tester, &outside, &nominal, set, ln_level)?;
        if let Some((id, outcome)) = entrant {
            record(Move::Add(id), outcome);
            set.push(id);
            outside.retain(|&other| other != id);
        }
        // Nominal tests thin the set out as it grows. Once nothing enters, each member must pass the checked one.
        let test = |id: Id, rest: &[Id]| match entrant {
            Some(_) => Ok(tester.nominal(&[id], rest)?[0]),
            None => tester.test(id, rest),
        };
        let (size, n_new) = (set.len(), usize::from(entrant.is_some()));
        while let Some(id) = weakest(&set[n_kept..set.len() - n_new], set, ln_level, test)? {
            Move::Remove(id).apply_to(set);
            record(Move::Remove(id), tester.test(id, set)?);
        }
        if entrant.is_none() && set.len() == size {
            return Ok(nominal.iter().filter(|outcome| !outcome.has_power).count());
        }
    }
}

/// The one of `outside` whose checked test given `set` is furthest below `ln_level`.
fn best_entrant(
    tester: &Tester,
    outside: &[Id],
    nominal: &[Outcome],
    set: &[Id],
    ln_level: f64,
) -> Result<Option<(Id, Outcome)>> {
    let (mut best, mut ln_p_to_beat) = (None, ln_level);
    for at in best_first(&nominal.iter().map(|outcome| -outcome.ln_p).collect::<Vec<_>>()) {
        // Checking only raises a p-value, so none of the rest can win.
        if !beats(-nominal[at].ln_p, -ln_p_to_beat) {
            break;
        }
        let outcome = tester.test(outside[at], set)?;
        if beats(-outcome.ln_p, -ln_p_to_beat) {
            best = Some((outside[at], outcome));
            ln_p_to_beat = outcome.ln_p;
        }
    }
    Ok(best)
}

/// The one of `members` whose `test` given the rest of `set` is furthest above `ln_level`.
fn weakest(
    members: &[Id],
    set: &[Id],
    ln_level: f64,
    test: impl Fn(Id, &[Id]) -> Result<Outcome>,
) -> Result<Option<Id>> {
    let (mut weakest, mut largest_ln_p) = (None, ln_level);
    for &id in members {
        let outcome = test(id, &Move::Remove(id).applied(set))?;
        // Where the rows are too few to show a dependence, failing to show it is no reason to leave.
        if outcome.has_power && outcome.ln_p >= largest_ln_p {
            weakest = Some(id);
            largest_ln_p = outcome.ln_p;
        }
    }
    Ok(weakest)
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
            detail(tester.test(id, &space.keep[..at])?),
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
