//! Grows one tree, best split first. No tree is stored: the rows to predict go down it while it grows.

use super::column::{Column, Levels, levels_up_to};
use super::gradients::{Gradients, Packed, luckiest_of};
use crate::kernel::{Penalty, Sums, simd};
use crate::stats::random::derive;

/// Some rows as bits, 64 to a word.
#[derive(Clone)]
pub struct RowSet(pub Vec<u64>);

impl RowSet {
    pub fn of(is_in: impl Iterator<Item = bool>) -> Self {
        // The plane of level 0.
        let levels: Vec<u8> = is_in.map(|is_in| u8::from(!is_in)).collect();
        Self(simd().planes(&levels, 2, std::slice::from_ref(&(0..levels.len()))))
    }

    /// The rows' numbers, rising.
    pub fn rows(&self) -> Vec<u32> {
        let n_places = 64 * self.0.len();
        simd().rows_in_leaf(&vec![0; n_places], 0, &self.0, &mut vec![0; n_places]).to_vec()
    }
}

/// How far a tree grows. Sizes are in rows of average hessian, and gains in chi-squares on one degree of freedom.
#[derive(Clone, Copy)]
pub struct Growth {
    /// At most 256, since a leaf's number is a byte.
    pub most_leaves: usize,
    /// In a leaf, and in one that is split further.
    pub least_rows: f32,
    pub least_rows_to_split: f32,
    /// How many rows with no gradient are added to each side of a split.
    pub ridge_rows: f32,
    pub least_gain: f32,
    /// Whether a split of labels into two sets must first make up for what so free a choice gains by chance.
    pub discounts_labels: bool,
    /// A column to halve the rows by where no first split beats chance. Columns that matter only together need that.
    pub opening: Option<usize>,
    /// How many columns each node draws, and the seed. Otherwise it tries all.
    pub draw: Option<(usize, u64)>,
}

/// Some rows of leaf `from` became a new leaf, whose number is one more than the split's.
#[derive(Clone, Copy)]
pub(super) struct Split {
    pub from: usize,
    pub column: usize,
}

pub struct Tree {
    /// Each row's leaf.
    pub leaves: Vec<u8>,
    pub(super) splits: Vec<Split>,
    /// Where there is one output, each leaf's gradient and hessian.
    pub(super) totals: Option<Vec<[f32; 2]>>,
}

impl Tree {
    /// Splits are chosen on the `training` rows, which `gradients` must cover, and all `n_rows` get a leaf.
    pub fn grow(columns: &[&Column], n_rows: usize, gradients: &Gradients, training: &RowSet, growth: Growth) -> Self {
        match gradients {
            Gradients::One(packed) => Grower::new(columns, n_rows, packed, training, growth).grow(),
            Gradients::Several(packed) => Grower::new(columns, n_rows, packed, training, growth).grow(),
        }
    }

    pub fn n_leaves(&self) -> usize {
        self.splits.len() + 1
    }
}

/// The sums of some rows by the levels of some columns, end to end.
pub struct Histograms<const N: usize>(Vec<Sums<N>>);

impl<const N: usize> Histograms<N> {
    /// A task of fewer cells costs more to hand to a thread than to do.
    const CELLS_PER_TASK: usize = 100_000;

    pub fn new(columns: &[&Column], of_rows: &[Sums<N>], rows: &[u32]) -> Self {
        if columns.len() > 8 && columns.len() * rows.len() >= 2 * Self::CELLS_PER_TASK {
            let (left, right) = columns.split_at((columns.len() / 2).next_multiple_of(8));
            let (mut left, right) = rayon::join(|| Self::new(left, of_rows, rows), || Self::new(right, of_rows, rows));
            left.0.extend(right.0);
            return left;
        }
        let columns: Vec<(&[u8], usize)> = columns.iter().map(|column| (&column.codes[..], column.n_levels)).collect();
        Self(simd().histograms(&columns, of_rows, rows))
    }

    /// Each column's own.
    pub fn by_column<'a>(&'a self, columns: &'a [&Column]) -> impl Iterator<Item = &'a [Sums<N>]> {
        let mut rest = self.0.as_slice();
        columns.iter().map_while(move |column| rest.split_off(..column.n_levels))
    }

    fn subtract(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(cell, &less)| *cell = *cell - less);
    }
}

/// A way to split a leaf: `levels` of `column`, whose rows sum to `sums`, against the rest.
#[derive(Clone, Copy)]
struct Cut<const N: usize> {
    gain: f32,
    column: usize,
    levels: u64,
    sums: Sums<N>,
}

struct Leaf<const N: usize> {
    total: Sums<N>,
    best: Option<Cut<N>>,
    /// Of all the columns, kept while it may save a child's.
    histograms: Option<Histograms<N>>,
}

struct Grower<'a, const N: usize> {
    columns: &'a [&'a Column],
    packed: &'a Packed<N>,
    training: &'a RowSet,
    growth: Growth,
    penalty: Penalty,
    /// As a hessian.
    least_to_split: f32,
    leaves: Vec<Leaf<N>>,
    leaf_of_rows: Vec<u8>,
    splits: Vec<Split>,
    /// Room for a leaf's rows.
    rows: Vec<u32>,
    /// The columns' numbers, shuffled a little further by each draw.
    deck: Vec<usize>,
}

impl<'a, const N: usize> Grower<'a, N> {
    fn new(
        columns: &'a [&'a Column],
        n_rows: usize,
        packed: &'a Packed<N>,
        training: &'a RowSet,
        growth: Growth,
    ) -> Self {
        Self {
            columns,
            packed,
            training,
            growth,
            penalty: Penalty { ridge: 0.0, least: 1.0 },
            least_to_split: 0.0,
            leaves: Vec::with_capacity(growth.most_leaves),
            leaf_of_rows: vec![0; n_rows.next_multiple_of(64)],
            splits: Vec::with_capacity(growth.most_leaves),
            rows: vec![0; 64 * training.0.len()],
            deck: if growth.draw.is_some() { (0..columns.len()).collect() } else { Vec::new() },
        }
    }

    fn grow(mut self) -> Tree {
        self.plant();
        while self.leaves.len() < self.growth.most_leaves {
            let cuts = self.leaves.iter().enumerate().filter_map(|(at, leaf)| Some((at, leaf.best?)));
            let Some((from, cut)) = cuts.max_by(|a, b| a.1.gain.total_cmp(&b.1.gain)) else { break };
            self.split(from, cut);
        }
        let Packed { gradient_scale, hessian_scale, .. } = *self.packed;
        let unscaled = |leaf: &Leaf<N>| [leaf.total.gradient(0) / gradient_scale, leaf.total.hessian() / hessian_scale];
        let totals = (N == 1).then(|| self.leaves.iter().map(unscaled).collect());
        Tree { leaves: self.leaf_of_rows, splits: self.splits, totals }
    }

    /// Makes the root, and finds its cut.
    fn plant(&mut self) {
        let rows = simd().rows_in_leaf(&self.leaf_of_rows, 0, &self.training.0, &mut self.rows);
        let total: Sums<N> = rows.iter().map(|&row| self.packed.of_rows[row as usize]).sum();
        let per_row = total.hessian() / rows.len().max(1) as f32;
        // Half a row less, so that rounding cannot bar a side of exactly the least size.
        let least = ((self.growth.least_rows - 0.5) * per_row).max(1.0);
        self.penalty = Penalty { ridge: (self.growth.ridge_rows * per_row).max(1.0), least };
        self.least_to_split = (self.growth.least_rows_to_split - 0.5) * per_row;
        self.leaves.push(Leaf { total, best: None, histograms: None });
        if self.growth.draw.is_some() {
            return self.search_drawn_columns(0);
        }
        let histograms = Histograms::new(self.columns, &self.packed.of_rows, rows);
        let opening = self.growth.opening.and_then(|column| {
            let cells = histograms.by_column(self.columns).nth(column)?;
            let cut = cut_at(cells, column, self.columns[column].lower_half, 0.0);
            (cut.sums.hessian().min((total - cut.sums).hessian()) >= least).then_some(cut)
        });
        let luckiest = self.packed.gain_as_rare_as(luckiest_of(histograms.0.len()));
        self.search_all_columns(0, histograms);
        let root = &mut self.leaves[0];
        if opening.is_some() && root.best.is_none_or(|cut| cut.gain < luckiest) {
            root.best = opening;
        }
    }

    /// The smaller side becomes the new leaf, and only its rows are read.
    fn split(&mut self, from: usize, cut: Cut<N>) {
        let (column, to, total) = (self.columns[cut.column], self.leaves.len(), self.leaves[from].total);
        let (mut levels, sums) = if 2.0 * cut.sums.hessian() <= total.hessian() {
            (cut.levels, cut.sums)
        } else {
            (levels_up_to(column.n_levels - 1) & !cut.levels, total - cut.sums)
        };
        while levels != 0 {
            let start = levels.trailing_zeros();
            let end = start + (levels >> start).trailing_ones();
            simd().move_rows(&mut self.leaf_of_rows, &column.codes, start as u8..end as u8, from as u8, to as u8);
            levels &= !levels_up_to(end as usize - 1);
        }
        self.splits.push(Split { from, column: cut.column });
        let rest = Leaf { total: total - sums, best: None, histograms: None };
        let parent = std::mem::replace(&mut self.leaves[from], rest);
        self.leaves.push(Leaf { total: sums, best: None, histograms: None });
        if self.leaves.len() == self.growth.most_leaves {
            return;
        }
        let Some(mut larger) = parent.histograms else {
            self.search_drawn_columns(from);
            return self.search_drawn_columns(to);
        };
        let rows = simd().rows_in_leaf(&self.leaf_of_rows, to as u8, &self.training.0, &mut self.rows);
        let smaller = Histograms::new(self.columns, &self.packed.of_rows, rows);
        larger.subtract(&smaller);
        self.search_all_columns(from, larger);
        self.search_all_columns(to, smaller);
    }

    fn search_all_columns(&mut self, leaf: usize, histograms: Histograms<N>) {
        self.leaves[leaf].best = self.best_cut(self.columns, &histograms, self.leaves[leaf].total);
        self.leaves[leaf].histograms = Some(histograms);
    }

    fn search_drawn_columns(&mut self, leaf: usize) {
        /// A leaf draws again while its columns allow no split, this many times in all.
        const MOST_DRAWS: usize = 4;
        let (total, Some((count, seed))) = (self.leaves[leaf].total, self.growth.draw) else { return };
        if total.hessian() < self.least_to_split {
            return;
        }
        let mut room = std::mem::take(&mut self.rows);
        let rows = simd().rows_in_leaf(&self.leaf_of_rows, leaf as u8, &self.training.0, &mut room);
        let is_pure =
            rows.iter().all(|&row| self.packed.of_rows[row as usize] == self.packed.of_rows[rows[0] as usize]);
        let seed = derive(seed, (self.splits.len() << 8 | leaf) as u64);
        for first in (0..self.deck.len()).step_by(count).take(if is_pure { 0 } else { MOST_DRAWS }) {
            let drawn = first..self.deck.len().min(first + count);
            for at in drawn.clone() {
                let skipped = ((derive(seed, at as u64) >> 32) * (self.deck.len() - at) as u64) >> 32;
                self.deck.swap(at, at + skipped as usize);
            }
            let columns: Vec<&Column> = self.deck[drawn].iter().map(|&at| self.columns[at]).collect();
            if let Some(cut) = self.best_cut(&columns, &Histograms::new(&columns, &self.packed.of_rows, rows), total) {
                self.leaves[leaf].best = Some(Cut { column: self.deck[first + cut.column], ..cut });
                break;
            }
        }
        self.rows = room;
    }

    fn best_cut(&self, columns: &[&Column], histograms: &Histograms<N>, total: Sums<N>) -> Option<Cut<N>> {
        if total.hessian() < self.least_to_split {
            return None;
        }
        let (mut best_gain, mut best) = (self.packed.gain_as_rare_as(self.growth.least_gain), None);
        for (at, (column, cells)) in columns.iter().zip(histograms.by_column(columns)).enumerate() {
            let (gain, levels) = match column.levels {
                Levels::Ordered => self.cut_in_order(cells, Sums::ZERO, total),
                Levels::OrderedThenMissing => self.cut_with_missing(cells, total),
                Levels::Labels => self.cut_labels(cells, total),
            };
            if gain > best_gain {
                (best_gain, best) = (gain, Some((cells, at, levels)));
            }
        }
        best.map(|(cells, column, levels)| cut_at(cells, column, levels, best_gain))
    }

    fn cut_in_order(&self, cells: &[Sums<N>], start: Sums<N>, total: Sums<N>) -> (f32, u64) {
        let (gain, last) = simd().best_cut(cells, start, total, self.penalty);
        (gain, levels_up_to(last))
    }

    fn cut_with_missing(&self, cells: &[Sums<N>], total: Sums<N>) -> (f32, u64) {
        let missing = cells.len() - 1;
        let above = self.cut_in_order(&cells[..missing], Sums::ZERO, total);
        if cells[missing] == Sums::ZERO {
            return above;
        }
        let below = self.cut_in_order(&cells[..missing], cells[missing], total);
        if below.0 > above.0 { (below.0, below.1 | 1 << missing) } else { above }
    }

    /// Ordering labels by their mean finds the best of all subsets for one output (Fisher 1958). Of several, the
    /// output that differs most among the labels gives the order.
    fn cut_labels(&self, cells: &[Sums<N>], total: Sums<N>) -> (f32, u64) {
        /// The best split of `m` labels of noise gains about `2 m / π` chi-squares, which says nothing of new rows.
        const LUCK_PER_LABEL: f32 = std::f32::consts::FRAC_2_PI;
        let excess = |cell: &Sums<N>, index: usize| {
            cell.gradient(index) - cell.hessian() * (total.gradient(index) / total.hessian())
        };
        let mean = |cell: &Sums<N>, index: usize| excess(cell, index) / (cell.hessian() + self.penalty.least);
        let spread = |index: usize| cells.iter().map(|cell| excess(cell, index) * mean(cell, index)).sum::<f32>();
        let mut index = 0;
        if self.packed.dimensions > 1 {
            index = (0..self.packed.dimensions).max_by_key(|&index| spread(index).to_bits()).unwrap_or(0);
        }
        // The first label fixes the direction, so that swapping two classes changes nothing.
        let mut present = cells.iter().enumerate().filter(|(_, cell)| cell.hessian() > 0.0).peekable();
        let direction = present.peek().map_or(1.0, |(_, cell)| mean(cell, index).signum());
        let mut order: Vec<(f32, usize)> =
            present.map(|(level, cell)| (direction * mean(cell, index) + 0.0, level)).collect();
        order.sort_by(|a, b| a.0.total_cmp(&b.0));
        let sorted: Vec<Sums<N>> = order.iter().map(|&(_, level)| cells[level]).collect();
        let (gain, last) = simd().best_cut(&sorted, Sums::ZERO, total, self.penalty);
        let luck = LUCK_PER_LABEL * order.len().saturating_sub(2) as f32 * self.packed.chance_gain
            / self.packed.dimensions as f32;
        (
            if self.growth.discounts_labels { gain - luck } else { gain },
            order.iter().take(last + 1).fold(0, |levels, &(_, level)| levels | 1 << level),
        )
    }
}

fn cut_at<const N: usize>(cells: &[Sums<N>], column: usize, levels: u64, gain: f32) -> Cut<N> {
    let sums = cells.iter().enumerate().filter(|(level, _)| levels >> level & 1 == 1).map(|(_, &cell)| cell).sum();
    Cut { gain, column, levels, sums }
}
