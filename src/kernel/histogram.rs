//! The loops of a decision tree: sums by level, the best cut through them, and sending rows down a split.
//!
//! Gradients are rounded to whole numbers and packed two to a word, so one addition serves both, a sum does not
//! depend on its order, and a node's histogram is exactly its parent's less its sibling's.
//!
//! Rows are never moved. Each has a byte that names its leaf, and a split rewrites those bytes a vector at a time.

use super::isa::{Isa, vectorised};
use std::ops::{Add, AddAssign, Range, Sub};

/// The most levels of a column, so that a set of them is one word.
pub const TREE_LEVELS: usize = 64;

/// A hessian and `2 N - 1` gradients, of one row or summed over several. Each must stay within 32 bits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sums<const N: usize>([i64; N]);

impl<const N: usize> Sums<N> {
    pub const ZERO: Self = Self([0; N]);
    pub const GRADIENTS: usize = 2 * N - 1;

    /// Lane 0 is the hessian, and the gradients follow.
    #[inline(always)]
    pub(super) fn lane(self, lane: usize) -> i32 {
        half(self.0[lane / 2], lane % 2)
    }

    #[inline(always)]
    pub fn hessian(self) -> f32 {
        self.lane(0) as f32
    }

    #[inline(always)]
    pub fn gradient(self, index: usize) -> f32 {
        self.lane(index + 1) as f32
    }

    /// Twice the loss that one Newton step on these rows saves.
    #[inline(always)]
    pub fn score(self, ridge: f32) -> f32 {
        (0..Self::GRADIENTS).map(|index| self.gradient(index).powi(2)).sum::<f32>() / (self.hessian() + ridge)
    }
}

/// Of a word `low + high · 2³²`, where either may be negative.
#[inline(always)]
fn half(word: i64, which: usize) -> i32 {
    if which == 0 { word as i32 } else { ((word + (1 << 31)) as u64 >> 32) as i32 }
}

impl<const N: usize> Add for Sums<N> {
    type Output = Self;

    #[inline(always)]
    fn add(mut self, other: Self) -> Self {
        self += other;
        self
    }
}

impl<const N: usize> AddAssign for Sums<N> {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        for (word, more) in self.0.iter_mut().zip(other.0) {
            *word += more;
        }
    }
}

impl<const N: usize> Sub for Sums<N> {
    type Output = Self;

    #[inline(always)]
    fn sub(mut self, other: Self) -> Self {
        for (word, less) in self.0.iter_mut().zip(other.0) {
            *word -= less;
        }
        self
    }
}

impl<const N: usize> std::iter::Sum for Sums<N> {
    fn sum<I: Iterator<Item = Self>>(sums: I) -> Self {
        sums.fold(Self::ZERO, Add::add)
    }
}

/// What holds back a cut, in the units of the hessian.
#[derive(Clone, Copy, Debug)]
pub struct Penalty {
    /// Added to the hessian of each side.
    pub ridge: f32,
    /// The least hessian of each side. It must be above 0.
    pub least: f32,
}

/// Adding this to a number under 2²² leaves the nearest whole number in its low bits.
pub(super) const ROUNDER: f32 = 12_582_912.0;

#[inline(always)]
fn rounded(value: f32) -> i64 {
    i64::from((value + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits()) as i32)
}

/// How many columns are summed at once. They share the loads of each row's number and sums, and while one waits
/// for its last addition to the same level, the others go ahead.
const COLUMNS_AT_ONCE: usize = 8;

#[inline(always)]
fn add_rows<const N: usize, const COLUMNS: usize>(
    cells: &mut [[Sums<N>; TREE_LEVELS]; COLUMNS_AT_ONCE],
    columns: &[(&[u8], usize)],
    of_rows: &[Sums<N>],
    rows: &[u32],
) {
    let codes: [&[u8]; COLUMNS] = std::array::from_fn(|at| &columns[at].0[..of_rows.len()]);
    for &row in rows {
        let sums = of_rows[row as usize];
        for (cells, codes) in cells.iter_mut().zip(codes) {
            cells[codes[row as usize] as usize % TREE_LEVELS] += sums;
        }
    }
}

impl Isa {
    /// Rounds each lane times its scale, which must be under 2²². `lanes` is `[lane][row]`, the hessians first.
    pub fn pack<const N: usize>(self, lanes: &[&[f32]], scales: &[f32]) -> Vec<Sums<N>> {
        vectorised!(self, |_| {
            let mut packed = vec![Sums::ZERO; lanes[0].len()];
            for word in 0..N {
                let (low_scale, high_scale) = (scales[2 * word], scales[2 * word + 1]);
                for ((sums, low), high) in packed.iter_mut().zip(lanes[2 * word]).zip(lanes[2 * word + 1]) {
                    sums.0[word] = rounded(low * low_scale) + (rounded(high * high_scale) << 32);
                }
            }
            packed
        })
    }

    /// The sums of `rows` by the levels of each column, end to end. A column is its codes and its number of levels.
    pub fn histograms<const N: usize>(
        self,
        columns: &[(&[u8], usize)],
        of_rows: &[Sums<N>],
        rows: &[u32],
    ) -> Vec<Sums<N>> {
        vectorised!(self, |_| {
            let mut histograms = Vec::with_capacity(columns.iter().map(|column| column.1).sum());
            let mut cells = [[Sums::ZERO; TREE_LEVELS]; COLUMNS_AT_ONCE];
            let n_passes = columns.len().div_ceil(COLUMNS_AT_ONCE);
            for pass in 0..n_passes {
                let columns = &columns[pass * columns.len() / n_passes..(pass + 1) * columns.len() / n_passes];
                match columns.len() {
                    1 => add_rows::<N, 1>(&mut cells, columns, of_rows, rows),
                    2 => add_rows::<N, 2>(&mut cells, columns, of_rows, rows),
                    3 => add_rows::<N, 3>(&mut cells, columns, of_rows, rows),
                    4 => add_rows::<N, 4>(&mut cells, columns, of_rows, rows),
                    5 => add_rows::<N, 5>(&mut cells, columns, of_rows, rows),
                    6 => add_rows::<N, 6>(&mut cells, columns, of_rows, rows),
                    7 => add_rows::<N, 7>(&mut cells, columns, of_rows, rows),
                    _ => add_rows::<N, 8>(&mut cells, columns, of_rows, rows),
                }
                for (cells, &(_, n_levels)) in cells.iter_mut().zip(columns) {
                    histograms.extend_from_slice(&cells[..n_levels]);
                    cells[..n_levels].fill(Sums::ZERO);
                }
            }
            histograms
        })
    }

    /// The best way to put `start` and the first few of `levels` on one side, and the rest of `total` on the other:
    /// its gain in [`Sums::score`], which is 0 if none is allowed, and the last level that it takes.
    pub fn best_cut<const N: usize>(
        self,
        levels: &[Sums<N>],
        start: Sums<N>,
        total: Sums<N>,
        penalty: Penalty,
    ) -> (f32, usize) {
        const PLACE: u32 = TREE_LEVELS as u32 - 1;
        vectorised!(self, |_| {
            let mut running = [[0; TREE_LEVELS]; N];
            let mut left = start;
            for (at, &level) in (0..TREE_LEVELS).zip(levels) {
                left += level;
                for (words, word) in running.iter_mut().zip(left.0) {
                    words[at] = word;
                }
            }
            let (unsplit, mut best) = (total.score(penalty.ridge), 0);
            #[expect(clippy::needless_range_loop, reason = "the index runs along several rows at once")]
            for at in 0..levels.len().next_multiple_of(8).min(TREE_LEVELS) {
                let left_hessian = half(running[0][at], 0) as f32;
                let right_hessian = total.hessian() - left_hessian;
                let (mut left_squares, mut right_squares) = (0.0, 0.0);
                for lane in 1..2 * N {
                    let left = half(running[lane / 2][at], lane % 2) as f32;
                    let right = total.lane(lane) as f32 - left;
                    left_squares += left * left;
                    right_squares += right * right;
                }
                let gain = left_squares / (left_hessian + penalty.ridge)
                    + right_squares / (right_hessian + penalty.ridge)
                    - unsplit;
                let is_allowed = (left_hessian >= penalty.least) & (right_hessian >= penalty.least) & (gain > 0.0);
                // Positive floats order as their bits do, and the lowest bits make room for the place.
                let key = (gain.to_bits() & !PLACE) | (PLACE - at as u32);
                best = best.max(if is_allowed { key } else { 0 });
            }
            (f32::from_bits(best & !PLACE), (PLACE - (best & PLACE)) as usize)
        })
    }

    /// Moves to leaf `to` the rows of leaf `from` whose code is among `levels`.
    pub fn move_rows(self, leaves: &mut [u8], codes: &[u8], levels: Range<u8>, from: u8, to: u8) {
        vectorised!(self, |_| {
            let (first, count, change) = (levels.start, levels.end - levels.start, from ^ to);
            for (leaf, code) in leaves.iter_mut().zip(codes) {
                let moves = (*leaf == from) & (code.wrapping_sub(first) < count);
                *leaf ^= change & u8::from(moves).wrapping_neg();
            }
        });
    }

    /// Lists the rows that are in `leaf` and have their bit in `among`. `leaves` must have 64 bytes for each word
    /// of `among`, and `room` as many places.
    pub fn rows_in_leaf<'a>(self, leaves: &[u8], leaf: u8, among: &[u64], room: &'a mut [u32]) -> &'a [u32] {
        vectorised!(self, |isa| {
            let mut n_rows = 0;
            for (word, (leaves, among)) in leaves.as_chunks().0.iter().zip(among).enumerate() {
                let mut bits = isa.equal_bytes(leaves, leaf) & among;
                let count = bits.count_ones() as usize;
                // Eight at a time, needed or not, since a branch for each row would be mispredicted.
                for places in room[n_rows..][..64].as_chunks_mut::<8>().0 {
                    for place in places {
                        *place = 64 * word as u32 + bits.trailing_zeros();
                        bits &= bits.wrapping_sub(1);
                    }
                    if bits == 0 {
                        break;
                    }
                }
                n_rows += count;
            }
            &room[..n_rows]
        })
    }

    /// For each of `others`, which are as long as `bits` and lie end to end: how many bits it shares with `bits`,
    /// and how many of those are `marked`.
    pub fn shared_and_marked(self, bits: &[u64], marked: &[u64], others: &[u64]) -> Vec<[u32; 2]> {
        vectorised!(self, |_| {
            let mut counts = vec![[0; 2]; others.len() / bits.len()];
            for (counts, other) in counts.iter_mut().zip(others.chunks_exact(bits.len())) {
                let (mut shared, mut shared_marked) = (0, 0);
                for ((own, other), marked) in bits.iter().zip(other).zip(marked) {
                    shared += u64::from((own & other).count_ones());
                    shared_marked += u64::from((own & other & marked).count_ones());
                }
                *counts = [shared as u32, shared_marked as u32];
            }
            counts
        })
    }
}
