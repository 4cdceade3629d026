//! The generalised linear model as a learner that judges.

use super::fit::Fit;
use crate::learner::seam::{Chain, Examples, Learner, Predictions};
use crate::learner::wide::WIDE;
use crate::prepare::encode::{columns, single};
use crate::prepare::folds::Fold;
use crate::prepare::{Feature, Variable};
use anyhow::Result;

pub struct Judging<'a> {
    pub examples: &'a Examples<'a>,
    /// In rows.
    pub penalty: f64,
}

fn encode(parts: Vec<Variable>, n_rows: usize) -> Vec<Vec<f32>> {
    columns(parts, n_rows).iter().map(|column| single(column)).collect()
}

impl Learner for Judging<'_> {
    fn predict(&self, fold: &Fold, sets: &[Vec<Feature>]) -> Result<Vec<Predictions>> {
        let Examples { view, covariates, .. } = self.examples;
        let (Chain { encoded, steps }, loss) =
            (Chain::new(view, fold, sets, encode)?, self.examples.loss().take(&fold.training));
        let alone = covariates.fit(&*loss, &fold.training);
        let start = [&fold.training, &fold.test].map(|rows| covariates.design(Some(rows)));
        let before = alone.predict(&start[1]);
        let ([mut training, mut test], mut fit, mut predictions) = (start.clone(), alone.clone(), Vec::new());
        for step in steps {
            view.control.check()?;
            if step.starts_afresh {
                [training, test] = start.clone();
                fit = alone.clone();
            }
            for column in step.added.iter().flat_map(|&feature| &encoded[feature]) {
                training.push([&column[..fold.training.len()]]);
                test.push([&column[fold.training.len()..]]);
            }
            if training.width() > fit.coefficients.nrows() {
                let penalty = self.penalty + training.width().saturating_sub(WIDE) as f64;
                fit = Fit::new(&training, &*loss, penalty, Some(fit.coefficients.as_ref()));
            }
            predictions.push(
                fit.predict(&test).iter().zip(&before).map(|(score, before)| f64::from(score - before)).collect(),
            );
        }
        Ok(predictions)
    }
}
