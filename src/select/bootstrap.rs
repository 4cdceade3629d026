//! Repeats a selection on sub-samples, to see which of its columns are more than the luck of these rows.

use super::result::Stability;
use super::size::{Choice, Run};
use crate::diagnostic::Warning;
use crate::prepare::folds::{shuffled_units, strata};
use crate::prepare::{Feature, View};
use crate::search::{Limits, Rule};
use crate::stats::beats;
use anyhow::Result;
use rayon::prelude::*;
use std::collections::BTreeMap;

/// As many distinct rows as a sample with replacement would hold, without its copies, which neighbours would find.
const SHARE: f64 = 0.632;
const UNSTABLE: f64 = 0.5;

/// Whole units, up to the share of each class.
fn sub_sample<'a>(view: &View<'a>, replicate: usize) -> Result<View<'a>> {
    let strata = strata(view);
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

pub fn repeat(run: &Run, choice: &mut Choice, replicates: usize) -> Result<Stability> {
    let (data, control) = (run.view.data, &run.view.control);
    let mut limits = choice.recipe.limits();
    if limits.rule.is_cross_validated() || choice.recipe.strategy.sizing() == crate::search::Sizing::UpFront {
        limits = Limits { rule: Rule::Size, size: choice.selected.len(), ..limits };
    }
    control.begin("resampling", replicates);
    let mut view = run.view.silent();
    if view.n_cells() < 1e8 && control.fits(32.0 * view.n_cells()) {
        view = view.hold()?;
    }
    let one = |replicate: usize| {
        let answer = choice.recipe.run(&sub_sample(&view, replicate)?, &limits, false)?.whole()?.answer();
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
        stability_index(&frequent.iter().map(|pair| pair.1).collect::<Vec<_>>(), choice.path.n_candidates, replicates);

    if let Some(least) = run.settings.min_frequency.filter(|_| choice.reason != "no-signal") {
        let mut spent = 0.0;
        let mut affords = |feature: Feature| {
            !beats(spent + data.cost(feature), choice.path.space.budget) && {
                spent += data.cost(feature);
                true
            }
        };
        let often =
            frequent.iter().filter(|(feature, share)| !beats(least, *share) && affords(*feature)).map(|pair| pair.0);
        let selected: Vec<Feature> = often.take(limits.max_size.unwrap_or(usize::MAX)).collect();
        if choice.validation.is_some()
            && (selected.len() != choice.selected.len()
                || selected.iter().any(|feature| !choice.selected.contains(feature)))
        {
            choice.warnings.push(Warning::new(
                "validated-one-run",
                "the held-out score is that of one search, not of the columns that --min-frequency gathered from many",
            ));
        }
        (choice.selected, choice.reason) = (selected, "min-frequency");
    } else if index < UNSTABLE {
        let message = format!(
            "the selection is unstable (index {index:.2}): other rows would give other columns; --min-frequency 0.5 keeps those that recur"
        );
        choice.warnings.push(Warning::new("unstable", message));
    }
    let frequency = frequent.iter().map(|&(feature, share)| (data.name(feature), share)).collect();
    Ok(Stability { index, replicates, frequency, union: data.spelled_out(frequent.iter().map(|pair| pair.0)) })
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
