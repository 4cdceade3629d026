//! Files and polars frames as typed columns, and chosen columns back to files.

mod column;
mod date;
mod deadline;
mod delimited;
mod dialect;
mod extract;
pub mod folder;
mod frame;
mod header;
mod input;
pub mod missing;
pub mod names;
mod number;
mod open;
mod options;
mod packed;
mod parquet;
mod records;
mod rows;
mod schema;
mod sentinel;
mod spelling;
#[cfg(test)]
mod tests;
mod totals;
mod typing;
mod untyped;
mod values;

pub use column::{Column, Kind};
pub use dialect::Dialect;
pub use extract::{Extract, Field, Format, extract};
pub use input::is_parquet;
pub use number::{Decimal, read as read_number};
pub use open::Table;
pub use options::ReadOptions;
pub use spelling::{is_missing_marker, truth_value};
