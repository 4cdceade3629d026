//! A target of counts, or of amounts with many zeros. Its score is the logarithm of a rate per unit of exposure.
//!
//! Counts have Poisson's deviance. Amounts have Tweedie's with a power of 1.5, which lies halfway between that and
//! the gamma's, as is usual for insurance claims.

use super::loss::Loss;
use super::spec::{Observed, Resolved, Spec};
use super::values::{Response, Target, Task};
use super::{columns, regression};
use crate::kernel::simd;
use crate::stats::association::unit_length;
use crate::stats::{gather, mean};
use anyhow::Result;
use std::sync::Arc;

pub const SPEC: Spec = Spec { task: Task::Count, recognises, read };

/// Under this skewness, which a Poisson count with a mean of 4 has, squared error serves as well.
const SKEWED: f64 = 0.5;
/// With this share of zeros, whole numbers that are mostly larger than [`LARGE_COUNT`] are amounts, such as cents.
const MANY_ZEROS: f64 = 1.0 / 3.0;
const LARGE_COUNT: f64 = 100.0;

#[derive(Clone, Debug)]
pub struct Counts {
    pub are_amounts: bool,
    pub exposures: Option<Arc<[f64]>>,
}

fn are_whole(values: &[f64]) -> bool {
    values.iter().all(|value| value.fract() == 0.0)
}

fn has_many_zeros(rising: &[f64]) -> bool {
    rising[(MANY_ZEROS * rising.len() as f64) as usize] == 0.0
}

fn recognises(Observed { column, rows, .. }: &Observed) -> bool {
    let values = gather(&column.values, rows);
    let skewness = || unit_length(values.clone()).iter().map(|z| z.powi(3)).sum::<f64>() * (rows.len() as f64).sqrt();
    values[0] == 0.0 && (are_whole(&values) || has_many_zeros(&values)) && skewness() > SKEWED
}

fn read(mut observed: Observed) -> Result<Resolved> {
    regression::require_numbers(&observed)?;
    columns::refuse_negative("--task count", &observed.name, &observed.column.values)?;
    let exposures = observed.exposures.take().map(|exposures| gather(&exposures, &observed.rows).into());
    let values = gather(&observed.column.values, &observed.rows);
    let middle_of_positive = values[(values.partition_point(|&value| value == 0.0) + values.len()) / 2];
    let are_amounts = !are_whole(&values) || (has_many_zeros(&values) && middle_of_positive > LARGE_COUNT);
    let response = Response::Counts(Counts { are_amounts, exposures });
    Ok(observed.resolved(Target::of_numbers(Task::Count, values).with(response)))
}

impl Counts {
    pub fn take(&self, rows: &[u32]) -> Self {
        Self { exposures: self.exposures.as_ref().map(|exposures| gather(exposures, rows).into()), ..*self }
    }

    pub fn loss(&self, values: &[f64], weights: Vec<f32>) -> Box<dyn Loss> {
        // Neither unit changes a D², and single precision needs numbers near 1.
        let unit = if self.are_amounts { mean(values.iter().copied()).max(f64::MIN_POSITIVE) } else { 1.0 };
        let offsets = self.exposures.as_ref().map_or_else(
            || vec![0.0; values.len()],
            |exposures| {
                let usual = mean(exposures.iter().map(|exposure| exposure.ln()));
                exposures.iter().map(|exposure| (exposure.ln() - usual) as f32).collect()
            },
        );
        let values: Vec<f64> = values.iter().map(|value| value / unit).collect();
        let transform = |&value: &f64| if self.are_amounts { value.sqrt() } else { value.max(f64::MIN_POSITIVE).ln() };
        Box::new(Deviance {
            is_tweedie: self.are_amounts,
            transformed: values.iter().map(|value| transform(value) as f32).collect(),
            values: values.iter().map(|&value| value as f32).collect(),
            offsets,
            weights,
        })
    }
}

/// Half the deviance.
struct Deviance {
    is_tweedie: bool,
    values: Vec<f32>,
    /// The values' square roots for Tweedie's deviance, and their logarithms for Poisson's.
    transformed: Vec<f32>,
    /// The logarithms of the exposures.
    offsets: Vec<f32>,
    weights: Vec<f32>,
}

impl Deviance {
    fn power(&self) -> f32 {
        if self.is_tweedie { 0.5 } else { 1.0 }
    }

    /// The predicted means, or for Tweedie's deviance their square roots.
    fn means(&self, scores: &[f32]) -> Vec<f32> {
        let logs = scores.iter().zip(&self.offsets).map(|(score, offset)| self.power() * (score + offset));
        let mut means: Vec<f32> = logs.collect();
        simd().exp(&mut means);
        means
    }
}

impl Loss for Deviance {
    fn n_rows(&self) -> usize {
        self.values.len()
    }

    fn take(&self, rows: &[u32]) -> Box<dyn Loss> {
        let [values, transformed, offsets, weights] =
            [&self.values, &self.transformed, &self.offsets, &self.weights].map(|of_rows| gather(of_rows, rows));
        Box::new(Self { is_tweedie: self.is_tweedie, values, transformed, offsets, weights })
    }

    fn constant(&self) -> Vec<f32> {
        /// Stands in for a total of 0, which has no logarithm.
        const LEAST_TOTAL: f64 = 0.01;
        let means = self.means(&vec![0.0; self.n_rows()]);
        let scaled = |(&value, mean): (&f32, &f32)| if self.is_tweedie { value / mean } else { value };
        let observed: Vec<f32> = self.values.iter().zip(&means).map(scaled).collect();
        let [observed, expected] = [observed, means].map(|of_rows| simd().dot_f32(&of_rows, &self.weights));
        vec![(observed.max(LEAST_TOTAL) / expected.max(LEAST_TOTAL)).ln() as f32]
    }

    fn derivatives(&self, scores: &[f32], gradients: &mut [f32], hessians: &mut [f32]) {
        let rows = self.means(scores).into_iter().zip(&self.values).zip(&self.weights);
        for ((gradient, hessian), ((mean, value), weight)) in gradients.iter_mut().zip(hessians).zip(rows) {
            if self.is_tweedie {
                *gradient = weight * (mean - value / mean);
                *hessian = weight * 0.5 * (mean + value / mean);
            } else {
                *gradient = weight * (mean - value);
                *hessian = weight * mean;
            }
        }
    }

    fn of_rows(&self, scores: &[f32]) -> Vec<f32> {
        let of_row = |(row, mean): (usize, f32)| {
            let (value, transformed) = (self.values[row], self.transformed[row]);
            let loss = if self.is_tweedie {
                2.0 * (mean - transformed).powi(2) / mean
            } else {
                value * (transformed - scores[row] - self.offsets[row]) + (mean - value)
            };
            self.weights[row] * loss
        };
        self.means(scores).into_iter().enumerate().map(of_row).collect()
    }
}
