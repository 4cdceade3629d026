//! Features as the numbers that models read: standardised, with gaps filled and labels spread over several columns.

use super::bins::Levels;
use super::variable::Variable;
use super::view::View;
use crate::kernel::Axis;
use crate::stats::association::Scaler;
use crate::stats::weights::{Counts, Weights};
use crate::stats::{gather, ranges, ratio_or_zero};
use anyhow::Result;
use faer::linalg::matmul::matmul;
use faer::traits::ComplexField;
use faer::{Accum, Mat, MatRef, Par};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::ops::Range;

/// The labels that a model tells apart; the rest are "other".
pub const MODEL_LABELS: usize = 32;
/// Labels lie this far apart on their axis, so that any two are further apart than its cap.
const LABEL_SPACING: f32 = 1e4;

/// How one column is encoded, as learnt from some rows.
#[derive(Serialize, Deserialize)]
pub enum Encoder {
    /// To mean 0 and variance 1 over that many rows.
    Numbers(Scaler, usize),
    Labels(Levels),
}

impl Encoder {
    /// Learns from the first `n_rows` rows, so that those after them can be held out.
    pub fn fit(variable: &Variable, n_rows: usize) -> Self {
        Self::fit_weighted(variable, n_rows, None, None)
    }

    /// `weights` have a mean of 1, and `counts` are the same as whole numbers.
    fn fit_weighted(variable: &Variable, n_rows: usize, weights: Option<&[f64]>, counts: Option<&Counts>) -> Self {
        let values = &variable.values[..n_rows];
        if variable.is_nominal() {
            Self::Labels(Levels::fit_weighted(values, counts, variable.levels, MODEL_LABELS, 2))
        } else {
            Self::Numbers(Scaler::fit_weighted(values, weights), n_rows)
        }
    }

    /// How many columns a linear model gets.
    pub fn width(&self) -> usize {
        let Self::Labels(levels) = self else { return 1 };
        levels.counts.iter().filter(|&&count| count > 0).count().max(2) - 1
    }

    /// The columns for a linear model. Labels become contrasts of each with all later ones: these span what one-hot
    /// columns span, but are uncorrelated and of full rank, so a penalty is the same whichever label comes first.
    pub fn columns(&self, mut values: Vec<f64>) -> Vec<Vec<f64>> {
        let levels = match self {
            Self::Labels(levels) => levels,
            Self::Numbers(scaler, n_rows) => {
                scaler.apply(&mut values, *n_rows as f64);
                return vec![values];
            }
        };
        let codes = levels.apply(&values).codes;
        let counts: Vec<f64> = levels.counts.iter().copied().map(f64::from).collect();
        let contrast = |level: usize| {
            let (own, later) = (counts[level], counts[level + 1..].iter().sum::<f64>());
            let scale = ratio_or_zero(counts.iter().sum(), own * later * (own + later)).sqrt();
            let mut value_of = vec![0.0; counts.len()];
            value_of[level] = later * scale;
            (level + 1..counts.len())
                .filter(|&other| counts[other] > 0.0)
                .for_each(|other| value_of[other] = -own * scale);
            codes.iter().map(|&code| value_of[code as usize]).collect()
        };
        (0..self.width()).map(contrast).collect()
    }

    /// The coordinate for distances. Two random rows are as far apart on a text column as on a number.
    pub fn axis(&self, values: Vec<f64>) -> Axis {
        let Self::Labels(levels) = self else {
            return Axis { values: single(&self.columns(values)[0]), cap: f32::INFINITY };
        };
        let n_rows = f64::from(levels.counts.iter().sum::<u32>());
        let alike: f64 = levels.counts.iter().map(|&count| (f64::from(count) / n_rows).powi(2)).sum();
        Axis {
            values: levels.apply(&values).codes.iter().map(|&code| f32::from(code) * LABEL_SPACING).collect(),
            cap: ratio_or_zero(2.0, 1.0 - alike) as f32,
        }
    }
}

/// A feature's columns for a linear model, with encoders fitted on the first `n_rows` rows.
pub fn columns(parts: Vec<Variable>, n_rows: usize) -> Vec<Vec<f64>> {
    parts.into_iter().flat_map(|part| Encoder::fit(&part, n_rows).columns(part.values)).collect()
}

/// A feature's coordinates for distances, with encoders fitted on the first `n_rows` rows.
pub fn axes(parts: Vec<Variable>, n_rows: usize) -> Vec<Axis> {
    parts.into_iter().map(|part| Encoder::fit(&part, n_rows).axis(part.values)).collect()
}

pub fn single(values: &[f64]) -> Vec<f32> {
    values.iter().map(|&value| value as f32).collect()
}

pub fn slices<T>(columns: &[Vec<T>]) -> Vec<&[T]> {
    columns.iter().map(Vec::as_slice).collect()
}

/// Standardised columns, and which of them belong to each feature.
pub struct Matrix<T = f64> {
    pub columns: Vec<Vec<T>>,
    pub blocks: Vec<Range<usize>>,
    /// What each row weighs, with a mean of 1, unless they all weigh the same.
    pub weights: Option<Vec<f64>>,
}

impl<T> Matrix<T> {
    pub fn of_blocks(blocks: Vec<Vec<Vec<T>>>) -> Self {
        Self {
            blocks: ranges(blocks.iter().map(Vec::len)),
            columns: blocks.into_iter().flatten().collect(),
            weights: None,
        }
    }

    /// Adds one more block, and gives its number.
    pub fn push(&mut self, block: Vec<Vec<T>>) -> usize {
        self.blocks.push(self.columns.len()..self.columns.len() + block.len());
        self.columns.extend(block);
        self.blocks.len() - 1
    }

    pub fn columns_of(&self, features: &[usize]) -> Vec<usize> {
        features.iter().flat_map(|&feature| self.blocks[feature].clone()).collect()
    }

    pub fn slices(&self, columns: impl IntoIterator<Item = usize>) -> Vec<&[T]> {
        columns.into_iter().map(|column| self.columns[column].as_slice()).collect()
    }
}

impl Matrix {
    /// With `order`, the rows are rearranged into it.
    pub fn new(view: &mut View, order: Option<&[u32]>) -> Result<Self> {
        let n_rows = view.n_rows();
        view.control.reserve(
            8.0 * view.n_cells(),
            "a linear model on these columns",
            "narrow them with --screen mi:500",
        )?;
        let uneven = view.target.weights.as_ref().filter(|weights| !weights.are_even());
        let (weights, counts) = (uneven.map(Weights::relative), uneven.map(Weights::counts));
        let encode = |part: Variable| {
            let encoder = Encoder::fit_weighted(&part, n_rows, weights.as_deref(), counts.as_ref());
            encoder.columns(order.map(|order| gather(&part.values, order)).unwrap_or(part.values))
        };
        let blocks = view.reduce(|parts| Some(parts.into_iter().flat_map(encode).collect()))?;
        let weights = weights.map(|weights| order.map(|order| gather(&weights, order)).unwrap_or(weights));
        Ok(Self { weights, ..Self::of_blocks(blocks) })
    }

    /// `column` times the rows' weights.
    pub fn weighted<'a>(&self, column: &'a [f64]) -> Cow<'a, [f64]> {
        match &self.weights {
            Some(weights) => column.iter().zip(weights).map(|(value, weight)| value * weight).collect(),
            None => column.into(),
        }
    }
}

/// The inner products of `left` with `right` over some rows, as a matrix with a row for each of `left`.
/// The work is cut into fixed tiles, so the sums do not depend on the number of threads.
pub fn cross<T: ComplexField + Copy>(left: &[&[T]], right: &[&[T]], rows: Range<usize>) -> Mat<T> {
    const TILE_ROWS: usize = 1024;
    const TILE_COLUMNS: usize = 96;
    let pack = |columns: &[&[T]], rows: Range<usize>, packed: &mut Vec<T>| {
        packed.clear();
        columns.iter().for_each(|column| packed.extend_from_slice(&column[rows.clone()]));
    };
    let stretches: Vec<Range<usize>> =
        rows.clone().step_by(TILE_ROWS).map(|start| start..rows.end.min(start + TILE_ROWS)).collect();
    let pack_right = |rows: &Range<usize>| {
        let mut packed = Vec::with_capacity(rows.len() * right.len());
        pack(right, rows.clone(), &mut packed);
        packed
    };
    let mut products = Mat::zeros(left.len(), right.len());
    // A few stretches at a time, so that the packed copy stays small however tall the table is.
    for stretches in stretches.chunks(32) {
        let packed_right: Vec<Vec<T>> = stretches.par_iter().map(pack_right).collect();
        let mut rest = products.as_mut();
        let mut tiles = Vec::new();
        for columns in left.chunks(TILE_COLUMNS.min(left.len().div_ceil(2).max(1))) {
            let (tile, later) = rest.split_at_row_mut(columns.len());
            tiles.push((columns, tile));
            rest = later;
        }
        tiles.into_par_iter().for_each_init(Vec::new, |packed, (columns, mut tile)| {
            for (rows, packed_right) in stretches.iter().zip(&packed_right) {
                pack(columns, rows.clone(), packed);
                let left = MatRef::from_column_major_slice(packed, rows.len(), columns.len());
                let right = MatRef::from_column_major_slice(packed_right, rows.len(), right.len());
                matmul(tile.as_mut(), Accum::Add, left.transpose(), right, T::one_impl(), Par::Seq);
            }
        });
    }
    products
}
