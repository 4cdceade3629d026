//! What a model minimises. Scores are laid out as `[output][row]`, and are on the scale of the link function.

use crate::kernel::simd;
use crate::stats::gather;
use crate::stats::metric::Truth;
use crate::stats::ratio_or_zero;

/// The loss of some rows, each with its weight. Weights should be about 1 on average.
pub trait Loss: Send + Sync {
    fn n_rows(&self) -> usize;

    /// How many scores predict one row.
    fn outputs(&self) -> usize {
        1
    }

    /// The same loss on only the outputs that these rows need, in an order that does not depend on how they are
    /// spelled, and which output each of those was. `None` if that changes nothing.
    fn compacted(&self) -> Option<(Box<dyn Loss>, Vec<usize>)> {
        None
    }

    /// The loss of these rows, in this order.
    fn take(&self, rows: &[u32]) -> Box<dyn Loss>;

    /// The best prediction that is the same for every row: a score for each output.
    fn constant(&self) -> Vec<f32>;

    /// Writes the first and second derivative of the total loss by each score.
    fn derivatives(&self, scores: &[f32], gradients: &mut [f32], hessians: &mut [f32]);

    /// Each row's loss, times its weight.
    fn of_rows(&self, scores: &[f32]) -> Vec<f32>;

    /// Where the rows' losses are not independent: how the gradients change as the scores move in any direction.
    /// Otherwise each moves by its own second derivative alone.
    fn curvature(&self, _scores: &[f32]) -> Option<Curvature<'_>> {
        None
    }

    /// For several targets: the loss of each, whose outputs follow each other.
    fn members(&self) -> &[Box<dyn Loss>] {
        &[]
    }
}

/// Multiplies a direction by the Hessian matrix.
pub type Curvature<'a> = Box<dyn Fn(&[f32]) -> Vec<f32> + Send + Sync + 'a>;

/// Squared error for numbers, and log loss for classes.
pub fn loss_for(truth: &Truth, n_classes: usize, weights: Vec<f32>) -> Box<dyn Loss> {
    match truth {
        Truth::Numbers(numbers) => {
            Box::new(SquaredError { values: numbers.iter().map(|&value| value as f32).collect(), weights })
        }
        Truth::Classes(classes) if n_classes <= 2 => {
            Box::new(Logistic { signs: classes.iter().map(|&class| 2.0 * class as f32 - 1.0).collect(), weights })
        }
        Truth::Classes(classes) => Box::new(Softmax { classes: classes.clone(), n_classes, weights }),
    }
}

/// The scores of `n_rows` rows that are all predicted as `constant`.
pub fn repeat_for_rows(constant: &[f32], n_rows: usize) -> Vec<f32> {
    constant.iter().flat_map(|&score| std::iter::repeat_n(score, n_rows)).collect()
}

/// Half the squared error. The values should be standardised.
struct SquaredError {
    values: Vec<f32>,
    weights: Vec<f32>,
}

impl Loss for SquaredError {
    fn n_rows(&self) -> usize {
        self.values.len()
    }

    fn take(&self, rows: &[u32]) -> Box<dyn Loss> {
        Box::new(Self { values: gather(&self.values, rows), weights: gather(&self.weights, rows) })
    }

    fn constant(&self) -> Vec<f32> {
        let total_weight = self.weights.iter().copied().map(f64::from).sum();
        vec![ratio_or_zero(simd().dot_f32(&self.values, &self.weights), total_weight) as f32]
    }

    fn derivatives(&self, scores: &[f32], gradients: &mut [f32], hessians: &mut [f32]) {
        for (((gradient, score), value), weight) in
            gradients.iter_mut().zip(scores).zip(&self.values).zip(&self.weights)
        {
            *gradient = weight * (score - value);
        }
        hessians.copy_from_slice(&self.weights);
    }

    fn of_rows(&self, scores: &[f32]) -> Vec<f32> {
        let errors = scores.iter().zip(&self.values).map(|(score, value)| score - value);
        errors.zip(&self.weights).map(|(error, weight)| 0.5 * weight * error * error).collect()
    }
}

/// The weight that a constant prediction adds to each class, so that one without rows has a finite score.
const PRIOR_WEIGHT: f64 = 0.5;

fn ln_class_weights(classes: impl Iterator<Item = usize>, n_classes: usize, weights: &[f32]) -> Vec<f32> {
    let mut totals = vec![PRIOR_WEIGHT; n_classes];
    for (class, &weight) in classes.zip(weights) {
        totals[class] += f64::from(weight);
    }
    let total: f64 = totals.iter().sum();
    let mut shares: Vec<f32> = totals.iter().map(|weight| (weight / total) as f32).collect();
    simd().ln(&mut shares);
    shares
}

/// Log loss for two classes. The score is the log-odds of the second.
struct Logistic {
    /// -1 for the first class and 1 for the second.
    signs: Vec<f32>,
    weights: Vec<f32>,
}

impl Logistic {
    fn write_odds_against_truth(&self, scores: &[f32], odds: &mut [f32]) {
        for ((odds, score), sign) in odds.iter_mut().zip(scores).zip(&self.signs) {
            *odds = -sign * score;
        }
        simd().exp(odds);
    }
}

impl Loss for Logistic {
    fn n_rows(&self) -> usize {
        self.signs.len()
    }

    fn take(&self, rows: &[u32]) -> Box<dyn Loss> {
        Box::new(Self { signs: gather(&self.signs, rows), weights: gather(&self.weights, rows) })
    }

    fn constant(&self) -> Vec<f32> {
        let logs = ln_class_weights(self.signs.iter().map(|&sign| usize::from(sign > 0.0)), 2, &self.weights);
        vec![logs[1] - logs[0]]
    }

    fn derivatives(&self, scores: &[f32], gradients: &mut [f32], hessians: &mut [f32]) {
        self.write_odds_against_truth(scores, gradients);
        for (((gradient, hessian), sign), weight) in
            gradients.iter_mut().zip(hessians).zip(&self.signs).zip(&self.weights)
        {
            let chance_right = 1.0 / (1.0 + *gradient);
            let error = weight * *gradient * chance_right;
            *gradient = -sign * error;
            *hessian = error * chance_right;
        }
    }

    fn of_rows(&self, scores: &[f32]) -> Vec<f32> {
        let mut losses = vec![0.0; scores.len()];
        self.write_odds_against_truth(scores, &mut losses);
        losses.iter_mut().for_each(|odds| *odds += 1.0);
        weighted_logs(losses, &self.weights)
    }
}

fn weighted_logs(mut values: Vec<f32>, weights: &[f32]) -> Vec<f32> {
    simd().ln(&mut values);
    values.iter_mut().zip(weights).for_each(|(log, weight)| *log *= weight);
    values
}

/// Log loss for more classes, with a score for each.
struct Softmax {
    classes: Vec<u32>,
    n_classes: usize,
    weights: Vec<f32>,
}

impl Softmax {
    /// Writes each class's odds against the row's true one, and returns their sum for each row.
    fn write_odds_against_truth(&self, scores: &[f32], odds: &mut [f32]) -> Vec<f32> {
        let n_rows = self.n_rows();
        let of_truth: Vec<f32> = (0..n_rows).map(|row| scores[self.classes[row] as usize * n_rows + row]).collect();
        let mut totals = vec![0.0; n_rows];
        for (odds, scores) in odds.chunks_mut(n_rows.max(1)).zip(scores.chunks(n_rows.max(1))) {
            for ((odds, score), of_truth) in odds.iter_mut().zip(scores).zip(&of_truth) {
                *odds = score - of_truth;
            }
            simd().exp(odds);
            totals.iter_mut().zip(odds).for_each(|(total, odds)| *total += *odds);
        }
        totals
    }
}

impl Loss for Softmax {
    fn n_rows(&self) -> usize {
        self.classes.len()
    }

    fn outputs(&self) -> usize {
        self.n_classes
    }

    /// Numbers the classes as they first appear.
    fn compacted(&self) -> Option<(Box<dyn Loss>, Vec<usize>)> {
        let mut seen = indexmap::IndexSet::<usize, foldhash::fast::RandomState>::default();
        let classes = self.classes.iter().map(|&class| seen.insert_full(class as usize).0 as u32).collect();
        let compact = Self { classes, n_classes: seen.len(), weights: self.weights.clone() };
        Some((Box::new(compact), seen.into_iter().collect()))
    }

    fn take(&self, rows: &[u32]) -> Box<dyn Loss> {
        let (classes, weights) = (gather(&self.classes, rows), gather(&self.weights, rows));
        Box::new(Self { classes, n_classes: self.n_classes, weights })
    }

    fn constant(&self) -> Vec<f32> {
        ln_class_weights(self.classes.iter().map(|&class| class as usize), self.n_classes, &self.weights)
    }

    fn derivatives(&self, scores: &[f32], gradients: &mut [f32], hessians: &mut [f32]) {
        let n_rows = self.n_rows();
        let mut chance_right = self.write_odds_against_truth(scores, gradients);
        chance_right.iter_mut().for_each(|total| *total = total.recip());
        for (gradients, hessians) in gradients.chunks_mut(n_rows.max(1)).zip(hessians.chunks_mut(n_rows.max(1))) {
            let rows = chance_right.iter().zip(&self.weights);
            for ((gradient, hessian), (chance_right, weight)) in gradients.iter_mut().zip(hessians).zip(rows) {
                let chance = *gradient * chance_right;
                *gradient = weight * chance;
                *hessian = *gradient * (1.0 - chance).abs();
            }
        }
        for (row, (&class, weight)) in self.classes.iter().zip(&self.weights).enumerate() {
            gradients[class as usize * n_rows + row] -= weight;
        }
    }

    fn of_rows(&self, scores: &[f32]) -> Vec<f32> {
        weighted_logs(self.write_odds_against_truth(scores, &mut vec![0.0; scores.len()]), &self.weights)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each loss on three rows of weight 1, 2 and 0.5, with scores for them.
    fn cases() -> [(Box<dyn Loss>, Vec<f32>); 3] {
        let loss = |truth: Truth, n_classes| loss_for(&truth, n_classes, vec![1.0, 2.0, 0.5]);
        let (ln_2, ln_3) = (2f32.ln(), 3f32.ln());
        [
            (loss(Truth::Numbers(vec![1.0, -1.0, 2.0]), 0), vec![0.0, 1.0, 2.0]),
            (loss(Truth::Classes(vec![1, 0, 1]), 2), vec![0.0, ln_3, ln_3]),
            (loss(Truth::Classes(vec![2, 0, 1]), 3), vec![0.0, ln_2, 0.0, 0.0, 0.0, ln_3, 0.0, 0.0, 0.0]),
        ]
    }

    #[test]
    fn row_losses_equal_those_worked_by_hand() {
        let surprises = |chances: [f32; 3]| [-chances[0].ln(), -2.0 * chances[1].ln(), -0.5 * chances[2].ln()];
        let expected = [[0.5, 4.0, 0.0], surprises([0.5, 0.25, 0.75]), surprises([1.0 / 3.0, 0.5, 0.6])];
        for ((loss, scores), expected) in cases().into_iter().zip(expected) {
            for (got, expected) in loss.of_rows(&scores).into_iter().zip(expected) {
                assert!((got - expected).abs() < 1e-4, "{got} against {expected}");
            }
        }
    }

    #[test]
    fn derivatives_equal_finite_differences() {
        // Large enough that rounding in five digits does not swamp a second difference.
        const STEP: f32 = 0.1;
        for (loss, scores) in cases() {
            let (mut gradients, mut hessians) = (scores.clone(), scores.clone());
            loss.derivatives(&scores, &mut gradients, &mut hessians);
            for at in 0..scores.len() {
                let [below, here, above] = [-STEP, 0.0, STEP].map(|step| {
                    let mut moved = scores.clone();
                    moved[at] += step;
                    loss.of_rows(&moved).iter().sum::<f32>()
                });
                assert!((gradients[at] - (above - below) / (2.0 * STEP)).abs() < 0.005);
                assert!((hessians[at] - (above - 2.0 * here + below) / (STEP * STEP)).abs() < 0.005);
            }
        }
    }
}
