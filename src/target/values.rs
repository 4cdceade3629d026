//! The target on some rows.
//!
//! The rows are in the target's order, by class or by rising value, so that counting reads a class as a range.

use super::count::Counts;
use super::several::Member;
use crate::stats::association::unit_length;
use crate::stats::metric::outputs;
use crate::stats::order::ranks;
use crate::stats::weights::Weights;
use crate::stats::{codes, gather, ranges};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::sync::Arc;

/// The kind of target.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema, strum::Display, strum::VariantNames)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Task {
    Classification,
    Regression,
    /// Counts, or amounts with many zeros.
    Count,
    /// Times that may be censored.
    Survival,
}

/// What a target holds beyond a class or a number for each row.
#[derive(Clone, Debug)]
pub enum Response {
    Plain,
    Counts(Counts),
    Times(Arc<[f64]>),
    Several(Arc<[Member]>),
}

#[derive(Clone, Debug)]
pub struct Target {
    pub task: Task,
    /// The rows of each class. A numeric target has one range, and a class may be empty in a subset of the rows.
    pub classes: Vec<Range<usize>>,
    /// A numeric target's values, rising; empty for classes.
    pub values: Arc<[f64]>,
    /// The class that `auc`, `average-precision` and `f1` look at.
    pub positive: Option<usize>,
    pub response: Response,
    /// Those of `--weight`.
    pub weights: Option<Weights>,
    is_numeric: bool,
}

impl Target {
    pub fn of_classes(sizes: &[usize]) -> Self {
        let classes = ranges(sizes.iter().copied());
        Self { classes, is_numeric: false, ..Self::of_numbers(Task::Classification, Vec::new()) }
    }

    pub fn of_numbers(task: Task, rising: Vec<f64>) -> Self {
        let (classes, values) = (ranges([rising.len()]), rising.into());
        Self { task, classes, values, positive: None, response: Response::Plain, weights: None, is_numeric: true }
    }

    pub fn with(self, response: Response) -> Self {
        Self { response, ..self }
    }

    /// Empty unless there are several targets.
    pub fn members(&self) -> &[Member] {
        if let Response::Several(members) = &self.response { members } else { &[] }
    }

    /// Each of several targets by itself, with its rows in its own order.
    pub fn each_member(&self) -> impl Iterator<Item = (Vec<u32>, Self)> {
        self.members().iter().map(|member| {
            let (rows, target) = member.alone();
            let weights = self.weights.as_ref().map(|weights| weights.take(&rows));
            (rows, Self { weights, ..target })
        })
    }

    pub fn has_uneven_weights(&self) -> bool {
        self.weights.as_ref().is_some_and(|weights| !weights.are_even())
    }

    /// The weights of `--weight` with a mean of 1, unless they are all the same.
    pub fn relative_weights(&self) -> Option<Vec<f64>> {
        self.weights.as_ref().filter(|weights| !weights.are_even()).map(Weights::relative)
    }

    pub fn is_numeric(&self) -> bool {
        self.is_numeric
    }

    pub fn n_rows(&self) -> usize {
        self.classes[self.classes.len() - 1].end
    }

    /// 0 for a numeric target.
    pub fn n_classes(&self) -> usize {
        if self.is_numeric { 0 } else { self.classes.len() }
    }

    /// How many numbers predict one row.
    pub fn outputs(&self) -> usize {
        match self.members() {
            [] => outputs(self.n_classes()),
            members => members.iter().map(|member| outputs(member.n_classes())).sum(),
        }
    }

    pub fn class_sizes(&self) -> Vec<u32> {
        self.classes.iter().map(|class| class.len() as u32).collect()
    }

    pub fn class_of_rows(&self) -> Vec<u32> {
        codes(&self.classes)
    }

    /// Each row's value, or the number of its class.
    pub fn as_numbers(&self) -> Vec<f64> {
        if self.is_numeric { self.values.to_vec() } else { self.class_of_rows().into_iter().map(f64::from).collect() }
    }

    /// What folds keep in proportion: a row's class, or which of up to ten equal stretches of the values it lies in.
    pub fn strata(&self) -> Vec<u32> {
        if !self.is_numeric {
            return self.class_of_rows();
        }
        let n_rows = self.n_rows();
        let stratum = |value: &f64| self.values.partition_point(|other| other < value) * (n_rows / 10).clamp(1, 10);
        self.values.iter().map(|value| (stratum(value) / n_rows) as u32).collect()
    }

    /// The rows that a sample takes equally many of: each class, or the zeros of a count and the rest.
    pub fn sampled_apart(&self) -> Vec<Range<usize>> {
        if self.task != Task::Count {
            return self.classes.clone();
        }
        let n_zeros = self.values.partition_point(|&value| value == 0.0);
        ranges([n_zeros, self.n_rows() - n_zeros])
    }

    /// The target of some rising `rows`.
    pub fn take(&self, rows: &[u32]) -> Self {
        let place = |row: usize| rows.partition_point(|&other| (other as usize) < row);
        let classes = self.classes.iter().map(|class| place(class.start)..place(class.end)).collect();
        let values = if self.is_numeric { gather(&self.values, rows).into() } else { Arc::default() };
        let response = match &self.response {
            Response::Plain => Response::Plain,
            Response::Counts(counts) => Response::Counts(counts.take(rows)),
            Response::Times(times) => Response::Times(gather(times, rows).into()),
            Response::Several(members) => Response::Several(members.iter().map(|member| member.take(rows)).collect()),
        };
        Self { classes, values, response, weights: self.weights.as_ref().map(|weights| weights.take(rows)), ..*self }
    }

    pub fn ranked(&self) -> Self {
        Self { values: ranks(&self.values).into(), ..self.clone() }
    }

    /// Whether a few rows would decide a squared error, so that the values are better judged by their ranks.
    pub fn has_heavy_tails(&self) -> bool {
        const KURTOSIS: f64 = 15.0;
        let kurtosis =
            || unit_length(self.values.to_vec()).iter().map(|z| z.powi(4)).sum::<f64>() * self.n_rows() as f64;
        match self.response {
            Response::Plain => kurtosis() > KURTOSIS,
            _ => self.each_member().any(|(_, member)| member.has_heavy_tails()),
        }
    }
}
