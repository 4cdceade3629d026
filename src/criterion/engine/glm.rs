//! Serves the linear criteria where least squares does not suit the target: a subset's score is the D² of its
//! generalised linear model, beyond what the covariates explain.
//!
//! A refit is dear, so the cursor orders the moves by the score test or Wald's test, and refits only the best few.

use super::marking::Marking;
use crate::control::Control;
use crate::criterion::{BoxedCursor, Criterion, Cursor, Id, Move, Need};
use crate::learner::glm::{Covariates, Design, Fit, NO_PENALTY, ScoreTest, total};
use crate::prepare::View;
use crate::prepare::encode::{columns, single};
use crate::prepare::folds::Folds;
use crate::settings::Settings;
use crate::stats::metric::Metric;
use crate::stats::{best_first, gather, ranges, ratio_or_zero};
use crate::target::loss::Loss;
use anyhow::Result;
use faer::Mat;
use rayon::prelude::*;
use std::ops::Range;

/// How many moves of a step are refitted.
const REFITTED: usize = 3;

/// Rows are arranged part by part, so that those of a fold are a few stretches.
struct Split {
    training: Vec<Range<usize>>,
    test: Range<usize>,
    training_loss: Box<dyn Loss>,
    test_loss: Box<dyn Loss>,
}

pub struct Glm {
    /// Each feature's columns.
    blocks: Vec<Vec<Vec<f32>>>,
    covariates: Vec<Vec<f32>>,
    /// The view's row at each place.
    rows: Vec<u32>,
    loss: Box<dyn Loss>,
    /// Empty for a score on the fitted rows.
    splits: Vec<Split>,
    penalty: f64,
    marking: Option<Marking>,
    /// With no features.
    null_loss: f64,
    control: Control,
}

/// Roughly the nanoseconds that one subset takes.
pub fn effort(n_rows: f64) -> f64 {
    5e4 + 300.0 * n_rows
}

pub fn in_sample(view: &mut View, _: &Settings) -> Result<Box<dyn Criterion>> {
    let (rows, loss) = ((0..view.n_rows() as u32).collect(), view.loss(Metric::D2));
    Glm::build(view, &*loss, rows, &[], None)
}

pub fn cross_validated(view: &mut View, settings: &Settings) -> Result<Box<dyn Criterion>> {
    let ((loss, marking), folds) = (Marking::with_loss(view, settings)?, Folds::new(view, 0)?);
    let stretches = ranges(folds.parts.iter().map(Vec::len));
    let of_turn = |held_out: Range<usize>| {
        let training = folds.training_parts_for(&held_out).into_iter().map(|part| stretches[part].clone());
        (training.collect(), stretches[held_out.start].start..stretches[held_out.end - 1].end)
    };
    let turns: Vec<_> = folds.turns().into_iter().map(of_turn).collect();
    Glm::build(view, &*loss, folds.parts.concat(), &turns, marking)
}

impl Glm {
    fn build(
        view: &mut View,
        loss: &dyn Loss,
        rows: Vec<u32>,
        turns: &[(Vec<Range<usize>>, Range<usize>)],
        marking: Option<Marking>,
    ) -> Result<Box<dyn Criterion>> {
        let arranged =
            |columns: &[Vec<f64>]| columns.iter().map(|column| single(&gather(column, &rows))).collect::<Vec<_>>();
        let covariates = arranged(&Covariates::new(view, loss)?.columns);
        let blocks = view.reduce(|parts| Some(arranged(&columns(parts, rows.len()))))?;
        let loss_on = |stretches: &[Range<usize>]| {
            loss.take(&stretches.iter().flat_map(|at| &rows[at.clone()]).copied().collect::<Vec<_>>())
        };
        let split = |(training, test): &(Vec<Range<usize>>, Range<usize>)| Split {
            training_loss: loss_on(training),
            test_loss: loss_on(std::slice::from_ref(test)),
            training: training.clone(),
            test: test.clone(),
        };
        let mut glm = Self {
            blocks,
            covariates,
            loss: loss.take(&rows),
            splits: turns.iter().map(split).collect(),
            rows,
            penalty: if turns.is_empty() { NO_PENALTY } else { super::linear::RIDGE },
            marking,
            null_loss: 0.0,
            control: view.control.clone(),
        };
        glm.null_loss = glm.predict(&[], None)?.iter().map(|predicted| predicted.loss).sum();
        Ok(Box::new(glm))
    }

    fn design(&self, set: &[Id], stretches: &[Range<usize>]) -> Design {
        let mut design = Design::new(stretches.iter().map(Range::len).sum());
        for column in self.covariates.iter().chain(set.iter().flat_map(|&id| &self.blocks[id])) {
            design.push(stretches.iter().map(|rows| &column[rows.clone()]));
        }
        design
    }

    /// On all rows.
    fn fit(&self, set: &[Id], start: Option<&Mat<f64>>) -> (Design, Fit) {
        let design = self.design(set, &ranges([self.rows.len()]));
        let fit = Fit::new(&design, &*self.loss, self.penalty, start.map(Mat::as_ref));
        (design, fit)
    }

    /// Where each member's coefficients are.
    fn places(&self, set: &[Id]) -> Vec<Range<usize>> {
        ranges([1 + self.covariates.len()].into_iter().chain(set.iter().map(|&id| self.blocks[id].len()))).split_off(1)
    }

    /// For each split, or for the fitted rows where there are none.
    fn predict(&self, set: &[Id], start: Option<&Mat<f64>>) -> Result<Vec<Predicted>> {
        self.control.check()?;
        if self.splits.is_empty() {
            let Fit { scores, loss, .. } = self.fit(set, start).1;
            return Ok(vec![Predicted { scores, loss }]);
        }
        let predict = |split: &Split| {
            let fit = Fit::new(
                &self.design(set, &split.training),
                &*split.training_loss,
                self.penalty,
                start.map(Mat::as_ref),
            );
            let scores = fit.predict(&self.design(set, std::slice::from_ref(&split.test)));
            Predicted { loss: total(&*split.test_loss, &scores), scores }
        };
        Ok(self.splits.par_iter().map(predict).collect())
    }

    fn score(&self, set: &[Id], start: Option<&Mat<f64>>) -> Result<f64> {
        let predicted = self.predict(set, start)?;
        let Some(marking) = &self.marking else {
            return Ok(ratio_or_zero(
                self.null_loss - predicted.iter().map(|one| one.loss).sum::<f64>(),
                self.null_loss,
            ));
        };
        let mut pooled = Vec::new();
        for output in 0..self.loss.outputs() {
            for (split, Predicted { scores, .. }) in self.splits.iter().zip(&predicted) {
                pooled.extend(&scores[output * split.test.len()..][..split.test.len()]);
            }
        }
        Ok(marking.score(&self.rows[self.splits[0].test.start..], &pooled))
    }
}

struct Predicted {
    scores: Vec<f32>,
    loss: f64,
}

impl Criterion for Glm {
    fn subset(&self, set: &[Id]) -> Result<f64> {
        self.score(set, None)
    }

    fn cursor(&self, set: &[Id]) -> Result<BoxedCursor<'_>> {
        let (design, fit) = self.fit(set, None);
        Ok(Box::new(Refitting { glm: self, set: set.to_vec(), design, fit }))
    }

    /// The squared coefficients.
    fn weights(&self, set: &[Id]) -> Result<Vec<f64>> {
        let coefficients = self.fit(set, None).1.coefficients;
        Ok(self.places(set).into_iter().map(|at| coefficients.subrows(at.start, at.len()).squared_norm_l2()).collect())
    }
}

/// Holds the fit of its set on all rows, which every refit starts from.
#[derive(Clone)]
struct Refitting<'a> {
    glm: &'a Glm,
    set: Vec<Id>,
    design: Design,
    fit: Fit,
}

impl Refitting<'_> {
    /// The coefficients that stay.
    fn start_for(&self, step: Move) -> Mat<f64> {
        let (all, place) = (&self.fit.coefficients, self.set.iter().position(|&id| Move::Remove(id) == step));
        let gone = place.map_or(0..0, |place| self.glm.places(&self.set).swap_remove(place));
        let row = |row: usize| if row < gone.start { row } else { row + gone.len() };
        Mat::from_fn(all.nrows() - gone.len(), all.ncols(), |at, output| all[(row(at), output)])
    }

    /// About how much loss each move saves. On held-out rows a column also costs what it fits of the noise.
    fn promises(&self, moves: &[Move]) -> Vec<f64> {
        /// The candidates whose products with the fit's columns are taken at once.
        const BATCH: usize = 16;
        let glm = self.glm;
        let tests = ScoreTest::of_fit(&self.design, &*glm.loss, &self.fit);
        let noise = if glm.splits.is_empty() { 0.0 } else { tests.iter().map(|test| test.dispersion).sum() };
        let mut gains: Vec<f64> = if moves[0].is_add() {
            let of_batch = |moves: &[Move]| {
                let blocks: Vec<&[Vec<f32>]> = moves.iter().map(|step| glm.blocks[step.id()].as_slice()).collect();
                let mut gains = vec![0.0; moves.len()];
                for found in tests.iter().map(|test| test.of_blocks(&blocks)) {
                    gains.iter_mut().zip(found).for_each(|(gain, found)| *gain += found.statistic / 2.0);
                }
                gains
            };
            moves.par_chunks(BATCH).flat_map_iter(of_batch).collect()
        } else {
            let worths = self.fit.worths(&self.design, &*glm.loss, &glm.places(&self.set));
            let worth_of = |step: &Move| self.set.iter().position(|&id| id == step.id()).map_or(0.0, |at| worths[at]);
            moves.iter().map(worth_of).collect()
        };
        for (gain, step) in gains.iter_mut().zip(moves) {
            *gain = step.signed(*gain - noise * glm.blocks[step.id()].len() as f64);
        }
        gains
    }
}

impl<'a> Cursor<'a> for Refitting<'a> {
    fn probe(&mut self, moves: &[Move], need: Need) -> Result<Vec<f64>> {
        let value = |&step: &Move| self.glm.score(&step.applied(&self.set), Some(&self.start_for(step)));
        if need == Need::All || moves.len() <= REFITTED {
            return moves.par_iter().map(value).collect();
        }
        let order = best_first(&self.promises(moves));
        let exact: Vec<f64> = order[..REFITTED].par_iter().map(|&at| value(&moves[at])).collect::<Result<_>>()?;
        let (lowest, mut values) = (exact.iter().copied().fold(f64::MAX, f64::min), vec![0.0; moves.len()]);
        // The others keep their order, below all of those.
        for (rank, at) in order.into_iter().enumerate() {
            values[at] = exact.get(rank).copied().unwrap_or(lowest - rank as f64);
        }
        Ok(values)
    }

    fn apply(&mut self, step: Move) -> Result<()> {
        let start = self.start_for(step);
        step.apply_to(&mut self.set);
        (self.design, self.fit) = self.glm.fit(&self.set, Some(&start));
        Ok(())
    }

    fn fork(&self) -> Option<BoxedCursor<'a>> {
        Some(Box::new(self.clone()))
    }
}
