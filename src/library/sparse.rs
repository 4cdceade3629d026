//! A table from the arrays of a compressed sparse matrix, as SciPy and sprs hold them.

use super::error::Error;
use crate::table::sparse::{Cells, Matrix, Sparse};
use crate::table::{Table, names};
use anyhow::{Result, ensure};
use polars::prelude::DataFrame;

/// What a compressed matrix lists its cells by.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Major {
    /// CSR.
    Rows,
    /// CSC.
    Columns,
}

/// A sparse matrix. Cells may come in any order within a row or column, and those given twice add up.
#[derive(Clone, Copy, Debug)]
pub struct Compressed<'a> {
    pub major: Major,
    pub n_rows: usize,
    pub n_columns: usize,
    /// Where the cells of each row, or each column, start, and where the last ones end: SciPy's `indptr`.
    pub starts: &'a [usize],
    /// Each cell's column, or its row.
    pub indices: &'a [u32],
    /// NaN is a missing cell.
    pub values: &'a [f64],
}

impl Compressed<'_> {
    fn to_matrix(self) -> Result<Matrix> {
        let Self { major, n_rows, n_columns, starts, indices, values } = self;
        let (n_major, n_minor) = if major == Major::Rows { (n_rows, n_columns) } else { (n_columns, n_rows) };
        ensure!(n_rows.max(n_columns) < u32::MAX as usize, "the matrix has over {} rows or columns", u32::MAX - 1);
        ensure!(
            starts.len() == n_major + 1 && starts.is_sorted() && starts[n_major] <= indices.len().min(values.len()),
            "the matrix's starts do not fit its shape and its cells"
        );
        let mut cells = Cells::default();
        for (line, bounds) in (0..).zip(starts.windows(2)) {
            for (&index, &value) in indices[bounds[0]..bounds[1]].iter().zip(&values[bounds[0]..]) {
                ensure!((index as usize) < n_minor, "the index {index} lies outside the matrix");
                let (row, column) = if major == Major::Rows { (line, index) } else { (index, line) };
                cells.push(row, column, value);
            }
        }
        Ok(Matrix::new(n_rows, n_columns, vec![cells]))
    }
}

impl Table {
    /// The columns of `features`, which stay sparse, and then those of `others`, whose last is the default target.
    /// Without `names`, the features are `column_1`, `column_2` and so on.
    ///
    /// ```
    /// use fsel::{Compressed, Major, Table};
    ///
    /// let (starts, indices, values) = (&[0, 1, 1, 3], &[2, 0, 2], &[1.0, 4.0, 2.0]);
    /// let features = Compressed { major: Major::Rows, n_rows: 3, n_columns: 3, starts, indices, values };
    /// let table = Table::from_sparse(features, None, polars::df!("spam" => [true, false, true])?)?;
    /// assert_eq!(table.names(), ["column_1", "column_2", "column_3", "spam"]);
    /// # anyhow::Ok(())
    /// ```
    pub fn from_sparse(features: Compressed, names: Option<Vec<String>>, others: DataFrame) -> Result<Self, Error> {
        let (matrix, Compressed { n_rows, n_columns, .. }) = (features.to_matrix()?, features);
        let names = names.unwrap_or_else(|| (0..n_columns).map(names::positional).collect());
        if names.len() != n_columns {
            return Err(Error::Data(format!("there are {} names for {n_columns} columns", names.len())));
        } else if others.width() > 0 && others.height() != n_rows {
            return Err(Error::Data(format!(
                "the target has {} rows, and the features have {n_rows}",
                others.height()
            )));
        }
        let table = Self::of_sparse(Sparse::new(matrix, names));
        Ok(if others.width() == 0 { table } else { table.beside(Self::from_frame(others)) })
    }
}
