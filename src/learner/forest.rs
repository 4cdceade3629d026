//! A seeded random forest on binned columns. No tree is stored: its out-of-bag rows go down it while it grows.
//!
//! A split's importance is how well the difference that it found in the bag holds on those rows. A column
//! of noise therefore scores 0 on average, however many levels it has to split on.

use crate::control::Control;
use crate::prepare::bins::{Bins, Codes};
use crate::prepare::folds::Folds;
use crate::prepare::{Split, Variable, View};
use crate::stats::metric::Truth;
use crate::stats::random::{Random, derive, seeded};
use crate::stats::{gather, ratio_or_zero};
use anyhow::Result;
use rand::RngExt;
use rayon::prelude::*;

/// A set of levels is one word.
const LEVELS: usize = 64;
const BINS: usize = 24;
const IN_BAG: f64 = 0.632;

#[derive(Clone)]
pub struct Predictor {
    pub codes: Vec<u8>,
    nominal: bool,
}

impl Predictor {
    pub fn with_codes(&self, codes: Vec<u8>) -> Self {
        Self { codes, nominal: self.nominal }
    }
}

/// A row as the trees see it: its weight, and that times its target, which adds to one output.
#[derive(Clone, Copy)]
struct Example {
    row: u32,
    output: u32,
    weight: f32,
    amount: f32,
}

/// The rows to grow forests on, in seeded order.
pub struct Grove {
    /// The view's row at each place.
    pub order: Vec<u32>,
    pub truth: Truth,
    examples: Vec<Example>,
    outputs: usize,
    units: Vec<u32>,
    /// Each row's period, where trees must learn from the past only.
    periods: Option<Vec<u32>>,
    control: Control,
}

pub struct Forest {
    /// For each predictor, as a share of the target's variance.
    pub importance: Vec<f64>,
    /// `[output][row]`, summed over the trees for which the row was out of the bag; then the numbers of those trees.
    sums: Vec<f64>,
}

impl Grove {
    /// With `balanced`, every class weighs the same.
    pub fn new(view: &View, truth: &Truth, balanced: bool) -> Result<Self> {
        let keys = view.keys()?;
        let mut order: Vec<u32> = (0..keys.len() as u32).collect();
        order.sort_unstable_by_key(|&row| keys[row as usize]);
        let (truth, sizes) = (truth.take(&order), view.target.class_sizes());
        let outputs = view.target.outputs();
        let example = |row: u32| match &truth {
            Truth::Numbers(numbers) => Example { row, output: 0, weight: 1.0, amount: numbers[row as usize] as f32 },
            Truth::Classes(classes) => {
                let class = classes[row as usize];
                let weight = if balanced {
                    order.len() as f32 / (sizes.len() as u32 * sizes[class as usize]) as f32
                } else {
                    1.0
                };
                if outputs == 1 {
                    Example { row, output: 0, weight, amount: weight * (2.0 * class as f32 - 1.0) }
                } else {
                    Example { row, output: class, weight, amount: weight }
                }
            }
        };
        let examples = (0..order.len() as u32).map(example).collect();
        let parts = || anyhow::Ok(gather(&Folds::new(view, 0)?.part_of_rows(), &order));
        let (units, periods) = match view.data.split {
            Split::Time(_) => (gather(&view.units()?, &order), Some(parts()?)),
            Split::Given(_) => (parts()?, None),
            Split::Random | Split::Groups(_) => (gather(&view.units()?, &order), None),
        };
        Ok(Self { order, truth, examples, outputs, units, periods, control: view.control.clone() })
    }

    pub fn predictors(&self, parts: &[Variable]) -> Vec<Predictor> {
        let n_rows = self.order.len();
        let predictor = |part: &Variable| {
            let mut part = part.take(&self.order);
            if part.levels == 0 {
                return Predictor {
                    codes: Bins::quantiles(&part.values, std::slice::from_ref(&(0..n_rows)), BINS, BINS)
                        .apply(&part.values)
                        .codes,
                    nominal: false,
                };
            }
            // Labels are numbered as they first appear, so that their spelling breaks no tie.
            let mut numbers = indexmap::IndexSet::<u64, foldhash::fast::RandomState>::default();
            part.values
                .iter_mut()
                .filter(|value| !value.is_nan())
                .for_each(|value| *value = numbers.insert_full(value.to_bits()).0 as f64);
            let Codes { codes, levels } = Codes::of_labels(&part, LEVELS - 1, 2);
            Predictor { codes, nominal: levels > 2 }
        };
        parts.iter().map(predictor).collect()
    }

    /// Enough that each predictor is tried near the root many times. Small tables need more, and their trees are cheap.
    pub fn enough_trees(&self, n_predictors: usize) -> usize {
        let per_root = if self.examples.len() < 500 { 16.0 } else { 8.0 };
        ((per_root * (n_predictors as f64).sqrt()) as usize)
            .clamp(32, (2_000_000 / self.examples.len()).clamp(100, 1000))
    }

    pub fn grow(&self, predictors: &[&Predictor], n_trees: usize, seed: u64) -> Result<Forest> {
        const BATCH: usize = 8;
        let empty = || Forest {
            importance: vec![0.0; predictors.len()],
            sums: vec![0.0; (self.outputs + 1) * self.examples.len()],
        };
        let batch = |first: usize| {
            let mut forest = empty();
            for tree in first..n_trees.min(first + BATCH) {
                self.control.check()?;
                self.grow_tree(predictors, derive(seed, tree as u64), &mut forest);
            }
            anyhow::Ok(forest)
        };
        let mut forest = empty();
        // Added up in order, so that the number of threads cannot change a sum.
        for firsts in (0..n_trees).step_by(BATCH).collect::<Vec<_>>().chunks(4 * rayon::current_num_threads()) {
            for grown in firsts.par_iter().map(|&first| batch(first)).collect::<Result<Vec<Forest>>>()? {
                forest
                    .importance
                    .iter_mut()
                    .zip(grown.importance)
                    .for_each(|(total, more)| *total += more / n_trees as f64);
                forest.sums.iter_mut().zip(grown.sums).for_each(|(total, more)| *total += more);
            }
        }
        Ok(forest)
    }

    /// The rows that some tree left out, and their predictions as `[output][row]`.
    pub fn out_of_bag(&self, forest: &Forest) -> (Truth, Vec<f64>) {
        let n_rows = self.examples.len();
        let (sums, votes) = forest.sums.split_at(self.outputs * n_rows);
        let rows: Vec<u32> = (0..n_rows as u32).filter(|&row| votes[row as usize] > 0.0).collect();
        let predicted = sums
            .chunks(n_rows)
            .flat_map(|sums| rows.iter().map(|&row| sums[row as usize] / votes[row as usize]))
            .collect();
        (self.truth.take(&rows), predicted)
    }

    fn grow_tree(&self, predictors: &[&Predictor], seed: u64, forest: &mut Forest) {
        let is_drawn = |example: &Example| {
            (derive(seed, self.units[example.row as usize].into()) as f64) < IN_BAG * u64::MAX as f64
        };
        let (mut bag, mut out): (Vec<Example>, Vec<Example>) =
            self.examples.iter().partition(|example| is_drawn(example));
        if let Some(periods) = &self.periods {
            let now = 1 + (seed % u64::from(periods.iter().copied().max().unwrap_or(1))) as u32;
            bag.retain(|example| periods[example.row as usize] < now);
            out = self.examples.iter().filter(|example| periods[example.row as usize] == now).copied().collect();
        }
        let root = (predictors.len() as f64).sqrt().ceil() as usize;
        let is_numeric = matches!(self.truth, Truth::Numbers(_));
        let mut tree = Tree {
            predictors,
            outputs: self.outputs,
            n_rows: self.examples.len(),
            tries: if is_numeric { root.max((predictors.len() / 3).min(2 * root)) } else { root },
            least: (bag.len() / 200).clamp(if is_numeric { 5 } else { 2 }, 40),
            scale: ratio_or_zero(1.0, out.iter().map(|example| f64::from(example.weight)).sum()),
            deck: (0..predictors.len()).collect(),
            random: seeded(seed, 0),
            weights: [0.0; LEVELS],
            amounts: vec![0.0; LEVELS * self.outputs],
            forest,
        };
        let mut pending = vec![(bag.as_mut_slice(), out.as_mut_slice())];
        while let Some((bag, out)) = pending.pop() {
            pending.extend(tree.split(bag, out).into_iter().flatten().filter(|(_, out)| !out.is_empty()));
        }
    }
}

struct Tree<'a> {
    predictors: &'a [&'a Predictor],
    outputs: usize,
    n_rows: usize,
    /// How many predictors a node tries, and the fewest rows that it splits.
    tries: usize,
    least: usize,
    scale: f64,
    deck: Vec<usize>,
    random: Random,
    /// A histogram by level, which is all zeros between uses.
    weights: [f32; LEVELS],
    amounts: Vec<f32>,
    forest: &'a mut Forest,
}

type Node<'a> = (&'a mut [Example], &'a mut [Example]);

impl Tree<'_> {
    /// The total weight, and the total of each output.
    fn totals(&self, examples: &[Example]) -> (f32, Vec<f32>) {
        let mut amounts = vec![0.0; self.outputs];
        examples.iter().for_each(|example| amounts[example.output as usize] += example.amount);
        (examples.iter().map(|example| example.weight).sum(), amounts)
    }

    /// Splits a node in two, or makes it a leaf.
    fn split<'a>(&mut self, bag: &'a mut [Example], out: &'a mut [Example]) -> Option<[Node<'a>; 2]> {
        let (weight, amounts) = self.totals(bag);
        let is_pure = bag.iter().all(|example| example.output == bag[0].output && example.amount == bag[0].amount);
        let mut best = (f32::NEG_INFINITY, 0, 0);
        let mut left = vec![0.0; self.outputs];
        // A few more are tried while all so far were constant in the node.
        let most_tries = if bag.len() < self.least || is_pure { 0 } else { self.deck.len().min(4 * self.tries) };
        for tried in 0..most_tries {
            if tried >= self.tries && best.0 > f32::NEG_INFINITY {
                break;
            }
            let drawn = self.random.random_range(tried as u32..self.deck.len() as u32);
            self.deck.swap(tried, drawn as usize);
            let (gain, levels) = self.best_cut(self.predictors[self.deck[tried]], bag, weight, &amounts, &mut left);
            if gain > best.0 {
                best = (gain, self.deck[tried], levels);
            }
        }
        let mean = |amounts: &[f32], weight: f32, output: usize| ratio_or_zero(amounts[output].into(), weight.into());
        if best.0 == f32::NEG_INFINITY {
            for example in out.iter() {
                (0..self.outputs).for_each(|output| {
                    self.forest.sums[output * self.n_rows + example.row as usize] += mean(&amounts, weight, output)
                });
                self.forest.sums[self.outputs * self.n_rows + example.row as usize] += 1.0;
            }
            return None;
        }
        let (_, predictor, levels) = best;
        let [bags, outs] = [bag, out].map(|examples| divide(examples, &self.predictors[predictor].codes, levels));
        for (bag, out) in bags.iter().zip(&outs) {
            let ((bag_weight, bag_amounts), (out_weight, out_amounts)) = (self.totals(bag), self.totals(out));
            let held = |output| {
                (mean(&bag_amounts, bag_weight, output) - mean(&amounts, weight, output))
                    * (f64::from(out_amounts[output]) - f64::from(out_weight) * mean(&amounts, weight, output))
            };
            self.forest.importance[predictor] += self.scale * (0..self.outputs).map(held).sum::<f64>();
        }
        let ([left_bag, right_bag], [left_out, right_out]) = (bags, outs);
        Some([(left_bag, left_out), (right_bag, right_out)])
    }

    /// The most that one cut of a predictor lowers the squared error, up to a constant, and the levels left of it.
    fn best_cut(
        &mut self,
        predictor: &Predictor,
        bag: &[Example],
        weight: f32,
        amounts: &[f32],
        left: &mut [f32],
    ) -> (f32, u64) {
        let outputs = self.outputs;
        let mut present = 0u64;
        for example in bag {
            let level = predictor.codes[example.row as usize] as usize % LEVELS;
            present |= 1 << level;
            self.weights[level] += example.weight;
            self.amounts[level * outputs + example.output as usize] += example.amount;
        }
        let (mut levels, n_levels) = ([0u8; LEVELS], present.count_ones() as usize);
        for level in &mut levels[..n_levels] {
            *level = present.trailing_zeros() as u8;
            present &= present - 1;
        }
        if predictor.nominal {
            // Ordered by the mean of one output, which finds the best of all subsets for two classes or a number.
            let drawn = bag[self.random.random_range(0..bag.len() as u32) as usize];
            let mean = |level: &u8| {
                drawn.amount.signum() * self.amounts[*level as usize * outputs + drawn.output as usize]
                    / self.weights[*level as usize]
                    + 0.0
            };
            levels[..n_levels].sort_by(|a, b| mean(a).total_cmp(&mean(b)));
        }
        left.fill(0.0);
        let (mut best, mut chosen, mut left_weight) = ((f32::NEG_INFINITY, 0), 0u64, 0.0);
        for (at, &level) in levels[..n_levels].iter().enumerate() {
            left_weight += std::mem::take(&mut self.weights[level as usize % LEVELS]);
            let (mut left_squares, mut right_squares) = (0.0, 0.0);
            for ((left, more), total) in left.iter_mut().zip(&mut self.amounts[level as usize * outputs..]).zip(amounts)
            {
                *left += std::mem::take(more);
                left_squares += *left * *left;
                right_squares += (total - *left) * (total - *left);
            }
            chosen |= if predictor.nominal { 1 << level } else { (1u64 << level).wrapping_mul(2).wrapping_sub(1) };
            let gain = left_squares / left_weight + right_squares / (weight - left_weight);
            best = std::hint::select_unpredictable(at + 1 < n_levels && gain > best.0, (gain, chosen), best);
        }
        best
    }
}

/// Moves the examples at one of `levels` to the front.
fn divide<'a>(examples: &'a mut [Example], codes: &[u8], levels: u64) -> [&'a mut [Example]; 2] {
    let mut n_left = 0;
    for at in 0..examples.len() {
        let goes_left = levels >> (codes[examples[at].row as usize] % LEVELS as u8) & 1;
        examples.swap(n_left, at);
        n_left += goes_left as usize;
    }
    let (left, right) = examples.split_at_mut(n_left);
    [left, right]
}
