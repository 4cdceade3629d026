//! Which criterion must run with which search on which target. Every other combination must be refused.
//!
//! The tables follow docs/criteria.md and docs/searches.md, and take nothing from the registries.

use crate::generate::Target;
use crate::support::{commands_with, criteria, possible_values, sorted};

/// What a criterion can score, and what a search needs it to. Each level includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Scores {
    /// Adding or removing one column.
    Moves,
    Subsets,
    /// Subsets, by a score that never falls as a column is added.
    MonotoneSubsets,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Tasks {
    Both,
    Classification,
}

const SEARCHES: [(&str, Scores); 9] = [
    ("rank", Scores::Moves),
    ("forward", Scores::Moves),
    ("backward", Scores::Moves),
    ("plus-minus", Scores::Moves),
    ("floating", Scores::Subsets),
    ("exhaustive", Scores::Subsets),
    ("anneal", Scores::Subsets),
    ("genetic", Scores::Subsets),
    ("branch-bound", Scores::MonotoneSubsets),
];

const CRITERIA: &[(&str, Scores, Tasks)] = &[
    ("mi", Scores::Subsets, Tasks::Both),
    ("info-gain", Scores::Subsets, Tasks::Both),
    ("chi2", Scores::Subsets, Tasks::Both),
    ("pearson", Scores::Subsets, Tasks::Both),
    ("spearman", Scores::Subsets, Tasks::Both),
    ("ks", Scores::Subsets, Tasks::Classification),
    ("fisher", Scores::Subsets, Tasks::Both),
    ("anova", Scores::Subsets, Tasks::Both),
    ("auc", Scores::Subsets, Tasks::Classification),
    ("stump", Scores::Subsets, Tasks::Both),
    ("relieff", Scores::Subsets, Tasks::Both),
    ("variance", Scores::Subsets, Tasks::Both),
    ("cmim", Scores::Moves, Tasks::Both),
    ("jmi", Scores::Moves, Tasks::Both),
    ("jmim", Scores::Moves, Tasks::Both),
    ("disr", Scores::Moves, Tasks::Both),
    ("mrmr", Scores::Moves, Tasks::Both),
    ("fcq", Scores::Moves, Tasks::Both),
    // Monotone only with `--estimator plugin`.
    ("cmi", Scores::Subsets, Tasks::Both),
    ("cfs", Scores::Subsets, Tasks::Both),
    ("r2", Scores::MonotoneSubsets, Tasks::Both),
    ("separation", Scores::MonotoneSubsets, Tasks::Classification),
    ("knn", Scores::Subsets, Tasks::Both),
    ("lda", Scores::Subsets, Tasks::Classification),
    ("ridge", Scores::Subsets, Tasks::Both),
    ("linear", Scores::Subsets, Tasks::Both),
    ("forest", Scores::Subsets, Tasks::Both),
    ("boost", Scores::Subsets, Tasks::Both),
];

fn takes(tasks: Tasks, target: Target) -> bool {
    tasks == Tasks::Both || !matches!(target, Target::Number)
}

/// The criteria that must run on this target.
pub fn criteria_for(target: Target) -> impl Iterator<Item = &'static str> {
    CRITERIA.iter().filter(move |&&(_, _, tasks)| takes(tasks, target)).map(|&(name, _, _)| name)
}

/// Every search with every criterion, each as the start of a command line.
#[derive(Default)]
pub struct Pairs {
    pub must_run: Vec<String>,
    pub must_be_refused: Vec<String>,
}

pub fn pairs(target: Target) -> Pairs {
    let mut pairs = Pairs::default();
    for (search, needed) in SEARCHES {
        for &(criterion, offered, tasks) in CRITERIA {
            let line = format!("{search} -c {criterion}");
            if offered >= needed && takes(tasks, target) {
                pairs.must_run.push(line);
            } else {
                pairs.must_be_refused.push(line);
            }
        }
    }
    pairs
}

#[test]
fn the_tables_list_every_search_and_criterion() {
    let searches = SEARCHES.iter().map(|&(name, _)| name.to_owned()).collect();
    assert_eq!(sorted(commands_with("--criterion")), sorted(searches), "SEARCHES differs from the help");
    // `exec` needs an evaluator, and runs with every search in exec.rs.
    let listed = CRITERIA.iter().map(|&(name, _, _)| name).chain(["exec"]).map(String::from).collect();
    assert_eq!(sorted(possible_values("forward", "--criterion")), sorted(listed), "CRITERIA differs from the help");
}

#[test]
fn every_criterion_must_run_with_forward_on_classes() {
    let must_run = pairs(Target::TwoClasses).must_run;
    for criterion in criteria() {
        assert!(must_run.contains(&format!("forward -c {criterion}")), "{criterion}");
    }
}
