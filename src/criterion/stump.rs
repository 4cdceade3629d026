//! The best classifier, or predictor, with one threshold.

use super::engine::column;
use super::engine::threshold::{Adjustment, Line, compared};
use super::{Criterion, Detail, Doc, Spec};
use crate::prepare::View;
use crate::settings::Settings;
use crate::stats::association::unit_length;
use crate::stats::{gather, mean};
use anyhow::Result;
use std::ops::Range;

pub const SPEC: Spec = Spec {
    name: "stump",
    unit: "fit",
    doc: Doc {
        formula: "The balanced accuracy of the best single threshold; with more classes, the mean over each against the rest. For regression, the R² of the best split in two.",
        source: "Iba and Langley (1992)",
        text: "labels ordered by the class's share or the target's mean",
        cost: "`n p classes`, with a radix sort",
        misleads: "The threshold is fitted on the rows that score it, so noise scores above 0.5 on small tables. Use `auc`.",
    },
    build,
    ..Spec::BASE
};

fn best_split(line: &Line, target: &[f64]) -> f64 {
    let target = unit_length(gather(target, &line.rows));
    let n = target.len() as f64;
    let (mut below, mut best) = (0.0, 0.0f64);
    for (at, (value, &can_cut)) in target.iter().zip(&line.can_cut).enumerate() {
        below += value;
        best = best.max(if can_cut { below * below * n / ((at + 1) as f64 * (n - (at + 1) as f64)) } else { 0.0 });
    }
    best.min(1.0)
}

fn build(view: &mut View, _: &Settings) -> Result<Box<dyn Criterion>> {
    let (target, classes) = (view.target.clone(), compared(&view.target));
    let adjustment = Adjustment::new(&target, if target.is_numeric() { 0.0 } else { 0.5 });
    let fit = |line: &Line, class: &Range<usize>| {
        if target.is_numeric() { best_split(line, &target.values) } else { (1.0 + line.largest_gap(class)) / 2.0 }
    };
    column::build(view, |variable| {
        if variable.is_nominal() {
            return Some(adjustment.labels(&variable, None, |values, class| fit(&Line::new(values), class)));
        }
        let line = Line::new(&variable.values);
        Some(adjustment.numbers(Detail::of(mean(classes.iter().map(|class| fit(&line, class)))), line.rows.len()))
    })
}
