//! A column's association with the target where the rows have weights, and its p-value by their effective number.

use super::p_value::PValues;
use crate::prepare::bins::{Binner, LEAST_ROWS, Levels};
use crate::prepare::{Variable, View};
use crate::settings::{MAX_LEVELS, Settings};
use crate::stats::association::{Association, Scaler};
use crate::stats::dependence::Dependence;
use crate::stats::ratio_or_zero;
use crate::stats::scores::{Scores, weighted_label_means};
use crate::stats::shape::Shape;
use crate::stats::weights::{Weights, effective_rows};
use crate::target::Target;

pub struct WeightedAssociator {
    target: Target,
    weights: Weights,
    relative: Vec<f64>,
    /// Each row's value or class.
    numbers: Vec<f64>,
    is_target_normal: bool,
    binner: Binner,
    p_values: PValues,
    dependence: Option<Dependence>,
}

/// With a weighted mean of 0 and weighted squares that sum to 1. Missing cells become 0.
fn standardised(values: &[f64], weights: &[f64]) -> Vec<f64> {
    let mut values = values.to_vec();
    Scaler::fit_weighted(&values, Some(weights)).apply(&mut values, 1.0);
    values
}

impl WeightedAssociator {
    pub fn new(view: &View, weights: &Weights) -> Self {
        let (target, numbers) = (view.target.clone(), view.target.as_numbers());
        Self {
            is_target_normal: target.is_numeric() && weights.are_even() && Shape::of(&numbers).looks_normal(),
            binner: Binner::new(&target, &Settings::default()),
            p_values: PValues::new(view, &target),
            dependence: view.dependence(),
            relative: weights.relative(),
            weights: weights.clone(),
            target,
            numbers,
        }
    }

    /// Also gives the logarithm of the p-value.
    pub fn measure(&self, variable: &Variable) -> (Association, f64) {
        let (classes, mut weights) = (&self.target.classes, self.relative.clone());
        let (x, y, df);
        if variable.is_nominal() {
            let levels = Levels::fit_weighted(
                &variable.values,
                self.binner.counts.as_ref(),
                variable.levels,
                MAX_LEVELS,
                LEAST_ROWS,
            );
            let codes = levels.apply(&variable.values);
            if !self.target.is_numeric() {
                let found = Association::of_table(&self.binner.table(&codes), codes.levels);
                let (chi2, n_rows) = (found.chi2.map(|chi2| chi2 / self.binner.per_row()), self.weights.n_rows());
                return (Association { chi2, n_rows, ..found }, self.p_values.of_weighted_counts(&self.binner, codes));
            }
            y = standardised(&self.numbers, &weights);
            x = standardised(&weighted_label_means(&y, &codes.codes, |row| weights[row]), &weights);
            df = levels.counts.iter().filter(|&&count| count > 0).count().saturating_sub(1);
        } else {
            weights.iter_mut().zip(&variable.values).for_each(|(weight, value)| *weight *= f64::from(!value.is_nan()));
            x = standardised(&variable.values, &weights);
            let by_class = || weighted_label_means(&x, &self.target.class_of_rows(), |row| weights[row]);
            y = standardised(&if classes.len() > 2 { by_class() } else { self.numbers.clone() }, &weights);
            let n_present =
                classes.iter().filter(|&rows| weights[rows.clone()].iter().any(|&weight| weight > 0.0)).count();
            df = if self.target.is_numeric() { 1 } else { n_present.saturating_sub(1) };
        }
        let scores = Scores { x, y: y.iter().zip(&weights).map(|(y, weight)| y * weight).collect() };
        let correlation = scores.x.iter().zip(&scores.y).map(|(x, y)| x * y).sum::<f64>().clamp(-1.0, 1.0);
        let effective = Association { correlation, df: df as f64, n_rows: effective_rows(&weights), chi2: None };
        let share_present = ratio_or_zero(weights.iter().sum(), weights.len() as f64);
        let n_rows =
            if self.weights.are_copies { (self.weights.n_rows() * share_present).round() } else { effective.n_rows };
        let mut test = effective.test();
        if !self.weights.are_even() {
            test = test.checked_for_uneven_rows(&scores);
        }
        (
            Association { n_rows, ..effective },
            test.ln_p_of_means(|| self.is_target_normal, self.dependence.as_ref(), || scores),
        )
    }
}
