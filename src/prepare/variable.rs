//! One column as the numerical code sees it.

use crate::stats::gather;

/// One column's values on some rows. NaN is a missing cell.
#[derive(Clone, Debug)]
pub struct Variable {
    pub values: Vec<f64>,
    /// How many labels the values stand for; 0 for numbers.
    pub levels: usize,
}

impl Variable {
    /// Whether the values are categories without an order. Two labels serve as 0 and 1.
    pub fn is_nominal(&self) -> bool {
        self.levels > 2
    }

    pub fn take(&self, rows: &[u32]) -> Self {
        Self { values: gather(&self.values, rows), levels: self.levels }
    }
}
