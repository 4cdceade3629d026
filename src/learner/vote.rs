//! How neighbours vote.

use crate::kernel::{WIDTH, simd};
use crate::stats::metric::{Truth, outputs};
use crate::stats::ratio_or_zero;

/// Turns a row's neighbours into its prediction.
#[derive(Clone)]
pub struct Voters {
    pub k: usize,
    pub truth: Truth,
    /// What a vote for each class weighs; empty for a numeric target.
    weights: Vec<f64>,
}

impl Voters {
    /// With `stands_for` a class's votes weigh that much each; without, every class weighs the same in all.
    pub fn new(k: usize, truth: Truth, n_classes: usize, stands_for: Option<&[f64]>) -> Self {
        let mut sizes = vec![0.0; n_classes];
        if let Truth::Classes(classes) = &truth {
            classes.iter().for_each(|&class| sizes[class as usize] += 1.0);
        }
        let weights =
            stands_for.map_or_else(|| sizes.iter().map(|&size| ratio_or_zero(1.0, size)).collect(), <[f64]>::to_vec);
        Self { k, truth, weights }
    }

    pub fn outputs(&self) -> usize {
        outputs(self.weights.len())
    }

    /// A ballot has a count for each class, or the count and sum of a numeric target.
    pub fn ballot_size(&self) -> usize {
        self.weights.len().max(2)
    }

    /// Fills sixteen ballots at once. Each neighbour comes with the lanes in which it votes.
    pub fn cast_in_lanes(&self, neighbours: &[(u16, u32)], ballots: &mut [[f64; WIDTH]]) {
        ballots.fill([0.0; WIDTH]);
        let neighbours = neighbours.iter().map(|&(lanes, row)| (lanes, row as usize));
        match &self.truth {
            Truth::Classes(classes) => {
                simd().add_in_lanes(ballots, neighbours.map(|(lanes, row)| (lanes, classes[row] as usize, 1.0)))
            }
            Truth::Numbers(numbers) => {
                simd().add_in_lanes(ballots, neighbours.clone().map(|(lanes, _)| (lanes, 0, 1.0)));
                simd().add_in_lanes(ballots, neighbours.map(|(lanes, row)| (lanes, 1, numbers[row])));
            }
        }
    }

    /// The classes' shares of the vote, for two classes the second's lead, or the mean of a numeric target.
    #[inline(always)]
    pub fn decide(&self, ballot: impl Fn(usize) -> f64, predicted: &mut [f64]) {
        let votes = |class: usize| ballot(class) * self.weights[class];
        match self.weights.len() {
            0 => predicted[0] = ratio_or_zero(ballot(1), ballot(0)),
            2 => predicted[0] = ratio_or_zero(votes(1) - votes(0), votes(1) + votes(0)),
            n_classes => {
                let total = (0..n_classes).map(votes).sum();
                predicted
                    .iter_mut()
                    .enumerate()
                    .for_each(|(class, predicted)| *predicted = ratio_or_zero(votes(class), total));
            }
        }
    }

    /// Turns shares of the vote into log-odds, with one more vote spread over the classes so that none is ruled out.
    pub fn log_odds(&self, mut votes: Vec<f64>) -> Vec<f64> {
        let spare = 1.0 / (self.k * self.weights.len().max(1)) as f64;
        match self.weights.len() {
            0 => {}
            2 => votes
                .iter_mut()
                .for_each(|lead| *lead = ((1.0 + *lead + 2.0 * spare) / (1.0 - *lead + 2.0 * spare)).ln()),
            _ => votes.iter_mut().for_each(|share| *share = if *share > 0.0 { (*share / spare).ln_1p() } else { 0.0 }),
        }
        votes
    }

    pub fn poll(&self, neighbours: impl Iterator<Item = usize>, ballot: &mut Vec<f64>, predicted: &mut [f64]) {
        ballot.clear();
        ballot.resize(self.ballot_size(), 0.0);
        match &self.truth {
            Truth::Classes(classes) => neighbours.for_each(|row| ballot[classes[row] as usize] += 1.0),
            Truth::Numbers(numbers) => {
                neighbours.for_each(|row| (ballot[0], ballot[1]) = (ballot[0] + 1.0, ballot[1] + numbers[row]))
            }
        }
        self.decide(|place| ballot[place], predicted);
    }

    /// The prediction from each voter's distance; an infinite one bars the voter.
    pub fn predict(&self, distances: &[f32], scratch: &mut Scratch, predicted: &mut [f64]) {
        simd().nearest(distances, self.k, &mut scratch.nearest);
        self.poll(scratch.nearest.iter().map(|near| near.1 as usize), &mut scratch.ballot, predicted);
    }
}

#[derive(Default)]
pub struct Scratch {
    pub nearest: Vec<(f32, u32)>,
    pub ballot: Vec<f64>,
}

/// Predictions stored row by row, as the `[output][row]` that metrics read.
pub fn by_output<'a>(rows: impl Iterator<Item = &'a [f64]> + Clone, outputs: usize) -> Vec<f64> {
    let mut predicted = Vec::new();
    (0..outputs).for_each(|output| rows.clone().for_each(|row| predicted.push(row[output])));
    predicted
}
