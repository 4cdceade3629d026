//! Says whether an earlier selection still holds on tonight's table, judged on the same folds as the new one.

use super::recall;
use crate::criterion::engine::correlation::Profiled;
use crate::diagnostic::{quoted, some_of};
use crate::judge::{Estimate, Judge, Series};
use crate::prepare::{Dataset, Feature, Split, Variable, View};
use crate::result::{Against, Exclusion, Reason, Selection, Verdict};
use crate::selector::{HeldOut, Outcome};
use crate::table::Kind;
use crate::table::names::Lookup;
use anyhow::{Result, ensure};

/// An alarm needs this many standard errors, so that chance raises one on well under one night in a hundred.
pub const SURE: f64 = 3.0;
/// It also needs a change that matters: these shares of the new D², and of the earlier lead over the baseline.
pub const OUTDONE_BY: f64 = 0.03;
const FALLEN_BY: f64 = 0.1;

/// What `--sticky` found cause to change.
#[derive(Default)]
pub struct Changes {
    pub died: Vec<Feature>,
    pub gained: Vec<Feature>,
}

/// The earlier columns, as this table has them.
#[derive(Default)]
struct Earlier {
    features: Vec<Feature>,
    missing: Vec<String>,
    retyped: Vec<String>,
}

impl Earlier {
    fn find(data: &Dataset, old: &Selection) -> Result<Self> {
        let lookup = Lookup::new(data.table.names());
        let (old_targets, targets) = (old.target_names(), &data.target_columns.targets);
        let is_target = |name: &String| lookup.get(name).is_some_and(|column| targets.contains(&column));
        ensure!(
            old_targets.is_empty() || (old_targets.len() == targets.len() && old_targets.iter().all(is_target)),
            "--against: that result predicts `{}`, not `{}`; give the same --target",
            old.target.as_deref().unwrap_or_default(),
            data.target_name().unwrap_or_default()
        );
        let mut earlier = Self::default();
        for (name, feature) in old.selected.iter().zip(recall::features(data, old)) {
            let mut is_usable = feature.is_some();
            for column in feature.into_iter().flat_map(|feature| data.columns_of(feature)) {
                let (kind, exclusion) = (data.load(column)?.kind, data.exclusion(Feature::Column(column)));
                is_usable &= !matches!(exclusion, Some(Exclusion::Nested | Exclusion::Empty | Exclusion::Constant));
                let was = old.input.types.get(name).copied().unwrap_or(Kind::Number);
                if is_usable && feature == Some(Feature::Column(column)) && kind != was {
                    earlier.retyped.push(name.clone());
                }
            }
            match feature.filter(|_| is_usable) {
                Some(feature) => earlier.features.push(feature),
                None => earlier.missing.push(name.clone()),
            }
        }
        Ok(earlier)
    }
}

/// The earlier features that could be selected again.
pub fn still_offered(data: &Dataset, old: &Selection) -> Result<Vec<Feature>> {
    let mut features = recall::as_candidates(data, &Earlier::find(data, old)?.features);
    features.retain(|&feature| data.exclusion(feature).is_none());
    Ok(features)
}

pub fn compare(
    view: &View,
    outcome: &Outcome,
    held_out: &HeldOut,
    old: &Selection,
    changes: &Changes,
) -> Result<Against> {
    let (data, judge) = (view.data, &held_out.judge);
    let Earlier { mut features, missing, retyped } = Earlier::find(data, old)?;
    let (then, now) = (data.spelled_out(features.iter().copied()), data.spelled_out(outcome.selected.iter().copied()));
    let only_in = |these: &[String], those: &[String]| {
        these.iter().filter(|name| !those.contains(name)).cloned().collect::<Vec<_>>()
    };
    let (added, dropped) = (only_in(&now, &then), [only_in(&then, &now), missing.clone()].concat());

    features.retain(|&feature| data.exclusion(feature).is_none());
    let before = judge.series_of(&judge.learners, &features)?;
    // The new set was chosen on these very rows, so it is the choosing that is scored, fold by fold.
    let after = if added.is_empty() && dropped.is_empty() { &before } else { &held_out.series };
    let worse = !changes.gained.is_empty() || outcome.reason != Reason::NoSignal && is_outdone(judge, &before, after);
    let (old_score, new_score) = (judge.summarise(&before), judge.summarise(after));

    let names = |features: &[Feature]| some_of(&data.spelled_out(features.iter().copied()));
    let died = (!changes.died.is_empty()).then(|| format!("nothing is now lost without {}", names(&changes.died)));
    let faded = features.iter().find_map(|&feature| fading(view, feature, old).transpose()).transpose()?;
    let (verdict, mut why) = if !missing.is_empty() {
        (Verdict::Broken, format!("is broken: the table has no values that vary for {}", some_of(&missing)))
    } else if !retyped.is_empty() {
        (Verdict::Broken, format!("is broken: the type has changed for {}", some_of(&retyped)))
    } else if let Some(fall) = fallen_score(judge, &before, old).or(faded).or(died) {
        (Verdict::Degraded, format!("has degraded: {fall}"))
    } else if !changes.gained.is_empty() {
        (Verdict::Outdone, format!("is outdone: it clearly gains from {}", names(&changes.gained)))
    } else if worse {
        (
            Verdict::Outdone,
            format!("is outdone: it scores {:.3}, and the new one {:.3}", old_score.score, new_score.score),
        )
    } else {
        (Verdict::Holds, "holds: the new one is not clearly better".to_owned())
    };
    if outcome.reason == Reason::Sticky {
        for (verb, names) in [("dropped", &dropped), ("added", &added)] {
            why.extend((!names.is_empty()).then(|| format!("; --sticky {verb} {}", some_of(names))));
        }
    }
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

/// Whether `after` is clearly better, on all the rows or on the latest.
pub fn is_outdone(judge: &Judge, before: &Series, after: &Series) -> bool {
    [judge.all_parts(), latest_parts(judge)].iter().any(|parts| {
        let lead = judge.lead(parts, |part| &after.losses[part], |part| &before.losses[part]);
        lead.score > (SURE * lead.error).max(OUTDONE_BY * judge.d2(after).score.abs())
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

/// Says so if a feature has lost most of its correlation with the target, which also shows where no score was recorded.
pub fn fading(view: &View, feature: Feature, old: &Selection) -> Result<Option<String>> {
    /// Twice the usual margin, since the recorded correlation was the best of many and several columns are tried.
    const MARGIN: f64 = 2.0 * SURE;
    let Some(then) = &old.correlations else { return Ok(None) };
    let name = view.data.name(feature);
    let place = then.features.iter().position(|other| *other == name);
    let Some(was) = place.and_then(|place| then.matrix.get(place)?.last()).map(|was| was.abs()) else {
        return Ok(None);
    };
    let target = Profiled::new(vec![Variable { values: view.target.as_numbers(), levels: view.target.n_classes() }]);
    let is = Profiled::new(view.parts(feature)?).correlation(&target).abs();
    let error =
        (1.0 / old.input.rows.clamp(1, super::leading::MOST_ROWS / 2) as f64 + 1.0 / view.n_rows() as f64).sqrt();
    let has_faded = was - is > (MARGIN * error * (1.0 - was * was)).max(was / 2.0);
    Ok(has_faded.then(|| format!("the correlation of {} with the target fell from {was:.2} to {is:.2}", quoted(&name))))
}
