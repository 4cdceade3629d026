//! The learners that stand for all the columns of a wide sparse table: ridge regression at a few penalties.

use super::design::{Block, Cell, of_rows};
use super::fit::Problem;
use crate::learner::seam::{Examples, Learner, Predictions};
use crate::learner::wide::WIDE;
use crate::prepare::folds::Fold;
use crate::prepare::{Feature, View};
use anyhow::Result;

/// scikit-learn's default is the first. Where most columns are noise, a stronger one predicts better.
const PENALTIES: [f64; 3] = [1.0, 8.0, 64.0];
const SWEEPS: usize = 6;

pub struct AllColumns<'a> {
    examples: &'a Examples<'a>,
    blocks: Vec<Block>,
}

impl<'a> AllColumns<'a> {
    /// Whether the other learners would have to spread too many columns over all the rows.
    pub fn is_needed(view: &View) -> bool {
        view.data.sparsity.is_large && view.features.len() > WIDE
    }

    pub fn new(examples: &'a Examples<'a>) -> Result<Self> {
        let mut blocks = Block::all(&mut examples.view.clone())?;
        // One cell cannot be both learnt from and predicted.
        blocks.retain(|block| block.cells.len() > 1);
        Ok(Self { examples, blocks })
    }

    pub fn learners(&self) -> Vec<Box<dyn Learner + '_>> {
        PENALTIES.iter().map(|&penalty| Box::new(Penalised { all: self, penalty }) as _).collect()
    }
}

struct Penalised<'a> {
    all: &'a AllColumns<'a>,
    penalty: f64,
}

impl Learner for Penalised<'_> {
    /// The one set must be all the features.
    fn predict(&self, fold: &Fold, _: &[Vec<Feature>]) -> Result<Vec<Predictions>> {
        let AllColumns { examples, blocks } = self.all;
        let (view, loss) = (&examples.view, examples.loss().take(&fold.training));
        let problem = Problem { loss: &*loss, training: &fold.training, n_rows: view.n_rows() };
        let columns: Vec<&[Cell]> = blocks.iter().flat_map(|block| block.columns(view.n_rows())).collect();
        let null_scores = problem.null_scores(&examples.covariates);
        let mut scores = problem.fit(&columns, null_scores.clone(), self.penalty, SWEEPS, &view.control)?;
        if !(view.is_plain() && view.target.is_numeric()) {
            scores.iter_mut().zip(null_scores).for_each(|(score, null)| *score -= null);
        }
        Ok(vec![of_rows(&scores, &fold.test, loss.outputs()).into_iter().map(f64::from).collect()])
    }
}
