//! Sorting a column, and its ranks.

use crate::kernel::{simd, to_starts};

/// A pass then has 8 KiB of counters, which fit the first-level cache, and three passes cover 32 bits.
const DIGIT_BITS: u32 = 11;
const DIGITS: usize = 1 << DIGIT_BITS;

/// The rows that have a value, by rising value. Equal ones keep their order.
pub fn rising(values: &[f64]) -> Vec<u32> {
    let by_value = |a: &u32, b: &u32| values[*a as usize].total_cmp(&values[*b as usize]);
    let extent = simd().extent(values);
    // Two radix passes on a coarse key leave only short runs to comparisons, at a third of a full sort's cost.
    // On a short column, summing the counters would cost more than a finer key saves.
    let bits = if values.len() < 1500 { 8 } else { DIGIT_BITS };
    let mask = (1 << bits) - 1;
    let keys = simd().buckets(values, &extent, (1 << (2 * bits)) - 2);
    let mut starts = [[0u32; DIGITS]; 2];
    for key in &keys {
        starts[0][(key & mask) as usize % DIGITS] += 1;
        starts[1][(key >> bits) as usize % DIGITS] += 1;
    }
    for starts in &mut starts {
        to_starts(&mut starts[..=mask as usize]);
    }
    let mut half_sorted = vec![(0, 0); keys.len()];
    for (row, &key) in (0..).zip(&keys) {
        let start = &mut starts[0][(key & mask) as usize % DIGITS];
        half_sorted[*start as usize] = (key, row);
        *start += 1;
    }
    let (mut order, mut keys) = (vec![0; keys.len()], keys);
    for (key, row) in half_sorted {
        let start = &mut starts[1][(key >> bits) as usize % DIGITS];
        (order[*start as usize], keys[*start as usize]) = (row, key);
        *start += 1;
    }
    order.truncate(extent.present);
    let mut settled = 0;
    for at in 1..order.len() {
        if by_value(&order[at - 1], &order[at]).is_gt() && at >= settled {
            let same = |other: &&u32| **other == keys[at];
            settled = at + keys[at..].iter().take_while(same).count();
            order[at - keys[..at].iter().rev().take_while(same).count()..settled].sort_by(by_value);
        }
    }
    order
}

/// Sorts by the upper 32 bits: in three radix passes, where the keys are enough to pay for them.
pub fn sort_by_top_half(keys: &mut Vec<u64>) {
    if keys.len() < 1000 {
        return keys.sort_unstable_by_key(|key| key >> 32);
    }
    let digit = |key: u64, pass: usize| (key >> (32 + DIGIT_BITS as usize * pass)) as usize % DIGITS;
    let mut starts = [[0u32; DIGITS]; 3];
    keys.iter().for_each(|&key| (0..3).for_each(|pass| starts[pass][digit(key, pass)] += 1));
    let mut spare = vec![0; keys.len()];
    for (pass, starts) in starts.iter_mut().enumerate() {
        to_starts(starts);
        for &key in keys.iter() {
            let start = &mut starts[digit(key, pass)];
            spare[*start as usize] = key;
            *start += 1;
        }
        std::mem::swap(keys, &mut spare);
    }
}

/// The rows of `order` in runs of equal value.
pub fn ties<'a>(values: &'a [f64], order: &'a [u32]) -> impl Iterator<Item = &'a [u32]> {
    order.chunk_by(|&a, &b| values[a as usize] == values[b as usize])
}

/// Ranks from 1, with tied values at their mean rank. Missing cells stay missing.
pub fn ranks(values: &[f64]) -> Vec<f64> {
    let order = rising(values);
    let sorted: Vec<f64> = order.iter().map(|&row| values[row as usize]).collect();
    // A run's first and last place come from two passes with no branch, since ties are unpredictable.
    let mut firsts = vec![0; sorted.len()];
    for at in 1..sorted.len() {
        firsts[at] = std::hint::select_unpredictable(sorted[at] == sorted[at - 1], firsts[at - 1], at as u32);
    }
    let mut ranks = vec![f64::NAN; values.len()];
    let (mut last, mut above) = (0, f64::NAN);
    for at in (0..sorted.len()).rev() {
        last = std::hint::select_unpredictable(sorted[at] == above, last, at as u32);
        ranks[order[at] as usize] = (f64::from(firsts[at]) + f64::from(last)) / 2.0 + 1.0;
        above = sorted[at];
    }
    ranks
}

pub fn count_distinct(values: &[f64]) -> usize {
    ties(values, &rising(values)).count()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::awkward_columns;

    #[test]
    fn the_radix_sort_equals_a_stable_sort() {
        let mut keys: Vec<u64> =
            (0..3000).map(|at| crate::stats::random::derive(at % 2000, 0) >> 32 << 32 | at).collect();
        let mut expected = keys.clone();
        expected.sort_by_key(|key| key >> 32);
        sort_by_top_half(&mut keys);
        assert_eq!(keys, expected);
    }

    #[test]
    fn ranks_count_the_smaller_values_and_half_the_equal_ones() {
        for values in awkward_columns() {
            for (value, rank) in values.iter().zip(ranks(&values)) {
                let below = values.iter().filter(|other| *other < value).count() as f64;
                let equal = values.iter().filter(|other| *other == value).count() as f64;
                assert!(if value.is_nan() { rank.is_nan() } else { rank == below + (equal + 1.0) / 2.0 });
            }
        }
    }
}
