//! Sequential forward selection.

use super::stepper::Stepper;
use super::{About, DefaultCriterion, Needs, Problem, Sizing, Spec, Trace};
use crate::criterion;
use crate::learner::linear;
use crate::option::{Options, Scope};
use crate::settings::Settings;
use crate::stats::beats;
use crate::target::{Target, Task};
use anyhow::Result;

pub const SPEC: Spec = Spec {
    about: About {
        name: "forward",
        purpose: "Add the best column at each step",
        example: "fsel forward --criterion cmim fixtures/churn.csv",
        cost: "`p k` moves",
        misses: "Columns that are useless until another has entered, and it never undoes a pick. Use `floating` or `backward`.",
    },
    criterion: DefaultCriterion { name: "boost; jmi for classes in under 200 rows", choose },
    needs: Needs::Moves,
    sizing: Sizing::Path,
    run,
};

fn choose(target: &Target, settings: &Settings) -> &'static criterion::Spec {
    /// On fewer rows of classes, held-out losses are too noisy to tell candidates apart, and counting picks better.
    const ROWS_FOR_TREES: usize = 200;
    let asks_for_counting = settings.given().any(|option| option.scope == Scope::Counting);
    if settings.model.as_deref() == Some(linear::SPEC.name) && !asks_for_counting {
        &criterion::linear::SPEC
    } else if asks_for_counting
        || (target.task == Task::Classification && target.n_rows() < ROWS_FOR_TREES && settings.adjust.is_empty())
    {
        &criterion::jmi::SPEC
    } else {
        &criterion::boost::SPEC
    }
}

fn run(problem: &Problem, trace: &mut Trace) -> Result<()> {
    let space = problem.space;
    problem.control.begin("searching", space.size);
    add_greedily(problem, trace, false)?;
    // Under a budget, neither the best score nor the best gain per cost always wins, so try both.
    if !space.affords(space.costs.iter().sum()) {
        let mut by_cost = Trace { by_subset: trace.by_subset, ..Trace::default() };
        add_greedily(problem, &mut by_cost, true)?;
        if beats(total_score(&by_cost), total_score(trace)) {
            *trace = by_cost;
        }
    }
    Ok(())
}

fn add_greedily(problem: &Problem, trace: &mut Trace, per_cost: bool) -> Result<()> {
    let mut stepper = Stepper::from_empty(problem, trace, false)?;
    while stepper.set.len() < problem.space.size && !stepper.is_settled() {
        match if per_cost { stepper.best_gain_per_cost()? } else { None } {
            Some((step, value)) => stepper.take(step, value)?,
            None if stepper.step(true)? => {}
            None => break,
        }
    }
    Ok(())
}

/// The best subset's score, or what the columns add in all.
fn total_score(trace: &Trace) -> f64 {
    let details = trace.steps.iter().map(|step| step.detail);
    if trace.by_subset {
        details.map(|detail| detail.score).fold(f64::MIN, f64::max)
    } else {
        details.map(|detail| detail.worth().max(0.0)).sum()
    }
}
