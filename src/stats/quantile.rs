//! Exact quantiles under class weights, by selection: a histogram finds each one's bucket, and only those are sorted.

use crate::kernel::simd;
use std::ops::Range;

/// All the rows with one value, as an interval of the column's total weight.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Run {
    value: f64,
    start: u64,
    end: u64,
}

/// Rows with one value, in a bucket that holds a quantile.
struct Member {
    value: f64,
    bucket: u32,
    weight: u64,
}

/// Each class's total weight: large, so that dividing it among rows loses little, with 20 bits left to sum classes.
const CLASS_WEIGHT: u64 = 1 << 44;

struct Histogram<'a> {
    values: &'a [f64],
    /// Rows and the weight of each. Whole numbers, so that no sum depends on the order of the rows.
    classes: Vec<(Range<usize>, u64)>,
    /// How many copies there are of each row, unless there is one.
    copies: Option<&'a [u32]>,
    buckets: Vec<u32>,
    /// The weight up to the end of each bucket.
    ends: Vec<u64>,
}

impl<'a> Histogram<'a> {
    fn new(values: &'a [f64], classes: &[Range<usize>], copies: Option<&'a [u32]>) -> Self {
        let top = (values.len() / 2).clamp(8, 2000);
        let buckets = simd().buckets(values, &simd().extent(values), top as u32);
        let size = |rows: &Range<usize>| match copies {
            Some(copies) => copies[rows.clone()].iter().copied().map(u64::from).sum(),
            None => rows.len() as u64,
        };
        let classes: Vec<_> = classes.iter().map(|rows| (rows.clone(), CLASS_WEIGHT / size(rows).max(1))).collect();
        let mut ends = vec![0; top + 2];
        for (rows, weight) in &classes {
            match copies {
                Some(copies) => {
                    rows.clone().for_each(|row| ends[buckets[row] as usize] += weight * u64::from(copies[row]))
                }
                None => buckets[rows.clone()].iter().for_each(|&bucket| ends[bucket as usize] += weight),
            }
        }
        ends.pop();
        for bucket in 1..ends.len() {
            ends[bucket] += ends[bucket - 1];
        }
        Self { values, classes, copies, buckets, ends }
    }

    fn total(&self) -> u64 {
        self.ends[self.ends.len() - 1]
    }

    /// The run that holds each of the rising `places`.
    fn runs_at(&self, places: &[u64]) -> Vec<Run> {
        let holders: Vec<usize> = places.iter().map(|&place| self.ends.partition_point(|&end| end <= place)).collect();
        let mut wanted = vec![false; self.ends.len() + 1];
        holders.iter().for_each(|&bucket| wanted[bucket] = true);
        let mut members: Vec<Member> = Vec::with_capacity(32);
        for (rows, weight) in &self.classes {
            for (row, &bucket) in rows.clone().zip(&self.buckets[rows.clone()]) {
                if wanted[bucket as usize] {
                    let (value, weight) =
                        (self.values[row], weight * self.copies.map_or(1, |copies| copies[row].into()));
                    match members.last_mut() {
                        Some(last) if last.value == value => last.weight += weight,
                        _ => members.push(Member { value, bucket, weight }),
                    }
                }
            }
        }
        members.sort_unstable_by(|a, b| a.value.total_cmp(&b.value));
        let mut runs = Vec::with_capacity(places.len());
        let mut end = 0;
        for equal in members.chunk_by(|a, b| a.value == b.value) {
            let start = end.max((equal[0].bucket as usize).checked_sub(1).map_or(0, |before| self.ends[before]));
            end = start + equal.iter().map(|member| member.weight).sum::<u64>();
            while places.get(runs.len()).is_some_and(|&place| place < end) {
                runs.push(Run { value: equal[0].value, start, end });
            }
        }
        runs
    }
}

/// The places that divide `interval` into `parts`.
fn dividers(interval: Range<u64>, parts: usize) -> impl Iterator<Item = u64> {
    (1..parts as u64).map(move |part| interval.start + (interval.end - interval.start) / parts as u64 * part)
}

/// Cuts for at most `bins` bins of equal weight, where each class weighs the same. A bin holds the values above
/// one cut up to the next. A value that fills a bin alone gets one, and the rest share the others.
pub fn balanced_cuts(values: &[f64], classes: &[Range<usize>], copies: Option<&[u32]>, bins: usize) -> Vec<f64> {
    let histogram = Histogram::new(values, classes, copies);
    let total = histogram.total();
    if total == 0 {
        return Vec::new();
    }
    let mut places: Vec<u64> = dividers(0..total, bins).collect();
    let mut runs = histogram.runs_at(&places);
    // Each edge is a weight and the cut that leaves that weight below it.
    let below = |run: &Run| (run.start, run.value.next_down());
    let above = |run: &Run| (run.end, run.value);
    let mut edges = Vec::with_capacity(bins);

    let mut heavy: Vec<Run> = runs.iter().copied().filter(|run| run.end - run.start > total / bins as u64).collect();
    heavy.dedup();
    if !heavy.is_empty() {
        let starts = std::iter::once(0).chain(heavy.iter().map(|run| run.end));
        let gaps: Vec<Range<u64>> =
            starts.zip(heavy.iter().map(|run| run.start).chain([total])).map(|(a, b)| a..b).collect();
        // The other bins go to the gaps in proportion to their weight, by the Sainte-Laguë method.
        let mut shares = vec![0; gaps.len()];
        for _ in heavy.len()..bins {
            let claim = |&gap: &usize| (gaps[gap].end - gaps[gap].start) / (2 * shares[gap] as u64 + 1);
            let neediest = (0..gaps.len()).max_by_key(claim).expect("a heavy value has a gap on each side");
            shares[neediest] += 1;
        }
        for (index, run) in heavy.iter().enumerate() {
            // A gap without a bin of its own joins the heavy value before it, or else the first.
            edges.extend((index > 0 || shares[0] > 0).then(|| below(run)));
            edges.extend((shares[index + 1] > 0).then(|| above(run)));
        }
        let filled = gaps.into_iter().zip(shares).filter(|(gap, _)| !gap.is_empty());
        places = filled.flat_map(|(gap, bins)| dividers(gap, bins)).collect();
        runs = histogram.runs_at(&places);
    }
    for (run, place) in runs.iter().zip(places) {
        edges.push(if place - run.start < run.end - place { below(run) } else { above(run) });
    }
    edges.retain(|&(weight, _)| 0 < weight && weight < total);
    edges.sort_unstable_by(|(_, a), (_, b)| a.total_cmp(b));
    edges.dedup_by_key(|&mut (weight, _)| weight);
    edges.into_iter().map(|(_, cut)| cut).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::awkward_columns;

    fn bin_sizes(values: &[f64], classes: &[Range<usize>], bins: usize) -> Vec<usize> {
        let cuts = balanced_cuts(values, classes, None, bins);
        let bin_of = |value: &f64| cuts.iter().filter(|cut| value > cut).count();
        (0..=cuts.len()).map(|bin| values.iter().filter(|value| bin_of(value) == bin).count()).collect()
    }

    #[test]
    fn selection_finds_what_sorting_finds() {
        for values in awkward_columns() {
            let histogram = Histogram::new(&values, &[0..values.len() / 4, values.len() / 4..values.len()], None);
            let weight = |keep: &dyn Fn(f64) -> bool| -> u64 {
                let of_class = |(rows, weight): &(Range<usize>, u64)| {
                    values[rows.clone()].iter().filter(|&&value| keep(value)).count() as u64 * weight
                };
                histogram.classes.iter().map(of_class).sum()
            };
            let places: Vec<u64> = dividers(0..histogram.total(), 7).filter(|&at| at < histogram.total()).collect();
            let runs = histogram.runs_at(&places);
            assert_eq!(runs.len(), places.len());
            for (run, place) in runs.iter().zip(places) {
                assert_eq!(run.start, weight(&|value| value < run.value));
                assert_eq!(run.end, weight(&|value| value <= run.value));
                assert!((run.start..run.end).contains(&place));
            }
        }
    }

    #[test]
    fn zeros_leave_the_other_bins_to_the_rest() {
        let values: Vec<f64> = (0..1000).map(|row| f64::from((row - 909).max(0))).collect();
        assert_eq!(bin_sizes(&values, std::slice::from_ref(&(0..1000)), 4), [910, 30, 30, 30]);
    }

    #[test]
    fn a_rare_class_gets_half_of_the_bins() {
        let values: Vec<f64> = (0..1002).map(f64::from).collect();
        assert_eq!(bin_sizes(&values, &[0..1000, 1000..1002], 4), [500, 500, 1, 1]);
    }
}
