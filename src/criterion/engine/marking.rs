//! For the wrappers that minimise a loss: which loss, and how `--metric` scores their predictions instead.

use crate::prepare::View;
use crate::settings::Settings;
use crate::stats::answers::Answers;
use crate::stats::metric::{Metric, Scorer};
use crate::target::loss::{Loss, repeat_for_rows};
use anyhow::Result;

pub struct Marking {
    scorer: Scorer,
    answers: Answers,
    constant: Vec<f32>,
}

impl Marking {
    /// There is no marking under D², which the loss itself gives.
    pub fn with_loss(view: &View, settings: &Settings) -> Result<(Box<dyn Loss>, Option<Self>)> {
        let metric = view.target.metric(settings.metric, Metric::D2)?;
        let loss = if settings.metric.is_none() { view.usual_loss() } else { view.loss(metric) };
        let marking =
            || Self { scorer: view.scorer(metric), answers: view.target.answers(metric), constant: loss.constant() };
        let marking = (metric != Metric::D2).then(marking);
        Ok((loss, marking))
    }

    /// `scores` are those of the view's `rows`, as `[output][row]`.
    pub fn score(&self, rows: &[u32], scores: &[f32]) -> f64 {
        let constants = repeat_for_rows(&self.constant, rows.len());
        let offsets: Vec<f64> =
            scores.iter().zip(constants).map(|(score, constant)| f64::from(score - constant)).collect();
        self.scorer.score(&self.answers.take(rows).tally(&self.scorer, &self.constant, &offsets))
    }
}
