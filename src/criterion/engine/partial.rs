//! Serves `anova`, `pearson` and `fisher` for counts, survival and covariates: each column's score test against the
//! model of the covariates alone. For numbers that is the partial F test, and the partial correlation.

use super::column::{self, Read, Scored};
use crate::criterion::{Criterion, Detail};
use crate::learner::glm::{Covariates, Fit, NO_PENALTY, ScoreTest};
use crate::prepare::View;
use crate::prepare::encode::{columns, single};
use crate::stats::association::Association;
use crate::stats::dependence::Dependence;
use crate::stats::metric::Metric;
use crate::stats::scores::Scores;
use crate::stats::shape::Shape;
use crate::stats::weights::effective_rows;
use crate::stats::{finite, mean, ratio_or_zero};
use crate::target::Task;
use anyhow::Result;

/// What the tests of all columns against one output share.
struct Null<'a> {
    test: ScoreTest<'a>,
    residuals: Vec<f64>,
    is_normal: bool,
    /// The statistic of a column that would explain all that is left.
    whole: f64,
}

struct Tester {
    task: Task,
    is_weighted: bool,
    /// How many rows each of the view's stands for: in a score, and in a p-value.
    scored_share: f64,
    effective_share: f64,
    n_rows: f64,
    n_covariates: f64,
    dependence: Option<Dependence>,
}

pub fn build(view: &mut View, read: Read) -> Result<Box<dyn Criterion>> {
    let (loss, n_rows) = (view.loss(Metric::D2), view.n_rows());
    let x = Covariates::new(view, &*loss)?.design(None);
    let weights: Vec<f64> = view.relative_weights().into_iter().map(f64::from).collect();
    let tester = Tester {
        task: view.target.task,
        is_weighted: weights.iter().any(|&weight| weight != weights[0]),
        scored_share: view.target.weights.as_ref().map_or(1.0, |weights| weights.n_rows() / n_rows as f64),
        effective_share: effective_rows(&weights) / n_rows as f64,
        n_rows: n_rows as f64,
        n_covariates: (x.width() - 1) as f64,
        dependence: view.dependence(),
    };
    let null = |test: &ScoreTest| {
        let residuals: Vec<f64> = test.residuals.iter().copied().map(f64::from).collect();
        let whole = match tester.task {
            Task::Regression => residuals
                .iter()
                .zip(&weights)
                .map(|(&residual, &weight)| ratio_or_zero(residual * residual, weight))
                .sum(),
            Task::Count => test.dispersion * tester.effective_share * tester.n_rows,
            _ => tester.n_rows,
        };
        (Shape::of(&residuals).looks_normal(), residuals, whole)
    };
    let mut nulls = Vec::new();
    for test in ScoreTest::of_fit(&x, &*loss, &Fit::new(&x, &*loss, NO_PENALTY, None)) {
        let (is_normal, residuals, whole) = null(&test);
        nulls.push(Null { test, residuals, is_normal, whole });
    }
    column::build(view, |variable| {
        let block: Vec<Vec<f32>> = columns(vec![variable], n_rows).iter().map(|column| single(column)).collect();
        let scored: Vec<Scored> = nulls.iter().map(|null| tester.score(null, &block, read)).collect();
        let details: Vec<Detail> = scored.iter().map(|scored| scored.detail).collect();
        Some(Scored { key: mean(scored.iter().map(|scored| scored.key)), detail: Detail::mean(&details) })
    })
}

impl Tester {
    fn score(&self, null: &Null, block: &[Vec<f32>], read: Read) -> Scored {
        let found = null.test.of_blocks(&[block]).remove(0);
        let r2 = ratio_or_zero(found.statistic, null.whole);
        let sign = if let [step] = found.step[..] { 1f64.copysign(step) } else { 1.0 };
        let association = |share: f64| Association {
            correlation: sign * r2.min(1.0).sqrt(),
            df: found.df,
            n_rows: share * self.n_rows - self.n_covariates,
            chi2: (self.task != Task::Regression).then_some(r2 * share * self.n_rows),
        };
        let scores = || Scores { x: null.test.direction(block, &found), y: null.residuals.clone() };
        let (scored, mut test) = (association(self.scored_share), association(self.effective_share).test());
        if test.is_notable() && (self.is_weighted || self.task == Task::Count) {
            test = test.checked_for_uneven_rows(&scores());
        }
        let ln_p = test.ln_p_of_means(|| null.is_normal, self.dependence.as_ref(), scores);
        let (score, raw) = read(&scored);
        // For a count this is the plain statistic, before the allowance for counts that vary more than Poisson's.
        let raw = raw.or((self.task != Task::Regression).then_some(found.statistic * self.scored_share));
        Scored { key: finite(-scored.test().ln_p), detail: Detail { raw, ln_p: Some(ln_p), ..Detail::of(score) } }
    }
}
