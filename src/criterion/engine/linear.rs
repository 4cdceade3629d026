//! Serves `r2`, `separation`, `lda` and `ridge`: one rank-one update for each candidate and fold, never a refit.

use crate::control::Control;
use crate::criterion::{BoxedCursor, Criterion, Cursor, Id, Move, Need};
use crate::learner::ridge::Ridge;
use crate::learner::sweep::Sweep;
use crate::prepare::View;
use crate::prepare::encode::Matrix;
use crate::prepare::folds::Folds;
use crate::prepare::gram::{Cache, Gram, Model, Parts};
use crate::stats::metric::{Metric, Scorer, Tally, Truth};
use crate::stats::{best_first, ranges, ratio_or_zero};
use anyhow::Result;
use faer::Mat;
use rayon::prelude::*;

/// The penalty of the wrappers, on columns of variance 1.
pub const RIDGE: f64 = 1.0;
/// Past this many columns, one factorisation beats adding them one by one.
const REFIT_FROM: usize = 200;
/// A Gram column costs a pass over the matrix, and this many more come almost free with it.
const FETCHED_AHEAD: usize = 23;

pub struct LinearFit {
    gram: Gram,
    /// How many of the systems are folds. Any after them are the held-out parts' own sums.
    n_folds: usize,
    /// Only for the wrappers.
    judged: Option<Judged>,
    control: Control,
}

struct Judged {
    scorer: Scorer,
    /// Of all rows, and of those that are predicted.
    truth: Truth,
    tested: Truth,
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
        let fold =
            |part| Parts { training: folds.training_parts(part), test: (!needs_no_rows(metric)).then_some(part) };
        let mut systems: Vec<Parts> = folds.tested().map(fold).collect();
        if needs_no_rows(metric) {
            systems.extend(folds.tested().map(|part| Parts { training: vec![part], test: None }));
        }
        let gram =
            Gram::new(matrix, &truth, view.target.n_classes(), parts, systems, model, RIDGE).filled(&view.control)?;
        Ok(Self {
            gram,
            n_folds: folds.tested().len(),
            judged: Some(Judged { scorer: view.scorer(metric), truth, tested }),
            control: view.control.clone(),
        })
    }

    fn sweeps(&self, set: &[Id], cache: &Cache) -> Result<Vec<Sweep<'_>>> {
        let fit = |fold: usize| {
            let mut sweep = Sweep::new(
                &self.gram,
                fold,
                Some(self.n_folds + fold).filter(|&test_system| test_system < self.gram.systems.len()),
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
        let Some(Judged { scorer, tested: truth, .. }) = &self.judged else {
            return ratio_or_zero(of_fold(0, outcome), self.gram.systems[0].total).max(0.0);
        };
        if let (Truth::Numbers(numbers), true) = (truth, needs_no_rows(scorer.metric)) {
            let mut error = 0.0;
            for fold in 0..self.n_folds {
                of_fold(fold, outcome);
                error += outcome[0];
            }
            let test_systems = self.gram.systems[self.n_folds..].iter();
            let spread = test_systems.map(|part| part.total + part.n_rows * part.intercepts[0].powi(2)).sum();
            return scorer.score(&Tally::of_errors(error, numbers.len() as f64, spread));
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

    fn measure(&self, scorer: &Scorer, truth: &Truth, pooled: &mut Vec<f64>) -> f64 {
        if self.gram.model == Model::Discriminant {
            *pooled = scorer.with_priors(std::mem::take(pooled));
        }
        scorer.measure(truth, pooled)
    }

    /// The encoded columns of `set` on some rows.
    fn cells(&self, set: &[Id], rows: &[u32]) -> Mat<f64> {
        let columns = self.gram.matrix.slices(self.gram.matrix.columns_of(set));
        Mat::from_fn(rows.len(), columns.len(), |row, column| columns[column][rows[row] as usize])
    }

    fn ridge(&self, Judged { scorer, truth, .. }: &Judged, rows: &[u32]) -> Result<Ridge> {
        self.control.check()?;
        Ok(Ridge::new(self.gram.model, RIDGE, &truth.take(rows), scorer.stands_for.len()))
    }

    /// A wrapper's score by a refit for each fold.
    pub fn by_refitting(&self, set: &[Id]) -> Result<f64> {
        let Some(judged) = &self.judged else { anyhow::bail!("only a wrapper refits") };
        let rows_of = |parts: &[usize]| {
            parts.iter().flat_map(|&part| self.gram.parts[part].clone()).map(|row| row as u32).collect::<Vec<u32>>()
        };
        let predict = |fold: usize| {
            let training = rows_of(&self.gram.systems[fold].training);
            let (ridge, x) = (self.ridge(judged, &training)?, self.cells(set, &training));
            let (weights, test) =
                (ridge.coefficients(x.as_ref())?, rows_of(&[self.gram.parts.len() - self.n_folds + fold]));
            Ok(ridge.predictions(x * &weights, self.cells(set, &test) * &weights))
        };
        let folds: Vec<Vec<f64>> = (0..self.n_folds).into_par_iter().map(predict).collect::<Result<_>>()?;
        let (outputs, mut pooled) = (self.gram.outputs, Vec::new());
        for output in 0..outputs {
            folds.iter().for_each(|fold| pooled.extend(&fold[output * fold.len() / outputs..][..fold.len() / outputs]));
        }
        Ok(self.measure(&judged.scorer, &judged.tested, &mut pooled))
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
        let Some(judged) = &self.judged else { anyhow::bail!("only a wrapper has weights") };
        let rows: Vec<u32> = (0..self.gram.n_rows() as u32).collect();
        let weights = self.ridge(judged, &rows)?.coefficients(self.cells(set, &rows).as_ref())?;
        let blocks = ranges(set.iter().map(|&id| self.gram.matrix.blocks[id].len()));
        Ok(blocks.into_iter().map(|block| weights.subrows(block.start, block.len()).squared_norm_l2()).collect())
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
        let wanted: Vec<usize> = members
            .iter()
            .copied()
            .chain(fresh.filter(|&column| !gram.has(&self.cache, column)).take(FETCHED_AHEAD))
            .collect();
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
        if self.fit.judged.is_none() {
            return 0.0;
        }
        (0..self.sweeps.len()).map(|fold| self.trial(fold, step, &mut Vec::new())).sum()
    }

    fn fork(&self) -> Option<BoxedCursor<'a>> {
        Some(Box::new(self.clone()))
    }
}
