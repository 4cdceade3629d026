//! The criteria, one file each, and the registry that help, docs and tests are made from.

mod adapt;
mod averaged;
pub mod engine;
mod seam;
mod spec;

pub use seam::{BoxedCursor, Criterion, Cursor, Detail, Id, Move, Need, Summed};
pub use spec::{Adapts, Doc, Family, Spec, Weights};

crate::registry::register! {
    CRITERIA:
    mi,
    info_gain,
    chi2,
    pearson,
    spearman,
    ks,
    fisher,
    anova,
    auc,
    stump,
    relieff,
    variance,
    cmim,
    jmi,
    jmim,
    disr,
    mrmr,
    fcq,
    cmi,
    cfs,
    r2,
    separation,
    knn,
    lda,
    ridge,
    linear,
    forest,
    boost,
    exec,
}

/// The criterion that the option `setting` names.
pub fn find(setting: &str, name: &str) -> anyhow::Result<&'static Spec> {
    let Some(spec) = CRITERIA.iter().find(|spec| spec.name == name) else {
        let names: Vec<&str> = CRITERIA.iter().map(|spec| spec.name).collect();
        crate::diagnostic::refuse!(
            setting,
            "no criterion is named {}; choose from {}",
            crate::diagnostic::quoted(name),
            names.join(", ")
        );
    };
    Ok(spec)
}

#[cfg(test)]
mod tests;
