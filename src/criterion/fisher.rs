//! Fisher's score: the spread between classes over that within them.

use super::engine::column::{Read, by_association};
use super::engine::partial;
use super::{Adapts, Doc, Spec};

const READ: Read = |found| (found.fisher(), None);

pub const SPEC: Spec = Spec {
    name: "fisher",
    unit: "ratio",
    has_p_values: true,
    reads_sparse: true,
    doc: Doc {
        formula: "The sum of squares between classes over that within them; for regression `r² / (1 − r²)`. The same order and p-values as `anova`.",
        source: "Fisher (1936)",
        text: "the same ratio from η or Cramér's V",
        cost: "`n p`",
        misleads: "It compares means only, so classes that differ in spread or shape look alike. Use `ks`.",
    },
    adapts: Adapts::By(|view, _| partial::build(view, READ)),
    build: |view, _| by_association(view, READ),
    ..Spec::BASE
};
