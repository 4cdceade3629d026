//! The best few subsets of each size.

use super::{Change, Problem, Trace};
use crate::criterion::Id;
use crate::stats::beats;

#[derive(Clone)]
struct Scored {
    score: f64,
    set: Vec<Id>,
}

#[derive(Clone)]
pub struct BestSubsets {
    /// For each size, best first. Of subsets that tie, the one with the leftmost columns is first.
    by_size: Vec<Vec<Scored>>,
    top: usize,
}

impl BestSubsets {
    pub fn new(largest: usize, top: usize) -> Self {
        Self { by_size: vec![Vec::new(); largest + 1], top }
    }

    /// Whether a subset of this size and score would be among them. `set` is asked for only on a tie.
    #[inline]
    pub fn would_take(&self, size: usize, score: f64, set: impl FnOnce() -> Vec<Id>) -> bool {
        let sorted = || {
            let mut set = set();
            set.sort_unstable();
            set
        };
        let displaces = |last: &Scored| beats(score, last.score) || (!beats(last.score, score) && sorted() < last.set);
        size > 0 && self.by_size.get(size).is_some_and(|best| best.get(self.top - 1).is_none_or(displaces))
    }

    pub fn offer(&mut self, score: f64, mut set: Vec<Id>) {
        set.sort_unstable();
        if !self.would_take(set.len(), score, || set.clone()) {
            return;
        }
        let best = &mut self.by_size[set.len()];
        if best.iter().all(|other| other.set != set) {
            let is_ahead =
                |other: &Scored| beats(other.score, score) || (!beats(score, other.score) && other.set < set);
            best.insert(best.partition_point(is_ahead), Scored { score, set });
            best.truncate(self.top);
        }
    }

    pub fn merge(&mut self, other: Self) {
        other.by_size.into_iter().flatten().for_each(|Scored { score, set }| self.offer(score, set));
    }

    pub fn record(self, problem: &Problem, trace: &mut Trace) {
        for Scored { score, set } in self.by_size.into_iter().flatten() {
            let detail = problem.criterion.describe(&set, score);
            trace.push(problem.space, Change::Subset(set), detail, None);
        }
    }
}
