//! What predictions are scored against: one target or several, with the rows' weights and times.

use super::metric::{Metric, Scorer, Tally, Truth};
use super::{concordance, gather};

/// One target on some rows.
#[derive(Clone)]
pub struct Answer {
    pub truth: Truth,
    /// 0 where a row has no value for this target.
    pub weights: Option<Vec<f64>>,
    /// For survival, where the truth is whether each time ended in an event.
    pub times: Option<Vec<f64>>,
}

#[derive(Clone)]
pub struct Answers(pub Vec<Answer>);

impl Answers {
    pub fn take(&self, rows: &[u32]) -> Self {
        let pick = |values: &Option<Vec<f64>>| values.as_ref().map(|values| gather(values, rows));
        let take = |Answer { truth, weights, times }: &Answer| Answer {
            truth: truth.take(rows),
            weights: pick(weights),
            times: pick(times),
        };
        Self(self.0.iter().map(take).collect())
    }

    /// Scores predictions that lie `offsets` from the best `constant`. They are `[output][row]`, target by target.
    pub fn tally(&self, scorer: &Scorer, constant: &[f32], offsets: &[f64]) -> Tally {
        if scorer.members.is_empty() {
            return self.0[0].tally(scorer, constant, offsets);
        }
        let (n_rows, mut first) = (offsets.len() / constant.len(), 0);
        let of_member = |(answer, scorer): (&Answer, &Scorer)| {
            let outputs = first..first + scorer.outputs();
            first = outputs.end;
            answer.tally(scorer, &constant[outputs.clone()], &offsets[outputs.start * n_rows..outputs.end * n_rows])
        };
        Tally::of_members(self.0.iter().zip(&scorer.members).map(of_member).collect())
    }
}

impl Answer {
    fn tally(&self, scorer: &Scorer, constant: &[f32], offsets: &[f64]) -> Tally {
        let (n_rows, mut predicted) = (self.truth.n_rows(), offsets.to_vec());
        // Where classes weigh the same, the offsets alone decide.
        if scorer.stands_for.is_empty() || scorer.counts_rows().is_some() {
            for (predicted, &constant) in predicted.chunks_mut(n_rows.max(1)).zip(constant) {
                predicted.iter_mut().for_each(|score| *score += f64::from(constant));
            }
        }
        match (&self.truth, &self.times, &self.weights) {
            (Truth::Classes(events), Some(times), weights) if scorer.metric == Metric::CIndex => {
                let weight = |row: usize| {
                    scorer.stands_for[events[row] as usize] * weights.as_ref().map_or(1.0, |weights| weights[row])
                };
                let pairs = concordance::pairs(times, events, &predicted, weight);
                Tally::of_errors(pairs.discordant, n_rows as f64, pairs.comparable)
            }
            (truth, _, Some(weights)) => scorer.weighted_tally(truth, weights, &predicted),
            (truth, _, None) => scorer.tally(truth, &predicted),
        }
    }
}
