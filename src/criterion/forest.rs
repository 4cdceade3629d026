//! A random forest, judged on the rows that each tree left out.

use super::{Criterion, Doc, Id, Spec, Weights};
use crate::learner::forest::{Forest, TrainingSet};
use crate::learner::tree::Column;
use crate::prepare::View;
use crate::settings::Settings;
use crate::stats::metric::Scorer;
use crate::stats::ranges;
use anyhow::Result;
use std::sync::{Arc, Mutex};

pub const SPEC: Spec = Spec {
    name: "forest",
    weights: Weights::Always,
    bytes_per_cell: 1.0,
    effort: |rows| 1e6 + 8000.0 * rows,
    doc: Doc {
        formula: "The out-of-bag balanced accuracy or R² (or `--metric`) of 32 to 1,000 trees, more for more columns, on 24 quantile bins. `rank` and `backward` use the importance instead: how well each split's gain holds on out-of-bag rows, which is 0 for noise at any number of levels. Past 20,000 rows it takes a sample.",
        source: "Breiman (2001); Li, Wang, Basu, Kumbier and Yu (2019) for the importance",
        text: "split into two sets of labels",
        cost: "`trees · n log n · √k` a subset",
        misleads: "Copies of a column share its importance, and any search but `rank` and `backward` grows a forest for each candidate. Use `backward`, or `--screen forest:30`.",
    },
    build,
    ..Spec::WRAPPER
};

struct Wrapper {
    features: Vec<Vec<Column>>,
    training: TrainingSet,
    scorer: Scorer,
    seed: u64,
    /// Elimination asks for a set's score and then for its weights.
    latest: Mutex<Option<(Vec<Id>, Arc<Forest>)>>,
}

fn build(view: &mut View, settings: &Settings) -> Result<Box<dyn Criterion>> {
    let metric = view.target.metric(settings.metric, SPEC.metric)?;
    let scorer = view.scorer(metric);
    let training = TrainingSet::new(view, &view.truth(metric), scorer.counts_rows().is_none())?;
    let features = view.reduce(|parts| Some(training.columns(&parts)))?;
    Ok(Box::new(Wrapper { features, training, scorer, seed: view.data.seed, latest: Mutex::default() }))
}

impl Wrapper {
    /// `sorted` is in rising order, so that a set's forest does not depend on how the set was reached.
    fn grow(&self, sorted: &[Id]) -> Result<Arc<Forest>> {
        let latest = || self.latest.lock().expect("no thread panics while it holds a forest");
        if let Some((_, forest)) = latest().as_ref().filter(|(set, _)| set == sorted) {
            return Ok(Arc::clone(forest));
        }
        let columns: Vec<&Column> = sorted.iter().flat_map(|&id| &self.features[id]).collect();
        let forest = Arc::new(self.training.grow(&columns, self.training.enough_trees(columns.len()), self.seed)?);
        *latest() = Some((sorted.to_vec(), Arc::clone(&forest)));
        Ok(forest)
    }
}

fn sorted(set: &[Id]) -> Vec<Id> {
    let mut sorted = set.to_vec();
    sorted.sort_unstable();
    sorted
}

impl Criterion for Wrapper {
    fn subset(&self, set: &[Id]) -> Result<f64> {
        if set.is_empty() {
            return Ok(self.scorer.by_chance(&self.training.truth));
        }
        let (truth, predicted) = self.training.out_of_bag(&*self.grow(&sorted(set))?);
        Ok(self.scorer.measure(&truth, &predicted))
    }

    fn weights(&self, set: &[Id]) -> Result<Vec<f64>> {
        let sorted = sorted(set);
        let (forest, blocks) = (self.grow(&sorted)?, ranges(sorted.iter().map(|&id| self.features[id].len())));
        Ok(set
            .iter()
            .map(|id| forest.importance[blocks[sorted.partition_point(|other| other < id)].clone()].iter().sum())
            .collect())
    }
}
