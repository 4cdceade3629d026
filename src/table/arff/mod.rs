//! Reads Weka's ARFF. Dense rows become delimited text, and sparse rows a sparse matrix.

mod attribute;
mod file;
mod row;
mod scanner;

pub use file::open;
