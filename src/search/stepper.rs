//! Takes one best move after another, for the sequential searches. It owns the constraints and the ties.

use super::{Change, Note, Problem, Rule, Trace};
use crate::criterion::{BoxedCursor, Family, Id, Move, Need};
use crate::diagnostic::refuse;
use crate::stats::random::derive;
use crate::stats::{beats, best_first, finite};
use anyhow::Result;
use foldhash::HashMap;

/// A wrapper's path ends after this many steps without a real gain, as each further step fits a model per candidate.
const PATIENCE: usize = 10;
/// Less than this share of all that the path has gained is no real gain: the size rule gives up more.
const LEAST_GAIN: f64 = 0.003;
/// Every step from the full set tries every member, so the work grows with the square of this.
const WIDEST_FULL: usize = 500;

/// The scores of the subsets met so far, by a key that one XOR updates.
pub type ScoreCache = HashMap<u128, f64>;

pub fn subset_key(set: &[Id]) -> u128 {
    set.iter().fold(0, |key, &id| key ^ (u128::from(derive(1, id as u64)) << 64 | u128::from(derive(2, id as u64))))
}

pub struct Stepper<'a> {
    problem: &'a Problem<'a>,
    pub trace: &'a mut Trace,
    cursor: BoxedCursor<'a>,
    pub set: Vec<Id>,
    is_inside: Vec<bool>,
    /// Only for searches that can meet a subset again.
    pub cache: Option<ScoreCache>,
}

impl<'a> Stepper<'a> {
    /// Starts from nothing, and adds the kept features as the first steps.
    pub fn from_empty(problem: &'a Problem<'a>, trace: &'a mut Trace, caches: bool) -> Result<Self> {
        let mut stepper = Self::new(problem, trace, Vec::new(), caches)?;
        for &id in &problem.space.keep {
            let value = stepper.values(&[Move::Add(id)], Need::All)?[0];
            stepper.record(Move::Add(id), value, Some(Note::KEEP))?;
        }
        Ok(stepper)
    }

    pub fn from_full(problem: &'a Problem<'a>, trace: &'a mut Trace, caches: bool) -> Result<Self> {
        let n_features = problem.space.n_features;
        if n_features > problem.spec.widest {
            refuse!(
                "criterion",
                "`{}` cannot start from {n_features} columns, past its limit of {}; narrow them with --screen jmi:200, or use -c linear",
                problem.spec.name,
                problem.spec.widest
            );
        }
        Self::new(problem, trace, (0..n_features).collect(), caches)
    }

    /// For the searches that step both ways, and so meet subsets again.
    pub fn two_way(problem: &'a Problem<'a>, trace: &'a mut Trace, grows: bool) -> Result<Self> {
        if grows {
            return Self::from_empty(problem, trace, true);
        }
        if problem.space.n_features > WIDEST_FULL {
            refuse!(
                "from",
                "starting from all {} columns one at a time is past the limit of {WIDEST_FULL}; narrow them with --screen jmi:100, or use `backward`",
                problem.space.n_features
            );
        }
        Self::from_full(problem, trace, true)
    }

    fn new(problem: &'a Problem<'a>, trace: &'a mut Trace, set: Vec<Id>, caches: bool) -> Result<Self> {
        trace.start.clone_from(&set);
        trace.start_score = trace.by_subset.then(|| problem.criterion.subset(&set)).transpose()?;
        let cache = match trace.start_score {
            Some(score) if caches => Some(ScoreCache::from_iter([(subset_key(&set), score)])),
            _ => None,
        };
        let cursor = problem.criterion.cursor(&set)?;
        let is_inside = vec![!set.is_empty(); problem.space.n_features];
        Ok(Self { problem, trace, cursor, set, is_inside, cache })
    }

    pub fn values(&mut self, moves: &[Move], need: Need) -> Result<Vec<f64>> {
        let values = self.probe(moves, need)?;
        if moves.first().is_some_and(|step| !step.is_add()) {
            // Removals come from the right, and of equal members the leftmost should stay.
            self.trace.worths = moves.iter().zip(&values).rev().map(|(step, value)| (step.id(), -value)).collect();
        }
        Ok(values)
    }

    fn probe(&mut self, moves: &[Move], need: Need) -> Result<Vec<f64>> {
        self.problem.control.check()?;
        let Some(known) = &mut self.cache else { return self.cursor.probe(moves, need) };
        let here = subset_key(&self.set);
        let key = |step: &Move| here ^ subset_key(&[step.id()]);
        let unknown: Vec<Move> = moves.iter().copied().filter(|step| !known.contains_key(&key(step))).collect();
        known.extend(unknown.iter().map(key).zip(self.cursor.probe(&unknown, Need::All)?));
        Ok(moves.iter().map(|step| known[&key(step)]).collect())
    }

    /// The allowed moves in the order that ties go: the leftmost column enters first and leaves last.
    pub fn moves(&self, adding: bool) -> Vec<Move> {
        let space = self.problem.space;
        if !adding {
            return space.can_leave(&self.set).into_iter().rev().map(Move::Remove).collect();
        }
        let outside = (0..space.n_features).filter(|&id| !self.is_inside[id]).collect();
        space.can_join(&self.set, outside).into_iter().map(Move::Add).collect()
    }

    pub fn best_move(&mut self, adding: bool) -> Result<Option<(Move, f64)>> {
        let moves = self.moves(adding);
        let values = self.values(&moves, Need::Best)?;
        let top = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let tied: Vec<usize> = (0..moves.len()).filter(|&at| !beats(top, values[at])).collect();
        let tiebreaks: Vec<f64> =
            tied.iter().map(|&at| if tied.len() > 1 { self.cursor.tiebreak(moves[at]) } else { 0.0 }).collect();
        Ok(best_first(&tiebreaks).first().map(|&winner| (moves[tied[winner]], values[tied[winner]])))
    }

    /// The addition that gains most for its cost, if any gains.
    pub fn best_gain_per_cost(&mut self) -> Result<Option<(Move, f64)>> {
        let moves = self.moves(true);
        let values = self.values(&moves, Need::All)?;
        let before = self.trace.score_after(self.trace.steps.len()).filter(|score| score.is_finite()).unwrap_or(0.0);
        let gain_per_cost = |(&step, &value): (&Move, &f64)| {
            let gain = self.cursor.describe(step).map_or(value - before, |detail| detail.worth());
            finite(gain / self.problem.space.cost_of(step.id()))
        };
        let ratios: Vec<f64> = moves.iter().zip(&values).map(gain_per_cost).collect();
        Ok(best_first(&ratios).first().filter(|&&best| ratios[best] > 0.0).map(|&best| (moves[best], values[best])))
    }

    /// Takes the best move, if there is any.
    pub fn step(&mut self, adding: bool) -> Result<bool> {
        let Some((step, value)) = self.best_move(adding)? else { return Ok(false) };
        self.take(step, value)?;
        Ok(true)
    }

    pub fn take(&mut self, step: Move, value: f64) -> Result<()> {
        self.record(step, value, None)
    }

    fn record(&mut self, step: Move, value: f64, note: Option<Note>) -> Result<()> {
        let own = self.cursor.describe(step);
        step.apply_to(&mut self.set);
        self.is_inside[step.id()] = step.is_add();
        let detail = own.unwrap_or_else(|| self.problem.criterion.describe(&self.set, value));
        self.trace.push(self.problem.space, Change::Move(step), detail, note);
        self.problem.control.advance(1);
        self.cursor.apply(step)
    }

    /// Removes the `count` least useful members on one probe.
    /// If scores are of subsets, each step gets that of what remains.
    pub fn remove_many(&mut self, count: usize) -> Result<()> {
        let moves = self.moves(false);
        let values = self.values(&moves, Need::All)?;
        let order = best_first(&values).into_iter().map(|at| moves[at].id());
        let leaving = self.problem.space.take_out(&mut self.set, order, count);
        let criterion = self.problem.criterion;
        let remaining =
            if self.trace.by_subset { Some(criterion.describe(&self.set, criterion.subset(&self.set)?)) } else { None };
        for id in leaving {
            self.is_inside[id] = false;
            let detail = remaining.or_else(|| self.cursor.describe(Move::Remove(id))).unwrap_or_default();
            self.trace.push(self.problem.space, Change::Move(Move::Remove(id)), detail, None);
            self.problem.control.advance(1);
        }
        self.cursor = criterion.cursor(&self.set)?;
        Ok(())
    }

    /// Whether more steps could no longer change the size that the rule chooses.
    pub fn is_settled(&self) -> bool {
        let (space, trace) = (self.problem.space, &*self.trace);
        let may_stall = matches!(self.problem.spec.family, Family::Wrapper | Family::External) && !trace.shrinks();
        if may_stall && (space.rule.is_cross_validated() || space.rule == Rule::Peak) {
            let best = trace.steps.iter().map(|step| step.detail.score).fold(f64::MIN, f64::max);
            let gained =
                if space.rule == Rule::Peak { 0.0 } else { trace.start_score.map_or(0.0, |start| best - start) };
            let first_near_best =
                trace.steps.iter().find(|step| !beats(best - LEAST_GAIN * gained.max(0.0), step.detail.score));
            return first_near_best.is_some_and(|step| self.set.len() >= step.size + PATIENCE);
        }
        space.rule.threshold_size(trace, space).is_some()
    }
}
