//! The area under the ROC curve of a column used as a score.

use super::engine::column;
use super::engine::p_value::PValues;
use super::engine::threshold::{Adjustment, compared};
use super::{Criterion, Detail, Doc, Spec};
use crate::kernel::simd;
use crate::prepare::View;
use crate::settings::Settings;
use crate::stats::association::Association;
use crate::stats::order::ranks;
use crate::stats::significance::Test;
use crate::stats::{mean, ratio_or_zero};
use anyhow::Result;
use std::ops::Range;

pub const SPEC: Spec = Spec {
    name: "auc",
    unit: "auc",
    for_regression: Some("spearman"),
    has_p_values: true,
    doc: Doc {
        formula: "`max(A, 1 − A)`, where `A` (in `raw`) is the chance that a row of the second class lies above one of the first. With more classes, the mean over each against the rest. The p-value is the Kruskal-Wallis test's.",
        source: "Mann and Whitney (1947)",
        text: "labels ordered by the class's share",
        cost: "`n p`, with a radix sort",
        misleads: "A class that lies in the middle, or on both sides, scores 0.5. Use `ks` or `mi`.",
    },
    build,
    ..Spec::BASE
};

fn area(ranks: &[f64], present: usize, class: &Range<usize>) -> f64 {
    let (own, excess, _) = simd().moments(&ranks[class.clone()], (present + 1) as f64 / 2.0, 1.0);
    0.5 + ratio_or_zero(excess, own as f64 * (present - own) as f64)
}

fn build(view: &mut View, _: &Settings) -> Result<Box<dyn Criterion>> {
    let (target, adjustment) = (view.target.clone(), Adjustment::new(&view.target, 0.5));
    let (classes, p_values) = (compared(&target), PValues::new(view, &target));
    column::build(view, |variable| {
        if variable.is_nominal() {
            let of_labels = |values: &[f64], class: &Range<usize>| area(&ranks(values), values.len(), class);
            return Some(adjustment.labels(&variable, Some(&p_values), of_labels));
        }
        let ranks = ranks(&variable.values);
        let test = Association::of_groups(&ranks, &target.classes);
        let areas: Vec<f64> = classes.iter().map(|class| area(&ranks, test.n_rows as usize, class)).collect();
        let kruskal_wallis = Test::of_chi2((test.n_rows - 1.0) * test.correlation.powi(2), test.df);
        let detail = Detail {
            raw: (areas.len() == 1).then(|| areas[0]),
            ln_p: Some(p_values.of_numbers(&ranks, kruskal_wallis)),
            ..Detail::of(mean(areas.iter().map(|area| area.max(1.0 - area))))
        };
        Some(adjustment.numbers(detail, test.n_rows as usize))
    })
}
