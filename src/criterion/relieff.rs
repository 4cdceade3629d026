//! ReliefF: a column is good if it differs between near rows of different classes, and not between those of one.

use super::engine::column::{Columnwise, Scored};
use super::{Criterion, Detail, Doc, Spec};
use crate::kernel::{WIDTH, Wide, simd};
use crate::option::Scope;
use crate::prepare::bins::Codes;
use crate::prepare::encode::{MODEL_LABELS, Matrix, single};
use crate::prepare::{Variable, View};
use crate::settings::Settings;
use crate::stats::association::Scaler;
use crate::stats::ratio_or_zero;
use crate::target::Target;
use anyhow::Result;
use rayon::prelude::*;

pub const SPEC: Spec = Spec {
    name: "relieff",
    unit: "weight",
    options: &[Scope::Neighbours],
    most_rows: |_, _| 6000,
    bytes_per_cell: 8.0,
    doc: Doc {
        formula: "For each row, the column's mean difference to its 10 (`--neighbors`) nearest rows of each other class, weighted by class size, less that to the nearest of its own. Differences are shares of the column's range, and distances their sum. For regression, RReliefF. Past 6,000 rows it takes a sample.",
        source: "Kononenko (1994); Robnik-Šikonja and Kononenko (1997)",
        text: "differs by 0 or 1",
        cost: "`n² p`",
        misleads: "Among thousands of noise columns no row is near another, and copies of a column all score alike. Use it after `--screen`, or use `forest`.",
    },
    build,
    ..Spec::BASE
};

/// Rows whose neighbours are found in one pass over the table.
const TILE: usize = 32;

/// Coordinates whose absolute differences add up to between 0 and 1.
fn coordinates(part: Variable) -> Vec<Vec<f32>> {
    if part.is_nominal() {
        let Codes { codes, levels } = Codes::of_labels(&part, MODEL_LABELS, 2);
        return (0..levels)
            .map(|level| codes.iter().map(|&code| if code as usize == level { 0.5 } else { 0.0 }).collect())
            .collect();
    }
    let (mut values, extent) = (part.values.clone(), simd().extent(&part.values));
    simd().rescale(&mut values, Scaler::fit(&part.values).mean(), extent.shrink() / 2.0, 0.0, 1.0);
    vec![single(&values)]
}

/// Sums over pairs of near rows.
struct Sums {
    /// For each coordinate: the differences, weighted for classes by side and share, and for regression by the
    /// target's difference; then for regression the plain differences.
    weighted: Vec<f64>,
    plain: Vec<f64>,
    /// The target's differences.
    target: f64,
}

struct Relief<'a> {
    /// `[row][coordinate]`.
    points: Vec<Wide>,
    length: usize,
    target: &'a Target,
    k: usize,
}

impl Relief<'_> {
    fn point(&self, row: usize) -> &[Wide] {
        &self.points[row * self.length..][..self.length]
    }

    fn distances(&self, rows: &[usize]) -> Vec<Vec<f32>> {
        let n_rows = self.target.n_rows();
        let mut distances = vec![vec![0.0; n_rows]; rows.len().next_multiple_of(4)];
        // A stretch of other rows stays in the cache while every row of the tile meets it.
        let stretch = (4096 / self.length).max(4);
        for start in (0..n_rows).step_by(stretch) {
            let others = &self.points[start * self.length..n_rows.min(start + stretch) * self.length];
            for (four, distances) in rows.chunks(4).zip(distances.as_chunks_mut::<4>().0) {
                let anchors = std::array::from_fn(|at| self.point(four[at.min(four.len() - 1)]));
                simd().manhattan(anchors, others, &mut distances.each_mut().map(|distances| &mut distances[start..]));
            }
        }
        distances
    }

    fn tile(&self, rows: &[usize]) -> Sums {
        let (n_rows, values) = (self.target.n_rows(), &self.target.values);
        let mut sums =
            Sums { weighted: vec![0.0; self.length * WIDTH], plain: vec![0.0; self.length * WIDTH], target: 0.0 };
        let mut nearest = Vec::new();
        for (&row, mut distances) in rows.iter().zip(self.distances(rows)) {
            distances[row] = f32::INFINITY;
            let n_own = self.target.classes.iter().find(|class| class.contains(&row)).map_or(0, |class| class.len());
            for class in &self.target.classes {
                simd().nearest(&distances[class.clone()], self.k, &mut nearest);
                let each = ratio_or_zero(1.0, nearest.len() as f64);
                for other in nearest.iter().map(|near| class.start + near.1 as usize) {
                    let weight = if self.target.is_numeric() {
                        simd().add_differences(&mut sums.plain, each, self.point(row), self.point(other));
                        let apart = ratio_or_zero(
                            (values[row] / 2.0 - values[other] / 2.0).abs(),
                            values[n_rows - 1] / 2.0 - values[0] / 2.0,
                        );
                        sums.target += each * apart;
                        apart
                    } else if class.contains(&row) {
                        -1.0
                    } else {
                        class.len() as f64 / (n_rows - n_own) as f64
                    };
                    simd().add_differences(&mut sums.weighted, each * weight, self.point(row), self.point(other));
                }
            }
        }
        sums
    }
}

fn build(view: &mut View, settings: &Settings) -> Result<Box<dyn Criterion>> {
    let Matrix { columns, blocks, .. } =
        Matrix::of_blocks(view.reduce(|parts| Some(parts.into_iter().flat_map(coordinates).collect()))?);
    let (n_rows, length) = (view.n_rows(), columns.len().div_ceil(WIDTH).max(1));
    let cell =
        |at: usize, lane: usize| columns.get(at % length * WIDTH + lane).map_or(0.0, |column| column[at / length]);
    let points =
        (0..n_rows * length).into_par_iter().map(|at| Wide(std::array::from_fn(|lane| cell(at, lane)))).collect();
    let relief = Relief { points, length, target: &view.target, k: settings.neighbors.unwrap_or(10) };

    let mut total = relief.tile(&[]);
    view.control.begin("neighbours", n_rows);
    for rows in (0..n_rows).collect::<Vec<_>>().chunks(16 * TILE) {
        for sums in rows
            .par_chunks(TILE)
            .map(|rows| view.control.check().map(|()| relief.tile(rows)))
            .collect::<Result<Vec<_>>>()?
        {
            simd().add_scaled(&mut total.weighted, 1.0, &sums.weighted);
            simd().add_scaled(&mut total.plain, 1.0, &sums.plain);
            total.target += sums.target;
        }
        view.control.advance(rows.len());
    }
    let weight = |at: usize| {
        if !view.target.is_numeric() {
            return total.weighted[at] / n_rows as f64;
        }
        ratio_or_zero(total.weighted[at], total.target)
            - ratio_or_zero(total.plain[at] - total.weighted[at], n_rows as f64 - total.target)
    };
    Ok(Box::new(Columnwise(
        blocks.into_iter().map(|block| Scored::plain(Detail::of(block.map(weight).sum()))).collect(),
    )))
}
