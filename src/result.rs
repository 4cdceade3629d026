//! The result of a run, as it is written to JSON. Every renderer reads this and computes no score of its own.

mod explanation;

pub use explanation::{Carrier, Explained, Explanation, Level, Response, Standing, Substitute};

use crate::control::Halt;
use crate::diagnostic::Warning;
use crate::stats::metric::Metric;
use crate::table::{DatePart, Kind};
use crate::target::Task;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The version of this format.
pub const SCHEMA: u32 = 1;

/// The columns that a run chose, and the evidence for them.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Selection {
    /// The version of this format.
    pub schema: u32,
    /// The command: a search or a method.
    pub search: String,
    /// Null for a method that has none.
    pub criterion: Option<String>,
    /// What `score` is measured in.
    pub unit: String,
    pub score_of: ScoreOf,
    /// For several targets: the list or the pattern that named them.
    pub target: Option<String>,
    /// Only where there are several.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub targets: Vec<String>,
    pub task: Option<Task>,
    /// The covariates of `--adjust`. A model needs them beside the selected columns.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub adjusted_for: Vec<String>,
    /// The answer: in order of entry where there is one, else in table order. A bundle's columns are spelled out.
    pub selected: Vec<String>,
    /// The position of each selected column in the table, from 0. A product or a part of a date has none, and is passed over.
    #[serde(default)]
    pub indices: Vec<usize>,
    /// The score curve. It may run past the chosen size.
    pub steps: Vec<Step>,
    pub stop: Stop,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub validation: Option<Validation>,
    pub input: Input,
    pub warnings: Vec<Warning>,
    /// How to rebuild each selected product.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub products: Vec<Product>,
    /// How to rebuild each part of a date that is selected or adjusted for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub calendar: Vec<DatePart>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub relevance: Option<Relevance>,
    /// For `relevance`: what decided each column.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub evidence: Vec<Evidence>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stability: Option<Stability>,
    /// For `auto`: the methods tried, the winner first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub league: Vec<Entrant>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub against: Option<Against>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub correlations: Option<Correlations>,
    /// Rows that look wrong on the leading columns. They were used like any other.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub odd_rows: Vec<OddRow>,
    /// From `explain`: how its figures were measured.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub explained: Option<Explained>,
    /// From `explain`: every column of the table by name, and then each selected product.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub explanation: IndexMap<String, Explanation>,
    /// The options that repeat the run, automatic limits included.
    pub settings: serde_json::Map<String, serde_json::Value>,
    /// The same as a shell command.
    #[serde(default)]
    pub command: String,
    /// Seconds by stage, with `--timings`.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub timings: IndexMap<String, f64>,
}

impl Selection {
    /// The name of each target, whether there is one or several.
    pub fn target_names(&self) -> &[String] {
        if self.targets.is_empty() { self.target.as_slice() } else { &self.targets }
    }
}

/// Whether a step's score is that of its column, or of the subset after it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ScoreOf {
    #[default]
    Feature,
    Subset,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    #[default]
    Add,
    Remove,
    Subset,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Step {
    /// From 1.
    pub step: usize,
    pub action: Action,
    /// What was added or removed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub feature: Option<String>,
    /// The members of a `subset` step.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub features: Option<Vec<String>>,
    /// The number of features after the step.
    pub size: usize,
    /// Higher is better. An infinite score is written as 1e300.
    pub score: f64,
    /// What the feature adds, in bits, where `score` is a total over the chosen ones: for `jmi`, `jmim` and `disr`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gain: Option<f64>,
    /// Information without its correction, a correlation with its sign, the lasso's penalty, or for `stable` the
    /// chance that the feature has an effect of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub raw: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub p_value: Option<f64>,
    /// Exact also where `p_value` underflows to 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub log10_p: Option<f64>,
    /// For `stable`: the lowest false discovery rate at which the feature is selected.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub q_value: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub df: Option<u64>,
    /// The chi-square statistic that would just be significant at `--alpha`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub critical: Option<f64>,
    /// What the features after the step cost together.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cost: Option<f64>,
    /// Why `prune` dropped the column, or `keep` for one that `--keep` put in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The selected column that stands for a pruned one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kept: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Stop {
    pub reason: Reason,
    /// False if the run was cut short, and this is the best so far.
    pub complete: bool,
    /// The number of features selected; a bundle counts once.
    #[serde(default)]
    pub size: usize,
}

/// What set the size, or what cut the run short.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Reason {
    K,
    Cv,
    Best,
    Share,
    Elbow,
    Gain,
    Score,
    Alpha,
    Fdr,
    All,
    MaxSize,
    Budget,
    MinFrequency,
    NoSignal,
    Sticky,
    #[default]
    Converged,
    TimeLimit,
    Interrupted,
    Evaluator,
}

impl From<&Halt> for Reason {
    fn from(halt: &Halt) -> Self {
        match halt {
            Halt::TimeLimit => Self::TimeLimit,
            Halt::Interrupted => Self::Interrupted,
            Halt::Evaluator(_) => Self::Evaluator,
        }
    }
}

/// Scores on rows that had no part in the choice.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Validation {
    pub metric: Metric,
    /// What to expect on new rows: each fold at the size, model and method that the other folds chose.
    pub held_out: f64,
    /// The standard error of `held_out`.
    pub error: f64,
    /// The share of a constant's loss that is saved on the same rows. With `--adjust` it is a share of the covariates' loss.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub d2: Option<f64>,
    /// The model that judged: `boost`, `linear` or `knn`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// The same figure as `held_out` with every usable column.
    pub all_columns: f64,
    /// The same figure with no column, or with only the covariates of `--adjust`.
    pub baseline: f64,
    /// For several targets: the same figure as `held_out` for each.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub by_target: IndexMap<String, f64>,
    /// How many rows were judged: all, or a class-balanced sample of a tall table.
    pub rows: usize,
    /// How many folds were held out. On a tall table one may settle the size.
    pub folds: usize,
    /// The model's score at each size. Its highest point flatters.
    pub curve: Vec<CurvePoint>,
    /// With `--test`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub test: Option<TestScore>,
}

/// The model, fitted on all the rows with the selected columns, and scored on another table.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct TestScore {
    /// By `validation.metric`.
    pub score: f64,
    pub error: f64,
    pub d2: f64,
    pub baseline: f64,
    pub rows: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct CurvePoint {
    pub size: usize,
    pub score: f64,
    pub error: f64,
    /// What sizes are compared by.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub d2: Option<f64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Input {
    /// The rows used.
    pub rows: usize,
    /// All the table's columns, the target included.
    pub columns: usize,
    /// The features that the choice was made from.
    #[serde(default)]
    pub candidates: usize,
    pub rows_without_target: usize,
    pub excluded: Vec<Excluded>,
    /// The type of each selected column that does not hold numbers.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub types: IndexMap<String, Kind>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Excluded {
    pub feature: String,
    pub reason: Exclusion,
}

/// Why a column was no candidate.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Exclusion {
    Constant,
    Empty,
    Nested,
    Date,
    Identifier,
    /// An exact copy of another candidate.
    Duplicate,
    /// The criterion has no score for a column of this type.
    Unscorable,
}

/// `(first factor − first centre) × (second factor − second centre)`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Product {
    pub name: String,
    pub factors: [String; 2],
    pub centres: [f64; 2],
    /// For each factor, the numbers that stood for a missing cell, such as -999.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sentinels: Option<[Vec<f64>; 2]>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Relevance {
    /// Tell something about the target that no other column does.
    pub strong: Vec<String>,
    /// Tell something, but others can stand in for them.
    pub weak: Vec<String>,
    pub irrelevant: Vec<String>,
    /// The rows do not settle it.
    pub undecided: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Evidence {
    pub feature: String,
    /// The mean forest importance.
    pub importance: f64,
    /// In how many of its `rounds` it beat every shuffled copy.
    pub hits: usize,
    pub rounds: usize,
    /// Of the test that it still tells something given the other relevant columns.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub log10_p: Option<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Stability {
    /// Nogueira's index: 1 if every sub-sample chose the same, 0 if no more alike than chance.
    pub index: f64,
    pub replicates: usize,
    /// The share of sub-samples that chose each feature, highest first.
    pub frequency: IndexMap<String, f64>,
    pub union: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Entrant {
    /// Such as `forward -c jmi`.
    pub method: String,
    pub size: usize,
    /// Its point on its own curve. The winner's flatters; `validation.held_out` does not.
    pub score: f64,
    pub error: f64,
    /// The plain command that selects this entrant's columns.
    pub command: String,
}

/// This selection beside an earlier one, on the same folds.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Against {
    pub added: Vec<String>,
    pub dropped: Vec<String>,
    /// Columns of the earlier selection that now have another type.
    pub retyped: Vec<String>,
    /// Columns of the earlier selection that the table no longer offers.
    pub missing: Vec<String>,
    pub old_score: f64,
    pub new_score: f64,
    /// The standard error of their difference.
    pub error: f64,
    /// Whether the new selection clearly beats the earlier one. A higher `new_score` alone may be chance.
    pub worse: bool,
    /// Any but `holds` is exit status 3.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    /// The verdict's cause, in one sentence.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub why: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Holds,
    /// The new selection is clearly better.
    Outdone,
    /// One of its columns is missing, empty or of another type.
    Broken,
    /// Its score has clearly fallen.
    Degraded,
}

/// Among the leading features, with the target last. Where one side has more than two labels there is no sign.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Correlations {
    pub features: Vec<String>,
    pub matrix: Vec<Vec<f64>>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct OddRow {
    /// From 1, not counting the header or empty rows.
    pub row: usize,
    pub reason: Oddity,
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Oddity {
    Outlier,
    WrongLabel,
}
