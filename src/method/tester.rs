//! Tests whether a feature is independent of the target given others.
//!
//! Where the target and all the features involved are categories, it is the G-test within each combination of
//! the given ones. Otherwise it is the partial correlation, with categories as blocks of contrasts: an F test
//! for a number or two classes, and Bartlett's test of Wilks' lambda for more.
//!
//! The nominal tests are cheap, and assume normal, independent rows and straight lines. A checked test reads the rows
//! again and can only raise the p-value, so a search needs it only where the nominal one would decide something.

use super::residuals::Residuals;
use crate::criterion::Id;
use crate::learner::sweep::Sweep;
use crate::prepare::View;
use crate::prepare::bins::{Binner, Codes, few_values};
use crate::prepare::gram::{Cache, Gram, Model};
use crate::settings::Settings;
use crate::stats::dependence::Dependence;
use crate::stats::entropy::{Chance, GTest, n_ln_n_table};
use crate::stats::scores::Scores;
use crate::stats::shape::Shape;
use crate::stats::significance::Test;
use crate::stats::{codes, ratio_or_zero, tail};
use anyhow::Result;
use faer::Mat;
use rayon::prelude::*;
use std::sync::OnceLock;

/// A column of numbers with more values than this is not a category.
const MOST_CODES: usize = 10;
/// With fewer rows for each degree of freedom, a test can hardly find anything.
const ROWS_FOR_POWER: f64 = 5.0;

#[derive(Clone, Copy, Debug, Default)]
pub struct Outcome {
    pub ln_p: f64,
    pub has_power: bool,
}

/// A partial correlation, as its test reads it.
#[derive(Clone, Copy)]
struct Fit {
    /// The logarithm of the share of the target's unexplained scatter that the feature leaves.
    ln_lambda: f64,
    /// The columns that the feature adds to the fit, and how many that then has.
    df: f64,
    rank: f64,
}

pub struct Tester<'a> {
    view: View<'a>,
    /// Binned, and whether that lost nothing.
    columns: Vec<(Codes, bool)>,
    classes: Vec<u32>,
    n_classes: usize,
    n_ln_n: Vec<f64>,
    gram: Option<Gram>,
    dependence: Option<Dependence>,
}

/// The rows of each combination of some features' levels, and what chance gives among them.
type Strata = Vec<(Vec<u32>, Chance)>;

impl<'a> Tester<'a> {
    pub fn new(view: &mut View<'a>) -> Result<Self> {
        let binner = Binner::new(&view.target, &Settings::default());
        let are_codes = |values: &[f64]| few_values(values, MOST_CODES).is_some();
        let columns = view.reduce(|parts| {
            Some((binner.codes(&parts), parts.iter().all(|part| part.levels > 0 || are_codes(&part.values))))
        })?;
        let all_categories = !view.target.is_numeric() && columns.iter().all(|column| column.1);
        let gram = (!all_categories)
            .then(|| Gram::of_all_rows(view, Model::LeastSquares, 0.0)?.filled(&view.control))
            .transpose()?;
        Ok(Self {
            columns,
            classes: codes(&binner.strata),
            n_classes: binner.strata.len(),
            n_ln_n: n_ln_n_table(view.n_rows()),
            gram,
            dependence: view.dependence(),
            view: view.clone(),
        })
    }

    pub fn n_features(&self) -> usize {
        self.columns.len()
    }

    /// The nominal test of each of `ids` given `given`.
    pub fn nominal(&self, ids: &[Id], given: &[Id]) -> Result<Vec<Outcome>> {
        let (strata, mut cache) = (OnceLock::new(), Cache::default());
        let base = self.gram.as_ref().map(|gram| {
            let columns = gram.matrix.columns_of(given);
            gram.fetch(&mut cache, &columns[..columns.len() * usize::from(ids.len() > 16)], &self.view.control)?;
            let mut base = Sweep::new(gram, 0, None);
            base.add(columns, &cache);
            anyhow::Ok((gram, self.unexplained(gram, &base), base))
        });
        let base = base.transpose()?;
        let one = |&id: &Id| {
            self.view.control.check()?;
            if let Some((gram, before, base)) = &base
                && !self.can_count(id, given)
            {
                let fit = self.fit(gram, base, *before, id, &cache);
                return Ok(Outcome { ln_p: self.test_of(fit).ln_p, has_power: self.can_fit(fit) });
            }
            let strata = strata.get_or_init(|| self.strata(given));
            Ok(Outcome { ln_p: self.g_test(id, strata).ln_p, has_power: self.can_fill(id, strata) })
        };
        ids.par_iter().map(one).collect()
    }

    /// The checked test of `id` given `given`.
    pub fn test(&self, id: Id, given: &[Id]) -> Result<Outcome> {
        self.view.control.check()?;
        let Some(gram) = self.gram.as_ref().filter(|_| !self.can_count(id, given)) else {
            return Ok(self.test_binned(id, given));
        };
        let (mut base, cache, matrix) = (Sweep::new(gram, 0, None), Cache::default(), &gram.matrix);
        base.add(matrix.columns_of(given), &cache);
        let fit = self.fit(gram, &base, self.unexplained(gram, &base), id, &cache);
        let (nominal, has_power) = (self.test_of(fit), self.can_fit(fit));
        if !nominal.is_notable() {
            return Ok(Outcome { ln_p: nominal.ln_p, has_power });
        }
        let [feature, given] = [&[id], given].map(|ids| matrix.slices(matrix.columns_of(ids)));
        let Residuals { scores, share } = Residuals::new(&feature, &given, &self.view.target);
        // A side that is fitted to the other says nothing about the tails of what it was fitted from.
        let has_normal_side = (feature.len() == 1 && Shape::of(&scores.x).looks_normal())
            || (gram.outputs == 1 && Shape::of(&scores.y).looks_normal());
        let test = self.test_of(Fit { ln_lambda: share * fit.ln_lambda, ..fit });
        Ok(Outcome { ln_p: test.ln_p_of_means(|| has_normal_side, self.dependence.as_ref(), || scores), has_power })
    }

    /// The checked G-test on bins whatever the types, which also sees what is not a straight line.
    pub fn test_binned(&self, id: Id, given: &[Id]) -> Outcome {
        let strata = self.strata(given);
        let ln_p = self.g_test(id, &strata).ln_p_given(self.dependence.as_ref(), || self.binned_scores(id, &strata));
        Outcome { ln_p, has_power: self.can_fill(id, &strata) }
    }

    /// How many rows carry one row's evidence on a link of any shape between `id` and the target.
    pub fn design_effect(&self, id: Id) -> f64 {
        let of_feature = |dependence: &Dependence| dependence.design_effect(&self.binned_scores(id, &self.strata(&[])));
        self.dependence.as_ref().map_or(1.0, of_feature)
    }

    /// The share of a feature's variance that a linear fit on `others` leaves.
    pub fn own_share(&self, id: Id, others: &[Id]) -> f64 {
        let Some(gram) = &self.gram else { return 1.0 };
        let (mut fit, cache) = (Sweep::new(gram, 0, None), Cache::default());
        fit.add(gram.matrix.columns_of(others), &cache);
        gram.matrix.blocks[id].clone().map(|column| fit.own_share(column, &cache)).fold(0.0, f64::max)
    }

    fn can_count(&self, id: Id, given: &[Id]) -> bool {
        !self.view.target.is_numeric() && given.iter().chain([&id]).all(|&id| self.columns[id].1)
    }

    fn strata(&self, given: &[Id]) -> Strata {
        let mut strata = vec![(0..self.classes.len() as u32).collect::<Vec<_>>()];
        for codes in given.iter().map(|&id| &self.columns[id].0.codes) {
            strata.iter_mut().for_each(|rows| rows.sort_by_key(|&row| codes[row as usize]));
            strata = strata
                .iter()
                .flat_map(|rows| rows.chunk_by(|&a, &b| codes[a as usize] == codes[b as usize]).map(<[u32]>::to_vec))
                .collect();
        }
        let with_chance = |rows: Vec<u32>| {
            let mut sizes = vec![0; self.n_classes];
            rows.iter().for_each(|&row| sizes[self.classes[row as usize] as usize] += 1);
            let chance = Chance::new(&sizes, &self.n_ln_n);
            (rows, chance)
        };
        strata.into_iter().map(with_chance).collect()
    }

    fn g_test(&self, id: Id, strata: &Strata) -> Test {
        let Codes { codes, levels } = &self.columns[id].0;
        let (mut test, mut table) = (GTest::default(), vec![0; self.n_classes * levels]);
        for (rows, chance) in strata
            .iter()
            .filter(|(rows, _)| self.classes[rows[0] as usize] != self.classes[rows[rows.len() - 1] as usize])
        {
            table.fill(0);
            rows.iter().for_each(|&row| {
                table[self.classes[row as usize] as usize * levels + codes[row as usize] as usize] += 1
            });
            test.add(&table, *levels, chance);
        }
        test.corrected()
    }

    /// Whether the rows are enough for the cells of the G-test.
    fn can_fill(&self, id: Id, strata: &Strata) -> bool {
        let full_df = strata.len() * (self.columns[id].0.levels - 1) * (self.n_classes - 1);
        self.classes.len() as f64 >= ROWS_FOR_POWER * full_df as f64
    }

    fn binned_scores(&self, id: Id, strata: &Strata) -> Scores {
        let mut stratum_of_rows = vec![0; self.classes.len()];
        for (stratum, (rows, _)) in (0..).zip(strata) {
            rows.iter().for_each(|&row| stratum_of_rows[row as usize] = stratum);
        }
        let Codes { codes, levels } = &self.columns[id].0;
        let levels: Vec<u32> = stratum_of_rows
            .iter()
            .zip(codes)
            .map(|(stratum, &code)| stratum * *levels as u32 + u32::from(code))
            .collect();
        let classes: Vec<u32> = stratum_of_rows
            .iter()
            .zip(&self.classes)
            .map(|(stratum, class)| stratum * self.n_classes as u32 + class)
            .collect();
        Scores::of_labels(&levels, &classes, &stratum_of_rows)
    }

    /// The logarithm of the determinant of the targets' scatter that `fit` leaves.
    fn unexplained(&self, gram: &Gram, fit: &Sweep) -> f64 {
        if gram.outputs == 1 {
            return (1.0 - ratio_or_zero(fit.explained, gram.systems[0].total)).max(1e-12).ln();
        }
        // The indicators add up to 1, so one is left out.
        let sizes: Vec<(usize, f64)> = self
            .view
            .target
            .classes
            .iter()
            .map(|class| class.len() as f64)
            .enumerate()
            .filter(|class| class.1 > 0.0)
            .skip(1)
            .collect();
        let (explained, n_rows) = (fit.explained_scatter(), self.classes.len() as f64);
        let left = |(a, size_a): (usize, f64), (b, size_b): (usize, f64)| {
            (f64::from(a == b) * size_a * (1.0 + 1e-9) - size_a * size_b / n_rows - explained[a * gram.outputs + b])
                / (size_a * size_b).sqrt()
        };
        let scatter = Mat::from_fn(sizes.len(), sizes.len(), |a, b| left(sizes[a], sizes[b]));
        scatter
            .llt(faer::Side::Lower)
            .map_or(-1e3, |factor| (0..sizes.len()).map(|at| 2.0 * factor.L()[(at, at)].ln()).sum())
    }

    /// What `id` adds to `base`, which leaves `before` unexplained.
    fn fit(&self, gram: &Gram, base: &Sweep, before: f64, id: Id, cache: &Cache) -> Fit {
        let mut wider = base.clone();
        wider.add(gram.matrix.blocks[id].clone(), cache);
        let ln_lambda = (self.unexplained(gram, &wider) - before).min(0.0);
        Fit { ln_lambda, df: (wider.rank() - base.rank()) as f64, rank: wider.rank() as f64 }
    }

    /// How many free numbers the target of a linear fit has.
    fn n_targets(&self) -> f64 {
        self.view.target.outputs().saturating_sub(1).max(1) as f64
    }

    fn test_of(&self, Fit { ln_lambda, df, rank }: Fit) -> Test {
        let (df_error, targets) = (self.classes.len() as f64 - rank - 1.0, self.n_targets());
        if self.view.target.outputs() > 1 {
            return Test::of_chi2(-(df_error - (targets - df + 1.0) / 2.0) * ln_lambda, df * targets);
        }
        Test { ln_p: tail::ln_f(ln_lambda.exp(), df, df_error), chi2: -(df_error + df) * ln_lambda.exp_m1(), df }
    }

    /// Whether the rows are enough for the terms of the fit.
    fn can_fit(&self, fit: Fit) -> bool {
        self.classes.len() as f64 >= ROWS_FOR_POWER * (fit.rank + self.n_targets())
    }
}
