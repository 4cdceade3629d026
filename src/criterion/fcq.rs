//! mRMR without bins: the F statistic over the mean correlation with the chosen columns.

use super::engine::correlation::Correlations;
use super::engine::pairwise::{self, Rule, Terms};
use super::{Doc, Family, Id, Spec};

pub const SPEC: Spec = Spec {
    name: "fcq",
    family: Family::Conditional,
    unit: "F over correlation",
    bytes_per_cell: 4.0,
    doc: Doc {
        formula: "`anova`'s F over the mean of `|r(x, w)|` for the chosen `w`, each counted as at least 0.001. A rescaled copy of a chosen column comes last.",
        source: "Ding and Peng (2005)",
        text: "η and Cramér's V",
        cost: "`n p k` at worst; lazy updates skip most of it",
        misleads: "A weak column wins by being uncorrelated with the first few picks, and only straight lines count. Use `jmi`.",
    },
    build: |view, _| pairwise::build::<_, Fcq>(Correlations::new(view, |found, _| found.f())?, &view.control),
    ..Spec::BASE
};

const LEAST_CORRELATION: f64 = 0.001;
/// A correlation of 1, to single precision. The bare formula would take such a copy of a strong column.
const COPY: f64 = 1.0 - 1e-6;
const COPY_PENALTY: f64 = 1e6;

struct Fcq;

impl Rule<Correlations> for Fcq {
    const IS_BOUNDED: bool = true;
    const HAS_RAW: bool = false;

    /// Only the excess over the least is summed, so that columns not yet met count as the least in the bound.
    fn terms(source: &Correlations, id: usize, partner: &Id, (): &mut ()) -> Terms {
        let correlation = source.between(id, *partner);
        Correlations::alone(if correlation > COPY { COPY_PENALTY } else { (correlation - LEAST_CORRELATION).max(0.0) })
    }

    fn score(f: f64, excess: f64, count: f64) -> f64 {
        f / (LEAST_CORRELATION + excess / count)
    }
}
