//! What the stochastic searches share: a budget of evaluations, a first subset, and a random neighbour of one.

use super::stepper::{ScoreCache, Stepper, subset_key};
use super::{Change, Problem, Trace};
use crate::criterion::Id;
use crate::stats::beats;
use crate::stats::random::{Random, seeded};
use anyhow::Result;
use rand::RngExt;
use rayon::prelude::*;

/// The default budget is what fits in two seconds, in the nanoseconds of [`Problem::effort`].
const DEFAULT_WORK: f64 = 2e9;
/// A parallel task gets at least this many nanoseconds of work, to outweigh the cost of handing it out.
const LEAST_TASK_WORK: f64 = 2e4;
/// This many requests count as one evaluation even if all were cached, so that a small space ends the search.
const REQUESTS_PER_EVALUATION: usize = 8;
/// How often a neighbour swaps two members, which lets the search leave an optimum of single swaps.
const DOUBLE_SWAP_RATE: f64 = 0.25;

pub struct Explorer<'a> {
    problem: &'a Problem<'a>,
    trace: &'a mut Trace,
    pub random: Random,
    cache: ScoreCache,
    budget: usize,
    spent: usize,
    /// Subsets asked for, known or not.
    asked: usize,
    best: f64,
}

impl<'a> Explorer<'a> {
    /// Also returns a subset of the wanted size to start from: the greedy one, where the budget allows.
    pub fn start(problem: &'a Problem<'a>, trace: &'a mut Trace) -> Result<(Self, Vec<Id>)> {
        let (space, given) = (problem.space, problem.settings.evaluations);
        let budget = given.unwrap_or(((DEFAULT_WORK / (problem.effort * problem.runs)) as usize).clamp(300, 10_000));
        if given.is_none() {
            trace.automatic.push(("evaluations", budget.into()));
        }
        let random = seeded(problem.seed, 1);
        let cache = ScoreCache::default();
        let mut explorer = Self { problem, trace, random, cache, budget, spent: 0, asked: 0, best: f64::NEG_INFINITY };
        let mut first = space.keep.clone();
        if given.is_none_or(|budget| 2 * space.n_features * space.size <= budget) {
            let mut steps = Trace { by_subset: true, ..Trace::default() };
            let mut greedy = Stepper::from_empty(problem, &mut steps, true)?;
            while greedy.set.len() < space.size && greedy.step(true)? {
                explorer.record(greedy.set.clone(), greedy.trace.steps[greedy.set.len() - 1].detail.score);
            }
            first = greedy.set;
            explorer.cache = greedy.cache.unwrap_or_default();
            explorer.spent = if given.is_some() { explorer.cache.len() } else { 0 };
            explorer.best = explorer.trace.steps.last().map_or(f64::NEG_INFINITY, |last| last.detail.score);
        }
        problem.control.begin("searching", budget);
        let first = explorer.filled(first, &[]);
        Ok((explorer, first))
    }

    fn record(&mut self, mut set: Vec<Id>, score: f64) {
        set.sort_unstable();
        let detail = self.problem.criterion.describe(&set, score);
        self.trace.push(self.problem.space, Change::Subset(set), detail, None);
    }

    /// How much of the budget is gone, from 0 to 1.
    pub fn progress(&self) -> f64 {
        (self.spent.max(self.asked / REQUESTS_PER_EVALUATION) as f64 / self.budget as f64).min(1.0)
    }

    pub fn is_known(&self, set: &[Id]) -> bool {
        self.cache.contains_key(&subset_key(set))
    }

    /// Scores the new ones among `sets` on all cores. Those past the budget score minus infinity.
    pub fn scores(&mut self, sets: &[Vec<Id>]) -> Result<Vec<f64>> {
        self.problem.control.check()?;
        let mut seen = foldhash::HashSet::default();
        let new: Vec<&Vec<Id>> = sets
            .iter()
            .filter(|set| !self.is_known(set) && seen.insert(subset_key(set)))
            .take(self.budget.saturating_sub(self.spent))
            .collect();
        let at_a_time = (LEAST_TASK_WORK / self.problem.effort).ceil() as usize;
        let tasks = new.par_iter().with_min_len(at_a_time);
        let scores: Vec<f64> = tasks.map(|set| self.problem.criterion.subset(set)).collect::<Result<_>>()?;
        self.spent += new.len();
        self.asked += sets.len();
        self.problem.control.advance(new.len());
        for (set, score) in new.into_iter().zip(scores) {
            self.cache.insert(subset_key(set), score);
            if !set.is_empty() && (beats(score, self.best) || self.trace.steps.is_empty()) {
                self.best = score;
                self.record(set.clone(), score);
            }
        }
        let scores: Vec<f64> =
            sets.iter().map(|set| self.cache.get(&subset_key(set)).copied().unwrap_or(f64::NEG_INFINITY)).collect();
        if self.trace.steps.is_empty() && !sets[0].is_empty() {
            self.record(sets[0].clone(), scores[0]);
        }
        Ok(scores)
    }

    /// `set` filled up to the wanted size at random, from `preferred` while that has any that fit.
    pub fn filled(&mut self, mut set: Vec<Id>, preferred: &[Id]) -> Vec<Id> {
        let space = self.problem.space;
        while set.len() < space.size {
            let mut pool: Vec<Id> = preferred.iter().copied().filter(|id| !set.contains(id)).collect();
            if space.budget.is_finite() {
                let allowed = space.can_join(&set, (0..space.n_features).filter(|id| !set.contains(id)).collect());
                pool.retain(|id| allowed.contains(id));
                pool = if pool.is_empty() { allowed } else { pool };
                if pool.is_empty() {
                    break;
                }
            }
            let drawn = self.draw(if pool.is_empty() { space.n_features } else { pool.len() });
            let id = pool.get(drawn).copied().unwrap_or(drawn);
            if !set.contains(&id) {
                set.push(id);
            }
        }
        set
    }

    pub fn draw(&mut self, below: usize) -> usize {
        self.random.random_range(0..below as u32) as usize
    }

    /// `set` with one free member drawn again, or now and then two.
    pub fn neighbour(&mut self, set: &[Id]) -> Vec<Id> {
        let keep = &self.problem.space.keep;
        let mut free: Vec<Id> = set.iter().copied().filter(|id| !keep.contains(id)).collect();
        for _ in 0..free.len().min(1 + usize::from(self.random.random_bool(DOUBLE_SWAP_RATE))) {
            let leaving = self.draw(free.len());
            free.swap_remove(leaving);
        }
        self.filled([keep.as_slice(), &free].concat(), &[])
    }

    pub fn any_subset(&mut self) -> Vec<Id> {
        self.filled(self.problem.space.keep.clone(), &[])
    }
}
