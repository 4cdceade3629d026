//! The lasso by block coordinate descent: `loss / n + λ Σ over features of √width · ‖β‖`.
//!
//! A feature's columns, and all the classes, share one norm, so a feature is in or out as a whole.

mod problem;
mod smooth;
mod squared;

pub use problem::{Form, Problem};
pub use smooth::Smooth;
pub use squared::Squared;

use crate::control::Control;
use crate::prepare::encode::Matrix;
use crate::stats::ratio_or_zero;
use anyhow::Result;
use rayon::prelude::*;
use std::ops::Range;

/// A smooth loss, seen through a quadratic that touches it at the current coefficients.
pub trait Loss: Sync {
    fn matrix(&self) -> &Matrix;
    fn outputs(&self) -> usize;
    /// Takes the quadratic anew at `coefficients`, for work on `columns`.
    fn expand(&mut self, coefficients: &[f64], columns: &[usize]) -> Result<()>;
    /// Brings the slopes of all columns up to date after work on some.
    fn finish(&mut self, _coefficients: &[f64]) {}
    /// Minus the quadratic's derivative for one coefficient.
    fn slope(&self, column: usize, output: usize) -> f64;
    fn curvature(&self, column: usize, other: usize) -> f64;
    fn shift(&mut self, column: usize, output: usize, amount: f64);
    /// Moves what is not penalised to its best, and says by how much.
    fn settle(&mut self) -> f64;
    /// The share of the deviance that is explained.
    fn explained(&self, coefficients: &[f64]) -> f64;
    /// How little a coefficient may still move, in units of slope over λ.
    fn tolerance(&self) -> f64;
}

/// How exactly a solution is sought.
#[derive(Clone, Copy)]
pub struct Effort {
    /// Used where it is looser than the loss's own.
    pub tolerance: f64,
    /// How often the quadratic is taken anew, and how many sweeps each one gets.
    pub expansions: usize,
    pub sweeps: usize,
}

const EXACT: Effort = Effort { tolerance: 0.0, expansions: 1000, sweeps: 200 };

pub struct Lasso<L> {
    pub effort: Effort,
    pub loss: L,
    /// `[column][output]`.
    pub coefficients: Vec<f64>,
    /// Each feature's factor on λ: 0 where it is kept, infinite where it may not enter.
    pub penalties: Vec<f64>,
    /// The norm of each feature's gradient at the last solution.
    gradients: Vec<f64>,
    lambda: f64,
}

impl<L: Loss> Lasso<L> {
    /// Starts with only the `kept` features fitted.
    pub fn new(loss: L, kept: &[usize], control: &Control) -> Result<Self> {
        let matrix = loss.matrix();
        let penalties = matrix.blocks.iter().map(|block| (block.len() as f64).sqrt()).collect();
        let mut lasso = Self {
            coefficients: vec![0.0; matrix.columns.len() * loss.outputs()],
            gradients: vec![0.0; matrix.blocks.len()],
            penalties,
            loss,
            effort: EXACT,
            lambda: 1.0,
        };
        lasso.free(kept, control)?;
        Ok(lasso)
    }

    /// Lifts the penalty on more features, and fits them. Only before the first solution.
    pub fn free(&mut self, features: &[usize], control: &Control) -> Result<()> {
        features.iter().for_each(|&feature| self.penalties[feature] = 0.0);
        let free: Vec<usize> = (0..self.penalties.len()).filter(|&feature| self.penalties[feature] == 0.0).collect();
        self.descend(&free, 0.01, control)?;
        self.measure_gradients();
        self.lambda = self.next_entry();
        Ok(())
    }

    pub fn size(&self, feature: usize) -> f64 {
        let (block, outputs) = (&self.loss.matrix().blocks[feature], self.loss.outputs());
        self.coefficients[block.start * outputs..block.end * outputs]
            .iter()
            .map(|weight| weight * weight)
            .sum::<f64>()
            .sqrt()
    }

    pub fn explained(&self) -> f64 {
        self.loss.explained(&self.coefficients)
    }

    pub fn is_active(&self, feature: usize) -> bool {
        self.penalties[feature] == 0.0 || self.size(feature) > 0.0
    }

    /// The λ below which one more feature would enter, were nothing else to move.
    pub fn next_entry(&self) -> f64 {
        (0..self.gradients.len())
            .filter(|&feature| !self.is_active(feature))
            .map(|feature| self.gradients[feature] / self.penalties[feature])
            .fold(0.0, f64::max)
    }

    fn measure_gradients(&mut self) {
        self.loss.finish(&self.coefficients);
        let loss = &self.loss;
        let squares = |column: usize| (0..loss.outputs()).map(|output| loss.slope(column, output).powi(2)).sum::<f64>();
        self.gradients = loss
            .matrix()
            .blocks
            .par_iter()
            .with_min_len(128)
            .map(|block| block.clone().map(squares).sum::<f64>().sqrt())
            .collect();
    }

    /// Solves on the features that the strong rule lets in, then adds any that break the optimality conditions.
    pub fn solve(&mut self, lambda: f64, control: &Control) -> Result<()> {
        let mut threshold = (2.0 * lambda - self.lambda).clamp(0.9 * lambda, lambda);
        let mut working: Vec<usize> = (0..self.gradients.len()).filter(|&feature| self.is_active(feature)).collect();
        for round in 0.. {
            let mut violators: Vec<usize> = (0..self.gradients.len())
                .filter(|&feature| {
                    self.gradients[feature] > threshold * self.penalties[feature] && !working.contains(&feature)
                })
                .collect();
            if violators.is_empty() && round > 0 {
                break;
            }
            violators.sort_by(|&a, &b| self.gradients[b].total_cmp(&self.gradients[a]));
            working.extend(violators.into_iter().take(64));
            self.descend(&working, lambda, control)?;
            self.measure_gradients();
            threshold = lambda;
        }
        self.lambda = lambda;
        Ok(())
    }

    fn descend(&mut self, working: &[usize], lambda: f64, control: &Control) -> Result<()> {
        let columns = self.loss.matrix().columns_of(working);
        let tolerance = self.loss.tolerance().max(self.effort.tolerance) * lambda;
        let outputs = self.loss.outputs();
        let places: Vec<usize> = columns.iter().flat_map(|column| column * outputs..(column + 1) * outputs).collect();
        let current = |coefficients: &[f64]| places.iter().map(|&place| coefficients[place]).collect::<Vec<f64>>();
        let (mut previous, mut streak) = (current(&self.coefficients), 0.0f64);
        for _ in 0..self.effort.expansions {
            self.loss.expand(&self.coefficients, &columns)?;
            let start = current(&self.coefficients);
            // The largest sum of a row's sizes bounds a block's largest curvature.
            let bound = |block: &Range<usize>| {
                block.clone().map(|a| block.clone().map(|b| self.loss.curvature(a, b).abs()).sum()).fold(0.0, f64::max)
            };
            let curvatures: Vec<(usize, f64)> =
                working.iter().map(|&feature| (feature, bound(&self.loss.matrix().blocks[feature]))).collect();
            let mut sweeps = 0;
            while curvatures.iter().fold(self.loss.settle(), |moved, &(feature, curvature)| {
                moved.max(self.update(feature, curvature, lambda))
            }) > tolerance
                && sweeps < self.effort.sweeps
            {
                control.check()?;
                sweeps += 1;
            }
            if sweeps == 0 {
                break;
            }
            // Among many classes the quadratic is a loose bound and its steps are short, so they gather momentum
            // for as long as they keep their direction (Nesterov's method, with restarts).
            let reached = current(&self.coefficients);
            let agreement: f64 = reached
                .iter()
                .zip(&start)
                .zip(&previous)
                .map(|((now, start), before)| (now - start) * (now - before))
                .sum();
            streak = if agreement > 0.0 && outputs > 1 { streak + 1.0 } else { 0.0 };
            let momentum = (streak - 1.0).max(0.0) / (streak + 2.0);
            for ((&place, now), before) in
                places.iter().zip(&reached).zip(&previous).filter(|((_, now), _)| **now != 0.0)
            {
                self.coefficients[place] = now + momentum * (now - before);
            }
            previous = reached;
        }
        Ok(())
    }

    /// One feature's proximal step. Returns how far it moved, in units of slope.
    fn update(&mut self, feature: usize, curvature: f64, lambda: f64) -> f64 {
        let (block, outputs) = (self.loss.matrix().blocks[feature].clone(), self.loss.outputs());

        let places = block.start * outputs..block.end * outputs;
        let free: Vec<f64> = places
            .clone()
            .map(|place| curvature * self.coefficients[place] + self.loss.slope(place / outputs, place % outputs))
            .collect();
        let size = free.iter().map(|value| value * value).sum::<f64>().sqrt();
        let shrink = ratio_or_zero(ratio_or_zero(size - lambda * self.penalties[feature], size).max(0.0), curvature);
        let mut moved = 0.0f64;
        for (place, value) in places.zip(free) {
            let amount = value * shrink - self.coefficients[place];
            if amount != 0.0 {
                self.coefficients[place] = value * shrink;
                self.loss.shift(place / outputs, place % outputs, amount);
                moved = moved.max(curvature * amount.abs());
            }
        }
        moved
    }
}

#[cfg(test)]
mod tests;
