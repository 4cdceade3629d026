//! Spearman's correlation: Pearson's, on ranks.

use super::engine::column::{self, Associator, Scored};
use super::engine::p_value::PValues;
use super::{Criterion, Detail, Doc, Spec};
use crate::prepare::View;
use crate::settings::Settings;
use crate::stats::association::{Association, unit_length};
use crate::stats::order::ranks;
use anyhow::Result;

pub const SPEC: Spec = Spec {
    name: "spearman",
    unit: "correlation",
    has_p_values: true,
    doc: Doc {
        formula: "`pearson` on the ranks of the column and of a numeric target. Ties take their mean rank.",
        source: "Spearman (1904)",
        text: "η on the target's ranks, or Cramér's V against classes",
        cost: "`n p`, with a radix sort",
        misleads: "It misses a column that rises and then falls. Use `mi`.",
    },
    build,
    ..Spec::BASE
};

fn build(view: &mut View, _: &Settings) -> Result<Box<dyn Criterion>> {
    let target = view.target.ranked();
    let (associator, p_values) = (Associator::new(&target), PValues::new(view, &target));
    column::build(view, |mut variable| {
        if !variable.is_nominal() {
            variable.values = ranks(&variable.values);
        }
        let found = if target.is_numeric() && !variable.is_nominal() && variable.values.iter().any(|rank| rank.is_nan())
        {
            // The target is ranked again among the rows that the column has.
            let (x, y): (Vec<f64>, Vec<f64>) =
                variable.values.iter().zip(target.values.iter()).filter(|(x, _)| !x.is_nan()).unzip();
            Association::of_numbers(x, &unit_length(ranks(&y)))
        } else {
            associator.measure(&variable)
        };
        let (raw, ln_p) = (Some(found.correlation), Some(p_values.of_association(&variable, &found)));
        Some(Scored {
            key: associator.key(&found),
            detail: Detail { raw, ln_p, ..Detail::of(found.correlation.abs()) },
        })
    })
}
