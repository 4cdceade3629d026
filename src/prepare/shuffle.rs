//! A seeded order of the rows that does not depend on their order in the file, and which rows belong together.
//!
//! Rows are first sorted by their values, a column at a time until none tie. That order survives any shift or
//! scaling of a column, and the rows that still tie at the end are identical.

use super::split::Split;
use super::variable::Variable;
use crate::stats::gather;
use crate::stats::order::{rising, ties};
use crate::stats::random::seeded;
use crate::target::Target;
use anyhow::Result;
use rand::seq::SliceRandom;
use rayon::prelude::*;
use std::ops::Range;

pub struct Shuffle {
    /// Each row's place in the seeded order.
    pub keys: Vec<u32>,
    /// The lowest key among the rows that must be held out with it.
    pub units: Vec<u32>,
}

/// A column, or `None` for one that is no candidate.
type Loaded = Result<Option<Variable>>;

struct Sorter {
    order: Vec<u32>,
    tied: Vec<Range<usize>>,
    /// How many rows would equal a given one by chance, were the columns so far independent.
    chance_copies: f64,
}

/// Under this many chance copies, identical rows are taken for repeats of one record.
const RARE: f64 = 0.1;

impl Sorter {
    fn refine(&mut self, values: &[f64]) {
        let mut tied = Vec::new();
        for run in std::mem::take(&mut self.tied) {
            let rows = &mut self.order[run.clone()];
            let value = |row: &u32| values[*row as usize];
            if rows.len() == values.len() {
                let missing = (0..values.len() as u32).filter(|row| value(row).is_nan());
                rows.copy_from_slice(&rising(values).into_iter().chain(missing).collect::<Vec<_>>());
            } else {
                rows.sort_unstable_by(|a, b| value(a).total_cmp(&value(b)));
            }
            rows.chunk_by(|a, b| value(a).to_bits() == value(b).to_bits()).fold(run.start, |start, equal| {
                tied.extend((equal.len() > 1).then_some(start..start + equal.len()));
                start + equal.len()
            });
        }
        self.tied = tied;
        if self.chance_copies > RARE && !self.tied.is_empty() {
            let order = rising(values);
            let sizes = ties(values, &order).map(<[u32]>::len).chain([values.len() - order.len()]);
            self.chance_copies *= sizes.map(|size| (size as f64 / values.len() as f64).powi(2)).sum::<f64>();
        }
    }

    /// Labels decide last, since their order depends on their spelling.
    fn refine_by(&mut self, mut columns: Vec<usize>, load: impl Fn(usize) -> Loaded + Sync) -> Result<()> {
        for labels_too in [false, true] {
            let (mut rest, mut deferred, mut batch_size) = (columns.as_slice(), Vec::new(), 2);
            while !self.tied.is_empty() && !rest.is_empty() {
                let batch = rest.split_off(..batch_size.min(rest.len())).unwrap_or_default();
                let variables: Vec<_> = batch.par_iter().map(|&column| load(column)).collect::<Result<_>>()?;
                for (&column, variable) in batch.iter().zip(variables) {
                    match variable {
                        Some(variable) if variable.levels > 0 && !labels_too => deferred.push(column),
                        Some(variable) => self.refine(&variable.values),
                        None => {}
                    }
                }
                batch_size = (2 * batch_size).min(16);
            }
            columns = deferred;
        }
        Ok(())
    }
}

impl Shuffle {
    pub fn new(
        columns: Vec<usize>,
        load: impl Fn(usize) -> Loaded + Sync,
        target: &Target,
        split: &Split,
        seed: u64,
    ) -> Result<Self> {
        let n_rows = target.n_rows();
        let mut sorter = Sorter {
            order: (0..n_rows as u32).collect(),
            tied: std::iter::once(0..n_rows).collect(),
            chance_copies: n_rows as f64,
        };
        sorter.refine_by(columns, load)?;
        // In a table of a few coarse columns most rows have copies, and holding those out together would hide the signal.
        let copies_are_repeats = sorter.chance_copies <= RARE;
        sorter.chance_copies = 0.0;
        sorter.refine(&target.as_numbers());
        if let Split::Groups(ranks) | Split::Time(ranks) | Split::Given(ranks) = split {
            sorter.refine(&ranks.iter().copied().map(f64::from).collect::<Vec<_>>());
        }

        let mut places: Vec<u32> = (0..n_rows as u32).collect();
        places.shuffle(&mut seeded(seed, 0));
        let mut keys = vec![0; n_rows];
        sorter.order.iter().zip(places).for_each(|(&row, place)| keys[row as usize] = place);
        let mut units = keys.clone();
        let n_distinct = n_rows - sorter.tied.iter().map(|run| run.len() - 1).sum::<usize>();
        if let Split::Groups(groups) = split {
            let mut lowest = vec![u32::MAX; n_rows];
            groups
                .iter()
                .zip(&keys)
                .for_each(|(&group, &key)| lowest[group as usize] = lowest[group as usize].min(key));
            units = gather(&lowest, groups);
        } else if copies_are_repeats && n_distinct >= 10 {
            for rows in sorter.tied.iter().map(|run| &sorter.order[run.clone()]) {
                let lowest = rows.iter().map(|&row| keys[row as usize]).min().unwrap_or(0);
                rows.iter().for_each(|&row| units[row as usize] = lowest);
            }
        }
        Ok(Self { keys, units })
    }
}
