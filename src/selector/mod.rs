//! The ways of selecting. Each is a [`Selector`]; screening, validation and the bootstrap wrap any other.

pub mod auto;
pub mod bootstrap;
mod narrow;
mod path;
mod seam;
mod simple;
mod trial;
mod validated;

pub use narrow::{Screen, narrowed};
pub use path::Path;
pub use seam::{HeldOut, Outcome, Purpose, Selector};
pub use simple::{Method, Search};
pub use validated::Validated;
