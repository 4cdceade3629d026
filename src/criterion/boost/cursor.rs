//! Scores additions from the current fit.

use super::Boost;
use crate::criterion::{BoxedCursor, Criterion, Cursor, Id, Move, Need};
use crate::learner::boost::{Fit, Residuals, knob};
use crate::stats::best_first;
use anyhow::Result;
use rayon::prelude::*;

#[derive(Clone)]
pub struct Continuing<'a> {
    boost: &'a Boost,
    fit: Fit<'a>,
    /// The fit after the addition that the last probe chose.
    next: Option<Fit<'a>>,
    /// By feature: the loss that it saved when last tried.
    saved: Vec<f64>,
    /// By feature: the loss that the last screen expected it to save.
    promise: Vec<f64>,
    trust: Vec<f64>,
    prior: Vec<f64>,
    mean: Vec<f64>,
    start: std::sync::Arc<Residuals<'a>>,
    importance: Vec<f64>,
    full_loss: f64,
    stalled: usize,
}

impl<'a> Continuing<'a> {
    pub fn new(boost: &'a Boost, fit: Fit<'a>) -> Self {
        let n_features = boost.booster.n_features();
        Self { start: fit.restarted().residuals().into(), boost, fit, next: None, saved: vec![0.0; n_features], promise: vec![0.0; n_features], trust: vec![1.0; n_features], prior: vec![0.0; n_features], mean: vec![0.0; n_features], importance: Vec::new(), full_loss: 0.0, stalled: 0 }
    }

    fn screen(&mut self, residuals: &Residuals, candidates: &[Id]) -> Vec<Id> {
        let set = self.fit.set();
        let room = (knob("cells", 3e6) as usize / (self.boost.booster.n_rows() + knob("percol", 5000.0) as usize)).max(50);
        let mut pool = candidates.to_vec();
        if !(set.is_empty() || set.len().is_power_of_two()) {
            pool = highest(&self.promise, &pool, room);
        }
        pool.iter().zip(residuals.main_effects(&pool)).for_each(|(&id, effect)| self.promise[id] = effect);
        if set.is_empty() {
            self.mean.clone_from(&self.promise);
        }
        let mode = knob("mode", 0.0);
        if mode == 1.0 {
            pool.iter().for_each(|&id| self.mean[id] += self.promise[id]);
        }
        pool.iter().for_each(|&id| self.promise[id] += self.prior[id]);
        pool = highest(&self.promise, &pool, room);
        if mode >= 2.0 && let Some(&last) = set.last() {
            let given = self.start.given(&pool, last);
            let n = set.len() as f64 + 1.0;
            pool.iter().zip(given).for_each(|(&id, given)| self.mean[id] += (given.max(0.0) - self.mean[id]) / if mode == 2.0 { n } else { n - 1.0 });
        }
        let top = pool.iter().map(|&id| self.mean[id]).fold(f64::MIN_POSITIVE, f64::max);
        let luck = knob("relv", 1.0) * self.start.luck(self.prior.len());
        for &id in &pool {
            let prior = luck * (self.mean[id] / top).powf(knob("pow", 1.0));
            self.promise[id] += prior - self.prior[id];
            self.prior[id] = prior;
        }
        let n_partners = knob("partners", 3.0) as usize;
        let mut partners: Vec<Id> = set.last().copied().into_iter().collect();
        let earlier = set.len().saturating_sub(1);
        partners.extend((0..earlier.min(n_partners - 1)).map(|at| set[(set.len() * (n_partners - 1) + at) % earlier]));
        for partner in partners {
            pool.iter().zip(residuals.interactions(&pool, partner)).for_each(|(&id, effect)| self.promise[id] += effect);
        }
        pool.iter().for_each(|&id| self.promise[id] = (self.promise[id] - self.prior[id]) * self.trust[id] + self.prior[id]);
        highest(&self.promise, &pool, room)
    }

    fn best_addition(&mut self, candidates: &[Id]) -> Result<Fit<'a>> {
        let size = self.fit.set().len();
        let residuals = self.fit.residuals();
        let pool = self.screen(&residuals, candidates);
        let (wi, ni) = (knob("wi", 0.0), knob("ni", 0.0) as usize);
        if (wi > 0.0 || ni > 0) && self.importance.is_empty() {
            let (full, importance) = self.fit.with_importance(candidates)?;
            self.importance = importance;
            self.full_loss = full.gain_over(&self.fit).loss_saved;
        }
        let mut nominees: Vec<Id> = pool.iter().copied().take(knob("np", 4.0) as usize).collect();
        let bar = knob("bar", 0.4) * self.promise[pool[0]];
        nominees.retain(|&id| self.promise[id] >= bar);
        let mut others: Vec<Id> = candidates.iter().copied().filter(|id| self.saved[*id] > bar && !nominees.contains(id)).collect();
        nominees.extend(highest(&self.saved, &others, knob("ns", 2.0) as usize));
        if ni > 0 {
            others = candidates.iter().copied().filter(|id| !nominees.contains(id)).collect();
            nominees.extend(highest(&self.importance, &others, ni));
        }
        let mut additions: Vec<Vec<Id>> = nominees.iter().map(|&id| vec![id]).collect();
        if size == 0 || size.is_power_of_two() || self.stalled == 1 {
            additions.extend(residuals.best_pair(&pool).map(|pair| pair.features.to_vec()));
        }
        let mut tried: Vec<Fit> = additions.par_iter().map(|new| self.fit.tried_with(new)).collect::<Result<_>>()?;
        let mut merits = Vec::new();
        let left: f64 = if wi > 0.0 { self.importance.iter().map(|x| x.max(0.0)).sum() } else { 0.0 };
        for (new, tried) in additions.iter().zip(&tried) {
            let saved = tried.gain_over(&self.fit).loss_saved / new.len() as f64;
            let promise = new.iter().map(|&id| self.promise[id] - self.prior[id]).sum::<f64>() / new.len() as f64;
            if let [id] = new[..] {
                self.saved[id] = saved;
                if promise > 0.0 {
                    self.trust[id] = (self.trust[id] * (saved / promise + knob("trust", 0.2))).clamp(0.2, knob("trustmax", 1.0));
                }
            }
            let prior = if wi > 0.0 { self.importance[new[0]].max(0.0) / left * self.full_loss } else { 0.0 };
            merits.push(saved + knob("wp", 0.3) * promise + wi * prior + self.prior[new[0]]);
            if knob("log", 0.0) > 0.0 {
                eprint!("{new:?} {saved:.1}/{promise:.1}/{prior:.1}  ");
            }
        }
        let order = best_first(&merits);
        let finalists = knob("finalists", 1.0) as usize;
        let mut best: Option<(f64, Fit)> = None;
        for &winner in order.iter().take(finalists) {
            if best.is_some() && (additions[winner].len() > 1 || merits[winner] < knob("close", 0.5) * merits[order[0]]) {
                continue;
            }
            let mut next = self.fit.clone();
            let quick = tried[winner].gain_over(&self.fit).loss_saved;
            match additions[winner][..] {
                [_] => next.accept(std::mem::replace(&mut tried[winner], self.fit.clone()))?,
                ref pair => {
                    let ordered = highest(&self.promise, pair, 2);
                    self.saved[ordered[1]] = 2.0 * merits[winner];
                    next.accept(self.fit.tried_with(&ordered[..1])?)?;
                    best = Some((0.0, next));
                    break;
                }
            }
            let merit = merits[winner] - quick + next.gain_over(&self.fit).loss_saved;
            if best.as_ref().is_none_or(|best| merit > best.0) {
                best = Some((merit, next));
            }
        }
        let next = best.unwrap().1;
        let gain = next.gain_over(&self.fit).loss_saved;
        self.stalled = if gain > 0.0 { 0 } else { self.stalled + 1 };
        if knob("log", 0.0) > 0.0 {
            eprintln!("=> {} {gain:.1} D2 {:.4}", next.set()[size], next.deviance_explained());
        }
        Ok(next)
    }
}

/// The `count` of `ids` with the highest `values`, which are by feature.
fn highest(values: &[f64], ids: &[Id], count: usize) -> Vec<Id> {
    let own: Vec<f64> = ids.iter().map(|&id| values[id]).collect();
    best_first(&own).into_iter().take(count).map(|at| ids[at]).collect()
}

impl<'a> Cursor<'a> for Continuing<'a> {
    fn probe(&mut self, moves: &[Move], need: Need) -> Result<Vec<f64>> {
        if moves.first().is_none_or(|step| !step.is_add()) {
            return self.boost.values(self.fit.set(), moves);
        }
        if need == Need::All {
            let value = |step: &Move| {
                let mut fit = self.fit.clone();
                fit.move_to(&step.applied(self.fit.set()))?;
                Ok(self.boost.score(&fit))
            };
            return moves.par_iter().map(value).collect();
        }
        let next = self.best_addition(&moves.iter().map(|step| step.id()).collect::<Vec<_>>())?;
        let (chosen, score) = (next.set().last().copied(), self.boost.score(&next));
        self.next = Some(next);
        Ok(moves.iter().map(|step| if Some(step.id()) == chosen { score } else { f64::NEG_INFINITY }).collect())
    }

    fn apply(&mut self, step: Move) -> Result<()> {
        let set = step.applied(self.fit.set());
        match self.next.take().filter(|next| next.set() == set) {
            Some(next) => self.fit = next,
            None => self.fit.move_to(&set)?,
        }
        Ok(())
    }

    fn fork(&self) -> Option<BoxedCursor<'a>> {
        Some(Box::new(self.clone()))
    }
}
