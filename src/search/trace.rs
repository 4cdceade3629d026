//! The steps of a search, from which the best subset of each size can be read back.

use super::Rule;
use super::problem::Space;
use crate::criterion::{Detail, Id, Move};
use crate::stats::{beats, best_first};
use std::collections::BTreeMap;

#[derive(Clone, Debug)]
pub enum Change {
    Move(Move),
    Subset(Vec<Id>),
}

/// Why a step was taken, where its score does not say.
#[derive(Clone, Copy, Debug)]
pub struct Note {
    pub reason: &'static str,
    /// The feature that stands for a removed one.
    pub kept: Option<Id>,
}

impl Note {
    /// The user asked for this feature.
    pub const KEEP: Self = Self { reason: "keep", kept: None };
}

#[derive(Clone, Debug)]
pub struct Step {
    pub change: Change,
    /// Of the subset after the step.
    pub size: usize,
    pub cost: f64,
    pub detail: Detail,
    pub note: Option<Note>,
}

#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// Whether scores are of subsets, not of single features.
    pub by_subset: bool,
    /// The subset before the first step, and its score.
    pub start: Vec<Id>,
    pub start_score: Option<f64>,
    pub steps: Vec<Step>,
    /// What the members were worth when their removal was last weighed. Only the order means anything.
    pub worths: Vec<(Id, f64)>,
    /// Limits that the search chose for itself, by option name.
    pub automatic: Vec<(&'static str, serde_json::Value)>,
}

impl Trace {
    pub fn push(&mut self, space: &Space, change: Change, detail: Detail, note: Option<Note>) {
        let last = self.steps.last();
        let size = last.map_or(self.start.len(), |last| last.size);
        let cost = last.map_or_else(|| space.cost(&self.start), |last| last.cost);
        let (size, cost) = match &change {
            Change::Move(Move::Add(id)) => (size + 1, cost + space.cost_of(*id)),
            Change::Move(Move::Remove(id)) => (size - 1, (cost - space.cost_of(*id)).max(0.0)),
            Change::Subset(set) => (set.len(), space.cost(set)),
        };
        self.steps.push(Step { change, size, cost, detail, note });
    }

    /// Whether the search began with all features.
    pub fn shrinks(&self) -> bool {
        !self.start.is_empty()
    }

    /// The score after `n_steps` steps.
    pub fn score_after(&self, n_steps: usize) -> Option<f64> {
        n_steps.checked_sub(1).map_or(self.start_score, |last| Some(self.steps[last].detail.score))
    }

    /// The subset after `n_steps` steps, in order of entry.
    pub fn subset_after(&self, n_steps: usize) -> Vec<Id> {
        let steps = &self.steps[..n_steps];
        if let Some(Step { change: Change::Subset(set), .. }) = steps.last() {
            return set.clone();
        }
        let moves = self.start.iter().map(|&id| Move::Add(id)).chain(
            steps.iter().filter_map(|step| if let Change::Move(step) = step.change { Some(step) } else { None }),
        );
        // A feature's last move says whether it is in, and since when.
        let mut seen = foldhash::HashSet::default();
        let mut set: Vec<Id> =
            moves.rev().filter(|step| seen.insert(step.id()) && step.is_add()).map(Move::id).collect();
        set.reverse();
        set
    }

    /// The answer of an elimination that was cut short before it came within the limits: the remaining features that
    /// were last worth most, as many as fit. One that was never weighed has no claim to a place.
    pub fn remaining_within(&self, space: &Space) -> Vec<Id> {
        let mut remaining = self.subset_after(self.steps.len());
        let most = if space.rule == Rule::Size { space.size } else { space.ceiling };
        if remaining.len() <= most && space.affords(space.cost(&remaining)) {
            return remaining;
        }
        let mut is_free = vec![false; space.n_features];
        remaining.iter().for_each(|&id| is_free[id] = !space.keep.contains(&id));
        let (mut chosen, mut cost) = (space.keep.clone(), space.cost(&space.keep));
        for at in best_first(&self.worths.iter().map(|&(_, worth)| worth).collect::<Vec<_>>()) {
            let id = self.worths[at].0;
            if chosen.len() < most && is_free[id] && space.affords(cost + space.cost_of(id)) {
                chosen.push(id);
                cost += space.cost_of(id);
            }
        }
        remaining.retain(|id| chosen.contains(id));
        remaining
    }

    /// For each size that the limits allow, after how many steps its best subset stood.
    /// Without subset scores, that is its last visit.
    pub fn by_size(&self, space: &Space) -> BTreeMap<usize, usize> {
        let states = std::iter::once((self.start.len(), space.cost(&self.start)))
            .chain(self.steps.iter().map(|step| (step.size, step.cost)));
        let mut best = BTreeMap::new();
        for (n_steps, (size, cost)) in states.enumerate() {
            if !(space.keep.len()..=space.size).contains(&size) || !space.affords(cost) {
                continue;
            }
            let known = best.entry(size).or_insert(n_steps);
            let scores = self.score_after(n_steps).zip(self.score_after(*known));
            if !self.by_subset || scores.is_some_and(|(new, old)| beats(new, old)) {
                *known = n_steps;
            }
        }
        best
    }
}
