//! The models. Those in the registry judge selections; the wrappers and methods fit the same ones.

pub mod forest;
pub mod lasso;
pub mod leave_out;
pub mod ridge;
mod seam;
pub mod sweep;
pub mod tree;
pub mod vote;
mod wide;

pub use seam::{Chain, Examples, Extension, Learner, Predictions, Spec};
pub use wide::WideTable;

crate::registry::register! {
    LEARNERS:
    linear,
    boost,
    knn,
}

pub fn find(name: &str) -> anyhow::Result<&'static Spec> {
    let Some(spec) = LEARNERS.iter().find(|spec| spec.name == name) else {
        let names: Vec<&str> = LEARNERS.iter().map(|spec| spec.name).collect();
        crate::diagnostic::refuse!("model", "--model: choose from {}", names.join(", "));
    };
    Ok(spec)
}
