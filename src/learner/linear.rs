//! The linear learner: ridge regression for numbers, and Fisher's discriminant with the same penalty for classes.
//! Any other target gets the generalised linear model of its own loss.

use super::glm::Judging;
use super::ridge::Ridge;
use super::seam::{Chain, Examples, Learner, Predictions, Spec};
use super::sweep::Sweep;
use super::wide::{WIDE, WideTable};
use crate::prepare::Feature;
use crate::prepare::encode::{Matrix, columns};
use crate::prepare::folds::Fold;
use crate::prepare::gram::{Cache, Gram, Model, Parts};
use crate::stats::ranges;
use anyhow::Result;

pub const SPEC: Spec = Spec {
    name: "linear",
    reads_products: true,
    suits_many_columns: true,
    takes_any_loss: true,
    build: |examples| {
        Ok(if examples.view.is_plain() {
            Box::new(Linear(examples))
        } else {
            Box::new(Judging { examples, penalty: PENALTY })
        })
    },
};

/// On columns of variance 1. It steadies a fit on few rows, and is nothing beside many.
const PENALTY: f64 = 15.0;

struct Linear<'a>(&'a Examples<'a>);

impl Linear<'_> {
    fn model(&self) -> Model {
        if self.0.view.target.is_numeric() { Model::LeastSquares } else { Model::Discriminant }
    }
}

impl Learner for Linear<'_> {
    fn predict(&self, fold: &Fold, sets: &[Vec<Feature>]) -> Result<Vec<Predictions>> {
        let Chain { encoded, steps } = Chain::new(&self.0.view, fold, sets, columns)?;
        let gram = Gram::new(
            Matrix::of_blocks(encoded),
            &self.0.truth.take(&fold.rows()),
            self.0.view.target.n_classes(),
            ranges([fold.training.len(), fold.test.len()]),
            vec![Parts { training: vec![0], test: Some(1) }],
            self.model(),
            PENALTY,
        )
        .filled(&self.0.view.control)?;
        let (mut fit, mut predictions) = (Sweep::new(&gram, 0, None), Vec::new());
        for step in steps {
            self.0.view.control.check()?;
            if step.starts_afresh {
                fit = Sweep::new(&gram, 0, None);
            }
            // The cost is the cube of the columns, of which a text feature has up to 32.
            let room = WIDE.saturating_sub(fit.rank());
            fit.add(gram.matrix.columns_of(&step.added).into_iter().take(room), &Cache::default());
            predictions.push(fit.predicted.clone());
        }
        Ok(predictions)
    }

    fn predict_wide(&self, fold: &Fold, table: &WideTable) -> Result<Predictions> {
        // The penalty rises from where it stands on a narrow table, so that one more column changes little.
        let penalty = PENALTY + table.width.saturating_sub(WIDE) as f64;
        let truth = self.0.truth.take(&fold.training);
        let ridge = Ridge::new(self.model(), penalty, &truth, self.0.view.target.n_classes());
        let [among, across] = [&fold.training, &fold.test].map(|rows| table.products(rows, &fold.training));
        let weights = ridge.row_weights(among.as_ref())?;
        Ok(ridge.predictions(among * &weights, across * &weights))
    }
}
