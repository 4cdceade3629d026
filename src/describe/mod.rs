//! What a result says besides its selection, and the result itself.

pub mod against;
pub mod assemble;
pub mod dates;
pub mod inspect;
pub mod leading;
mod odd_rows;
pub mod recall;
pub mod test_table;
pub mod warnings;
