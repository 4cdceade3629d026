//! Which features are related to the target, each taken alone.

use crate::criterion::{Move, Need, mi};
use crate::prepare::{Feature, Split, View};
use crate::settings::Settings;
use crate::stats::tail::discoveries;
use anyhow::Result;
use foldhash::HashSet;

const FALSE_DISCOVERY_RATE: f64 = 0.05;

/// The usable features, and the logarithm of each one's p-value by mutual information.
pub fn ln_p_values(view: &View) -> Result<(Vec<Feature>, Vec<f64>)> {
    let mut view = view.clone();
    if !matches!(view.data.split, Split::Groups(_)) {
        // Repeats of one record are one piece of evidence. Groups are allowed for by the p-values themselves.
        let (units, mut seen) = (view.units()?, HashSet::default());
        view = view.take(&(0..units.len() as u32).filter(|&row| seen.insert(units[row as usize])).collect::<Vec<_>>());
    }
    let information = mi::SPEC.instantiate(&mut view, &Settings::default())?;
    let (mut cursor, moves) = (information.cursor(&[])?, (0..view.features.len()).map(Move::Add).collect::<Vec<_>>());
    cursor.probe(&moves, Need::All)?;
    let ln_p = moves.iter().map(|&step| cursor.describe(step).and_then(|detail| detail.ln_p).unwrap_or(0.0)).collect();
    Ok((view.features, ln_p))
}

pub fn features(view: &View) -> Result<HashSet<Feature>> {
    let (features, ln_p) = ln_p_values(view)?;
    let found = features.into_iter().zip(discoveries(&ln_p, FALSE_DISCOVERY_RATE));
    Ok(found.filter_map(|(feature, is_related)| is_related.then_some(feature)).collect())
}
