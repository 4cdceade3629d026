//! Ridge regression under any loss, by coordinate descent: `loss + penalty · ‖β‖² / 2`.
//!
//! Each sweep takes the loss's quadratic afresh, moves every coefficient once, and is then shortened until it gains.

use super::design::{Cell, Slopes, of_rows};
use crate::control::Control;
use crate::learner::glm::{Covariates, total};
use crate::stats::ratio_or_zero;
use crate::target::loss::{Loss, repeat_for_rows};
use anyhow::Result;

/// Halvings of a sweep that overshoots, as the first does where a class is rare.
const MOST_HALVINGS: i32 = 8;

/// What is fitted. The scores of all the rows move with the fit, so those outside `training` are predicted.
pub struct Problem<'a> {
    /// Of the `training` rows.
    pub loss: &'a dyn Loss,
    pub training: &'a [u32],
    pub n_rows: usize,
}

impl Problem<'_> {
    /// The scores of a constant, or of the covariates, as `[output][row]`.
    pub fn null_scores(&self, covariates: &Covariates) -> Vec<f32> {
        if covariates.columns.is_empty() {
            return repeat_for_rows(&self.loss.constant(), self.n_rows);
        }
        covariates.fit(self.loss, self.training).predict(&covariates.design(None))
    }

    /// The scores after `n_sweeps` sweeps from `scores`.
    pub fn fit(
        &self,
        columns: &[&[Cell]],
        mut scores: Vec<f32>,
        penalty: f64,
        n_sweeps: usize,
        control: &Control,
    ) -> Result<Vec<f32>> {
        let outputs = self.loss.outputs();
        control.reserve(
            8.0 * (columns.len() * outputs) as f64,
            "a model of all these columns",
            "narrow them with --only",
        )?;
        let ones: Vec<Cell> = (0..self.n_rows as u32).map(|row| Cell { row, value: 1.0 }).collect();
        let (mut coefficients, mut steps) = (vec![0.0; columns.len() * outputs], vec![0.0; columns.len() * outputs]);
        let mut least = total(self.loss, &of_rows(&scores, self.training, outputs));
        for _ in 0..n_sweeps {
            control.check()?;
            let mut sweep = Sweep::new(self, &scores);
            for ((column, coefficients), steps) in
                columns.iter().zip(coefficients.chunks(outputs)).zip(steps.chunks_mut(outputs))
            {
                sweep.step(column, coefficients, penalty, steps);
            }
            sweep.step(&ones, &vec![0.0; outputs], 0.0, &mut vec![0.0; outputs]);
            let shortened = |halvings: i32| {
                let length = 0.5f32.powi(halvings);
                let moved = sweep.added_to(&scores, length);
                let squares = coefficients.iter().zip(&steps).map(|(old, step)| f64::from(old + length * step).powi(2));
                let objective =
                    total(self.loss, &of_rows(&moved, self.training, outputs)) + penalty * squares.sum::<f64>() / 2.0;
                (objective < least).then_some((length, moved, objective))
            };
            let Some((length, moved, objective)) = (0..MOST_HALVINGS).find_map(shortened) else { break };
            coefficients.iter_mut().zip(&steps).for_each(|(coefficient, step)| *coefficient += length * step);
            (scores, least) = (moved, objective);
        }
        Ok(scores)
    }
}

struct Sweep {
    /// Those of the quadratic, after the steps so far.
    slopes: Slopes,
    /// How far those steps have moved the scores, as `[row][output]`.
    moves: Vec<f32>,
    first: Vec<f64>,
    second: Vec<f64>,
}

impl Sweep {
    fn new(problem: &Problem, scores: &[f32]) -> Self {
        let slopes = Slopes::at(problem.loss, problem.training, scores);
        Self {
            moves: vec![0.0; scores.len()],
            first: vec![0.0; slopes.outputs],
            second: vec![0.0; slopes.outputs],
            slopes,
        }
    }

    /// Moves one column's `coefficients` to the quadratic's least, and writes how far to `steps`.
    fn step(&mut self, column: &[Cell], coefficients: &[f32], penalty: f64, steps: &mut [f32]) {
        self.slopes.along(column.iter().copied(), &mut self.first, &mut self.second);
        for (output, step) in steps.iter_mut().enumerate() {
            let slope = self.first[output] + penalty * f64::from(coefficients[output]);
            *step = -ratio_or_zero(slope, self.second[output] + penalty) as f32;
        }
        for cell in column {
            let own = self.slopes.range(cell);
            let slopes = self.slopes.gradients[own.clone()].iter_mut().zip(&self.slopes.hessians[own.clone()]);
            for (((gradient, hessian), moved), step) in slopes.zip(&mut self.moves[own]).zip(&*steps) {
                *gradient += hessian * cell.value * step;
                *moved += cell.value * step;
            }
        }
    }

    fn added_to(&self, scores: &[f32], length: f32) -> Vec<f32> {
        let moves =
            (0..self.slopes.outputs).flat_map(|output| self.moves[output..].iter().step_by(self.slopes.outputs));
        scores.iter().zip(moves).map(|(score, moved)| score + length * moved).collect()
    }
}
