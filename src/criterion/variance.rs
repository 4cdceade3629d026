//! A column's own spread, whatever the target.

use super::engine::column::{self, Scored};
use super::engine::moments::with_zeros;
use super::{Detail, Doc, Spec};
use crate::stats::association::Scaler;
use crate::stats::finite;
use crate::stats::margin::Spread;

pub const SPEC: Spec = Spec {
    name: "variance",
    unit: "variance",
    doc: Doc {
        formula: "The mean squared distance from the mean. The target plays no part.",
        source: "Fisher (1918)",
        text: "excluded, unless it has two labels",
        cost: "`n p`",
        misleads: "It depends on each column's unit and says nothing of the target. Use `mi`, or `prune` to drop flat columns.",
    },
    reads_sparse: true,
    build: |view, _| {
        let (n_rows, scored) = (view.n_rows(), |deviation: f64| Scored::plain(Detail::of(finite(deviation.powi(2)))));
        column::build_sparsely(
            view,
            |variable| (!variable.is_nominal()).then(|| scored(Scaler::fit(&variable.values).deviation())),
            |entries| Some(scored(Spread::of(with_zeros(entries, n_rows)?).deviation())),
        )
    },
    ..Spec::BASE
};
