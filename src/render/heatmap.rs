//! The correlation matrix as coloured cells.

use super::steps::chosen_size;
use super::text::{LONGEST_LABEL, amount, clip, plain};
use crate::result::{Correlations, Selection};
use crate::table::Kind;
use crate::target::Task;

/// Sixteen features and the target still fit a phone.
const MOST_FEATURES: usize = 17;

pub struct Heatmap {
    pub rows: Vec<Row>,
    /// Which columns it shows.
    pub subject: String,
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
        let signed: Vec<bool> = (0..features.len()).map(|index| has_sign(selection, index)).collect();
        let cell = |row: usize, column: usize| match matrix.get(row).and_then(|values| values.get(column)) {
            Some(&value) if row != column => {
                Cell::new(value, signed[row] && signed[column], &features[row], &features[column])
            }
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
        let (n_shown, size) = (shown.len() - usize::from(selection.target.is_some()), chosen_size(selection));
        let mut subject = if n_shown < size {
            format!("the first {n_shown} of the {}", amount(size, "selected column"))
        } else {
            format!("the {}", amount(n_shown, "selected column"))
        };
        if selection.target.is_some() {
            subject += " and the target";
        }
        Some(Self { rows: shown.iter().map(row).collect(), subject })
    }
}

/// Whether the correlations of the feature at `index` have a direction. Labels have no order, so theirs have none.
fn has_sign(selection: &Selection, index: usize) -> bool {
    let Some(Correlations { features, matrix }) = &selection.correlations else { return false };
    let name = &features[index];
    if selection.selected.contains(name) {
        return selection.input.types.get(name) != Some(&Kind::Text);
    }
    // The last is the target, the event of a time, or the mean of several targets.
    let is_number = selection.task.is_some_and(|task| task != Task::Classification) || !selection.targets.is_empty();
    if index + 1 == features.len() && is_number {
        return true;
    }
    // The result does not say how many classes a target has, or columns a bundle. A negative entry shows a sign.
    matrix.get(index).is_some_and(|row| row.iter().any(|&value| value < 0.0))
}

impl Cell {
    fn new(correlation: f64, has_sign: bool, row: &str, column: &str) -> Self {
        let correlation = if has_sign { correlation } else { correlation.abs() }.clamp(-1.0, 1.0);
        let signed_hue = if correlation < 0.0 { "cool" } else { "warm" };
        Self {
            text: format!("{correlation:.2}").replace("-0.00", "0.00").replace("0.", "."),
            tip: plain(&format!("{row} and {column}: {correlation:.3}")),
            hue: if has_sign { signed_hue } else { "neutral" },
            opacity: format!("{:.2}", correlation.abs()),
        }
    }
}
