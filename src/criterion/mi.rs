//! Mutual information with the target, less what chance alone gives.

use super::engine::column::{Columnwise, Scored};
use super::engine::p_value::PValues;
use super::{Criterion, Detail, Doc, Spec};
use crate::prepare::View;
use crate::prepare::bins::Binner;
use crate::prepare::coded::Coder;
use crate::settings::Settings;
use crate::stats::entropy::{Chance, Estimator, GTest, bits, bits_per_nat, n_ln_n_table};
use anyhow::Result;

pub const SPEC: Spec = Spec {
    name: "mi",
    has_p_values: true,
    bytes_per_cell: 0.0,
    doc: Doc {
        formula: "`I(x; y)`, less its mean over all shuffles of the target. The p-value is the G-test's, corrected for thin cells.",
        source: "Shannon (1948); the correction is that of Vinh, Epps and Bailey (2010)",
        text: "counted",
        cost: "`n p`",
        misleads: "Copies of one good column all rank high, and columns that matter only together rank low. Use `jmi` or `relieff`.",
    },
    build: |view, settings| build(view, settings, settings.estimator()),
    ..Spec::COUNTING
};

/// `scoring` decides the score. The p-value is the textbook one only if `--estimator plugin` asks for it.
pub fn build(view: &mut View, settings: &Settings, scoring: Estimator) -> Result<Box<dyn Criterion>> {
    let binner = Binner::new(&view.target, &Settings { estimator: Some(scoring), ..settings.clone() });
    let chance = Chance::scaled(&binner.strata_sizes(), binner.per_row(), &n_ln_n_table(binner.total()));
    let (per_bit, p_values) = (bits_per_nat(binner.total()), PValues::new(view, &view.target));
    let (coder, n_rows) = (Coder::new(view, &binner), view.n_rows());
    let scores = coder.reduce(view, |codes| {
        let mut test = GTest::default();
        test.add(&coder.table(&codes), codes.levels(), &chance);
        let raw = bits(test.information * per_bit);
        let score = if scoring == Estimator::Corrected { raw - test.expected * per_bit } else { raw };
        let test = if settings.estimator() == Estimator::Corrected { test.corrected() } else { test.plain() };
        let ln_p = match binner.counts {
            Some(_) => p_values.of_weighted_counts(&binner, codes.into_dense(n_rows)),
            None => p_values.of_counts(test, &binner.strata, || codes.into_dense(n_rows)),
        };
        Scored::plain(Detail { raw: Some(raw), ln_p: Some(ln_p), ..Detail::of(score) })
    })?;
    Ok(Box::new(Columnwise(scores)))
}
