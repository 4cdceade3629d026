//! Tests whether a feature is independent of the target given others.
//!
//! Where the target and all the features involved are categories, it is the G-test within each combination of
//! the given ones. Otherwise it is the partial correlation, with categories as blocks of contrasts: an F test
//! for a number or two classes, and Bartlett's test of Wilks' lambda for more.

use crate::criterion::Id;
use crate::learner::sweep::Sweep;
use crate::prepare::View;
use crate::prepare::bins::{Binner, Codes, few_values};
use crate::prepare::gram::{Cache, Gram, Model};
use crate::settings::Settings;
use crate::stats::entropy::{Chance, GTest, n_ln_n_table};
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

pub struct Tester<'a> {
    view: View<'a>,
    /// Binned, and whether that lost nothing.
    columns: Vec<(Codes, bool)>,
    classes: Vec<u32>,
    n_classes: usize,
    n_ln_n: Vec<f64>,
    gram: Option<Gram>,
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
            view: view.clone(),
        })
    }

    pub fn n_features(&self) -> usize {
        self.columns.len()
    }

    /// Tests each of `ids` given `given`.
    pub fn test(&self, ids: &[Id], given: &[Id]) -> Result<Vec<Outcome>> {
        let is_category = |&id: &Id| self.columns[id].1;
        let can_count = !self.view.target.is_numeric() && given.iter().all(is_category);
        let (strata, mut cache) = (OnceLock::new(), Cache::default());
        let fit = self.gram.as_ref().map(|gram| {
            let columns = gram.matrix.columns_of(given);
            gram.fetch(&mut cache, &columns[..columns.len() * usize::from(ids.len() > 16)], &self.view.control)?;
            let mut fit = Sweep::new(gram, 0, None);
            fit.add(columns, &cache);
            anyhow::Ok((gram, self.unexplained(gram, &fit), fit))
        });
        let fit = fit.transpose()?;
        let one = |id: &Id| {
            self.view.control.check()?;
            Ok(match fit.as_ref().filter(|_| !(can_count && is_category(id))) {
                Some((gram, before, fit)) => self.by_fitting(gram, fit, *before, *id, &cache),
                None => self.by_counting(*id, strata.get_or_init(|| self.strata(given))),
            })
        };
        ids.par_iter().map(one).collect()
    }

    /// The G-test on bins whatever the types, which also sees what is not a straight line.
    pub fn test_binned(&self, id: Id, given: &[Id]) -> Outcome {
        self.by_counting(id, &self.strata(given))
    }

    /// The share of a feature's variance that a linear fit on `others` leaves.
    pub fn own_share(&self, id: Id, others: &[Id]) -> f64 {
        let Some(gram) = &self.gram else { return 1.0 };
        let (mut fit, cache) = (Sweep::new(gram, 0, None), Cache::default());
        fit.add(gram.matrix.columns_of(others), &cache);
        gram.matrix.blocks[id].clone().map(|column| fit.own_share(column, &cache)).fold(0.0, f64::max)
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

    fn by_counting(&self, id: Id, strata: &Strata) -> Outcome {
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
        let full_df = (strata.len() * (levels - 1) * (self.n_classes - 1)) as f64;
        Outcome { ln_p: test.ln_p(), has_power: self.classes.len() as f64 >= ROWS_FOR_POWER * full_df }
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

    fn by_fitting(&self, gram: &Gram, fit: &Sweep, before: f64, id: Id, cache: &Cache) -> Outcome {
        let mut wider = fit.clone();
        wider.add(gram.matrix.blocks[id].clone(), cache);
        let (df, n_rows) = ((wider.rank() - fit.rank()) as f64, self.classes.len() as f64);
        let (df_error, ln_lambda) =
            (n_rows - wider.rank() as f64 - 1.0, (self.unexplained(gram, &wider) - before).min(0.0));
        let targets = gram.outputs.saturating_sub(1).max(1) as f64;
        let ln_p = match gram.outputs {
            1 => tail::ln_f(ln_lambda.exp(), df, df_error),
            _ => tail::ln_chi2(-(df_error - (targets - df + 1.0) / 2.0) * ln_lambda, df * targets),
        };
        Outcome { ln_p, has_power: n_rows >= ROWS_FOR_POWER * (wider.rank() as f64 + targets) }
    }
}
