//! A selector repeated inside each fold, with its subsets scored on the rows held out.

use super::seam::{HeldOut, Outcome, Selector};
use crate::control::Control;
use crate::diagnostic::Warning;
use crate::judge::{Curves, Estimate, Growth, Judge, Pick, Series, signal};
use crate::prepare::{Feature, View};
use crate::result::{CurvePoint, Reason, Validation};
use crate::search::Limits;
use anyhow::Result;

pub struct Trial<'s> {
    selector: &'s dyn Selector,
    /// For each fold so far: its subset of each size, and then the one that its own rule chose.
    sets: Vec<Vec<Vec<Feature>>>,
    n_scored: usize,
    pub curves: Curves,
}

impl<'s> Trial<'s> {
    pub fn new(selector: &'s dyn Selector, judge: &Judge, sizes: Vec<usize>) -> Self {
        let curves = Curves { sizes, adds_related: Vec::new(), learners: judge.learners.clone(), scores: Vec::new() };
        Self { selector, sets: Vec::new(), n_scored: 0, curves }
    }

    /// Runs and scores whatever folds of `judge` it has not yet, each under its own `limits`.
    pub fn catch_up(
        &mut self,
        judge: &Judge,
        limits: impl Fn(usize) -> Limits + Sync,
        control: &Control,
    ) -> Result<()> {
        let select = |fold: usize| {
            let (mut view, limits) = (judge.training_view(fold)?, limits(fold));
            view.control = control.silent();
            let outcome = self.selector.select_nested(&view, &limits)?;
            let mut sets = outcome.path.subsets(&self.curves.sizes);
            let is_sized_here = limits.rule.is_cross_validated();
            sets.push(if is_sized_here { sets.last().cloned().unwrap_or_default() } else { outcome.selected });
            anyhow::Ok(sets)
        };
        let one_fold = |fold: usize| {
            let sets = self.sets.get(fold).cloned().map_or_else(|| select(fold), Ok)?;
            let scores = judge.score(fold, &self.curves.learners, &sets)?;
            control.advance(1);
            Ok((sets, scores))
        };
        let folds = judge.for_folds(self.n_scored..judge.exams.len(), one_fold)?;
        self.sets.truncate(self.n_scored);
        for (sets, scores) in folds {
            self.sets.push(sets);
            self.curves.scores.extend(scores);
        }
        self.n_scored = judge.exams.len();
        let adds_related = |sets: &[Vec<Feature>], point: usize| {
            let before = sets[..point].last().map_or(&[][..], Vec::as_slice);
            sets[point].len() > before.len()
                && sets[point].iter().all(|feature| before.contains(feature) || judge.related.contains(feature))
        };
        let in_most_folds =
            |point| 2 * self.sets.iter().filter(|sets| adds_related(sets, point)).count() > self.sets.len();
        self.curves.adds_related = (0..self.curves.sizes.len()).map(in_most_folds).collect();
        Ok(())
    }

    /// After the judge has grown. The folds' subsets stand, since their searches saw all the training rows.
    pub fn follow(&mut self, growth: Growth) {
        if growth == Growth::Rows {
            self.curves.scores.clear();
            self.n_scored = 0;
        }
    }

    /// Runs the folds, on more rows for as long as the size is in doubt.
    pub fn settle(&mut self, judge: &mut Judge, limits: Limits, control: &Control) -> Result<()> {
        loop {
            control.begin("validating", judge.exams.len() - self.n_scored + 1);
            self.catch_up(judge, |_| limits, control)?;
            self.curves.drop_laggards(judge);
            if !self.curves.is_in_doubt(judge, limits.rule) {
                return Ok(());
            }
            let Some(growth) = judge.grow()? else { return Ok(()) };
            self.follow(growth);
        }
    }
}

/// The sizes of a path that are scored: all the small ones, and then one in each few percent.
pub fn scored_sizes(mut sizes: Vec<usize>) -> Vec<usize> {
    let (last, mut next) = (sizes.last().copied(), 0);
    sizes.retain(|&size| {
        let is_due = size >= next || Some(size) == last;
        if is_due {
            next = size + 1 + size / 24;
        }
        is_due
    });
    sizes
}

/// Empties the selection, down to what is kept, unless there is any signal.
pub fn confirm_signal(view: &View, judge: &Judge, curves: &Curves, outcome: &mut Outcome) -> Result<()> {
    if view.n_rows() < signal::FEWEST_ROWS {
        let message = format!(
            "{} rows are too few to tell signal from chance, so this selection may be luck; bring at least {}",
            view.n_rows(),
            signal::FEWEST_ROWS
        );
        outcome.warnings.push(Warning::new("too-few-rows", message));
    } else if !signal::is_present(judge, curves)? {
        outcome.selected = view.data.kept.clone();
        outcome.reason = Reason::NoSignal;
    }
    Ok(())
}

/// Gives `outcome` its held-out figures: those of `series`, beside the curve of the learner in `pick`.
pub fn report<'a>(
    outcome: &mut Outcome<'a>,
    judge: Judge<'a>,
    series: Series,
    curves: &Curves,
    pick: Pick,
) -> Result<()> {
    let (Estimate { score, error }, d2) = (judge.summarise(&series), Some(judge.d2(&series).score));
    let (model, mut curve) = (curves.learners[pick.learner], curves.curve(&judge, pick.learner));
    if curve.is_empty() {
        curve.push(CurvePoint { size: outcome.selected.len(), score, error, d2 });
    }
    let chosen = [model];
    let of_targets = judge.scorer.scores_of_members(&series.tallies.iter().sum());
    let validation = Validation {
        by_target: judge.examples.view.data.target_names().into_iter().zip(of_targets).collect(),
        metric: judge.metric(),
        held_out: score,
        error,
        d2,
        model: Some(model.name.to_owned()),
        all_columns: judge.all_columns(if model.suits_many_columns { &chosen } else { &curves.learners })?,
        baseline: judge.summarise(&judge.constant()).score,
        rows: judge.examples.view.n_rows(),
        folds: judge.n_folds(),
        curve,
        test: None,
    };
    outcome.held_out = Some(HeldOut { judge, series, model, validation });
    Ok(())
}
