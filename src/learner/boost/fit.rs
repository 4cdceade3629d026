//! A few models that grow in step and stop together, and how they go from one set of features to the next.

use super::Booster;
use super::model::{Model, Round};
use super::screen::Residuals;
use crate::kernel::simd;
use crate::stats::gather;
use crate::stats::random::derive;
use crate::stats::{best_first, ratio_or_zero};
use anyhow::Result;
use rayon::prelude::*;

/// How one run of trees is grown.
#[derive(Clone, Copy)]
struct Schedule {
    rate: f32,
    most_leaves: usize,
    /// As a chi-square on one degree of freedom.
    least_gain: f32,
    most_rounds: usize,
    /// How many rounds without progress end it.
    patience: usize,
    /// Progress is this share of the loss saved so far.
    tolerance: f64,
    /// A tree draws this share of the columns, but at least [`FEWEST_DRAWN`].
    column_share: f32,
}

/// From nothing, with the settings that LightGBM's users start from. A higher rate lost 0.3 points of D².
const FRESH: Schedule = Schedule {
    rate: 0.1,
    most_leaves: 31,
    least_gain: 5.0,
    most_rounds: 400,
    patience: 8,
    tolerance: 3e-4,
    column_share: 0.4,
};

/// Just enough to see whether new features help. Twice the trees at a lower rate chose no better features.
const TRIAL: Schedule = Schedule {
    rate: 0.5,
    most_leaves: 12,
    least_gain: 8.0,
    most_rounds: 5,
    patience: 2,
    tolerance: 0.0,
    column_share: 0.0,
};

/// After a trial that helped. A path of these ends as well as a fresh fit does.
const CONTINUED: Schedule = Schedule {
    rate: 0.3,
    most_leaves: 24,
    least_gain: 6.0,
    most_rounds: 60,
    patience: 3,
    tolerance: 1e-3,
    column_share: 0.0,
};

/// With one new feature's column, these fill one pass of the histogram kernel.
const FEWEST_DRAWN: usize = 7;

/// The scores of some rows under a set of features. A copy shares the columns.
#[derive(Clone)]
pub struct Fit<'a> {
    booster: &'a Booster,
    models: Vec<Model>,
    set: Vec<usize>,
    /// Summed over the validation rows.
    loss: f64,
    constant_loss: f64,
}

impl<'a> Fit<'a> {
    /// Fits the covariates, and makes that the state with no features.
    pub(super) fn of_covariates(booster: &'a Booster, models: Vec<Model>) -> Self {
        let mut fit = Self::new(booster, models);
        if booster.covariates().is_empty() {
            return fit;
        }
        fit.add(&booster.covariates().collect::<Vec<_>>());
        // A halt stays in force, so the next check reports it.
        let _ = fit.boost(FRESH, &[]);
        fit.models.iter_mut().for_each(Model::start_here);
        Self::new(booster, fit.models)
    }

    fn new(booster: &'a Booster, models: Vec<Model>) -> Self {
        let loss = total_loss(&models);
        Self { booster, models, set: Vec::new(), loss, constant_loss: loss }
    }

    pub fn set(&self) -> &[usize] {
        &self.set
    }

    /// Summed over the validation rows.
    pub fn validation_loss(&self) -> f64 {
        self.loss
    }

    /// The share of a constant's loss that the fit saves on its validation rows, D².
    pub fn deviance_explained(&self) -> f64 {
        ratio_or_zero(self.constant_loss - self.loss, self.constant_loss)
    }

    /// The test rows' scores as `[output][row]`.
    pub fn test_scores(&self) -> Vec<f32> {
        let mut mean = vec![0.0; self.models[0].scores.test.len()];
        for model in &self.models {
            mean.iter_mut().zip(&model.scores.test).for_each(|(mean, score)| *mean += score / self.models.len() as f32);
        }
        self.booster.for_caller(&mean)
    }

    /// The view's rows that are held out, and their scores as `[output][row]`.
    pub fn validation_scores(&self) -> (Vec<u32>, Vec<f32>) {
        let rows = self.models.iter().flat_map(|model| gather(&self.booster.rows, model.validation_places())).collect();
        let mut scores = Vec::new();
        for output in 0..self.booster.loss.outputs() {
            for model in &self.models {
                let n_rows = model.validation_places().len();
                scores.extend(&model.scores.validation[output * n_rows..][..n_rows]);
            }
        }
        (rows, self.booster.for_caller(&scores))
    }

    /// What the fit has left unexplained in its validation rows.
    pub fn residuals(&self) -> Residuals<'a> {
        let parts = self.models.iter().map(|model| (model.validation_places(), model.validation_derivatives()));
        Residuals::new(self.booster, parts)
    }

    /// Fits `set`: from the current scores if it only adds a few features, and otherwise afresh.
    pub fn move_to(&mut self, set: &[usize]) -> Result<()> {
        /// More new features than this would not get their due from a short run of trees.
        const FEW: usize = 3;
        /// At 2, continued fits lost a point of D² in weak features. At 0 they gained little more, and noise got in.
        const STANDARD_ERRORS: f64 = 1.0;
        let is_extension =
            (self.set.len()..=self.set.len() + FEW).contains(&set.len()) && self.set.iter().all(|id| set.contains(id));
        if !is_extension {
            *self = self.refitted(set)?;
            return Ok(());
        }
        let new: Vec<usize> = set.iter().copied().filter(|id| !self.set.contains(id)).collect();
        if !new.is_empty() {
            let tried = self.tried_with(&new)?;
            self.accept(tried, STANDARD_ERRORS)?;
        }
        Ok(())
    }

    /// A copy with a few quick trees that may use the `new` features too.
    pub fn tried_with(&self, new: &[usize]) -> Result<Self> {
        let mut tried = self.clone();
        tried.add(new);
        tried.boost(TRIAL, new)?;
        Ok(tried)
    }

    /// Takes on the features of `tried`, which came from [`Self::tried_with`]. Unless they saved more than this many
    /// standard errors of loss, the scores stay exactly as they are.
    pub fn accept(&mut self, mut tried: Self, standard_errors: f64) -> Result<()> {
        /// The old trees used other columns to stand in for the new ones, and shrinking them makes room for better
        /// trees. At most this share of them stays, less the share of the whole gain that the new columns brought.
        const MOST_KEPT: f64 = 0.85;
        const LEAST_KEPT: f64 = 0.5;
        let saved = self.loss - tried.loss;
        if saved <= standard_errors * tried.standard_error_against(self) {
            tried.take_scores(self);
            *self = tried;
            return Ok(());
        }
        let mut regrown = tried.clone();
        regrown.shrink((MOST_KEPT - ratio_or_zero(saved, self.constant_loss - tried.loss)).max(LEAST_KEPT) as f32);
        regrown.boost(CONTINUED, &tried.set[self.set.len()..])?;
        *self = if regrown.loss < tried.loss { regrown } else { tried };
        Ok(())
    }

    /// Of the difference in loss between two fits of the same rows.
    fn standard_error_against(&self, other: &Self) -> f64 {
        let (mut squares, mut n_rows) = (0.0, 0);
        for (own, other) in self.models.iter().zip(&other.models) {
            let mut differences = other.validation_losses();
            differences.iter_mut().zip(own.validation_losses()).for_each(|(other, own)| *other -= own);
            squares += simd().dot_f32(&differences, &differences);
            n_rows += differences.len();
        }
        (squares - ratio_or_zero((other.loss - self.loss).powi(2), n_rows as f64)).max(0.0).sqrt()
    }

    /// A fit of `set` from nothing, on the same rows.
    pub fn refitted(&self, set: &[usize]) -> Result<Self> {
        let mut fit = self.restarted();
        fit.fit_afresh(set)?;
        Ok(fit)
    }

    /// By the feature's number: how well its splits hold on the validation rows in a fit of `set` from nothing, as
    /// a share of a constant's loss.
    pub fn importance(&self, set: &[usize]) -> Result<Vec<f64>> {
        let mut fit = self.restarted();
        let mut importance = vec![0.0; self.booster.features.len()];
        fit.models.iter_mut().for_each(|model| model.importance = Some(importance.clone()));
        fit.fit_afresh(set)?;
        for own in fit.models.into_iter().filter_map(|model| model.importance) {
            importance.iter_mut().zip(own).for_each(|(total, own)| *total += ratio_or_zero(own, self.constant_loss));
        }
        Ok(importance)
    }

    /// The same rows, with no features.
    pub fn restarted(&self) -> Self {
        Self::new(self.booster, self.models.iter().map(Model::restarted).collect())
    }

    fn fit_afresh(&mut self, set: &[usize]) -> Result<()> {
        /// Of a wider set, each model takes this many features, and as many again for what those leave unexplained.
        const SCREENED: usize = 100;
        /// The first features need only this many trees to show what they leave.
        const FIRST_ROUNDS: usize = 20;
        if set.is_empty() {
            return Ok(());
        }
        let pair = self.training_residuals(0).best_pair(&self.most_promising(0, set));
        let favoured = pair.as_ref().map_or(&[][..], |pair| pair);
        if set.len() <= 2 * SCREENED {
            self.add(set);
            return self.boost(FRESH, favoured);
        }
        self.add(favoured);
        for most_rounds in [FIRST_ROUNDS, FRESH.most_rounds] {
            for model in 0..self.models.len() {
                let used: foldhash::HashSet<usize> = self.models[model].features().collect();
                let unused: Vec<usize> = set.iter().copied().filter(|id| !used.contains(id)).collect();
                let mut best = self.most_promising(model, &unused);
                best.truncate(SCREENED);
                self.models[model].add(self.booster, &best);
            }
            self.boost(Schedule { most_rounds, ..FRESH }, favoured)?;
        }
        self.set = set.to_vec();
        Ok(())
    }

    /// `features`, from the one that explains most of a model's training residuals.
    fn most_promising(&self, model: usize, features: &[usize]) -> Vec<usize> {
        let promise = self.training_residuals(model).main_effects(features);
        best_first(&promise).into_iter().map(|at| features[at]).collect()
    }

    fn training_residuals(&self, model: usize) -> Residuals<'a> {
        let model = &self.models[model];
        Residuals::new(self.booster, [(model.training_places(), model.training_derivatives())].into_iter())
    }

    fn add(&mut self, features: &[usize]) {
        self.models.par_iter_mut().for_each(|model| model.add(self.booster, features));
        self.set.extend(features);
    }

    fn shrink(&mut self, share: f32) {
        self.models.iter_mut().for_each(|model| model.shrink(share));
        self.loss = total_loss(&self.models);
    }

    fn take_scores(&mut self, other: &Self) {
        self.models.iter_mut().zip(&other.models).for_each(|(own, other)| own.scores.clone_from(&other.scores));
        self.loss = other.loss;
    }

    /// Adds trees until the validation loss stops falling, and goes back to where it was lowest.
    fn boost(&mut self, schedule: Schedule, favoured: &[usize]) -> Result<()> {
        let (booster, n_columns) = (self.booster, self.models[0].n_columns());
        if n_columns == 0 || self.models[0].validation_places().is_empty() {
            return Ok(());
        }
        let n_drawn = FEWEST_DRAWN.max((schedule.column_share * n_columns as f32) as usize);
        let mut favoured = favoured.to_vec();
        favoured.sort_by_key(|&feature| booster.seeds[feature]);
        let mut best = self.clone();
        let (mut last_progress, mut loss_at_progress) = (0, self.loss);
        for number in 1..=schedule.most_rounds {
            booster.control.check()?;
            let round = Round {
                rate: schedule.rate,
                most_leaves: schedule.most_leaves,
                least_gain: schedule.least_gain,
                n_drawn,
                favoured: &favoured,
                opening: favoured.get(number % favoured.len().max(1)).copied(),
                seed: derive(booster.seed, (self.set.len() << 16 | number) as u64),
            };
            self.models.par_iter_mut().for_each(|model| model.step(round));
            self.loss = total_loss(&self.models);
            if self.loss < best.loss {
                best.take_scores(self);
            }
            // A nearly perfect fit still makes progress while what is left of its loss falls.
            let saved = (self.constant_loss - self.loss).min(3.0 * self.loss).max(0.0);
            if loss_at_progress - self.loss > schedule.tolerance * saved {
                (last_progress, loss_at_progress) = (number, self.loss);
            } else if number >= last_progress + schedule.patience {
                break;
            }
        }
        self.take_scores(&best);
        Ok(())
    }
}

fn total_loss(models: &[Model]) -> f64 {
    models.iter().map(|model| simd().sum_f32(&model.validation_losses())).sum()
}
