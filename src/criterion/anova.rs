//! The one-way analysis of variance.

use super::engine::column::{Read, by_association};
use super::engine::partial;
use super::{Adapts, Doc, Spec};

const READ: Read = |found| (found.f(), None);

pub const SPEC: Spec = Spec {
    name: "anova",
    unit: "F",
    has_p_values: true,
    reads_sparse: true,
    doc: Doc {
        formula: "The F statistic of the column across classes, or of a straight line to a numeric target. Ordered by the F test's p-value, before any allowance for tails, groups or time.",
        source: "Fisher (1925)",
        text: "F of the target across labels; against classes, chi-square over its degrees of freedom",
        cost: "`n p`",
        misleads: "It compares means only, and one outlier can make F large, though the p-value allows for that. Use `ks` or `auc`.",
    },
    adapts: Adapts::By(|view, _| partial::build(view, READ)),
    build: |view, _| by_association(view, READ),
    ..Spec::BASE
};
