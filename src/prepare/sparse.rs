//! Which columns of a dataset are read as just their cells that are not zero.

use super::roles::Feature;
use crate::table::Table;
use crate::table::sparse::{SparseColumn, is_mostly_zero};
use anyhow::Result;
use std::hash::BuildHasher;
use std::sync::OnceLock;

/// Up to this many cells, all of a table fits in memory as numbers, and every method can afford to read them.
const MOST_SMALL_CELLS: f64 = 12e6;
/// On fewer columns, looking at a sample of them would slow a dense table down.
const FEWEST_COLUMNS: usize = 150;
/// A table is sparse unless more than this many of its sampled columns are dense.
const SAMPLED: usize = 16;
const MOST_DENSE: usize = 4;

/// In a list of places, a row that is not among them.
pub const ELSEWHERE: u32 = u32::MAX;

/// For each of `n_all` rows, its place among `rows`.
pub fn places_of(rows: &[u32], n_all: usize) -> Vec<u32> {
    let mut places = vec![ELSEWHERE; n_all];
    (0..).zip(rows).for_each(|(place, &row)| places[row as usize] = place);
    places
}

/// Renumbers the rows of `column` by their `places`, and drops the cells that have none.
pub fn move_to(places: &[u32], column: &mut SparseColumn) {
    let (rows, values, mut n_kept) = (&mut column.rows, &mut column.cells.values, 0);
    for at in 0..rows.len() {
        (rows[n_kept], values[n_kept]) = (places[rows[at] as usize], values[at]);
        n_kept += usize::from(rows[n_kept] != ELSEWHERE);
    }
    rows.truncate(n_kept);
    values.truncate(n_kept);
}

#[derive(Default)]
pub struct Sparsity {
    /// Whether the table is large and most of its columns are mostly zero. That depends on its cells and never on its
    /// format, since some methods then take short cuts.
    pub is_large: bool,
    /// For each of the table's rows, its place in the dataset. Empty if no column is read sparsely.
    places: Vec<u32>,
    n_rows: usize,
    /// For a table that is stored densely: each column, once it has been read.
    known: Vec<OnceLock<Option<Box<SparseColumn>>>>,
}

impl Sparsity {
    /// `rows` are the table's rows that the dataset has.
    pub fn new(table: &Table, candidates: &[Feature], rows: &[u32]) -> Result<Self> {
        let has_many_cells = rows.len() as f64 * candidates.len() as f64 > MOST_SMALL_CELLS;
        let is_large = has_many_cells && candidates.len() >= FEWEST_COLUMNS && are_mostly_sparse(table, candidates)?;
        if !is_large && !table.is_sparse() {
            return Ok(Self::default());
        }
        let known = if table.is_sparse() { Vec::new() } else { vec![OnceLock::new(); table.names().len()] };
        Ok(Self { is_large, places: places_of(rows, table.n_rows()), n_rows: rows.len(), known })
    }

    pub fn is_used(&self) -> bool {
        !self.places.is_empty()
    }

    /// A mostly-zero column on the dataset's rows, in no order.
    pub fn column(&self, table: &Table, index: usize) -> Result<Option<SparseColumn>> {
        if let Some(known) = self.known.get(index).and_then(OnceLock::get) {
            return Ok(known.as_deref().cloned());
        }
        let mut column = table.sparse_column(index)?;
        column.iter_mut().for_each(|column| move_to(&self.places, column));
        // Zeros and gaps alone are read as a ticked box, in which the zeros are the ticks.
        let has_only_gaps = |values: &[f64]| !values.is_empty() && values.iter().all(|value| value.is_nan());
        column.take_if(|column| has_only_gaps(&column.cells.values) || !is_mostly_zero(column.rows.len(), self.n_rows));
        if let Some(known) = self.known.get(index) {
            known.get_or_init(|| column.clone().map(Box::new));
        }
        Ok(column)
    }
}

/// The sample is chosen by name, not by place.
fn are_mostly_sparse(table: &Table, candidates: &[Feature]) -> Result<bool> {
    let keyed = |feature: &Feature| {
        let Feature::Column(column) = *feature else { return None };
        Some((foldhash::quality::FixedState::default().hash_one(&table.names()[column]), column))
    };
    let mut columns: Vec<(u64, usize)> = candidates.iter().filter_map(keyed).collect();
    if columns.len() <= SAMPLED {
        return Ok(false);
    }
    let mut n_dense = 0;
    for &(_, column) in &*columns.select_nth_unstable(SAMPLED).0 {
        n_dense += usize::from(table.sparse_column(column)?.is_none());
        if n_dense > MOST_DENSE {
            return Ok(false);
        }
    }
    Ok(true)
}
