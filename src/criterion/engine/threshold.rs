//! Serves the criteria that slide a threshold along a column: how many rows of each class lie below each cut.

use super::column::{Associator, Scored};
use super::p_value::PValues;
use crate::criterion::Detail;
use crate::prepare::Variable;
use crate::prepare::bins::{Codes, LEAST_ROWS};
use crate::settings::MAX_LEVELS;
use crate::stats::order::rising;
use crate::stats::scores::label_means;
use crate::stats::{mean, ratio_or_zero};
use crate::target::Target;
use std::ops::Range;

/// The rows that have a value, in rising order.
pub struct Line {
    pub rows: Vec<u32>,
    /// Whether a threshold fits after each of them: false inside a run of equal values.
    pub can_cut: Vec<bool>,
}

impl Line {
    pub fn new(values: &[f64]) -> Self {
        let rows = rising(values);
        let can_cut =
            rows.windows(2).map(|pair| values[pair[0] as usize] != values[pair[1] as usize]).chain([false]).collect();
        Self { rows, can_cut }
    }

    /// How many of its rows are in `class`.
    pub fn count(&self, class: &Range<usize>) -> usize {
        self.rows.iter().filter(|&&row| class.contains(&(row as usize))).count()
    }

    /// The largest gap between the shares of `class` and of the other rows that lie below a threshold.
    pub fn largest_gap(&self, class: &Range<usize>) -> f64 {
        let own = self.count(class) as i64;
        let rest = self.rows.len() as i64 - own;
        let (mut gap, mut largest) = (0i64, 0);
        for (&row, &can_cut) in self.rows.iter().zip(&self.can_cut) {
            gap += std::hint::select_unpredictable((row as usize).wrapping_sub(class.start) < class.len(), rest, -own);
            largest = largest.max(gap.abs() * i64::from(can_cut));
        }
        ratio_or_zero(largest as f64, (own * rest) as f64)
    }
}

/// Each class that is compared with the rest; of two, one says it all.
pub fn compared(target: &Target) -> Vec<Range<usize>> {
    let present: Vec<Range<usize>> = target.classes.iter().filter(|class| !class.is_empty()).cloned().collect();
    present[usize::from(present.len() == 2)..].to_vec()
}

/// Scores text columns, and orders all columns, for a statistic that is `floor` where there is no signal.
pub struct Adjustment {
    target: Target,
    associator: Associator,
    floor: f64,
}

impl Adjustment {
    pub fn new(target: &Target, floor: f64) -> Self {
        Self { target: target.clone(), associator: Associator::new(target), floor }
    }

    /// Luck grows as the rows get fewer, so a column with gaps keeps only part of its lead over the floor.
    pub fn numbers(&self, detail: Detail, present: usize) -> Scored {
        let coverage = present as f64 / self.target.n_rows() as f64;
        let kept = if self.target.is_numeric() { coverage } else { coverage.sqrt() };
        Scored { key: (detail.score - self.floor) * kept, detail }
    }

    /// `statistic` measures the labels once they are ordered for one class, or for a numeric target. That order is
    /// fitted to the rows, so the column keeps only the part of its lead that its own test puts beyond chance.
    pub fn labels(
        &self,
        variable: &Variable,
        p_values: Option<&PValues>,
        statistic: impl Fn(&[f64], &Range<usize>) -> f64,
    ) -> Scored {
        let labels = Codes::of_labels(variable, MAX_LEVELS, LEAST_ROWS).codes;
        // Each label becomes the target's mean over its rows, which is the order that a threshold cuts best.
        let of_class = |class: &Range<usize>| {
            let of_row = |row: usize| self.target.values.get(row).copied().unwrap_or(f64::from(class.contains(&row)));
            statistic(&label_means(&(0..labels.len()).map(of_row).collect::<Vec<_>>(), &labels), class)
        };
        let score = mean(compared(&self.target).iter().map(of_class));
        let association = self.associator.measure(variable);
        let beyond_chance = ratio_or_zero(association.f() - 1.0, association.f()).max(0.0).sqrt();
        Scored {
            key: (score - self.floor) * beyond_chance,
            detail: Detail {
                ln_p: p_values.map(|p_values| p_values.of_association(variable, &association)),
                ..Detail::of(score)
            },
        }
    }
}
