//! Changes the candidates before another selector sees them: a screen drops some, and products add some.

use super::path::Path;
use super::seam::{Outcome, Purpose, Selector};
use super::simple::Search;
use crate::control::catch_halt;
use crate::criterion::{self, Family};
use crate::method::Findings;
use crate::prepare::products::best_products;
use crate::prepare::{Feature, View};
use crate::search::{self, Limits};
use crate::settings::{Rule, Settings};
use anyhow::Result;

/// Keeps the `count` best features by a criterion.
#[derive(Clone, Copy)]
pub struct Screen {
    pub criterion: &'static criterion::Spec,
    pub count: usize,
}

struct Narrowed<'s> {
    inner: Box<dyn Selector + 's>,
    screen: Option<Screen>,
    settings: &'s Settings,
}

/// `inner`, behind the `screen` and then the products that `settings` asks for.
pub fn narrowed<'s>(
    inner: impl Selector + 's,
    screen: Option<Screen>,
    settings: &'s Settings,
) -> Box<dyn Selector + 's> {
    Box::new(Narrowed { inner: Box::new(inner), screen, settings })
}

impl Narrowed<'_> {
    /// Returns the number of candidates that a screen chose from.
    fn narrow(&self, view: &mut View) -> Result<Option<usize>> {
        let mut n_candidates = None;
        if let Some(Screen { criterion, count }) = self.screen {
            // A criterion that weighs a column against others screens by a forward search, any other by ranking.
            let is_relative = matches!(criterion.family, Family::Conditional | Family::Subset);
            let search = if is_relative { &search::forward::SPEC } else { &search::rank::SPEC };
            let size = count.saturating_add(view.data.kept.len());
            let limits = Limits { rule: Rule::Size, size, max_size: None, budget: None };
            let screened =
                Search { search, criterion, settings: self.settings, runs: 1 }.select_nested(view, &limits)?;
            let passed: foldhash::HashSet<Feature> = screened.selected.into_iter().collect();
            view.features.retain(|feature| passed.contains(feature));
            view.dropped = screened.path.dropped;
            n_candidates = Some(screened.path.n_candidates);
        }
        if let Some(count) = self.settings.products {
            view.features.extend(best_products(view, count)?);
        }
        Ok(n_candidates)
    }
}

impl Selector for Narrowed<'_> {
    fn select<'a>(&self, view: &View<'a>, limits: &Limits, purpose: Purpose) -> Result<Outcome<'a>> {
        let mut view = view.clone();
        let n_candidates = match catch_halt(self.narrow(&mut view))? {
            Ok(n_candidates) => n_candidates,
            Err(halt) => return Ok(Outcome::of(Path::new(view, limits, Findings::default())?, Some(halt))),
        };
        let mut outcome = self.inner.select(&view, limits, purpose)?;
        outcome.path.n_candidates = n_candidates.unwrap_or(outcome.path.n_candidates);
        Ok(outcome)
    }
}
