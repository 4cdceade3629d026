//! A target's loss, its metric, and what predictions of it are scored against.

use super::loss::{Loss, loss_for};
use super::several::Summed;
use super::survival;
use super::values::{Response, Target, Task};
use crate::diagnostic::refuse;
use crate::stats::answers::{Answer, Answers};
use crate::stats::association::Scaler;
use crate::stats::metric::{Metric, Truth};
use anyhow::Result;

impl Target {
    /// Turns a numeric target into one with mean 0 and variance 1.
    pub fn scaler(&self) -> Scaler {
        Scaler::fit_weighted(&self.values, self.relative_weights().as_deref())
    }

    /// The classes, or the standardised values.
    pub fn truth(&self) -> Truth {
        if !self.is_numeric() {
            return Truth::Classes(self.class_of_rows());
        }
        let mut values = self.values.to_vec();
        self.scaler().apply(&mut values, self.n_rows() as f64);
        Truth::Numbers(values)
    }

    /// What models are fitted to and judged against under `metric`.
    pub fn truth_under(&self, metric: Metric) -> Truth {
        if metric == Metric::RankR2 { self.ranked().truth() } else { self.truth() }
    }

    pub fn answers(&self, metric: Metric) -> Answers {
        let weights = self.relative_weights();
        if self.members().is_empty() {
            let times = if let Response::Times(times) = &self.response { Some(times.to_vec()) } else { None };
            return Answers(vec![Answer { truth: self.truth_under(metric), weights, times }]);
        }
        let of_member = |(rows, member): (Vec<u32>, Self)| {
            let truth = match member.truth_under(metric) {
                Truth::Classes(classes) => Truth::Classes(self.spread(&rows, classes)),
                Truth::Numbers(numbers) => Truth::Numbers(self.spread(&rows, numbers)),
            };
            let own = rows.iter().map(|&row| weights.as_ref().map_or(1.0, |weights| weights[row as usize]));
            Answer { truth, weights: Some(self.spread(&rows, own)), times: None }
        };
        Answers(self.each_member().map(of_member).collect())
    }

    /// The `values` of some `rows` as a list for all rows, with 0 for the others.
    fn spread<T: Copy + Default>(&self, rows: &[u32], values: impl IntoIterator<Item = T>) -> Vec<T> {
        let mut all = vec![T::default(); self.n_rows()];
        rows.iter().zip(values).for_each(|(&row, value)| all[row as usize] = value);
        all
    }

    /// `weights` already include the target's own.
    pub fn loss(&self, metric: Metric, weights: Vec<f32>) -> Box<dyn Loss> {
        match &self.response {
            Response::Plain => loss_for(&self.truth_under(metric), self.n_classes(), weights),
            Response::Counts(counts) => counts.loss(&self.values, weights),
            Response::Times(times) => survival::loss(times, &self.class_of_rows(), weights),
            Response::Several(members) => {
                let of_member = |(Answer { truth, weights: own, .. }, member): (Answer, &super::several::Member)| {
                    let present =
                        own.iter().flatten().zip(&weights).map(|(&own, weight)| f32::from(own > 0.0) * weight);
                    loss_for(&truth, member.n_classes(), present.collect())
                };
                Box::new(Summed(self.answers(metric).0.into_iter().zip(&**members).map(of_member).collect()))
            }
        }
    }

    /// The metric of the held-out score.
    pub fn held_out_metric(&self, wanted: Option<Metric>) -> Result<Metric> {
        match wanted {
            Some(Metric::D2) => Ok(Metric::D2),
            None if self.task == Task::Survival => Ok(Metric::CIndex),
            None if self.has_heavy_tails() => Ok(Metric::RankR2),
            _ => self.metric(wanted, Metric::BalancedAccuracy),
        }
    }

    /// The `wanted` metric if it suits this target; by default `for_classes`, R² for numbers, and otherwise D².
    pub fn metric(&self, wanted: Option<Metric>, for_classes: Metric) -> Result<Metric> {
        let usual = match self.task {
            Task::Classification => for_classes,
            Task::Regression if for_classes != Metric::D2 => Metric::R2,
            _ => Metric::D2,
        };
        // Only a model that gives probabilities has a D², and the others keep their own metric.
        let metric = wanted.filter(|&wanted| wanted != Metric::D2).unwrap_or(usual);
        let (suits, remedy) = match self.task {
            Task::Classification => (
                metric.is_for_classes(),
                "use balanced-accuracy, accuracy, auc, average-precision, f1 or d2, or give --task regression",
            ),
            Task::Regression => (
                !metric.is_for_classes() && metric != Metric::CIndex,
                "use r2, d2, neg-rmse or neg-mae, or give --task classification",
            ),
            Task::Count => (false, "use d2, or give --task regression"),
            Task::Survival => (metric == Metric::CIndex, "use c-index or d2"),
        };
        if !suits && metric != Metric::D2 {
            refuse!("metric", "--metric: the task is {}; {remedy}", self.task);
        }
        Ok(metric)
    }
}
