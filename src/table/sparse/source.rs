//! A sparse matrix with what a file says about its columns.

use super::matrix::{Entries, Matrix, is_mostly_zero};
use crate::table::column::{Column, Kind};
use crate::table::typing::Rules;
use crate::table::untyped::{ABSENT, Spellings};
use crate::table::values;
use foldhash::HashMap;

/// A mostly-zero column of numbers or booleans.
#[derive(Clone)]
pub struct SparseColumn {
    pub rows: Vec<u32>,
    /// Its values are those of `rows`, and none is zero.
    pub cells: Column,
}

impl SparseColumn {
    /// `None` unless `column` is mostly zero.
    pub fn of_dense(column: Column) -> Option<Self> {
        let n_cells = column.values.iter().filter(|&&value| value != 0.0).count();
        let is_sparse =
            matches!(column.kind, Kind::Number | Kind::Boolean) && is_mostly_zero(n_cells, column.values.len());
        let Entries { rows, values } = is_sparse.then(|| Entries::of_dense(&column.values))?;
        Some(Self { rows, cells: Column { values, ..column } })
    }

    pub fn into_entries(self) -> Entries {
        Entries { rows: self.rows, values: self.cells.values }
    }

    pub fn into_dense(self, n_rows: usize) -> Column {
        let values = Entries { rows: self.rows, values: self.cells.values }.to_dense(n_rows);
        Column { values, ..self.cells }
    }
}

pub struct Sparse {
    pub matrix: Matrix,
    pub names: Vec<String>,
    /// For the first columns, their places in the file's matrix, of which empty columns may have been left out.
    pub positions: Vec<u32>,
    /// How many of the last columns are the file's own labels.
    pub n_targets: usize,
    /// The column that says which query a row belongs to.
    pub query: Option<usize>,
    /// For a column that holds no numbers: the word that each value stands for, from 0.
    pub words: HashMap<usize, Vec<String>>,
    /// The columns that the file declares to hold labels.
    pub nominal: Vec<usize>,
}

impl Sparse {
    pub fn new(matrix: Matrix, names: Vec<String>) -> Self {
        let (positions, words, nominal) = <_>::default();
        Self { matrix, names, positions, n_targets: 0, query: None, words, nominal }
    }

    pub fn is_mostly_zero(&self, index: usize) -> bool {
        is_mostly_zero(self.matrix.n_cells(index), self.matrix.n_rows)
    }

    /// The cells of a column that holds words.
    pub fn spellings(&self, index: usize) -> Option<Spellings> {
        let words = self.words.get(&index)?;
        let (mut column, mut places) = (Spellings::default(), vec![ABSENT; words.len()]);
        for value in self.matrix.column(index).to_dense(self.matrix.n_rows) {
            if value.is_nan() {
                column.rows.push(ABSENT);
                continue;
            }
            let place = &mut places[value as usize];
            if *place == ABSENT {
                *place = column.distinct.len() as u32;
                column.distinct.push(words[value as usize].clone());
            }
            column.rows.push(*place);
        }
        Some(column)
    }

    /// [`Self::column`] as the rules settle it, in time that follows its cells.
    pub fn sparse_column(&self, index: usize, rules: &Rules) -> Option<SparseColumn> {
        if !self.is_mostly_zero(index) || self.words.contains_key(&index) || rules.markers.numbers.contains(&0.0) {
            return None;
        }
        let Entries { rows, values } = self.matrix.column(index);
        let cells =
            values::settle_beside_zeros(Column::of(Kind::Number, values), self.matrix.n_rows - rows.len(), rules);
        Some(SparseColumn { rows, cells })
    }

    pub fn column(&self, index: usize, rules: &Rules) -> Column {
        match self.spellings(index) {
            Some(spellings) => rules.read(&spellings, &|row| format!("row {}", row + 1)),
            None => Column::of(Kind::Number, self.matrix.column(index).to_dense(self.matrix.n_rows)),
        }
    }
}
