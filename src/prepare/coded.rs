//! A view's features as levels, where a mostly-zero column lists only the rows that are not zero.

use super::bins::{Binner, Bins, Codes};
use super::view::View;
use crate::stats::quantile::balanced_cuts;
use crate::table::sparse::Entries;
use anyhow::Result;

/// A level for some rows. All the others have the level of zero.
pub struct SparseCodes {
    pub rows: Vec<u32>,
    pub codes: Vec<u8>,
    pub of_zero: u8,
    pub levels: usize,
}

pub enum Coded {
    Dense(Codes),
    Sparse(SparseCodes),
}

impl Coded {
    pub fn levels(&self) -> usize {
        let (Self::Dense(Codes { levels, .. }) | Self::Sparse(SparseCodes { levels, .. })) = self;
        *levels
    }

    pub fn into_dense(self, n_rows: usize) -> Codes {
        match self {
            Self::Dense(codes) => codes,
            Self::Sparse(SparseCodes { rows, codes, of_zero, levels }) => {
                let mut all = vec![of_zero; n_rows];
                rows.into_iter().zip(codes).for_each(|(row, code)| all[row as usize] = code);
                Codes { codes: all, levels }
            }
        }
    }
}

/// Bins and counts each column in the form that it comes in, with the same result for both.
pub struct Coder<'b> {
    binner: &'b Binner,
    sizes: Vec<u32>,
    /// Empty unless some columns are sparse.
    stratum_of: Vec<u32>,
}

impl<'b> Coder<'b> {
    pub fn new(view: &View, binner: &'b Binner) -> Self {
        let stratum_of = if view.data.sparsity.is_used() { crate::stats::codes(&binner.strata) } else { Vec::new() };
        Self { binner, sizes: binner.strata_sizes(), stratum_of }
    }

    /// [`View::reduce`], for what `reduce` makes of each feature's levels.
    pub fn reduce<T: Send>(&self, view: &mut View, reduce: impl Fn(Coded) -> T + Sync) -> Result<Vec<T>> {
        view.reduce_sparsely(
            |parts| Some(reduce(Coded::Dense(self.binner.codes(&parts)))),
            |entries| Some(reduce(Coded::Sparse(self.sparse_codes(entries)))),
        )
    }

    /// The counts as `[stratum][level]`.
    pub fn table(&self, coded: &Coded) -> Vec<u32> {
        let SparseCodes { rows, codes, of_zero, levels } = match coded {
            Coded::Dense(codes) => return self.binner.table(codes),
            Coded::Sparse(codes) => codes,
        };
        let mut table = vec![0; self.sizes.len() * levels];
        for (&row, &code) in rows.iter().zip(codes) {
            table[self.stratum_of[row as usize] as usize * levels + code as usize] += self.copies_of(row);
        }
        for (counts, size) in table.chunks_mut(*levels).zip(&self.sizes) {
            counts[*of_zero as usize] += size - counts.iter().sum::<u32>();
        }
        table
    }

    fn copies_of(&self, row: u32) -> u32 {
        self.binner.copies().map_or(1, |copies| copies[row as usize])
    }

    fn sparse_codes(&self, Entries { rows, mut values }: Entries) -> SparseCodes {
        // One zero stands for them all.
        values.extend((rows.len() < self.stratum_of.len()).then_some(0.0));
        let bins = self.binner.bins_without_counts(&values).unwrap_or_else(|| self.quantiles(&rows, &values));
        let Codes { mut codes, levels } = bins.apply(&values);
        let of_zero = codes.get(rows.len()).copied().unwrap_or(0);
        codes.truncate(rows.len());
        SparseCodes { rows, codes, of_zero, levels }
    }

    /// Each stratum has its cells, and one zero with as many copies as there are other rows.
    fn quantiles(&self, rows: &[u32], values: &[f64]) -> Bins {
        let mut cells: Vec<(u32, f64)> = rows.iter().copied().zip(values.iter().copied()).collect();
        cells.sort_unstable_by_key(|&(row, _)| row);
        let (mut values, mut copies, mut strata, mut later) = (Vec::new(), Vec::new(), Vec::new(), cells.as_slice());
        for (rows, size) in self.binner.strata.iter().zip(&self.sizes) {
            let (own, rest) = later.split_at(later.partition_point(|cell| (cell.0 as usize) < rows.end));
            let start = values.len();
            later = rest;
            values.extend(own.iter().map(|cell| cell.1));
            copies.extend(own.iter().map(|cell| self.copies_of(cell.0)));
            if own.len() < rows.len() {
                values.push(0.0);
                copies.push(size - copies[start..].iter().sum::<u32>());
            }
            strata.push(start..values.len());
        }
        Bins { cuts: balanced_cuts(&values, &strata, Some(&copies), self.binner.bins) }
    }
}
