//! The order in which features enter and leave the lasso's path (Tibshirani 1996; Friedman, Hastie and Tibshirani 2010).

use super::{Findings, Spec, space_of};
use crate::control::Control;
use crate::criterion::{Detail, Id, Move};
use crate::learner::lasso::{Form, Lasso, Loss, Problem, Smooth, Squared};
use crate::option::Scope;
use crate::prepare::View;
use crate::search::{About, Change, Limits, Note, Rule, Space, Trace};
use crate::settings::Settings;
use crate::stats::{best_first, ratio_or_zero};
use anyhow::Result;

pub const SPEC: Spec = Spec {
    about: About {
        name: "lasso",
        purpose: "Follow the order in which columns enter the L1 path",
        example: "fsel lasso fixtures/houses.csv",
        cost: "`n p` for each batch of entries (squared loss) or each penalty (any other loss, on at most 20,000 rows)",
        misses: "Anything but straight lines, and all but one of a group of similar columns. Use `forward`, or `--products`.",
    },
    unit: "explained deviance",
    is_path: true,
    needs_target: true,
    options: &[Scope::Screen, Scope::Products, Scope::Modelled],
    run,
};

/// How finely a path is followed, as shares of the penalty.
struct Pace {
    /// A stride with several events is halved until it is this short.
    resolution: f64,
    /// The path ends at this share of the first penalty.
    end: f64,
}

const SQUARED: Pace = Pace { resolution: 0.9995, end: 1e-4 };
/// Each solution is dear, and dearer still as the classes come apart. Only `-k` needs the far end.
const SMOOTH: Pace = Pace { resolution: 0.9, end: 1e-2 };

fn run(view: &mut View, limits: &Limits, _: &Settings, findings: &mut Findings) -> Result<()> {
    findings.trace.by_subset = true;
    if view.data.sparsity.is_large {
        findings.sieve(view, SPEC.about.name, Problem::most_rows(view), limits)?;
    }
    let Problem { form, covariates } = Problem::new(view)?;
    let (space, trace, control) = (&space_of(view, limits)?, &mut findings.trace, &view.control);
    match form {
        Form::Squared(gram) => follow(Squared::new(&gram, control), covariates, SQUARED, space, trace, control),
        Form::Smooth(matrix, loss) => {
            let pace = if limits.rule == Rule::Size { Pace { end: SQUARED.end, ..SMOOTH } } else { SMOOTH };
            follow(Smooth::new(&matrix, &*loss), covariates, pace, space, trace, control)
        }
    }
}

/// Lowers the penalty in strides, and records each entry and exit.
fn follow(
    loss: impl Loss,
    covariates: Option<usize>,
    Pace { resolution, end }: Pace,
    space: &Space,
    trace: &mut Trace,
    control: &Control,
) -> Result<()> {
    control.begin("searching", space.size);
    let mut lasso = Lasso::new(loss, covariates.as_slice(), control)?;
    let before = if covariates.is_some() { lasso.explained() } else { 0.0 };
    if !space.keep.is_empty() {
        lasso.free(&space.keep, control)?;
    }
    let explained = |lasso: &Lasso<_>| ratio_or_zero(lasso.explained() - before, 1.0 - before);
    let (mut set, first) = (space.keep.clone(), lasso.next_entry());
    let detail = |lasso: &Lasso<_>, lambda: f64| Detail { raw: Some(lambda), ..Detail::of(explained(lasso)) };
    trace.start_score = Some(0.0);
    for &id in &space.keep {
        trace.push(space, Change::Move(Move::Add(id)), detail(&lasso, first), Some(Note::KEEP));
    }
    let (mut reached, mut lambda) = (first, first * 0.95);
    // With room for every feature, the path runs to its end, where some leave and return.
    let is_full = |set: &[Id]| set.len() >= space.size && space.size < space.n_features;
    while lambda > first * end {
        lasso.solve(lambda, control)?;
        let leaving: Vec<Id> = set.iter().copied().filter(|&id| !lasso.is_active(id)).collect();
        let entering: Vec<Id> = (0..space.n_features).filter(|&id| lasso.is_active(id) && !set.contains(&id)).collect();
        if leaving.len() + entering.len() > 1 && lambda < reached * resolution {
            lambda = (lambda * reached).sqrt();
            continue;
        }
        // A feature enters with no weight yet, so its step is scored by the fit that it has reached at the next event.
        if let Some(last) = trace.steps.last_mut() {
            last.detail.score = explained(&lasso);
        }
        if leaving.len() + entering.len() > 0 && (is_full(&set) || space.rule.threshold_size(trace, space).is_some()) {
            break;
        }
        let largest_first = best_first(&entering.iter().map(|&id| lasso.size(id)).collect::<Vec<_>>())
            .into_iter()
            .map(|at| Move::Add(entering[at]));
        for step in leaving.into_iter().map(Move::Remove).chain(largest_first) {
            let outside = || (0..space.n_features).filter(|id| !set.contains(id)).collect();
            if step.is_add()
                && (is_full(&set) || space.budget.is_finite() && !space.can_join(&set, outside()).contains(&step.id()))
            {
                lasso.penalties[step.id()] = f64::INFINITY;
                continue;
            }
            step.apply_to(&mut set);
            trace.push(space, Change::Move(step), detail(&lasso, lambda), None);
            control.advance(1);
        }
        reached = lambda;
        lambda = (lasso.next_entry() * resolution.max(0.93)).clamp(0.7 * lambda, resolution.max(0.93) * lambda);
    }
    Ok(())
}
