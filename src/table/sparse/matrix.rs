//! A matrix in compressed sparse columns.

use super::cells::{Cells, Values};
use rayon::prelude::*;

pub struct Matrix {
    pub n_rows: usize,
    /// Where each column's cells start, and where the last one's end.
    starts: Vec<usize>,
    rows: Vec<u32>,
    values: Values,
}

/// One column's cells that are not zero. A matrix gives them by rising row. NaN is a missing cell.
#[derive(Clone, Debug, Default)]
pub struct Entries {
    pub rows: Vec<u32>,
    pub values: Vec<f64>,
}

/// Whether so few cells are not zero that working on those alone is faster than a vector loop over all the rows.
pub fn is_mostly_zero(n_cells: usize, n_rows: usize) -> bool {
    const ROWS_PER_CELL: usize = 5;
    n_cells * ROWS_PER_CELL <= n_rows
}

impl Entries {
    pub fn of_dense(values: &[f64]) -> Self {
        let (rows, values) = (0..).zip(values.iter().copied()).filter(|&(_, value)| value != 0.0).unzip();
        Self { rows, values }
    }

    pub fn to_dense(&self, n_rows: usize) -> Vec<f64> {
        let mut dense = vec![0.0; n_rows];
        self.iter().for_each(|(row, value)| dense[row as usize] = value);
        dense
    }

    pub fn iter(&self) -> impl Iterator<Item = (u32, f64)> + Clone {
        self.rows.iter().copied().zip(self.values.iter().copied())
    }

    /// Cells that are given more than once add up.
    fn tidied(self) -> Self {
        if self.rows.is_sorted_by(|a, b| a < b) {
            return self;
        }
        let mut cells: Vec<(u32, f64)> = self.iter().collect();
        cells.sort_by_key(|&(row, _)| row);
        let sums =
            cells.chunk_by(|a, b| a.0 == b.0).map(|same| (same[0].0, same.iter().map(|cell| cell.1).sum::<f64>()));
        let (rows, values) = sums.filter(|&(_, sum)| sum != 0.0).unzip();
        Self { rows, values }
    }
}

impl Matrix {
    /// Every cell of `blocks` must lie inside the matrix.
    pub fn new(n_rows: usize, n_columns: usize, blocks: Vec<Cells>) -> Self {
        let mut starts = vec![0; n_columns + 1];
        blocks.iter().flat_map(|block| &block.columns).for_each(|&column| starts[column as usize + 1] += 1);
        (0..n_columns).for_each(|column| starts[column + 1] += starts[column]);
        let (rows, values) = match blocks.iter().map(|block| block.values.width()).max() {
            None | Some(1) => by_column(&blocks, &starts, |value| value as u8, Values::Bytes),
            Some(4) => by_column(&blocks, &starts, |value| value as f32, Values::Single),
            _ => by_column(&blocks, &starts, |value| value, Values::Double),
        };
        Self { n_rows, starts, rows, values }
    }

    pub fn n_columns(&self) -> usize {
        self.starts.len() - 1
    }

    /// How many cells of a column are held.
    pub fn n_cells(&self, column: usize) -> usize {
        self.starts[column + 1] - self.starts[column]
    }

    pub fn column(&self, column: usize) -> Entries {
        let cells = self.starts[column]..self.starts[column + 1];
        // One NaN, so that equal columns have equal bits.
        let plain = |value: f64| if value.is_nan() { f64::NAN } else { value };
        let values = cells.clone().map(|at| plain(self.values.get(at))).collect();
        Entries { rows: self.rows[cells].to_vec(), values }.tidied()
    }

    pub fn bytes(&self) -> usize {
        8 * self.starts.len() + (4 + self.values.width()) * self.rows.len()
    }
}

/// The cells' rows and values, with each column at its place in `starts`. Each thread fills a stretch of columns.
fn by_column<T: Copy + Default + Send>(
    blocks: &[Cells],
    starts: &[usize],
    store: impl Fn(f64) -> T + Sync,
    as_values: fn(Vec<T>) -> Values,
) -> (Vec<u32>, Values) {
    /// Each thread reads all the cells, so more would gain nothing.
    const MOST_STRETCHES: usize = 8;
    let (n_cells, n_stretches) = (starts[starts.len() - 1], rayon::current_num_threads().min(MOST_STRETCHES));
    let (mut rows, mut values) = (vec![0; n_cells], vec![T::default(); n_cells]);
    let edge = |stretch: usize| starts.partition_point(|&start| start < n_cells * stretch / n_stretches);
    let (mut later_rows, mut later_values, mut stretches) = (rows.as_mut_slice(), values.as_mut_slice(), Vec::new());
    for columns in (0..n_stretches).map(|stretch| edge(stretch)..edge(stretch + 1)) {
        let length = starts[columns.end] - starts[columns.start];
        let (rows, values) = (later_rows.split_off_mut(..length), later_values.split_off_mut(..length));
        stretches.push((columns, rows.expect("the stretches add up"), values.expect("the stretches add up")));
    }
    stretches.into_par_iter().for_each(|(columns, rows, values)| {
        let mut next: Vec<usize> = starts[columns.clone()].iter().map(|start| start - starts[columns.start]).collect();
        for block in blocks {
            block.for_each(|row, column, value| {
                if let Some(next) = next.get_mut((column as usize).wrapping_sub(columns.start)) {
                    (rows[*next], values[*next]) = (row, store(value));
                    *next += 1;
                }
            });
        }
    });
    (rows, as_values(values))
}
