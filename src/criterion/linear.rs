//! The linear wrapper that fits the task.

use super::{Doc, Spec, lda, ridge};

pub const SPEC: Spec = Spec {
    name: "linear",
    doc: Doc {
        formula: "`lda` for classification and `ridge` for regression.",
        source: "as those",
        cost: "as those",
        ..lda::SPEC.doc
    },
    build: |view, settings| {
        (if view.target.is_numeric() { ridge::SPEC.build } else { lda::SPEC.build })(view, settings)
    },
    ..ridge::SPEC
};
