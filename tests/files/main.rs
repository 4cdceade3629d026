//! What goes in and what comes out: reading tables, writing them, reports, and life in a pipeline.

mod apply;
mod arff;
mod cells;
mod columns;
#[path = "../common/mod.rs"]
mod common;
mod dialects;
mod fidelity;
mod folders;
mod formats;
mod fuzz;
mod limits;
mod memory;
mod parquet;
#[cfg(target_os = "linux")]
mod pipeline;
mod published;
mod report;
mod roles;
mod sparse_files;
mod sparse_selection;
mod tables;
mod transposed;
mod usage;
mod workbooks;
