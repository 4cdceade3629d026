//! All that the judge knows of a model: rows and features in, predictions for other rows out.

use super::glm::Covariates;
use super::wide::WideTable;
use crate::prepare::folds::Fold;
use crate::prepare::{Feature, Variable, View};
use crate::stats::metric::{Metric, Truth};
use crate::target::loss::Loss;
use anyhow::Result;
use rayon::prelude::*;
use std::sync::Arc;

/// Laid out as `[output][row]`: a number, or the classes' log-odds as if all were equally common. Unless the
/// view is plain, they are what the features add to the scores of a constant, or of the covariates.
pub type Predictions = Vec<f64>;

pub struct Spec {
    pub name: &'static str,
    /// Whether it predicts a wide table from the inner products of its rows.
    pub reads_products: bool,
    /// If not, `all_columns` is not left to it alone, since that would flatter the selection.
    pub suits_many_columns: bool,
    /// Whether it can minimise any loss, and so serves weights, counts, survival, covariates and several targets.
    pub takes_any_loss: bool,
    pub build: for<'a> fn(&'a Examples<'a>) -> Result<Box<dyn Learner + 'a>>,
}

/// Weighted rows, their features, and what is to be predicted of them.
#[derive(Clone)]
pub struct Examples<'a> {
    pub view: View<'a>,
    pub truth: Truth,
    pub metric: Metric,
    pub covariates: Arc<Covariates>,
}

impl<'a> Examples<'a> {
    pub fn new(view: View<'a>, metric: Metric) -> Result<Self> {
        let covariates = Covariates::new(&view, &*view.loss(metric))?.into();
        Ok(Self { truth: view.truth(metric), view, metric, covariates })
    }

    /// The same rows with the usable ones of `features`, held in memory.
    pub fn with_features(&self, features: Vec<Feature>) -> Result<Self> {
        let mut view = self.view.clone();
        view.features = features;
        view.with_copies = true;
        Ok(Self { view: view.hold()?, ..self.clone() })
    }

    pub fn loss(&self) -> Box<dyn Loss> {
        self.view.loss(self.metric)
    }
}

/// Built once for some examples.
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
