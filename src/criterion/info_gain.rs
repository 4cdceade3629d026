//! Information gain, as decision trees use it: mutual information from the plain counts.

use super::{Doc, Spec, mi};
use crate::stats::entropy::Estimator;

pub const SPEC: Spec = Spec {
    name: "info-gain",

    doc: Doc {
        formula: "`H(y) − H(y | x)` from the plain counts: `mi` with `--estimator plugin`.",
        source: "Quinlan (1986)",
        text: "counted",
        cost: "`n p`",
        misleads: "A column with many levels gains by chance. Use `mi`.",
    },
    build: |view, settings| mi::build(view, settings, Estimator::Plugin),
    ..mi::SPEC
};
