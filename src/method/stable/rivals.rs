//! The chance that each feature has an effect of its own, and does not just stand in for a rival.
//!
//! The model is linear, with a normal prior on each effect and a geometric one on how many there are among all the
//! table's features. A Gibbs sampler holds the features in slots. Each step empties one slot and fills it again, with
//! any feature or none, by its probability given the others. So rivals trade places in one step.
//!
//! References: George and McCulloch (1997), "Approaches for Bayesian Variable Selection"; Wang et al. (2020), "A Simple
//! New Approach to Variable Selection in Regression", for the slots.

use super::linear::Linear;
use crate::control::Control;
use crate::criterion::Id;
use crate::kernel::simd;
use crate::prepare::encode::{cross, slices};
use crate::stats::random::seeded;
use crate::stats::{ranges, ratio_or_zero};
use anyhow::Result;
use faer::Mat;
use foldhash::HashMap;
use rand::RngExt;
use std::ops::Range;

/// The prior variance of an effect, per standard deviation of its column, is at least the noise's over this.
const RIDGE: f64 = 4.0;
/// The prior chance of one more effect, over that of the number so far.
const ONE_MORE: f64 = 0.7;
/// A chain takes about this many steps, and passes over its slots at least this often.
const STEPS: usize = 600;
const FEWEST_SWEEPS: usize = 10;
/// The slots beyond those of the features that a chain starts with.
const SPARE_SLOTS: usize = 8;

/// Some features, numbered by their place here.
pub struct Rivals {
    blocks: Vec<Range<usize>>,
    /// Of their columns and then the outputs, with the ridge on the columns' diagonal.
    gram: Mat<f64>,
    width: usize,
    ridge: f64,
    /// The first so many are in every model.
    n_kept: usize,
    /// The features of the whole table, and the rows' worth of evidence.
    n_features: usize,
    n_rows: f64,
    /// What each output counts for: under 1 where one follows from the others.
    output_weight: f64,
}

/// The least-squares fit of some features, as rows of a Cholesky factor that run over all the columns and outputs.
struct Factor<'r> {
    rivals: &'r Rivals,
    /// The fitted columns, and a row for each.
    columns: Vec<usize>,
    rows: Vec<Vec<f64>>,
}

impl Factor<'_> {
    /// What the fit leaves of one column's products with all the others.
    fn partial(&self, column: usize) -> Vec<f64> {
        let mut products = self.rivals.gram.col_as_slice(column).to_vec();
        self.rows.iter().for_each(|row| simd().add_scaled(&mut products, -row[column], row));
        products
    }

    fn entry(&self, a: usize, b: usize) -> f64 {
        self.rivals.gram[(a, b)] - self.rows.iter().map(|row| row[a] * row[b]).sum::<f64>()
    }

    fn add(&mut self, column: usize) {
        let mut row = self.partial(column);
        let scale = row[column].max(self.rivals.ridge).sqrt().recip();
        row.iter_mut().for_each(|cell| *cell *= scale);
        self.columns.push(column);
        self.rows.push(row);
    }

    /// Rotates the rows after `place` back into a triangle, which leaves the last one with the removed column's part.
    fn remove(&mut self, place: usize) {
        self.columns.remove(place);
        for at in place..self.columns.len() {
            let [upper, lower] = self.rows.get_disjoint_mut([at, at + 1]).expect("there is one more row than columns");
            let (a, b) = (upper[self.columns[at]], lower[self.columns[at]]);
            let (cosine, sine) = (a / a.hypot(b), b / a.hypot(b));
            for (upper, lower) in upper.iter_mut().zip(lower) {
                (*upper, *lower) = (cosine * *upper + sine * *lower, cosine * *lower - sine * *upper);
            }
        }
        self.rows.pop();
    }

    /// Becomes the fit of the kept features and `members`. Columns that are new to it come last, in their order.
    fn move_to(&mut self, members: &[usize]) {
        let features = (0..self.rivals.n_kept).chain(members.iter().copied());
        let wanted: Vec<usize> = features.flat_map(|feature| self.rivals.blocks[feature].clone()).collect();
        let mut is_wanted = vec![false; self.rivals.width];
        wanted.iter().for_each(|&column| is_wanted[column] = true);
        for place in (0..self.columns.len()).rev() {
            if !std::mem::take(&mut is_wanted[self.columns[place]]) {
                self.remove(place);
            }
        }
        wanted.into_iter().filter(|&column| is_wanted[column]).for_each(|column| self.add(column));
    }

    /// Writes what a block would explain of each output, whose `partials` are given. Returns the logarithm of its
    /// determinant over the prior's, which is the price of its freedom.
    fn try_block(&self, block: Range<usize>, partials: &[Vec<f64>], explained: &mut [f64]) -> f64 {
        explained.fill(0.0);
        let (mut ln_determinant, mut rows) = (0.0, Vec::<Vec<f64>>::new());
        for (at, column) in block.clone().enumerate() {
            let among = block.clone().map(|other| self.entry(column, other));
            let mut row: Vec<f64> = among.chain(partials.iter().map(|partial| partial[column])).collect();
            rows.iter().for_each(|earlier| simd().add_scaled(&mut row, -earlier[at], earlier));
            let pivot = row[at].max(self.rivals.ridge);
            row.iter_mut().for_each(|cell| *cell /= pivot.sqrt());
            explained.iter_mut().zip(&row[block.len()..]).for_each(|(explained, cell)| *explained += cell * cell);
            ln_determinant += (pivot / self.rivals.ridge).ln();
            rows.push(row);
        }
        ln_determinant
    }
}

impl Rivals {
    /// `evidence` is the share of the rows that count as independent.
    pub fn new(linear: &Linear, ids: &[Id], n_kept: usize, evidence: f64, output_weight: f64) -> Self {
        let columns = linear.x.columns_of(ids);
        let all = columns.iter().map(|&column| &linear.x.columns[column]).chain(&linear.y);
        let all: Vec<Vec<f64>> = all.map(|column| column.iter().copied().map(f64::from).collect()).collect();
        let mut gram = cross(&slices(&all), &slices(&all), 0..all[0].len()) * evidence;
        (0..columns.len()).for_each(|column| gram[(column, column)] += RIDGE);
        Self {
            blocks: ranges(ids.iter().map(|&id| linear.x.blocks[id].len())),
            gram,
            width: columns.len(),
            ridge: RIDGE,
            n_kept,
            n_features: linear.x.blocks.len() - n_kept,
            n_rows: evidence * all[0].len().saturating_sub(linear.n_fitted) as f64,
            output_weight,
        }
    }

    /// Widens the prior to the strongest column's effect, beside the noise that the `leading` features leave. Under a
    /// prior that is too narrow, a strong column would bring in its relatives to share the effect.
    pub fn widen_prior(&mut self, leading: &[usize]) {
        /// The noise is measured under the prior so far, so each round finds less of it.
        const ROUNDS: usize = 3;
        /// Any lower, and rounding would decide between columns that nearly repeat each other.
        const LEAST_RIDGE: f64 = 1e-3;
        for _ in 0..ROUNDS {
            let mut factor = self.empty_fit();
            factor.move_to(leading);
            let of_output = |output: usize| {
                let explained = |column: usize| self.gram[(column, output)].powi(2) / self.gram[(column, column)];
                let strongest = (0..self.width).map(explained).fold(0.0, f64::max);
                let noise = factor.entry(output, output).min(self.gram[(output, output)] - strongest);
                if strongest > 0.0 { noise / strongest } else { RIDGE }
            };
            let ridge = (self.width..self.gram.nrows()).map(of_output).fold(self.ridge, f64::min).max(LEAST_RIDGE);
            (0..self.width).for_each(|column| self.gram[(column, column)] += ridge - self.ridge);
            self.ridge = ridge;
        }
    }

    fn empty_fit(&self) -> Factor<'_> {
        Factor { rivals: self, columns: Vec::new(), rows: Vec::new() }
    }

    /// The chance of each feature to fill one of `n_empty` slots beside `members`. The rest is that of none.
    fn chances(&self, factor: &mut Factor, members: &[usize], n_empty: usize) -> Vec<f64> {
        factor.move_to(members);
        let partials: Vec<Vec<f64>> = (self.width..self.gram.nrows()).map(|output| factor.partial(output)).collect();
        let mut pivots: Vec<f64> = (0..self.width).map(|column| self.gram[(column, column)]).collect();
        for row in &factor.rows {
            pivots.iter_mut().zip(row).for_each(|(pivot, cell)| *pivot -= cell * cell);
        }
        let others = (self.n_features - members.len()).max(1);
        let ln_prior = (ONE_MORE * (members.len() + 1) as f64 / (others * n_empty) as f64).ln();
        let mut explained = vec![0.0; partials.len()];
        let ln_odds = |(feature, block): (usize, &Range<usize>)| {
            if feature < self.n_kept || members.contains(&feature) {
                return f64::NEG_INFINITY;
            }
            // One column is the usual case, and is many times faster by itself.
            let price = if block.len() == 1 {
                let pivot = pivots[block.start].max(self.ridge);
                explained
                    .iter_mut()
                    .zip(&partials)
                    .for_each(|(own, partial)| *own = partial[block.start].powi(2) / pivot);
                (pivot / self.ridge).ln()
            } else {
                factor.try_block(block.clone(), &partials, &mut explained)
            };
            let of_output = |(output, (partial, explained)): (usize, (&Vec<f64>, &f64))| {
                let left = 1.0 - ratio_or_zero(*explained, partial[self.width + output]);
                -self.n_rows * left.max(f64::EPSILON).ln() - price
            };
            ln_prior
                + 0.5 * self.output_weight * partials.iter().zip(&explained).enumerate().map(of_output).sum::<f64>()
        };
        let mut odds: Vec<f64> = self.blocks.iter().enumerate().map(ln_odds).collect();
        let top = odds.iter().copied().fold(0.0, f64::max);
        odds.iter_mut().for_each(|odds| *odds = (*odds - top).exp());
        let total = odds.iter().sum::<f64>() + (-top).exp();
        odds.into_iter().map(|odds| odds / total).collect()
    }

    /// Each feature's chance of an effect, by one chain from the features in `start`.
    pub fn sample(&self, start: &[usize], seed: u64, chain: u64, control: &Control) -> Result<Vec<f64>> {
        let mut slots: Vec<Option<usize>> = start.iter().copied().map(Some).chain([None; SPARE_SLOTS]).collect();
        let n_sweeps = (STEPS / slots.len()).max(FEWEST_SWEEPS);
        let (n_warming, mut random) = (n_sweeps / 4, seeded(seed, chain));
        let (mut known, mut totals) = (HashMap::<Vec<usize>, Vec<f64>>::default(), vec![0.0; self.blocks.len()]);
        let mut factor = self.empty_fit();
        for sweep in 0..n_sweeps {
            control.check()?;
            for slot in 0..slots.len() {
                slots[slot] = None;
                let mut members: Vec<usize> = slots.iter().flatten().copied().collect();
                members.sort_unstable();
                let n_empty = slots.len() - members.len();
                let chances =
                    known.entry(members).or_insert_with_key(|members| self.chances(&mut factor, members, n_empty));
                let mut left: f64 = random.random();
                slots[slot] = chances.iter().position(|chance| {
                    left -= chance;
                    left < 0.0
                });
                // The chances are averaged and not the draws, which is far steadier.
                if sweep >= n_warming {
                    simd().add_scaled(&mut totals, 1.0 / (n_sweeps - n_warming) as f64, chances);
                }
            }
        }
        Ok(totals)
    }

    /// The effects of the kept features and then of `members`, fitted together, as `[output][column]`.
    pub fn effects(&self, members: &[usize]) -> Vec<Vec<f64>> {
        let mut factor = self.empty_fit();
        factor.move_to(members);
        let Factor { columns, rows, .. } = factor;
        let solve = |output: usize| {
            let mut effects = vec![0.0; columns.len()];
            for (at, row) in rows.iter().enumerate().rev() {
                let later: f64 = (at + 1..columns.len()).map(|other| row[columns[other]] * effects[other]).sum();
                effects[at] = ratio_or_zero(row[output] - later, row[columns[at]]);
            }
            effects
        };
        (self.width..self.gram.nrows()).map(solve).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::prepare::encode::Matrix;
    use faer::linalg::solvers::Solve;

    #[test]
    fn the_sampler_agrees_with_a_sum_over_every_model() {
        const ROWS: usize = 40;
        let mut random = seeded(0, 0);
        let mut draw = || (0..ROWS).map(|_| 3.0 * (random.random::<f32>() - 0.5)).collect::<Vec<f32>>();
        let mix =
            |a: &[f32], share: f32, b: Vec<f32>| a.iter().zip(b).map(|(a, b)| share * a + b).collect::<Vec<f32>>();
        let shared = draw();
        let mut blocks: Vec<Vec<Vec<f32>>> = (0..4).map(|_| vec![mix(&shared, 1.0, draw())]).collect();
        blocks.push(vec![mix(&shared, 1.0, draw()), draw()]);
        let linear = Linear { x: Matrix::of_blocks(blocks), y: vec![mix(&shared, 0.8, draw())], n_fitted: 0 };

        let y = Mat::from_fn(ROWS, 1, |row, _| f64::from(linear.y[0][row]));
        let (mut total, mut exact) = (0.0, [0.0; 5]);
        for model in 0..32 {
            let members: Vec<usize> = (0..5).filter(|feature| model >> feature & 1 == 1).collect();
            let columns = linear.x.columns_of(&members);
            let x = Mat::from_fn(ROWS, columns.len(), |row, at| f64::from(linear.x.columns[columns[at]][row]));
            // The covariance of y, in units of the noise's variance.
            let covariance = Mat::<f64>::identity(ROWS, ROWS) + &x * x.transpose() / RIDGE;
            let squares = (y.transpose() * covariance.partial_piv_lu().solve(&y))[(0, 0)];
            let prior: f64 = (0..members.len()).map(|size| ONE_MORE * (size + 1) as f64 / (5 - size) as f64).product();
            let weight = prior / covariance.determinant().sqrt() * squares.powf(-(ROWS as f64) / 2.0);
            total += weight;
            members.iter().for_each(|&feature| exact[feature] += weight);
        }
        let rivals = Rivals::new(&linear, &[0, 1, 2, 3, 4], 0, 1.0, 1.0);
        let chains: Vec<Vec<f64>> =
            (0..40).map(|chain| rivals.sample(&[], 0, chain, &Control::default()).unwrap()).collect();
        for (feature, exact) in exact.into_iter().enumerate() {
            let sampled = crate::stats::mean(chains.iter().map(|chain| chain[feature]));
            // 1,800 sweeps leave a standard error of about 0.01.
            assert!((sampled - exact / total).abs() < 0.04, "{sampled} against {}", exact / total);
        }
    }
}
