//! Gives every feature that was not selected its verdict, from one pass over the residuals of boosted trees.
//!
//! A feature is read twice: against the target, for what it tells alone, and against what the selected features leave
//! unexplained, for what it adds. Both are a loss saved, and count only beyond what the luckiest noise would save.

use super::likeness;
use crate::judge::{Judge, related};
use crate::learner::boost::{Booster, Fit, Residuals, affordable_rows};
use crate::prepare::Feature;
use crate::prepare::folds::Folds;
use crate::stats::best_first;
use anyhow::Result;
use foldhash::{HashMap, HashSet};

/// A link must beat the luckiest of this many times as many columns of noise, so about one table in so many has a
/// false one.
const CAUTION: usize = 20;
/// A feature is covered if it adds less than this share of what it tells alone.
const COVERED: f64 = 0.25;
/// From this correlation a feature stands for another, even if neither tells anything alone.
const TWIN: f64 = 0.7;
const MOST_COVERS: usize = 3;
/// The first selected features, with which each other one is crossed.
const MOST_PARTNERS: usize = 6;
/// Enough to show a link of a thousandth of the variance.
const MOST_ROWS: usize = 15_000;

#[derive(Clone, PartialEq)]
pub enum Finding {
    Covered(Vec<Feature>),
    /// It adds something that the selected features lack.
    Adds,
    /// It adds something, but only beside this other feature.
    AddsWith(Feature),
    /// It is related to the target, and the rows cannot show whether it adds anything.
    Faint,
    Nothing,
}

pub struct Other {
    pub feature: Feature,
    pub finding: Finding,
    /// About how much loss it would save beside the selected features.
    pub promise: f64,
}

pub struct Screened {
    pub others: Vec<Other>,
    /// For each selected feature: those that resemble it, the closest first, with their correlations.
    pub alike: Vec<Vec<(Feature, f64)>>,
    /// For each selected feature: another selected one beside which it tells clearly more than alone.
    pub partners: Vec<Option<Feature>>,
}

/// Features are numbered as in the booster.
struct Screen<'b> {
    features: &'b [Feature],
    selected: Vec<usize>,
    target: Residuals<'b>,
    /// What each feature tells alone, and the least that counts.
    alone: Vec<f64>,
    bar: f64,
    /// As `[feature][place among the selected]`.
    correlations: Vec<Vec<f64>>,
}

/// Reads all the features of `judge`, which must include the copies.
pub fn screen(judge: &Judge, selected: &[Feature]) -> Result<Screened> {
    let view = &judge.examples.view;
    let mut sample = affordable_rows(&view.sample(MOST_ROWS)?)?;
    view.control.reserve(3.0 * sample.n_cells(), "explaining these columns", "select with --only or --exclude")?;
    let loss = sample.loss(judge.metric());
    let booster = Booster::new(&mut sample, &*loss)?;
    let (features, correlations) = (sample.features.as_slice(), likeness::correlations(&sample, selected)?);
    let numbers: HashMap<Feature, usize> = features.iter().copied().zip(0..).collect();
    let selected: Vec<usize> = selected.iter().map(|feature| numbers[feature]).collect();
    let constant = booster.cross_validated(&Folds::new(&sample, 0)?);
    let (fit, target) = (constant.refitted(&selected)?, constant.residuals());
    let alone = target.main_effects(&Vec::from_iter(0..features.len()));
    let screen = Screen { features, selected, bar: target.luck(CAUTION * features.len()), target, alone, correlations };
    let places = 0..screen.selected.len();
    let are_rows_independent = view.dependence().is_none();
    // The judge skips these tests on a tall table, where independent rows do without them.
    let related = match judge.related.is_empty() && !are_rows_independent {
        true => related::features(&sample)?,
        false => judge.related.clone(),
    };
    Ok(Screened {
        others: screen.others(&fit, &related, are_rows_independent)?,
        alike: places.map(|place| screen.alike(place)).collect(),
        partners: screen.partners(),
    })
}

impl Screen<'_> {
    fn others(&self, fit: &Fit, related: &HashSet<Feature>, are_rows_independent: bool) -> Result<Vec<Other>> {
        let ids: Vec<usize> = (0..self.features.len()).filter(|id| !self.selected.contains(id)).collect();
        let residuals = fit.residuals();
        let (promises, bar) = (residuals.main_effects(&ids), residuals.luck(CAUTION * self.features.len()));
        let least = self.target.luck(CAUTION);
        let other = |(&id, promise): (&usize, f64)| {
            let feature = self.features[id];
            // Groups and time make noise look luckier, and only the p-values allow for that.
            // Where most features are related, the false discovery rate alone would let through any p under 0.05.
            let is_related = related.contains(&feature) && self.alone[id] > least
                || are_rows_independent && self.alone[id] > self.bar;
            let adds = promise > bar && (are_rows_independent || is_related);
            let covers = self.covers(id, is_related, adds, promise);
            let finding = match (adds, is_related) {
                _ if !covers.is_empty() => Finding::Covered(covers),
                (true, _) => Finding::Adds,
                (false, true) => Finding::Faint,
                (false, false) => Finding::Nothing,
            };
            Other { feature, finding, promise }
        };
        let mut others: Vec<Other> = ids.iter().zip(promises).map(other).collect();
        if are_rows_independent {
            self.find_pairs(fit, &residuals, &ids, &mut others)?;
        }
        Ok(others)
    }

    /// The selected features that tell most of what `id` tells, or none.
    fn covers(&self, id: usize, is_related: bool, adds: bool, promise: f64) -> Vec<Feature> {
        let (correlations, alone) = (&self.correlations[id], self.alone[id]);
        let is_explained = is_related && promise < COVERED * alone;
        // What it would tell if it only followed each selected feature.
        let borrowed = |(r, &own): (&f64, &usize)| r * r * self.alone[own].max(self.bar);
        let mut shares: Vec<f64> = correlations.iter().zip(&self.selected).map(borrowed).collect();
        let is_twin = correlations.iter().any(|&r| r >= TWIN);
        let is_borrowed = is_related && shares.iter().sum::<f64>() >= COVERED * alone;
        if !is_explained && (adds || !(is_twin || is_borrowed)) {
            return Vec::new();
        }
        if !is_twin && !is_borrowed && alone > self.bar {
            // Ranks miss a link by a curve or by gaps, which shows when the feature is read beside the other.
            let taken = |&own: &usize| alone - self.target.effects_given(&[id], own)[0];
            let taken: Vec<f64> = self.selected.iter().map(taken).collect();
            if taken.iter().any(|&taken| taken > (1.0 - COVERED) * alone) {
                shares = taken.into_iter().map(|taken| taken - (1.0 - COVERED) * alone).collect();
            }
        }
        let order = best_first(&shares);
        let counts = |&place: &usize| shares[place] > 0.0 && shares[place] >= COVERED * shares[order[0]];
        order
            .iter()
            .copied()
            .filter(counts)
            .take(MOST_COVERS)
            .map(|place| self.features[self.selected[place]])
            .collect()
    }

    /// Looks among the features that show nothing alone for those that matter beside another.
    fn find_pairs(&self, fit: &Fit, residuals: &Residuals, ids: &[usize], others: &mut [Other]) -> Result<()> {
        let silent: Vec<usize> = (0..ids.len()).filter(|&at| others[at].finding == Finding::Nothing).collect();
        let silent_ids: Vec<usize> = silent.iter().map(|&at| ids[at]).collect();
        let bar = residuals.luck(CAUTION * MOST_PARTNERS * silent.len());
        let mut mark = |at: usize, partner: usize, promise: f64| {
            if promise > bar.max(others[at].promise) {
                (others[at].finding, others[at].promise) = (Finding::AddsWith(self.features[partner]), promise);
            }
        };
        for &partner in self.selected.iter().take(MOST_PARTNERS) {
            let promises = residuals.interactions(&silent_ids, partner);
            silent.iter().zip(promises).for_each(|(&at, promise)| mark(at, partner, promise));
        }
        if let Some([first, second]) = residuals.best_pair(&silent_ids) {
            let saved = fit.validation_loss() - fit.tried_with(&[first, second])?.validation_loss();
            for (id, partner) in [(first, second), (second, first)] {
                mark(ids.partition_point(|&other| other < id), partner, saved);
            }
        }
        Ok(())
    }

    fn alike(&self, place: usize) -> Vec<(Feature, f64)> {
        let ids: Vec<usize> = (0..self.features.len())
            .filter(|&id| id != self.selected[place] && self.correlations[id][place] > 0.0)
            .collect();
        let sizes: Vec<f64> = ids.iter().map(|&id| self.correlations[id][place]).collect();
        best_first(&sizes).into_iter().map(|at| (self.features[ids[at]], sizes[at])).collect()
    }

    fn partners(&self) -> Vec<Option<Feature>> {
        let mut best: Vec<(f64, Option<Feature>)> =
            self.selected.iter().map(|&id| (self.alone[id].max(self.bar), None)).collect();
        for (place, &partner) in self.selected.iter().enumerate() {
            let together = self.target.interactions(&self.selected, partner);
            for ((best, &id), saved) in best.iter_mut().zip(&self.selected).zip(together) {
                // Beside a close relative, a feature's bins hold other rows, which is no interplay.
                if id != partner && saved > best.0 && self.correlations[id][place] < TWIN {
                    *best = (saved, Some(self.features[partner]));
                }
            }
        }
        best.into_iter().map(|(_, partner)| partner).collect()
    }
}
