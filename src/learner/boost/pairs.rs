//! Finds two features that matter together, even where neither shows anything alone.
//!
//! Each feature is cut in half and each residual to its sign, so a pair's 2 × 2 × 2 table takes two bit counts for
//! each 64 rows. The statistic is the squared interaction contrast of the four cells, over its variance.

use super::screen::Residuals;
use crate::kernel::{Sums, simd};
use crate::learner::tree::{Gradients, RowSet, luckiest_of};
use rayon::prelude::*;

/// The most words that are counted: about 10 ms of work.
const MOST_WORDS: usize = 10_000_000;
/// What a pair costs beside its words, in words.
const WORDS_PER_PAIR: usize = 8;
/// The luckiest pair of noise passes its expected statistic by this much in under one table of twenty.
const MARGIN: f32 = 4.0;

struct Pair {
    features: [usize; 2],
    chi_square: f32,
}

/// Some rows, and how many of them have a positive residual.
#[derive(Clone, Copy)]
struct Cell {
    rows: f32,
    positive: f32,
}

impl Cell {
    fn of([rows, positive]: [u32; 2]) -> Self {
        Self { rows: rows as f32, positive: positive as f32 }
    }

    fn without(self, part: Self) -> Self {
        Self { rows: self.rows - part.rows, positive: self.positive - part.positive }
    }
}

impl Residuals<'_> {
    /// The pair of `features` that interacts most, if chance would rarely give so much. Of very many features it
    /// tries only the first.
    pub fn best_pair(&self, features: &[usize]) -> Option<[usize; 2]> {
        let n_words = self.booster.rows.len().div_ceil(64);
        let features = &features[..features.len().min((2 * MOST_WORDS / (n_words + WORDS_PER_PAIR)).isqrt())];
        let least = luckiest_of(features.len() * features.len().saturating_sub(1) / 2) + MARGIN;
        // The statistic is at most the number of rows, and reaches half of it only where a pair tells nearly all.
        if (self.places.len() as f32) < 2.0 * least {
            return None;
        }
        let signs = match &self.gradients {
            Gradients::One(packed) => signs(&packed.of_rows),
            Gradients::Several(packed) => signs(&packed.of_rows),
        };
        let mut is_in = vec![false; self.booster.rows.len()];
        self.places.iter().for_each(|&place| is_in[place as usize] = true);
        let inside = RowSet::of(is_in.into_iter()).0;
        let lower_half = |&feature: &usize| {
            let column = &self.booster.features[feature].parts[0].column;
            let end = column.lower_half.count_ones() as u8;
            RowSet::of(column.codes.iter().map(|&code| code < end)).0.into_iter().zip(&inside).map(|(a, b)| a & b)
        };
        let halves: Vec<u64> = features.par_iter().flat_map_iter(lower_half).collect();
        let all = Cell::of(simd().shared_and_marked(&inside, &signs, &inside)[0]);
        let alone: Vec<Cell> = simd().shared_and_marked(&inside, &signs, &halves).into_iter().map(Cell::of).collect();
        let best_partner = |first: usize| {
            let (earlier, own) = halves[..(first + 1) * n_words].split_at(first * n_words);
            let pair = |(second, both): (usize, [u32; 2])| Pair {
                features: [features[second], features[first]],
                chi_square: interaction(all, alone[first], alone[second], Cell::of(both)),
            };
            simd().shared_and_marked(own, &signs, earlier).into_iter().enumerate().map(pair).reduce(stronger)
        };
        let best = (1..features.len()).into_par_iter().filter_map(best_partner).reduce_with(stronger)?;
        (best.chi_square > least).then_some(best.features)
    }
}

fn signs<const N: usize>(of_rows: &[Sums<N>]) -> Vec<u64> {
    RowSet::of(of_rows.iter().map(|sums| sums.gradient(0) > 0.0)).0
}

fn stronger(first: Pair, second: Pair) -> Pair {
    if second.chi_square > first.chi_square { second } else { first }
}

fn interaction(all: Cell, first: Cell, second: Cell, both: Cell) -> f32 {
    /// Fewer rows than this in a cell are too few for the normal approximation.
    const FEWEST_ROWS: f32 = 5.0;
    let only_second = second.without(both);
    let cells = [both, first.without(both), only_second, all.without(first).without(only_second)];
    if cells.iter().any(|cell| cell.rows < FEWEST_ROWS) {
        return 0.0;
    }
    let weights = cells.map(|cell| cell.rows.recip());
    let shares: [f32; 4] = std::array::from_fn(|at| cells[at].positive * weights[at]);
    let variance = all.positive * (all.rows - all.positive) / all.rows.powi(2) * weights.iter().sum::<f32>();
    (shares[0] - shares[1] - shares[2] + shares[3]).powi(2) / variance.max(f32::MIN_POSITIVE)
}
