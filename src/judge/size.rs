//! The size that held-out scores choose, and whether more rows could still change it.

use super::curves::{Curves, Pick};
use super::holdout::Judge;
use crate::settings::Rule;
use crate::stats::{beats, best_first};

/// A smaller size may lose this share of the best D².
const TOLERANCE: f64 = 0.01;
/// A larger size that leads by less than this many standard errors owes that to chance about as often as not,
/// since it is the best of many.
const CHANCE: f64 = 1.0;
/// A lead of this many standard errors is beyond doubt.
const SURE: f64 = 2.0;
/// With a standard error of this share of D², the rows cannot show that a size keeps within the tolerance.
const WIDE_ERROR: f64 = 2.0 * TOLERANCE;
/// An error under this share of the tolerance settles a size.
const PRECISE: f64 = 0.5;
/// No decision needs D² more exactly than this.
const FINEST: f64 = 2e-4;

impl Curves {
    /// The best learner's picks by size, and the best among them.
    fn leader(&self, judge: &Judge, parts: &[usize]) -> (Vec<Pick>, Pick) {
        let best = self.best(judge, parts, 0..self.sizes.len());
        (self.along(judge, parts, best.learner, 0..self.sizes.len()), best)
    }

    /// The subset and learner that `rule` chooses on these parts.
    pub fn pick(&self, judge: &Judge, parts: &[usize], rule: Rule) -> Pick {
        let n_sizes = self.sizes.len();
        if !rule.is_cross_validated() || n_sizes == 0 {
            return self.best(judge, parts, n_sizes..n_sizes + 1);
        }
        let (picks, best) = self.leader(judge, parts);
        if rule == Rule::Best {
            let score = |&pick: &Pick| judge.pooled(parts, &self.series(judge, |_| pick).tallies);
            return picks[best_first(&picks.iter().map(score).collect::<Vec<_>>())[0]];
        }
        let is_enough = |&pick: &Pick| {
            if let Rule::Share(share) = rule {
                return !beats(share * best.d2, pick.d2);
            }
            let lost = self.lead(judge, parts, best, pick);
            !beats(lost.score, (TOLERANCE * best.d2).max(CHANCE * lost.error))
        };
        let smallest = picks.iter().copied().find(is_enough).unwrap_or(best);
        if rule == Rule::Cv { self.lean_larger(judge, parts, &picks[smallest.point..]) } else { smallest }
    }

    /// On a short table many sizes score alike within wide errors, and the smallest of them often drops a real column.
    /// So this takes the geometric middle of those that are in doubt, as far as they add no noise.
    fn lean_larger(&self, judge: &Judge, parts: &[usize], picks: &[Pick]) -> Pick {
        let smallest = picks[0];
        let is_plausible = |&&pick: &&Pick| {
            let lost = self.lead(judge, parts, smallest, pick);
            self.adds_related[pick.point] && lost.score <= SURE * lost.error
        };
        let largest = picks[1..].iter().take_while(is_plausible).last().copied().unwrap_or(smallest);
        let gain = self.lead(judge, parts, largest, smallest);
        if gain.error < WIDE_ERROR * smallest.d2 {
            return smallest;
        }
        let middle = (self.size(smallest) * self.size(largest)).isqrt();
        picks[picks.partition_point(|&pick| self.size(pick) <= middle) - 1]
    }

    /// Whether some smaller size may or may not be enough, for all that these rows can tell.
    pub fn is_in_doubt(&self, judge: &Judge, rule: Rule) -> bool {
        if !rule.is_cross_validated() || self.sizes.is_empty() {
            return false;
        }
        let parts = judge.all_parts();
        let (picks, best) = self.leader(judge, &parts);
        let allowed = best.d2 * if let Rule::Share(share) = rule { 1.0 - share } else { TOLERANCE };
        picks[..best.point].iter().any(|&pick| {
            let lost = self.lead(judge, &parts, best, pick);
            lost.error > (PRECISE * allowed).max(FINEST) && (lost.score - allowed).abs() < SURE * lost.error
        })
    }

    /// Drops the learners that clearly trail the best, so that further stages need not fit them.
    pub fn drop_laggards(&mut self, judge: &Judge) {
        let (parts, points) = (judge.all_parts(), 0..self.sizes.len() + 1);
        let best = self.best(judge, &parts, points.clone());
        let is_close = |learner: usize| {
            self.along(judge, &parts, learner, points.clone()).into_iter().any(|pick| {
                let lost = self.lead(judge, &parts, best, pick);
                lost.score <= SURE * lost.error
            })
        };
        let close: Vec<usize> = (0..self.learners.len()).filter(|&learner| is_close(learner)).collect();
        self.learners = close.iter().map(|&learner| self.learners[learner]).collect();
        for by_learner in &mut self.scores {
            *by_learner = close.iter().map(|&learner| std::mem::take(&mut by_learner[learner])).collect();
        }
    }
}
