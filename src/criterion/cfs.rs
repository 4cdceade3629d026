//! Correlation-based feature selection: how well the sum of a subset's columns would correlate with the target.

use super::engine::correlation::Correlations;
use super::engine::pairwise::Source;
use super::{BoxedCursor, Criterion, Cursor, Doc, Family, Id, Move, Need, Spec};
use crate::control::Control;
use crate::stats::ratio_or_zero;
use anyhow::Result;
use rayon::prelude::*;

pub const SPEC: Spec = Spec {
    name: "cfs",
    family: Family::Subset,
    unit: "merit",
    widest: 5000,
    bytes_per_cell: 4.0,
    effort: |rows| 500.0 + 2.0 * rows,
    doc: Doc {
        formula: "`Σ |r(x, y)| / √(k + 2 Σ |r(x, w)|)` over the subset's columns and pairs.",
        source: "Hall (2000)",
        text: "η and Cramér's V",
        cost: "`n p` a step",
        misleads: "It sees straight lines only, and drops a column that is useful only beside another. Use `cmi` or `linear`.",
    },
    build: |view, _| {
        // A correlation on few rows is shrunk as filling the gaps with the mean would shrink it.
        let correlations =
            Correlations::new(view, |found, n_rows| found.correlation.abs() * (found.n_rows / n_rows).sqrt())?;
        Ok(Box::new(Cfs { correlations, control: view.control.clone() }))
    },
    ..Spec::BASE
};

struct Cfs {
    correlations: Correlations,
    control: Control,
}

impl Cfs {
    fn relevance(&self, id: Id) -> f64 {
        self.correlations.relevance()[id].value[0]
    }

    fn overlap(&self, id: Id, others: &[Id]) -> f64 {
        others.iter().filter(|&&other| other != id).map(|&other| self.correlations.between(id, other)).sum()
    }
}

fn merit(relevance: f64, spread: f64) -> f64 {
    if spread < 0.5 { 0.0 } else { ratio_or_zero(relevance, spread.sqrt()) }
}

impl Criterion for Cfs {
    fn subset(&self, set: &[Id]) -> Result<f64> {
        let spread = set.iter().enumerate().map(|(at, &id)| 1.0 + 2.0 * self.overlap(id, &set[..at]));
        Ok(merit(set.iter().map(|&id| self.relevance(id)).sum(), spread.sum()))
    }

    fn cursor(&self, set: &[Id]) -> Result<BoxedCursor<'_>> {
        let mut cursor =
            Sums { cfs: self, relevance: 0.0, spread: 0.0, overlaps: vec![0.0; self.correlations.features.len()] };
        set.iter().try_for_each(|&id| cursor.apply(Move::Add(id)))?;
        Ok(Box::new(cursor))
    }
}

#[derive(Clone)]
struct Sums<'a> {
    cfs: &'a Cfs,
    relevance: f64,
    spread: f64,
    /// Each feature's summed correlation with the other members.
    overlaps: Vec<f64>,
}

impl Sums<'_> {
    fn after(&self, step: Move) -> (f64, f64) {
        (
            self.relevance + step.signed(self.cfs.relevance(step.id())),
            self.spread + step.signed(1.0 + 2.0 * self.overlaps[step.id()]),
        )
    }
}

impl<'a> Cursor<'a> for Sums<'a> {
    fn probe(&mut self, moves: &[Move], _: Need) -> Result<Vec<f64>> {
        Ok(moves.iter().map(|&step| self.after(step)).map(|(relevance, spread)| merit(relevance, spread)).collect())
    }

    fn apply(&mut self, step: Move) -> Result<()> {
        (self.relevance, self.spread) = self.after(step);
        self.overlaps
            .par_iter_mut()
            .enumerate()
            .with_min_len(32)
            .for_each(|(id, overlap)| *overlap += step.signed(self.cfs.overlap(id, &[step.id()])));
        self.cfs.control.check()
    }

    fn fork(&self) -> Option<BoxedCursor<'a>> {
        Some(Box::new(self.clone()))
    }
}
