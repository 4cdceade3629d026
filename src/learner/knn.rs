//! The neighbour learner: each test row is predicted by the vote of its nearest training rows.

use super::seam::{Chain, Examples, Extension, Learner, Predictions, Spec};
use super::vote::{Scratch, Voters, by_output};
use super::wide::WideTable;
use crate::control::Control;
use crate::kernel::{Axis, simd};
use crate::prepare::Feature;
use crate::prepare::encode::axes;
use crate::prepare::folds::Fold;
use crate::stats::gather;
use anyhow::Result;
use rayon::prelude::*;

pub const SPEC: Spec = Spec {
    name: "knn",
    reads_products: true,
    suits_many_columns: false,
    takes_any_loss: false,
    build: |examples| Ok(Box::new(Knn(examples))),
};

/// The cost is the voters times the test rows, so only this many training rows vote.
const MOST_VOTERS: usize = 4000;
/// The test rows in one thread's piece of work.
const TILE: usize = 16;

struct Knn<'a>(&'a Examples<'a>);

impl Knn<'_> {
    fn voters(&self, Fold { training, .. }: &Fold) -> Voters {
        // More rows can afford more voters, who smooth the noise that five would chase.
        let k = ((training.len() as f64).sqrt() / 4.0).clamp(5.0, 15.0) as usize;
        let k = k.min(training.len() / 3).max(1);
        Voters::new(k, self.0.truth.take(training), self.0.view.target.n_classes(), None)
    }
}

impl Learner for Knn<'_> {
    fn predict(&self, fold: &Fold, sets: &[Vec<Feature>]) -> Result<Vec<Predictions>> {
        let view = &self.0.view;
        let (voting, _) = view.take(&fold.training).sample_with_rows(MOST_VOTERS)?;
        let fold = Fold { training: gather(&fold.training, &voting), test: fold.test.clone() };
        let voters = self.voters(&fold);
        let votes = vote(&voters, &Chain::new(view, &fold, sets, axes)?, fold.test.len(), &view.control)?;
        Ok(votes.into_iter().map(|votes| voters.log_odds(votes)).collect())
    }

    fn predict_wide(&self, fold: &Fold, table: &WideTable) -> Result<Predictions> {
        let (voters, mut scratch) = (self.voters(fold), Scratch::default());
        let lengths: Vec<f32> = fold.training.iter().map(|&row| table.product(row, row)).collect();
        let mut votes = vec![0.0; fold.test.len() * voters.outputs()];
        for (&row, votes) in fold.test.iter().zip(votes.chunks_mut(voters.outputs())) {
            let own = table.product(row, row);
            let distance = |(&other, length): (&u32, &f32)| (own + length - 2.0 * table.product(row, other)).max(0.0);
            voters.predict(&fold.training.iter().zip(&lengths).map(distance).collect::<Vec<_>>(), &mut scratch, votes);
        }
        Ok(voters.log_odds(by_output(votes.chunks(voters.outputs()), voters.outputs())))
    }
}

/// The predictions after each step of `chain`, whose axes hold the voters' rows and then `n_test` others.
pub fn vote(voters: &Voters, chain: &Chain<Vec<Axis>>, n_test: usize, control: &Control) -> Result<Vec<Predictions>> {
    let (n_voters, outputs) = (voters.truth.n_rows(), voters.outputs());
    let per_row = (chain.steps.len() * outputs).max(1);
    // As `[row][step][output]`.
    let mut predicted = vec![0.0; n_test * chain.steps.len() * outputs];
    predicted.par_chunks_mut(TILE * per_row).enumerate().try_for_each(|(tile, predicted)| {
        let (mut distances, mut scratch) = (vec![0.0; n_voters], Scratch::default());
        for (row, predicted) in (n_voters + tile * TILE..).zip(predicted.chunks_mut(per_row)) {
            distances.fill(0.0);
            for (Extension { starts_afresh, added }, predicted) in chain.steps.iter().zip(predicted.chunks_mut(outputs))
            {
                if *starts_afresh {
                    distances.fill(0.0);
                }
                for axis in added.iter().flat_map(|&feature| &chain.encoded[feature]) {
                    simd().add_distances(&mut distances, &axis.values, axis.values[row], axis.cap);
                }
                voters.predict(&distances, &mut scratch, predicted);
            }
        }
        control.check()
    })?;
    let of_step = |step: usize| by_output(predicted.chunks(per_row).map(|row| &row[step * outputs..]), outputs);
    Ok((0..chain.steps.len()).map(of_step).collect())
}
