//! What goes in and what comes out: reading tables, writing them, reports, and life in a pipeline.

mod apply;
mod cells;
mod columns;
#[path = "../common/mod.rs"]
mod common;
mod dialects;
mod fidelity;
mod folders;
mod fuzz;
mod limits;
mod memory;
mod parquet;
#[cfg(target_os = "linux")]
mod pipeline;
mod published;
mod report;
mod roles;
mod tables;
mod usage;
