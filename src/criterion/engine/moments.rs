//! A mostly-zero column's association with the target, and its p-value, from the cells that are not zero.

use super::p_value::PValues;
use crate::prepare::View;
use crate::stats::association::{Association, unit_length};
use crate::stats::margin::{Margin, Spread};
use crate::stats::ratio_or_zero;
use crate::table::sparse::Entries;

/// Each cell with one copy, and zero with a copy for each other row. `None` for a column with gaps.
pub fn with_zeros(entries: &Entries, n_rows: usize) -> Option<impl Iterator<Item = (f64, f64)> + Clone> {
    let zeros = (0.0, (n_rows - entries.rows.len()) as f64);
    let cells = entries.values.iter().map(|&value| (value, 1.0)).chain([zeros]);
    entries.values.iter().all(|value| !value.is_nan()).then_some(cells)
}

enum Against {
    Classes {
        of_rows: Vec<u32>,
        sizes: Vec<f64>,
    },
    /// At unit length.
    Numbers {
        values: Vec<f64>,
        margin: Margin,
    },
}

pub struct SparseAssociator {
    against: Against,
    n_rows: usize,
}

impl SparseAssociator {
    /// `None` where no column is sparse, or where a test needs all the rows.
    pub fn new(view: &View) -> Option<Self> {
        let target = &view.target;
        if !view.data.sparsity.is_used() || target.weights.is_some() || view.has_dependent_rows() {
            return None;
        }
        let against = if target.is_numeric() {
            let margin = Margin::of(target.values.iter().map(|&value| (value, 1.0)));
            Against::Numbers { values: unit_length(target.values.to_vec()), margin }
        } else {
            let sizes = target.class_sizes().into_iter().map(f64::from).collect();
            Against::Classes { of_rows: target.class_of_rows(), sizes }
        };
        Some(Self { against, n_rows: view.n_rows() })
    }

    /// Also gives the logarithm of the p-value. `None` for a column with gaps.
    pub fn measure(&self, entries: &Entries, p_values: &PValues) -> Option<(Association, f64)> {
        let cells = with_zeros(entries, self.n_rows)?;
        let (Spread { n_rows, unit, mean, squares }, x) = (Spread::of(cells.clone()), || Margin::of(cells));
        Some(match &self.against {
            Against::Numbers { values, margin } => {
                let products: f64 = entries.iter().map(|(row, value)| value / unit * values[row as usize]).sum();
                let correlation = ratio_or_zero(products, squares.sqrt()).clamp(-1.0, 1.0);
                let found = Association { correlation, df: 1.0, n_rows, chi2: None };
                (found, p_values.of_margins(found.test(), correlation, x, || margin))
            }
            Against::Classes { of_rows, sizes } => {
                let mut sums = vec![0.0; sizes.len()];
                entries.iter().for_each(|(row, value)| sums[of_rows[row as usize] as usize] += value / unit);
                let present = sums.iter().zip(sizes).filter(|(_, size)| **size > 0.0);
                let means = present.map(|(sum, &size)| (sum / size - mean, size));
                let found = Association::of_means(means.clone(), sizes.len(), squares, n_rows);
                (found, p_values.of_margins(found.test(), found.correlation.abs(), x, || Margin::of(means)))
            }
        })
    }
}
