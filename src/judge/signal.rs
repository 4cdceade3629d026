//! The test for any signal at all, which comes before any size.

use super::scores::Judge;
use crate::criterion::{Move, Need, mi};
use crate::prepare::folds::shuffled_units;
use crate::settings::Settings;
use crate::stats::{mean, ratio_or_zero};
use anyhow::Result;

/// Under this many rows no margin is fair to both signal and noise.
pub const FEWEST_ROWS: usize = 30;
/// In standard errors of one score under chance. The best of a curve on noise seldom gets this far.
const MARGIN: f64 = 3.25;
/// A correlation has no steps to get stuck on, so its best of a curve reaches further.
const REGRESSION_MARGIN: f64 = 3.6;
/// The chance that any column of noise passes the second test.
const ANY_COLUMN_LEVEL: f64 = 0.01;

/// How many rows carry one row's worth of evidence: more than 1 where rows that belong together share their target.
fn design_effect(judge: &Judge) -> Result<f64> {
    let (strata, units) = (judge.view.target.strata(), shuffled_units(&judge.view, 0)?);
    let alike = |rows: &[u32]| {
        rows.chunk_by(|&a, &b| strata[a as usize] == strata[b as usize])
            .map(|equal| (equal.len() * (equal.len() - 1)) as f64)
            .sum::<f64>()
    };
    let pairs = |rows: &[u32]| (rows.len() * (rows.len() - 1)) as f64;
    let all: Vec<u32> = (0..strata.len() as u32).collect();
    let (by_chance, n_pairs) = (alike(&all) / pairs(&all), units.iter().map(|unit| pairs(unit)).sum::<f64>());
    let agreement =
        ratio_or_zero(ratio_or_zero(units.iter().map(|unit| alike(unit)).sum(), n_pairs) - by_chance, 1.0 - by_chance);
    Ok(1.0 + agreement.max(0.0) * n_pairs / strata.len() as f64)
}

/// Whether `best`, the highest held-out signal, beats chance; or else whether some one column is surely related.
pub fn is_present(judge: &Judge, best: f64) -> Result<bool> {
    let (view, effect) = (&judge.view, design_effect(judge)?);
    let tested = judge.test_rows();
    let (chance, margin, variance) = match view.target.is_numeric() {
        true => (0.0, REGRESSION_MARGIN, 1.0 / (tested.len() - 1).max(1) as f64),
        false => {
            let sizes = view
                .target
                .classes
                .iter()
                .map(|class| tested.iter().filter(|&&row| class.contains(&(row as usize))).count() as f64);
            let sizes: Vec<f64> = sizes.filter(|&size| size > 0.0).collect();
            let n_classes = sizes.len() as f64;
            (1.0 / n_classes, MARGIN, (n_classes - 1.0) * mean(sizes.iter().map(|size| 1.0 / size)) / n_classes.powi(3))
        }
    };
    if best > chance + margin * (variance * effect).sqrt() {
        return Ok(true);
    }
    // Accuracy is blunt: a few dozen rows, or a faint effect in many, can show a column's link beyond doubt and not clear that margin.
    let mut view = view.clone();
    let information = mi::SPEC.instantiate(&mut view, &Settings::default())?;
    let (mut cursor, moves) = (information.cursor(&[])?, (0..view.features.len()).map(Move::Add).collect::<Vec<_>>());
    cursor.probe(&moves, Need::All)?;
    let least = moves.iter().filter_map(|&step| cursor.describe(step)?.ln_p).fold(0.0, f64::min);
    Ok(least / effect < (ANY_COLUMN_LEVEL / moves.len() as f64).ln())
}
