//! The Python module `fsel._native`. The package in `fsel/` is its only caller, and `fsel/_native.pyi` has its types.

mod arrow;
mod background;
mod calls;
mod column;
mod declared;
mod error;
mod input;
mod numpy;
mod objects;
mod stored;

use crate::cli;
use pyo3::prelude::*;

#[global_allocator]
static ALLOCATOR: cli::Allocator = cli::Allocator;

/// Runs the `fsel` command, and gives its exit status.
#[pyfunction]
fn main(py: Python, arguments: Vec<std::ffi::OsString>) -> u8 {
    py.detach(|| cli::main(arguments))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        calls::{explain, inspect, select},
        column::Column,
        declared::{options, schemas},
        input::distinct,
        main,
        stored::{check_result, derive, html, locate, read_result},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// This library has its own copy of Rust's runtime, so other modules' panics are left as they are.
    #[pymodule_init]
    fn init() {
        crate::cli::bug::silence_panics();
    }
}
