//! Grades every column: first relevant or not, by forest importance against shuffled copies (Kursa and Rudnicki
//! 2010), then strong or weak, by whether it still tells something given the others (Kohavi and John 1997).

use super::blanket::grow_and_shrink;
use super::tester::Tester;
use super::{Findings, Grade, Spec, Verdict, space_of};
use crate::criterion::{Detail, Id, Move};
use crate::learner::forest::TrainingSet;
use crate::learner::tree::Column;
use crate::option::Scope;
use crate::prepare::View;
use crate::search::{About, Change, Limits};
use crate::settings::Settings;
use crate::stats::random::{derive, seeded};
use crate::stats::{best_first, ranges};
use anyhow::Result;
use rand::seq::SliceRandom;
use rayon::prelude::*;

pub const SPEC: Spec = Spec {
    about: About {
        name: "relevance",
        purpose: "Grade every column as strong, weak, irrelevant or undecided",
        example: "fsel relevance fixtures/churn.csv",
        cost: "20 forests on at most 10,000 rows, then a few tests for each relevant column",
        misses: "Effects too small to beat the luckiest shuffled column. It keeps every copy, so use `forward` for a small set.",
    },
    unit: "importance",
    is_path: false,
    needs_target: true,
    options: &[Scope::Tests],
    run,
};

const MOST_ROWS: usize = 10_000;
const ROUNDS: usize = 20;
/// The first rounds have all the columns and only thin them out. Later ones decide.
const THINNING_ROUNDS: usize = 4;

fn run(view: &mut View, limits: &Limits, settings: &Settings, findings: &mut Findings) -> Result<()> {
    *view = view.sample(MOST_ROWS)?;
    view.with_copies = true;
    let tester = Tester::new(view)?;
    let space = space_of(view, limits)?;
    findings.verdicts = vec![Verdict::default(); space.n_features];
    let verdicts = &mut findings.verdicts;
    let outcome = race(view, verdicts).and_then(|()| grade(&tester, settings.alpha.unwrap_or(0.01), verdicts));
    for id in best_first(&verdicts.iter().map(|verdict| verdict.importance).collect::<Vec<_>>()) {
        if matches!(verdicts[id].grade, Grade::Strong | Grade::Weak) || space.keep.contains(&id) {
            let detail = Detail { ln_p: verdicts[id].ln_p, ..Detail::of(verdicts[id].importance) };
            findings.trace.push(&space, Change::Move(Move::Add(id)), detail, None);
        }
    }
    outcome
}

/// Marks as weak the features that keep beating every shuffled copy, and as irrelevant those that seldom do.
fn race(view: &mut View, verdicts: &mut [Verdict]) -> Result<()> {
    let training = TrainingSet::new(view, &view.target.truth(), true)?;
    let features = view.reduce(|parts| Some(training.columns(&parts)))?;
    let mut running: Vec<Id> = (0..features.len()).collect();
    let mut record = 0.0f64;
    view.control.begin("searching", ROUNDS);
    for round in 0..ROUNDS {
        if running.is_empty() {
            break;
        }
        // As many shuffled copies as there were columns to begin with, since the running ones are the luckiest of that many.
        let seed = derive(view.data.seed, round as u64);
        let shuffled = |(id, parts): (Id, &Vec<Column>)| {
            let mut order: Vec<u32> = (0..view.n_rows() as u32).collect();
            order.shuffle(&mut seeded(seed, id as u64));
            parts.iter().map(|part| part.take(&order)).collect()
        };
        let shadows: Vec<Vec<Column>> = (0..features.len().max(20))
            .into_par_iter()
            .map(|id| shuffled((id, &features[id % features.len()])))
            .collect();
        let entrants: Vec<&Vec<Column>> = running.iter().map(|&id| &features[id]).chain(&shadows).collect();
        let columns: Vec<&Column> = entrants.iter().copied().flatten().collect();
        let forest = training.grow(&columns, training.enough_trees(columns.len()), seed)?;
        let importance: Vec<f64> = ranges(entrants.iter().map(|parts| parts.len()))
            .into_iter()
            .map(|block| forest.importance[block].iter().sum())
            .collect();
        let luckiest = importance[running.len()..].iter().copied().fold(0.0, f64::max);
        record = record.max(luckiest);
        for (&id, &importance) in running.iter().zip(&importance) {
            let verdict = &mut verdicts[id];
            verdict.rounds += 1;
            verdict.hits += usize::from(importance > luckiest);
            verdict.importance += (importance - verdict.importance) / verdict.rounds as f64;
            if verdict.rounds >= THINNING_ROUNDS && 4 * verdict.hits < verdict.rounds {
                verdict.grade = Grade::Irrelevant;
            }
        }
        running.retain(|&id| verdicts[id].grade != Grade::Irrelevant);
        view.control.advance(1);
    }
    // The luckiest noise column beats fresh shuffles half the time, but the best of all rounds once in 21 at most.
    for verdict in verdicts.iter_mut().filter(|verdict| verdict.rounds == ROUNDS) {
        verdict.grade = if verdict.importance > record {
            Grade::Weak
        } else if 2 * verdict.hits < ROUNDS {
            Grade::Irrelevant
        } else {
            Grade::Undecided
        };
    }
    Ok(())
}

/// A relevant feature is strong if it is in the blanket and no one other feature can take its place there.
fn grade(tester: &Tester, alpha: f64, verdicts: &mut [Verdict]) -> Result<()> {
    let all: Vec<Id> = (0..verdicts.len()).collect();
    let (mut blanket, ln_level) = (Vec::new(), (alpha / all.len() as f64).ln());
    grow_and_shrink(tester, &all, &mut blanket, ln_level, |_, _| {})?;
    // What surely tells something alone is relevant, even if stronger columns leave the forest little use for it.
    let shows_alone: Vec<bool> = tester.test(&all, &[])?.iter().map(|alone| alone.ln_p < ln_level).collect();
    let relevant: Vec<Id> = all
        .iter()
        .copied()
        .filter(|&id| verdicts[id].grade == Grade::Weak || shows_alone[id] || blanket.contains(&id))
        .collect();
    for &id in &relevant {
        let (rest, others) = (Move::Remove(id).applied(&blanket), Move::Remove(id).applied(&relevant));
        let mut outcome = tester.test(&[id], &rest)?[0];
        let mut grade = Grade::Weak;
        if blanket.contains(&id) {
            for &other in others.iter().filter(|other| !blanket.contains(other)) {
                outcome.ln_p = outcome.ln_p.max(tester.test(&[id], &Move::Add(other).applied(&rest))?[0].ln_p);
            }
            grade = if outcome.ln_p < (alpha / relevant.len() as f64).ln() { Grade::Strong } else { Grade::Weak };
        }
        if tester.own_share(id, &others) < 0.02 && outcome.ln_p > 2.0 * ln_level {
            grade = Grade::Weak;
        } else if grade == Grade::Weak && !blanket.contains(&id) && !shows_alone[id] {
            // The forest sees it and the test never did, so it matters only in a curve or together with others.
            outcome = tester.test_binned(id, &others);
            grade = if outcome.ln_p < ln_level {
                Grade::Strong
            } else if outcome.has_power {
                Grade::Weak
            } else {
                Grade::Undecided
            };
        }
        (verdicts[id].grade, verdicts[id].ln_p) = (grade, Some(outcome.ln_p));
    }
    Ok(())
}
