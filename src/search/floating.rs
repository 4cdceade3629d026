//! Sequential floating selection (Pudil, Novovičová and Kittler 1994), in either direction.

use super::stepper::Stepper;
use super::{About, LINEAR, Needs, Problem, Sizing, Spec, Trace};
use crate::settings::Start;
use crate::stats::beats;
use anyhow::Result;

pub const SPEC: Spec = Spec {
    about: About {
        name: "floating",
        purpose: "Add columns, and take earlier ones back whenever that gives a better smaller subset",
        example: "fsel floating fixtures/churn.csv -c knn -k 4",
        cost: "a few times `forward`",
        misses: "Pairs of which neither column shows alone. Use `--from full`, or `--products`.",
    },
    criterion: LINEAR,
    needs: Needs::Subsets,
    sizing: Sizing::Path,
    run,
};

/// How many sizes past its goal it looks, since the best subset of a size is often found on the way back.
const OVERSHOOT: usize = 3;

fn run(problem: &Problem, trace: &mut Trace) -> Result<()> {
    let space = problem.space;
    let grows = problem.settings.from != Some(Start::Full);
    problem.control.begin("searching", 0);
    let mut stepper = Stepper::two_way(problem, trace, grows)?;
    let end = if grows {
        (space.size + OVERSHOOT).min(space.ceiling)
    } else {
        space.floor().saturating_sub(OVERSHOOT).max(space.keep.len()).max(1).min(space.floor())
    };
    // The best score at each size. A step back must beat it, so the search cannot loop.
    let mut best = vec![f64::NEG_INFINITY; space.n_features + 1];
    best[stepper.set.len()] = stepper.trace.score_after(stepper.trace.steps.len()).unwrap_or(f64::NEG_INFINITY);
    while stepper.set.len() != end && !stepper.is_settled() {
        let Some((step, score)) = stepper.best_move(grows)? else { break };
        stepper.take(step, score)?;
        best[stepper.set.len()] = best[stepper.set.len()].max(score);
        while stepper.set.len() > usize::from(grows)
            && let Some((back, score)) = stepper.best_move(!grows)?
            && let size = if grows { stepper.set.len() - 1 } else { stepper.set.len() + 1 }
            && beats(score, best[size])
        {
            stepper.take(back, score)?;
            best[size] = score;
        }
    }
    Ok(())
}
