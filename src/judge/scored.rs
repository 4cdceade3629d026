//! Held-out scores of sets that are given, and what further features add to one.

use super::curves::{Curves, Estimate, Pick, Series};
use super::holdout::Judge;
use crate::learner;
use crate::prepare::Feature;
use anyhow::Result;

/// Held-out scores of some sets under one model.
pub struct Scored<'j> {
    judge: &'j Judge<'j>,
    curves: Curves,
    picks: Vec<Pick>,
}

impl<'j> Scored<'j> {
    /// Of `sets`, under the best of `learners` for the last of them.
    pub fn new(judge: &'j Judge, learners: &[&'static learner::Spec], sets: &[Vec<Feature>]) -> Result<Self> {
        let scores = judge.for_folds(0..judge.exams.len(), |fold| judge.score(fold, learners, sets))?.concat();
        let sizes = sets.iter().map(Vec::len).collect();
        let curves = Curves { sizes, adds_related: Vec::new(), learners: learners.to_vec(), scores };
        let parts = judge.all_parts();
        let best = curves.best(judge, &parts, sets.len() - 1..sets.len());
        Ok(Self { judge, picks: curves.along(judge, &parts, best.learner, 0..sets.len()), curves })
    }

    /// Set 0 is `base`, and set `i + 1` is `base` with `additions[i]`. Each continues the same fit of `base`, so their
    /// differences owe little to chance.
    pub fn branches(
        judge: &'j Judge,
        model: &'static learner::Spec,
        base: &[Feature],
        additions: &[Vec<Feature>],
    ) -> Result<Self> {
        let extended = additions.iter().map(|added| [base, added].concat());
        Self::new(judge, &[model], &std::iter::once(base.to_vec()).chain(extended).collect::<Vec<_>>())
    }

    /// The [`Self::branches`] of `set` without `feature`: that feature first, and then each of its `rivals`.
    pub fn without(
        judge: &'j Judge,
        model: &'static learner::Spec,
        set: &[Feature],
        feature: Feature,
        rivals: &[Feature],
    ) -> Result<Self> {
        let rest: Vec<Feature> = set.iter().copied().filter(|&other| other != feature).collect();
        let additions: Vec<Vec<Feature>> = [feature].iter().chain(rivals).map(|&added| vec![added]).collect();
        Self::branches(judge, model, &rest, &additions)
    }

    pub fn model(&self) -> &'static learner::Spec {
        self.curves.learners[self.picks[0].learner]
    }

    pub fn d2(&self, set: usize) -> f64 {
        self.picks[set].d2
    }

    /// How much more D² the set `better` has than the set `worse`.
    pub fn lead(&self, better: usize, worse: usize) -> Estimate {
        self.curves.lead(self.judge, &self.judge.all_parts(), self.picks[better], self.picks[worse])
    }

    /// What each addition of [`Self::branches`] gains.
    pub fn gains(&self) -> Vec<Estimate> {
        (1..self.picks.len()).map(|set| self.lead(set, 0)).collect()
    }

    pub fn series(&self, set: usize) -> Series {
        self.curves.series(self.judge, |_| self.picks[set])
    }
}
