//! What a grown tree predicts, and what each of its splits is worth on rows that did not choose it.

use super::gradients::Derivatives;
use super::grow::Tree;

/// The gradient and the hessian of some rows, as `[output][leaf]`.
#[derive(Clone)]
pub struct LeafSums {
    sums: Vec<[f32; 2]>,
    n_leaves: usize,
}

impl LeafSums {
    /// Each of `rows` is given by its number in the tree, and then by its number in `derivatives`.
    pub fn of_rows(tree: &Tree, derivatives: &Derivatives, rows: impl Iterator<Item = (usize, usize)> + Clone) -> Self {
        let n_leaves = tree.n_leaves();
        let mut sums = Vec::with_capacity(derivatives.outputs() * n_leaves);
        // Rows take turns among four sums for each leaf, so that none waits for the row before.
        let mut by_turn = [[[0.0; 2]; 4]; 256];
        for output in 0..derivatives.outputs() {
            let (gradients, hessians) = derivatives.of_output(output);
            for (in_tree, row) in rows.clone() {
                let sums = &mut by_turn[tree.leaves[in_tree] as usize][row % 4];
                *sums = merged(*sums, [gradients[row], hessians[row]]);
            }
            sums.extend(
                by_turn[..n_leaves].iter_mut().map(|turns| std::mem::take(turns).into_iter().fold([0.0; 2], merged)),
            );
        }
        Self { sums, n_leaves }
    }

    /// Of the rows that the tree was grown on. `derivatives` must have no others.
    pub fn of_training_rows(tree: &Tree, derivatives: &Derivatives) -> Self {
        match &tree.totals {
            Some(totals) => Self { sums: totals.clone(), n_leaves: tree.n_leaves() },
            None => Self::of_rows(tree, derivatives, (0..derivatives.n_rows).map(|row| (row, row))),
        }
    }

    pub fn by_output(&self) -> impl Iterator<Item = &[[f32; 2]]> {
        self.sums.chunks(self.n_leaves)
    }

    /// Adds to `scores`, which are `[output][row]`, the `value` of each row's leaf.
    pub fn add_values(&self, leaf_of_rows: &[u8], value: impl Fn([f32; 2]) -> f32, scores: &mut [f32]) {
        let mut values = [0.0; 256];
        for (sums, scores) in self.by_output().zip(scores.chunks_mut(leaf_of_rows.len().max(1))) {
            values.iter_mut().zip(sums).for_each(|(slot, &sums)| *slot = value(sums));
            scores.iter_mut().zip(leaf_of_rows).for_each(|(score, &leaf)| *score += values[leaf as usize]);
        }
    }

    /// Calls `credit` with each split's column and with how well the difference that it makes to the `value` holds
    /// on the `held_out` rows. For a split on noise that is 0 on average, however many cuts it was chosen from.
    pub fn credit_splits(
        mut self,
        mut held_out: Self,
        tree: &Tree,
        value: impl Fn([f32; 2]) -> f32,
        mut credit: impl FnMut(usize, f64),
    ) {
        // From the last split back, so that each one's two sides are leaves when its turn comes.
        for (index, split) in tree.splits.iter().enumerate().rev() {
            let (sides, mut worth) = ([split.from, index + 1], 0.0);
            for (own, held_out) in self.sums.chunks_mut(self.n_leaves).zip(held_out.sums.chunks_mut(self.n_leaves)) {
                let parent = merged(own[sides[0]], own[sides[1]]);
                for side in sides {
                    let [gradient, hessian] = held_out[side];
                    worth -= f64::from((value(own[side]) - value(parent)) * (gradient + hessian * value(parent)));
                }
                own[split.from] = parent;
                held_out[split.from] = merged(held_out[sides[0]], held_out[sides[1]]);
            }
            credit(split.column, worth);
        }
    }
}

fn merged(a: [f32; 2], b: [f32; 2]) -> [f32; 2] {
    [a[0] + b[0], a[1] + b[1]]
}
