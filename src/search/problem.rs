//! What a search is given: the features, the hard constraints on a subset, and the criterion.

use crate::control::Control;
use crate::criterion::{self, Criterion, Id, Move};
use crate::diagnostic::refuse;
use crate::settings::{Rule, Settings};
use crate::stats::beats;
use anyhow::Result;

/// How far a path runs for a rule to choose on, unless `--max-size` says.
pub const PATH_LENGTH: usize = 50;

/// What the user asks of a selection's size and cost.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub rule: Rule,
    /// The size to reach: `-k`, or how far a path runs for a rule to choose on.
    pub size: usize,
    pub max_size: Option<usize>,
    pub budget: Option<f64>,
}

/// The limits, fitted to the features that there are.
#[derive(Clone, Debug)]
pub struct Space {
    pub n_features: usize,
    pub keep: Vec<Id>,
    pub rule: Rule,
    pub size: usize,
    /// The most features that a search may hold while it looks past `size`.
    pub ceiling: usize,
    /// Empty where nothing has a cost.
    pub costs: Vec<f64>,
    pub budget: f64,
}

impl Space {
    pub fn new(n_features: usize, keep: Vec<Id>, costs: Vec<f64>, limits: &Limits) -> Result<Self> {
        let budget = limits.budget.unwrap_or(f64::INFINITY);
        let ceiling = limits.max_size.unwrap_or(usize::MAX).min(n_features);
        if keep.len() > ceiling || (keep.len() > limits.size && limits.rule == Rule::Size) {
            refuse!(
                "keep",
                "--keep names {} features, more than -k or --max-size allows; they count towards it, so raise it",
                keep.len()
            );
        }
        let size = limits.size.clamp(keep.len(), ceiling);
        let mut space = Self { n_features, size, keep, rule: limits.rule, ceiling, costs, budget };
        let kept_cost = space.cost(&space.keep);
        if !space.affords(kept_cost) {
            refuse!("keep", "--keep costs {kept_cost}, over the budget of {budget}; raise --budget");
        }
        if limits.budget.is_some() {
            let totals = space.cheapest(kept_cost, space.free());
            let n_affordable = totals.iter().skip(1).take_while(|&&total| space.affords(total)).count();
            space.size = size.min(space.keep.len() + n_affordable);
        }
        Ok(space)
    }

    /// The features that are not kept.
    pub fn free(&self) -> impl Iterator<Item = Id> {
        (0..self.n_features).filter(|id| !self.keep.contains(id))
    }

    pub fn cost_of(&self, id: Id) -> f64 {
        self.costs.get(id).copied().unwrap_or(0.0)
    }

    pub fn cost(&self, set: &[Id]) -> f64 {
        if self.costs.is_empty() { 0.0 } else { set.iter().map(|&id| self.costs[id]).sum::<f64>() + 0.0 }
    }

    pub fn affords(&self, cost: f64) -> bool {
        !beats(cost, self.budget)
    }

    /// `base`, then that plus the cheapest of `pool`, plus the two cheapest, and so on.
    pub fn cheapest(&self, base: f64, pool: impl Iterator<Item = Id>) -> Vec<f64> {
        let mut totals: Vec<f64> = pool.map(|id| self.cost_of(id)).collect();
        totals.sort_by(f64::total_cmp);
        totals.insert(0, base);
        (1..totals.len()).for_each(|at| totals[at] += totals[at - 1]);
        totals
    }

    /// Which of `outside` can join `set` within the budget and, under `-k`, leave enough of it to reach that size.
    pub fn can_join(&self, set: &[Id], mut outside: Vec<Id>) -> Vec<Id> {
        if self.budget.is_finite() {
            let totals = self.cheapest(self.cost(set), outside.iter().copied());
            let still_needed = if self.rule == Rule::Size { self.size.saturating_sub(set.len() + 1) } else { 0 };
            outside.retain(|&id| self.affords(totals[still_needed.min(totals.len() - 1)] + self.cost_of(id)));
        }
        outside
    }

    /// Which members can leave `set`: not the kept ones, nor under `-k` one without which that size costs too much.
    pub fn can_leave(&self, set: &[Id]) -> Vec<Id> {
        let mut members: Vec<Id> = set.iter().copied().filter(|id| !self.keep.contains(id)).collect();
        if self.budget.is_finite() && self.rule == Rule::Size && set.len() > self.size {
            let one_more =
                self.cheapest(self.cost(&self.keep), members.iter().copied())[self.size - self.keep.len() + 1];
            members.retain(|&id| self.affords(one_more - self.cost_of(id)));
        }
        // What could never fit goes first, however useful, or every subset on the way would be over budget.
        let kept_cost = self.cost(&self.keep);
        let never_fits = |id: &Id| !self.affords(kept_cost + self.cost_of(*id));
        if members.iter().any(never_fits) {
            members.retain(never_fits);
        }
        members.sort_unstable();
        members
    }

    /// Takes out of `set` the first `count` of `order` that may leave, and returns them.
    pub(super) fn take_out(&self, set: &mut Vec<Id>, order: impl Iterator<Item = Id>, count: usize) -> Vec<Id> {
        if !self.budget.is_finite() {
            let leaving: Vec<Id> = order.filter(|id| !self.keep.contains(id)).take(count).collect();
            let gone: foldhash::HashSet<&Id> = leaving.iter().collect();
            set.retain(|id| !gone.contains(id));
            return leaving;
        }
        // Under a budget, each removal changes which others are allowed.
        let mut leaving = Vec::new();
        for id in order {
            if leaving.len() < count && self.can_leave(set).contains(&id) {
                Move::Remove(id).apply_to(set);
                leaving.push(id);
            }
        }
        leaving
    }

    /// The size at which a search that starts from all features ends.
    pub fn floor(&self) -> usize {
        if self.rule == Rule::Size { self.size } else { self.keep.len().max(1).min(self.size) }
    }
}

pub struct Problem<'a> {
    pub criterion: &'a dyn Criterion,
    pub spec: &'a criterion::Spec,
    pub space: &'a Space,
    pub settings: &'a Settings,
    /// Roughly the nanoseconds that one subset takes.
    pub effort: f64,
    /// About how often the search will run, counting the folds that choose its size.
    pub runs: f64,
    /// False inside a fold or a replicate, where only the subsets matter and not their scores.
    pub is_shown: bool,
    pub seed: u64,
    pub control: &'a Control,
}
