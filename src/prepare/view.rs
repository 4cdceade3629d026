//! Some rows and features of a dataset: all that a criterion or a method is built from.

use super::dataset::Dataset;
use super::roles::Feature;
use super::rows::Rows;
use super::sparse::move_to;
use super::variable::Variable;
use crate::control::Control;
use crate::diagnostic::{quoted, refuse};
use crate::result::Exclusion;
use crate::stats::metric::{Metric, Scorer, Truth};
use crate::stats::{mean, product};
use crate::table::sparse::Entries;
use crate::target::loss::Loss;
use crate::target::{Target, Task};
use anyhow::Result;
use foldhash::HashMap;
use std::sync::Arc;

/// Columns that are held in memory.
#[derive(Clone)]
struct Held {
    columns: Arc<HashMap<usize, Variable>>,
    /// Where the view's rows lie in them.
    places: Rows,
}

#[derive(Clone)]
pub struct View<'a> {
    pub data: &'a Dataset<'a>,
    pub control: Control,
    pub target: Target,
    /// A criterion's feature numbers are positions in this list.
    pub features: Vec<Feature>,
    /// The columns that every model has besides.
    pub covariates: &'a [usize],
    /// Whether exact copies of a column stay candidates.
    pub with_copies: bool,
    /// Features that a criterion could not use, or that copy another.
    pub dropped: Vec<(Feature, Exclusion)>,
    pub rows: Rows,
    held: Option<Held>,
}

impl<'a> View<'a> {
    pub fn new(data: &'a Dataset, control: &Control) -> Self {
        let (target, features) = (data.target.clone(), data.candidates.clone());
        Self {
            data,
            control: control.clone(),
            target,
            features,
            covariates: &data.covariates,
            with_copies: false,
            dropped: Vec::new(),
            rows: Rows::default(),
            held: None,
        }
    }

    pub fn n_rows(&self) -> usize {
        self.target.n_rows()
    }

    pub fn n_cells(&self) -> f64 {
        self.n_rows() as f64 * self.features.len() as f64
    }

    /// A different number for each row, in seeded order.
    pub fn keys(&self) -> Result<Vec<u32>> {
        Ok(self.rows.pick(&self.data.shuffle(&self.control)?.keys))
    }

    /// The rows, by rising key.
    pub fn seeded_order(&self) -> Result<Vec<u32>> {
        let mut keyed: Vec<u64> =
            self.keys()?.into_iter().zip(0..).map(|(key, row)| u64::from(key) << 32 | row).collect();
        keyed.sort_unstable();
        Ok(keyed.into_iter().map(|keyed| keyed as u32).collect())
    }

    /// A number that rows share if they are one group, or repeats of one record.
    pub fn units(&self) -> Result<Vec<u32>> {
        Ok(self.rows.pick(&self.data.shuffle(&self.control)?.units))
    }

    /// The view of some of these rows, which must be rising.
    pub fn take(&self, rows: &[u32]) -> Self {
        self.with_target(rows, self.target.take(rows))
    }

    /// The view of `rows` in any order, with another `target`, which is of those rows.
    pub fn with_target(&self, rows: &[u32], target: Target) -> Self {
        let held = self.held.clone().map(|held| Held { places: held.places.take(rows), ..held });
        Self { target, rows: self.rows.take(rows), held, ..self.clone() }
    }

    /// Whether a row can be judged only against what a model expects of it: for counts, survival and covariates.
    pub fn is_modelled(&self) -> bool {
        !self.covariates.is_empty() || matches!(self.target.task, Task::Count | Task::Survival)
    }

    /// Whether each row has one class or number, and weighs the same. Every criterion and learner serves that.
    pub fn is_plain(&self) -> bool {
        !self.is_modelled() && self.target.members().is_empty() && !self.target.has_uneven_weights()
    }

    /// The same view for nested work, which shows no progress of its own.
    pub fn silent(&self) -> Self {
        Self { control: self.control.silent(), ..self.clone() }
    }

    /// Loads the usable columns once, for work that reads them again and again.
    pub fn hold(mut self) -> Result<Self> {
        self.control.reserve(8.0 * self.n_cells(), "holding these columns", "narrow them with --only, or give -k")?;
        let mut columns: Vec<usize> = self
            .features
            .iter()
            .filter(|&&feature| self.data.exclusion(feature).is_none())
            .flat_map(|&feature| self.data.columns_of(feature))
            .chain(self.covariates.iter().copied())
            .collect();
        columns.sort_unstable();
        columns.dedup();
        let load = |&column: &usize| self.control.check().and_then(|()| Ok((column, self.column(column)?)));
        let held: Vec<(usize, Variable)> =
            self.data.for_columns(&self.control, &columns, load).into_iter().collect::<Result<_>>()?;
        self.held = Some(Held { columns: Arc::new(held.into_iter().collect()), places: Rows::default() });
        self.features.retain(|&feature| self.data.exclusion(feature).is_none());
        Ok(self)
    }

    pub fn column(&self, index: usize) -> Result<Variable> {
        if let Some(held) = &self.held
            && let Some(Variable { values, levels }) = held.columns.get(&index)
        {
            return Ok(Variable { values: held.places.pick(values), levels: *levels });
        }
        let Variable { values, levels } = self.data.variable(index)?;
        Ok(Variable { values: self.rows.narrow(values), levels })
    }

    /// A feature's columns: several for a bundle, else one.
    pub fn parts(&self, feature: Feature) -> Result<Vec<Variable>> {
        let Feature::Product(a, b) = feature else {
            return self.data.columns_of(feature).into_iter().map(|column| self.column(column)).collect();
        };
        let (a, b) = (self.column(a)?.values, self.column(b)?.values);
        Ok(vec![Variable { values: product::apply([&a, &b], product::fit([&a, &b])), levels: 0 }])
    }

    /// Turns each feature into what a criterion needs of it, on all cores, holding one column at a time.
    /// Features that are excluded, or for which `reduce` has nothing, leave the view, so the two lists line up.
    pub fn reduce<T: Send>(&mut self, reduce: impl Fn(Vec<Variable>) -> Option<T> + Sync) -> Result<Vec<T>> {
        self.reduce_features(|view, feature| view.reduce_dense(feature, &reduce))
    }

    /// Like [`Self::reduce`], but a mostly-zero column of a sparse table goes to `sparse`, with its rows in no order.
    pub fn reduce_sparsely<T: Send>(
        &mut self,
        dense: impl Fn(Vec<Variable>) -> Option<T> + Sync,
        sparse: impl Fn(Entries) -> Option<T> + Sync,
    ) -> Result<Vec<T>> {
        let places = self.data.sparsity.is_used().then(|| self.rows.places(self.data.rows.len())).flatten();
        self.reduce_features(|view, feature| {
            let column = if let Feature::Column(column) = feature { view.data.load_sparse(column)? } else { None };
            let Some(mut column) = column else { return view.reduce_dense(feature, &dense) };
            places.iter().for_each(|places| move_to(places, &mut column));
            Ok(view.data.exclusion(feature).is_none().then(|| sparse(column.into_entries())).flatten())
        })
    }

    fn reduce_dense<T>(&self, feature: Feature, reduce: impl Fn(Vec<Variable>) -> Option<T>) -> Result<Option<T>> {
        let parts = self.parts(feature)?;
        Ok(self.data.exclusion(feature).is_none().then(|| reduce(parts)).flatten())
    }

    fn reduce_features<T: Send>(
        &mut self,
        reduce: impl Fn(&Self, Feature) -> Result<Option<T>> + Sync,
    ) -> Result<Vec<T>> {
        let data = self.data;
        self.control.begin("preparing", self.features.len());
        let one = |&feature: &Feature| {
            self.control.check()?;
            self.control.advance(1);
            if data.exclusion(feature).is_some() { Ok(None) } else { reduce(self, feature) }
        };
        let outcomes: Vec<Result<Option<T>>> = data.for_columns(&self.control, &self.features, one);
        let originals = self.originals();
        let (mut features, mut known) = (Vec::with_capacity(outcomes.len()), self.features.iter().zip(originals));
        let keep = |outcome: Result<Option<T>>| {
            let (&feature, is_original) = known.next().expect("there is an outcome for each feature");
            match outcome? {
                Some(_) if !is_original => self.dropped.push((feature, Exclusion::Duplicate)),
                Some(value) => {
                    features.push(feature);
                    return Ok(Some(value));
                }
                None if data.kept.contains(&feature) => refuse!(
                    "keep",
                    "--keep: this criterion cannot score {}; choose another with -c",
                    quoted(&data.name(feature))
                ),
                None if data.exclusion(feature).is_none() => self.dropped.push((feature, Exclusion::Unscorable)),
                None => {}
            }
            Ok(None)
        };
        // Collected in place, since there may be millions.
        let reduced = outcomes.into_iter().map(keep).filter_map(Result::transpose).collect::<Result<_>>()?;
        self.features = features;
        Ok(reduced)
    }

    /// Of exact copies the kept ones stay, else the cheapest, else the leftmost.
    fn originals(&self) -> Vec<bool> {
        let data = self.data;
        let mut is_original = vec![true; self.features.len()];
        if self.with_copies {
            return is_original;
        }
        let mut first = HashMap::with_capacity_and_hasher(self.features.len(), <_>::default());
        for (index, &feature) in self.features.iter().enumerate() {
            let Feature::Column(column) = feature else { continue };
            let Some(profile) = data.profile(column).filter(|profile| profile.exclusion.is_none()) else { continue };
            let rival: &mut usize = first.entry(profile.fingerprint).or_insert(index);
            if *rival != index {
                let claim =
                    |index: usize| (!data.kept.contains(&self.features[index]), data.cost(self.features[index]));
                let loser = if claim(index) < claim(*rival) { std::mem::replace(rival, index) } else { index };
                is_original[loser] = !claim(loser).0;
            }
        }
        is_original
    }

    /// The rows' weights, with those of a sample, scaled to a mean of 1.
    pub fn relative_weights(&self) -> Vec<f32> {
        let own = |row: usize| self.target.weights.as_ref().map_or(1.0, |weights| weights.of_rows[row]);
        let weights = || (0..self.n_rows()).map(|row| self.rows.weight(row) * own(row));
        let usual = mean(weights());
        weights().map(|weight| (weight / usual) as f32).collect()
    }

    /// What models are fitted to and judged against under `metric`.
    pub fn truth(&self, metric: Metric) -> Truth {
        self.target.truth_under(metric)
    }

    pub fn loss(&self, metric: Metric) -> Box<dyn Loss> {
        self.target.loss(metric, self.relative_weights())
    }

    /// The loss where no metric is asked for: that of the ranks, if a few huge values would decide it.
    pub fn usual_loss(&self) -> Box<dyn Loss> {
        self.loss(if self.data.target.has_heavy_tails() { Metric::RankR2 } else { Metric::D2 })
    }

    /// Scores predictions for these rows as if their classes had the whole table's shares.
    pub fn scorer(&self, metric: Metric) -> Scorer {
        let classes = &self.target.classes[..self.target.n_classes()];
        let stands_for: Vec<f64> =
            classes.iter().map(|class| mean(class.clone().map(|row| self.rows.weight(row))).max(1.0)).collect();
        // One of several targets has classes of its own.
        let sizes: Vec<f64> = match self.data.target.members() {
            [] => self.data.target.classes.iter().map(|class| class.len() as f64).collect(),
            _ => classes.iter().zip(&stands_for).map(|(class, rows)| (class.len() as f64 * rows).max(1.0)).collect(),
        };
        let of_member = |(rows, target): (Vec<u32>, Target)| self.with_target(&rows, target).scorer(metric);
        Scorer {
            metric,
            stands_for,
            ln_sizes: sizes.into_iter().map(f64::ln).collect(),
            positive: self.target.positive,
            unit: self.target.scaler().deviation(),
            members: self.target.each_member().map(of_member).collect(),
        }
    }
}
