//! All that the judge knows of a model: rows and features in, predictions for other rows out.

use super::wide::WideTable;
use crate::prepare::folds::Fold;
use crate::prepare::{Feature, Variable, View};
use crate::stats::metric::Scorer;
use anyhow::Result;
use rayon::prelude::*;

/// Laid out as `[output][row]`.
pub type Predictions = Vec<f64>;

pub struct Spec {
    /// The scorer says what to predict, and what the classes weigh.
    pub build: for<'a> fn(&View<'a>, &Scorer) -> Result<Box<dyn Learner + 'a>>,
}

/// Built once for a view's rows.
pub trait Learner: Sync + Send {
    /// Fits each of `sets` on the fold's training rows, and predicts its test rows.
    /// A set often extends the one before it, and then the fit can be extended too.
    fn predict(&self, fold: &Fold, sets: &[Vec<Feature>]) -> Result<Vec<Predictions>>;

    /// The same for all the features of a wide table. Override it if the rows' inner products are all that is needed.
    fn predict_wide(&self, fold: &Fold, table: &WideTable) -> Result<Predictions> {
        Ok(self.predict(fold, std::slice::from_ref(&table.features))?.remove(0))
    }
}

/// How to reach one set from the one before it.
pub struct Extension {
    pub starts_afresh: bool,
    /// Positions in [`Chain::encoded`].
    pub added: Vec<usize>,
}

/// A list of sets as extensions of each other, with each feature encoded once.
pub struct Chain<T> {
    pub encoded: Vec<T>,
    pub steps: Vec<Extension>,
}

impl<T: Send> Chain<T> {
    /// `encode` gets a feature's columns on the training rows and then the test rows, and the number of training rows.
    pub fn new(view: &View, fold: &Fold, sets: &[Vec<Feature>], encode: fn(Vec<Variable>, usize) -> T) -> Result<Self> {
        let mut features: Vec<Feature> = sets.concat();
        features.sort_unstable();
        features.dedup();
        let rows = fold.rows();
        let encode = |&feature: &Feature| {
            Ok(encode(view.parts(feature)?.iter().map(|part| part.take(&rows)).collect(), fold.training.len()))
        };
        let (mut steps, mut before) = (Vec::new(), [].as_slice());
        for set in sets {
            let starts_afresh = !before.iter().all(|feature| set.contains(feature));
            let added = set.iter().filter(|feature| starts_afresh || !before.contains(feature));
            let added = added.map(|feature| features.partition_point(|other| other < feature)).collect();
            steps.push(Extension { starts_afresh, added });
            before = set;
        }
        Ok(Self { encoded: features.par_iter().map(encode).collect::<Result<_>>()?, steps })
    }
}
