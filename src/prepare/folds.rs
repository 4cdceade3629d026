//! Splits a view's rows into parts that take turns being held out.

use super::split::Split;
use super::view::View;
use crate::stats::random::derive;
use anyhow::{Result, ensure};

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

    pub fn fold(&self, part: usize) -> Fold {
        let mut training: Vec<u32> =
            self.training_parts(part).into_iter().flat_map(|other| &self.parts[other]).copied().collect();
        training.sort_unstable();
        Fold { training, test: self.parts[part].clone() }
    }

    pub fn part_of_rows(&self) -> Vec<u32> {
        let mut part_of_rows = vec![0; self.parts.iter().map(Vec::len).sum()];
        (0..).zip(&self.parts).for_each(|(part, rows)| rows.iter().for_each(|&row| part_of_rows[row as usize] = part));
        part_of_rows
    }
}

/// About equal stretches of time. Rows of one moment stay together.
fn periods(times: &[u32], n_periods: usize) -> Vec<u32> {
    let mut sorted = times.to_vec();
    sorted.sort_unstable();
    let middle =
        |time: u32| sorted.partition_point(|&other| other < time) + sorted.partition_point(|&other| other <= time);
    times.iter().map(|&time| (middle(time) * n_periods / (2 * times.len())) as u32).collect()
}

/// The rows that belong together, in an order drawn from `draw`.
pub fn shuffled_units(view: &View, draw: u64) -> Result<Vec<Vec<u32>>> {
    let mut rows: Vec<(u64, u32)> = view.units()?.into_iter().map(|unit| derive(draw, unit.into())).zip(0..).collect();
    rows.sort_unstable();
    Ok(rows.chunk_by(|a, b| a.0 == b.0).map(|unit| unit.iter().map(|row| row.1).collect()).collect())
}

/// Gives each unit, largest first, to the fold that has least of its classes so far.
fn deal(view: &View, n_folds: usize, repeat: u64) -> Result<Vec<u32>> {
    let strata = view.target.strata();
    let mut units = shuffled_units(view, repeat)?;
    units.sort_by_key(|unit| std::cmp::Reverse(unit.len()));
    let n_folds = n_folds.min(units.len());
    let n_strata = strata.iter().max().map_or(0, |&last| last as usize + 1);
    let (mut counts, mut totals) = (vec![0usize; n_folds * n_strata], vec![0; n_folds]);
    let mut fold_of_rows = vec![0; strata.len()];
    for unit in units {
        let cell = |fold: usize, row: u32| fold * n_strata + strata[row as usize] as usize;
        let crowding = |&fold: &usize| (unit.iter().map(|&row| counts[cell(fold, row)]).sum::<usize>(), totals[fold]);
        let fold = (0..n_folds).min_by_key(crowding).unwrap_or(0);
        totals[fold] += unit.len();
        for &row in &unit {
            counts[cell(fold, row)] += 1;
            fold_of_rows[row as usize] = fold as u32;
        }
    }
    Ok(fold_of_rows)
}
