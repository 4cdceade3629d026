//! Fisher's linear discriminant, judged on held-out folds.

use super::engine::glm;
use super::engine::linear::LinearFit;
use super::{Adapts, Doc, Spec, Weights};
use crate::prepare::gram::Model;
use crate::stats::metric::Metric;

pub const SPEC: Spec = Spec {
    name: "lda",
    metric: Metric::Auc,
    for_regression: Some("ridge"),
    weights: Weights::InShares,
    adapts: Adapts::By(glm::cross_validated),
    effort: |rows| 5000.0 + 30.0 * rows,
    doc: Doc {
        formula: "The AUC (or `--metric`) of the pooled out-of-fold scores of Fisher's discriminant, with equal priors and a ridge of 1 on standardised columns. Past 20,000 rows it takes a sample.",
        source: "Fisher (1936)",
        text: "one block of contrasts",
        cost: "`n p (k + log n)` a step",
        misleads: "It sees only straight boundaries, and with many columns its own score flatters. Use `knn` or `forest`, and read `held_out`.",
    },
    build: |view, settings| {
        Ok(Box::new(LinearFit::cross_validated(
            view,
            Model::Discriminant,
            view.target.metric(settings.metric, SPEC.metric)?,
        )?))
    },
    ..Spec::WRAPPER
};
