//! Scores each column alone.

use super::{About, Change, DefaultCriterion, Needs, Note, Problem, Rule, Sizing, Spec, Trace};
use crate::criterion::{self, Detail, Id, Move, Need, Weights};
use crate::stats::{beats, best_first, tail};
use anyhow::Result;

pub const SPEC: Spec = Spec {
    about: About {
        name: "rank",
        purpose: "Score each column alone, and order them",
        example: "fsel rank fixtures/churn.csv -c anova -k 5 --format names",
        cost: "`p` scores",
        misses: "Redundancy, and columns that matter only together. Use `forward`.",
    },
    criterion: DefaultCriterion { name: "mi", choose: |_, _| &criterion::mi::SPEC },
    needs: Needs::Moves,
    sizing: Sizing::Ranking,
    run,
};

fn run(problem: &Problem, trace: &mut Trace) -> Result<()> {
    let (space, criterion) = (problem.space, problem.criterion);
    let all: Vec<Id> = (0..space.n_features).collect();
    trace.by_subset = false;
    let (keys, details): (Vec<f64>, Vec<Detail>) = if problem.spec.weights == Weights::Always && !all.is_empty() {
        criterion.weights(&all)?.into_iter().map(|weight| (weight, Detail::of(weight))).unzip()
    } else {
        let mut cursor = criterion.cursor(&[])?;
        let keys = cursor.probe(&all.iter().copied().map(Move::Add).collect::<Vec<_>>(), Need::All)?;
        let describe = |id: Id| cursor.describe(Move::Add(id)).unwrap_or_else(|| criterion.describe(&[id], keys[id]));
        let details = all.iter().copied().map(describe).collect();
        (keys, details)
    };
    let mut order = best_first(&keys);
    // A rule keeps the top of the list, so the columns that pass it go first, even where their keys are lower.
    let passes = match space.rule {
        Rule::Alpha(alpha) => {
            tail::discoveries(&details.iter().map(|detail| detail.ln_p.unwrap_or(0.0)).collect::<Vec<_>>(), alpha)
        }
        Rule::Score(least) | Rule::Gain(least) => details.iter().map(|detail| !beats(least, detail.score)).collect(),
        _ => vec![true; all.len()],
    };
    order.sort_by_key(|&id| (!space.keep.contains(&id), !passes[id]));
    if space.budget.is_finite() {
        let mut chosen = space.keep.clone();
        order.retain(|id| !chosen.contains(id));
        while chosen.len() < space.size
            && let Some(&next) = space.can_join(&chosen, order.clone()).first()
        {
            chosen.push(next);
            order.retain(|&id| id != next);
        }
        order = chosen;
    }
    trace.steps.reserve_exact(order.len());
    for id in order {
        trace.push(space, Change::Move(Move::Add(id)), details[id], space.keep.contains(&id).then_some(Note::KEEP));
    }
    Ok(())
}
