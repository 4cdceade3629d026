//! How far apart the classes' means lie, measured in the spread within classes.

use super::engine::linear::LinearFit;
use super::{Adapts, Doc, Spec, r2};
use crate::prepare::gram::Model;

pub const SPEC: Spec = Spec {
    name: "separation",
    unit: "ratio",
    for_regression: Some("r2"),
    adapts: Adapts::ToWeights,
    doc: Doc {
        formula: "`tr(Sw⁻¹ Sb)` on standardised columns, with a millionth of the total scatter added to `Sw`'s diagonal. Monotone.",
        source: "Narendra and Fukunaga (1977)",
        text: "one block of contrasts",
        cost: "`n p + p k²` a step",
        misleads: "One distant class can dominate it while the others stay mixed. Use `lda`.",
    },
    build: |view, _| Ok(Box::new(LinearFit::in_sample(view, Model::Separation, 1e-6 * view.n_rows() as f64)?)),
    ..r2::SPEC
};
