//! The models. Those in the registry judge selections; the wrappers and methods fit the same ones.

pub mod boost;
pub mod forest;
pub mod lasso;
pub mod leave_out;
pub mod ridge;
mod seam;
pub mod sweep;
pub mod tree;
pub mod vote;
mod wide;

pub use seam::{Chain, Extension, Learner, Spec};
pub use wide::WideTable;

crate::registry::register! {
    LEARNERS:
    linear,
    knn,
}
