//! What `explain` adds to a result.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How the figures of an explanation were measured.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Explained {
    /// The model that was fitted with and without each column.
    pub model: String,
    /// Its D² with the selected columns. It is optimistic if these rows also chose them.
    pub d2: f64,
    /// How many rows were held out and predicted.
    pub rows: usize,
}

/// Why one column was or was not selected.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Explanation {
    pub verdict: Standing,
    /// One plain sentence.
    pub why: String,
    /// For a selected column: the held-out D² that is lost without it. A bundle's columns share one figure.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub loss: Option<f64>,
    /// For the most promising of the other columns: the held-out D² that it would add.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gain: Option<f64>,
    /// The standard error of `loss` or `gain`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<f64>,
    /// What `effect` shows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effect_on: Option<Response>,
    /// For a selected column: the target by its bins or labels, with missing cells last.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub effect: Vec<Level>,
    /// Whether most of the effect is in which cells are missing.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub in_gaps: bool,
    /// For a selected column: those that could take its place, the best first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub substitutes: Option<Vec<Substitute>>,
    /// For a selected column: the columns, selected or not, from which it can partly be told.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub carried_by: Vec<Carrier>,
    /// For a redundant column: the selected columns that stand for it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub covered_by: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Standing {
    Selected,
    /// Selected columns tell most of what it tells.
    Redundant,
    /// It tells something of its own, and did not earn a place.
    Weak,
    /// The rows show no link with the target.
    NoSignal,
    /// It was no candidate.
    #[default]
    Excluded,
}

/// The figure of the target that an effect follows.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Response {
    /// Such as "the mean of `price`". Of several classes or targets, it is the one that the column moves most.
    pub name: String,
    /// Over all the rows.
    pub overall: f64,
    /// Whether the values are shares of rows, from 0 to 1.
    pub is_share: bool,
}

/// One bin or label of a column.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Level {
    pub label: String,
    pub rows: usize,
    /// The figure that `effect_on` names, in these rows.
    pub value: f64,
    /// Whether these are the missing cells.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub missing: bool,
    /// With more than two classes: the commonest in these rows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commonest: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Substitute {
    pub feature: String,
    /// How much of the loss it wins back, from 0 to 1.
    pub share: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Carrier {
    pub feature: String,
    /// The size of the correlation of their ranks; η or Cramér's V for labels.
    pub correlation: f64,
}
