//! Pearson's chi-square test on the contingency table of a binned column and the target.

use super::engine::column::{Columnwise, Scored};
use super::engine::p_value::PValues;
use super::{Criterion, Detail, Doc, Spec};
use crate::prepare::View;
use crate::prepare::bins::Binner;
use crate::prepare::coded::Coder;
use crate::settings::Settings;
use crate::stats::association::Association;
use crate::stats::entropy::{Chance, Estimator, GTest, n_ln_n_table};
use crate::stats::significance::Test;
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
        misleads: "The statistic is erratic where a rare class or a mostly constant column leaves thin cells; the G-test then checks the p-value. Use `mi`. scikit-learn's `chi2` sums values instead, and differs.",
    },
    build,
    ..Spec::COUNTING
};

fn build(view: &mut View, settings: &Settings) -> Result<Box<dyn Criterion>> {
    let binner = Binner::new(&view.target, settings);
    let chance = Chance::scaled(&binner.strata_sizes(), binner.per_row(), &n_ln_n_table(binner.total()));
    let p_values = PValues::new(view, &view.target);
    let (coder, n_rows) = (Coder::new(view, &binner), view.n_rows());
    let scores = coder.reduce(view, |codes| {
        let table = coder.table(&codes);
        let found = Association::of_table(&table, codes.levels()).test();
        let pearson = Test::of_chi2(found.chi2 / binner.per_row(), found.df);
        let test = match settings.estimator() {
            Estimator::Corrected if !chance.is_scaled() => GTest::check(pearson, &table, codes.levels(), &chance),
            _ => pearson,
        };
        let ln_p = Some(match binner.counts {
            Some(_) => p_values.of_weighted_counts(&binner, codes.into_dense(n_rows)),
            None => p_values.of_counts(test, &binner.strata, || codes.into_dense(n_rows)),
        });
        Scored { key: -test.ln_p, detail: Detail { ln_p, df: Some(pearson.df), ..Detail::of(pearson.chi2) } }
    })?;
    Ok(Box::new(Columnwise(scores)))
}
