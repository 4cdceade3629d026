//! The R² of least squares, on the rows that it is fitted on.

use super::engine::glm;
use super::engine::linear::LinearFit;
use super::{Adapts, Doc, Family, Spec};
use crate::prepare::gram::Model;

pub const SPEC: Spec = Spec {
    name: "r2",
    family: Family::Subset,
    unit: "r2",
    is_monotone: |_| true,
    adapts: Adapts::By(glm::in_sample),
    widest: 2000,
    bytes_per_cell: 8.0,
    effort: |_| 1000.0,
    doc: Doc {
        formula: "R² of least squares with an intercept, in-sample and unadjusted. Classes are fitted as indicators. Monotone.",
        source: "Furnival and Wilson (1974) for the subset search",
        text: "one block of contrasts",
        cost: "`n p + p k²` a step",
        misleads: "Every column raises it, and one with many labels most. Leave the size to `--stop cv`, or use `ridge`.",
    },
    build: |view, _| Ok(Box::new(LinearFit::in_sample(view, Model::LeastSquares, 0.0)?)),
    ..Spec::BASE
};
