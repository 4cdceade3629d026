//! A column on its way from Python. Making one is cheap; any copying is left to the threads of the call.

use super::numpy::{self, Strided};
use super::{arrow, objects};
use anyhow::Result;
use polars::prelude::{ArrayRef, DataType, IdxCa, IdxSize, Series};
use pyo3::prelude::*;
use rayon::prelude::*;
use std::sync::Arc;

#[derive(Clone)]
enum Cells {
    Ready(Series),
    Arrow(Vec<ArrayRef>),
    NumPy(Strided),
    /// Some values, and for each row a position among them. A negative one is a missing cell.
    Coded(Arc<[Column; 2]>),
}

#[pyclass(frozen, from_py_object, module = "fsel._native")]
#[derive(Clone)]
pub struct Column(Cells);

#[pymethods]
impl Column {
    /// The named columns of an object that has `__arrow_c_stream__`, and whether it is a table.
    #[staticmethod]
    fn from_arrow(source: &Bound<PyAny>) -> PyResult<(Vec<(String, Self)>, bool)> {
        let arrow::Stream { columns, is_table } = arrow::read(source)?;
        Ok((columns.into_iter().map(|(name, chunks)| (name, Self(Cells::Arrow(chunks)))).collect(), is_table))
    }

    /// The columns of a NumPy array of numbers, truth values or times, in one or two dimensions.
    #[staticmethod]
    fn from_numpy(array: &Bound<PyAny>) -> PyResult<Vec<Self>> {
        Ok(numpy::columns(array)?.into_iter().map(|column| Self(Cells::NumPy(column))).collect())
    }

    #[staticmethod]
    fn from_objects(cells: Vec<Bound<PyAny>>) -> PyResult<Self> {
        Ok(Self(Cells::Ready(objects::series(&cells)?.unwrap_or_else(|| arrow::nested(cells.len())))))
    }

    /// The cells at `positions`.
    fn take(&self, positions: Self) -> Self {
        Self(Cells::Coded(Arc::new([self.clone(), positions])))
    }
}

impl Column {
    pub fn series(&self) -> Result<Series> {
        match &self.0 {
            Cells::Ready(series) => Ok(series.clone()),
            Cells::Arrow(chunks) => Ok(arrow::series(chunks)),
            Cells::NumPy(column) => Ok(numpy::series(&[column])?.remove(0)),
            Cells::Coded(parts) => {
                let positions = parts[1].series()?.cast(&DataType::Int64)?;
                let positions: IdxCa = positions.i64()?.iter().map(|at| IdxSize::try_from(at?).ok()).collect();
                Ok(parts[0].series()?.take(&positions)?)
            }
        }
    }

    fn as_numpy(&self) -> Option<&Strided> {
        if let Cells::NumPy(column) = &self.0 { Some(column) } else { None }
    }
}

/// Each of `columns` under its name.
pub fn all_series(columns: &[(String, Column)]) -> Result<Vec<Series>> {
    let of_group = |group: &[(String, Column)]| {
        let arrays: Vec<&Strided> = group.iter().filter_map(|(_, column)| column.as_numpy()).collect();
        let mut arrays = numpy::series(&arrays)?.into_iter();
        let named = |(name, column): &(String, Column)| {
            let series = column.as_numpy().and_then(|_| arrays.next()).map_or_else(|| column.series(), Ok)?;
            Ok(series.with_name(name.into()))
        };
        group.iter().map(named).collect::<Result<Vec<_>>>()
    };
    let at_once = columns.len().div_ceil(rayon::current_num_threads()).clamp(1, numpy::TILE_COLUMNS);
    let groups: Vec<Vec<Series>> = columns.par_chunks(at_once).map(of_group).collect::<Result<_>>()?;
    Ok(groups.into_iter().flatten().collect())
}
