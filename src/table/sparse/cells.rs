//! The cells that a reader has found in one block of a file, before they are sorted by column.

use crate::control::Control;
use anyhow::Result;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Numbers, in the narrowest type that holds them all exactly. Flags and most counts take a byte.
pub enum Values {
    Bytes(Vec<u8>),
    Single(Vec<f32>),
    Double(Vec<f64>),
}

impl Default for Values {
    fn default() -> Self {
        Self::Bytes(Vec::new())
    }
}

impl Values {
    #[inline(always)]
    fn push(&mut self, value: f64) {
        match self {
            Self::Bytes(values) if f64::from(value as u8) == value => values.push(value as u8),
            Self::Single(values) if f64::from(value as f32) == value || value.is_nan() => values.push(value as f32),
            Self::Double(values) => values.push(value),
            _ => self.widen_for(value),
        }
    }

    #[cold]
    fn widen_for(&mut self, value: f64) {
        match self {
            Self::Bytes(values) => *self = Self::Single(values.iter().map(|&old| old.into()).collect()),
            Self::Single(values) => *self = Self::Double(values.iter().map(|&old| old.into()).collect()),
            Self::Double(_) => {}
        }
        self.push(value);
    }

    #[inline(always)]
    pub fn get(&self, at: usize) -> f64 {
        match self {
            Self::Bytes(values) => values[at].into(),
            Self::Single(values) => values[at].into(),
            Self::Double(values) => values[at],
        }
    }

    /// The bytes of each value.
    pub fn width(&self) -> usize {
        match self {
            Self::Bytes(_) => 1,
            Self::Single(_) => 4,
            Self::Double(_) => 8,
        }
    }

    fn shrink_to_fit(&mut self) {
        match self {
            Self::Bytes(values) => values.shrink_to_fit(),
            Self::Single(values) => values.shrink_to_fit(),
            Self::Double(values) => values.shrink_to_fit(),
        }
    }
}

/// Consecutive cells of one row.
#[derive(Clone, Copy)]
struct Run {
    row: u32,
    length: u32,
}

#[derive(Default)]
pub struct Cells {
    /// What is added to each cell's row.
    pub first_row: u32,
    runs: Vec<Run>,
    pub columns: Vec<u32>,
    pub values: Values,
}

impl Cells {
    /// A zero is passed over.
    #[inline(always)]
    pub fn push(&mut self, row: u32, column: u32, value: f64) {
        if value == 0.0 {
            return;
        }
        match self.runs.last_mut() {
            Some(run) if run.row == row => run.length += 1,
            _ => self.runs.push(Run { row, length: 1 }),
        }
        self.columns.push(column);
        self.values.push(value);
    }

    /// Passes each cell's row, column and value to `visit`.
    #[inline]
    pub fn for_each(&self, mut visit: impl FnMut(u32, u32, f64)) {
        let mut start = 0;
        for run in &self.runs {
            let end = start + run.length as usize;
            (start..end).for_each(|at| visit(self.first_row + run.row, self.columns[at], self.values.get(at)));
            start = end;
        }
    }
}

/// Counts the memory of a file's blocks against the limit while they are read.
pub struct Budget<'a> {
    control: &'a Control,
    bytes: AtomicUsize,
}

impl<'a> Budget<'a> {
    pub fn new(control: &'a Control) -> Self {
        Self { control, bytes: AtomicUsize::new(0) }
    }

    /// Takes in a finished block, whose `n_rows` rows each need room even if they have no cell.
    pub fn admit(&self, cells: &mut Cells, n_rows: usize) -> Result<()> {
        const BYTES_PER_ROW: usize = 32;
        cells.runs.shrink_to_fit();
        cells.columns.shrink_to_fit();
        cells.values.shrink_to_fit();
        // The cells are held twice while they are sorted by column.
        let bytes =
            2 * (4 + cells.values.width()) * cells.columns.len() + 8 * cells.runs.len() + BYTES_PER_ROW * n_rows;
        let total = self.bytes.fetch_add(bytes, Ordering::Relaxed) + bytes;
        self.control.reserve(total as f64, "holding this sparse table", "take a sample of its rows")
    }
}
