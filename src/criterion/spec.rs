//! What the registry knows of a criterion.

use super::seam::Criterion;
use crate::option::Scope;
use crate::prepare::View;
use crate::settings::Settings;
use crate::stats::metric::Metric;
use crate::target::Target;
use anyhow::Result;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    /// Scores each column alone. A subset scores the sum.
    Column,
    /// Scores a column given the chosen ones, and has no subset score.
    Conditional,
    /// Scores a whole subset, with no model.
    Subset,
    /// Scores a subset by a model's predictions for rows that it was not fitted on.
    Wrapper,
    /// The user's own, which owns its validation.
    External,
}

/// When a search drops columns by a model's weights rather than by trying each removal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Weights {
    Never,
    InShares,
    /// `rank` orders by them too.
    Always,
}

pub type Build = fn(&mut View, &Settings) -> Result<Box<dyn Criterion>>;

/// How a criterion serves weights, and the targets that need a model: counts, survival and those with covariates.
#[derive(Clone, Copy)]
pub enum Adapts {
    Never,
    ToWeights,
    /// It counts weighted rows, and for a model the rows above and below what it expects.
    BySigns,
    /// Another engine serves a model. For a wrapper it also serves weights, which any other takes itself.
    By(Build),
    /// It minimises the target's own loss.
    Itself,
}

/// The criterion's entry in the manual.
pub struct Doc {
    pub formula: &'static str,
    pub source: &'static str,
    /// How it treats a text column.
    pub text: &'static str,
    pub cost: &'static str,
    /// When it misleads, and what to use then.
    pub misleads: &'static str,
}

pub struct Spec {
    pub name: &'static str,
    pub family: Family,
    /// Empty for a wrapper, whose unit is its metric.
    pub unit: &'static str,
    /// The metric of a wrapper on classes, unless `--metric` names another.
    pub metric: Metric,
    /// For a criterion of classes only: what to use on a regression target.
    pub for_regression: Option<&'static str>,
    pub adapts: Adapts,
    /// Whether a target that looks like a count is taken for one, unasked.
    pub recognises_counts: bool,
    /// The tuning options that it reads.
    pub options: &'static [Scope],
    pub has_p_values: bool,
    /// Whether adding a column can never lower the score.
    pub is_monotone: fn(&Settings) -> bool,
    pub weights: Weights,
    /// Whether a cursor's values equal [`Criterion::value`]. Otherwise they are estimates that depend on its path.
    #[cfg_attr(not(test), expect(dead_code, reason = "only the tests compare a cursor with `value`"))]
    pub has_exact_cursor: bool,
    /// Whether `backward` tries its last few removals, since near-copies share a weight and so outlast a weaker column.
    pub tries_last_removals: bool,
    /// Taller tables are scored on a class-balanced sample of this many rows.
    pub most_rows: fn(&Target, &Settings) -> usize,
    /// The most features that one subset may hold.
    pub widest: usize,
    /// Whether a mostly-zero column costs it only the cells that are not zero.
    pub reads_sparse: bool,
    pub bytes_per_cell: f64,
    /// Roughly the nanoseconds that one subset takes on this many rows, for sizing a search.
    pub effort: fn(f64) -> f64,
    pub doc: Doc,
    pub build: Build,
}

impl Spec {
    /// What most criteria share. Each file overrides the rest.
    pub const BASE: Self = Self {
        name: "",
        family: Family::Column,
        unit: "",
        metric: Metric::BalancedAccuracy,
        for_regression: None,
        adapts: Adapts::Never,
        recognises_counts: false,
        options: &[],
        has_p_values: false,
        is_monotone: |_| false,
        weights: Weights::Never,
        has_exact_cursor: true,
        tries_last_removals: false,
        most_rows: |_, _| usize::MAX,
        widest: usize::MAX,
        reads_sparse: false,
        bytes_per_cell: 0.0,
        effort: |_| 200.0,
        doc: Doc { formula: "", source: "", text: "", cost: "", misleads: "" },
        build: |_, _| anyhow::bail!("this criterion has no builder"),
    };

    /// For the criteria that count binned columns.
    pub const COUNTING: Self = Self {
        unit: "bits",
        options: &[Scope::Counting],
        adapts: Adapts::BySigns,
        recognises_counts: true,
        reads_sparse: true,
        bytes_per_cell: 1.0,
        ..Self::BASE
    };

    pub const WRAPPER: Self =
        Self { family: Family::Wrapper, most_rows: |_, _| 20_000, bytes_per_cell: 8.0, ..Self::BASE };
}
