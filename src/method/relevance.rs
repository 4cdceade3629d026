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
/// The luckiest column of noise beats the best shuffled copy in about one table of 25, but not by this factor.
const CLEAR_LEAD: f64 = 1.5;
/// Up to this design effect, rows are as good as independent, and shuffled copies are fair rivals.
const FAIR_DESIGN_EFFECT: f64 = 1.25;
/// How many of the most important columns are tried as the partner of one that shows nothing alone.
const MOST_PARTNERS: usize = 10;
/// How many of the columns that come closest to taking a member's place get the checked test, which reads every row.
const MOST_STAND_INS: usize = 3;

fn run(view: &mut View, limits: &Limits, settings: &Settings, findings: &mut Findings) -> Result<()> {
    *view = view.sample(MOST_ROWS)?;
    view.with_copies = true;
    let tester = Tester::new(view)?;
    let space = space_of(view, limits)?;
    findings.verdicts = vec![Verdict::default(); space.n_features];
    let verdicts = &mut findings.verdicts;
    let outcome =
        race(view, verdicts).and_then(|record| grade(&tester, settings.alpha.unwrap_or(0.01), record, verdicts));
    for id in best_first(&verdicts.iter().map(|verdict| verdict.importance).collect::<Vec<_>>()) {
        if matches!(verdicts[id].grade, Grade::Strong | Grade::Weak) || space.keep.contains(&id) {
            let detail = Detail { ln_p: verdicts[id].ln_p, ..Detail::of(verdicts[id].importance) };
            findings.trace.push(&space, Change::Move(Move::Add(id)), detail, None);
        }
    }
    outcome
}

/// Marks as weak the features that keep beating every shuffled copy, and as irrelevant those that seldom do.
/// Returns the highest importance of any shuffled copy.
fn race(view: &mut View, verdicts: &mut [Verdict]) -> Result<f64> {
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
    Ok(record)
}

/// Whether a test on bins finds `id`, alone or beside one of the first `partners`.
fn shows_in_bins(tester: &Tester, id: Id, partners: &[Id], ln_level: f64) -> bool {
    let ln_level = ln_level - (1.0 + MOST_PARTNERS as f64).ln();
    let passes = |given: &[Id]| tester.test_binned(id, given).ln_p < ln_level;
    passes(&[]) || partners.iter().filter(|&&other| other != id).take(MOST_PARTNERS).any(|&other| passes(&[other]))
}

/// The largest p-value of `id` given `rest` and one of `stand_ins`.
fn ln_p_beside_stand_ins(tester: &Tester, id: Id, rest: &[Id], stand_ins: &[Id]) -> Result<f64> {
    let given = |other: Id| Move::Add(other).applied(rest);
    let nominal: Vec<f64> =
        stand_ins.iter().map(|&other| Ok(tester.nominal(&[id], &given(other))?[0].ln_p)).collect::<Result<_>>()?;
    let mut ln_p = f64::NEG_INFINITY;
    for at in best_first(&nominal).into_iter().take(MOST_STAND_INS) {
        ln_p = ln_p.max(tester.test(id, &given(stand_ins[at]))?.ln_p);
    }
    Ok(ln_p)
}

/// A relevant feature is strong if it is in the blanket and no one other feature can take its place there.
fn grade(tester: &Tester, alpha: f64, record: f64, verdicts: &mut [Verdict]) -> Result<()> {
    let all: Vec<Id> = (0..verdicts.len()).collect();
    let (mut blanket, ln_level) = (Vec::new(), (alpha / all.len() as f64).ln());
    grow_and_shrink(tester, &all, &mut blanket, ln_level, |_, _| {})?;
    // What surely tells something alone is relevant, even if stronger columns leave the forest little use for it.
    let shows_alone: Vec<bool> =
        all.par_iter().map(|&id| Ok(tester.test(id, &[])?.ln_p < ln_level)).collect::<Result<_>>()?;
    let mut by_forest = best_first(&verdicts.iter().map(|verdict| verdict.importance).collect::<Vec<_>>());
    by_forest.retain(|&id| verdicts[id].grade == Grade::Weak);
    for &id in by_forest.iter().filter(|&&id| !shows_alone[id] && !blanket.contains(&id)) {
        // Any column that drifts with time, or marks the groups, tells a forest which rows are alike, and so beats its
        // shuffled copies. The forest's word alone is taken only for a clear lead in a fair race.
        let is_clear = verdicts[id].importance > CLEAR_LEAD * record && tester.design_effect(id) <= FAIR_DESIGN_EFFECT;
        if !is_clear && !shows_in_bins(tester, id, &by_forest, ln_level) {
            verdicts[id].grade = Grade::Undecided;
        }
    }
    let relevant: Vec<Id> = all
        .iter()
        .copied()
        .filter(|&id| verdicts[id].grade == Grade::Weak || shows_alone[id] || blanket.contains(&id))
        .collect();
    for &id in &relevant {
        let (rest, others) = (Move::Remove(id).applied(&blanket), Move::Remove(id).applied(&relevant));
        let mut outcome = tester.test(id, &rest)?;
        let mut grade = Grade::Weak;
        if blanket.contains(&id) {
            let outside: Vec<Id> = others.iter().copied().filter(|other| !blanket.contains(other)).collect();
            outcome.ln_p = outcome.ln_p.max(ln_p_beside_stand_ins(tester, id, &rest, &outside)?);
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
