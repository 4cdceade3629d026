//! What the booster keeps of a feature, for all folds and subsets.

use super::labels::Labels;
use crate::kernel::TREE_LEVELS;
use crate::learner::tree::{Column, number_labels};
use crate::prepare::Variable;
use crate::stats::gather;
use crate::stats::random::derive;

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
    /// Seeds whatever is drawn for the feature, so that its position in the table changes nothing.
    pub fingerprint: u64,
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
            let labels = (numbered.levels > super::knob("few", FEW_LABELS as f64) as usize).then(|| Labels::of_text(&numbered));
            Part { column: Column::of_labels(&numbered, TREE_LEVELS - 1), labels }
        };
        let parts: Vec<Part> = variables.iter().map(part).collect();
        let words = parts.iter().flat_map(|part| part.column.codes.as_chunks().0);
        Self { fingerprint: words.fold(0, |hash, &word| derive(hash, u64::from_le_bytes(word))), parts }
    }
}
