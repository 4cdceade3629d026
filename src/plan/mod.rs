//! Settings, checked once and turned into the selector that they describe.

mod checked;
mod command;

pub use checked::Plan;
pub use command::Command;
