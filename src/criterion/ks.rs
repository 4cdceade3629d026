//! The two-sample Kolmogorov-Smirnov statistic.

use super::engine::column;
use super::engine::p_value::PValues;
use super::engine::threshold::{Adjustment, Line, compared};
use super::{Criterion, Detail, Doc, Spec};
use crate::prepare::View;
use crate::prepare::bins::Binner;
use crate::settings::Settings;
use crate::stats::significance::Test;
use crate::stats::{mean, tail};
use anyhow::Result;
use std::f64::consts::LN_2;

pub const SPEC: Spec = Spec {
    name: "ks",
    unit: "distance",
    for_regression: Some("spearman"),
    has_p_values: true,
    doc: Doc {
        formula: "The largest gap between two classes' cumulative distributions. With more classes, the mean over each against the rest, and the largest in `raw`. The p-value is the limiting one, which is conservative.",
        source: "Smirnov (1939)",
        text: "labels ordered by the class's share, which gives the total variation distance",
        cost: "`n p classes`, with a radix sort",
        misleads: "It is weak on differences in the tails. Use `mi` with more `--bins`.",
    },
    build,
    ..Spec::BASE
};

fn build(view: &mut View, _: &Settings) -> Result<Box<dyn Criterion>> {
    let (classes, adjustment) = (compared(&view.target), Adjustment::new(&view.target, 0.0));
    let (p_values, binner) = (PValues::new(view, &view.target), Binner::new(&view.target, &Settings::default()));
    column::build(view, |variable| {
        if variable.is_nominal() {
            return Some(
                adjustment.labels(&variable, Some(&p_values), |values, class| Line::new(values).largest_gap(class)),
            );
        }
        let line = Line::new(&variable.values);
        let gaps: Vec<f64> = classes.iter().map(|class| line.largest_gap(class)).collect();
        let ln_p = |(class, &gap)| {
            tail::ln_kolmogorov(gap, line.count(class) as f64, (line.rows.len() - line.count(class)) as f64)
        };
        let smallest = classes.iter().zip(&gaps).map(ln_p).fold(0.0, f64::min);
        // Dependent rows weaken the one gap, in its own direction. The allowance for the other gaps stays whole.
        let one_sided =
            p_values.of_counts(Test::of_ln_p(smallest - LN_2), &binner.strata, || binner.codes(&[variable]));
        let ln_p = (one_sided + LN_2 + (classes.len() as f64).ln()).min(0.0);
        let detail = Detail { raw: gaps.iter().copied().reduce(f64::max), ln_p: Some(ln_p), ..Detail::of(mean(gaps)) };
        Some(adjustment.numbers(detail, line.rows.len()))
    })
}
