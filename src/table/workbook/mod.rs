//! Reads a sheet of a workbook (xlsx, xlsb, xls or ods) as delimited text, which the usual rules then read.

mod book;
mod region;
mod sheet;

pub use book::read;
