//! What can be done with a result, which Python holds as its JSON.

use super::background;
use super::error::raising;
use super::input::{Named, frame};
use crate::cli::session::Running;
use crate::render;
use crate::settings::files::{self, parse_result};
use crate::table::{Extract, Field};
use polars::prelude::{Column, DataType};
use pyo3::prelude::*;
use pyo3::types::PyByteArray;

/// The result in `text`, as this release would write it.
#[pyfunction]
pub fn check_result(text: String) -> PyResult<String> {
    raising(|| Ok(render::json(&parse_result(&text)?)))
}

#[pyfunction]
pub fn read_result(path: std::path::PathBuf) -> PyResult<String> {
    raising(|| Ok(render::json(&files::read_result(&path)?)))
}

#[pyfunction]
pub fn html(result: String) -> PyResult<String> {
    raising(|| Ok(render::html(&parse_result(&result)?)))
}

/// Each output column's title and its position among `names`, which a derived one lacks.
type Outputs = Vec<(String, Option<usize>)>;

/// The outputs, and the positions of the columns that the derived ones are made from.
#[pyfunction]
pub fn locate(result: String, names: Vec<String>) -> PyResult<(Outputs, Vec<usize>)> {
    raising(|| {
        let wanted = parse_result(&result)?.extract();
        let outputs = wanted.positions(names.clone())?;
        let places: Vec<usize> = (0..outputs.len()).filter(|&place| outputs[place].1.is_none()).collect();
        let fields = only(wanted.clone(), &places).names().into_iter().map(Field::Copy).collect();
        let inputs = Extract { fields, ..wanted }.positions(names)?;
        let mut inputs: Vec<usize> = inputs.into_iter().filter_map(|(_, position)| position).collect();
        inputs.sort_unstable();
        inputs.dedup();
        Ok((outputs, inputs))
    })
}

fn only(wanted: Extract, places: &[usize]) -> Extract {
    Extract { fields: places.iter().map(|&place| wanted.fields[place].clone()).collect(), ..wanted }
}

/// The derived outputs at `places`, each as the bytes of its doubles.
#[pyfunction]
pub fn derive(py: Python, result: String, places: Vec<usize>, inputs: Named) -> PyResult<Vec<Bound<PyByteArray>>> {
    let columns = background::run(py, &Running::default(), None, move |_, _| {
        let outputs = only(parse_result(&result)?.extract(), &places).of_frame(&frame(&inputs)?)?;
        let bytes = |column: &Column| {
            let numbers = column.cast(&DataType::Float64)?;
            Ok(numbers.f64()?.iter().flat_map(|cell| cell.unwrap_or(f64::NAN).to_ne_bytes()).collect())
        };
        outputs.columns().iter().map(bytes).collect::<anyhow::Result<Vec<Vec<u8>>>>()
    })?;
    Ok(columns.iter().map(|bytes| PyByteArray::new(py, bytes)).collect())
}
