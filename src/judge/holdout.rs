//! Which rows are held out. A tall table starts with one split of a sample, and grows while the answer is in doubt.

use super::exam::{Exam, Part, Scores};
use super::related;
use crate::learner::{self, Examples, Learner, WideTable};
use crate::prepare::folds::{Fold, Folds};
use crate::prepare::{Feature, Split, View};
use crate::settings::Settings;
use crate::stats::metric::{Metric, Scorer};
use anyhow::Result;
use foldhash::HashSet;
use rayon::prelude::*;

/// Under this many rows the luck of one deal shows, so they are dealt twice.
const ROWS_FOR_ONE_DEAL: usize = 300;
/// From this many rows, one split tests enough of them to begin with.
const TALL: usize = 8000;
/// The first sample of a tall table, and the factor by which it grows.
const FIRST_ROWS: usize = 15_000;
const GROWTH: usize = 4;
/// The most rows times outputs that are judged. A boosted fit holds about a dozen such arrays.
const MOST_SCORES: usize = 8_000_000;
const BYTES_PER_SCORE: f64 = 100.0;
/// A search in a fold sees at most this many rows. More would hardly change its path.
const MOST_SEARCHED: usize = 200_000;
/// The most cells that are held in memory as numbers, to be read again by each fold.
const MOST_HELD: f64 = 12e6;
/// The most cells from which `all_columns` is measured. It is only a comparison, so it must not cost the most.
const MOST_COMPARED: usize = 4_000_000;
/// The rows' inner products, which a wide table needs, grow as the square of this.
const MOST_WIDE_ROWS: usize = 3000;

/// What a further stage has more of. After more rows, every fold must be scored again.
#[derive(Clone, Copy, PartialEq)]
pub enum Growth {
    Rows,
    Folds,
}

/// One fold of one deal.
#[derive(Clone, Copy)]
struct FoldId {
    deal: usize,
    held_out: usize,
}

pub struct Judge<'a> {
    /// All the rows.
    view: View<'a>,
    deals: Vec<Folds>,
    ids: Vec<FoldId>,
    most_rows: usize,
    pub learners: Vec<&'static learner::Spec>,
    /// On a short table: the features that are surely no noise.
    pub related: HashSet<Feature>,
    /// The rows that are judged at this stage, and its folds.
    pub examples: Examples<'a>,
    pub scorer: Scorer,
    pub exams: Vec<Exam>,
}

impl<'a> Judge<'a> {
    pub fn new(view: &View<'a>, settings: &Settings) -> Result<Self> {
        view.control.begin("validating", 0);
        let mut view = view.silent();
        if view.n_cells() <= MOST_HELD && view.control.fits(32.0 * view.n_cells()) {
            view = view.hold()?;
        }
        let metric = view.data.target.held_out_metric(settings.metric)?;
        let is_left_to_chance = matches!(view.data.split, Split::Random | Split::Groups(_));
        let n_deals = if is_left_to_chance && view.n_rows() < ROWS_FOR_ONE_DEAL { 2 } else { 1 };
        // The wrappers deal with draw 0, and these folds must not be theirs.
        let deals: Vec<Folds> = (1..=n_deals).map(|draw| Folds::new(&view, draw)).collect::<Result<_>>()?;
        let ids_of = |(deal, folds): (usize, &Folds)| folds.tested().map(move |held_out| FoldId { deal, held_out });
        let ids: Vec<FoldId> = deals.iter().enumerate().flat_map(ids_of).collect();

        let outputs = view.target.outputs();
        let mut most_rows = view.n_rows().min(MOST_SCORES / outputs);
        let bytes_per_row = BYTES_PER_SCORE * outputs as f64 + 24.0 * view.features.len().min(100) as f64;
        while most_rows > 500 && !view.control.fits(2.0 * bytes_per_row * most_rows as f64) {
            most_rows /= 2;
        }
        let starts_small = view.n_rows() >= TALL && is_left_to_chance && settings.folds.is_none();
        let n_exams = if starts_small { 1 } else { ids.len() };
        let learners = learner::for_view(&view, settings.model.as_deref())?;
        let related = if view.n_rows() < TALL { related::features(&view)? } else { HashSet::default() };
        let (examples, scorer) = (Examples::new(view.sample(FIRST_ROWS)?, metric)?, view.scorer(metric));
        let mut judge = Self { view, deals, ids, most_rows, learners, related, examples, scorer, exams: Vec::new() };
        judge.stage(judge.rounded(FIRST_ROWS), n_exams)?;
        Ok(judge)
    }

    /// A judge of one given split, which never grows.
    pub fn of_split(examples: Examples<'a>, metric: Metric, fold: Fold) -> Result<Self> {
        let (view, ids) = (examples.view.clone(), vec![FoldId { deal: 0, held_out: 0 }]);
        let scorer = view.scorer(metric);
        let exams = vec![Exam::new(&examples, &scorer, fold)?];
        Ok(Self {
            view,
            deals: Vec::new(),
            ids,
            most_rows: 0,
            learners: Vec::new(),
            related: HashSet::default(),
            examples,
            scorer,
            exams,
        })
    }

    /// A sample of over half of the rows saves too little to be worth a stage.
    fn rounded(&self, n_rows: usize) -> usize {
        if 2 * n_rows > self.most_rows { self.most_rows } else { n_rows }
    }

    fn stage(&mut self, n_rows: usize, n_exams: usize) -> Result<()> {
        let (rows, sample) = self.view.sample_with_rows(n_rows)?;
        self.scorer = sample.scorer(self.scorer.metric);
        self.examples = Examples::new(sample, self.scorer.metric)?;
        let deals: Vec<Folds> = self.deals.iter().map(|folds| folds.among(&rows)).collect();
        let exam = |id: &FoldId| Exam::new(&self.examples, &self.scorer, deals[id.deal].fold(id.held_out));
        self.exams = self.ids[..n_exams].par_iter().map(exam).collect::<Result<_>>()?;
        Ok(())
    }

    /// Takes more rows, or once there are no more, more folds. `None` if there are neither.
    pub fn grow(&mut self) -> Result<Option<Growth>> {
        let (n_rows, n_exams) = (self.examples.view.n_rows(), self.exams.len());
        if 2 * n_rows <= self.most_rows {
            self.stage(self.rounded(GROWTH * n_rows), n_exams)?;
            return Ok(Some(Growth::Rows));
        }
        if n_exams == self.ids.len() {
            return Ok(None);
        }
        self.stage(self.most_rows, self.ids.len().min(n_exams + 2))?;
        Ok(Some(Growth::Folds))
    }

    /// The rows on which a selector may run for one fold.
    pub fn training_view(&self, fold: usize) -> Result<View<'a>> {
        let FoldId { deal, held_out } = self.ids[fold];
        self.view.take(&self.deals[deal].fold(held_out).training).sample(MOST_SEARCHED)
    }

    /// Runs `work` for each of `folds`: side by side where they are small, and otherwise in turn, to bound the memory.
    pub fn for_folds<T: Send>(
        &self,
        folds: std::ops::Range<usize>,
        work: impl Fn(usize) -> Result<T> + Sync + Send,
    ) -> Result<Vec<T>> {
        let cells = self.view.n_cells() + (self.examples.view.n_rows() * self.view.target.outputs()) as f64 * 12.0;
        if cells <= MOST_HELD && self.view.control.fits(32.0 * cells * rayon::current_num_threads() as f64) {
            return folds.into_par_iter().with_max_len(1).map(work).collect();
        }
        folds.map(work).collect()
    }

    /// As `[part][learner][set]`.
    pub fn score(
        &self,
        fold: usize,
        learners: &[&learner::Spec],
        sets: &[Vec<Feature>],
    ) -> Result<Vec<Vec<Vec<Scores>>>> {
        let mut features = sets.concat();
        features.sort_unstable();
        features.dedup();
        let examples = self.examples.with_features(features)?;
        self.exams[fold].score(&self.scorer, &build(learners, &examples)?, sets, None)
    }

    /// A judge for all the columns, on fewer rows where the table is too large for that, and its scores.
    pub fn score_all_columns(&self, learners: &[&learner::Spec]) -> Result<(Self, Vec<Vec<Vec<Scores>>>)> {
        let n_features = self.view.features.len().max(1);
        let mut n_rows = self.examples.view.n_rows().min((MOST_COMPARED / n_features).max(MOST_WIDE_ROWS));
        while n_rows > 250
            && !self.view.control.fits(48.0 * (n_rows * n_features + n_rows.min(MOST_WIDE_ROWS).pow(2)) as f64)
        {
            n_rows /= 2;
        }
        let mut judge = self.on_rows(n_rows)?;
        let mut wide = None;
        if self.view.is_plain()
            && learners.iter().any(|spec| spec.reads_products)
            && WideTable::is_needed(&judge.examples.view)?
        {
            judge = self.on_rows(n_rows.min(MOST_WIDE_ROWS))?;
            wide = Some(WideTable::new(&judge.examples.view)?);
        }
        let learners = build(learners, &judge.examples)?;
        let sets = [judge.examples.view.features.clone()];
        let score = |fold: usize| judge.exams[fold].score(&judge.scorer, &learners, &sets, wide.as_ref());
        let scores = judge.for_folds(0..judge.exams.len(), score)?.concat();
        drop(learners);
        Ok((judge, scores))
    }

    /// The same folds of about `n_rows` rows, with every usable column held.
    fn on_rows(&self, n_rows: usize) -> Result<Self> {
        let (view, deals, ids, learners) = (self.view.clone(), self.deals.clone(), self.ids.clone(), Vec::new());
        let (examples, scorer) = (self.examples.clone(), self.scorer.clone());
        let mut judge = Self {
            view,
            deals,
            ids,
            learners,
            related: HashSet::default(),
            examples,
            scorer,
            exams: Vec::new(),
            ..*self
        };
        let is_large = n_rows * self.view.features.len() > MOST_COMPARED;
        judge.stage(n_rows, if is_large { self.n_folds() } else { self.exams.len() })?;
        judge.examples = judge.examples.with_features(self.view.features.clone())?;
        Ok(judge)
    }

    /// Every part of every fold, with its fold.
    pub fn parts(&self) -> Vec<(usize, &Part)> {
        self.exams.iter().enumerate().flat_map(|(fold, exam)| exam.parts.iter().map(move |part| (fold, part))).collect()
    }

    pub fn deal_of(&self, fold: usize) -> usize {
        self.ids[fold].deal
    }

    /// In one deal.
    pub fn n_folds(&self) -> usize {
        (0..self.exams.len()).filter(|&fold| self.deal_of(fold) == 0).count()
    }

    pub fn metric(&self) -> Metric {
        self.scorer.metric
    }
}

fn build<'e>(specs: &[&learner::Spec], examples: &'e Examples) -> Result<Vec<Box<dyn Learner + 'e>>> {
    specs.iter().map(|spec| (spec.build)(examples)).collect()
}
