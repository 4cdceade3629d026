//! Features as the numbers that models read: standardised, with gaps filled and labels spread over several columns.
//!
//! Whatever is learned comes from the first `fitted` rows, so rows after them can be held out.

use super::bins::Codes;
use super::target::ranges;
use super::view::{Variable, View};
use crate::kernel::{Axis, simd};
use crate::stats::association::Scaler;
use anyhow::Result;
use faer::linalg::matmul::matmul;
use faer::traits::ComplexField;
use faer::{Accum, Mat, MatRef, Par};
use rayon::prelude::*;
use std::ops::Range;

/// The labels that a model tells apart; the rest are "other".
pub const MODEL_LABELS: usize = 32;

/// Mean 0 and variance 1. A held-out value beyond the fitted range is drawn in, so that no model extrapolates.
fn standardised(mut values: Vec<f64>, fitted: usize) -> Vec<f64> {
    let scaler = Scaler::fit(&values[..fitted]);
    if fitted < values.len() {
        let extent = simd().extent(&values[..fitted]);
        values[fitted..]
            .iter_mut()
            .filter(|_| extent.present > 0)
            .for_each(|value| *value = value.clamp(extent.min, extent.max));
    }
    scaler.apply(&mut values, fitted as f64);
    values
}

fn label_counts(variable: &Variable, fitted: usize) -> (Codes, Vec<f64>) {
    let codes = Codes::of_labels(variable, fitted, MODEL_LABELS, 2);
    let counts = codes.table(std::slice::from_ref(&(0..fitted))).into_iter().map(f64::from).collect();
    (codes, counts)
}

/// Contrasts of each label with all later ones. They span what one-hot columns span, but are uncorrelated and
/// of full rank, so a penalty treats the block the same whichever label comes first.
fn contrasts(variable: &Variable, fitted: usize) -> Vec<Vec<f64>> {
    let (Codes { codes, .. }, counts) = label_counts(variable, fitted);
    let contrast = |level: usize| {
        let (own, later) = (counts[level], counts[level + 1..].iter().sum::<f64>());
        let scale = (later > 0.0).then(|| (fitted as f64 / (own * later * (own + later))).sqrt())?;
        let value_of: Vec<f64> = (0..counts.len())
            .map(|other| {
                if other == level {
                    later * scale
                } else {
                    -own * scale * f64::from(other > level && counts[other] > 0.0)
                }
            })
            .collect();
        Some(codes.iter().map(|&code| value_of[code as usize]).collect())
    };
    let columns: Vec<Vec<f64>> = (0..counts.len()).filter_map(contrast).collect();
    if columns.is_empty() { vec![vec![0.0; codes.len()]] } else { columns }
}

/// A feature's columns for a linear model; at least one.
pub fn columns(parts: Vec<Variable>, fitted: usize) -> Vec<Vec<f64>> {
    parts
        .into_iter()
        .flat_map(
            |part| if part.is_nominal() { contrasts(&part, fitted) } else { vec![standardised(part.values, fitted)] },
        )
        .collect()
}

/// A feature's coordinates for distances. Two random rows are as far apart on a text column as on a number.
pub fn axes(parts: Vec<Variable>, fitted: usize) -> Vec<Axis> {
    let axis = |part: Variable| {
        if !part.is_nominal() {
            return Axis { values: single(&standardised(part.values, fitted)), cap: f32::INFINITY };
        }
        let (Codes { codes, .. }, counts) = label_counts(&part, fitted);
        let alike: f64 = counts.iter().map(|count| (count / fitted as f64).powi(2)).sum();
        Axis {
            values: codes.iter().map(|&code| f32::from(code) * 1e4).collect(),
            cap: crate::stats::ratio_or_zero(2.0, 1.0 - alike) as f32,
        }
    };
    parts.into_iter().map(axis).collect()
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
}

impl<T> Matrix<T> {
    pub fn of_blocks(blocks: Vec<Vec<Vec<T>>>) -> Self {
        Self { blocks: ranges(blocks.iter().map(Vec::len)), columns: blocks.into_iter().flatten().collect() }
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
        let arrange = |parts: Vec<Variable>| {
            order.map(|order| parts.iter().map(|part| part.take(order)).collect()).unwrap_or(parts)
        };
        view.reduce(|parts| Some(columns(arrange(parts), n_rows))).map(Self::of_blocks)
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
