//! The target on some rows.
//!
//! The rows are in the target's order, by class or by rising value, so that counting reads a class as a range.

use crate::diagnostic::refuse;
use crate::stats::association::{Scaler, unit_length};
use crate::stats::metric::{Metric, Truth, outputs};
use crate::stats::order::ranks;
use crate::stats::{codes, gather, ranges};
use anyhow::Result;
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
}

#[derive(Clone, Debug)]
pub struct Target {
    pub task: Task,
    /// The rows of each class. A numeric target has one range, and a class may be empty in a subset of the rows.
    pub classes: Vec<Range<usize>>,
    /// A numeric target's values, rising; empty for classes.
    pub values: Arc<[f64]>,
    is_numeric: bool,
}

impl Target {
    pub fn of_classes(sizes: &[usize]) -> Self {
        let classes = ranges(sizes.iter().copied());
        Self { task: Task::Classification, classes, values: Arc::default(), is_numeric: false }
    }

    pub fn of_numbers(task: Task, rising: Vec<f64>) -> Self {
        Self { task, classes: ranges([rising.len()]), values: rising.into(), is_numeric: true }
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
        outputs(self.n_classes())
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

    /// The target of some rising `rows`.
    pub fn take(&self, rows: &[u32]) -> Self {
        let place = |row: usize| rows.partition_point(|&other| (other as usize) < row);
        let classes = self.classes.iter().map(|class| place(class.start)..place(class.end)).collect();
        let values = if self.is_numeric { gather(&self.values, rows).into() } else { Arc::default() };
        Self { classes, values, ..*self }
    }

    pub fn ranked(&self) -> Self {
        Self { values: ranks(&self.values).into(), ..self.clone() }
    }

    /// The classes, or the values with mean 0 and variance 1.
    pub fn truth(&self) -> Truth {
        if !self.is_numeric {
            return Truth::Classes(self.class_of_rows());
        }
        let mut values = self.values.to_vec();
        Scaler::fit(&values).apply(&mut values, self.n_rows() as f64);
        Truth::Numbers(values)
    }

    /// Whether a few rows would decide a squared error, so that the values are better judged by their ranks.
    pub fn has_heavy_tails(&self) -> bool {
        const KURTOSIS: f64 = 15.0;
        unit_length(self.values.to_vec()).iter().map(|value| value.powi(4)).sum::<f64>() * self.n_rows() as f64
            > KURTOSIS
    }

    /// The metric of the held-out score.
    pub fn held_out_metric(&self, wanted: Option<Metric>) -> Result<Metric> {
        match wanted {
            Some(Metric::D2) => Ok(Metric::D2),
            None if self.has_heavy_tails() => Ok(Metric::RankR2),
            _ => self.metric(wanted, Metric::BalancedAccuracy),
        }
    }

    /// The `wanted` metric if it suits this target; by default `for_classes`, or R² for numbers.
    pub fn metric(&self, wanted: Option<Metric>, for_classes: Metric) -> Result<Metric> {
        let usual = if self.is_numeric && for_classes != Metric::D2 { Metric::R2 } else { for_classes };
        // Only a model that gives probabilities has a D², and the others keep their own metric.
        let metric = wanted.filter(|&wanted| wanted != Metric::D2).unwrap_or(usual);
        if metric != Metric::D2 && metric.is_for_classes() == self.is_numeric {
            let remedy = if self.is_numeric {
                "use r2, d2, neg-rmse or neg-mae, or give --task classification"
            } else {
                "use balanced-accuracy, accuracy, auc, average-precision, f1 or d2, or give --task regression"
            };
            refuse!("metric", "--metric: the task is {}; {remedy}", self.task);
        }
        Ok(metric)
    }
}
