//! The two models on every usable column. On a wide table both work from one matrix of the rows' inner products,
//! with the columns standardised once for all folds; the target has no part in that.

use super::judge::{Both, Judge};
use crate::learner::knn::{Scratch, by_output};
use crate::prepare::Feature;
use crate::prepare::encode::{columns, single};
use crate::stats::metric::Truth;
use crate::stats::ratio_or_zero;
use anyhow::Result;
use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatMut, MatRef, Par};
use rayon::prelude::*;

const WIDE: usize = 200;
const TILE: usize = 256;
/// The penalty equals the number of columns, so the equations are well conditioned and these suffice.
const ITERATIONS: usize = 12;

/// For each turn.
pub fn score(judge: &Judge) -> Result<Vec<Both>> {
    let features = &judge.view.features;
    let width_of = |&feature: &Feature| anyhow::Ok(columns(judge.view.parts(feature)?, judge.view.n_rows()).len());
    if features.len() <= WIDE && features.par_iter().map(width_of).sum::<Result<usize>>()? <= 2 * WIDE {
        return judge
            .turns
            .par_iter()
            .map(|turn| Ok(judge.score(turn, std::slice::from_ref(features))?.remove(0)))
            .collect();
    }
    let (products, width) = inner_products(judge)?;
    let linear = ridge_predictions(judge, products.as_ref(), width)?;
    let outputs = judge.scorer.outputs();
    let lengths: Vec<f32> = products.diagonal().column_vector().iter().copied().collect();
    let marks = |(index, turn): (usize, &super::judge::Turn)| {
        let (voters, mut scratch, mut votes) =
            (judge.voters(turn), Scratch::default(), vec![0.0; turn.tested.len() * outputs]);
        for (&row, votes) in turn.tested.iter().zip(votes.chunks_mut(outputs)) {
            let (shared, own) = (products.col_as_slice(row as usize), lengths[row as usize]);
            let distances: Vec<f32> = turn
                .training
                .iter()
                .map(|&other| (own + lengths[other as usize] - 2.0 * shared[other as usize]).max(0.0))
                .collect();
            voters.predict(&distances, &mut scratch, votes);
        }
        let fitted: Vec<f64> = (0..outputs)
            .flat_map(|output| turn.tested.iter().map(move |&row| (row as usize, index * outputs + output)))
            .map(|at| f64::from(linear[at]))
            .collect();
        [fitted, by_output(votes.chunks(outputs), outputs)]
            .map(|predicted| judge.mark(&judge.truth.take(&turn.tested), &predicted))
    };
    Ok(judge.turns.par_iter().enumerate().map(marks).collect())
}

/// `out += left · right`, in fixed tiles of rows. With `lower`, only as far as the diagonal.
fn multiply(out: MatMut<f32>, left: MatRef<f32>, right: MatRef<f32>, lower: bool) {
    let (mut rest, mut tiles) = (out, Vec::new());
    while rest.nrows() > 0 {
        let height = TILE.min(rest.nrows());
        let (tile, later) = rest.split_at_row_mut(height);
        tiles.push(tile);
        rest = later;
    }
    tiles.into_par_iter().enumerate().with_max_len(1).for_each(|(index, tile)| {
        let (start, height) = (index * TILE, tile.nrows());
        let width = if lower { start + height } else { tile.ncols() };
        matmul(
            tile.subcols_mut(0, width),
            Accum::Add,
            left.subrows(start, height),
            right.subcols(0, width),
            1.0,
            Par::Seq,
        );
    });
}

fn inner_products(judge: &Judge) -> Result<(Mat<f32>, usize)> {
    let (view, n_rows) = (&judge.view, judge.view.n_rows());
    let (mut products, mut width) = (Mat::zeros(n_rows, n_rows), 0);
    for features in view.features.chunks(((1 << 21) / n_rows).max(TILE)) {
        view.control.check()?;
        let encoded = features.par_iter().map(|&feature| Ok(single(&columns(view.parts(feature)?, n_rows).concat())));
        let packed = encoded.collect::<Result<Vec<Vec<f32>>>>()?.concat();
        let x = MatRef::from_column_major_slice(&packed, n_rows, packed.len() / n_rows);
        multiply(products.as_mut(), x, x.transpose(), true);
        width += x.ncols();
    }
    for start in (0..n_rows).step_by(64) {
        let (left, right) = products.as_mut().split_at_col_mut(start);
        let height = 64.min(n_rows - start);
        right.submatrix_mut(0, 0, start, height).copy_from(left.as_ref().subrows(start, height).transpose());
        for (a, b) in (start..start + height).flat_map(|b| (start..b).map(move |a| (a, b))) {
            products[(a, b)] = products[(b, a)];
        }
    }
    Ok((products, width))
}

/// Kernel ridge regression by conjugate gradients, for every turn and output at once: a column for each.
fn ridge_predictions(judge: &Judge, products: MatRef<f32>, width: usize) -> Result<Mat<f32>> {
    let (n_rows, outputs) = (products.nrows(), judge.scorer.outputs());
    let (sizes, n_systems) = (judge.view.target.class_sizes(), judge.turns.len() * outputs);
    // Each row's penalty, which is 0 outside the training rows and lower where its class is rarer.
    let (mut penalties, mut residuals) = (Mat::<f32>::zeros(n_rows, n_systems), Mat::<f32>::zeros(n_rows, n_systems));
    for system in 0..n_systems {
        for row in judge.turns[system / outputs].training.iter().map(|&row| row as usize) {
            let (target, crowding) = match &judge.truth {
                Truth::Numbers(numbers) => (numbers[row], 1.0),
                Truth::Classes(classes) => {
                    let (class, n_classes) = (classes[row] as usize, sizes.len() as f64);
                    let crowding =
                        judge.scorer.counts_rows().map_or(f64::from(sizes[class]) * n_classes / n_rows as f64, |_| 1.0);
                    (f64::from(class == if outputs == 1 { 1 } else { system % outputs }) - 1.0 / n_classes, crowding)
                }
            };
            (residuals[(row, system)], penalties[(row, system)]) = (target as f32, (width as f64 * crowding) as f32);
        }
    }
    let (mut directions, mut predicted) = (residuals.clone(), Mat::<f32>::zeros(n_rows, n_systems));
    for _ in 0..ITERATIONS {
        judge.view.control.check()?;
        // The constant term is the intercept.
        let constants: Vec<f32> =
            directions.col_iter().map(|direction| direction.sum() * width as f32 / 20.0).collect();
        let mut fitted = Mat::from_fn(n_rows, n_systems, |_, system| constants[system]);
        multiply(fitted.as_mut(), products, directions.as_ref(), false);
        for system in 0..n_systems {
            let applied = faer::Col::from_fn(n_rows, |row| {
                if penalties[(row, system)] > 0.0 {
                    fitted[(row, system)] + penalties[(row, system)] * directions[(row, system)]
                } else {
                    0.0
                }
            });
            let before = residuals.col(system).squared_norm_l2();
            let stride = ratio_or_zero(before.into(), (directions.col(system).transpose() * &applied).into()) as f32;
            (0..n_rows).for_each(|row| predicted[(row, system)] += stride * fitted[(row, system)]);
            (0..n_rows).for_each(|row| residuals[(row, system)] -= stride * applied[row]);
            let carried = ratio_or_zero(residuals.col(system).squared_norm_l2().into(), before.into()) as f32;
            (0..n_rows).for_each(|row| {
                directions[(row, system)] = residuals[(row, system)] + carried * directions[(row, system)]
            });
        }
    }
    Ok(predicted)
}
