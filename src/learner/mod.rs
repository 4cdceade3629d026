//! The models. Those in the registry judge selections; the wrappers and methods fit the same ones.

pub mod forest;
pub mod glm;
pub mod lasso;
pub mod leave_out;
pub mod ridge;
mod seam;
pub mod sparse;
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

/// The learner that `model` names, or else all that can serve `view`.
pub fn for_view(view: &crate::prepare::View, model: Option<&str>) -> anyhow::Result<Vec<&'static Spec>> {
    let serves = |spec: &&Spec| spec.takes_any_loss || view.is_plain();
    let Some(name) = model else { return Ok(LEARNERS.iter().copied().filter(serves).collect()) };
    let Some(spec) = Some(find(name)?).filter(serves) else {
        crate::diagnostic::refuse!(
            "model",
            "--model {name} cannot judge with weights, counts, survival, covariates or several targets; use --model boost or --model linear"
        );
    };
    Ok(vec![spec])
}
