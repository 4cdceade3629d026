//! Held-out scores for a row of subsets, and the figures that are read from them.

use super::exam::{Part, SHRINKAGES, Scores, total};
use super::holdout::Judge;
use crate::learner::{self, sparse::AllColumns};
use crate::prepare::Feature;
use crate::result::CurvePoint;
use crate::stats::metric::{Metric, Tally};
use crate::stats::{beats, mean, ratio_or_zero};
use anyhow::Result;

#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub score: f64,
    pub error: f64,
}

/// One way of predicting, scored on each part.
#[derive(Clone)]
pub struct Series {
    pub tallies: Vec<Tally>,
    /// By part, then block.
    pub losses: Vec<Vec<f32>>,
}

impl FromIterator<(Tally, Vec<f32>)> for Series {
    fn from_iter<I: IntoIterator<Item = (Tally, Vec<f32>)>>(parts: I) -> Self {
        let (tallies, losses) = parts.into_iter().unzip();
        Self { tallies, losses }
    }
}

/// Parts are numbered across the folds, in the order of [`Judge::parts`].
impl Judge<'_> {
    pub fn all_parts(&self) -> Vec<usize> {
        (0..self.parts().len()).collect()
    }

    /// The parts that may choose for `part`: those of its deal's other folds, or else the rest of its own fold.
    pub fn other_parts(&self, part: usize) -> Vec<usize> {
        let folds: Vec<usize> = self.parts().iter().map(|part| part.0).collect();
        let of_deal = (0..folds.len()).filter(|&other| self.deal_of(folds[other]) == self.deal_of(folds[part]));
        let others: Vec<usize> = of_deal
            .filter(|&other| if self.n_folds() > 1 { folds[other] != folds[part] } else { other != part })
            .collect();
        if others.is_empty() { vec![part] } else { others }
    }

    pub fn constant(&self) -> Series {
        self.parts().into_iter().map(|(_, part)| (part.baseline.clone(), part.constant.clone())).collect()
    }

    /// A `statistic` of some `parts`, and its standard error by leaving out one part at a time. Deals are averaged.
    fn jackknife(&self, parts: &[usize], statistic: impl Fn(&[usize]) -> f64) -> Estimate {
        let all = self.parts();
        let deals = || parts.chunk_by(|&a, &b| self.deal_of(all[a].0) == self.deal_of(all[b].0));
        let variance = |parts: &[usize]| {
            let without: Vec<f64> =
                (0..parts.len()).map(|at| statistic(&[&parts[..at], &parts[at + 1..]].concat())).collect();
            let centre = mean(without.iter().copied());
            mean(without.iter().map(|value| (value - centre).powi(2))) * (parts.len() - 1) as f64
        };
        Estimate { score: mean(deals().map(&statistic)), error: mean(deals().map(variance)).sqrt() }
    }

    /// The metric over some `parts`.
    pub fn pooled(&self, parts: &[usize], tallies: &[Tally]) -> f64 {
        self.scorer.score(&parts.iter().map(|&part| &tallies[part]).sum())
    }

    pub fn estimate(&self, parts: &[usize], tallies: &[Tally]) -> Estimate {
        self.jackknife(parts, |parts| self.pooled(parts, tallies))
    }

    pub fn error_of_difference(&self, a: &Series, b: &Series) -> f64 {
        self.jackknife(&self.all_parts(), |parts| self.pooled(parts, &a.tallies) - self.pooled(parts, &b.tallies)).error
    }

    pub fn summarise(&self, series: &Series) -> Estimate {
        self.estimate(&self.all_parts(), &series.tallies)
    }

    /// How much more D² `better` has than `worse` on some `parts`, block by block. Each gives a part's losses.
    pub fn lead<'l>(
        &self,
        parts: &[usize],
        better: impl Fn(usize) -> &'l [f32],
        worse: impl Fn(usize) -> &'l [f32],
    ) -> Estimate {
        let all = self.parts();
        let sum = |of_part: &dyn Fn(usize) -> f64| parts.iter().map(|&part| of_part(part)).sum::<f64>();
        let saved = sum(&|part| total(worse(part)) - total(better(part)));
        let per_weight = ratio_or_zero(saved, sum(&|part| total(&all[part].1.weights)));
        let squares = sum(&|part| {
            let blocks = worse(part).iter().zip(better(part)).zip(&all[part].1.weights);
            blocks
                .map(|((worse, better), &weight)| (f64::from(worse - better) - per_weight * f64::from(weight)).powi(2))
                .sum()
        });
        // A second deal tests the same rows again, so it adds no evidence.
        let n_deals = parts.chunk_by(|&a, &b| self.deal_of(all[a].0) == self.deal_of(all[b].0)).count();
        let constant = sum(&|part| total(&all[part].1.constant));
        Estimate {
            score: ratio_or_zero(saved, constant),
            error: ratio_or_zero((squares * n_deals as f64).sqrt(), constant),
        }
    }

    pub fn d2(&self, series: &Series) -> Estimate {
        let constant = self.constant();
        self.lead(&self.all_parts(), |part| &series.losses[part], |part| &constant.losses[part])
    }

    /// One fixed set, by the learner that the other parts choose.
    pub fn series_of(&self, learners: &[&'static learner::Spec], set: &[Feature]) -> Result<Series> {
        let scores = self.for_folds(0..self.exams.len(), |fold| self.score(fold, learners, &[set.to_vec()]))?.concat();
        Ok(Curves::of_one(learners, scores).nested(self, |curves, parts| curves.best(self, parts, 0..1)))
    }

    /// The metric with every usable column.
    pub fn all_columns(&self, learners: &[&'static learner::Spec]) -> Result<f64> {
        if AllColumns::is_needed(&self.examples.view) {
            return self.all_sparse_columns();
        }
        let (judge, scores) = self.score_all_columns(learners)?;
        let series = Curves::of_one(learners, scores).nested(&judge, |curves, parts| curves.best(&judge, parts, 0..1));
        Ok(judge.summarise(&series).score)
    }

    /// By the linear learner, at the penalty that the other parts choose.
    fn all_sparse_columns(&self) -> Result<f64> {
        let all = AllColumns::new(&self.examples)?;
        let (learners, sets) = (all.learners(), std::slice::from_ref(&self.examples.view.features));
        let scores =
            self.for_folds(0..self.exams.len(), |fold| self.exams[fold].score(&self.scorer, &learners, sets, None))?;
        let curves = Curves::of_one(&vec![&learner::linear::SPEC; learners.len()], scores.concat());
        Ok(self.summarise(&curves.nested(self, |curves, parts| curves.best(self, parts, 0..1))).score)
    }
}

pub struct Curves {
    /// Of each point but the last, which is the subset that the selector's own rule chose in each fold.
    pub sizes: Vec<usize>,
    /// For each size: whether most folds reached it by adding only features that are surely no noise.
    pub adds_related: Vec<bool>,
    pub learners: Vec<&'static learner::Spec>,
    /// `[part][learner][point]`.
    pub scores: Vec<Vec<Vec<Scores>>>,
}

/// A subset, and how it is predicted from.
#[derive(Clone, Copy, Debug)]
pub struct Pick {
    pub point: usize,
    pub learner: usize,
    pub shrinkage: usize,
    /// On the parts that chose it.
    pub d2: f64,
}

fn highest(picks: impl Iterator<Item = Pick>) -> Pick {
    picks
        .reduce(|best, pick| if beats(pick.d2, best.d2) { pick } else { best })
        .expect("there is a point and a learner")
}

impl Curves {
    fn of_one(learners: &[&'static learner::Spec], scores: Vec<Vec<Vec<Scores>>>) -> Self {
        Self { sizes: Vec::new(), adds_related: Vec::new(), learners: learners.to_vec(), scores }
    }

    pub fn losses(&self, part: usize, pick: Pick) -> &[f32] {
        &self.scores[part][pick.learner][pick.point].losses[pick.shrinkage]
    }

    /// One learner's best shrinkage at each of `points`.
    pub fn along(&self, judge: &Judge, parts: &[usize], learner: usize, points: std::ops::Range<usize>) -> Vec<Pick> {
        let all = judge.parts();
        let constant: f64 = parts.iter().map(|&part| total(&all[part].1.constant)).sum();
        let pick = |point: usize, shrinkage: usize| {
            let pick = Pick { point, learner, shrinkage, d2: 0.0 };
            let loss: f64 = parts.iter().map(|&part| total(self.losses(part, pick))).sum();
            Pick { d2: ratio_or_zero(constant - loss, constant), ..pick }
        };
        points.map(|point| highest((0..SHRINKAGES.len()).map(|shrinkage| pick(point, shrinkage)))).collect()
    }

    pub fn best(&self, judge: &Judge, parts: &[usize], points: std::ops::Range<usize>) -> Pick {
        highest((0..self.learners.len()).flat_map(|learner| self.along(judge, parts, learner, points.clone())))
    }

    pub fn lead(&self, judge: &Judge, parts: &[usize], better: Pick, worse: Pick) -> Estimate {
        judge.lead(parts, |part| self.losses(part, better), |part| self.losses(part, worse))
    }

    /// 0 where the path has no steps.
    pub fn size(&self, pick: Pick) -> usize {
        self.sizes.get(pick.point).or(self.sizes.last()).copied().unwrap_or(0)
    }

    pub fn of_part(&self, judge: &Judge, index: usize, part: &Part, pick: Pick) -> (Tally, Vec<f32>) {
        let losses = self.losses(index, pick);
        let scores = &self.scores[index][pick.learner][pick.point];
        let mut tally = scores.tally.clone();
        if judge.metric() == Metric::D2 {
            tally = Tally::of_errors(total(losses), 0.0, total(&part.constant));
            scores.by_target.get(pick.shrinkage).inspect(|&members| tally += members);
        }
        (tally, losses.to_vec())
    }

    pub fn series(&self, judge: &Judge, pick_for: impl Fn(usize) -> Pick) -> Series {
        let parts = judge.parts().into_iter().enumerate();
        parts.map(|(index, (_, part))| self.of_part(judge, index, part, pick_for(index))).collect()
    }

    /// Each part at the pick that the other parts `choose`.
    pub fn nested(&self, judge: &Judge, choose: impl Fn(&Self, &[usize]) -> Pick) -> Series {
        self.series(judge, |part| choose(self, &judge.other_parts(part)))
    }

    pub fn curve(&self, judge: &Judge, learner: usize) -> Vec<CurvePoint> {
        let point = |pick: Pick| {
            let Estimate { score, error } = judge.summarise(&self.series(judge, |_| pick));
            CurvePoint { size: self.size(pick), score, error, d2: Some(pick.d2) }
        };
        self.along(judge, &judge.all_parts(), learner, 0..self.sizes.len()).into_iter().map(point).collect()
    }
}
