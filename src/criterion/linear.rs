//! The linear wrapper that fits the task.

use super::{Doc, Spec, lda, ridge};

pub const SPEC: Spec = Spec {
    name: "linear",
    recognises_counts: true,
    doc: Doc {
        formula: "`lda` for classification and `ridge` for regression. For counts, survival, covariates and weights it is the held-out D² of the generalised linear model that suits the target.",
        source: "as those",
        cost: "as those",
        ..lda::SPEC.doc
    },
    build: |view, settings| {
        (if view.target.is_numeric() { ridge::SPEC.build } else { lda::SPEC.build })(view, settings)
    },
    ..ridge::SPEC
};
