//! Nearest neighbours, with each row predicted from all the others.

use super::{Criterion, Doc, Id, Move, Spec};
use crate::kernel::Axis;
use crate::learner::leave_out::{Barred, LeaveOut, Predictions};
use crate::learner::vote::Voters;
use crate::option::Scope;
use crate::prepare::encode::axes;
use crate::prepare::folds::Folds;
use crate::prepare::{Split, View};
use crate::settings::Settings;
use crate::stats::metric::{Scorer, Truth};
use anyhow::Result;
use rayon::prelude::*;

pub const SPEC: Spec = Spec {
    name: "knn",
    options: &[Scope::Neighbours],
    effort: |rows| 150.0 * rows + 0.3 * rows * rows,
    doc: Doc {
        formula: "The balanced accuracy or R² (or `--metric`) of leave-one-out prediction by the 5 (`--neighbors`) nearest rows on standardised columns. All rows tied at the edge vote, and classes weigh the same unless the metric is `accuracy` or `f1`. A row's repeats and its `--group` are left out with it. Past 20,000 rows it takes a sample.",
        source: "Cover and Hart (1967); Kohavi and John (1997) for wrappers",
        text: "same or different, over the 32 commonest labels",
        cost: "`n² p` a step at worst; most pairs are never visited",
        misleads: "Its first pick sees one column alone, and with many columns its own score flatters. Use `floating` or `--screen relieff:30`, and read `held_out`.",
    },
    build,
    ..Spec::WRAPPER
};

/// The most predictions held at once.
const BATCH_CELLS: usize = 1 << 23;

struct Knn {
    features: Vec<Vec<Axis>>,
    rows: LeaveOut,
    scorer: Scorer,
    /// Of the rows that are predicted.
    truth: Truth,
}

fn build(view: &mut View, settings: &Settings) -> Result<Box<dyn Criterion>> {
    let (metric, n_rows) = (view.target.metric(settings.metric, SPEC.metric)?, view.n_rows());
    let (scorer, truth) = (view.scorer(metric), view.truth(metric));
    let mut scored: Vec<u32> = (0..n_rows as u32).collect();
    let barred = match view.data.split {
        Split::Time(_) => {
            let periods = Folds::new(view, 0)?.part_of_rows();
            scored.retain(|&row| periods[row as usize] > 0);
            Barred::Future(periods)
        }
        Split::Given(_) => Barred::Unit(Folds::new(view, 0)?.part_of_rows()),
        Split::Random | Split::Groups(_) if view.units()? == view.keys()? => Barred::Itself,
        Split::Random | Split::Groups(_) => Barred::Unit(view.units()?),
    };

    // More voters than any class has other rows would outvote even a perfect column.
    let usual = view.target.classes.iter().map(|class| class.len().saturating_sub(1)).max().unwrap_or(1).min(5);
    let voters = Voters::new(
        settings.neighbors.unwrap_or(usual).min(n_rows - 1).max(1),
        truth.clone(),
        view.target.n_classes(),
        scorer.counts_rows(),
    );
    let features = view.reduce(|parts| Some(axes(parts, n_rows)))?;
    Ok(Box::new(Knn {
        features,
        truth: truth.take(&scored),
        rows: LeaveOut { voters, barred, n_rows, scored, control: view.control.clone() },
        scorer,
    }))
}

impl Knn {
    fn axes(&self, ids: &[Id]) -> Vec<&Axis> {
        ids.iter().flat_map(|&id| &self.features[id]).collect()
    }

    /// Scores the sets that `predict` makes of each of `ids`, as many at a time as fit.
    fn in_batches(&self, ids: &[Id], predict: impl Fn(&[Id]) -> Result<Predictions>) -> Result<Vec<f64>> {
        let mut scores = Vec::with_capacity(ids.len());
        for batch in ids.chunks((BATCH_CELLS / (self.rows.n_rows * self.scorer.outputs())).max(1).next_multiple_of(16))
        {
            let predictions = predict(batch)?;
            scores.par_extend(
                (0..batch.len()).into_par_iter().map(|set| self.scorer.measure(&self.truth, &predictions.of_set(set))),
            );
        }
        Ok(scores)
    }

    fn each_alone(&self, ids: &[Id]) -> Vec<Vec<&Axis>> {
        ids.iter().map(|&id| self.axes(&[id])).collect()
    }

    fn additions(&self, set: &[Id], ids: &[Id]) -> Result<Vec<f64>> {
        let base = self.axes(set);
        let along = |&id: &Id| {
            self.rows.control.check()?;
            let [axis] = self.features[id].as_slice() else { return Ok(None) };
            Ok(set
                .is_empty()
                .then(|| self.rows.along(axis))
                .flatten()
                .map(|predicted| self.scorer.measure(&self.truth, &predicted)))
        };
        let known: Vec<Option<f64>> = ids.par_iter().map(along).collect::<Result<_>>()?;
        // With only a few candidates, putting the rows in order costs more than it saves.
        let in_lanes = |id: &Id| self.features[*id].len() == 1 && ids.len() >= 8;
        let (single, several): (Vec<Id>, Vec<Id>) =
            ids.iter().zip(&known).filter(|(_, known)| known.is_none()).map(|(&id, _)| id).partition(in_lanes);
        let mut single =
            self.in_batches(&single, |batch| self.rows.with_each_axis(&base, &self.axes(batch)))?.into_iter();
        let mut several =
            self.in_batches(&several, |batch| self.rows.with_each(&base, &self.each_alone(batch)))?.into_iter();
        Ok(ids
            .iter()
            .zip(known)
            .filter_map(|(id, known)| known.or_else(|| if in_lanes(id) { single.next() } else { several.next() }))
            .collect())
    }
}

impl Criterion for Knn {
    fn subset(&self, set: &[Id]) -> Result<f64> {
        if set.is_empty() {
            return Ok(self.scorer.by_chance(&self.truth));
        }
        let axes = self.axes(set);
        let predictions = self.rows.by_tree(&axes)?.map_or_else(|| self.rows.with_each(&axes, &[Vec::new()]), Ok)?;
        Ok(self.scorer.measure(&self.truth, &predictions.of_set(0)))
    }

    /// Each row's distances are shared among all the moves.
    fn values(&self, set: &[Id], moves: &[Move]) -> Result<Vec<f64>> {
        let ids: Vec<Id> = moves.iter().map(|step| step.id()).collect();
        match moves {
            [Move::Remove(_)] if set.len() == 1 => Ok(vec![self.subset(&[])?]),
            [Move::Remove(_), ..] => self.in_batches(&ids, |batch| {
                let leaving: foldhash::HashSet<&Id> = batch.iter().collect();
                let staying: Vec<Id> = set.iter().copied().filter(|id| !leaving.contains(id)).collect();
                self.rows.without_each(&self.axes(&staying), &self.each_alone(batch))
            }),
            _ => self.additions(set, &ids),
        }
    }
}
