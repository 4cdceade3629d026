//! Narrows very many mostly-zero columns to as many as can be spread over all the rows.
//!
//! Half of the places go to the columns that lower the loss most alone. The rest go to those that add most to a ridge
//! regression on the first half, which lets in columns that matter only beside others.
//!
//! Reference: Fan and Lv (2008), "Sure Independence Screening for Ultrahigh Dimensional Feature Space".

use super::design::{Block, Cell, Slopes};
use super::fit::Problem;
use crate::learner::glm::Covariates;
use crate::prepare::View;
use anyhow::Result;
use rayon::prelude::*;

/// As numbers, this many cells take 200 MB.
const CELLS: usize = 25_000_000;
const FEWEST: usize = 200;
const MOST: usize = 2000;
/// Candidates for each feature that is to be selected.
const CHOICE: usize = 3;
/// Keeps a few rows of a rare class from passing for a large effect.
const GAIN_PENALTY: f64 = 1.0;
const FIT_PENALTY: f64 = 4.0;
const SWEEPS: usize = 3;

/// How many columns pass, for a method that reads `n_rows` rows to select `size` features.
pub fn passing_count(n_rows: usize, size: usize) -> usize {
    (CELLS / n_rows.max(1)).clamp(FEWEST, MOST).max(CHOICE.saturating_mul(size))
}

/// Leaves `view` with `count` of its sparse columns, and all that are dense or kept.
/// Returns how many usable features it had.
pub fn sieve(view: &mut View, count: usize) -> Result<usize> {
    let (blocks, n_rows) = (Block::all(view)?, view.n_rows());
    let (loss, training) = (view.usual_loss(), Vec::from_iter(0..n_rows as u32));
    let problem = Problem { loss: &*loss, training: &training, n_rows };
    let null_scores = problem.null_scores(&Covariates::new(view, &*loss)?);
    let is_certain = |(block, feature): (&Block, _)| !block.is_sparse || view.data.kept.contains(feature);
    let mut passes: Vec<bool> = blocks.iter().zip(&view.features).map(is_certain).collect();

    admit(&mut passes, &blocks, &Slopes::at(&*loss, &training, &null_scores), count / 2);
    let first_half = blocks.iter().zip(&passes).filter(|(_, passes)| **passes);
    let columns: Vec<&[Cell]> = first_half.flat_map(|(block, _)| block.columns(n_rows)).collect();
    let scores = problem.fit(&columns, null_scores, FIT_PENALTY, SWEEPS, &view.control)?;
    admit(&mut passes, &blocks, &Slopes::at(&*loss, &training, &scores), count - count / 2);

    view.features =
        view.features.iter().zip(passes).filter_map(|(&feature, passes)| passes.then_some(feature)).collect();
    Ok(blocks.len())
}

/// Lets in the `count` waiting columns that would save the most loss.
fn admit(passes: &mut [bool], blocks: &[Block], slopes: &Slopes, count: usize) {
    let waiting = (0..blocks.len()).into_par_iter().filter(|&at| !passes[at]);
    let mut gains: Vec<(f64, usize)> = waiting
        .map_init(|| vec![0.0; 2 * slopes.outputs], |sums, at| (gain(&blocks[at].cells, slopes, sums), at))
        .collect();
    if count < gains.len() {
        gains.select_nth_unstable_by(count, |a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    }
    gains.iter().take(count).for_each(|&(_, at)| passes[at] = true);
}

/// Twice what a Newton step would save, with the column's values or just with whether they are zero.
fn gain(column: &[Cell], slopes: &Slopes, sums: &mut [f64]) -> f64 {
    let (first, second) = sums.split_at_mut(slopes.outputs);
    let mut saved = |as_flags: bool| {
        slopes.along(
            column.iter().map(|&cell| if as_flags { Cell { value: 1.0, ..cell } } else { cell }),
            first,
            second,
        );
        first.iter().zip(&*second).map(|(first, second)| first * first / (second + GAIN_PENALTY)).sum::<f64>()
    };
    let varies = column.windows(2).any(|pair| pair[0].value != pair[1].value);
    if varies { saved(false).max(saved(true)) } else { saved(false) }
}
