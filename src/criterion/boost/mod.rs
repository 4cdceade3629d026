//! Gradient-boosted trees, judged on held-out folds.

mod cursor;
mod shortlist;

use super::engine::marking::Marking;
use super::{Adapts, BoxedCursor, Criterion, Doc, Id, Spec, Weights};
use crate::learner::boost::{Booster, Fit, affordable_rows};
use crate::prepare::View;
use crate::prepare::folds::Folds;
use crate::settings::Settings;
use crate::stats::metric::Metric;
use anyhow::Result;

pub const SPEC: Spec = Spec {
    name: "boost",
    metric: Metric::D2,
    weights: Weights::Always,
    has_exact_cursor: false,
    tries_last_removals: true,
    adapts: Adapts::Itself,
    recognises_counts: true,
    most_rows: |_, _| 30_000,
    bytes_per_cell: 3.0,
    effort: |rows| 3e5 + 1000.0 * rows,
    doc: Doc {
        formula: "The held-out D² (or `--metric`) of gradient-boosted trees on up to 63 quantile bins, with missing cells as a level. The trees stop early on the same folds. `forward` screens the columns on the current residuals, grows a few trees for the best four to seven, and continues the fit with the winner; where the rows cannot tell them apart it follows their joint relevance, as `jmi` does. It also finds a pair that matters only together. `rank` and `backward` use how well each split holds on held-out rows, and among the last dozen columns `backward` tries removing each of the three least important. Past 30,000 rows it takes a sample, and past 50 classes the largest.",
        source: "Friedman (2001); Ke et al. (2017) for the histograms",
        text: "split into two sets of labels; past 16 labels, each one's effect as estimated on other rows. Whole numbers count as labels too where neighbouring values differ as much as distant ones",
        cost: "`n p` a step for `forward`; `trees · n k` a subset",
        misleads: "Its own score is optimistic, so read `held_out`. An addition is scored from the fit so far, so one subset can score a little differently by two routes. Under about 200 rows, `jmi` picks as well in less time.",
    },
    build,
    ..Spec::WRAPPER
};

struct Boost {
    booster: Booster,
    folds: Folds,
    /// Under a metric other than D².
    judged_by: Option<Marking>,
}

fn build(view: &mut View, settings: &Settings) -> Result<Box<dyn Criterion>> {
    *view = affordable_rows(view)?;
    let (loss, judged_by) = Marking::with_loss(view, settings)?;
    let booster = Booster::new(view, &*loss)?;
    Ok(Box::new(Boost { booster, folds: Folds::new(view, 0)?, judged_by }))
}

impl Boost {
    fn fit(&self, set: &[Id]) -> Result<Fit<'_>> {
        self.booster.cross_validated(&self.folds).refitted(set)
    }

    fn score(&self, fit: &Fit) -> f64 {
        let Some(marking) = &self.judged_by else { return fit.deviance_explained() };
        let (rows, scores) = fit.validation_scores();
        marking.score(&rows, &scores)
    }
}

impl Criterion for Boost {
    fn subset(&self, set: &[Id]) -> Result<f64> {
        Ok(self.score(&self.fit(set)?))
    }

    fn cursor(&self, set: &[Id]) -> Result<BoxedCursor<'_>> {
        Ok(Box::new(cursor::Continuing::new(self, self.fit(set)?)))
    }

    fn weights(&self, set: &[Id]) -> Result<Vec<f64>> {
        let importance = self.booster.cross_validated(&self.folds).importance(set)?;
        Ok(set.iter().map(|&id| importance[id]).collect())
    }
}
