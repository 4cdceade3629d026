//! How good predictions are. A [`Tally`] holds what a metric needs of some rows, and tallies add up across folds.

use super::{gather, mean, ratio_or_zero};
use linfa::prelude::SingleTargetRegression;
use ndarray::aview1;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::ops::AddAssign;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema, strum::Display, strum::VariantNames)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Metric {
    BalancedAccuracy,
    Accuracy,
    Auc,
    AveragePrecision,
    F1,
    R2,
    /// R² on the target's ranks, which a few huge values do not decide.
    RankR2,
    NegRmse,
    NegMae,
    /// The deviance explained: 1 less the loss over that of a constant, by the target's own loss.
    D2,
    /// For survival: how often the row with the earlier event has the higher risk.
    CIndex,
}

impl Metric {
    pub fn is_for_classes(self) -> bool {
        !matches!(self, Self::R2 | Self::RankR2 | Self::NegRmse | Self::NegMae | Self::D2 | Self::CIndex)
    }
}

/// How many numbers predict one row: one for a number or for two classes (above 0 means the second).
pub fn outputs(n_classes: usize) -> usize {
    if n_classes > 2 { n_classes } else { 1 }
}

/// What some rows really are.
#[derive(Clone, Debug)]
pub enum Truth {
    Classes(Vec<u32>),
    Numbers(Vec<f64>),
}

impl Truth {
    pub fn n_rows(&self) -> usize {
        match self {
            Self::Classes(classes) => classes.len(),
            Self::Numbers(numbers) => numbers.len(),
        }
    }

    pub fn take(&self, rows: &[u32]) -> Self {
        match self {
            Self::Classes(classes) => Self::Classes(gather(classes, rows)),
            Self::Numbers(numbers) => Self::Numbers(gather(numbers, rows)),
        }
    }
}

/// What a metric needs of one class. The class's score is `credit / possible`.
#[derive(Clone, Copy, Debug, Default)]
struct ClassSums {
    /// The rows found, the pairs in the right order, or the summed precision.
    credit: f64,
    possible: f64,
    /// The rows that were called this class.
    called: f64,
}

#[derive(Clone, Debug, Default)]
pub struct Tally {
    classes: Vec<ClassSums>,
    /// For a numeric target: the summed error, the rows, and the summed squares of the truth, whose overall mean is 0.
    error: f64,
    n_rows: f64,
    spread: f64,
    /// For several targets: that of each.
    pub members: Vec<Tally>,
}

impl Tally {
    pub fn of_errors(error: f64, n_rows: f64, spread: f64) -> Self {
        Self { error: error.max(0.0), n_rows, spread, ..Self::default() }
    }

    pub fn of_members(members: Vec<Self>) -> Self {
        Self { members, ..Self::default() }
    }
}

impl AddAssign<&Self> for Tally {
    fn add_assign(&mut self, other: &Self) {
        self.classes.resize(self.classes.len().max(other.classes.len()), ClassSums::default());
        for (sums, more) in self.classes.iter_mut().zip(&other.classes) {
            sums.credit += more.credit;
            sums.possible += more.possible;
            sums.called += more.called;
        }
        self.error += other.error;
        self.n_rows += other.n_rows;
        self.spread += other.spread;
        self.members.resize(self.members.len().max(other.members.len()), Self::default());
        self.members.iter_mut().zip(&other.members).for_each(|(sums, more)| *sums += more);
    }
}

impl<'a> std::iter::Sum<&'a Self> for Tally {
    fn sum<I: Iterator<Item = &'a Self>>(tallies: I) -> Self {
        let mut total = Self::default();
        tallies.for_each(|tally| total += tally);
        total
    }
}

/// A metric, with what it needs to know of the target.
#[derive(Clone, Debug)]
pub struct Scorer {
    pub metric: Metric,
    /// For each class, how many of the table's rows one row stands for: 1, unless the rows are a balanced sample.
    pub stands_for: Vec<f64>,
    /// The logarithm of each class's size in the table.
    pub ln_sizes: Vec<f64>,
    /// The one class that `auc`, `average-precision` and `f1` look at; otherwise they average over all.
    pub positive: Option<usize>,
    /// The unit of a numeric target, which is standardised for the models.
    pub unit: f64,
    /// For several targets: the scorer of each. Their scores are averaged.
    pub members: Vec<Scorer>,
}

impl Scorer {
    pub fn outputs(&self) -> usize {
        outputs(self.stands_for.len())
    }

    /// What each class's rows weigh, for a metric that counts rows. Under any other, classes weigh the same.
    pub fn counts_rows(&self) -> Option<&[f64]> {
        matches!(self.metric, Metric::Accuracy | Metric::F1).then_some(&self.stands_for)
    }

    /// For a metric that counts rows, turns a discriminant's scores for equal classes into ones for the table's.
    pub fn with_priors(&self, mut predicted: Vec<f64>) -> Vec<f64> {
        if self.counts_rows().is_some() {
            let n_rows = predicted.len() / self.outputs();
            for (class, scores) in predicted.chunks_mut(n_rows.max(1)).enumerate() {
                let prior =
                    if self.outputs() == 1 { self.ln_sizes[1] - self.ln_sizes[0] } else { self.ln_sizes[class] };
                scores.iter_mut().for_each(|score| *score += prior);
            }
        }
        predicted
    }

    /// `predicted` is laid out as `[output][row]`.
    pub fn tally(&self, truth: &Truth, predicted: &[f64]) -> Tally {
        match truth {
            Truth::Numbers(numbers) => self.errors(numbers, predicted),
            Truth::Classes(classes) => self.tally_classes(classes, |_| 1.0, predicted),
        }
    }

    pub fn weighted_tally(&self, truth: &Truth, weights: &[f64], predicted: &[f64]) -> Tally {
        let numbers = match truth {
            Truth::Classes(classes) => return self.tally_classes(classes, |row| weights[row], predicted),
            Truth::Numbers(numbers) => numbers,
        };
        let power = if self.metric == Metric::NegMae { 1 } else { 2 };
        let errors = numbers.iter().zip(predicted).map(|(number, guess)| (number - guess).abs().powi(power));
        let error = errors.zip(weights).map(|(error, weight)| weight * error).sum();
        let spread = numbers.iter().zip(weights).map(|(number, weight)| weight * number * number).sum();
        Tally::of_errors(error, weights.iter().sum(), spread)
    }

    fn tally_classes(&self, classes: &[u32], weight: impl Fn(usize) -> f64, predicted: &[f64]) -> Tally {
        let classes = if matches!(self.metric, Metric::Auc | Metric::AveragePrecision) {
            self.orderings(classes, weight, predicted)
        } else {
            self.hits(classes, weight, predicted)
        };
        Tally { classes, ..Tally::default() }
    }

    pub fn score(&self, tally: &Tally) -> f64 {
        let &Tally { ref classes, error, n_rows, spread, ref members } = tally;
        // D² is that of the summed loss, which is what sizes are compared by.
        if !members.is_empty() && self.metric != Metric::D2 {
            return mean(self.scores_of_members(tally));
        }
        let present = || classes.iter().filter(|sums| sums.possible > 0.0);
        let judged = || {
            let judged = self.positive.and_then(|class| classes.get(class..=class)).unwrap_or(classes);
            judged.iter().filter(|sums| sums.possible > 0.0)
        };
        match self.metric {
            Metric::BalancedAccuracy => mean(present().map(|sums| sums.credit / sums.possible)),
            Metric::Accuracy => {
                ratio_or_zero(present().map(|sums| sums.credit).sum(), present().map(|sums| sums.possible).sum())
            }
            Metric::Auc | Metric::AveragePrecision => mean(judged().map(|sums| sums.credit / sums.possible)),
            Metric::F1 => mean(judged().map(|sums| 2.0 * sums.credit / (sums.possible + sums.called))),
            Metric::R2 | Metric::RankR2 | Metric::D2 => ratio_or_zero(spread - error, spread),
            Metric::CIndex if spread > 0.0 => 1.0 - error / spread,
            Metric::CIndex => 0.5,
            Metric::NegRmse => -ratio_or_zero(error, n_rows).sqrt() * self.unit,
            Metric::NegMae => -ratio_or_zero(error, n_rows) * self.unit,
        }
    }

    /// For several targets, the score of each.
    pub fn scores_of_members(&self, tally: &Tally) -> Vec<f64> {
        self.members.iter().zip(&tally.members).map(|(scorer, tally)| scorer.score(tally)).collect()
    }

    pub fn measure(&self, truth: &Truth, predicted: &[f64]) -> f64 {
        self.score(&self.tally(truth, predicted))
    }

    /// The score with no column: that of the mean, or of the commonest class where that helps.
    pub fn by_chance(&self, truth: &Truth) -> f64 {
        let Truth::Classes(classes) = truth else { return self.measure(truth, &vec![0.0; truth.n_rows()]) };
        let mut sizes = vec![0.0; self.stands_for.len()];
        classes.iter().for_each(|&class| sizes[class as usize] += self.stands_for[class as usize]);
        let leanings = if self.outputs() == 1 { vec![sizes[1] - sizes[0]] } else { sizes };
        let leaning =
            |lean: f64| std::iter::repeat_n(if self.metric == Metric::Accuracy { lean } else { 0.0 }, classes.len());
        self.measure(truth, &leanings.into_iter().flat_map(leaning).collect::<Vec<_>>())
    }

    fn errors(&self, truth: &[f64], predicted: &[f64]) -> Tally {
        let (truth, predicted, n_rows) = (aview1(truth), aview1(predicted), truth.len() as f64);
        let error = match self.metric {
            Metric::NegMae => predicted.mean_absolute_error(&truth),
            _ => predicted.mean_squared_error(&truth),
        };
        Tally::of_errors(error.unwrap_or(0.0) * n_rows, n_rows, truth.dot(&truth))
    }

    /// Tied classes share a row, so that neither the order of the rows nor the spelling of the labels decides.
    fn hits(&self, classes: &[u32], weight: impl Fn(usize) -> f64, predicted: &[f64]) -> Vec<ClassSums> {
        const TIE: f64 = 1e-9;
        let mut sums = vec![ClassSums::default(); self.stands_for.len()];
        let (n_rows, outputs) = (classes.len(), self.outputs());
        if outputs == 1 {
            let mut called = [[0.0; 2]; 2];
            for (row, (&class, &score)) in classes.iter().zip(predicted).enumerate() {
                called[class as usize % 2][0] += weight(row);
                called[class as usize % 2][1] +=
                    weight(row) * (f64::from(score > TIE) + f64::from(score >= -TIE)) / 2.0;
            }
            let [[first, false_alarms], [second, found]] =
                [0, 1].map(|class| called[class].map(|rows| rows * self.stands_for[class]));
            let rejected = first - false_alarms;
            return vec![
                ClassSums { credit: rejected, possible: first, called: rejected + second - found },
                ClassSums { credit: found, possible: second, called: found + false_alarms },
            ];
        }
        let (mut best, mut tied) = (vec![f64::NEG_INFINITY; n_rows], vec![0.0; n_rows]);
        for scores in predicted.chunks(n_rows.max(1)) {
            best.iter_mut().zip(scores).for_each(|(best, &score)| *best = best.max(score - TIE));
        }
        for scores in predicted.chunks(n_rows.max(1)) {
            tied.iter_mut().zip(scores).zip(&best).for_each(|((tied, score), best)| *tied += f64::from(score >= best));
        }
        for (called, scores) in predicted.chunks(n_rows.max(1)).enumerate() {
            for row in (0..n_rows).filter(|&row| scores[row] >= best[row]) {
                let credit = weight(row) * self.stands_for[classes[row] as usize] / tied[row];
                sums[called].called += credit;
                sums[called].credit += if called == classes[row] as usize { credit } else { 0.0 };
            }
        }
        for (row, &class) in classes.iter().enumerate() {
            sums[class as usize].possible += weight(row) * self.stands_for[class as usize];
        }
        sums
    }

    /// Each class against the rest.
    fn orderings(&self, classes: &[u32], weight: impl Fn(usize) -> f64, predicted: &[f64]) -> Vec<ClassSums> {
        let (n_rows, outputs) = (classes.len(), self.outputs());
        let mut leaders = vec![[f64::NEG_INFINITY; 2]; if outputs > 1 { n_rows } else { 0 }];
        for scores in predicted.chunks(n_rows.max(1)) {
            for (leader, &score) in leaders.iter_mut().zip(scores) {
                *leader = [leader[0].max(score), leader[1].max(leader[0].min(score))];
            }
        }
        let one_class = |class: usize| {
            if self.positive.is_some_and(|positive| positive != class) {
                return ClassSums::default();
            }
            let margin = |row: usize| match predicted[class % outputs * n_rows + row] {
                score if outputs == 1 => score * (2.0 * class as f64 - 1.0),
                score => score - leaders[row][usize::from(score == leaders[row][0])],
            };
            // Single precision lets scores that differ only by rounding tie.
            let keys = (0..n_rows).map(|row| u64::from(sortable(margin(row) as f32)) << 32 | row as u64);
            let of_row =
                |row: usize| (weight(row) * self.stands_for[classes[row] as usize], classes[row] as usize == class);
            self.ordering(keys.collect(), of_row)
        };
        (0..self.stands_for.len()).map(one_class).collect()
    }

    /// `keys` holds each row's score above its number. `of_row` gives its weight, and whether it is of the class.
    fn ordering(&self, mut keys: Vec<u64>, of_row: impl Fn(usize) -> (f64, bool)) -> ClassSums {
        super::order::sort_by_top_half(&mut keys);
        let (mut found, mut others, mut sum) = (0.0, 0.0, 0.0);
        for tied in keys.chunk_by(|a, b| a >> 32 == b >> 32).rev() {
            let (mut own, mut rest) = (0.0, 0.0);
            for &key in tied {
                let (weight, is_own) = of_row(key as u32 as usize);
                own += weight * f64::from(is_own);
                rest += weight * f64::from(!is_own);
            }
            (found, others) = (found + own, others + rest);
            sum += if self.metric == Metric::Auc {
                rest * (found - own / 2.0)
            } else {
                own * found / (found + others).max(f64::MIN_POSITIVE)
            };
        }
        ClassSums {
            credit: sum,
            possible: if self.metric == Metric::Auc { found * others } else { found },
            called: 0.0,
        }
    }
}

/// The bits of `value`, changed so that they sort as it does.
pub fn sortable(value: f32) -> u32 {
    let bits = (value + 0.0).to_bits();
    bits ^ (((bits as i32 >> 31) as u32) | 1 << 31)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn measure(metric: Metric, truth: &Truth, predicted: &[f64]) -> f64 {
        let stands_for = vec![1.0; if metric.is_for_classes() { 2 } else { 0 }];
        Scorer { metric, stands_for, ln_sizes: Vec::new(), positive: Some(1), unit: 10.0, members: Vec::new() }
            .measure(truth, predicted)
    }

    #[test]
    fn metrics_match_hand_calculations() {
        let (classes, scores) = (Truth::Classes(vec![0, 0, 0, 1, 1]), [-2.0, -1.0, 2.0, 1.0, 3.0]);
        let (numbers, guesses) = (Truth::Numbers(vec![-1.0, 1.0]), [-1.0, 0.0]);
        for (metric, expected) in [
            (Metric::Accuracy, 0.8),
            (Metric::BalancedAccuracy, 5.0 / 6.0),
            (Metric::Auc, 5.0 / 6.0),
            (Metric::AveragePrecision, 5.0 / 6.0),
            (Metric::F1, 0.8),
        ] {
            assert!((measure(metric, &classes, &scores) - expected).abs() < 1e-12, "{metric:?}");
        }
        for (metric, expected) in [(Metric::R2, 0.5), (Metric::NegMae, -5.0), (Metric::NegRmse, -f64::sqrt(50.0))] {
            assert!((measure(metric, &numbers, &guesses) - expected).abs() < 1e-12, "{metric:?}");
        }
    }

    #[test]
    fn a_tie_between_classes_earns_a_share() {
        let scorer = Scorer {
            metric: Metric::Accuracy,
            stands_for: vec![1.0; 3],
            ln_sizes: Vec::new(),
            positive: None,
            unit: 1.0,
            members: Vec::new(),
        };
        assert_eq!(scorer.measure(&Truth::Classes(vec![0, 2]), &[1.0, 0.0, 1.0, 0.0, 0.0, 5.0]), 0.75);
    }
}
