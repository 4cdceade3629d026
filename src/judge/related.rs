//! Which features are related to the target, each taken alone.

use crate::criterion::{Move, Need, mi};
use crate::learner::sparse::{passing_count, sieve};
use crate::prepare::{Feature, Split, View};
use crate::settings::Settings;
use crate::stats::tail::discoveries;
use anyhow::Result;
use foldhash::HashSet;

const FALSE_DISCOVERY_RATE: f64 = 0.05;

/// The usable features, and the logarithm of each one's p-value by mutual information.
/// Any that a sieve drops follow with a p-value of 1, since they count among the tests.
pub fn ln_p_values(view: &View) -> Result<(Vec<Feature>, Vec<f64>)> {
    let mut view = view.clone();
    if !matches!(view.data.split, Split::Groups(_)) {
        // Repeats of one record are one piece of evidence. Groups are allowed for by the p-values themselves.
        let (units, mut seen) = (view.units()?, HashSet::default());
        view = view.take(&(0..units.len() as u32).filter(|&row| seen.insert(units[row as usize])).collect::<Vec<_>>());
    }
    let count = passing_count(view.n_rows(), 0);
    let n_sieved = if mi::SPEC.needs_sieve(&view) { sieve(&mut view, count)? } else { 0 };
    let information = mi::SPEC.instantiate(&mut view, &Settings::default())?;
    let (mut cursor, moves) = (information.cursor(&[])?, (0..view.features.len()).map(Move::Add).collect::<Vec<_>>());
    cursor.probe(&moves, Need::All)?;
    let mut ln_p: Vec<f64> =
        moves.iter().map(|&step| cursor.describe(step).and_then(|detail| detail.ln_p).unwrap_or(0.0)).collect();
    ln_p.resize(ln_p.len().max(n_sieved), 0.0);
    Ok((view.features, ln_p))
}

pub fn features(view: &View) -> Result<HashSet<Feature>> {
    let (features, ln_p) = ln_p_values(view)?;
    let found = features.into_iter().zip(discoveries(&ln_p, FALSE_DISCOVERY_RATE));
    Ok(found.filter_map(|(feature, is_related)| is_related.then_some(feature)).collect())
}
