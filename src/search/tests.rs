//! Each search on a criterion whose best subsets can be read off by hand.

use super::{Limits, Problem, Rule, SEARCHES, Space, Trace};
use crate::control::Control;
use crate::criterion::{self, Criterion, Id};
use anyhow::Result;

/// Five features that are worth 5, 3, 2, 1 and −1. Features 1 and 2 together add 4 more, so the best pair (9) lacks
/// the best single feature, and beats the greedy pair (8).
struct Decoy;

impl Criterion for Decoy {
    fn subset(&self, set: &[Id]) -> Result<f64> {
        let bonus = if set.contains(&1) && set.contains(&2) { 4.0 } else { 0.0 };
        Ok(bonus + set.iter().map(|&id| [5.0, 3.0, 2.0, 1.0, -1.0][id]).sum::<f64>())
    }
}

/// The sorted selection of the named search. Feature 0 costs 3 and the others 1.
fn select(search: &str, keep: &[Id], limits: Limits) -> Vec<Id> {
    let space = Space::new(5, keep.to_vec(), vec![3.0, 1.0, 1.0, 1.0, 1.0], &limits).unwrap();
    let problem = Problem {
        criterion: &Decoy,
        spec: &criterion::Spec::BASE,
        space: &space,
        settings: &crate::Settings::default(),
        effort: 1e7,
        runs: 1.0,
        is_shown: true,
        seed: 0,
        control: &Control::default(),
    };
    let mut trace = Trace { by_subset: true, ..Trace::default() };
    let spec = SEARCHES.iter().find(|spec| spec.about.name == search).unwrap();
    (spec.run)(&problem, &mut trace).unwrap();
    let mut selected = trace.subset_after(trace.by_size(&space)[&limits.rule.size(&trace, &space)]);
    selected.sort_unstable();
    selected
}

const PAIR: Limits = Limits { rule: Rule::Size, size: 2, max_size: None, budget: None };

#[test]
fn only_searches_that_look_back_find_the_best_pair() {
    for search in ["rank", "forward"] {
        assert_eq!(select(search, &[], PAIR), [0, 1], "{search}");
    }
    for search in ["backward", "floating", "plus-minus", "exhaustive", "branch-bound", "anneal", "genetic"] {
        assert_eq!(select(search, &[], PAIR), [1, 2], "{search}");
    }
}

#[test]
fn every_search_keeps_what_it_must_and_stays_within_the_budget() {
    for search in SEARCHES.iter().map(|spec| spec.about.name) {
        assert_eq!(select(search, &[4], Limits { size: 4, ..PAIR }), [0, 1, 2, 4], "{search}");
        assert_eq!(select(search, &[], Limits { budget: Some(2.0), ..PAIR }), [1, 2], "{search}");
    }
}

#[test]
fn each_rule_cuts_the_forward_path_where_it_should() {
    // The path scores 5, 8, 14, 15 and 14.
    for (rule, size) in [(Rule::Peak, 4), (Rule::Elbow, 3), (Rule::Gain(4.0), 1), (Rule::Score(8.0), 2)] {
        assert_eq!(select("forward", &[], Limits { rule, size: 5, ..PAIR }).len(), size, "{rule:?}");
    }
}
