//! Ridge regression, judged on held-out folds.

use super::engine::linear::{LinearFit, needs_no_rows};
use super::{Doc, Spec, lda};
use crate::prepare::gram::Model;
use crate::target::Task;

pub const SPEC: Spec = Spec {
    name: "ridge",
    for_regression: None,
    most_rows: |target, settings| {
        if target.task == Task::Regression && settings.metric.is_none_or(needs_no_rows) { 100_000 } else { 20_000 }
    },
    doc: Doc {
        formula: "The R² (or `--metric`) of the pooled out-of-fold predictions of least squares with a ridge of 1 on standardised columns. Classes are fitted as indicators and scored by AUC. It samples past 100,000 rows, or 20,000 where the metric is not a squared error.",
        source: "Hoerl and Kennard (1970)",
        text: "one block of contrasts",
        cost: "`n p + p k²` a step",
        misleads: "It sees only straight lines, and a few extreme targets can decide it. Use `forest`, or `--metric rank-r2`.",
    },
    build: |view, settings| {
        Ok(Box::new(LinearFit::cross_validated(
            view,
            Model::LeastSquares,
            view.target.metric(settings.metric, SPEC.metric)?,
        )?))
    },
    ..lda::SPEC
};
