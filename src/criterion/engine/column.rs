//! Serves the criteria that score each column alone.

use super::moments::SparseAssociator;
use super::p_value::PValues;
use super::weighted::WeightedAssociator;
use crate::criterion::{BoxedCursor, Criterion, Cursor, Detail, Id, Move, Need};
use crate::prepare::bins::{Codes, LEAST_ROWS};
use crate::prepare::{Variable, View};
use crate::settings::MAX_LEVELS;
use crate::stats::association::{Association, unit_length};
use crate::stats::entropy::n_ln_n;
use crate::stats::{finite, gather, ranges};
use crate::table::sparse::Entries;
use crate::target::Target;
use anyhow::Result;

#[derive(Clone, Copy, Debug, Default)]
pub struct Scored {
    /// What orders the columns: the score, or something fairer between columns of unequal rows or levels.
    pub key: f64,
    pub detail: Detail,
}

impl Scored {
    pub fn plain(detail: Detail) -> Self {
        Self { key: detail.score, detail }
    }
}

pub struct Columnwise(pub Vec<Scored>);

/// Scores each column with `score`, which may decline one. A bundle scores as its best column.
pub fn build(view: &mut View, score: impl Fn(Variable) -> Option<Scored> + Sync) -> Result<Box<dyn Criterion>> {
    build_sparsely(view, score, |_| None)
}

/// The same, where `shortcut` may score a mostly-zero column from its other cells.
pub fn build_sparsely(
    view: &mut View,
    score: impl Fn(Variable) -> Option<Scored> + Sync,
    shortcut: impl Fn(&Entries) -> Option<Scored> + Sync,
) -> Result<Box<dyn Criterion>> {
    let n_rows = view.n_rows();
    let sparse = |entries: Entries| {
        shortcut(&entries).or_else(|| score(Variable { values: entries.to_dense(n_rows), levels: 0 }))
    };
    let best = |parts: Vec<Variable>| {
        let n_tests = parts.len() as f64;
        let mut best = parts.into_iter().filter_map(&score).max_by(|a, b| a.key.total_cmp(&b.key))?;
        best.detail.ln_p = best.detail.ln_p.map(|ln_p| (ln_p + n_tests.ln()).min(0.0));
        Some(best)
    };
    Ok(Box::new(Columnwise(view.reduce_sparsely(best, sparse)?)))
}

impl Criterion for Columnwise {
    fn subset(&self, set: &[Id]) -> Result<f64> {
        Ok(finite(set.iter().map(|&id| self.0[id].detail.score).sum()))
    }

    fn value(&self, _: &[Id], step: Move) -> Result<f64> {
        Ok(step.signed(self.0[step.id()].key))
    }

    fn cursor(&self, _: &[Id]) -> Result<BoxedCursor<'_>> {
        Ok(Box::new(self))
    }
}

impl<'a> Cursor<'a> for &'a Columnwise {
    fn probe(&mut self, moves: &[Move], _: Need) -> Result<Vec<f64>> {
        moves.iter().map(|&step| self.value(&[], step)).collect()
    }

    fn apply(&mut self, _: Move) -> Result<()> {
        Ok(())
    }

    fn describe(&self, step: Move) -> Option<Detail> {
        Some(self.0[step.id()].detail)
    }
}

/// Measures columns of any type against a target of either kind: r, η or Cramér's V.
pub struct Associator {
    target: Target,
    /// A numeric target at unit length.
    unit: Vec<f64>,
    /// Of a column without gaps, less a margin for rounding.
    n_rows: f64,
}

impl Associator {
    pub fn new(target: &Target) -> Self {
        let n_rows = target.weights.as_ref().map_or(target.n_rows() as f64, |weights| weights.n_rows()) - 1e-3;
        Self { target: target.clone(), n_rows, unit: unit_length(target.values.to_vec()) }
    }

    pub fn measure(&self, variable: &Variable) -> Association {
        let classes = &self.target.classes;
        match (variable.is_nominal(), self.target.is_numeric()) {
            (false, false) => Association::of_groups(&variable.values, classes),
            (false, true) => Association::of_numbers(variable.values.clone(), &self.unit),
            (true, is_numeric) => {
                let codes = Codes::of_labels(variable, MAX_LEVELS, LEAST_ROWS);
                if !is_numeric {
                    return Association::of_table(&codes.table(classes), codes.levels);
                }
                let mut by_label: Vec<u32> = (0..codes.codes.len() as u32).collect();
                by_label.sort_by_key(|&row| codes.codes[row as usize]);
                let groups = ranges(codes.table(classes).into_iter().map(|count| count as usize));
                let association = Association::of_groups(&gather(&self.unit, &by_label), &groups);
                Association { correlation: association.correlation.abs(), ..association }
            }
        }
    }

    /// What orders columns: the textbook p-value, which is fair between different numbers of rows or labels.
    pub fn key(&self, association: &Association) -> f64 {
        let mut key = -association.test().ln_p;
        if association.n_rows < self.n_rows {
            // A perfect fit on a few rows has p = 0 in theory, but no more surprise than those rows have orders.
            let (n, n_all) = (association.n_rows, self.target.n_rows() as f64);
            let entropy = crate::stats::entropy::total_entropy(&self.target.class_sizes()) / n_all;
            key = key.min(if self.target.is_numeric() { n_ln_n(n) - n + 1.0 } else { n * entropy });
        }
        key
    }
}

/// Gives a score and its `raw`.
pub type Read = fn(&Association) -> (f64, Option<f64>);

/// Builds a criterion whose score and `raw` are read off each column's association with the target.
pub fn by_association(view: &mut View, read: Read) -> Result<Box<dyn Criterion>> {
    let (associator, p_values) = (Associator::new(&view.target), PValues::new(view, &view.target));
    let weighted = view.target.weights.as_ref().map(|weights| WeightedAssociator::new(view, weights));
    let sparse = SparseAssociator::new(view);
    let scored = |(association, ln_p): (Association, f64)| {
        let (score, raw) = read(&association);
        Scored { key: associator.key(&association), detail: Detail { raw, ln_p: Some(ln_p), ..Detail::of(score) } }
    };
    let of_dense = |variable: Variable| {
        let plain = || {
            let association = associator.measure(&variable);
            (association, p_values.of_association(&variable, &association))
        };
        Some(scored(weighted.as_ref().map_or_else(plain, |weighted| weighted.measure(&variable))))
    };
    build_sparsely(view, of_dense, |entries| sparse.as_ref()?.measure(entries, &p_values).map(scored))
}
