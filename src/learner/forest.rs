//! A seeded random forest on binned columns. No tree is stored: its out-of-bag rows go down it while it grows.
//!
//! A split's importance is how well the difference that it found in the bag holds on those rows. A column
//! of noise therefore scores 0 on average, however many levels it has to split on.

use super::tree::{Column, Derivatives, Gradients, Growth, LeafSums, RowSet, Tree, number_labels};
use crate::control::Control;
use crate::kernel::TREE_LEVELS;
use crate::prepare::folds::Folds;
use crate::prepare::{Split, Variable, View};
use crate::stats::metric::Truth;
use crate::stats::random::derive;
use crate::stats::{gather, ratio_or_zero};
use anyhow::Result;
use rayon::prelude::*;

const BINS: usize = 24;
/// The share of the rows that a bootstrap sample holds, 1 - 1/e.
const IN_BAG: f64 = 0.632;
/// A leaf with under one in this many of the bag's rows is not split. A tree's 256 leaves then cover them all.
const SMALLEST_SPLIT: usize = 200;

/// The rows to grow forests on, in seeded order.
pub struct TrainingSet {
    /// The view's row at each place.
    order: Vec<u32>,
    pub truth: Truth,
    /// Of the squared error at 0, so that a leaf's Newton step is its mean. A class is 1 in its own output, or
    /// for two classes ±1 in the only one.
    derivatives: Derivatives,
    units: Vec<u32>,
    /// Each row's period, where trees must learn from the past only.
    periods: Option<Vec<u32>>,
    control: Control,
}

pub struct Forest {
    /// For each column, as a share of the target's variance.
    pub importance: Vec<f64>,
    /// `[output][row]`, summed over the trees for which the row was out of the bag.
    sums: Vec<f64>,
    /// For each row, the number of those trees.
    votes: Vec<u32>,
}

impl Forest {
    fn add(&mut self, other: &Self) {
        self.importance.iter_mut().zip(&other.importance).for_each(|(total, more)| *total += more);
        self.sums.iter_mut().zip(&other.sums).for_each(|(total, more)| *total += more);
        self.votes.iter_mut().zip(&other.votes).for_each(|(total, more)| *total += more);
    }
}

impl TrainingSet {
    /// With `balanced`, every class weighs the same.
    pub fn new(view: &View, truth: &Truth, balanced: bool) -> Result<Self> {
        let order = view.seeded_order()?;
        let (truth, sizes, n_rows) = (truth.take(&order), view.target.class_sizes(), order.len());
        let outputs = view.target.outputs();
        let mut derivatives = Derivatives::zeros(outputs, n_rows);
        let mut weights = vec![1.0; n_rows];
        for (row, weight) in weights.iter_mut().enumerate() {
            let (output, value) = match &truth {
                Truth::Numbers(numbers) => (0, numbers[row] as f32),
                Truth::Classes(classes) => {
                    let class = classes[row] as usize;
                    if balanced {
                        *weight = n_rows as f32 / (sizes.len() as f32 * sizes[class] as f32);
                    }
                    if outputs == 1 { (0, 2.0 * class as f32 - 1.0) } else { (class, 1.0) }
                }
            };
            derivatives.gradients[output * n_rows + row] = -*weight * value;
        }
        derivatives.hessians = weights.repeat(outputs);
        let parts = || anyhow::Ok(gather(&Folds::new(view, 0)?.part_of_rows(), &order));
        let (units, periods) = match view.data.split {
            Split::Time(_) => (gather(&view.units()?, &order), Some(parts()?)),
            Split::Given(_) => (parts()?, None),
            Split::Random | Split::Groups(_) => (gather(&view.units()?, &order), None),
        };
        Ok(Self { order, truth, derivatives, units, periods, control: view.control.clone() })
    }

    pub fn columns(&self, parts: &[Variable]) -> Vec<Column> {
        let column = |part: &Variable| match part.take(&self.order) {
            Variable { values, levels: 0 } => Column::of_numbers(&values, BINS),
            labels => Column::of_labels(&number_labels(&labels), TREE_LEVELS - 1),
        };
        parts.iter().map(column).collect()
    }

    /// Enough that each column is tried near the root many times. Small tables need more, and their trees are cheap.
    pub fn enough_trees(&self, n_columns: usize) -> usize {
        let per_root = if self.order.len() < 500 { 16.0 } else { 8.0 };
        ((per_root * (n_columns as f64).sqrt()) as usize).clamp(32, (2_000_000 / self.order.len()).clamp(100, 1000))
    }

    pub fn grow(&self, columns: &[&Column], n_trees: usize, seed: u64) -> Result<Forest> {
        const BATCH: usize = 8;
        let empty = || Forest {
            importance: vec![0.0; columns.len()],
            sums: vec![0.0; self.derivatives.gradients.len()],
            votes: vec![0; self.order.len()],
        };
        let batch = |first: usize| {
            let (mut forest, gradients) = (empty(), Gradients::new(&self.derivatives, derive(seed, first as u64)));
            for tree in first..n_trees.min(first + BATCH) {
                self.control.check()?;
                self.add_tree(columns, &gradients, derive(seed, tree as u64), &mut forest);
            }
            anyhow::Ok(forest)
        };
        let mut forest = empty();
        // Added up in order, so that the number of threads cannot change a sum.
        for firsts in (0..n_trees).step_by(BATCH).collect::<Vec<_>>().chunks(4 * rayon::current_num_threads()) {
            for grown in firsts.par_iter().map(|&first| batch(first)).collect::<Result<Vec<Forest>>>()? {
                forest.add(&grown);
            }
        }
        forest.importance.iter_mut().for_each(|total| *total /= n_trees as f64);
        Ok(forest)
    }

    /// The rows that some tree left out, and their predictions as `[output][row]`.
    pub fn out_of_bag(&self, forest: &Forest) -> (Truth, Vec<f64>) {
        let n_rows = self.order.len();
        let rows: Vec<u32> = (0..n_rows as u32).filter(|&row| forest.votes[row as usize] > 0).collect();
        let mut predicted = Vec::new();
        for sums in forest.sums.chunks(n_rows) {
            predicted.extend(rows.iter().map(|&row| sums[row as usize] / f64::from(forest.votes[row as usize])));
        }
        (self.truth.take(&rows), predicted)
    }

    /// The rows that one tree learns from, and those that it predicts.
    fn draw_rows(&self, seed: u64) -> (RowSet, RowSet) {
        let is_drawn = |&unit: &u32| derive(seed, unit.into()) < (IN_BAG * u64::MAX as f64) as u64;
        let drawn: Vec<bool> = self.units.iter().map(is_drawn).collect();
        let Some(periods) = &self.periods else {
            return (RowSet::of(drawn.iter().copied()), RowSet::of(drawn.iter().map(|is_drawn| !is_drawn)));
        };
        let now = 1 + (seed % u64::from(periods.iter().copied().max().unwrap_or(1).max(1))) as u32;
        let bag = RowSet::of(drawn.iter().zip(periods).map(|(&is_drawn, &period)| is_drawn && period < now));
        (bag, RowSet::of(periods.iter().map(|&period| period == now)))
    }

    fn add_tree(&self, columns: &[&Column], gradients: &Gradients, seed: u64, forest: &mut Forest) {
        let (n_rows, (bag, out_of_bag)) = (self.order.len(), self.draw_rows(seed));
        // Breiman's defaults: √p columns for classes, and for numbers larger leaves and more columns.
        let (root, is_numeric) =
            ((columns.len() as f64).sqrt().ceil() as usize, matches!(self.truth, Truth::Numbers(_)));
        let n_tried = if is_numeric { root.max((columns.len() / 3).min(2 * root)) } else { root };
        let (bag_rows, out_rows): (Vec<u32>, Vec<u32>) = (bag.rows(), out_of_bag.rows());
        let growth = Growth {
            most_leaves: 256,
            // Balanced weights make a common class's rows light, so one row may be much less than the average.
            least_rows: 0.0,
            least_rows_to_split: (bag_rows.len() / SMALLEST_SPLIT).clamp(if is_numeric { 5 } else { 2 }, 40) as f32,
            ridge_rows: 0.0,
            least_gain: 0.0,
            discounts_labels: false,
            opening: None,
            draw: Some((n_tried.max(1), seed)),
        };
        let tree = Tree::grow(columns, n_rows, gradients, &bag, growth);
        let mean = |[gradient, weight]: [f32; 2]| if weight > 0.0 { -gradient / weight } else { 0.0 };
        let [in_bag, held_out] = [&bag_rows, &out_rows].map(|rows| {
            LeafSums::of_rows(&tree, &self.derivatives, rows.iter().map(|&row| (row as usize, row as usize)))
        });
        for (leaves, sums) in in_bag.by_output().zip(forest.sums.chunks_mut(n_rows)) {
            let means: Vec<f64> = leaves.iter().map(|&leaf| mean(leaf).into()).collect();
            out_rows.iter().for_each(|&row| sums[row as usize] += means[tree.leaves[row as usize] as usize]);
        }
        out_rows.iter().for_each(|&row| forest.votes[row as usize] += 1);
        let out_weight = out_rows.iter().map(|&row| f64::from(self.derivatives.hessians[row as usize])).sum();
        in_bag.credit_splits(held_out, &tree, mean, |column, worth| {
            forest.importance[column] += ratio_or_zero(worth, out_weight)
        });
    }
}
