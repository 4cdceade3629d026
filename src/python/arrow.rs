//! Reads Arrow's C stream interface, which pyarrow, polars and DuckDB offer. The cells stay where they are.

use super::error::exception;
use crate::cli::bug;
use anyhow::{Context, Result};
use polars::prelude::{ArrayRef, ArrowDataType, DataType, PlSmallStr, Series};
use polars_arrow::array::{StructArray, new_empty_array};
use polars_arrow::ffi::{ArrowArrayStream, ArrowArrayStreamReader};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

pub struct Stream {
    /// Each column's name and chunks, of which it has at least one.
    pub columns: Vec<(String, Vec<ArrayRef>)>,
    pub is_table: bool,
}

pub fn read(source: &Bound<PyAny>) -> PyResult<Stream> {
    // The argument asks for no particular schema. Early releases of polars have no default for it.
    let capsule = source.call_method1("__arrow_c_stream__", (source.py().None(),))?.cast_into::<PyCapsule>()?;
    let place = capsule.pointer_checked(Some(c"arrow_array_stream"))?.cast::<ArrowArrayStream>();
    // SAFETY: a capsule of this name holds a stream. Its reader moves it out, and leaves a released one.
    let stream = Box::new(unsafe { place.replace(ArrowArrayStream::empty()) });
    // polars panics on a type that it does not know.
    let outcome = source.py().detach(|| bug::caught(|| Ok(drain(stream))));
    let outcome = outcome.unwrap_or_else(|_| Err(anyhow::anyhow!("a column has a type that fsel does not know")));
    outcome.context("the Arrow data cannot be read").map_err(exception)
}

fn drain(stream: Box<ArrowArrayStream>) -> Result<Stream> {
    // SAFETY: the producer keeps to the interface.
    let mut reader = unsafe { ArrowArrayStreamReader::try_new(stream) }?;
    let whole = reader.field().clone();
    let (fields, is_table) = match &whole.dtype {
        ArrowDataType::Struct(fields) => (fields.as_slice(), true),
        _ => (std::slice::from_ref(&whole), false),
    };
    let mut columns: Vec<_> = fields.iter().map(|field| (field.name.to_string(), Vec::new())).collect();
    // SAFETY: as above.
    while let Some(batch) = unsafe { reader.next() }.transpose()? {
        let chunks = batch.as_any().downcast_ref().map_or(std::slice::from_ref(&batch), StructArray::values);
        columns.iter_mut().zip(chunks).for_each(|((_, chunks), chunk)| chunks.push(chunk.clone()));
    }
    for ((_, chunks), field) in columns.iter_mut().zip(fields).filter(|((_, chunks), _)| chunks.is_empty()) {
        chunks.push(new_empty_array(field.dtype.clone()));
    }
    Ok(Stream { columns, is_table })
}

/// A column of a type that polars lacks is left out, as a nested one is.
pub fn series(chunks: &[ArrayRef]) -> Series {
    let convert = || {
        let mut chunks = chunks.to_vec();
        for chunk in &mut chunks {
            *chunk.dtype_mut() = chunk.dtype().to_storage().clone();
        }
        Ok(Series::try_from((PlSmallStr::EMPTY, chunks))?)
    };
    bug::caught(convert).unwrap_or_else(|_| nested(chunks.iter().map(|chunk| chunk.len()).sum()))
}

/// Stands for a column whose cells are no single values.
pub fn nested(n_rows: usize) -> Series {
    Series::full_null("".into(), n_rows, &DataType::List(Box::new(DataType::Boolean)))
}
