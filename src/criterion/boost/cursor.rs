//! Scores additions from the current fit, and under [`Need::Best`] tries only a shortlist of them.

use super::Boost;
use super::shortlist::Shortlist;
use crate::criterion::{BoxedCursor, Criterion, Cursor, Id, Move, Need};
use crate::learner::boost::Fit;
use anyhow::Result;
use rayon::prelude::*;

/// The best of several tries is lucky, so it must gain this many standard errors to change the fit.
const STANDARD_ERRORS: f64 = 2.0;

#[derive(Clone)]
pub struct Continuing<'a> {
    boost: &'a Boost,
    fit: Fit<'a>,
    /// The fit after the addition that the last probe chose.
    next: Option<Fit<'a>>,
    shortlist: Shortlist<'a>,
}

impl<'a> Continuing<'a> {
    pub fn new(boost: &'a Boost, fit: Fit<'a>) -> Self {
        Self { shortlist: Shortlist::new(&boost.booster, &fit), boost, fit, next: None }
    }

    fn with_best_of(&mut self, candidates: &[Id]) -> Result<Fit<'a>> {
        let additions = self.shortlist.nominate(&self.fit, candidates);
        let mut tried: Vec<Fit> = additions.par_iter().map(|new| self.fit.tried_with(new)).collect::<Result<_>>()?;
        let saved: Vec<f64> = tried.iter().map(|tried| self.fit.validation_loss() - tried.validation_loss()).collect();
        let winner = self.shortlist.choose(&additions, &saved);
        // A pair enters one feature at a time.
        let new = &additions[winner];
        let tried = if new.len() == 1 { tried.swap_remove(winner) } else { self.fit.tried_with(&new[..1])? };
        let mut next = self.fit.clone();
        next.accept(tried, STANDARD_ERRORS)?;
        Ok(next)
    }
}

impl<'a> Cursor<'a> for Continuing<'a> {
    fn probe(&mut self, moves: &[Move], need: Need) -> Result<Vec<f64>> {
        // Trees cannot unlearn a feature, so removals are fitted afresh.
        if moves.first().is_none_or(|step| !step.is_add()) {
            return self.boost.values(self.fit.set(), moves);
        }
        if need == Need::All {
            let value = |step: &Move| {
                let mut fit = self.fit.clone();
                fit.move_to(&step.applied(self.fit.set()))?;
                Ok(self.boost.score(&fit))
            };
            return moves.par_iter().map(value).collect();
        }
        let next = self.with_best_of(&moves.iter().map(|step| step.id()).collect::<Vec<_>>())?;
        let (chosen, score) = (next.set().last().copied(), self.boost.score(&next));
        self.next = Some(next);
        Ok(moves.iter().map(|step| if Some(step.id()) == chosen { score } else { f64::NEG_INFINITY }).collect())
    }

    fn apply(&mut self, step: Move) -> Result<()> {
        let set = step.applied(self.fit.set());
        match self.next.take().filter(|next| next.set() == set) {
            Some(next) => self.fit = next,
            None => self.fit.move_to(&set)?,
        }
        Ok(())
    }

    fn fork(&self) -> Option<BoxedCursor<'a>> {
        Some(Box::new(self.clone()))
    }
}
