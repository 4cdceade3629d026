//! One fold's test rows, and how any learner's predictions for them are scored.

use crate::learner::tree::Derivatives;
use crate::learner::{Examples, Learner, Predictions, WideTable};
use crate::prepare::folds::Fold;
use crate::prepare::{Feature, Split};
use crate::stats::answers::Answers;
use crate::stats::metric::{Metric, Scorer, Tally};
use crate::stats::random::derive;
use crate::stats::{gather, mean, ranges};
use crate::target::Task;
use crate::target::loss::{Loss, repeat_for_rows};
use anyhow::Result;
use rayon::prelude::*;

/// Linear and neighbour models are often too sure of themselves, so each prediction is also scored at these shares
/// of its distance from the constant. The share is then chosen as the size is.
pub const SHRINKAGES: [f32; 4] = [1.0, 0.65, 0.4, 0.2];
/// A row's log loss is at most this much above the constant's, as if its class got a hundredth of its usual chance.
/// Otherwise one mislabelled row could outweigh a column.
const WORST_SURPRISE: f32 = 4.6;
/// With this many test rows a fold is cut into parts, each of which can check what the others chose.
const ROWS_FOR_PARTS: usize = 60;
const PARTS: usize = 4;
/// A part's losses are summed in blocks of whole units, whose spread gives the standard errors. Blocks of time are
/// longer, because neighbouring rows err alike.
const BLOCKS: usize = 16;
const BLOCKS_OF_TIME: usize = 2;
/// The most predicted numbers that a learner holds at once.
const MOST_PREDICTIONS: usize = 1 << 23;

/// Some of a fold's test rows.
pub struct Part {
    /// Positions among the test rows, and the block of each.
    rows: Vec<u32>,
    blocks: Vec<u8>,
    answers: Answers,
    /// By block: the rows' weight, the loss with no feature, and that at the level of the block before.
    pub weights: Vec<f32>,
    pub constant: Vec<f32>,
    pub recent: Vec<f32>,
    pub baseline: Tally,
}

/// One set's predictions for one part, in sums.
#[derive(Clone, Default)]
pub struct Scores {
    pub tally: Tally,
    /// By shrinkage, then block.
    pub losses: [Vec<f32>; SHRINKAGES.len()],
    /// Only with folds in time, by block: how the predictions move with the target about the block's own means.
    pub covariances: Vec<f32>,
    /// Only under D² for several targets, by shrinkage: the tally of each target.
    pub by_target: Vec<Tally>,
}

pub struct Exam {
    pub fold: Fold,
    pub parts: Vec<Part>,
    loss: Box<dyn Loss>,
    weights: Vec<f32>,
    /// The training rows' best constant.
    constant: Vec<f32>,
    /// The test rows' scores with no feature, which are the constant unless there are covariates; and their losses and
    /// gradients there.
    null_scores: Vec<f32>,
    null_losses: Vec<f32>,
    gradients: Vec<f32>,
    /// Whether learners give a number itself, rather than what they add to the scores with no feature.
    predicts_numbers: bool,
    /// Only for classes.
    worst_surprise: Option<f32>,
}

impl Exam {
    pub fn new(examples: &Examples, scorer: &Scorer, fold: Fold) -> Result<Self> {
        let (view, n_rows) = (&examples.view, fold.test.len());
        let (all, answers) = (examples.loss(), view.target.answers(scorer.metric).take(&fold.test));
        let (loss, training) = (all.take(&fold.test), all.take(&fold.training));
        let (constant, covariates) = (training.constant(), &examples.covariates);
        let null_scores = if covariates.columns.is_empty() {
            repeat_for_rows(&constant, n_rows)
        } else {
            covariates.fit(&*training, &fold.training).predict(&covariates.design(Some(&fold.test)))
        };
        let null_losses = loss.of_rows(&null_scores);
        let (mut gradients, mut recent_losses) = (Vec::new(), null_losses.clone());

        let n_parts = if n_rows >= ROWS_FOR_PARTS { PARTS } else { 1 };
        let (n_blocks, places): (usize, Vec<usize>) = if let Split::Time(times) = &view.data.split {
            let (times, keys) = (view.rows.pick(times), view.keys()?);
            let moment = |row: u32| (times[row as usize], keys[row as usize]);
            let mut latest = fold.training.clone();
            latest.sort_unstable_by_key(|&row| std::cmp::Reverse(moment(row)));
            latest.truncate(n_rows.div_ceil(PARTS * BLOCKS_OF_TIME));
            gradients = Derivatives::at(&*loss, &null_scores).gradients;
            let mut moments: Vec<(u32, u32)> = fold.test.iter().map(|&row| moment(row)).collect();
            moments.sort_unstable();
            let place =
                |&row: &u32| moments.partition_point(|&other| other < moment(row)) * PARTS * BLOCKS_OF_TIME / n_rows;
            let places: Vec<usize> = fold.test.iter().map(place).collect();
            let mut scores = null_scores.clone();
            for stretch in 0..PARTS * BLOCKS_OF_TIME {
                let rows: Vec<u32> = (0..n_rows as u32).filter(|&row| places[row as usize] == stretch).collect();
                let levels = all.take(&latest).constant();
                for ((scores, level), usual) in scores.chunks_mut(n_rows.max(1)).zip(levels).zip(&constant) {
                    rows.iter().for_each(|&row| scores[row as usize] += level - usual);
                }
                latest = if rows.is_empty() { latest } else { gather(&fold.test, &rows) };
            }
            recent_losses = loss.of_rows(&scores);
            (PARTS * BLOCKS_OF_TIME / n_parts, places)
        } else {
            let units = gather(&view.units()?, &fold.test);
            (
                BLOCKS,
                units.into_iter().map(|unit| derive(u64::MAX, unit.into()) as usize % (n_parts * BLOCKS)).collect(),
            )
        };

        let mut exam = Self {
            weights: gather(&view.relative_weights(), &fold.test),
            predicts_numbers: view.is_plain() && view.target.is_numeric(),
            worst_surprise: (view.target.task == Task::Classification)
                .then_some(WORST_SURPRISE * answers.0.len() as f32),
            parts: Vec::new(),
            fold,
            loss,
            constant,
            null_scores,
            null_losses,
            gradients,
        };
        for part in 0..n_parts {
            let rows: Vec<u32> = (0..n_rows as u32).filter(|&row| places[row as usize] / n_blocks == part).collect();
            if rows.is_empty() {
                continue;
            }
            let blocks: Vec<u8> = rows.iter().map(|&row| (places[row as usize] % n_blocks) as u8).collect();
            let [weights, constant, recent] = [&exam.weights, &exam.null_losses, &recent_losses]
                .map(|values| sum_by_block(values, &rows, &blocks, n_blocks));
            let baseline = Tally::of_errors(total(&constant), rows.len() as f64, total(&constant));
            let mut part = Part { answers: answers.take(&rows), rows, blocks, weights, constant, recent, baseline };
            if scorer.metric != Metric::D2 {
                part.baseline = exam.tally(scorer, &part, &vec![0.0; exam.null_scores.len()]);
            }
            exam.parts.push(part);
        }
        Ok(exam)
    }

    /// As `[part][learner][set]`.
    pub fn score(
        &self,
        scorer: &Scorer,
        learners: &[Box<dyn Learner + '_>],
        sets: &[Vec<Feature>],
        wide: Option<&WideTable>,
    ) -> Result<Vec<Vec<Vec<Scores>>>> {
        let at_once = (MOST_PREDICTIONS / (self.fold.test.len() * self.constant.len())).max(1);
        let of_learner = |learner: &(dyn Learner + '_)| {
            let mut by_set = Vec::new();
            for sets in sets.chunks(at_once) {
                let predictions = match wide {
                    Some(table) => vec![learner.predict_wide(&self.fold, table)?],
                    None => learner.predict(&self.fold, sets)?,
                };
                by_set.par_extend(predictions.into_par_iter().map(|predicted| self.mark(scorer, predicted)));
            }
            anyhow::Ok(by_set)
        };
        // With many classes each learner holds much, so they take turns.
        let by_learner: Vec<Vec<Vec<Scores>>> = learners
            .par_iter()
            .with_min_len(sets.len().div_ceil(at_once).pow(2))
            .map(|learner| of_learner(&**learner))
            .collect::<Result<_>>()?;
        let of_part =
            |part: usize| by_learner.iter().map(|sets| sets.iter().map(|set| set[part].clone()).collect()).collect();
        Ok((0..self.parts.len()).map(of_part).collect())
    }

    /// For each part.
    fn mark(&self, scorer: &Scorer, mut offsets: Predictions) -> Vec<Scores> {
        if self.predicts_numbers {
            offsets.iter_mut().for_each(|predicted| *predicted -= f64::from(self.constant[0]));
        }
        let scores_at = |shrinkage: f32| -> Vec<f32> {
            self.null_scores.iter().zip(&offsets).map(|(score, &offset)| score + shrinkage * offset as f32).collect()
        };
        let losses = SHRINKAGES.map(|shrinkage| {
            let mut losses = self.loss.of_rows(&scores_at(shrinkage));
            if let Some(worst) = self.worst_surprise {
                for ((loss, null), weight) in losses.iter_mut().zip(&self.null_losses).zip(&self.weights) {
                    *loss = loss.min(null + weight * worst);
                }
            }
            losses
        });
        let has_members = scorer.metric == Metric::D2 && !self.loss.members().is_empty();
        let by_target: Vec<_> =
            SHRINKAGES.iter().filter(|_| has_members).map(|&by| self.member_tallies(&scores_at(by))).collect();
        let of_part = |(index, part): (usize, &Part)| Scores {
            tally: if scorer.metric == Metric::D2 { Tally::default() } else { self.tally(scorer, part, &offsets) },
            losses: losses.each_ref().map(|losses| sum_by_block(losses, &part.rows, &part.blocks, part.weights.len())),
            covariances: self.covariances(part, &offsets),
            by_target: by_target.iter().map(|parts| parts[index].clone()).collect(),
        };
        self.parts.iter().enumerate().map(of_part).collect()
    }

    /// The metric reads what the covariates add to the constant too.
    fn tally(&self, scorer: &Scorer, part: &Part, offsets: &[f64]) -> Tally {
        let (n_rows, mut own) = (self.fold.test.len(), Vec::with_capacity(self.constant.len() * part.rows.len()));
        for ((offsets, scores), constant) in
            offsets.chunks(n_rows).zip(self.null_scores.chunks(n_rows)).zip(&self.constant)
        {
            own.extend(part.rows.iter().map(|&row| offsets[row as usize] + f64::from(scores[row as usize] - constant)));
        }
        part.answers.tally(scorer, &self.constant, &own)
    }

    /// For each part, each target's loss at `scores` beside its loss with no feature.
    fn member_tallies(&self, scores: &[f32]) -> Vec<Tally> {
        let (members, mut by_part) = (self.loss.members(), vec![Vec::new(); self.parts.len()]);
        for (loss, own) in members.iter().zip(ranges(members.iter().map(|loss| loss.outputs() * loss.n_rows()))) {
            let losses = [scores, &self.null_scores].map(|scores| loss.of_rows(&scores[own.clone()]));
            for (tallies, part) in by_part.iter_mut().zip(&self.parts) {
                let [loss, null] = losses.each_ref().map(|losses| total(&gather(losses, &part.rows)));
                tallies.push(Tally::of_errors(loss, 0.0, null));
            }
        }
        by_part.into_iter().map(Tally::of_members).collect()
    }

    fn covariances(&self, part: &Part, offsets: &[f64]) -> Vec<f32> {
        if self.gradients.is_empty() {
            return Vec::new();
        }
        let of_block = |block: u8| {
            let rows =
                || part.rows.iter().zip(&part.blocks).filter(|pair| *pair.1 == block).map(|pair| *pair.0 as usize);
            let of_output = |(offsets, gradients): (&[f64], &[f32])| {
                let centre = mean(rows().map(|row| offsets[row]));
                rows().map(|row| (centre - offsets[row]) * f64::from(gradients[row])).sum::<f64>()
            };
            let n_rows = self.fold.test.len();
            offsets.chunks(n_rows).zip(self.gradients.chunks(n_rows)).map(of_output).sum::<f64>() as f32
        };
        (0..part.weights.len() as u8).map(of_block).collect()
    }
}

fn sum_by_block(values: &[f32], rows: &[u32], blocks: &[u8], n_blocks: usize) -> Vec<f32> {
    let mut sums = vec![0.0; n_blocks];
    rows.iter().zip(blocks).for_each(|(&row, &block)| sums[block as usize] += f64::from(values[row as usize]));
    sums.into_iter().map(|sum| sum as f32).collect()
}

pub fn total(values: &[f32]) -> f64 {
    values.iter().copied().map(f64::from).sum()
}
