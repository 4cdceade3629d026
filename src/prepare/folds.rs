//! Splits a view's rows into parts that take turns being held out.

use super::split::Split;
use super::view::View;
use crate::stats::random::derive;
use anyhow::{Result, ensure};
use rayon::prelude::*;

/// The rows that a model is fitted on, and those that it then predicts. Both are rising.
pub struct Fold {
    pub training: Vec<u32>,
    pub test: Vec<u32>,
}

impl Fold {
    /// The training rows, and then the test rows.
    pub fn rows(&self) -> Vec<u32> {
        [self.training.as_slice(), &self.test].concat()
    }
}

#[derive(Clone, Debug)]
pub struct Folds {
    /// The rows of each part, rising.
    pub parts: Vec<Vec<u32>>,
    /// Parts follow each other in time: each is predicted from the earlier ones only, and the first never.
    pub in_time: bool,
}

impl Folds {
    /// Each `repeat` deals the rows anew, where the split is left to chance.
    pub fn new(view: &View, repeat: u64) -> Result<Self> {
        let n_folds = view.data.n_folds;
        let mut part_of_rows = match &view.data.split {
            Split::Given(folds) => view.rows.pick(folds),
            Split::Time(times) => periods(&view.rows.pick(times), n_folds + 1),
            Split::Random | Split::Groups(_) => deal(view, n_folds, repeat)?,
        };
        // The training rows of a fold may all be of one part, group or time, and a wrapper must still split them.
        if view.n_rows() < view.data.rows.len() && part_of_rows.iter().all(|&part| part == part_of_rows[0]) {
            part_of_rows = view.keys()?.iter().map(|key| key % n_folds as u32).collect();
        }
        let mut parts = vec![Vec::new(); part_of_rows.iter().max().map_or(0, |&last| last as usize + 1)];
        (0..).zip(part_of_rows).for_each(|(row, part)| parts[part as usize].push(row));
        parts.retain(|part| !part.is_empty());
        ensure!(
            parts.len() > 1,
            "there are too few rows, groups or times to hold any out; give -k with a filter such as -c mi"
        );
        Ok(Self { parts, in_time: matches!(view.data.split, Split::Time(_)) })
    }

    /// The parts that are held out in turn.
    pub fn tested(&self) -> std::ops::Range<usize> {
        usize::from(self.in_time)..self.parts.len()
    }

    /// The parts that predict `part`.
    pub fn training_parts(&self, part: usize) -> Vec<usize> {
        (0..if self.in_time { part } else { self.parts.len() }).filter(|&other| other != part).collect()
    }

    /// For dear models: the parts that are held out together, in as few turns as leave enough rows to learn from.
    pub fn turns(&self) -> Vec<std::ops::Range<usize>> {
        /// From this many rows, two halves choose features as well as five folds do, in under half the time.
        const ROWS_FOR_HALVES: usize = 3000;
        const MOST_TURNS: usize = 5;
        let (tested, n_rows) = (self.tested(), self.parts.iter().map(Vec::len).sum::<usize>());
        let n_turns = (1 + ROWS_FOR_HALVES / n_rows).clamp(2, MOST_TURNS).min(tested.len());
        let edge = |turn: usize| tested.start + turn * tested.len() / n_turns;
        (0..n_turns).map(|turn| edge(turn)..edge(turn + 1)).collect()
    }

    /// The parts that predict those of one turn.
    pub fn training_parts_for(&self, held_out: &std::ops::Range<usize>) -> Vec<usize> {
        self.training_parts(held_out.start).into_iter().filter(|part| !held_out.contains(part)).collect()
    }

    pub fn fold(&self, part: usize) -> Fold {
        let mut training: Vec<u32> =
            self.training_parts(part).into_iter().flat_map(|other| &self.parts[other]).copied().collect();
        training.sort_unstable();
        Fold { training, test: self.parts[part].clone() }
    }

    /// The same parts among some rising `rows`, numbered as in a view of those.
    pub fn among(&self, rows: &[u32]) -> Self {
        let (part_of_rows, mut parts) = (self.part_of_rows(), vec![Vec::new(); self.parts.len()]);
        (0..).zip(rows).for_each(|(place, &row)| parts[part_of_rows[row as usize] as usize].push(place));
        Self { parts, in_time: self.in_time }
    }

    pub fn part_of_rows(&self) -> Vec<u32> {
        let mut part_of_rows = vec![0; self.parts.iter().map(Vec::len).sum()];
        (0..).zip(&self.parts).for_each(|(part, rows)| rows.iter().for_each(|&row| part_of_rows[row as usize] = part));
        part_of_rows
    }
}

/// About equal stretches of time. Rows of one moment stay together.
pub(super) fn periods(times: &[u32], n_periods: usize) -> Vec<u32> {
    let mut sorted = times.to_vec();
    sorted.sort_unstable();
    let middle =
        |time: u32| sorted.partition_point(|&other| other < time) + sorted.partition_point(|&other| other <= time);
    times.iter().map(|&time| (middle(time) * n_periods / (2 * times.len())) as u32).collect()
}

/// Each row after a number that its unit draws, in the order of those numbers.
fn shuffled_rows(view: &View, draw: u64) -> Result<Vec<(u64, u32)>> {
    let mut rows: Vec<(u64, u32)> = view.units()?.into_iter().map(|unit| derive(draw, unit.into())).zip(0..).collect();
    rows.par_sort_unstable();
    Ok(rows)
}

/// The rows that belong together, in an order drawn from `draw`.
pub fn shuffled_units(view: &View, draw: u64) -> Result<Vec<Vec<u32>>> {
    let rows = shuffled_rows(view, draw)?;
    Ok(rows.chunk_by(|a, b| a.0 == b.0).map(|unit| unit.iter().map(|row| row.1).collect()).collect())
}

/// Cuts each stratum's units, in seeded order, into equal stretches. New rows then move only the few units at the
/// cuts, where dealing in turn would move them all.
fn deal(view: &View, n_folds: usize, repeat: u64) -> Result<Vec<u32>> {
    /// A stratum with fewer units for each fold would leave the folds uneven, so those are dealt in turn.
    const FEWEST_TO_CUT: usize = 4;
    let (strata, rows) = (view.target.strata(), shuffled_rows(view, repeat)?);
    let mut by_stratum = indexmap::IndexMap::<u32, Vec<&[(u64, u32)]>, foldhash::fast::RandomState>::default();
    for unit in rows.chunk_by(|a, b| a.0 == b.0) {
        by_stratum.entry(strata[unit[unit.len() / 2].1 as usize]).or_default().push(unit);
    }
    let (mut fold_of_rows, mut n_dealt) = (vec![0; strata.len()], 0);
    for units in by_stratum.values() {
        let is_cut = units.len() >= FEWEST_TO_CUT * n_folds;
        for (place, unit) in units.iter().enumerate() {
            let fold = if is_cut { place * n_folds / units.len() } else { (n_dealt + place) % n_folds };
            unit.iter().for_each(|&(_, row)| fold_of_rows[row as usize] = fold as u32);
        }
        n_dealt += if is_cut { 0 } else { units.len() };
    }
    Ok(fold_of_rows)
}
