//! What one search or method found, in terms of features.

use crate::criterion;
use crate::method::{Findings, space_of};
use crate::prepare::{Feature, View};
use crate::result::{Exclusion, Reason};
use crate::search::{Limits, Space};
use crate::settings::Rule;
use anyhow::Result;

pub struct Path {
    /// What the steps' feature numbers refer to.
    pub features: Vec<Feature>,
    pub space: Space,
    pub findings: Findings,
    pub criterion: Option<&'static criterion::Spec>,
    /// What the steps' scores are measured in.
    pub unit: String,
    pub dropped: Vec<(Feature, Exclusion)>,
    /// Fewer than it was given, if it took a sample.
    pub n_rows: usize,
    /// How many features there were before any screening.
    pub n_candidates: usize,
    /// Whether it ends at its answer, rather than passing through sizes to choose from.
    pub ends_at_answer: bool,
    asked_size: usize,
}

impl Path {
    /// `view` has the features that the steps of `findings` refer to.
    pub fn new(view: View, limits: &Limits, findings: Findings) -> Result<Self> {
        Ok(Self {
            space: space_of(&view, limits)?,
            n_rows: view.n_rows(),
            n_candidates: findings.n_candidates.unwrap_or(view.features.len()),
            features: view.features,
            dropped: view.dropped,
            findings,
            criterion: None,
            unit: String::new(),
            ends_at_answer: false,
            asked_size: limits.size,
        })
    }

    pub fn sizes(&self) -> Vec<usize> {
        self.findings.trace.by_size(&self.space).into_keys().filter(|&size| size > 0 && !self.ends_at_answer).collect()
    }

    /// The best subset with each of `sizes`, or else with the next smaller size that there is.
    pub fn subsets(&self, sizes: &[usize]) -> Vec<Vec<Feature>> {
        let by_size = self.findings.trace.by_size(&self.space);
        let subset = |size: &usize| match by_size.range(..=size).next_back() {
            Some((_, &n_steps)) => self.after(n_steps),
            None => self.space.keep.iter().map(|&id| self.features[id]).collect(),
        };
        sizes.iter().map(subset).collect()
    }

    pub fn subset(&self, size: usize) -> Vec<Feature> {
        self.subsets(&[size]).concat()
    }

    fn after(&self, n_steps: usize) -> Vec<Feature> {
        self.findings.trace.subset_after(n_steps).into_iter().map(|id| self.features[id]).collect()
    }

    /// What its own rule chooses, without held-out rows.
    pub fn answer(&self, was_cut_short: bool) -> Vec<Feature> {
        let trace = &self.findings.trace;
        if self.ends_at_answer {
            self.after(self.findings.n_answering.unwrap_or(trace.steps.len()))
        } else if was_cut_short && trace.shrinks() && self.sizes().is_empty() {
            trace.remaining_within(&self.space).into_iter().map(|id| self.features[id]).collect()
        } else {
            self.subset(self.space.rule.size(trace, &self.space))
        }
    }

    /// Why its answer has `size` features.
    pub fn reason(&self, size: usize) -> Reason {
        let (space, trace) = (&self.space, &self.findings.trace);
        let is_open_ended = matches!(space.rule, Rule::All | Rule::Gain(_) | Rule::Score(_) | Rule::Size)
            && space.rule.threshold_size(trace, space).is_none();
        match space.rule {
            _ if self.findings.n_answering.is_some() => Reason::Fdr,
            _ if self.ends_at_answer => Reason::Converged,
            Rule::Size if size == self.asked_size => Reason::K,
            rule if !is_open_ended => rule.reason(),
            rule if size == space.n_features || (trace.shrinks() && rule != Rule::Size) => Reason::All,
            _ if size == space.ceiling => Reason::MaxSize,
            _ if space.budget.is_finite() => Reason::Budget,
            _ => Reason::Converged,
        }
    }
}
