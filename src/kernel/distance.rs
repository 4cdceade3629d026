//! Distances between rows, and the search for the nearest.

use super::isa::{Isa, vectorised};
use super::wide::{WIDTH, Wide};

/// One coordinate of every row. Two rows differ by their squared difference, up to `cap`.
/// A text column has its levels far apart and a finite cap, which equals a one-hot block in one number.
#[derive(Clone, Debug)]
pub struct Axis {
    pub values: Vec<f32>,
    pub cap: f32,
}

/// Sixteen axes side by side: `values` has an entry for each row.
pub struct AxisBlock {
    pub values: Vec<Wide>,
    pub caps: Wide,
}

/// A distance and its row.
pub type Near = (f32, u32);

/// The largest distance that still ties with `distance`, given single-precision coordinates.
#[inline(always)]
pub fn tie_limit(distance: f32) -> f32 {
    distance * 1.000_002 + distance.sqrt() * 2e-6
}

/// Distances that share their top bits are about 6% apart, so a counting sort on those puts rows nearly in order.
const STEP_SHIFT: u32 = 19;

/// Turns each bucket's count into where the bucket starts, for a counting sort.
#[inline]
pub fn to_starts(counts: &mut [u32]) {
    counts.iter_mut().fold(0, |total, start| total + std::mem::replace(start, total));
}

/// The rows at a finite distance, by the top bits of that distance.
pub fn nearly_sort(distances: &[f32], order: &mut Vec<Near>) {
    const STEPS: usize = 1 << (31 - STEP_SHIFT);
    let step = |distance: f32| (distance.to_bits() >> STEP_SHIFT) as usize % STEPS;
    // Only the steps of plausible distances are told apart; those below and above each share one.
    let (lowest, highest) = (step(1e-7), step(1e7));
    let place = |distance: f32| step(distance).clamp(lowest, highest) - lowest + usize::from(distance == f32::INFINITY);
    let mut starts = [0u32; 1024];
    distances.iter().for_each(|&distance| starts[place(distance) % 1024] += 1);
    to_starts(&mut starts);
    let n_finite = starts[place(f32::INFINITY)] as usize;
    order.resize(distances.len(), (0.0, 0));
    for (row, &distance) in (0..).zip(distances) {
        let start = &mut starts[place(distance) % 1024];
        order[*start as usize] = (distance, row);
        *start += 1;
    }
    order.truncate(n_finite);
}

/// A lower bound on every distance that [`nearly_sort`] puts at or after this one.
#[inline(always)]
fn lower_bound_from(distance: f32) -> f32 {
    if distance < 2e-7 { 0.0 } else { f32::from_bits(distance.min(1e7).to_bits() >> STEP_SHIFT << STEP_SHIFT) }
}

impl Isa {
    /// Adds to each distance the term between `own` and that row's value on an axis.
    pub fn add_distances(self, distances: &mut [f32], values: &[f32], own: f32, cap: f32) {
        vectorised!(self, |_| {
            for (distance, value) in distances.iter_mut().zip(values) {
                let square = (value - own) * (value - own);
                *distance += if square < cap { square } else { cap };
            }
        });
    }

    /// Fills `nearest` with the `k` rows at the least finite distance, and all that tie with the last of them.
    pub fn nearest(self, distances: &[f32], k: usize, nearest: &mut Vec<Near>) {
        vectorised!(self, |isa| {
            let (chunks, rest) = distances.as_chunks::<WIDTH>();
            // The 32 lane minima are of different rows, so their k-th smallest bounds the k-th smallest distance.
            let mut minima = [Wide::splat(f32::MAX); 2];
            for [even, odd] in chunks.as_chunks().0 {
                minima = [isa.min(Wide(*even), minima[0]), isa.min(Wide(*odd), minima[1])];
            }
            let mut bound = f32::MAX;
            for half in minima {
                for least in half.0 {
                    let n_within = isa.at_most(minima[0], Wide::splat(least)).count_ones()
                        + isa.at_most(minima[1], Wide::splat(least)).count_ones();
                    bound = std::hint::select_unpredictable((n_within as usize >= k) & (least < bound), least, bound);
                }
            }
            let bound = tie_limit(bound).min(f32::MAX);
            nearest.clear();
            for (index, four) in chunks.chunks(4).enumerate() {
                let mut close = 0u64;
                for (at, chunk) in four.iter().enumerate() {
                    close |= u64::from(isa.at_most(Wide(*chunk), Wide::splat(bound))) << (WIDTH * at);
                }
                while close != 0 {
                    let row = index * 4 * WIDTH + close.trailing_zeros() as usize;
                    nearest.push((distances[row], row as u32));
                    close &= close - 1;
                }
            }
            for (row, &distance) in (chunks.len() * WIDTH..).zip(rest) {
                if distance <= bound {
                    nearest.push((distance, row as u32));
                }
            }
            if nearest.len() > k {
                let (_, &mut (edge, _), _) =
                    nearest.select_nth_unstable_by_key(k - 1, |(distance, _)| distance.to_bits());
                let limit = tie_limit(edge);
                nearest.retain(|&(distance, _)| distance <= limit);
            }
        });
    }

    #[inline(always)]
    fn with_term(self, (so_far, row): Near, block: &[Wide], own: Wide, caps: Wide) -> Wide {
        let difference = self.sub(block[row as usize], own);
        self.add(Wide::splat(so_far), self.min(self.mul(difference, difference), caps))
    }

    /// The neighbours of row `own` under sixteen candidate axes at once, each added to the distance so far.
    ///
    /// `others` has the distances so far as [`nearly_sort`] orders them, and the scan ends once that distance alone
    /// passes every lane's k-th best. `smallest` has room for k. `neighbours` gets each row with the lanes where it is one.
    pub fn nearest_by_lane(
        self,
        block: &AxisBlock,
        own: usize,
        others: &[Near],
        smallest: &mut [Wide],
        neighbours: &mut Vec<(u16, u32)>,
    ) {
        vectorised!(self, |isa| {
            let (values, caps) = (block.values.as_slice(), block.caps);
            let (own, mut visited) = (values[own], 0);
            smallest.fill(Wide::splat(f32::INFINITY));
            let mut limits = Wide::splat(f32::INFINITY);
            for batch in others.chunks(8) {
                if isa.at_most(Wide::splat(lower_bound_from(batch[0].0)), limits) == 0 {
                    break;
                }
                visited += batch.len();
                // Every row is inserted, since a branch on whether it comes close would mispredict.
                let mut distances = [Wide::splat(f32::INFINITY); 8];
                for (distances, &other) in distances.iter_mut().zip(batch) {
                    *distances = isa.with_term(other, values, own, caps);
                }
                for kept in smallest.iter_mut() {
                    let mut least = *kept;
                    for distances in &mut distances {
                        (least, *distances) = (isa.min(*distances, least), isa.max(*distances, least));
                    }
                    *kept = least;
                }
                // An upper bound on `tie_limit` that needs no square root.
                limits = isa.add(isa.mul(smallest[smallest.len() - 1], Wide::splat(1.0001)), Wide::splat(1e-7));
            }
            limits = smallest[smallest.len() - 1];
            for limit in &mut limits.0 {
                *limit = tie_limit(*limit);
            }
            neighbours.resize(visited, (0, 0));
            let mut n_found = 0;
            for &other in &others[..visited] {
                let lanes = isa.at_most(isa.with_term(other, values, own, caps), limits);
                neighbours[n_found] = (lanes, other.1);
                n_found += usize::from(lanes != 0);
            }
            neighbours.truncate(n_found);
        });
    }

    /// Adds each vote's amount to the lanes that it names, at its place.
    pub fn add_in_lanes(self, sums: &mut [[f64; WIDTH]], votes: impl Iterator<Item = (u16, usize, f64)>) {
        vectorised!(self, |_| {
            for (lanes, place, amount) in votes {
                for (lane, sum) in sums[place].iter_mut().enumerate() {
                    *sum += f64::from_bits(amount.to_bits() & (u64::from(lanes) >> lane & 1).wrapping_neg());
                }
            }
        });
    }

    /// Adds `factor` times the absolute difference of two rows to `sums`.
    pub fn add_differences(self, sums: &mut [f64], factor: f64, a: &[Wide], b: &[Wide]) {
        vectorised!(self, |isa| {
            for ((sums, &a), &b) in sums.as_chunks_mut::<WIDTH>().0.iter_mut().zip(a).zip(b) {
                for (sum, difference) in sums.iter_mut().zip(isa.abs(isa.sub(a, b)).0) {
                    *sum += factor * f64::from(difference);
                }
            }
        });
    }

    /// The Manhattan distance from each of four rows to each row of `rows`, as `[anchor][row]`.
    pub fn manhattan(self, anchors: [&[Wide]; 4], rows: &[Wide], distances: &mut [&mut [f32]; 4]) {
        vectorised!(self, |isa| {
            let length = anchors[0].len();
            let [a, b, c, d] =
                [&anchors[0][..length], &anchors[1][..length], &anchors[2][..length], &anchors[3][..length]];
            for (index, pair) in rows.chunks(2 * length).enumerate() {
                let (first, second) = (&pair[..length], &pair[pair.len() - length..][..length]);
                let mut sums = [[Wide::default(); 2]; 4];
                for at in 0..length {
                    for (sums, anchor) in sums.iter_mut().zip([a[at], b[at], c[at], d[at]]) {
                        *sums = [
                            isa.add(sums[0], isa.abs(isa.sub(anchor, first[at]))),
                            isa.add(sums[1], isa.abs(isa.sub(anchor, second[at]))),
                        ];
                    }
                }
                for (distances, sums) in distances.iter_mut().zip(sums) {
                    distances[2 * index] = isa.total(sums[0]);
                    distances[2 * index + pair.len() / length - 1] = isa.total(sums[1]);
                }
            }
        });
    }

    #[inline(always)]
    fn total(self, Wide(lanes): Wide) -> f32 {
        let [a, b, c, d]: [[f32; 4]; 4] = lanes.as_chunks().0.try_into().expect("four quarters");
        let quarter = |lane: usize| (a[lane] + c[lane]) + (b[lane] + d[lane]);
        (quarter(0) + quarter(2)) + (quarter(1) + quarter(3))
    }
}
