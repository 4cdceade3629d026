//! Scores sets of features on held-out rows with every learner, whatever chose them.

use crate::kernel::simd;
use crate::learner::{LEARNERS, Learner, WideTable};
use crate::prepare::folds::{Fold, Folds};
use crate::prepare::{Feature, Split, View};
use crate::stats::association::unit_length;
use crate::stats::mean;
use crate::stats::metric::{Metric, Scorer, Tally, Truth};
use crate::stats::order::ranks;
use anyhow::Result;
use rayon::prelude::*;

/// The rows judged fall from the first to the second of these as a table gets wider.
const ROWS: [usize; 2] = [6000, 3000];
const CELLS: usize = 1_500_000;
/// Past this kurtosis a few rows decide R², so the target is judged by its ranks.
const HEAVY_TAILS: f64 = 15.0;

/// One learner's predictions for one fold, in sums.
#[derive(Clone, Default)]
pub struct Scores {
    pub tally: Tally,
    /// Balanced accuracy, or Spearman's correlation: what the test for any signal reads.
    pub signal: Tally,
}

#[derive(Clone, Copy)]
pub struct Estimate {
    pub score: f64,
    pub error: f64,
}

pub struct Judge<'a> {
    /// The rows that are judged, held in memory.
    pub view: View<'a>,
    pub folds: Vec<Fold>,
    /// Small tables are dealt into folds several times. This is each fold's deal.
    deals: Vec<usize>,
    pub scorer: Scorer,
    pub signal_scorer: Scorer,
    truth: Truth,
    learners: Vec<Box<dyn Learner + 'a>>,
}

impl<'a> Judge<'a> {
    pub fn new(view: &View<'a>, metric: Option<Metric>) -> Result<Self> {
        view.control.begin("validating", 0);
        let mut n_rows = (CELLS / view.features.len().max(1)).clamp(ROWS[1], ROWS[0]);
        while n_rows > 250 && !view.control.fits(24.0 * (n_rows.min(view.n_rows()) * view.features.len()) as f64) {
            n_rows /= 2;
        }
        let view = view.silent().sample(n_rows)?.hold()?;
        let fourth_powers: f64 = unit_length(view.data.target.values.to_vec()).iter().map(|value| value.powi(4)).sum();
        let has_heavy_tails = fourth_powers * view.data.rows.len() as f64 > HEAVY_TAILS;
        let metric =
            view.target.metric(metric.or(has_heavy_tails.then_some(Metric::RankR2)), Metric::BalancedAccuracy)?;
        let is_left_to_chance = matches!(view.data.split, Split::Random | Split::Groups(_));
        let (mut folds, mut deals) = (Vec::new(), Vec::new());
        for deal in 0..if is_left_to_chance && view.n_rows() < 300 { 2 } else { 1 } {
            // The wrappers deal with draw 0, and these folds must not be theirs.
            let parts = Folds::new(&view, 1 + deal as u64)?;
            folds.extend(parts.tested().map(|part| parts.fold(part)));
            deals.resize(folds.len(), deal);
        }
        let scorer = view.scorer(metric);
        Ok(Self {
            learners: LEARNERS.iter().map(|spec| (spec.build)(&view, &scorer)).collect::<Result<_>>()?,
            signal_scorer: view.scorer(Metric::BalancedAccuracy),
            truth: view.truth(metric),
            folds,
            deals,
            scorer,
            view,
        })
    }

    /// In one deal.
    pub fn n_folds(&self) -> usize {
        self.deals.partition_point(|&deal| deal == 0)
    }

    pub fn all_folds(&self) -> Vec<usize> {
        (0..self.folds.len()).collect()
    }

    /// The folds whose test rows are not those of `fold`. With none, it has only itself to go by.
    pub fn other_folds(&self, fold: usize) -> Vec<usize> {
        let mut others = self.all_folds();
        others.retain(|&other| other != fold && self.deals[other] == self.deals[fold]);
        if others.is_empty() { vec![fold] } else { others }
    }

    fn scores(&self, fold: &Fold, predicted: &[f64]) -> Scores {
        let truth = self.truth.take(&fold.test);
        let signal = match &truth {
            Truth::Classes(_) => self.signal_scorer.tally(&truth, predicted),
            Truth::Numbers(numbers) => Tally::weighted(
                simd().dot(&unit_length(ranks(numbers)), &unit_length(ranks(predicted))),
                numbers.len() as f64,
            ),
        };
        Scores { tally: self.scorer.tally(&truth, predicted), signal }
    }

    /// As `[learner][set]`.
    pub fn score(&self, fold: &Fold, sets: &[Vec<Feature>]) -> Result<Vec<Vec<Scores>>> {
        let by_learner = self.learners.par_iter().map(|learner| learner.predict(fold, sets));
        by_learner.map(|sets| Ok(sets?.iter().map(|predicted| self.scores(fold, predicted)).collect())).collect()
    }

    /// One fixed set in every fold, as `[fold][learner][set]`.
    pub fn score_set(&self, set: &[Feature]) -> Result<Vec<Vec<Vec<Scores>>>> {
        self.folds.par_iter().map(|fold| self.score(fold, &[set.to_vec()])).collect()
    }

    pub fn score_all_columns(&self) -> Result<Vec<Vec<Vec<Scores>>>> {
        let Some(table) = WideTable::new(&self.view)? else { return self.score_set(&self.view.features) };
        let of_fold = |fold: &Fold| {
            self.view.control.check()?;
            self.learners
                .iter()
                .map(|learner| Ok(vec![self.scores(fold, &learner.predict_wide(fold, &table)?)]))
                .collect()
        };
        self.folds.par_iter().map(of_fold).collect()
    }

    pub fn baseline(&self) -> f64 {
        self.scorer.by_chance(&self.truth.take(&self.test_rows()))
    }

    pub fn test_rows(&self) -> Vec<u32> {
        self.folds[..self.n_folds()].iter().flat_map(|fold| fold.test.iter().copied()).collect()
    }

    /// The mean of `statistic` over the deals, and its standard error by leaving out one fold at a time.
    pub fn estimate(&self, folds: &[usize], statistic: impl Fn(&[usize]) -> f64) -> Estimate {
        let deals = || folds.chunk_by(|&a, &b| self.deals[a] == self.deals[b]);
        let variance = |folds: &[usize]| {
            if folds.len() < 2 {
                return 0.0;
            }
            let without: Vec<f64> =
                (0..folds.len()).map(|at| statistic(&[&folds[..at], &folds[at + 1..]].concat())).collect();
            let centre = mean(without.iter().copied());
            mean(without.iter().map(|value| (value - centre).powi(2))) * (folds.len() - 1) as f64
        };
        Estimate { score: mean(deals().map(&statistic)), error: mean(deals().map(variance)).sqrt() }
    }

    /// The score of some `folds`, given a tally for each fold.
    pub fn pooled(&self, tallies: &[Tally], folds: &[usize]) -> f64 {
        self.scorer.score(&folds.iter().map(|&fold| &tallies[fold]).sum())
    }

    pub fn summarise(&self, tallies: &[Tally]) -> Estimate {
        self.estimate(&self.all_folds(), |folds| self.pooled(tallies, folds))
    }
}
