//! Held-out scores for a row of subsets, and the size and learner that they choose.

use super::scores::{Estimate, Judge, Scores};
use crate::result::CurvePoint;
use crate::settings::Rule;
use crate::stats::beats;
use crate::stats::metric::Tally;

pub struct Curves {
    /// Of each point but the last, which is the subset that the selector's own rule chose in each fold.
    pub sizes: Vec<usize>,
    /// `[fold][learner][point]`.
    pub scores: Vec<Vec<Vec<Scores>>>,
    /// How many standard errors `cv` gives up for a smaller size.
    pub slack: f64,
}

#[derive(Clone, Copy, Debug)]
pub struct Pick {
    pub point: usize,
    pub learner: usize,
    pub score: f64,
    pub error: f64,
}

fn best(picks: impl Iterator<Item = Pick>) -> Option<Pick> {
    picks.reduce(|best, pick| if beats(pick.score, best.score) { pick } else { best })
}

impl Curves {
    /// The held-out tallies of one fixed set.
    pub fn of_one(judge: &Judge, scores: Vec<Vec<Vec<Scores>>>) -> Vec<Tally> {
        Self { sizes: Vec::new(), slack: 0.0, scores }.held_out(judge, Rule::All)
    }

    /// The best learner at one point.
    pub fn at(&self, judge: &Judge, folds: &[usize], point: usize) -> Pick {
        let pick = |learner: usize| {
            let Estimate { score, error } = judge.estimate(folds, |folds| {
                judge.scorer.score(&folds.iter().map(|&fold| &self.scores[fold][learner][point].tally).sum())
            });
            Pick { point, learner, score, error }
        };
        best((0..self.scores[0].len()).map(pick)).expect("there is a learner")
    }

    /// The point that `rule` chooses on these folds.
    pub fn pick(&self, judge: &Judge, folds: &[usize], rule: Rule) -> Pick {
        let n_points = if rule.is_cross_validated() { self.sizes.len() } else { 0 };
        let points: Vec<Pick> = (0..n_points).map(|point| self.at(judge, folds, point)).collect();
        let Some(best) = best(points.iter().copied()) else { return self.at(judge, folds, self.sizes.len()) };
        let slack = if rule == Rule::Cv { best.error * self.slack } else { 0.0 };
        points.into_iter().find(|point| !beats(best.score - slack, point.score)).unwrap_or(best)
    }

    /// 0 where the path has no steps.
    pub fn size(&self, pick: Pick) -> usize {
        self.sizes.get(pick.point).or(self.sizes.last()).copied().unwrap_or(0)
    }

    pub fn tally(&self, fold: usize, pick: Pick) -> Tally {
        self.scores[fold][pick.learner][pick.point].tally.clone()
    }

    /// Each fold's tally at the point and learner that the other folds choose.
    pub fn held_out(&self, judge: &Judge, rule: Rule) -> Vec<Tally> {
        (0..judge.folds.len()).map(|fold| self.tally(fold, self.pick(judge, &judge.other_folds(fold), rule))).collect()
    }

    pub fn curve(&self, judge: &Judge) -> Vec<CurvePoint> {
        let point = |(point, &size): (usize, &usize)| {
            let Pick { score, error, .. } = self.at(judge, &judge.all_folds(), point);
            CurvePoint { size, score, error }
        };
        self.sizes.iter().enumerate().map(point).collect()
    }

    /// The highest balanced accuracy, or Spearman's correlation, at any point and by any learner.
    pub fn best_signal(&self, judge: &Judge) -> f64 {
        let signal = |learner: usize, point: usize| {
            judge.signal_scorer.score(&self.scores.iter().map(|fold| &fold[learner][point].signal).sum())
        };
        let learners = 0..self.scores[0].len();
        learners
            .flat_map(|learner| (0..=self.sizes.len()).map(move |point| signal(learner, point)))
            .fold(f64::MIN, f64::max)
    }
}
