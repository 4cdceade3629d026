//! The boosted trees as a learner that judges.

use super::Booster;
use crate::learner::seam::{Examples, Learner, Predictions, Spec};
use crate::prepare::Feature;
use crate::prepare::folds::Fold;
use anyhow::Result;
use foldhash::HashMap;

pub const SPEC: Spec =
    Spec { name: "boost", reads_products: false, suits_many_columns: true, takes_any_loss: true, build };

struct Trees {
    booster: Booster,
    /// Each feature's number in the booster.
    numbers: HashMap<Feature, usize>,
    predicts_numbers: bool,
}

fn build<'a>(examples: &'a Examples<'a>) -> Result<Box<dyn Learner + 'a>> {
    let mut view = examples.view.clone();
    let booster = Booster::new(&mut view, &*examples.loss())?;
    Ok(Box::new(Trees {
        booster,
        predicts_numbers: view.is_plain() && view.target.is_numeric(),
        numbers: view.features.into_iter().zip(0..).collect(),
    }))
}

impl Learner for Trees {
    fn predict(&self, fold: &Fold, sets: &[Vec<Feature>]) -> Result<Vec<Predictions>> {
        let mut fit = self.booster.fit(&fold.training, &fold.test);
        // With no features, the scores are those of a constant or of the covariates.
        let priors = if self.predicts_numbers { vec![0.0; fold.test.len()] } else { fit.test_scores() };
        let (are_branches, mut trunk) = (are_branches(sets), None);
        let predict = |set: &Vec<Feature>| {
            trunk.iter().for_each(|trunk| fit.clone_from(trunk));
            fit.move_to(&set.iter().map(|feature| self.numbers[feature]).collect::<Vec<_>>())?;
            if are_branches {
                trunk.get_or_insert_with(|| fit.clone());
            }
            Ok(fit.test_scores().iter().zip(&priors).map(|(score, prior)| f64::from(score - prior)).collect())
        };
        sets.iter().map(predict).collect()
    }
}

/// Whether the later sets are rival additions to the first, and not a path. Each then continues the first one's fit.
fn are_branches(sets: &[Vec<Feature>]) -> bool {
    let [trunk, first, second, ..] = sets else { return false };
    !second.starts_with(first) && sets.iter().all(|set| set.starts_with(trunk) && set.len() <= trunk.len() + 2)
}
