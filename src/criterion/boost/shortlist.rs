//! Which few additions are worth growing trees for, and which of those to take.
//!
//! A candidate has three figures, each a loss saved:
//!
//! - its *trial*: what a few trees with it saved on the held-out rows;
//! - its *promise*: what it explains of the current residuals, alone and crossed with a few selected features;
//! - its *prior*: what it explains of the target, on average alone and beside each selected feature, as in JMI.
//!
//! The prior is scaled to a few times what the luckiest column of noise would seem to save. So the trials decide
//! while the rows can tell candidates apart, and the steadier prior decides on small tables and late in a path.

use crate::criterion::Id;
use crate::learner::boost::{Booster, Fit, Residuals};
use crate::stats::random::derive;
use crate::stats::{best_first, mean, ratio_or_zero};
use std::sync::Arc;

#[derive(Clone, Copy)]
struct Candidate {
    /// Its latest trial, which may be several steps old.
    trial: f64,
    promise: f64,
    /// The share of its promise that its trials have borne out. A few outliers can promise much and hold nothing.
    trust: f64,
    /// The prior before scaling.
    relevance: f64,
    prior: f64,
}

#[derive(Clone)]
pub struct Shortlist<'a> {
    /// By feature.
    candidates: Vec<Candidate>,
    /// The residuals of a constant.
    target: Arc<Residuals<'a>>,
    /// How many candidates a step has time to screen.
    pool_size: usize,
    covariates: Vec<Id>,
    /// The prior of the most relevant candidate.
    top_prior: f64,
    /// Two features that matter together, and their latest trial for each.
    pair: Option<([Id; 2], f64)>,
    /// The fit's loss at the last step, and when pairs were last searched.
    last_loss: f64,
    loss_at_pair_search: Option<f64>,
}

impl<'a> Shortlist<'a> {
    pub fn new(booster: &Booster, fit: &Fit<'a>) -> Self {
        /// One pass over this many cells takes about 2 ms.
        const CELLS: usize = 3_000_000;
        /// What judging a column's histograms costs, in rows.
        const ROWS_PER_COLUMN: usize = 5_000;
        let target = Arc::new(fit.restarted().residuals());
        let unknown = Candidate { trial: 0.0, promise: 0.0, trust: 1.0, relevance: 0.0, prior: 0.0 };
        Self {
            candidates: vec![unknown; booster.n_features()],
            pool_size: CELLS / (booster.n_rows() + ROWS_PER_COLUMN),
            covariates: booster.covariates().collect(),
            top_prior: prior_weight(booster.n_rows()) * target.luck(booster.n_features()),
            target,
            pair: None,
            last_loss: f64::INFINITY,
            loss_at_pair_search: None,
        }
    }

    /// The additions to try, each one of `ids` or a pair of them.
    pub fn nominate(&mut self, fit: &Fit, ids: &[Id]) -> Vec<Vec<Id>> {
        /// How many are tried for their promise, and how many more for an earlier trial.
        const PROMISING: usize = 4;
        const PROVEN: usize = 2;
        /// A trial seldom makes up for expecting less than this share of the most.
        const LEAST_SHARE: f64 = 0.4;
        let residuals = fit.residuals();
        let pool = self.screen(&residuals, fit.set(), ids);
        let mut nominees = highest(&pool, PROMISING, |id| self.expected(id));
        let bar = LEAST_SHARE * self.expected(nominees[0]);
        nominees.retain(|&id| self.expected(id) >= bar);
        let is_proven =
            |id: &Id| self.candidates[*id].trial > 0.0 && self.candidates[*id].trial + self.prior(*id) > bar;
        let proven: Vec<Id> = ids.iter().copied().filter(|id| is_proven(id) && !nominees.contains(id)).collect();
        nominees.extend(highest(&proven, PROVEN, |id| self.candidates[id].trial + self.prior(id)));

        let mut additions: Vec<Vec<Id>> = nominees.into_iter().map(|id| vec![id]).collect();
        self.update_pair(fit, &residuals, ids);
        if let Some((pair, trial)) = self.pair
            && trial + self.target.luck(ids.len()) > bar - self.prior(additions[0][0])
        {
            additions.push(highest(&pair, 2, |id| self.expected(id)));
        }
        additions
    }

    /// Which of the `additions` to take, given the loss that each `saved` in its trial.
    pub fn choose(&mut self, additions: &[Vec<Id>], saved: &[f64]) -> usize {
        /// A trial is short and noisy, so it may fall this far below its promise before trust falls.
        const SLACK: f64 = 0.2;
        /// The promise is the steadier figure, but sees less than trees do.
        const PROMISE_WEIGHT: f64 = 0.5;
        let mut merits = Vec::with_capacity(additions.len());
        for (new, saved) in additions.iter().zip(saved) {
            let trial = saved / new.len() as f64;
            let promise = mean(new.iter().map(|&id| self.candidates[id].promise));
            let prior = new.iter().map(|&id| self.prior(id)).fold(0.0, f64::max);
            if let [id] = new[..] {
                let candidate = &mut self.candidates[id];
                candidate.trial = trial;
                if promise > 0.0 {
                    candidate.trust = (candidate.trust * (trial / promise + SLACK)).clamp(SLACK, 1.0);
                }
                merits.push(trial + PROMISE_WEIGHT * promise + prior);
            } else {
                self.pair = Some(([new[0], new[1]], trial));
                // Together the two promise what they showed, however little each does alone.
                merits.push(trial + PROMISE_WEIGHT * trial + prior);
            }
        }
        let best = best_first(&merits)[0];
        if let [_, second] = additions[best][..] {
            self.candidates[second].trial = saved[best];
            return best;
        }
        // Within about a standard error of the best, a few more rows would turn the order, so the prior decides.
        let least = merits[best] - (saved[best] * self.target.luck(2)).sqrt();
        let close: Vec<usize> =
            (0..merits.len()).filter(|&at| additions[at].len() == 1 && merits[at] >= least).collect();
        highest(&close, 1, |at| self.prior(additions[at][0]))[0]
    }

    fn prior(&self, id: Id) -> f64 {
        self.candidates[id].prior
    }

    fn expected(&self, id: Id) -> f64 {
        self.candidates[id].promise + self.prior(id)
    }

    /// Brings the promise and the prior of the best of `ids` up to date, and returns those.
    fn screen(&mut self, residuals: &Residuals, set: &[Id], ids: &[Id]) -> Vec<Id> {
        let is_first = self.last_loss.is_infinite();
        if is_first {
            for (&id, effect) in ids.iter().zip(self.target.main_effects(ids)) {
                self.candidates[id].relevance = effect;
                self.candidates[id].promise = effect;
            }
            self.scale_priors(ids);
        }
        // All of a wide table is read only each time that the set has doubled.
        let mut pool = ids.to_vec();
        if !is_first && !set.len().is_power_of_two() {
            pool = highest(&pool, self.pool_size, |id| self.expected(id));
        }
        if !set.is_empty() {
            for (&id, effect) in pool.iter().zip(residuals.main_effects(&pool)) {
                self.candidates[id].promise = self.candidates[id].trust * effect;
            }
        }
        pool = highest(&pool, self.pool_size, |id| self.expected(id));
        for partner in partners(&[&self.covariates, set].concat()) {
            for (&id, effect) in pool.iter().zip(residuals.interactions(&pool, partner)) {
                self.candidates[id].promise += self.candidates[id].trust * effect;
            }
        }
        if let Some(&newest) = set.last() {
            for (&id, effect) in pool.iter().zip(self.target.effects_given(&pool, newest)) {
                let candidate = &mut self.candidates[id];
                candidate.relevance += (effect - candidate.relevance) / (set.len() + 1) as f64;
            }
        }
        self.scale_priors(&pool);
        pool
    }

    fn scale_priors(&mut self, ids: &[Id]) {
        // Where nothing is more relevant than one column of noise often is, no prior is high.
        let least = 2.0 * self.target.luck(2);
        let most_relevant = ids.iter().map(|&id| self.candidates[id].relevance).fold(least, f64::max);
        for &id in ids {
            self.candidates[id].prior = self.top_prior * ratio_or_zero(self.candidates[id].relevance, most_relevant);
        }
    }

    /// Searches for a pair at the start, once the strongest features no longer mask one, and whenever gains run out.
    fn update_pair(&mut self, fit: &Fit, residuals: &Residuals, ids: &[Id]) {
        const AFTER_THE_STRONGEST: usize = 4;
        let loss = fit.validation_loss();
        let has_stalled = std::mem::replace(&mut self.last_loss, loss) == loss;
        let is_due = self.loss_at_pair_search.is_none() || has_stalled || fit.set().len() == AFTER_THE_STRONGEST;
        self.pair.take_if(|(pair, _)| !pair.iter().all(|id| ids.contains(id)));
        if is_due && self.loss_at_pair_search != Some(loss) {
            self.loss_at_pair_search = Some(loss);
            let by_promise = highest(ids, ids.len(), |id| self.expected(id));
            self.pair = residuals.best_pair(&by_promise).map(|pair| (pair, f64::INFINITY));
        }
    }
}

/// The selected features that candidates are crossed with at this step: the newest, and two others at random.
fn partners(set: &[Id]) -> Vec<Id> {
    const OTHERS: usize = 2;
    let Some((&newest, older)) = set.split_last() else { return Vec::new() };
    let others = (0..older.len().min(OTHERS))
        .map(|turn| older[derive(0, set.len() as u64).wrapping_add(turn as u64) as usize % older.len()]);
    others.chain([newest]).collect()
}

/// The top prior, in what the luckiest column of noise seems to save. Under about 200 rows JMI alone picks better
/// than the trials do, and past a few thousand the trials pick better.
fn prior_weight(n_rows: usize) -> f64 {
    /// The rows at which it has fallen to 1, as a standard error falls.
    const AMPLE_ROWS: f64 = 5000.0;
    const MOST: f64 = 6.0;
    (AMPLE_ROWS / n_rows as f64).sqrt().clamp(1.0, MOST)
}

/// The `count` of `ids` with the highest `value`.
fn highest(ids: &[Id], count: usize, value: impl Fn(Id) -> f64) -> Vec<Id> {
    let values: Vec<f64> = ids.iter().map(|&id| value(id)).collect();
    best_first(&values).into_iter().take(count).map(|at| ids[at]).collect()
}
