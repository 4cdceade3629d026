//! Repeats a selector inside each fold, to choose its size and to give an honest figure for that choice.

use super::seam::{HeldOut, Outcome, Purpose, Selector};
use crate::control::Control;
use crate::diagnostic::Warning;
use crate::judge::{Curves, Estimate, Judge, signal};
use crate::prepare::View;
use crate::result::{CurvePoint, Reason, Validation};
use crate::search::{Limits, PATH_LENGTH};
use crate::settings::{Rule, Settings};
use crate::stats::metric::Tally;
use anyhow::Result;
use rayon::prelude::*;

pub struct Validated<'s> {
    pub inner: Box<dyn Selector + 's>,
    /// For a search that needs its size first: the forward search that finds one.
    pub sizer: Option<Box<dyn Selector + 's>>,
    /// Whether to report a held-out score also where none is needed for the size.
    pub holds_rows_out: bool,
    pub settings: &'s Settings,
}

impl Selector for Validated<'_> {
    /// The search on all rows comes first, so that a halt during the folds still leaves an answer.
    fn select<'a>(&self, view: &View<'a>, limits: &Limits, purpose: Purpose) -> Result<Outcome<'a>> {
        let is_reported = self.holds_rows_out && purpose == Purpose::Report;
        if let Some(sizer) = self.sizer.as_deref().filter(|_| limits.rule != Rule::Size) {
            let outcome = sizer.select(view, limits, purpose)?;
            return outcome.refined(|outcome| self.search_at_size(view, outcome, sizer, *limits, is_reported));
        }
        let outcome = self.inner.select(view, limits, purpose)?;
        if !is_reported && !limits.rule.is_cross_validated() {
            return Ok(outcome);
        }
        outcome.refined(|outcome| {
            let judge = Judge::new(view, self.settings.metric)?;
            let curves = if limits.rule.is_cross_validated() {
                choose_size(view, &judge, &*self.inner, outcome, *limits)?
            } else {
                let mut sizes = outcome.path.sizes();
                sizes.retain(|&size| size <= outcome.selected.len().max(PATH_LENGTH));
                let stride = sizes.len().div_ceil(2 * PATH_LENGTH).max(1);
                view.control.begin("validating", judge.folds.len() + 1);
                cross_validate(
                    &judge,
                    &*self.inner,
                    sizes.into_iter().step_by(stride).collect(),
                    |_| *limits,
                    &view.control,
                )?
            };
            let (tallies, curve) = (curves.held_out(&judge, limits.rule), curves.curve(&judge));
            report(outcome, judge, tallies, curve)
        })
    }
}

impl Validated<'_> {
    /// `outcome` is that of the `sizer`, and becomes that of the search itself.
    fn search_at_size<'a>(
        &self,
        view: &View<'a>,
        outcome: &mut Outcome<'a>,
        sizer: &dyn Selector,
        limits: Limits,
        is_reported: bool,
    ) -> Result<()> {
        let judge = (is_reported || limits.rule.is_cross_validated()).then(|| Judge::new(view, self.settings.metric));
        let (judge, mut sized) = (judge.transpose()?, None);
        if let Some(judge) = judge.as_ref().filter(|_| limits.rule.is_cross_validated()) {
            sized = Some(choose_size(view, judge, sizer, outcome, limits)?);
        }
        let size = outcome.selected.len();
        let at_size = |size: usize| Limits { rule: Rule::Size, size, ..limits };
        if outcome.reason != Reason::NoSignal {
            let Outcome { mut path, halt, .. } = self.inner.select(view, &at_size(size), Purpose::Report)?;
            if matches!(limits.rule, Rule::Score(_)) {
                // A better search may reach the line with fewer.
                path.space.rule = limits.rule;
            }
            let answer = path.answer(halt.is_some());
            if halt.is_none() || answer.len() == size {
                outcome.selected = answer;
                outcome.path = path;
            }
            halt.map_or(Ok(()), Err)?;
        }
        let Some(judge) = judge else { return Ok(()) };
        let tallies = match &sized {
            Some(sized) if outcome.reason == Reason::NoSignal => sized.held_out(&judge, limits.rule),
            _ => {
                // Each fold searches at the size that the others choose, though at none so large that it could not finish.
                let chosen =
                    |sized: &Curves, fold| sized.size(sized.pick(&judge, &judge.other_folds(fold), limits.rule));
                let limits = |fold| at_size(sized.as_ref().map_or(size, |sized| chosen(sized, fold).min(size)));
                view.control.begin("validating", judge.folds.len() + 1);
                cross_validate(&judge, &*self.inner, Vec::new(), limits, &view.control)?.held_out(&judge, Rule::Size)
            }
        };
        let curve = sized.map(|sized| sized.curve(&judge)).unwrap_or_default();
        report(outcome, judge, tallies, curve)
    }
}

/// Runs `selector` on each fold's training rows, under that fold's `limits`, and scores its subsets of `sizes`.
pub fn cross_validate(
    judge: &Judge,
    selector: &dyn Selector,
    sizes: Vec<usize>,
    limits: impl Fn(usize) -> Limits + Sync,
    control: &Control,
) -> Result<Curves> {
    let one_fold = |index: usize| {
        let (fold, limits) = (&judge.folds[index], limits(index));
        let mut view = judge.view.take(&fold.training);
        view.control = control.silent();
        let outcome = selector.select_nested(&view, &limits)?;
        let mut sets = outcome.path.subsets(&sizes);
        sets.push(if limits.rule.is_cross_validated() {
            sets.last().cloned().unwrap_or_default()
        } else {
            outcome.selected
        });
        let scores = judge.score(fold, &sets);
        control.advance(1);
        scores
    };
    let scores = judge.all_folds().into_par_iter().with_max_len(1).map(one_fold).collect::<Result<_>>()?;
    Ok(Curves { sizes, scores, slack: 1.0 })
}

/// Sets the size of `outcome` by the held-out scores of the `selector` that gave it.
fn choose_size(
    view: &View,
    judge: &Judge,
    selector: &dyn Selector,
    outcome: &mut Outcome,
    limits: Limits,
) -> Result<Curves> {
    let sizes = outcome.path.sizes();
    let within_path = Limits { size: sizes.last().copied().unwrap_or(0), ..limits };
    view.control.begin("validating", judge.folds.len() + 1);
    let curves = cross_validate(judge, selector, sizes, |_| within_path, &view.control)?;
    let size = curves.size(curves.pick(judge, &judge.all_folds(), limits.rule));
    outcome.selected = outcome.path.subset(size);
    confirm_signal(view, judge, &curves, outcome)?;
    let is_cut_off =
        limits.max_size.is_none() && limits.size < outcome.path.features.len() && 5 * size > 4 * limits.size;
    if is_cut_off && outcome.reason != Reason::NoSignal {
        let message = format!(
            "the held-out score still rises near {} features, where the path ends; --max-size 200 looks further, and `auto` may need fewer",
            limits.size
        );
        outcome.warnings.push(Warning::new("still-rising", message));
    }
    Ok(curves)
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
    } else if !signal::is_present(judge, curves.best_signal(judge))? {
        outcome.selected = view.data.kept.clone();
        outcome.reason = Reason::NoSignal;
    }
    Ok(())
}

pub fn report<'a>(
    outcome: &mut Outcome<'a>,
    judge: Judge<'a>,
    tallies: Vec<Tally>,
    mut curve: Vec<CurvePoint>,
) -> Result<()> {
    let Estimate { score, error } = judge.summarise(&tallies);
    if curve.is_empty() {
        curve.push(CurvePoint { size: outcome.selected.len(), score, error });
    }
    let validation = Validation {
        metric: judge.scorer.metric,
        held_out: score,
        error,
        all_columns: judge.summarise(&Curves::of_one(&judge, judge.score_all_columns()?)).score,
        baseline: judge.baseline(),
        rows: judge.view.n_rows(),
        folds: judge.n_folds(),
        curve,
    };
    outcome.held_out = Some(HeldOut { judge, tallies, validation });
    Ok(())
}
