//! Every subset up to a size.

use super::best_subsets::BestSubsets;
use super::problem::Space;
use super::{About, LINEAR, Needs, Problem, Sizing, Spec, Trace};
use crate::criterion::{BoxedCursor, Id, Move, Need};
use crate::diagnostic::refuse;
use anyhow::Result;
use rayon::prelude::*;

pub const SPEC: Spec = Spec {
    about: About {
        name: "exhaustive",
        purpose: "Score every subset up to size -k",
        example: "fsel exhaustive fixtures/churn.csv -k 3 --top 2",
        cost: "`p choose k` subsets; refused past about ten minutes of work, or two without `-k`",
        misses: "Nothing, but the best of very many scores flatters most. Read `held_out`.",
    },
    criterion: LINEAR,
    needs: Needs::Subsets,
    sizing: Sizing::UpFront,
    run,
};

/// About ten minutes on two cores, in the nanoseconds of [`Problem::effort`].
const MOST_WORK: f64 = 1.2e12;

/// How many subsets there are of each size, from one more than the kept features up.
fn subset_counts(space: &Space) -> Vec<f64> {
    let n_free = space.n_features - space.keep.len();
    let next = |count: &mut f64, taken: usize| {
        *count = *count * (n_free - taken) as f64 / (taken + 1) as f64;
        Some(*count)
    };
    (0..space.size - space.keep.len()).scan(1.0, next).collect()
}

pub(super) fn is_feasible(problem: &Problem) -> bool {
    // Without `-k` the search runs in every fold. Squaring the runs gives that default a shorter time limit.
    subset_counts(problem.space).iter().sum::<f64>() * problem.effort * problem.runs.powi(2) <= MOST_WORK
}

pub(super) fn run(problem: &Problem, trace: &mut Trace) -> Result<()> {
    let space = problem.space;
    let counts = subset_counts(space);
    let total: f64 = counts.iter().sum();
    if !is_feasible(problem) {
        let shown =
            |count: f64| if count < 1e15 { format!("{count:.0}") } else { format!("{:.1e}", count.min(f64::MAX)) };
        refuse!(
            "k",
            "{} columns have {} subsets of {} and {} in all, too many to score; give a lower -k, narrow the columns with --screen, or use `floating` or `branch-bound`",
            space.n_features,
            shown(counts[counts.len() - 1]),
            space.size,
            shown(total)
        );
    }
    problem.control.begin("searching", total as usize);
    let empty = BestSubsets::new(space.size, problem.settings.top.unwrap_or(1));
    let mut best = empty.clone();
    let free: Vec<Id> = space.free().collect();
    trace.start_score = Some(problem.criterion.subset(&[])?);
    if !space.keep.is_empty() {
        best.offer(problem.criterion.subset(&space.keep)?, space.keep.clone());
    }
    let mut root = problem.criterion.cursor(&space.keep)?;
    let mut outcome = score_extensions(problem, &mut root, &space.keep, &free, &mut best);
    if outcome.is_ok() && space.keep.len() + 1 < space.size {
        let branch = |first: usize| {
            let mut found = empty.clone();
            (descend(problem, &root, &space.keep, &free[first..], &mut found), found)
        };
        // One branch to a task, as the first ones are by far the largest. Merged in order, for the ties.
        for (finished, found) in (0..free.len()).into_par_iter().with_max_len(1).map(branch).collect::<Vec<_>>() {
            best.merge(found);
            outcome = outcome.and(finished);
        }
    }
    best.record(problem, trace);
    outcome
}

/// Offers `set` with each of `later` added.
pub(super) fn score_extensions(
    problem: &Problem,
    cursor: &mut BoxedCursor,
    set: &[Id],
    later: &[Id],
    best: &mut BestSubsets,
) -> Result<()> {
    problem.control.check()?;
    let (space, cost) = (problem.space, problem.space.cost(set));
    let fits = |id: &Id| set.len() < space.size && space.affords(cost + space.cost_of(*id));
    let moves: Vec<Move> = later.iter().copied().filter(fits).map(Move::Add).collect();
    for (step, score) in moves.iter().zip(cursor.probe(&moves, Need::All)?) {
        if best.would_take(set.len() + 1, score, || step.applied(set)) {
            best.offer(score, step.applied(set));
        }
    }
    problem.control.advance(moves.len());
    Ok(())
}

/// The cursor of `set` after `step`.
pub(super) fn moved<'a>(
    problem: &Problem<'a>,
    cursor: &BoxedCursor<'a>,
    set: &[Id],
    step: Move,
) -> Result<BoxedCursor<'a>> {
    match cursor.fork() {
        Some(mut fork) => fork.apply(step).map(|()| fork),
        None => problem.criterion.cursor(&step.applied(set)),
    }
}

/// Offers every larger subset that has `set`, the first of `rest`, and some of the others.
fn descend<'a>(
    problem: &Problem<'a>,
    cursor: &BoxedCursor<'a>,
    set: &[Id],
    rest: &[Id],
    best: &mut BestSubsets,
) -> Result<()> {
    let (step, later) = (Move::Add(rest[0]), &rest[1..]);
    let larger = step.applied(set);
    if later.is_empty() || !problem.space.affords(problem.space.cost(&larger)) {
        return Ok(());
    }
    let mut cursor = moved(problem, cursor, set, step)?;
    score_extensions(problem, &mut cursor, &larger, later, best)?;
    if larger.len() + 1 < problem.space.size {
        for first in 0..later.len() {
            descend(problem, &cursor, &larger, &later[first..], best)?;
        }
    }
    Ok(())
}
