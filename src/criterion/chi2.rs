//! Pearson's chi-square test on the contingency table of a binned column and the target.

use super::engine::column::{Columnwise, Scored};
use super::{Criterion, Detail, Doc, Spec};
use crate::prepare::View;
use crate::prepare::bins::Binner;
use crate::settings::Settings;
use crate::stats::association::Association;
use crate::stats::entropy::{Chance, Estimator, GTest, margins, n_ln_n_table};
use anyhow::Result;

pub const SPEC: Spec = Spec {
    name: "chi2",
    unit: "chi-square",
    has_p_values: true,
    bytes_per_cell: 0.0,
    doc: Doc {
        formula: "`Σ (observed − expected)² / expected`, without Yates' correction. Ordered by p-value; each step has `df` and `critical`.",
        source: "Pearson (1900)",
        text: "counted",
        cost: "`n p`",
        misleads: "The statistic is erratic where a rare class leaves cells that expect under 5 rows; the p-value is then at least the G-test's. Use `mi`. scikit-learn's `chi2` sums values instead, and differs.",
    },
    build,
    ..Spec::COUNTING
};

fn build(view: &mut View, settings: &Settings) -> Result<Box<dyn Criterion>> {
    let binner = Binner::new(&view.target, settings);
    let (sizes, n_rows) = (binner.strata_sizes(), view.n_rows() as f64);
    let rarest = sizes.iter().copied().filter(|&size| size > 0).min().map_or(0.0, f64::from);
    let has_rare_class = 2.0 * rarest * (sizes.len() as f64) < n_rows && settings.estimator() == Estimator::Corrected;
    let chance = Chance::new(&sizes, &n_ln_n_table(view.n_rows()));
    let scores = view.reduce(|parts| {
        let codes = binner.codes(&parts);
        let table = codes.table(&binner.strata);
        let test = Association::of_table(&table, codes.levels);
        let mut ln_p = test.ln_p();
        // One row of a rare class in a thin cell is enough to make chi-square huge, and G hardly moves.
        if has_rare_class
            && margins(&table, codes.levels).1.iter().any(|&level| f64::from(level) * rarest < 5.0 * n_rows)
        {
            let mut likelihood = GTest::default();
            likelihood.add(&table, codes.levels, &chance);
            ln_p = ln_p.max(likelihood.ln_p());
        }
        Some(Scored { key: -ln_p, detail: Detail { ln_p: Some(ln_p), df: Some(test.df), ..Detail::of(test.chi2?) } })
    })?;
    Ok(Box::new(Columnwise(scores)))
}
