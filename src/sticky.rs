//! `--sticky`: the earlier columns stay, and tonight's selection only offers replacements and additions.
//!
//! A column leaves if it is gone, or if it once mattered and has clearly stopped. One joins for a clear gain.

use crate::criterion::{Detail, Move};
use crate::describe::against::{self, Changes, OUTDONE_BY, SURE};
use crate::judge::{Estimate, Judge, Scored, Series, related};
use crate::learner;
use crate::method::Findings;
use crate::prepare::{Feature, View};
use crate::result::{Action, CurvePoint, Reason, Selection};
use crate::search::{Change, Limits, Space};
use crate::selector::{Outcome, Path};
use crate::settings::Rule;
use crate::stats::{best_first, ratio_or_zero};
use anyhow::Result;

/// In the place of a column that has left, this share of D² is gain enough, as it is when a size is chosen.
const REPLACES_FOR: f64 = 0.01;
/// A column has stopped mattering when it is left with under this share of what it once gave.
const REMNANT: f64 = 0.25;
/// Above this p-value a column shows no link with the target.
const UNRELATED: f64 = 0.05;
/// A gain of this many standard errors needs no second opinion.
const BEYOND_DOUBT: f64 = 5.0;

pub struct Sticky<'s> {
    old: &'s Selection,
    /// The earlier features that the table and the options still offer, and then any that are newly kept.
    features: Vec<Feature>,
    limits: Limits,
}

impl<'s> Sticky<'s> {
    pub fn new(view: &View, old: &'s Selection, limits: Limits) -> Result<Self> {
        let mut features = against::still_offered(view.data, old)?;
        let newly_kept: Vec<Feature> = view.data.kept.iter().copied().filter(|kept| !features.contains(kept)).collect();
        features.extend(newly_kept);
        Ok(Self { old, features, limits })
    }

    /// For a run that was cut short, which has shown no reason for any change.
    pub fn leave_unchanged(&self, view: &View, outcome: &mut Outcome) {
        let mut set = self.features.clone();
        while let Some(last) = set.iter().rposition(|feature| !view.data.kept.contains(feature))
            && !self.allows(view, &set)
        {
            set.remove(last);
        }
        (outcome.selected, outcome.held_out) = (set, None);
    }

    /// Turns tonight's `outcome` into the earlier selection with the changes that it needs.
    pub fn repair(&self, view: &View, outcome: &mut Outcome) -> Result<Changes> {
        let Some(held_out) = &outcome.held_out else { return Ok(Changes::default()) };
        view.control.begin("comparing", 0);
        let fits = Fits { judge: &held_out.judge, model: held_out.model };
        let mut changes = Changes { died: self.dead(view, &fits)?, gained: Vec::new() };
        let alive = self.features.iter().copied().filter(|feature| !changes.died.contains(feature));
        let mut set = self.trimmed(view, &fits, alive.collect())?;
        let mut offered: Vec<Feature> = outcome.selected.clone();
        offered.retain(|feature| !self.features.contains(feature));

        while !offered.is_empty() {
            let share = if set.len() < self.old.stop.size { REPLACES_FOR } else { OUTDONE_BY };
            let Some(added) = fits.addition(&set, &offered, share, &held_out.series)? else { break };
            offered.retain(|feature| !added.contains(feature));
            let next = self.trimmed(view, &fits, [set.as_slice(), &added].concat())?;
            if next.len() == set.len() + added.len() || fits.is_better(&next, &set, share)? {
                changes.gained.extend(added.into_iter().filter(|feature| next.contains(feature)));
                set = next;
            }
        }
        // `-k` asks for so many, whatever they gain.
        for &feature in outcome.selected.iter().filter(|_| self.limits.rule == Rule::Size) {
            let longer = [set.as_slice(), &[feature]].concat();
            if !set.contains(&feature) && self.allows(view, &longer) {
                set = longer;
            }
        }
        self.adopt(view, outcome, set)?;
        Ok(changes)
    }

    fn allows(&self, view: &View, set: &[Feature]) -> bool {
        let Limits { rule, size, max_size, budget } = self.limits;
        let most = if rule == Rule::Size { size } else { max_size.unwrap_or(usize::MAX) };
        let cost: f64 = set.iter().map(|&feature| view.data.cost(feature)).sum();
        set.len() <= most && budget.is_none_or(|budget| !crate::stats::beats(cost, budget))
    }

    /// `set` within the limits, without the features that are missed least.
    fn trimmed(&self, view: &View, fits: &Fits, mut set: Vec<Feature>) -> Result<Vec<Feature>> {
        while !self.allows(view, &set) {
            let free: Vec<Feature> = set.iter().copied().filter(|feature| !view.data.kept.contains(feature)).collect();
            let saved = fits.judge.for_folds(0..free.len(), |at| Ok(-fits.loss(&set, free[at])?.score))?;
            let Some(&least) = best_first(&saved).first() else { break };
            set.retain(|&feature| feature != free[least]);
        }
        Ok(set)
    }

    /// The features that clearly mattered then, by their correlation or by their step on the curve, and are not
    /// missed now.
    fn dead(&self, view: &View, fits: &Fits) -> Result<Vec<Feature>> {
        let (gains, mut own) = (fits.path(&self.features)?, fits.judge.examples.view.clone());
        own.features = self.features.clone();
        let (tested, ln_p) = related::ln_p_values(&own)?;
        let is_unrelated =
            |feature| tested.iter().zip(&ln_p).any(|(&own, &ln_p)| own == feature && ln_p > UNRELATED.ln());
        let mut dead = Vec::new();
        for (place, &feature) in self.features.iter().enumerate() {
            let (now, then) = (gains.lead(place + 1, place), self.recorded_gain(&view.data.name(feature)));
            // The curve is of the folds' own picks, and its steps vary. So a column that is still related needs more.
            let margin = if is_unrelated(feature) { SURE } else { 2.0 * SURE };
            let has_stopped = then.is_some_and(|then| {
                now.score < REMNANT * then.score && then.score - now.score > margin * then.error.hypot(now.error)
            });
            let has_faded = has_stopped || against::fading(view, feature, self.old)?.is_some();
            if !has_faded || view.data.kept.contains(&feature) {
                continue;
            }
            // Tonight's model may just be blind to it, so every model has a say.
            let remnant = then.map_or(f64::INFINITY, |then| REMNANT * then.score);
            let loss = |&model: &_| Fits { model, ..*fits }.loss(&self.features, feature);
            let losses = fits.judge.learners.iter().map(loss).collect::<Result<Vec<_>>>()?;
            if losses.iter().all(|loss| loss.score <= (SURE * loss.error).min(remnant)) {
                dead.push(feature);
            }
        }
        Ok(dead)
    }

    /// The D² that a feature added when it entered the earlier selection, if that is known and was beyond doubt.
    fn recorded_gain(&self, name: &str) -> Option<Estimate> {
        let validation = self.old.validation.as_ref()?;
        let mut entries = self.old.steps.iter().take_while(|step| step.action == Action::Add);
        let size = entries.find(|step| step.feature.as_deref() == Some(name))?.size;
        let d2_at = |size: usize| match size {
            0 => Some(0.0),
            _ => validation.curve.iter().find(|point| point.size == size)?.d2,
        };
        let gain = d2_at(size)? - d2_at(size.checked_sub(1)?)?;
        // Under squared error, a gain g on n rows has a standard error of at most 2 √(g / n).
        let error = 2.0 * ratio_or_zero(gain, validation.rows as f64).sqrt();
        (gain > (SURE * error).max(OUTDONE_BY * validation.d2?)).then_some(Estimate { score: gain, error })
    }

    /// Makes `set` the selection, with steps and held-out figures of its own.
    fn adopt(&self, view: &View, outcome: &mut Outcome, set: Vec<Feature>) -> Result<()> {
        let Some(held_out) = &mut outcome.held_out else { return Ok(()) };
        let judge = &held_out.judge;
        let scored = Fits { judge, model: held_out.model }.path(&set)?;
        let mut chosen = view.clone();
        (chosen.features, chosen.dropped) = (set.clone(), outcome.path.dropped.clone());
        chosen.dropped.retain(|(feature, _)| !set.contains(feature));
        let limits = Limits { rule: Rule::All, size: usize::MAX, max_size: None, budget: None };
        let mut path = Path::new(chosen, &limits, Findings::default())?;
        path.findings.trace.by_subset = true;
        path.findings.warnings = outcome.path.findings.warnings.clone();
        (path.criterion, path.unit) = (outcome.path.criterion, "d2".to_owned());
        (path.n_candidates, path.n_rows) = (outcome.path.n_candidates, outcome.path.n_rows);
        let (space, validation): (&Space, _) = (&path.space, &mut held_out.validation);
        validation.curve.clear();
        for size in 1..=set.len() {
            let (Estimate { score, error }, d2) = (judge.summarise(&scored.series(size)), scored.d2(size));
            validation.curve.push(CurvePoint { size, score, error, d2: Some(d2) });
            path.findings.trace.push(space, Change::Move(Move::Add(size - 1)), Detail::of(d2), None);
        }
        // These rows may have had a part in choosing the set, so it claims no more than a fresh choice earns.
        if scored.d2(set.len()) < judge.d2(&held_out.series).score {
            held_out.series = scored.series(set.len());
            let Estimate { score, error } = judge.summarise(&held_out.series);
            (validation.held_out, validation.error, validation.d2) = (score, error, Some(scored.d2(set.len())));
        }
        (outcome.path, outcome.selected, outcome.reason) = (path, set, Reason::Sticky);
        outcome.league.clear();
        Ok(())
    }
}

/// Held-out comparisons under tonight's model.
struct Fits<'j> {
    judge: &'j Judge<'j>,
    model: &'static learner::Spec,
}

impl<'j> Fits<'j> {
    /// Set `n` is the first `n` of `features`.
    fn path(&self, features: &[Feature]) -> Result<Scored<'j>> {
        let sets: Vec<Vec<Feature>> = (0..=features.len()).map(|size| features[..size].to_vec()).collect();
        Scored::new(self.judge, &[self.model], &sets)
    }

    /// Under whichever model suits `set`.
    fn best(&self, set: &[Feature]) -> Result<Scored<'j>> {
        Scored::new(self.judge, &self.judge.learners, &[set.to_vec()])
    }

    fn loss(&self, set: &[Feature], feature: Feature) -> Result<Estimate> {
        Ok(Scored::without(self.judge, self.model, set, feature, &[])?.gains()[0])
    }

    fn is_better(&self, new: &[Feature], old: &[Feature], share: f64) -> Result<bool> {
        let scored = Scored::new(self.judge, &[self.model], &[old.to_vec(), new.to_vec()])?;
        Ok(is_clear(scored.lead(1, 0), share * scored.d2(1)))
    }

    /// One of the `offered` features that clearly gains `share` of D², or else two neighbours that do so together.
    /// Failing that, the best one if many small gains let tonight's `fresh` selection outdo the set.
    fn addition(
        &self,
        set: &[Feature],
        offered: &[Feature],
        share: f64,
        fresh: &Series,
    ) -> Result<Option<Vec<Feature>>> {
        let mut additions: Vec<Vec<Feature>> = offered.chunks(1).chain(offered.windows(2)).map(<[_]>::to_vec).collect();
        let scored = Scored::branches(self.judge, self.model, set, &additions)?;
        let gains = scored.gains();
        let mut order = best_first(&gains.iter().map(|gain| gain.score).collect::<Vec<_>>());
        order.sort_by_key(|&at| additions[at].len());
        // These rows put the offers forward, so their gains are optimistic, and the fresh selection's lead is not.
        let current = self.best(set)?.series(0);
        let lead = self.judge.lead(&self.judge.all_parts(), |part| &fresh.losses[part], |part| &current.losses[part]);
        let earns = |&at: &usize| {
            let is_confirmed = lead.score > lead.error || gains[at].score > BEYOND_DOUBT * gains[at].error;
            is_confirmed && is_clear(gains[at], additions[at].len() as f64 * share * scored.d2(at + 1))
        };
        let is_outdone =
            gains[order[0]].score > gains[order[0]].error && against::is_outdone(self.judge, &current, fresh);
        let best = order.iter().copied().find(earns).or(is_outdone.then_some(order[0]));
        Ok(best.map(|at| additions.swap_remove(at)))
    }
}

fn is_clear(gain: Estimate, least: f64) -> bool {
    gain.score > (SURE * gain.error).max(least.abs())
}
