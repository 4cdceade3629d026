//! What the booster keeps of a feature, for all folds and subsets.

use super::labels::Labels;
use crate::kernel::TREE_LEVELS;
use crate::learner::tree::{Column, number_labels};
use crate::prepare::Variable;
use crate::stats::gather;

/// Up to this many labels, trees split them into sets. Past it, each split would fit their noise afresh.
const FEW_LABELS: usize = 16;

pub struct Part {
    pub column: Column,
    /// For text with many labels, and whole numbers that could be codes.
    pub labels: Option<Labels>,
}

pub struct Feature {
    /// Several for a bundle, else one.
    pub parts: Vec<Part>,
}

impl Feature {
    /// Puts the rows in this `order`.
    pub fn new(variables: &[Variable], order: &[u32], bins: usize) -> Self {
        let part = |variable: &Variable| {
            if variable.levels == 0 {
                let values = gather(&variable.values, order);
                return Part { column: Column::of_numbers(&values, bins), labels: Labels::of_whole_numbers(&values) };
            }
            let numbered = number_labels(&variable.take(order));
            let labels = (numbered.levels > FEW_LABELS).then(|| Labels::of_text(&numbered));
            Part { column: Column::of_labels(&numbered, TREE_LEVELS - 1), labels }
        };
        Self { parts: variables.iter().map(part).collect() }
    }
}
