//! Predicts each row from its neighbours among the other rows, for many candidate sets at once.

use super::vote::{Scratch, Voters, by_output};
use crate::control::Control;
use crate::kernel::{Axis, AxisBlock, Near, WIDTH, Wide, nearly_sort, simd, tie_limit};
use anyhow::Result;
use linfa_nn::distance::L2Dist;
use linfa_nn::{KdTree, NearestNeighbour};
use ndarray::Array2;
use rayon::prelude::*;

/// Rows that are handled together, so that a block of candidates is read once for all of them.
const TILE: usize = 32;

/// Which rows may not vote for a row.
pub enum Barred {
    Itself,
    /// Those with the same number.
    Unit(Vec<u32>),
    /// Those with the same or a higher number.
    Future(Vec<u32>),
}

pub struct LeaveOut {
    pub voters: Voters,
    pub barred: Barred,
    pub n_rows: usize,
    /// The rows that are predicted.
    pub scored: Vec<u32>,
    pub control: Control,
}

/// For each tile of rows: `[set][row][output]`.
pub struct Predictions {
    tiles: Vec<Vec<f64>>,
    n_sets: usize,
    outputs: usize,
}

impl Predictions {
    /// As `[output][row]`.
    pub fn of_set(&self, set: usize) -> Vec<f64> {
        by_output(
            self.tiles.iter().flat_map(|tile| {
                tile[tile.len() / self.n_sets * set..][..tile.len() / self.n_sets].chunks(self.outputs)
            }),
            self.outputs,
        )
    }
}

impl LeaveOut {
    fn may_vote(&self, voter: usize, row: usize) -> bool {
        match &self.barred {
            Barred::Itself => voter != row,
            Barred::Unit(units) => units[voter] != units[row],
            Barred::Future(times) => times[voter] < times[row],
        }
    }

    /// Sets `distances` from `row` over `axes`, and to infinity for the rows that are barred.
    fn measure(&self, row: usize, axes: &[&Axis], distances: &mut Vec<f32>) {
        distances.clear();
        let bar = |barred: bool| if barred { f32::INFINITY } else { 0.0 };
        match &self.barred {
            Barred::Itself => distances.resize(self.n_rows, 0.0),
            Barred::Unit(units) => distances.extend(units.iter().map(|&unit| bar(unit == units[row]))),
            Barred::Future(times) => distances.extend(times.iter().map(|&time| bar(time >= times[row]))),
        }
        distances[row] = f32::INFINITY;
        add_axes(distances, row, axes);
    }

    /// `predict` fills one tile's predictions for all sets.
    fn by_tiles<S: Default>(
        &self,
        n_sets: usize,
        predict: impl Fn(&[u32], &mut S, &mut [f64]) + Sync,
    ) -> Result<Predictions> {
        let outputs = self.voters.outputs();
        let tile = |state: &mut S, rows: &[u32]| {
            self.control.check()?;
            let mut predicted = vec![0.0; n_sets * rows.len() * outputs];
            predict(rows, state, &mut predicted);
            Ok(predicted)
        };
        Ok(Predictions {
            tiles: self.scored.par_chunks(TILE).map_init(S::default, tile).collect::<Result<_>>()?,
            n_sets,
            outputs,
        })
    }

    /// One set: the axes `base`, with each of `extras` added in turn.
    pub fn with_each(&self, base: &[&Axis], extras: &[Vec<&Axis>]) -> Result<Predictions> {
        let outputs = self.voters.outputs();
        self.by_tiles(
            extras.len(),
            |rows, (shared, distances, scratch): &mut (Vec<f32>, Vec<f32>, Scratch), predicted| {
                for (at, &row) in rows.iter().enumerate() {
                    self.measure(row as usize, base, shared);
                    for (set, extra) in extras.iter().enumerate() {
                        distances.clone_from(shared);
                        add_axes(distances, row as usize, extra);
                        self.voters.predict(
                            distances,
                            scratch,
                            &mut predicted[(set * rows.len() + at) * outputs..][..outputs],
                        );
                    }
                }
            },
        )
    }

    /// `base` and all of `members`, less each member in turn. Halving builds each sum from its own terms, in
    /// `m log m` steps, where subtracting one term from the total would drown small distances in rounding.
    pub fn without_each(&self, base: &[&Axis], members: &[Vec<&Axis>]) -> Result<Predictions> {
        fn halve(
            sums: &mut [Vec<f32>],
            row: usize,
            members: &[Vec<&Axis>],
            first: usize,
            found: &mut impl FnMut(usize, &[f32]),
        ) {
            let [sum, deeper @ ..] = sums else { return };
            if members.len() == 1 {
                return found(first, sum);
            }
            let (left, right) = members.split_at(members.len() / 2);
            for (inside, outside, first) in [(left, right, first), (right, left, first + left.len())] {
                deeper[0].clone_from(sum);
                outside.iter().for_each(|axes| add_axes(&mut deeper[0], row, axes));
                halve(deeper, row, inside, first, found);
            }
        }
        let outputs = self.voters.outputs();
        self.by_tiles(members.len(), |rows, (sums, scratch): &mut (Vec<Vec<f32>>, Scratch), predicted| {
            sums.resize(members.len().ilog2() as usize + 2, Vec::new());
            for (at, &row) in rows.iter().enumerate() {
                self.measure(row as usize, base, &mut sums[0]);
                let mut vote = |set: usize, distances: &[f32]| {
                    self.voters.predict(
                        distances,
                        scratch,
                        &mut predicted[(set * rows.len() + at) * outputs..][..outputs],
                    )
                };
                halve(sums, row as usize, members, 0, &mut vote);
            }
        })
    }

    /// Like [`Self::with_each`] for single axes, sixteen at a time, visiting only the rows that can still be near.
    pub fn with_each_axis(&self, base: &[&Axis], extras: &[&Axis]) -> Result<Predictions> {
        let interleave = |axes: &[&Axis]| {
            let axis = |lane: usize| axes[lane.min(axes.len() - 1)];
            let values = (0..self.n_rows).map(|row| Wide(std::array::from_fn(|lane| axis(lane).values[row]))).collect();
            AxisBlock { values, caps: Wide(std::array::from_fn(|lane| axis(lane).cap)) }
        };
        let blocks: Vec<AxisBlock> = extras.par_chunks(WIDTH).map(interleave).collect();
        let outputs = self.voters.outputs();
        type State = (Vec<f32>, Vec<Vec<Near>>, Vec<(u16, u32)>);
        self.by_tiles(extras.len(), |rows, (distances, orders, neighbours): &mut State, predicted| {
            orders.resize(TILE, Vec::new());
            for (&row, order) in rows.iter().zip(orders.iter_mut()) {
                self.measure(row as usize, base, distances);
                nearly_sort(distances, order);
            }
            let (mut smallest, mut ballots) =
                (vec![Wide::default(); self.voters.k], vec![[0.0; WIDTH]; self.voters.ballot_size()]);
            for (first, block) in (0..).step_by(WIDTH).zip(&blocks) {
                for (at, (&row, order)) in rows.iter().zip(orders.iter()).enumerate() {
                    simd().nearest_by_lane(block, row as usize, order, &mut smallest, neighbours);
                    self.voters.cast_in_lanes(neighbours, &mut ballots);
                    for lane in 0..WIDTH.min(extras.len() - first) {
                        self.voters.decide(
                            |place| ballots[place][lane],
                            &mut predicted[((first + lane) * rows.len() + at) * outputs..][..outputs],
                        );
                    }
                }
            }
        })
    }

    /// One axis of numbers alone: a row's neighbours lie beside it once the rows are sorted.
    /// `None` where many rows share a value, since each would then walk past all of them.
    pub fn along(&self, axis: &Axis) -> Option<Vec<f64>> {
        let mut line: Vec<(f32, u32)> = axis.values.iter().copied().zip(0..).collect();
        line.sort_unstable_by_key(|point| crate::stats::metric::sortable(point.0));
        let walked: usize = line.chunk_by(|a, b| a.0 == b.0).map(|equal| equal.len().pow(2)).sum();
        if axis.cap.is_finite() || walked > self.n_rows * self.n_rows / 40 || matches!(self.barred, Barred::Future(_)) {
            return None;
        }
        let outputs = self.voters.outputs();
        let (mut predicted, mut ballot) = (vec![0.0; self.n_rows * outputs], Vec::new());
        for (at, &(own, row)) in line.iter().enumerate() {
            let distance = |at: usize| line.get(at).map_or(f32::INFINITY, |point| (point.0 - own).powi(2));
            let (mut below, mut above, mut found, mut limit) = (at.wrapping_sub(1), at + 1, 0, f32::MAX);
            while distance(below).min(distance(above)) <= limit {
                let down = distance(below) <= distance(above);
                let next = std::hint::select_unpredictable(down, below, above);
                (below, above) = (below.wrapping_sub(usize::from(down)), above + usize::from(!down));
                found += usize::from(self.may_vote(line[next].1 as usize, row as usize));
                if found == self.voters.k && limit == f32::MAX {
                    limit = tie_limit(distance(next));
                }
            }
            let neighbours = line[below.wrapping_add(1)..above]
                .iter()
                .map(|point| point.1 as usize)
                .filter(|&voter| self.may_vote(voter, row as usize));
            self.voters.poll(neighbours, &mut ballot, &mut predicted[row as usize * outputs..][..outputs]);
        }
        Some(by_output(predicted.chunks(outputs), outputs))
    }

    /// One set through linfa-nn's k-d tree, which wins with many rows on a few axes.
    /// `None` elsewhere, and where values repeat much: the tree cannot split equal points.
    pub fn by_tree(&self, axes: &[&Axis]) -> Result<Option<Predictions>> {
        let is_spread = |axis: &&Axis| {
            axis.cap.is_infinite()
                && 4 * crate::stats::order::count_distinct(
                    &axis.values.iter().map(|&value| value.into()).collect::<Vec<f64>>(),
                ) > self.n_rows
        };
        if self.n_rows < 12_000
            || !(2..=3).contains(&axes.len())
            || !matches!(self.barred, Barred::Itself)
            || !axes.iter().all(is_spread)
        {
            return Ok(None);
        }
        // Rows come sorted by the target, and sorted points make a deep tree.
        let mut rows: Vec<usize> = (0..self.n_rows).collect();
        rows.sort_by_cached_key(|&row| crate::stats::random::derive(0, row as u64));
        let points = Array2::from_shape_fn((self.n_rows, axes.len()), |(at, axis)| axes[axis].values[rows[at]]);
        let tree = KdTree::new().from_batch(&points, L2Dist)?;
        let outputs = self.voters.outputs();
        let predictions = self.by_tiles(1, |tile, ballot: &mut Vec<f64>, predicted| {
            for (&row, predicted) in tile.iter().zip(predicted.chunks_mut(outputs)) {
                let own = ndarray::Array1::from_iter(axes.iter().map(|axis| axis.values[row as usize]));
                let distance = |other: usize| {
                    axes.iter().zip(&own).map(|(axis, own)| (axis.values[other] - own).powi(2)).sum::<f32>()
                };
                let mut asked = self.voters.k + 2;
                let neighbours = loop {
                    let found = tree.k_nearest(own.view(), asked).unwrap_or_default();
                    let mut others: Vec<usize> =
                        found.iter().map(|near| rows[near.1]).filter(|&other| other != row as usize).collect();
                    let (n_found, limit) = (
                        others.len(),
                        others.get(self.voters.k - 1).map_or(f32::MAX, |&edge| tie_limit(distance(edge))),
                    );
                    others.retain(|&other| distance(other) <= limit);
                    if others.len() < n_found || asked >= self.n_rows {
                        break others;
                    }
                    asked *= 2;
                };
                self.voters.poll(neighbours.into_iter(), ballot, predicted);
            }
        });
        predictions.map(Some)
    }
}

fn add_axes(distances: &mut [f32], row: usize, axes: &[&Axis]) {
    axes.iter().for_each(|axis| simd().add_distances(distances, &axis.values, axis.values[row], axis.cap));
}
