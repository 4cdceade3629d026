//! Reads a column of Python objects, as the narrowest type that holds them all.

use polars::prelude::{BooleanChunked, Float64Chunked, Int64Chunked, IntoSeries, Series, StringChunked};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyFloat, PyString};
use std::borrow::Cow;

enum Cell<'a> {
    Truth(bool),
    Whole(i64),
    Number(f64),
    Text(Cow<'a, str>),
    Nested,
}

/// `None` for a missing cell.
fn read<'a>(object: &'a Bound<PyAny>) -> PyResult<Option<Cell<'a>>> {
    let number = |value: f64| (!value.is_nan()).then_some(Cell::Number(value));
    if let Ok(text) = object.cast::<PyString>() {
        return Ok(Some(Cell::Text(text.to_string_lossy())));
    }
    if let Ok(value) = object.cast::<PyFloat>() {
        return Ok(number(value.value()));
    }
    if object.is_none() {
        return Ok(None);
    }
    if let Ok(cell) = object.extract().map(Cell::Truth).or_else(|_| object.extract().map(Cell::Whole)) {
        return Ok(Some(cell));
    }
    if let Ok(bytes) = object.cast::<PyBytes>() {
        return Ok(Some(Cell::Text(bytes.as_bytes().escape_ascii().to_string().into())));
    }
    if object.hasattr("__len__")? {
        return Ok(Some(Cell::Nested));
    }
    if let Ok(value) = object.extract() {
        return Ok(number(value));
    }
    // A date is spelled as the reader of text knows it.
    let text = object.str()?.to_string_lossy().into_owned();
    Ok((!["<NA>", "NaT"].contains(&text.as_str())).then(|| Cell::Text(text.into())))
}

impl Cell<'_> {
    fn truth(&self) -> Option<bool> {
        if let Self::Truth(truth) = *self { Some(truth) } else { None }
    }

    fn whole(&self) -> Option<i64> {
        if let Self::Whole(whole) = *self { Some(whole) } else { self.truth().map(i64::from) }
    }

    fn number(&self) -> Option<f64> {
        if let Self::Number(number) = *self { Some(number) } else { self.whole().map(|whole| whole as f64) }
    }

    fn text(&self) -> Option<Cow<'_, str>> {
        match self {
            Self::Truth(truth) => Some(truth.to_string().into()),
            Self::Whole(whole) => Some(whole.to_string().into()),
            Self::Number(number) => Some(number.to_string().into()),
            Self::Text(text) => Some(Cow::Borrowed(text)),
            Self::Nested => None,
        }
    }
}

/// The column, if each cell that is not missing has a value by `convert`.
fn all_as<'c, 'a, T, C: FromIterator<Option<T>> + IntoSeries>(
    cells: &'c [Option<Cell<'a>>],
    convert: impl Fn(&'c Cell<'a>) -> Option<T>,
) -> Option<Series> {
    let fits = cells.iter().flatten().all(|cell| convert(cell).is_some());
    fits.then(|| cells.iter().map(|cell| cell.as_ref().and_then(&convert)).collect::<C>().into_series())
}

/// `None` if a cell is a list or the like.
pub fn series(objects: &[Bound<PyAny>]) -> PyResult<Option<Series>> {
    let cells: Vec<_> = objects.iter().map(read).collect::<PyResult<_>>()?;
    Ok(all_as::<_, BooleanChunked>(&cells, Cell::truth)
        .or_else(|| all_as::<_, Int64Chunked>(&cells, Cell::whole))
        .or_else(|| all_as::<_, Float64Chunked>(&cells, Cell::number))
        .or_else(|| all_as::<_, StringChunked>(&cells, Cell::text)))
}
