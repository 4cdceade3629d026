//! The best subset of each size for a monotone criterion (Narendra and Fukunaga 1977).
//!
//! A node is a subset in which some members are fixed; below it lie the subsets that drop free members. Its free
//! members are ordered by what losing each alone costs, and child `i` drops the `i`-th and fixes those before it,
//! so the children with most below them have the worst bounds (Hofmann, Gatu and Kontoghiorghes 2007).

use super::best_subsets::BestSubsets;
use super::exhaustive::{self, moved};
use super::{About, DefaultCriterion, Needs, Problem, Sizing, Spec, Trace, floating};
use crate::criterion::{self, BoxedCursor, Id, Move, Need};
use crate::diagnostic::refuse;
use crate::target::Task;
use anyhow::Result;
use rayon::prelude::*;

pub const SPEC: Spec = Spec {
    about: About {
        name: "branch-bound",
        purpose: "Find the best subset of each size without scoring them all",
        example: "fsel branch-bound fixtures/houses.csv -k 4",
        cost: "exponential at worst, and seconds for about 50 columns; past 64 it is `exhaustive` or refused",
        misses: "Nothing that its criterion sees, but monotone criteria are in-sample. Read `held_out`.",
    },
    criterion: DefaultCriterion {
        name: "separation; r2 for regression",
        choose: |target, settings| {
            let compares_classes = target.task == Task::Classification && settings.adjust.is_empty();
            if compares_classes { &criterion::separation::SPEC } else { &criterion::r2::SPEC }
        },
    },
    needs: Needs::Monotone,
    sizing: Sizing::UpFront,
    run,
};

/// The tree has up to `2^p` nodes, and 50 features already take seconds.
const MOST_FEATURES: usize = 64;
/// How much is pruned shows only as the search goes, so it gives up here: after a few minutes, or seconds without `-k`.
const MOST_NODES: f64 = 2e7;
/// Work goes in rounds of this many branches and nodes, each against the best subsets as the round began.
/// What is pruned, and so which of two tied subsets is found, then does not depend on the threads.
const BRANCHES: usize = 16;
const NODES: usize = 400;

struct Node {
    fixed: Vec<Id>,
    free: Vec<Id>,
    /// No subset below that is worth finding is larger.
    largest: usize,
}

fn run(problem: &Problem, trace: &mut Trace) -> Result<()> {
    let space = problem.space;
    if space.n_features > MOST_FEATURES || space.size <= space.keep.len() + 2 {
        if !exhaustive::is_feasible(problem) {
            refuse!(
                "k",
                "branch and bound cannot finish on {} columns, past its limit of {MOST_FEATURES}; narrow them with --screen, such as --screen jmi:40, or use `floating`",
                space.n_features
            );
        }
        return exhaustive::run(problem, trace);
    }
    let mut best = BestSubsets::new(space.size, 1);
    let outcome = seed(problem, &mut best).and_then(|()| search(problem, &mut best));
    trace.start_score = Some(problem.criterion.subset(&[])?);
    best.record(problem, trace);
    outcome
}

/// Good subsets at the start prune the most.
fn seed(problem: &Problem, best: &mut BestSubsets) -> Result<()> {
    let mut start = Trace { by_subset: true, ..Trace::default() };
    let outcome = (floating::SPEC.run)(problem, &mut start);
    for n_steps in start.by_size(problem.space).into_values().filter(|&n_steps| n_steps > 0) {
        best.offer(start.steps[n_steps - 1].detail.score, start.subset_after(n_steps));
    }
    outcome
}

fn search(problem: &Problem, best: &mut BestSubsets) -> Result<()> {
    let space = problem.space;
    let mut pending = vec![Node { fixed: space.keep.clone(), free: space.free().collect(), largest: space.size }];
    let mut visited = 0;
    while !pending.is_empty() {
        if visited as f64 * problem.runs.powi(2) > MOST_NODES {
            refuse!(
                "k",
                "branch and bound prunes too little to find the best {} of these {} columns; give a lower -k, narrow them with --screen jmi:35, or use `floating`",
                space.size,
                space.n_features
            );
        }
        let explore = |node: Node| {
            problem.control.check()?;
            let mut branch = Branch { problem, best: best.clone(), nodes_left: NODES, postponed: Vec::new() };
            branch.visit(problem.criterion.cursor(&[node.fixed.as_slice(), &node.free].concat())?, node)?;
            Ok(branch)
        };
        let round = pending.split_off(pending.len().saturating_sub(BRANCHES));
        for branch in round.into_par_iter().with_max_len(1).map(explore).collect::<Result<Vec<_>>>()? {
            visited += NODES - branch.nodes_left;
            best.merge(branch.best);
            pending.extend(branch.postponed.into_iter().rev());
        }
    }
    Ok(())
}

struct Branch<'a> {
    problem: &'a Problem<'a>,
    best: BestSubsets,
    nodes_left: usize,
    postponed: Vec<Node>,
}

impl<'a> Branch<'a> {
    /// With at most one free member left to choose, adding each is far shorter than dropping all the others.
    fn finish_from_below(&mut self, Node { fixed, free, largest }: Node) -> Result<()> {
        let criterion = self.problem.criterion;
        self.best.offer(criterion.subset(&fixed)?, fixed.clone());
        if largest > fixed.len() {
            let mut cursor = criterion.cursor(&fixed)?;
            exhaustive::score_extensions(self.problem, &mut cursor, &fixed, &free, &mut self.best)?;
        }
        Ok(())
    }

    fn visit(&mut self, mut cursor: BoxedCursor<'a>, Node { mut fixed, free, largest }: Node) -> Result<()> {
        self.nodes_left -= 1;
        let space = self.problem.space;
        let set = [fixed.as_slice(), &free].concat();
        let moves: Vec<Move> = free.iter().copied().map(Move::Remove).collect();
        let mut without: Vec<(f64, Id)> = cursor.probe(&moves, Need::All)?.into_iter().zip(free).collect();
        without.sort_unstable_by(|(a, a_id), (b, b_id)| a.total_cmp(b).then(a_id.cmp(b_id)));
        for &(score, id) in without.iter().rev() {
            if self.best.would_take(set.len() - 1, score, || Move::Remove(id).applied(&set))
                && space.affords(space.cost(&set) - space.cost_of(id))
            {
                self.best.offer(score, Move::Remove(id).applied(&set));
            }
        }
        // The most promising child goes first, so that the best subsets improve early.
        let n_fixed = fixed.len();
        fixed.extend(without.iter().map(|&(_, id)| id));
        for (child, &(bound, id)) in without.iter().enumerate().rev().skip(1) {
            fixed.truncate(n_fixed + child);
            if !space.affords(space.cost(&fixed)) {
                continue;
            }
            let free = || without[child + 1..].iter().map(|&(_, id)| id).collect::<Vec<Id>>();
            // On a tie, only a subset further left is worth finding.
            let leftmost = |size: usize| {
                let mut free = free();
                free.sort_unstable();
                [fixed.as_slice(), &free[..size - fixed.len()]].concat()
            };
            let mut sizes = fixed.len()..=largest.min(set.len() - 2);
            let is_promising = |&size: &usize| self.best.would_take(size, bound, || leftmost(size));
            let Some(largest) = sizes.rfind(is_promising) else { continue };
            let node = Node { fixed: fixed.clone(), free: free(), largest };
            if largest <= fixed.len() + 1 {
                self.finish_from_below(node)?;
            } else if self.nodes_left == 0 {
                self.postponed.push(node);
            } else {
                self.visit(moved(self.problem, &cursor, &set, Move::Remove(id))?, node)?;
            }
        }
        Ok(())
    }
}
