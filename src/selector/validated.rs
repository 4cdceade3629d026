//! Wraps a selector, to choose its size on held-out rows and to give an honest figure for that choice.

use super::seam::{Outcome, Purpose, Selector};
use super::trial::{Trial, confirm_signal, report, scored_sizes};
use crate::judge::{Curves, Judge};
use crate::prepare::View;
use crate::result::Reason;
use crate::search::{Limits, PATH_LENGTH};
use crate::settings::{Rule, Settings};
use anyhow::Result;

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
        let limits = &within_rows(*limits, view);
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
            let mut judge = Judge::new(view, self.settings)?;
            let curves = if limits.rule.is_cross_validated() {
                choose_size(view, &mut judge, &*self.inner, outcome, *limits)?
            } else {
                let mut sizes = outcome.path.sizes();
                sizes.retain(|&size| size <= outcome.selected.len().max(PATH_LENGTH));
                let mut trial = Trial::new(&*self.inner, &judge, scored_sizes(sizes));
                trial.settle(&mut judge, *limits, &view.control)?;
                trial.curves
            };
            report_curves(outcome, judge, &curves, &curves, limits.rule)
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
        let judge = (is_reported || limits.rule.is_cross_validated()).then(|| Judge::new(view, self.settings));
        let (mut judge, mut sized) = (judge.transpose()?, None);
        if let Some(judge) = &mut judge
            && limits.rule.is_cross_validated()
        {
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
        if let Some(sized) = sized.as_ref().filter(|_| outcome.reason == Reason::NoSignal) {
            return report_curves(outcome, judge, sized, sized, limits.rule);
        }
        // Each fold searches at the size that the others choose, though at none so large that it could not finish.
        let size_for = |fold: usize| {
            let part = judge.parts().iter().position(|part| part.0 == fold).unwrap_or(0);
            sized
                .as_ref()
                .map_or(size, |sized| sized.size(sized.pick(&judge, &judge.other_parts(part), limits.rule)).min(size))
        };
        view.control.begin("validating", judge.exams.len() + 1);
        let mut trial = Trial::new(&*self.inner, &judge, Vec::new());
        trial.catch_up(&judge, |fold| at_size(size_for(fold)), &view.control)?;
        report_curves(outcome, judge, &trial.curves, sized.as_ref().unwrap_or(&trial.curves), limits.rule)
    }
}

/// The held-out score is that of `scored`, and the curve that of `shown`.
fn report_curves<'a>(
    outcome: &mut Outcome<'a>,
    judge: Judge<'a>,
    scored: &Curves,
    shown: &Curves,
    rule: Rule,
) -> Result<()> {
    let series = scored.nested(&judge, |curves, parts| curves.pick(&judge, parts, rule));
    let pick = shown.pick(&judge, &judge.all_parts(), rule);
    report(outcome, judge, series, shown, pick)
}

/// The longest path whose sizes the rows can judge: a model needs a few rows for each of its columns.
fn longest_path(view: &View) -> usize {
    const ROWS_PER_FEATURE: usize = 3;
    const ALWAYS: usize = 10;
    (view.n_rows() / ROWS_PER_FEATURE).max(ALWAYS)
}

pub fn within_rows(limits: Limits, view: &View) -> Limits {
    let is_open = limits.rule.is_cross_validated() && limits.max_size.is_none();
    if is_open { Limits { size: limits.size.min(longest_path(view)), ..limits } } else { limits }
}

/// Longer limits, if a path was cut off near the `size` that it chose and so may still have been gaining.
pub fn lengthened(limits: Limits, view: &View, n_features: usize, size: usize) -> Option<Limits> {
    let is_cut_off = limits.max_size.is_none() && limits.size < n_features.min(longest_path(view));
    (is_cut_off && 5 * size > 4 * limits.size).then(|| within_rows(Limits { size: 2 * limits.size, ..limits }, view))
}

/// Sets the size of `outcome` by the held-out scores of the `selector` that gave it.
fn choose_size<'a>(
    view: &View<'a>,
    judge: &mut Judge,
    selector: &dyn Selector,
    outcome: &mut Outcome<'a>,
    mut limits: Limits,
) -> Result<Curves> {
    loop {
        let sizes = outcome.path.sizes();
        let within_path = Limits { size: sizes.last().copied().unwrap_or(0), ..limits };
        let mut trial = Trial::new(selector, judge, scored_sizes(sizes));
        trial.settle(judge, within_path, &view.control)?;
        let size = trial.curves.size(trial.curves.pick(judge, &judge.all_parts(), limits.rule));
        outcome.selected = outcome.path.subset(size);
        confirm_signal(view, judge, &trial.curves, outcome)?;
        match lengthened(limits, view, outcome.path.features.len(), size) {
            Some(longer) if outcome.reason != Reason::NoSignal => limits = longer,
            _ => return Ok(trial.curves),
        }
        *outcome = selector.select(view, &limits, Purpose::Report)?.whole()?;
    }
}
