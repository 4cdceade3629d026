//! Builds a criterion for any kind of target, in the way that its spec declares.

use super::averaged::Averaged;
use super::seam::Criterion;
use super::spec::{Adapts, Build, Family, Spec};
use crate::diagnostic::refuse;
use crate::learner::glm::{Covariates, Fit, NO_PENALTY};
use crate::learner::tree::Derivatives;
use crate::prepare::View;
use crate::settings::Settings;
use crate::stats::metric::Metric;
use crate::stats::weights::Weights;
use crate::target::{Response, Target, Task};
use anyhow::{Result, ensure};

impl Spec {
    /// Builds the criterion for `view`, which is left with the rows and features that it scores.
    pub fn instantiate(&self, view: &mut View, settings: &Settings) -> Result<Box<dyn Criterion>> {
        self.check_target(view)?;
        if matches!(self.adapts, Adapts::BySigns) && needs_residuals(view) {
            return self.for_each_target(view, signs_of_residuals(view)?, settings);
        }
        let stand_in = self.stand_in(view);
        if stand_in.is_none() && !matches!(self.adapts, Adapts::Itself) && !view.target.members().is_empty() {
            return self.for_each_target(view, view.target.each_member().collect(), settings);
        }
        *view = view.sample((self.most_rows)(&view.target, settings))?;
        self.reserve(view, 1)?;
        stand_in.unwrap_or(self.build)(view, settings)
    }

    /// The engine that serves `view` in place of the criterion's own.
    pub fn stand_in(&self, view: &View) -> Option<Build> {
        let Adapts::By(build) = self.adapts else { return None };
        let is_weighted = self.family == Family::Wrapper && view.data.target.has_uneven_weights();
        (view.is_modelled() || is_weighted).then_some(build)
    }

    /// Whether `view` has more mostly-zero columns than it can afford, so that a sieve must narrow them first.
    pub fn needs_sieve(&self, view: &View) -> bool {
        /// Each target keeps a score for each column.
        const MOST_SCORES: usize = 4_000_000;
        /// One pass over this many cells takes from seconds to a minute.
        const MOST_PASSED_OVER: f64 = 1e9;
        let n_targets = view.target.members().len().max(1);
        let stays_sparse = self.reads_sparse && (n_targets == 1 || n_targets * view.features.len() <= MOST_SCORES);
        match self.family {
            _ if !view.data.sparsity.is_large => false,
            Family::External => false,
            Family::Column => {
                // The p-values for these read every row.
                let has_dense_test = self.has_p_values
                    && (view.target.weights.is_some()
                        || view.has_dependent_rows()
                        || needs_residuals(view)
                        || self.stand_in(view).is_some());
                (!stays_sparse || has_dense_test) && view.n_cells() * n_targets as f64 > MOST_PASSED_OVER
            }
            _ => !stays_sparse,
        }
    }

    /// What its scores are measured in.
    pub fn unit_for(&self, view: &View, settings: &Settings) -> Result<String> {
        let has_stand_in = self.stand_in(view).is_some();
        Ok(match self.family {
            Family::Wrapper => {
                view.target.metric(settings.metric, if has_stand_in { Metric::D2 } else { self.metric })?.to_string()
            }
            Family::Subset if has_stand_in => Metric::D2.to_string(),
            _ => self.unit.to_owned(),
        })
    }

    fn reserve(&self, view: &View, n_targets: usize) -> Result<()> {
        if self.reads_sparse && view.data.sparsity.is_large {
            return Ok(());
        }
        let bytes = self.bytes_per_cell * view.n_cells() * n_targets as f64;
        view.control.reserve(bytes, &format!("`{}` on these columns", self.name), "narrow them with --screen mi:500")
    }

    pub fn check_target(&self, view: &View) -> Result<()> {
        let (name, target) = (self.name, &view.target);
        if let Some(instead) = self.for_regression
            && target.task != Task::Classification
        {
            let or_else = if target.task == Task::Survival { "" } else { ", or give --task classification" };
            refuse!(
                "criterion",
                "`{name}` compares classes, and the task is {}; use -c {instead}{or_else}",
                target.task
            );
        }
        let beyond_it = match self.adapts {
            Adapts::Never if target.weights.is_some() => "honour --weight",
            Adapts::Never | Adapts::ToWeights if !view.covariates.is_empty() => "honour --adjust",
            Adapts::Never | Adapts::ToWeights if target.task == Task::Survival => "honour --event",
            Adapts::Never | Adapts::ToWeights if target.task == Task::Count => "model a count or its --exposure",
            _ if self.family == Family::External && !target.members().is_empty() => "score several targets",
            _ => return Ok(()),
        };
        let instead = match self.family {
            Family::Column => "-c mi or -c anova",
            Family::Conditional => "-c jmi or -c cmim",
            Family::Subset => "-c r2 or -c cmi",
            Family::Wrapper | Family::External => "-c boost or -c linear",
        };
        refuse!("criterion", "`{name}` cannot {beyond_it}; use {instead}")
    }

    /// The mean over `targets`, each with its own rows of `view`.
    fn for_each_target(
        &self,
        view: &mut View,
        targets: Vec<(Vec<u32>, Target)>,
        settings: &Settings,
    ) -> Result<Box<dyn Criterion>> {
        /// Up to this many cells are held as numbers, so that each target need not read them again.
        const MOST_HELD: f64 = 3e7;
        self.reserve(view, targets.len())?;
        if targets.len() > 1 && view.n_cells() <= MOST_HELD && view.control.fits(32.0 * view.n_cells()) {
            *view = view.clone().hold()?;
        }
        let mut criteria = Vec::new();
        for (rows, target) in targets {
            let mut own = view.with_target(&rows, target);
            own.covariates = &[];
            let criterion = self.instantiate(&mut own, settings)?;
            ensure!(
                criteria.is_empty() || own.features == view.features,
                "`{}` can score some columns against only some of the targets; use -c mi",
                self.name
            );
            (view.features, view.dropped) = (own.features, own.dropped);
            criteria.push(criterion);
        }
        Ok(if criteria.len() == 1 { criteria.remove(0) } else { Box::new(Averaged(criteria)) })
    }
}

/// A count without exposure or covariates is binned like any other number.
fn needs_residuals(view: &View) -> bool {
    let is_bare_count = matches!(&view.target.response, Response::Counts(counts) if counts.exposures.is_none());
    !view.covariates.is_empty() || (view.is_modelled() && !is_bare_count)
}

/// For each output, two classes: the rows that fall short of what the covariates and the exposure lead one to expect,
/// and those that exceed it, each weighted by how far. A level then tells the classes apart only if its mean residual
/// is not 0. Binned residuals would also credit a column that only follows their spread, as a covariate's proxy does.
fn signs_of_residuals(view: &View) -> Result<Vec<(Vec<u32>, Target)>> {
    let loss = view.usual_loss();
    let fit = Fit::new(&Covariates::new(view, &*loss)?.design(None), &*loss, NO_PENALTY, None);
    let derivatives = Derivatives::at(&*loss, &fit.scores);
    let of_output = |output: usize| {
        let gradients = derivatives.of_output(output).0;
        let (short, beyond): (Vec<u32>, Vec<u32>) =
            (0..gradients.len() as u32).partition(|&row| gradients[row as usize] > 0.0);
        let (mut target, rows) = (Target::of_classes(&[short.len(), beyond.len()]), [short, beyond].concat());
        target.weights =
            Some(Weights::proportional(rows.iter().map(|&row| gradients[row as usize].abs().into()).collect()));
        (rows, target)
    };
    Ok((0..loss.outputs()).map(of_output).collect())
}
