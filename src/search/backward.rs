//! Sequential backward elimination, and recursive elimination by a model's weights.

use super::stepper::Stepper;
use super::{About, Change, LINEAR, Needs, Problem, Rule, Sizing, Spec, Trace};
use crate::criterion::{Detail, Id, Move, Weights};
use crate::stats::best_first;
use anyhow::Result;

pub const SPEC: Spec = Spec {
    about: About {
        name: "backward",
        purpose: "Start from all columns and remove the least useful",
        example: "fsel backward fixtures/churn.csv -c forest -k 5",
        cost: "`p² / 2` moves; by shares, about `log p` fits or sweeps",
        misses: "With more columns than rows, the first removals are little better than guesses. Use `forward`, or `--screen`.",
    },
    criterion: LINEAR,
    needs: Needs::Moves,
    sizing: Sizing::Path,
    run,
};

/// Past this many columns they go by shares, as removing one at a time takes `p² / 2` moves.
const ONE_BY_ONE: usize = 200;

fn run(problem: &Problem, trace: &mut Trace) -> Result<()> {
    let (space, given) = (problem.space, problem.settings.step);
    let in_shares = given.is_some() || space.n_features > ONE_BY_ONE;
    let by_weight = problem.spec.weights == Weights::Always || (in_shares && problem.spec.weights == Weights::InShares);
    if given.is_none() && (in_shares || by_weight) {
        trace.automatic.push(("step", "automatic".into()));
    }
    // The shares shrink as the subset does, since the last removals decide the answer.
    let next_count = |size: usize| {
        let (share, floor) = match given {
            Some(share) => (share, 0),
            None if size > 4 * ONE_BY_ONE => (0.5, 0),
            None if by_weight => (if size > ONE_BY_ONE / 4 { 0.25 } else { 0.125 }, 0),
            None => (0.25, ONE_BY_ONE),
        };
        ((size as f64 * share) as usize).min(size.saturating_sub(floor.max(space.floor()))).max(1)
    };
    problem.control.begin("searching", space.n_features - space.floor());
    if by_weight {
        return eliminate_by_weight(problem, trace, next_count);
    }
    let mut stepper = Stepper::from_full(problem, trace, false)?;
    while stepper.set.len() > space.floor() && !stepper.is_settled() {
        match next_count(stepper.set.len()) {
            1 if !stepper.step(false)? => break,
            1 => {}
            count => stepper.remove_many(count)?,
        }
    }
    Ok(())
}

/// Among the last few columns each removal matters and each fit is cheap, so the lightest can be tried.
const LAST_FEW: usize = 12;
const TRIED: usize = 3;

fn eliminate_by_weight(problem: &Problem, trace: &mut Trace, next_count: impl Fn(usize) -> usize) -> Result<()> {
    let (space, criterion) = (problem.space, problem.criterion);
    // Each size is passed once, so a fold needs no scores to tell its subsets apart.
    let score = |set: &[Id]| {
        if problem.is_shown || matches!(space.rule, Rule::Elbow | Rule::Gain(_) | Rule::Score(_)) {
            criterion.subset(set)
        } else {
            Ok(0.0)
        }
    };
    let mut set: Vec<Id> = (0..space.n_features).collect();
    trace.start.clone_from(&set);
    trace.start_score = Some(score(&set)?);
    while set.len() > space.floor() && space.rule.threshold_size(trace, space).is_none() {
        trace.worths = set.iter().copied().zip(criterion.weights(&set)?).collect();
        // From the right, so that of equal columns the leftmost stays.
        let (ids, negated): (Vec<Id>, Vec<f64>) = trace.worths.iter().rev().map(|&(id, weight)| (id, -weight)).unzip();
        let mut lightest_first: Vec<Id> = best_first(&negated).into_iter().map(|at| ids[at]).collect();
        if problem.spec.tries_last_removals && set.len() <= LAST_FEW {
            let moves: Vec<Move> = lightest_first.iter().take(TRIED).copied().map(Move::Remove).collect();
            lightest_first.splice(
                ..moves.len(),
                best_first(&criterion.values(&set, &moves)?).into_iter().map(|at| moves[at].id()),
            );
        }
        let leaving = space.take_out(&mut set, lightest_first.into_iter(), next_count(ids.len()));
        let detail = Detail::of(score(&set)?);
        problem.control.advance(leaving.len());
        leaving.into_iter().for_each(|id| trace.push(space, Change::Move(Move::Remove(id)), detail, None));
    }
    Ok(())
}
