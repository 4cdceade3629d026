//! Says whether an earlier selection still holds on tonight's table, judged on the same folds as the new one.

use crate::criterion::engine::correlation::Profiled;
use crate::diagnostic::{quoted, some_of};
use crate::judge::{Estimate, Judge, Series};
use crate::prepare::{Feature, Split, Variable, View};
use crate::result::{Against, Exclusion, Reason, Selection, Verdict};
use crate::selector::{HeldOut, Outcome};
use crate::table::Kind;
use crate::table::names::Lookup;
use anyhow::{Result, ensure};

/// An alarm needs this many standard errors, so that chance raises one on well under one night in a hundred.
const SURE: f64 = 3.0;
/// It also needs a change that matters: these shares of the new D², and of the earlier lead over the baseline.
const OUTDONE_BY: f64 = 0.03;
const FALLEN_BY: f64 = 0.1;

pub fn compare(view: &View, outcome: &Outcome, held_out: &HeldOut, old: &Selection) -> Result<Against> {
    let (data, judge) = (view.data, &held_out.judge);
    let lookup = Lookup::new(data.table.names());
    let target = data.target_column.map(|column| &data.table.names()[column]);
    ensure!(
        old.target.as_ref().is_none_or(|name| lookup.get(name) == data.target_column),
        "--against: that result predicts `{}`, not `{}`; give the same --target",
        old.target.as_deref().unwrap_or_default(),
        target.map_or("", |name| name)
    );
    let (mut features, mut missing, mut retyped) = (Vec::new(), Vec::new(), Vec::new());
    let is_unusable =
        |feature| matches!(data.exclusion(feature), Some(Exclusion::Nested | Exclusion::Empty | Exclusion::Constant));
    for name in &old.selected {
        let find = |name: &String| lookup.get(name).filter(|&column| Some(column) != data.target_column);
        let feature = match old.products.iter().find(|product| product.name == *name) {
            Some(product) => {
                find(&product.factors[0]).zip(find(&product.factors[1])).map(|(a, b)| Feature::Product(a, b))
            }
            None => find(name).map(Feature::Column),
        };
        if let Some(Feature::Column(column)) = feature
            && data.load(column)?.kind != old.input.types.get(name).copied().unwrap_or(Kind::Number)
            && !is_unusable(Feature::Column(column))
        {
            retyped.push(name.clone());
        }
        match feature.filter(|&feature| !is_unusable(feature)) {
            Some(feature) => features.push(feature),
            None => missing.push(name.clone()),
        }
    }
    let (then, now) = (data.spelled_out(features.iter().copied()), data.spelled_out(outcome.selected.iter().copied()));
    let only_in = |these: &[String], those: &[String]| {
        these.iter().filter(|name| !those.contains(name)).cloned().collect::<Vec<_>>()
    };
    let (added, dropped) = (only_in(&now, &then), [only_in(&then, &now), missing.clone()].concat());

    features.retain(|&feature| data.exclusion(feature).is_none());
    let before = judge.series_of(&judge.learners, &features)?;
    // The new set was chosen on these very rows, so it is the choosing that is scored, fold by fold.
    let after = if added.is_empty() && dropped.is_empty() { &before } else { &held_out.series };
    let is_outdone = |parts: &[usize]| {
        let lead = judge.lead(parts, |part| &after.losses[part], |part| &before.losses[part]);
        lead.score > (SURE * lead.error).max(OUTDONE_BY * judge.d2(after).score.abs())
    };
    let worse =
        outcome.reason != Reason::NoSignal && (is_outdone(&judge.all_parts()) || is_outdone(&latest_parts(judge)));
    let (old_score, new_score) = (judge.summarise(&before), judge.summarise(after));

    let (verdict, why) = if !missing.is_empty() {
        (Verdict::Broken, format!("is broken: the table has no values that vary for {}", some_of(&missing)))
    } else if !retyped.is_empty() {
        (Verdict::Broken, format!("is broken: the type has changed for {}", some_of(&retyped)))
    } else if let Some(fall) = fallen_score(judge, &before, old).or(faded_column(view, &features, old)?) {
        (Verdict::Degraded, format!("has degraded: {fall}"))
    } else if worse {
        (
            Verdict::Outdone,
            format!("is outdone: it scores {:.3}, and the new one {:.3}", old_score.score, new_score.score),
        )
    } else {
        (Verdict::Holds, "holds: the new one is not clearly better".to_owned())
    };
    Ok(Against {
        added,
        dropped,
        retyped,
        missing,
        old_score: old_score.score,
        new_score: new_score.score,
        error: judge.error_of_difference(after, &before),
        worse,
        verdict: Some(verdict),
        why: format!("the earlier selection {why}"),
    })
}

/// With folds in time, a change shows first in the last of them.
fn latest_parts(judge: &Judge) -> Vec<usize> {
    let (folds, mut parts) = (judge.parts(), judge.all_parts());
    if matches!(judge.examples.view.data.split, Split::Time(_)) {
        parts.retain(|&part| folds[part].0 + 1 == judge.exams.len());
    }
    parts
}

/// Compares the earlier columns' score now with the one that was recorded for them.
fn fallen_score(judge: &Judge, now: &Series, old: &Selection) -> Option<String> {
    let then = old.validation.as_ref().filter(|then| then.metric == judge.metric() && !old.selected.is_empty())?;
    let parts = latest_parts(judge);
    let Estimate { score, error } = judge.estimate(&parts, &now.tallies);
    // An error from a few parts is itself unsure, so it is at least what the overall one implies.
    let error = error.max(judge.summarise(now).error * (judge.parts().len() as f64 / parts.len() as f64).sqrt());
    let least = (SURE * error.hypot(then.error)).max(FALLEN_BY * (then.held_out - then.baseline));
    (then.held_out - score > least).then(|| format!("it scored {:.3} then, and scores {score:.3} now", then.held_out))
}

/// Finds a column that has lost most of its correlation with the target, which also shows where no score was recorded.
fn faded_column(view: &View, features: &[Feature], old: &Selection) -> Result<Option<String>> {
    /// Twice the usual margin, since the recorded correlation was the best of many and several columns are tried.
    const MARGIN: f64 = 2.0 * SURE;
    let Some(then) = &old.correlations else { return Ok(None) };
    let target = Profiled::new(vec![Variable { values: view.target.as_numbers(), levels: view.target.n_classes() }]);
    let error =
        (1.0 / old.input.rows.clamp(1, super::leading::MOST_ROWS / 2) as f64 + 1.0 / view.n_rows() as f64).sqrt();
    for &feature in features {
        let name = view.data.name(feature);
        let place = then.features.iter().position(|other| *other == name);
        let Some(was) = place.and_then(|place| then.matrix.get(place)?.last()).map(|was| was.abs()) else { continue };
        let is = Profiled::new(view.parts(feature)?).correlation(&target).abs();
        if was - is > (MARGIN * error * (1.0 - was * was)).max(was / 2.0) {
            return Ok(Some(format!(
                "the correlation of {} with the target fell from {was:.2} to {is:.2}",
                quoted(&name)
            )));
        }
    }
    Ok(None)
}
