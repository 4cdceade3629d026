//! The p-values of one column against the target, which hold on heavy tails, rare values, groups and trends.

use crate::prepare::bins::{Binner, Codes, LEAST_ROWS};
use crate::prepare::{Variable, View};
use crate::settings::MAX_LEVELS;
use crate::stats::association::{Association, unit_length};
use crate::stats::dependence::Dependence;
use crate::stats::entropy::{Chance, GTest, n_ln_n_table};
use crate::stats::margin::Margin;
use crate::stats::ratio_or_zero;
use crate::stats::scores::{Scores, label_means, weighted_label_means};
use crate::stats::shape::Shape;
use crate::stats::significance::Test;
use crate::target::Target;
use std::borrow::Borrow;
use std::ops::Range;
use std::sync::OnceLock;

pub struct PValues {
    target: Target,
    is_target_normal: bool,
    /// Of a numeric target, or of the flag for the rarest class.
    target_kurtosis: f64,
    dependence: Option<Dependence>,
    /// Only columns of labels need it.
    chance: OnceLock<Chance>,
    /// Where rows have weights: how much of a count is one effective row, and chance among that many rows.
    weighted: OnceLock<(f64, Chance)>,
}

impl PValues {
    /// `target` is that of `view`, or its ranks.
    pub fn new(view: &View, target: &Target) -> Self {
        let shape = target.is_numeric().then(|| Shape::of(&target.values));
        let rarest = target.classes.iter().map(Range::len).filter(|&size| size > 0).min().unwrap_or(0);
        let share = rarest as f64 / target.n_rows() as f64;
        Self {
            target: target.clone(),
            is_target_normal: shape.as_ref().is_some_and(Shape::looks_normal),
            target_kurtosis: shape.map_or(1.0 / (share * (1.0 - share)) - 3.0, |shape| shape.kurtosis),
            dependence: view.dependence(),
            chance: OnceLock::new(),
            weighted: OnceLock::new(),
        }
    }

    /// Of the `association` of a column of any type with the target.
    pub fn of_association(&self, variable: &Variable, association: &Association) -> f64 {
        let test = association.test();
        if !variable.is_nominal() {
            return self.of_numbers(&variable.values, test);
        }
        let codes = Codes::of_labels(variable, MAX_LEVELS, LEAST_ROWS);
        if self.target.is_numeric() {
            let scores = || {
                let y = unit_length(self.target.values.to_vec());
                Scores { x: label_means(&y, &codes.codes), y }
            };
            return test.ln_p_of_means(|| self.is_target_normal, self.dependence.as_ref(), scores);
        }
        let classes = &self.target.classes;
        let chance =
            self.chance.get_or_init(|| Chance::new(&self.target.class_sizes(), &n_ln_n_table(self.target.n_rows())));
        self.of_counts(GTest::check(test, &codes.table(classes), codes.levels, chance), classes, || codes)
    }

    /// Of a `test` of the means of `values` across classes, or of their correlation with the target.
    pub fn of_numbers(&self, values: &[f64], test: Test) -> f64 {
        let scores = || {
            let y = if self.target.is_numeric() {
                self.target.values.to_vec()
            } else {
                label_means(&unit_length(values.to_vec()), &self.target.class_of_rows())
            };
            Scores { x: values.to_vec(), y }
        };
        let is_near_normal = || {
            if self.is_target_normal {
                return true;
            }
            let shape = Shape::of(values);
            // Where a column has gaps, the target may have other tails on the rows that remain.
            let counts_every_row = self.dependence.is_none() && shape.n_rows == values.len() as f64;
            shape.looks_normal() || (counts_every_row && test.outgrows_tails(&shape, self.target_kurtosis))
        };
        test.ln_p_of_means(is_near_normal, self.dependence.as_ref(), scores)
    }

    /// [`Self::of_numbers`] for independent rows with no gaps, from the correlation `r` and the sides' distributions.
    pub fn of_margins<Y: Borrow<Margin>>(
        &self,
        test: Test,
        r: f64,
        x: impl FnOnce() -> Margin,
        y: impl FnOnce() -> Y,
    ) -> f64 {
        if !test.is_notable() || self.is_target_normal {
            return test.ln_p;
        }
        let x = x();
        let is_near_normal = x.shape.looks_normal() || test.outgrows_tails(&x.shape, self.target_kurtosis);
        if is_near_normal { test.ln_p } else { test.ln_p_of_margins(r, &x, y().borrow()) }
    }

    /// The G-test of weighted counts, on their effective number of rows.
    pub fn of_weighted_counts(&self, binner: &Binner, codes: Codes) -> f64 {
        let copies: Vec<f64> = binner.copies().unwrap_or_default().iter().copied().map(f64::from).collect();
        let (per_row, chance) = self.weighted.get_or_init(|| {
            let per_row = ratio_or_zero(copies.iter().map(|count| count * count).sum(), copies.iter().sum());
            (
                per_row,
                Chance::scaled(&binner.strata_sizes(), per_row, &n_ln_n_table(copies.len() + binner.strata.len())),
            )
        });
        let (table, mut test) = (binner.table(&codes), GTest::default());
        test.add(&table, codes.levels, chance);
        // Levels whose rows weigh more vary more. Each counts by its part in the statistic (Rao and Scott 1981).
        let (mut sums, total) = (vec![[0.0; 2]; codes.levels], binner.total() as f64);
        for (&code, &count) in codes.codes.iter().zip(&copies) {
            sums[code as usize][0] += count;
            sums[code as usize][1] += count * count;
        }
        let present = || sums.iter().filter(|[sum, _]| *sum > 0.0);
        let by_levels: f64 = present().map(|[sum, squares]| squares / sum * (1.0 - sum / total)).sum();
        let excess = ratio_or_zero(by_levels, present().count() as f64 - 1.0) / per_row;
        let scores = || {
            let levels: Vec<u32> = codes.codes.iter().copied().map(u32::from).collect();
            let one_stratum = vec![0u32; levels.len()];
            let y = Scores::of_labels(&levels, &crate::stats::codes(&binner.strata), &one_stratum).y;
            let centres = weighted_label_means(&y, &one_stratum, |row| copies[row]);
            let y: Vec<f64> =
                y.iter().zip(centres).zip(&copies).map(|((y, centre), count)| (y - centre) * count).collect();
            Scores { x: label_means(&y, &levels), y }
        };
        test.of_effective_rows(*per_row, excess.max(1.0)).corrected().ln_p_given(self.dependence.as_ref(), scores)
    }

    /// Of a `test` of how a column's `codes` are spread over the `classes`, which may be bins of a numeric target.
    pub fn of_counts(&self, test: Test, classes: &[Range<usize>], codes: impl FnOnce() -> Codes) -> f64 {
        let scores = || {
            let levels: Vec<u32> = codes().codes.into_iter().map(u32::from).collect();
            Scores::of_labels(&levels, &crate::stats::codes(classes), &vec![0; levels.len()])
        };
        test.ln_p_given(self.dependence.as_ref(), scores)
    }
}
