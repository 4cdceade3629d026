//! The selectors that do the selecting themselves: a search with a criterion, and a method.

use super::path::Path;
use super::seam::{Outcome, Purpose, Selector};
use crate::control::catch_halt;
use crate::criterion::{self, Family, Summed, Weights};
use crate::method::{self, Findings, space_of};
use crate::prepare::View;
use crate::search::{self, Limits, Needs, Problem, Rule, Sizing};
use crate::settings::Settings;
use anyhow::Result;

#[derive(Clone, Copy)]
pub struct Search<'s> {
    pub search: &'static search::Spec,
    pub criterion: &'static criterion::Spec,
    pub settings: &'s Settings,
    /// About how often it will run, counting the folds that choose its size.
    pub runs: usize,
}

impl Search<'_> {
    fn run(&self, view: &mut View, limits: &Limits, purpose: Purpose, findings: &mut Findings) -> Result<()> {
        let spec = self.criterion;
        view.with_copies = self.search.sizing == Sizing::Ranking;
        // A false discovery rate holds only among columns that were not chosen by the target.
        if spec.needs_sieve(view) && !matches!(limits.rule, Rule::Alpha(_)) {
            findings.sieve(view, spec.name, (spec.most_rows)(&view.target, self.settings), limits)?;
        }
        let trace = &mut findings.trace;
        let mut criterion = spec.instantiate(view, self.settings)?;
        let is_summed = spec.family == Family::Column && self.search.needs != Needs::Moves;
        if is_summed {
            criterion = Box::new(Summed(criterion));
        }
        trace.by_subset = is_summed || !matches!(spec.family, Family::Column | Family::Conditional);
        // A model predicts each of many classes on its own.
        let outputs = if spec.family == Family::Wrapper { view.target.n_classes().max(2) - 1 } else { 1 };
        let n_rows = view.data.rows.len().min((spec.most_rows)(&view.target, self.settings)) as f64;
        let effort = match spec.stand_in(view) {
            Some(_) if spec.family != Family::Column => criterion::engine::glm::effort(n_rows),
            _ => (spec.effort)(n_rows),
        };
        view.control.begin("searching", 0);
        let problem = Problem {
            criterion: &*criterion,
            spec,
            space: &space_of(view, limits)?,
            settings: self.settings,
            effort: effort * (outputs * view.target.members().len().max(1)) as f64,
            runs: self.runs as f64,
            is_shown: purpose == Purpose::Report,
            seed: view.data.seed,
            control: &view.control,
        };
        if view.features.is_empty() { Ok(()) } else { (self.search.run)(&problem, trace) }
    }
}

impl Selector for Search<'_> {
    fn select<'a>(&self, view: &View<'a>, limits: &Limits, purpose: Purpose) -> Result<Outcome<'a>> {
        let (mut view, mut findings, spec) = (view.clone(), Findings::default(), self.criterion);
        let halt = catch_halt(self.run(&mut view, limits, purpose, &mut findings))?.err();
        let unit = if spec.weights == Weights::Always && !findings.trace.by_subset {
            "importance".to_owned()
        } else {
            spec.unit_for(&view, self.settings)?
        };
        let mut path = Path::new(view, limits, findings)?;
        (path.criterion, path.unit) = (Some(spec), unit);
        Ok(Outcome::of(path, halt))
    }
}

pub struct Method<'s> {
    pub method: &'static method::Spec,
    pub settings: &'s Settings,
}

impl Selector for Method<'_> {
    fn select<'a>(&self, view: &View<'a>, limits: &Limits, _: Purpose) -> Result<Outcome<'a>> {
        let (mut view, mut findings) = (view.clone(), Findings::default());
        let halt = catch_halt((self.method.run)(&mut view, limits, self.settings, &mut findings))?.err();
        let mut path = Path::new(view, limits, findings)?;
        (path.ends_at_answer, path.unit) = (!self.method.is_path, self.method.unit.to_owned());
        Ok(Outcome::of(path, halt))
    }
}
