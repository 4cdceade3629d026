//! One fold's test rows, and how any learner's predictions for them are scored.

use crate::learner::{Examples, Learner, Predictions, WideTable};
use crate::prepare::folds::Fold;
use crate::prepare::{Feature, Split};
use crate::stats::metric::{Metric, Scorer, Tally, Truth};
use crate::stats::random::derive;
use crate::stats::{gather, mean};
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
    truth: Truth,
    /// By block: the rows' weight, the loss of a constant, and that of the constant of the latest training rows.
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
}

pub struct Exam {
    pub fold: Fold,
    pub parts: Vec<Part>,
    loss: Box<dyn Loss>,
    weights: Vec<f32>,
    /// The training rows' best constant, and its loss and gradients on the test rows.
    constant: Vec<f32>,
    constant_losses: Vec<f32>,
    gradients: Vec<f32>,
}

impl Exam {
    pub fn new(examples: &Examples, scorer: &Scorer, fold: Fold) -> Result<Self> {
        let (view, n_rows) = (&examples.view, fold.test.len());
        let (all, truth) = (examples.loss(), examples.truth.take(&fold.test));
        let (loss, constant) = (all.take(&fold.test), all.take(&fold.training).constant());
        let constant_scores = repeat_for_rows(&constant, n_rows);
        let constant_losses = loss.of_rows(&constant_scores);
        let (mut gradients, mut recent_losses) = (Vec::new(), constant_losses.clone());

        let n_parts = if n_rows >= ROWS_FOR_PARTS { PARTS } else { 1 };
        let (n_blocks, places): (usize, Vec<usize>) = if let Split::Time(times) = &view.data.split {
            let (times, keys) = (view.rows.pick(times), view.keys()?);
            let moment = |row: u32| (times[row as usize], keys[row as usize]);
            let mut latest = fold.training.clone();
            latest.sort_unstable_by_key(|&row| std::cmp::Reverse(moment(row)));
            latest.truncate(n_rows.div_ceil(PARTS * BLOCKS_OF_TIME));
            recent_losses = loss.of_rows(&repeat_for_rows(&all.take(&latest).constant(), n_rows));
            gradients = vec![0.0; constant_scores.len()];
            loss.derivatives(&constant_scores, &mut gradients, &mut constant_scores.clone());
            let mut moments: Vec<(u32, u32)> = fold.test.iter().map(|&row| moment(row)).collect();
            moments.sort_unstable();
            let place =
                |&row: &u32| moments.partition_point(|&other| other < moment(row)) * PARTS * BLOCKS_OF_TIME / n_rows;
            (PARTS * BLOCKS_OF_TIME / n_parts, fold.test.iter().map(place).collect())
        } else {
            let units = gather(&view.units()?, &fold.test);
            (
                BLOCKS,
                units.into_iter().map(|unit| derive(u64::MAX, unit.into()) as usize % (n_parts * BLOCKS)).collect(),
            )
        };

        let weights = gather(&view.relative_weights(), &fold.test);
        let mut parts = Vec::new();
        for part in 0..n_parts {
            let rows: Vec<u32> = (0..n_rows as u32).filter(|&row| places[row as usize] / n_blocks == part).collect();
            let blocks: Vec<u8> = rows.iter().map(|&row| (places[row as usize] % n_blocks) as u8).collect();
            let [weights, constant_sums, recent] = [&weights, &constant_losses, &recent_losses]
                .map(|values| sum_by_block(values, &rows, &blocks, n_blocks));
            let truth = truth.take(&rows);
            let baseline = match scorer.metric {
                Metric::D2 => Tally::of_errors(total(&constant_sums), rows.len() as f64, total(&constant_sums)),
                _ => scorer.tally(&truth, &decisions(scorer, &constant, &vec![0.0; constant.len() * rows.len()])),
            };
            if !rows.is_empty() {
                parts.push(Part { rows, blocks, truth, weights, constant: constant_sums, recent, baseline });
            }
        }
        Ok(Self { fold, parts, loss, weights, constant, constant_losses, gradients })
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
        let (n_rows, is_numeric) = (self.fold.test.len(), scorer.stands_for.is_empty());
        if is_numeric {
            offsets.iter_mut().for_each(|predicted| *predicted -= f64::from(self.constant[0]));
        }
        let losses = SHRINKAGES.map(|shrinkage| {
            let mut scores = repeat_for_rows(&self.constant, n_rows);
            scores.iter_mut().zip(&offsets).for_each(|(score, &offset)| *score += shrinkage * offset as f32);
            let mut losses = self.loss.of_rows(&scores);
            if !is_numeric {
                for ((loss, constant), weight) in losses.iter_mut().zip(&self.constant_losses).zip(&self.weights) {
                    *loss = loss.min(constant + weight * WORST_SURPRISE);
                }
            }
            losses
        });
        let of_part = |part: &Part| {
            let own: Vec<f64> = offsets.chunks(n_rows).flat_map(|offsets| gather(offsets, &part.rows)).collect();
            let tally = match scorer.metric {
                Metric::D2 => Tally::default(),
                _ => scorer.tally(&part.truth, &decisions(scorer, &self.constant, &own)),
            };
            let losses =
                losses.each_ref().map(|losses| sum_by_block(losses, &part.rows, &part.blocks, part.weights.len()));
            Scores { tally, losses, covariances: self.covariances(part, &offsets) }
        };
        self.parts.iter().map(of_part).collect()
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

/// What a metric reads: the offsets alone where classes weigh the same, and otherwise with the constant.
fn decisions(scorer: &Scorer, constant: &[f32], offsets: &[f64]) -> Vec<f64> {
    if !scorer.stands_for.is_empty() && scorer.counts_rows().is_none() {
        return offsets.to_vec();
    }
    let constants = repeat_for_rows(constant, offsets.len() / constant.len());
    offsets.iter().zip(constants).map(|(offset, constant)| offset + f64::from(constant)).collect()
}

fn sum_by_block(values: &[f32], rows: &[u32], blocks: &[u8], n_blocks: usize) -> Vec<f32> {
    let mut sums = vec![0.0; n_blocks];
    rows.iter().zip(blocks).for_each(|(&row, &block)| sums[block as usize] += f64::from(values[row as usize]));
    sums.into_iter().map(|sum| sum as f32).collect()
}

pub fn total(values: &[f32]) -> f64 {
    values.iter().copied().map(f64::from).sum()
}
