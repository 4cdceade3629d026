//! Features as lists of cells, and the derivatives that are summed over them.

use crate::learner::tree::Derivatives;
use crate::prepare::encode::columns;
use crate::prepare::{Variable, View};
use crate::stats::{gather, ratio_or_zero};
use crate::table::sparse::Entries;
use crate::target::loss::Loss;
use anyhow::Result;

#[derive(Clone, Copy)]
pub struct Cell {
    pub row: u32,
    pub value: f32,
}

/// A feature: one sparse column, or the standardised columns of a dense feature, end to end.
pub struct Block {
    pub cells: Vec<Cell>,
    pub is_sparse: bool,
}

impl Block {
    /// One for each feature that `view` is left with.
    pub fn all(view: &mut View) -> Result<Vec<Self>> {
        let n_rows = view.n_rows();
        view.reduce_sparsely(|parts| Some(Self::of_dense(parts, n_rows)), |entries| Some(Self::of_sparse(&entries)))
    }

    fn of_dense(parts: Vec<Variable>, n_rows: usize) -> Self {
        let cells = |column: Vec<f64>| (0..).zip(column).map(|(row, value)| Cell { row, value: value as f32 });
        Self { cells: columns(parts, n_rows).into_iter().flat_map(cells).collect(), is_sparse: false }
    }

    /// The cells are scaled to a mean square of 1, so that a penalty holds a rare column back more than a common one.
    /// A missing cell counts as zero.
    fn of_sparse(entries: &Entries) -> Self {
        let present = || entries.iter().filter(|(_, value)| !value.is_nan());
        // Through the largest, so that no square overflows.
        let largest = present().fold(0.0, |largest, (_, value)| value.abs().max(largest));
        let squares: f64 = present().map(|(_, value)| (value / largest).powi(2)).sum();
        let scale = ratio_or_zero(present().count() as f64, squares).sqrt();
        let mut cells = Vec::with_capacity(entries.rows.len());
        cells.extend(present().map(|(row, value)| Cell { row, value: (value / largest * scale) as f32 }));
        Self { cells, is_sparse: true }
    }

    pub fn columns(&self, n_rows: usize) -> impl Iterator<Item = &[Cell]> {
        self.cells.chunks(n_rows)
    }
}

/// A loss's derivatives as `[row][output]`, so that a cell reads all its outputs at once.
pub struct Slopes {
    pub gradients: Vec<f32>,
    pub hessians: Vec<f32>,
    pub outputs: usize,
}

/// The entries of some `rows` in `scores`, which are laid out as `[output][row]`.
pub fn of_rows(scores: &[f32], rows: &[u32], outputs: usize) -> Vec<f32> {
    scores.chunks(scores.len() / outputs).flat_map(|scores| gather(scores, rows)).collect()
}

impl Slopes {
    /// `scores` are of all the rows, and `loss` is of the `training` rows. The others have no slope.
    pub fn at(loss: &dyn Loss, training: &[u32], scores: &[f32]) -> Self {
        let outputs = loss.outputs();
        let derivatives = Derivatives::at(loss, &of_rows(scores, training, outputs));
        let (mut gradients, mut hessians) = (vec![0.0; scores.len()], vec![0.0; scores.len()]);
        for output in 0..outputs {
            let (own_gradients, own_hessians) = derivatives.of_output(output);
            for ((&row, &gradient), &hessian) in training.iter().zip(own_gradients).zip(own_hessians) {
                gradients[row as usize * outputs + output] = gradient;
                hessians[row as usize * outputs + output] = hessian;
            }
        }
        Self { gradients, hessians, outputs }
    }

    pub fn range(&self, cell: &Cell) -> std::ops::Range<usize> {
        cell.row as usize * self.outputs..(cell.row as usize + 1) * self.outputs
    }

    /// Writes the first and second derivative by a column's coefficient for each output.
    #[inline]
    pub fn along(&self, column: impl Iterator<Item = Cell>, first: &mut [f64], second: &mut [f64]) {
        first.fill(0.0);
        second.fill(0.0);
        for cell in column {
            let (value, own) = (f64::from(cell.value), self.range(&cell));
            first.iter_mut().zip(&self.gradients[own.clone()]).for_each(|(sum, &one)| *sum += value * f64::from(one));
            second.iter_mut().zip(&self.hessians[own]).for_each(|(sum, &one)| *sum += value * value * f64::from(one));
        }
    }
}
