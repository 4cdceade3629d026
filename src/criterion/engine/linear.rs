//! Serves `r2`, `separation`, `lda` and `ridge`: one rank-one update for each candidate and fold, never a refit.

use crate::control::Control;
use crate::criterion::{BoxedCursor, Criterion, Cursor, Id, Move, Need};
use crate::learner::linear::{Linear, LinearModel, records};
use crate::learner::sweep::Sweep;
use crate::prepare::encode::Matrix;
use crate::prepare::folds::Folds;
use crate::prepare::gram::{Cache, Gram, Model};
use crate::prepare::{View, ranges};
use crate::stats::metric::{Metric, Scorer, Truth};
use crate::stats::{best_first, ratio_or_zero};
use anyhow::Result;
use linfa::DatasetBase;
use linfa::traits::{Fit, Predict};
use ndarray::Array2;
use rayon::prelude::*;

/// The penalty of the wrappers, on columns of variance 1.
pub const RIDGE: f64 = 1.0;
/// Past this many columns, one factorisation beats adding them one by one.
const REFIT_FROM: usize = 200;

pub struct LinearFit {
    gram: Gram,
    /// How many of the systems are folds. Any after them are the held-out parts' own sums.
    n_folds: usize,
    /// For the wrappers: the metric, the truth of all rows, and that of the predicted ones.
    judged: Option<(Scorer, Truth, Truth)>,
    control: Control,
}

/// Whether `metric` follows from sums of squares, so that no held-out row need be visited.
pub fn needs_no_rows(metric: Metric) -> bool {
    matches!(metric, Metric::R2 | Metric::RankR2 | Metric::NegRmse)
}

impl LinearFit {
    /// Scored on the rows that it is fitted on.
    pub fn in_sample(view: &mut View, model: Model, ridge: f64) -> Result<Self> {
        let gram = Gram::of_all_rows(view, model, ridge)?.filled(&view.control)?;
        Ok(Self { gram, n_folds: 1, judged: None, control: view.control.clone() })
    }

    /// Scored by the pooled predictions for each fold from the others.
    pub fn cross_validated(view: &mut View, model: Model, metric: Metric) -> Result<Self> {
        let folds = Folds::new(view, 0)?;
        let order = folds.parts.concat();
        let matrix = Matrix::new(view, Some(&order))?;
        let (truth, parts) = (view.truth(metric).take(&order), ranges(folds.parts.iter().map(Vec::len)));
        let tested = truth.take(&(parts[folds.tested().start].start as u32..order.len() as u32).collect::<Vec<_>>());
        let mut turns: Vec<_> =
            folds.tested().map(|part| (folds.training_parts(part), (!needs_no_rows(metric)).then_some(part))).collect();
        turns.extend(folds.tested().filter(|_| needs_no_rows(metric)).map(|part| (vec![part], None)));
        let gram =
            Gram::new(matrix, &truth, view.target.n_classes(), parts, turns, model, RIDGE).filled(&view.control)?;
        Ok(Self {
            gram,
            n_folds: folds.tested().len(),
            judged: Some((view.scorer(metric), truth, tested)),
            control: view.control.clone(),
        })
    }

    fn sweeps(&self, set: &[Id], cache: &Cache) -> Result<Vec<Sweep<'_>>> {
        let fit = |fold: usize| {
            let mut sweep = Sweep::new(
                &self.gram,
                fold,
                Some(self.n_folds + fold).filter(|&witness| witness < self.gram.systems.len()),
            );
            for ids in set.chunks(64) {
                sweep.add(self.gram.matrix.columns_of(ids), cache);
                if ids.len() == 64 {
                    self.control.check()?;
                }
            }
            Ok(sweep)
        };
        (0..self.n_folds).map(fit).collect()
    }

    /// The score, where `of_fold` gives what a fold explains and writes its held-out outcome.
    fn score(
        &self,
        mut of_fold: impl FnMut(usize, &mut Vec<f64>) -> f64,
        [outcome, pooled]: &mut [Vec<f64>; 2],
    ) -> f64 {
        let Some((scorer, _, truth)) = &self.judged else {
            return ratio_or_zero(of_fold(0, outcome), self.gram.systems[0].total).max(0.0);
        };
        if let (Truth::Numbers(numbers), true) = (truth, needs_no_rows(scorer.metric)) {
            let mut error = 0.0;
            for fold in 0..self.n_folds {
                of_fold(fold, outcome);
                error += outcome[0];
            }
            let witnesses = self.gram.systems[self.n_folds..].iter();
            let spread = witnesses.map(|part| part.total + part.n_rows * part.intercepts[0].powi(2)).sum();
            return scorer.of_squared_error(error, numbers.len() as f64, spread);
        }
        let first = self.gram.systems[0].tested.start;
        let n_rows = self.gram.n_rows() - first;
        pooled.resize(n_rows * self.gram.outputs, 0.0);
        for (fold, system) in self.gram.systems.iter().enumerate() {
            of_fold(fold, outcome);
            for (all, own) in pooled.chunks_mut(n_rows).zip(outcome.chunks(system.tested.len())) {
                all[system.tested.start - first..][..own.len()].copy_from_slice(own);
            }
        }
        self.measure(scorer, truth, pooled)
    }

    fn measure(&self, scorer: &Scorer, truth: &Truth, pooled: &mut [f64]) -> f64 {
        if self.gram.model == Model::Discriminant {
            scorer.add_priors(pooled);
        }
        scorer.measure(truth, pooled)
    }

    fn refit(&self, columns: &[&[f64]], truth: &Truth, rows: &[u32]) -> Result<LinearModel> {
        self.control.check()?;
        let n_classes = self.judged.as_ref().map_or(0, |(scorer, ..)| scorer.stands_for.len());
        Ok(Linear { model: self.gram.model, ridge: RIDGE, n_classes }
            .fit(&DatasetBase::new(records(columns, rows), truth.take(rows)))?)
    }

    /// A wrapper's score by a refit for each fold.
    pub fn by_refitting(&self, set: &[Id]) -> Result<f64> {
        let Some((scorer, truth, tested)) = &self.judged else { anyhow::bail!("only a wrapper refits") };
        let columns = self.gram.matrix.slices(self.gram.matrix.columns_of(set));
        let rows_of = |parts: &[usize]| {
            parts.iter().flat_map(|&part| self.gram.parts[part].clone()).map(|row| row as u32).collect::<Vec<u32>>()
        };
        let predict = |fold: usize| {
            let model = self.refit(&columns, truth, &rows_of(&self.gram.systems[fold].training))?;
            Ok(model.predict(&records(&columns, &rows_of(&[self.gram.parts.len() - self.n_folds + fold]))))
        };
        let folds: Vec<Array2<f64>> = (0..self.n_folds).into_par_iter().map(predict).collect::<Result<_>>()?;
        let mut pooled: Vec<f64> = (0..self.gram.outputs)
            .flat_map(|output| folds.iter().flat_map(move |fold| fold.row(output).into_iter().copied()))
            .collect();
        Ok(self.measure(scorer, tested, &mut pooled))
    }
}

impl Criterion for LinearFit {
    fn subset(&self, set: &[Id]) -> Result<f64> {
        if self.judged.is_some() && set.len() > REFIT_FROM {
            return self.by_refitting(set);
        }
        let cache = Cache::default();
        let sweeps = self.sweeps(set, &cache)?;
        Ok(self.score(|fold, outcome| sweeps[fold].current(&cache, outcome), &mut <_>::default()))
    }

    fn cursor(&self, set: &[Id]) -> Result<BoxedCursor<'_>> {
        let mut cache = Cache::default();
        if set.len() > 16 {
            self.gram.fetch(&mut cache, &self.gram.matrix.columns_of(set), &self.control)?;
        }
        Ok(Box::new(LinearCursor {
            fit: self,
            sweeps: self.sweeps(set, &cache)?,
            set: set.to_vec(),
            cache,
            promising: Vec::new(),
        }))
    }

    /// The squared coefficients of one fit on all rows.
    fn weights(&self, set: &[Id]) -> Result<Vec<f64>> {
        let Some((_, truth, _)) = &self.judged else { anyhow::bail!("only a wrapper has weights") };
        let matrix = &self.gram.matrix;
        let model = self.refit(
            &matrix.slices(matrix.columns_of(set)),
            truth,
            &(0..self.gram.n_rows() as u32).collect::<Vec<_>>(),
        )?;
        let blocks = ranges(set.iter().map(|&id| matrix.blocks[id].len()));
        Ok(blocks.into_iter().map(|block| block.map(|column| model.weights.row(column).pow2().sum()).sum()).collect())
    }
}

#[derive(Clone)]
struct LinearCursor<'a> {
    fit: &'a LinearFit,
    sweeps: Vec<Sweep<'a>>,
    set: Vec<Id>,
    cache: Cache,
    /// The runners-up of the last probe, whose Gram columns are fetched along with the winner's.
    promising: Vec<Id>,
}

impl LinearCursor<'_> {
    fn fetch_members(&mut self) -> Result<()> {
        let gram = &self.fit.gram;
        let members = gram.matrix.columns_of(&self.set);
        if members.iter().all(|&column| gram.has(&self.cache, column)) {
            return Ok(());
        }
        let fresh =
            self.promising.iter().filter(|id| !self.set.contains(id)).flat_map(|&id| gram.matrix.blocks[id].clone());
        let wanted: Vec<usize> =
            members.iter().copied().chain(fresh.filter(|&column| !gram.has(&self.cache, column)).take(23)).collect();
        gram.fetch(&mut self.cache, &wanted, &self.fit.control)
    }

    fn trial(&self, fold: usize, step: Move, outcome: &mut Vec<f64>) -> f64 {
        self.sweeps[fold].trial(self.fit.gram.matrix.blocks[step.id()].clone(), step.is_add(), &self.cache, outcome)
    }
}

impl<'a> Cursor<'a> for LinearCursor<'a> {
    fn probe(&mut self, moves: &[Move], _: Need) -> Result<Vec<f64>> {
        if moves.len() > 1 && moves[0].is_add() {
            self.fetch_members()?;
        }
        let value = |scratch: &mut [Vec<f64>; 2], &step: &Move| {
            self.fit.score(|fold, outcome| self.trial(fold, step, outcome), scratch)
        };
        let stretch = |moves: &[Move]| {
            let mut scratch = <_>::default();
            moves.iter().map(|step| value(&mut scratch, step)).collect::<Vec<f64>>()
        };
        let length = if self.fit.judged.is_some() { 4 } else { 128 };
        if moves.len() <= length {
            return Ok(stretch(moves));
        }
        let values = moves
            .par_chunks(length)
            .map(|moves| self.fit.control.check().map(|()| stretch(moves)))
            .collect::<Result<Vec<_>>>()?
            .concat();
        // On a short table a Gram column is cheap, and wide ones would fill the memory.
        if self.fit.gram.n_rows() >= self.fit.gram.matrix.columns.len() {
            self.promising = best_first(&values).into_iter().take(200).map(|index| moves[index].id()).collect();
        }
        Ok(values)
    }

    fn apply(&mut self, step: Move) -> Result<()> {
        let block = &self.fit.gram.matrix.blocks[step.id()];
        for sweep in &mut self.sweeps {
            if step.is_add() { sweep.add(block.clone(), &self.cache) } else { sweep.remove(block.clone(), &self.cache) }
        }
        step.apply_to(&mut self.set);
        Ok(())
    }

    /// Once classes are separated every move has an AUC of 1, and how far apart they lie still tells moves apart.
    fn tiebreak(&self, step: Move) -> f64 {
        (0..self.sweeps.len())
            .filter(|_| self.fit.judged.is_some())
            .map(|fold| self.trial(fold, step, &mut Vec::new()))
            .sum()
    }

    fn fork(&self) -> Option<BoxedCursor<'a>> {
        Some(Box::new(self.clone()))
    }
}
