//! Which of a file's column indices become columns. A hashed index may be in the billions, and costs nothing.

use super::cells::Cells;
use crate::table::dialect::MAX_COLUMNS;
use anyhow::{Result, ensure};
use rayon::prelude::*;

/// Up to this many empty columns are listed, or as many as there are others.
const FEW_EMPTY: usize = 1000;

pub struct Numbering {
    /// Each column's index as the file writes it, rising.
    pub indices: Vec<u32>,
    /// 0 or 1.
    first: u32,
}

/// The indices of those `names` that a sparse file could give its columns.
pub fn indices_of(names: &[String]) -> impl Iterator<Item = u32> {
    names.iter().filter_map(|name| name.strip_prefix("column_")?.parse().ok()).filter(|&index| index < u32::MAX)
}

impl Numbering {
    /// Renumbers the columns of `blocks` from 0. The file's indices start at `first`, and are known to reach `last`.
    /// The `known` indices are columns even without a cell, so that a selection can be read from any part of the rows.
    pub fn apply(blocks: &mut [Cells], first: u32, last: Option<u32>, known: Vec<u32>) -> Result<Self> {
        let first = known.iter().copied().fold(first, u32::min);
        let Some(last) = known.iter().copied().chain(last).max() else {
            return Ok(Self { indices: Vec::new(), first });
        };
        let mentioned = || blocks.iter().flat_map(|block| &block.columns).chain(&known).copied();
        let n_cells: usize = blocks.iter().map(|block| block.columns.len()).sum();
        let mut indices: Vec<u32> = if (last as usize) < 8 * n_cells + FEW_EMPTY {
            let mut is_mentioned = vec![false; last as usize + 1];
            mentioned().for_each(|index| is_mentioned[index as usize] = true);
            (first..=last).filter(|&index| is_mentioned[index as usize]).collect()
        } else {
            let mut all: Vec<u32> = mentioned().collect();
            all.par_sort_unstable();
            all.dedup();
            all
        };
        ensure!(indices.len() <= MAX_COLUMNS, "more columns have a cell than the limit of {MAX_COLUMNS}");
        let lists_all = (last + 1 - first) as usize - indices.len() <= indices.len().max(FEW_EMPTY);
        if lists_all {
            indices = (first..=last).collect();
        }
        blocks.par_iter_mut().for_each(|block| {
            for index in &mut block.columns {
                *index = if lists_all { *index - first } else { indices.partition_point(|other| other < index) as u32 };
            }
        });
        Ok(Self { indices, first })
    }

    /// A name holds the index as it is written, so it means the same in every file, whichever index that starts at.
    pub fn names(&self) -> Vec<String> {
        self.indices.par_iter().map(|index| format!("column_{index}")).collect()
    }

    /// Each column's place in the file's matrix, from 0.
    pub fn positions(self) -> Vec<u32> {
        self.indices.into_iter().map(|index| index - self.first).collect()
    }
}
