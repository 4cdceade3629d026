//! A wide table as the inner products of its rows, which all folds and learners share. The target has no part in them.

use crate::prepare::encode::{Encoder, columns, single};
use crate::prepare::{Feature, View};
use anyhow::Result;
use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatRef, Par};
use rayon::prelude::*;

/// Past this many encoded columns, working from the rows' inner products is cheaper than from the columns.
pub const WIDE: usize = 400;
/// Rows in one thread's piece of the product. It is fixed, so that the sums do not depend on the threads.
const TILE: usize = 256;
/// The encoded cells that are held at once.
const BATCH_CELLS: usize = 1 << 21;

pub struct WideTable {
    pub features: Vec<Feature>,
    /// The number of encoded columns.
    pub width: usize,
    /// Only the lower triangle is filled.
    products: Mat<f32>,
}

impl WideTable {
    pub fn is_needed(view: &View) -> Result<bool> {
        let n_rows = view.n_rows();
        let width_of = |&feature: &Feature| {
            anyhow::Ok(view.parts(feature)?.iter().map(|part| Encoder::fit(part, n_rows).width()).sum::<usize>())
        };
        Ok(view.features.len() > WIDE || view.features.par_iter().map(width_of).sum::<Result<usize>>()? > WIDE)
    }

    pub fn new(view: &View) -> Result<Self> {
        let n_rows = view.n_rows();
        let mut table = Self { features: view.features.clone(), width: 0, products: Mat::zeros(n_rows, n_rows) };
        for features in view.features.chunks((BATCH_CELLS / n_rows).max(TILE)) {
            view.control.check()?;
            let encode = |&feature: &Feature| Ok(single(&columns(view.parts(feature)?, n_rows).concat()));
            let packed = features.par_iter().map(encode).collect::<Result<Vec<_>>>()?.concat();
            table.add(MatRef::from_column_major_slice(&packed, n_rows, packed.len() / n_rows));
        }
        Ok(table)
    }

    fn add(&mut self, x: MatRef<f32>) {
        let (mut rest, mut tiles) = (self.products.as_mut(), Vec::new());
        for start in (0..x.nrows()).step_by(TILE) {
            let (tile, later) = rest.split_at_row_mut(TILE.min(x.nrows() - start));
            tiles.push((start, tile));
            rest = later;
        }
        tiles.into_par_iter().with_max_len(1).for_each(|(start, tile)| {
            let (rows, end) = (x.subrows(start, tile.nrows()), start + tile.nrows());
            matmul(tile.subcols_mut(0, end), Accum::Add, rows, x.subrows(0, end).transpose(), 1.0, Par::Seq);
        });
        self.width += x.ncols();
    }

    pub fn product(&self, a: u32, b: u32) -> f32 {
        self.products[(a.max(b) as usize, a.min(b) as usize)]
    }

    pub fn products(&self, left: &[u32], right: &[u32]) -> Mat<f64> {
        Mat::from_fn(left.len(), right.len(), |a, b| self.product(left[a], right[b]).into())
    }
}
