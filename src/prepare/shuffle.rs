//! A seeded random number for each row, and which rows belong together.
//!
//! A row's number is a hash of its own cells, or of its group. So it is the same in any order of the rows or the
//! columns, and after new rows have come. A few columns tell most rows apart, and only rows that still tie read more.

use super::split::{Split, hash_cells, hash_text};
use crate::stats::order::{rising, ties};
use crate::stats::random::derive;
use crate::table::Column;
use crate::table::sparse::SparseColumn;
use crate::target::Target;
use anyhow::Result;
use rayon::prelude::*;
use std::sync::atomic::{AtomicU64, Ordering};

/// Ties are looked for after each batch of this many columns.
const BATCH: usize = 8;
/// Under this many copies of a row by chance, identical rows are taken for repeats of one record.
const RARE: f64 = 0.1;
/// More identical rows than this are a block of defaults, not repeats. Held out together, they would skew one fold.
const MOST_REPEATS: usize = 20;

pub struct Shuffle {
    /// A different number for each row.
    pub keys: Vec<u32>,
    /// A number that the rows share which must be held out together.
    pub units: Vec<u32>,
}

/// The columns that are still to be hashed, and what the others have given.
pub struct Head<'a> {
    named: Vec<(usize, &'a str)>,
    /// For each row; empty if no column has been hashed.
    hashes: Vec<u64>,
    /// The chance that two rows agree in all those columns.
    agreement: f64,
}

impl<'a> Head<'a> {
    pub fn of_none(named: Vec<(usize, &'a str)>) -> Self {
        Self { named, hashes: Vec::new(), agreement: 1.0 }
    }

    /// Hashes every column that `load` gives. Each tells only a few rows apart, so there is no stopping early.
    pub fn of_sparse(
        named: Vec<(usize, &'a str)>,
        load: impl Fn(usize) -> Result<Option<SparseColumn>> + Sync,
        n_rows: usize,
    ) -> Result<Self> {
        let hashes: Vec<AtomicU64> = (0..n_rows).map(|_| AtomicU64::new(0)).collect();
        let share_filled = |&(index, name): &(usize, &str)| {
            let Some(column) = load(index)? else { return Ok(None) };
            let (salt, entries) = (hash_text(name), column.into_entries());
            for (row, value) in entries.iter() {
                hashes[row as usize].fetch_add(derive(salt, value.to_bits()), Ordering::Relaxed);
            }
            Ok(Some(entries.rows.len() as f64 / n_rows as f64))
        };
        let shares: Vec<Option<f64>> = named.par_iter().map(share_filled).collect::<Result<_>>()?;
        Ok(Self {
            agreement: shares.iter().flatten().map(|share| share.powi(2) + (1.0 - share).powi(2)).product(),
            named: named
                .into_iter()
                .zip(shares)
                .filter_map(|(named, share)| share.is_none().then_some(named))
                .collect(),
            hashes: hashes.into_iter().map(AtomicU64::into_inner).collect(),
        })
    }
}

struct Hasher {
    hashes: Vec<u64>,
    /// The rows whose hash another row has too, by hash.
    tied: Vec<u32>,
    /// How many rows would equal a given one by chance, were the columns so far independent.
    chance_copies: f64,
}

impl Hasher {
    fn add(&mut self, name: &str, column: &Column) {
        let (cell, salt) = (hash_cells(column), hash_text(name));
        for row in self.tied.iter().map(|&row| row as usize) {
            self.hashes[row] = self.hashes[row].wrapping_add(derive(salt, cell(row)));
        }
    }

    fn keep_ties(&mut self) {
        let mut by_hash: Vec<(u64, u32)> = self.tied.iter().map(|&row| (self.hashes[row as usize], row)).collect();
        by_hash.par_sort_unstable();
        let runs = by_hash.chunk_by(|a, b| a.0 == b.0).filter(|run| run.len() > 1);
        self.tied = runs.flatten().map(|pair| pair.1).collect();
    }

    fn needs_chance(&self) -> bool {
        self.chance_copies > RARE && !self.tied.is_empty()
    }

    fn count_chance(&mut self, values: &[f64]) {
        if self.needs_chance() {
            let order = rising(values);
            let sizes = ties(values, &order).map(<[u32]>::len).chain([values.len() - order.len()]);
            self.chance_copies *= sizes.map(|size| (size as f64 / values.len() as f64).powi(2)).sum::<f64>();
        }
    }
}

impl Shuffle {
    /// `load` gives one of the columns that `head` names, or `None` for one that is no candidate. Up to `at_once`
    /// are held at a time.
    pub fn new(
        head: Head,
        load: impl Fn(usize) -> Result<Option<Column>> + Sync,
        at_once: usize,
        target: &Target,
        split: &Split,
        seed: u64,
    ) -> Result<Self> {
        let n_rows = target.n_rows();
        let mut hashes = if let Split::Groups(groups) = split { groups.clone() } else { vec![0; n_rows] };
        hashes.iter_mut().zip(&head.hashes).for_each(|(hash, more)| *hash = hash.wrapping_add(*more));
        let (mut named, chance_copies) = (head.named, head.agreement * n_rows as f64);
        let mut hasher = Hasher { hashes, tied: (0..n_rows as u32).collect(), chance_copies };
        if matches!(split, Split::Groups(_)) || !head.hashes.is_empty() {
            hasher.keep_ties();
        }
        named.sort_by_cached_key(|&(_, name)| (hash_text(name), name));
        // Labels decide last, so that their spelling seldom matters.
        let mut of_labels = Vec::new();
        for batch in named.chunks(BATCH) {
            if hasher.tied.is_empty() {
                break;
            }
            let mut hashed = Vec::new();
            for some in batch.chunks(at_once) {
                let columns: Vec<_> = some.par_iter().map(|&(index, _)| load(index)).collect::<Result<_>>()?;
                for (&(index, name), column) in some.iter().zip(columns) {
                    match column {
                        Some(column) if column.labels.is_empty() => {
                            hasher.add(name, &column);
                            hashed.push(index);
                        }
                        Some(_) => of_labels.push((index, name)),
                        None => {}
                    }
                }
            }
            hasher.keep_ties();
            for index in hashed {
                if hasher.needs_chance()
                    && let Some(column) = load(index)?
                {
                    hasher.count_chance(&column.values);
                }
            }
        }
        for (index, name) in of_labels {
            if !hasher.tied.is_empty()
                && let Some(column) = load(index)?
            {
                hasher.add(name, &column);
                hasher.keep_ties();
                hasher.count_chance(&column.values);
            }
        }

        // Rows that still tie differ at most in their target, and each is numbered among its like.
        let Hasher { mut hashes, tied, chance_copies } = hasher;
        let values = if tied.is_empty() { Vec::new() } else { target.as_numbers() };
        let runs: Vec<&[u32]> = tied.chunk_by(|&a, &b| hashes[a as usize] == hashes[b as usize]).collect();
        let mut repeats = Vec::new();
        for run in runs {
            (0..).zip(run).for_each(|(copy, &row)| hashes[row as usize] = derive(hashes[row as usize], copy));
            // In a table of a few coarse columns most rows have copies, and holding those out together would hide the signal.
            if chance_copies <= RARE && run.len() <= MOST_REPEATS {
                repeats.extend(run.chunk_by(|&a, &b| values[a as usize] == values[b as usize]));
            }
        }
        let keys = distinct(&hashes, seed, false);
        let mut units = if let Split::Groups(groups) = split { distinct(groups, seed, true) } else { keys.clone() };
        if !matches!(split, Split::Groups(_)) && n_rows - tied.len() + repeats.len() >= 10 {
            repeats.iter().for_each(|rows| rows.iter().for_each(|&row| units[row as usize] = keys[rows[0] as usize]));
        }
        Ok(Self { keys, units })
    }
}

/// Seeded numbers that differ wherever `hashes` do, and also where they do not unless `keeps_ties`.
fn distinct(hashes: &[u64], seed: u64, keeps_ties: bool) -> Vec<u32> {
    let mut sorted: Vec<(u64, u32)> = hashes.iter().map(|&hash| derive(seed, hash)).zip(0..).collect();
    sorted.par_sort_unstable();
    let (mut numbers, mut next) = (vec![0; hashes.len()], 0);
    for run in sorted.chunk_by(|a, b| keeps_ties && a.0 == b.0) {
        // The top bit is spare, so that stepping past a collision never overflows.
        let number = ((run[0].0 >> 33) as u32).max(next);
        run.iter().for_each(|&(_, row)| numbers[row as usize] = number);
        next = number + 1;
    }
    numbers
}
