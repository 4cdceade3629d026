//! Repeats a selection on sub-samples, to see which of its columns are more than the luck of these rows.

use super::seam::{Outcome, Selector};
use crate::diagnostic::Warning;
use crate::prepare::folds::shuffled_units;
use crate::prepare::{Feature, View};
use crate::result::{Reason, Stability};
use crate::search::Limits;
use crate::settings::Settings;
use crate::stats::beats;
use anyhow::Result;
use rayon::prelude::*;
use std::collections::BTreeMap;

/// As many distinct rows as a sample with replacement would hold, without its copies, which neighbours would find.
const SHARE: f64 = 0.632;
/// Under this index, sub-samples agree with each other less than halfway from chance.
const UNSTABLE: f64 = 0.5;

/// Whole units, up to the share of each class.
fn sub_sample<'a>(view: &View<'a>, replicate: usize) -> Result<View<'a>> {
    let strata = view.target.strata();
    let mut room = vec![0.0; strata.iter().max().map_or(0, |&last| last as usize + 1)];
    strata.iter().for_each(|&stratum| room[stratum as usize] += SHARE);
    let mut rows = Vec::new();
    for unit in shuffled_units(view, (1 << 32) + replicate as u64)? {
        if rows.is_empty()
            || unit.iter().map(|&row| room[strata[row as usize] as usize]).sum::<f64>()
                > (unit.len() * unit.len()) as f64 / 4.0 / room.len() as f64
        {
            unit.iter().for_each(|&row| room[strata[row as usize] as usize] -= 1.0);
            rows.extend(unit);
        }
    }
    rows.sort_unstable();
    Ok(view.take(&rows))
}

/// Nogueira, Sechidis and Brown (2018): 1 less the variance of the picks over that of picks made at random.
fn stability_index(frequencies: &[f64], n_features: usize, replicates: usize) -> f64 {
    let variance =
        frequencies.iter().map(|p| p * (1.0 - p)).sum::<f64>() * replicates as f64 / (replicates - 1).max(1) as f64;
    let mean_size: f64 = frequencies.iter().sum();
    1.0 - crate::stats::ratio_or_zero(
        variance,
        mean_size * (1.0 - mean_size / n_features.max(frequencies.len()) as f64),
    )
}

/// `limits` are those of each replicate. With `--min-frequency`, the frequent features replace the selection.
pub fn repeat(
    selector: &dyn Selector,
    view: &View,
    limits: &Limits,
    settings: &Settings,
    outcome: &mut Outcome,
) -> Result<Option<Stability>> {
    let Some(replicates) = settings.bootstrap else { return Ok(None) };
    let (data, control) = (view.data, &view.control);
    control.begin("resampling", replicates);
    let mut view = view.silent();
    if view.n_cells() < 1e8 && control.fits(32.0 * view.n_cells()) {
        view = view.hold()?;
    }
    let one = |replicate: usize| {
        let answer = selector.select_nested(&sub_sample(&view, replicate)?, limits)?.selected;
        control.advance(1);
        Ok(answer)
    };
    // A large table already keeps every core busy, and several at once would multiply its memory.
    let at_once = if view.n_cells() < 1e7 { 1 } else { replicates };
    let answers: Vec<Vec<Feature>> =
        (0..replicates).into_par_iter().with_min_len(at_once).map(one).collect::<Result<_>>()?;
    let mut counts = BTreeMap::new();
    answers.iter().flatten().for_each(|&feature| *counts.entry(feature).or_insert(0) += 1);
    let mut frequent: Vec<(Feature, f64)> =
        counts.into_iter().map(|(feature, count)| (feature, f64::from(count) / replicates as f64)).collect();
    frequent.sort_by(|a, b| b.1.total_cmp(&a.1).then(data.kept.contains(&b.0).cmp(&data.kept.contains(&a.0))));
    let index =
        stability_index(&frequent.iter().map(|pair| pair.1).collect::<Vec<_>>(), outcome.path.n_candidates, replicates);

    if let Some(least) = settings.min_frequency
        && outcome.reason != Reason::NoSignal
    {
        let (mut selected, mut spent) = (Vec::new(), 0.0);
        for &(feature, frequency) in &frequent {
            let has_room = selected.len() < settings.k.or(settings.max_size).unwrap_or(usize::MAX);
            if has_room && !beats(least, frequency) && outcome.path.space.affords(spent + data.cost(feature)) {
                spent += data.cost(feature);
                selected.push(feature);
            }
        }
        if outcome.held_out.is_some()
            && (selected.len() != outcome.selected.len()
                || selected.iter().any(|feature| !outcome.selected.contains(feature)))
        {
            outcome.warnings.push(Warning::new(
                "validated-one-run",
                "the held-out score is that of one search, not of the columns that --min-frequency gathered from many",
            ));
        }
        outcome.selected = selected;
        outcome.reason = Reason::MinFrequency;
    } else if index < UNSTABLE {
        let message = format!(
            "the selection is unstable (index {index:.2}): other rows would give other columns; --min-frequency 0.5 keeps those that recur"
        );
        outcome.warnings.push(Warning::new("unstable", message));
    }
    let frequency = frequent.iter().map(|&(feature, share)| (data.name(feature), share)).collect();
    Ok(Some(Stability { index, replicates, frequency, union: data.spelled_out(frequent.iter().map(|pair| pair.0)) }))
}

#[cfg(test)]
mod tests {
    use super::stability_index;

    #[test]
    fn the_index_matches_a_hand_calculation() {
        // {a, b} and {a, c} among four: the variances are 0, ½, ½ and 0, and chance gives ¼ each.
        assert_eq!(stability_index(&[1.0, 0.5, 0.5], 4, 2), 0.0);
        assert_eq!(stability_index(&[1.0, 1.0], 4, 2), 1.0);
    }
}
