//! Gradient-boosted trees on binned columns.
//!
//! A [`Booster`] bins a view's features once. A [`Fit`] holds the scores of some of its rows, and moves from one
//! set of features to the next. No tree is stored: the rows to predict go down each one while it grows.
//!
//! References: Friedman (2001), "Greedy Function Approximation: A Gradient Boosting Machine"; Ke et al. (2017),
//! "LightGBM: A Highly Efficient Gradient Boosting Decision Tree".

mod feature;
mod fit;
mod judging;
mod labels;
mod model;
mod pairs;
mod screen;
#[cfg(test)]
mod tests;

pub use fit::Fit;
pub use judging::SPEC;
pub use screen::Residuals;

use crate::control::Control;
use crate::kernel::TREE_LEVELS;
use crate::learner::glm::Covariates;
use crate::prepare::View;
use crate::prepare::folds::Folds;
use crate::stats::gather;
use crate::stats::random::derive;
use crate::target::loss::Loss;
use anyhow::Result;
use feature::Feature;
use model::Model;

/// One in this many of the training rows' units decides when to stop.
const STOPPING_PARTS: usize = 5;

/// The rows of `view` that many classes leave time for, since a round of boosting costs rows times classes.
pub fn affordable_rows<'a>(view: &View<'a>) -> Result<View<'a>> {
    /// The columns that tell this many classes apart mostly serve for the others too.
    const MOST_CLASSES: usize = 50;
    /// A path of 25 steps then takes about two seconds.
    const MOST_SCORES: usize = 250_000;
    /// Many targets share their trees, so each keeps at least this many rows.
    const FEWEST_ROWS: usize = 5000;
    let classes = &view.target.classes;
    if !view.target.members().is_empty() {
        return view.sample((MOST_SCORES / view.target.outputs()).max(FEWEST_ROWS));
    }
    if classes.len() <= 2 {
        return Ok(view.clone());
    }
    let keys = view.keys()?;
    let mut largest = classes.clone();
    largest.sort_by_cached_key(|rows| (std::cmp::Reverse(rows.len()), keys[rows.clone()].iter().min().copied()));
    largest.truncate(MOST_CLASSES);
    largest.sort_by_key(|rows| rows.start);
    let rows: Vec<u32> = largest.iter().cloned().flatten().map(|row| row as u32).collect();
    view.take(&rows).sample(MOST_SCORES / largest.len())
}

/// A view's rows and features, ready for any number of fits. It holds the rows in seeded order.
pub struct Booster {
    /// The view's features, and then its covariates.
    features: Vec<Feature>,
    n_features: usize,
    /// With covariates, trees start from their linear model. Steps alone would leave some of a smooth effect, for a
    /// column that follows a covariate to pick up.
    covariates: Option<Covariates>,
    /// For whatever is drawn for a feature. It comes from the name, so that neither its place nor new rows change it.
    seeds: Vec<u64>,
    /// The view's row at each place, and the other way round.
    rows: Vec<u32>,
    places: Vec<u32>,
    loss: Box<dyn Loss>,
    /// For each of the caller's outputs, which of `loss`'s it is. A class without rows has none.
    outputs: Vec<Option<usize>>,
    /// A random number for each place, shared by the rows that must be held out together.
    units: Vec<u64>,
    seed: u64,
    control: Control,
}

impl Booster {
    /// `loss` is of the view's rows. Features are numbered as in `view.features` afterwards: see [`View::reduce`].
    pub fn new(view: &mut View, loss: &dyn Loss) -> Result<Self> {
        let (rows, seed) = (view.seeded_order()?, view.data.seed);
        let mut places = vec![0; rows.len()];
        (0..).zip(&rows).for_each(|(place, &row)| places[row as usize] = place);
        // More bins than this would hold too few rows each to say anything, and every bin costs time.
        let bins = ((rows.len() as f64).sqrt() as usize).clamp(8, TREE_LEVELS - 1);
        let mut features = view.reduce(|parts| Some(Feature::new(&parts, &rows, bins)))?;
        let n_features = features.len();
        for &column in view.covariates {
            features.push(Feature::new(&[view.column(column)?], &rows, bins));
        }
        let covariates = (!view.covariates.is_empty()).then(|| Covariates::new(view, loss)).transpose()?;
        let names =
            view.features.iter().map(|&feature| view.data.name(feature)).chain(view.data.names_of(view.covariates));
        let seeds = names.map(|name| name.bytes().fold(seed, |hash, byte| derive(hash, byte.into()))).collect();
        let units = gather(&view.units()?, &rows).into_iter().map(|unit| derive(seed, unit.into())).collect();
        let mut loss = loss.take(&rows);
        let mut outputs: Vec<Option<usize>> = (0..loss.outputs()).map(Some).collect();
        if let Some((compact, originals)) = loss.compacted() {
            outputs.fill(None);
            originals.iter().enumerate().for_each(|(output, &original)| outputs[original] = Some(output));
            loss = compact;
        }
        Ok(Self {
            features,
            n_features,
            covariates,
            seeds,
            rows,
            places,
            loss,
            outputs,
            units,
            seed,
            control: view.control.clone(),
        })
    }

    /// Turns `[output][row]` scores into ones for the outputs of the caller's loss.
    fn for_caller(&self, scores: &[f32]) -> Vec<f32> {
        /// For a class that has no rows. Its chance is then about one in a billion.
        const ABSENT: f32 = -20.0;
        let n_rows = scores.len() / self.loss.outputs();
        let mut all = vec![ABSENT; self.outputs.len() * n_rows];
        for (all, output) in all.chunks_mut(n_rows.max(1)).zip(&self.outputs) {
            if let Some(output) = output {
                all.copy_from_slice(&scores[output * n_rows..][..n_rows]);
            }
        }
        all
    }

    pub fn n_rows(&self) -> usize {
        self.rows.len()
    }

    pub fn n_features(&self) -> usize {
        self.n_features
    }

    /// Every fit has these features, which are in no set.
    pub fn covariates(&self) -> std::ops::Range<usize> {
        self.n_features..self.features.len()
    }

    /// A fit with no features yet, which learns from the view's `training` rows and predicts its `test` rows.
    pub fn fit(&self, training: &[u32], test: &[u32]) -> Fit<'_> {
        /// Fewer rows are made up to about this many by several models, which take turns with the stopping rows and
        /// are averaged.
        const ENOUGH_ROWS: usize = 3000;
        let (training, test) = (self.rising_places(training), gather(&self.places, test));
        let mut units = gather(&self.units, &training);
        units.sort_unstable();
        units.dedup();
        let n_models = (ENOUGH_ROWS / training.len().max(1)).clamp(1, STOPPING_PARTS).min(units.len());
        let model = |part: usize| {
            let edge = |part: usize| units.get((part * units.len()).div_ceil(units.len().min(STOPPING_PARTS)));
            let (first, end) = (edge(part), edge(part + 1));
            let stops = |unit: u64| first.is_some_and(|&first| first <= unit) && end.is_none_or(|&end| unit < end);
            let (stopping, learning): (Vec<u32>, Vec<u32>) =
                training.iter().partition(|&&place| stops(self.units[place as usize]));
            Model::new(self, &learning, &stopping, &test)
        };
        // A single unit cannot be split, and so nothing can be learnt from it but the constant.
        let models = if units.len() < 2 {
            vec![Model::new(self, &training, &[], &test)]
        } else {
            (0..n_models).map(model).collect()
        };
        Fit::of_covariates(self, models)
    }

    /// A fit with no features yet, whose models are stopped and scored on the rows that `folds` holds out.
    pub fn cross_validated(&self, folds: &Folds) -> Fit<'_> {
        let places_of = |parts: &[usize]| {
            self.rising_places(&parts.iter().flat_map(|&part| &folds.parts[part]).copied().collect::<Vec<_>>())
        };
        let model = |held_out: std::ops::Range<usize>| {
            let training = places_of(&folds.training_parts_for(&held_out));
            Model::new(self, &training, &places_of(&held_out.collect::<Vec<_>>()), &[])
        };
        Fit::of_covariates(self, folds.turns().into_iter().map(model).collect())
    }

    fn rising_places(&self, rows: &[u32]) -> Vec<u32> {
        let mut places = gather(&self.places, rows);
        places.sort_unstable();
        places
    }
}
