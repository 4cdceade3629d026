//! Wraps NumPy's memory as Arrow arrays. A column whose cells lie side by side is not copied.

use anyhow::{Result, bail};
use polars::prelude::{DataType, Int64Chunked, IntoSeries, Series, TimeUnit};
use polars_arrow::array::PrimitiveArray;
use polars_arrow::types::NativeType;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use std::sync::Arc;

/// Columns that are copied together, so that a row-major array is read a few whole cache lines at a time.
pub const TILE_COLUMNS: usize = 32;
/// A tile of this many rows stays in the first-level cache.
const TILE_ROWS: usize = 64;

/// What the columns of one array share.
struct Array {
    /// Keeps the memory alive.
    _owner: Py<PyAny>,
    /// As NumPy spells it, without the byte order: `f8`, `b1`, `M8[ns]`.
    cell_type: String,
    n_rows: usize,
    /// In bytes, from one row to the next.
    stride: isize,
}

#[derive(Clone)]
pub struct Strided {
    array: Arc<Array>,
    address: usize,
}

pub fn columns(array: &Bound<PyAny>) -> PyResult<Vec<Strided>> {
    // Only NumPy's own class is trusted to say where its memory is.
    let own_class = array.py().import("numpy")?.getattr("ndarray")?;
    let (shape, strides): (Vec<usize>, Vec<isize>) =
        (array.getattr("shape")?.extract()?, array.getattr("strides")?.extract()?);
    let is_native = array.getattr("dtype")?.getattr("isnative")?.is_truthy()?;
    if !array.get_type().is(own_class) || !is_native || !(1..=2).contains(&shape.len()) {
        return Err(PyTypeError::new_err("this is not a plain array in one or two dimensions"));
    }
    let interface = array.getattr("__array_interface__")?;
    let (first, _): (usize, bool) = interface.get_item("data")?.extract()?;
    let cell_type = interface.get_item("typestr")?.extract::<String>()?.split_off(1);
    let array = Arc::new(Array { _owner: array.clone().unbind(), cell_type, n_rows: shape[0], stride: strides[0] });
    let (n_columns, step) = if shape.len() == 2 { (shape[1], strides[1]) } else { (1, 0) };
    let column = |index| Strided { array: array.clone(), address: first.wrapping_add_signed(index as isize * step) };
    Ok((0..n_columns).map(column).collect())
}

/// A series for each of `columns`.
pub fn series(columns: &[&Strided]) -> Result<Vec<Series>> {
    let is_alike =
        |a: &&Strided, b: &&Strided| a.array.cell_type == b.array.cell_type && a.array.n_rows == b.array.n_rows;
    let mut all = Vec::with_capacity(columns.len());
    for alike in columns.chunk_by(is_alike) {
        let cell_type = alike[0].array.cell_type.as_str();
        let read = match cell_type {
            "f8" => numbers::<f64>,
            "f4" => numbers::<f32>,
            "i8" | "M8[ns]" | "M8[us]" | "M8[ms]" | "m8[ns]" | "m8[us]" | "m8[ms]" => numbers::<i64>,
            "i4" => numbers::<i32>,
            "i2" => numbers::<i16>,
            "i1" => numbers::<i8>,
            "u8" => numbers::<u64>,
            "u4" => numbers::<u32>,
            "u2" => numbers::<u16>,
            "u1" | "b1" => numbers::<u8>,
            _ => bail!("an array of type {cell_type} cannot be read"),
        };
        for series in read(alike)? {
            all.push(match cell_type.split_at(2) {
                ("b1", _) => series.cast(&DataType::Boolean)?,
                ("M8", unit) => ticks(&series)?.into_datetime(time_unit(unit), None).into_series(),
                ("m8", unit) => ticks(&series)?.into_duration(time_unit(unit)).into_series(),
                _ => series,
            });
        }
    }
    Ok(all)
}

/// NumPy's "not a time" is the lowest number.
fn ticks(series: &Series) -> Result<Int64Chunked> {
    Ok(series.i64()?.into_no_null_iter().map(|tick| (tick != i64::MIN).then_some(tick)).collect())
}

fn time_unit(unit: &str) -> TimeUnit {
    match unit {
        "[ns]" => TimeUnit::Nanoseconds,
        "[us]" => TimeUnit::Microseconds,
        _ => TimeUnit::Milliseconds,
    }
}

/// `columns` all have cells of type `T`, and as many.
fn numbers<T: NativeType>(columns: &[&Strided]) -> Result<Vec<Series>> {
    let n_rows = columns[0].array.n_rows;
    let is_packed = |column: &&Strided| {
        n_rows > 0 && column.array.stride == size_of::<T>() as isize && (column.address as *const T).is_aligned()
    };
    let arrays: Vec<PrimitiveArray<T>> = if columns.iter().all(is_packed) {
        // SAFETY: the cells are aligned and side by side, and the Arrow array holds on to their owner.
        let wrap = |column: &&Strided| unsafe {
            let cells = std::slice::from_raw_parts(column.address as *const T, n_rows);
            polars_arrow::ffi::mmap::slice_and_owner(cells, column.array.clone())
        };
        columns.iter().map(wrap).collect()
    } else {
        copies(columns, n_rows).into_iter().map(PrimitiveArray::from_vec).collect()
    };
    arrays.into_iter().map(|array| Ok(Series::from_arrow("".into(), array.boxed())?)).collect()
}

fn copies<T: NativeType>(columns: &[&Strided], n_rows: usize) -> Vec<Vec<T>> {
    let mut copies: Vec<Vec<T>> = columns.iter().map(|_| Vec::with_capacity(n_rows)).collect();
    for start in (0..n_rows).step_by(TILE_ROWS) {
        for (copy, column) in copies.iter_mut().zip(columns) {
            let (first, stride) = (column.address as *const T, column.array.stride);
            // SAFETY: the row is within the array, whose owner the column holds.
            let cell = |row: usize| unsafe { first.byte_offset(row as isize * stride).read_unaligned() };
            copy.extend((start..n_rows.min(start + TILE_ROWS)).map(cell));
        }
    }
    copies
}
