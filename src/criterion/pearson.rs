//! Pearson's correlation with the target.

use super::engine::column::{Read, by_association};
use super::engine::partial;
use super::{Adapts, Doc, Spec};

const READ: Read = |found| (found.correlation.abs(), Some(found.correlation));

pub const SPEC: Spec = Spec {
    name: "pearson",
    unit: "correlation",
    has_p_values: true,
    reads_sparse: true,
    doc: Doc {
        formula: "`|r|`, with the sign in `raw`; against more than two classes, the correlation ratio η. The same order and p-values as `anova`.",
        source: "Pearson (1895)",
        text: "η, or Cramér's V against classes",
        cost: "`n p`",
        misleads: "It sees straight lines only, and one outlier can make or break it. Use `spearman` or `mi`.",
    },
    adapts: Adapts::By(|view, _| partial::build(view, READ)),
    build: |view, _| by_association(view, READ),
    ..Spec::BASE
};
