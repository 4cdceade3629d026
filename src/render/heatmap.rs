//! The correlation matrix as coloured cells.

use super::text::{LONGEST_LABEL, clip, plain};
use crate::result::{Correlations, Selection};

/// Sixteen features and the target still fit a phone.
const MOST_FEATURES: usize = 17;

pub struct Heatmap {
    pub rows: Vec<Row>,
    pub omitted: usize,
}

pub struct Row {
    pub name: String,
    pub short_name: String,
    pub is_target: bool,
    pub cells: Vec<Cell>,
}

#[derive(Default)]
pub struct Cell {
    pub text: String,
    pub tip: String,
    /// The CSS class of its colour.
    pub hue: &'static str,
    pub opacity: String,
}

impl Heatmap {
    pub fn of(selection: &Selection) -> Option<Self> {
        let Correlations { features, matrix } = selection.correlations.as_ref()?;
        let last = features.len().checked_sub(1).filter(|&last| last > 0)?;
        // The target is last, and stays whatever else is cut.
        let shown: Vec<usize> = (0..last.min(MOST_FEATURES - 1)).chain([last]).collect();
        let cell = |row: usize, column: usize| match matrix.get(row).and_then(|values| values.get(column)) {
            Some(&value) if row != column => Cell::new(value, &features[row], &features[column]),
            _ => Cell::default(),
        };
        let row = |&index: &usize| {
            let name = plain(&features[index]);
            Row {
                short_name: clip(&name, LONGEST_LABEL),
                name,
                is_target: index == last && selection.target.is_some(),
                cells: shown.iter().map(|&column| cell(index, column)).collect(),
            }
        };
        Some(Self { rows: shown.iter().map(row).collect(), omitted: features.len() - shown.len() })
    }
}

impl Cell {
    fn new(correlation: f64, row: &str, column: &str) -> Self {
        let correlation = correlation.clamp(-1.0, 1.0);
        Self {
            text: format!("{correlation:.2}").replace("-0.00", "0.00").replace("0.", "."),
            tip: plain(&format!("{row} and {column}: {correlation:.3}")),
            hue: if correlation < 0.0 { "cool" } else { "warm" },
            opacity: format!("{:.2}", correlation.abs()),
        }
    }
}
