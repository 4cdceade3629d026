//! One criterion for several targets: the mean of its scores against each.

use super::seam::{BoxedCursor, Criterion, Cursor, Detail, Id, Move, Need};
use crate::stats::mean;
use anyhow::Result;
use rayon::prelude::*;

pub struct Averaged(pub Vec<Box<dyn Criterion>>);

/// The mean of each item over `lists`.
fn means(lists: Vec<Vec<f64>>) -> Vec<f64> {
    (0..lists[0].len()).map(|at| mean(lists.iter().map(|list| list[at]))).collect()
}

impl Averaged {
    fn each<T: Send>(&self, of: impl Fn(&dyn Criterion) -> Result<T> + Sync) -> Result<Vec<T>> {
        self.0.par_iter().map(|criterion| of(&**criterion)).collect()
    }
}

impl Criterion for Averaged {
    fn subset(&self, set: &[Id]) -> Result<f64> {
        self.each(|criterion| criterion.subset(set)).map(mean)
    }

    fn value(&self, set: &[Id], step: Move) -> Result<f64> {
        self.each(|criterion| criterion.value(set, step)).map(mean)
    }

    fn cursor(&self, set: &[Id]) -> Result<BoxedCursor<'_>> {
        Ok(Box::new(Cursors(self.0.par_iter().map(|criterion| criterion.cursor(set)).collect::<Result<_>>()?)))
    }

    fn describe(&self, set: &[Id], score: f64) -> Detail {
        let details: Vec<Detail> = self.0.iter().map(|criterion| criterion.describe(set, score)).collect();
        Detail { score, ..Detail::mean(&details) }
    }

    fn weights(&self, set: &[Id]) -> Result<Vec<f64>> {
        self.each(|criterion| criterion.weights(set)).map(means)
    }
}

struct Cursors<'a>(Vec<BoxedCursor<'a>>);

impl<'a> Cursor<'a> for Cursors<'a> {
    /// The best move for all need not be the best for any, so every value must be exact.
    fn probe(&mut self, moves: &[Move], _: Need) -> Result<Vec<f64>> {
        self.0.par_iter_mut().map(|cursor| cursor.probe(moves, Need::All)).collect::<Result<_>>().map(means)
    }

    fn apply(&mut self, step: Move) -> Result<()> {
        self.0.par_iter_mut().try_for_each(|cursor| cursor.apply(step))
    }

    fn describe(&self, step: Move) -> Option<Detail> {
        Some(Detail::mean(&self.0.iter().map(|cursor| cursor.describe(step)).collect::<Option<Vec<_>>>()?))
    }

    fn tiebreak(&self, step: Move) -> f64 {
        mean(self.0.iter().map(|cursor| cursor.tiebreak(step)))
    }

    fn fork(&self) -> Option<BoxedCursor<'a>> {
        Some(Box::new(Self(self.0.iter().map(|cursor| cursor.fork()).collect::<Option<_>>()?)))
    }
}
