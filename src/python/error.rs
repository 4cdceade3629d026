//! Errors as Python's exceptions.

use super::declared::keyword;
use crate::Error;
use crate::cli::bug::{self, Bug};
use crate::diagnostic::quoted;
use pyo3::exceptions::{PyRuntimeError, PyTimeoutError, PyValueError};
use pyo3::{PyErr, PyResult};

pub fn exception(error: anyhow::Error) -> PyErr {
    if error.is::<Bug>() {
        return PyRuntimeError::new_err(error.to_string());
    }
    match Error::from(error) {
        Error::Setting { setting, message } => {
            let keyword = quoted(keyword(&setting));
            let message = message.replace(&quoted(&setting), &keyword);
            PyValueError::new_err(if message.contains(&keyword) { message } else { format!("{keyword}: {message}") })
        }
        Error::Stopped(message) => PyTimeoutError::new_err(message),
        error => PyValueError::new_err(error.to_string()),
    }
}

/// What `work` gives. pyo3 would make a panic a `BaseException`, which passes by most handlers.
pub fn raising<T>(work: impl FnOnce() -> anyhow::Result<T>) -> PyResult<T> {
    bug::caught(work).map_err(exception)
}
