//! Files and polars frames as typed columns, and chosen columns back to files.

mod arff;
mod arrow;
#[cfg(feature = "python")]
mod attach;
mod calendar;
mod column;
mod date;
mod dated;
mod deadline;
mod decode;
mod delimited;
mod dialect;
mod extract;
pub mod folder;
mod format;
mod frame;
mod guard;
mod header;
mod input;
mod labels;
mod lines;
pub mod missing;
pub mod names;
mod number;
mod open;
mod options;
mod orientation;
mod packed;
mod parquet;
mod quoting;
mod records;
mod rows;
mod schema;
mod sentinel;
pub mod sparse;
mod spelling;
mod store;
#[cfg(test)]
mod tests;
mod totals;
mod transpose;
mod typing;
mod untyped;
mod values;
mod workbook;

pub use calendar::DatePart;
pub use column::{Column, Kind};
pub use dialect::Dialect;
pub use extract::{Extract, Field, Format, Sink, extract};
pub use input::is_parquet;
pub use number::{Decimal, read as read_number};
pub use options::ReadOptions;
pub use spelling::{is_missing_marker, truth_value};
pub use store::Table;
