//! How closely each feature follows each selected one, whatever the target.

use crate::criterion::engine::correlation::Profiled;
use crate::prepare::encode::Encoder;
use crate::prepare::{Feature, Variable, View};
use crate::stats::order::ranks;
use crate::stats::tail;
use anyhow::Result;

/// A correlation is then known to about 0.02.
const MOST_ROWS: usize = 3000;
/// The chance that a selected feature seems to resemble any unrelated one.
const LEVEL: f64 = 0.01;

/// A feature's ranks or labels, and how many columns they take.
struct Profile(Profiled, usize);

impl Profile {
    fn new(parts: Vec<Variable>) -> Self {
        let ranked =
            |part: Variable| if part.levels > 0 { part } else { Variable { values: ranks(&part.values), ..part } };
        let parts: Vec<Variable> = parts.into_iter().map(ranked).collect();
        let width = |part: &Variable| if part.is_nominal() { Encoder::fit(part, part.values.len()).width() } else { 1 };
        let width = parts.iter().map(width).sum();
        Self(Profiled::new(parts), width)
    }

    /// 0 unless it is beyond what chance gives at the level `ln_level`.
    fn correlation(&self, other: &Self, n_rows: f64, ln_level: f64) -> f64 {
        let size = self.0.correlation(&other.0).abs();
        let (chi2, df) = (n_rows * size * size * self.1.min(other.1) as f64, (self.1 * other.1) as f64);
        // Most pairs fail the first test, which costs nothing.
        if chi2 > df - ln_level && tail::ln_chi2(chi2, df) < ln_level { size } else { 0.0 }
    }
}

/// As `[feature][selected]`, for the features of `view`, which must all be usable.
pub fn correlations(view: &View, selected: &[Feature]) -> Result<Vec<Vec<f64>>> {
    let mut rows = view.seeded_order()?;
    rows.truncate(MOST_ROWS);
    rows.sort_unstable();
    let mut view = view.take(&rows);
    let profiles =
        selected.iter().map(|&feature| Ok(Profile::new(view.parts(feature)?))).collect::<Result<Vec<_>>>()?;
    let ln_level = (LEVEL / view.features.len().max(1) as f64).ln();
    view.reduce(|parts| {
        let own = Profile::new(parts);
        Some(profiles.iter().map(|other| own.correlation(other, rows.len() as f64, ln_level)).collect())
    })
}
