//! The test for any signal at all, which comes before any size.

use super::curves::Curves;
use super::exam::total;
use super::holdout::Judge;
use super::related;
use crate::prepare::{Split, View};
use anyhow::Result;

/// Under this many rows no margin is fair to both signal and noise.
pub const FEWEST_ROWS: usize = 30;
/// The standard errors by which the best D² must beat a constant. A fit to noise loses on average, so this is about
/// as strict as 3.5 standard errors in a correlation, which the best of a curve on noise seldom reaches.
const MARGIN: f64 = 1.9;
const CORRELATION_MARGIN: f64 = 3.3;
/// The chance that any column of noise passes the second test.
const ANY_COLUMN_LEVEL: f64 = 0.01;

/// Whether the best subset beats a constant on held-out rows, by more than chance would.
pub fn is_present(judge: &Judge, curves: &Curves) -> Result<bool> {
    let (parts, all) = (judge.all_parts(), judge.parts());
    let best = curves.best(judge, &parts, 0..curves.sizes.len() + 1);
    if best.d2 <= 0.0 {
        return Ok(false);
    }
    let beats = |constant: fn(&super::exam::Part) -> &[f32]| {
        let lead = judge.lead(&parts, |part| curves.losses(part, best), |part| constant(all[part].1));
        lead.score > MARGIN * lead.error
    };
    if !matches!(judge.examples.view.data.split, Split::Time(_)) {
        return Ok(beats(|part| &part.constant) || has_related_column(&judge.examples.view)?);
    }
    // Any column that drifts can tell that the target has moved on from its old mean. A real one must also beat the
    // mean of the stretch just before, or follow the target within short stretches of time.
    let covariances = || curves.scores.iter().map(|scores| scores[best.learner][best.point].covariances.as_slice());
    let squares: f64 = covariances().flatten().map(|&covariance| f64::from(covariance).powi(2)).sum();
    let beats_persistence = beats(|part| &part.constant) && beats(|part| &part.recent);
    Ok(beats_persistence || covariances().map(total).sum::<f64>() > CORRELATION_MARGIN * squares.sqrt())
}

/// A few dozen rows, or a faint effect in many, can show a column's link beyond doubt and not clear the margin.
fn has_related_column(view: &View) -> Result<bool> {
    let ln_p = related::ln_p_values(view)?.1;
    Ok(ln_p.iter().any(|&own| own < (ANY_COLUMN_LEVEL / ln_p.len() as f64).ln()))
}
