//! Runs a portfolio of selectors on the same folds, and returns the one that does best on the held-out rows.

use super::narrow::{Screen, narrowed};
use super::seam::{Outcome, Purpose, Selector};
use super::simple::{Method, Search};
use super::validated::{confirm_signal, cross_validate, report};
use crate::control::{Control, Halt, catch_halt};
use crate::criterion::{self, cmim, forest, jmi, knn, linear};
use crate::judge::{Curves, Judge, Pick};
use crate::method::{self, lasso};
use crate::option::{Options, Scope};
use crate::prepare::View;
use crate::result::Entrant;
use crate::search::{self, About, Limits, backward, forward};
use crate::settings::{Rule, Settings};
use crate::stats::{best_first, mean};
use anyhow::Result;
use std::time::Instant;

pub const ABOUT: About = About {
    name: "auto",
    purpose: "Try several methods on the same folds, and keep the best on held-out rows",
    example: "fsel auto fixtures/churn.csv --target churned",
    cost: "five to ten runs of each of five or six methods, on at most 6,000 rows",
    misses: "On a few dozen rows the winner is largely luck, though `held_out` allows for that. Use `--bootstrap` to see how much.",
};

/// The share of a time limit that the contest may use; the winner's run on all rows needs the rest.
const CONTEST_TIME: f64 = 0.7;

/// `auto` is for the best score, so it gives up only this much of a standard error for a smaller size.
const SLACK: f64 = 0.5;
/// How many sizes a method is compared on.
const WINDOW: usize = 3;
/// At one given size most contests are ties within their error. The screened neighbour wrapper, which alone tunes
/// the set as a whole to any shape of boundary, does best on average, so it is replaced only by a clear lead.
const HEAD_START: f64 = 1.5;

#[derive(Clone, Copy)]
enum Member {
    Search(&'static search::Spec, &'static criterion::Spec, Option<Screen>),
    Method(&'static method::Spec),
}

const FIRST: Member = Member::Search(&forward::SPEC, &jmi::SPEC, None);

/// Cheap and dependable ones come first, for a time limit and for ties.
fn portfolio(n_classes: usize, n_features: usize, size: usize) -> Vec<Member> {
    let screen = |count: usize| (n_features > count).then(|| Screen { criterion: &jmi::SPEC, count: count.max(size) });
    let mut members = vec![
        FIRST,
        Member::Search(&forward::SPEC, &knn::SPEC, screen(32)),
        Member::Search(&forward::SPEC, &cmim::SPEC, None),
        Member::Search(&forward::SPEC, &linear::SPEC, screen(100)),
        Member::Search(&backward::SPEC, &forest::SPEC, screen(100)),
    ];
    // With many classes the lasso is slow, and a column that serves one class seldom enters.
    if n_classes <= 2 {
        members.push(Member::Method(&lasso::SPEC));
    }
    members
}

impl Member {
    fn selector(self, settings: &Settings) -> Box<dyn Selector + '_> {
        match self {
            Self::Search(search, criterion, screen) => {
                narrowed(Search { search, criterion, settings, runs: 1 }, screen, settings)
            }
            Self::Method(method) => narrowed(Method { method, settings }, None, settings),
        }
    }

    /// Its line in the league, with the plain command that selects its `size` columns.
    fn entrant(self, outer: &Settings, view: &View, size: usize, pick: Pick) -> Entrant {
        let mut settings = Settings { k: Some(size.max(1)), stop: None, against: None, ..outer.clone() };
        settings.target = view.data.target_name();
        settings.validate = outer.given().any(|option| option.scope == Scope::HeldOut);
        let mut method = match self {
            Self::Search(search, criterion, screen) => {
                settings.search = search.about.name.to_owned();
                settings.criterion = Some(criterion.name.to_owned());
                settings.screen = screen.map(|screen| format!("{}:{}", screen.criterion.name, screen.count));
                format!("{} -c {}", settings.search, criterion.name)
            }
            Self::Method(method) => {
                settings.search = method.about.name.to_owned();
                settings.search.clone()
            }
        };
        method.extend(settings.screen.iter().map(|screen| format!(" --screen {screen}")));
        Entrant { method, size, score: pick.score, error: pick.error, command: settings.command() }
    }
}

struct Contestant {
    member: Member,
    curves: Curves,
}

/// The contestants from best to worst on these folds, each with its own pick.
fn standings<'c>(judge: &Judge, all: &'c [Contestant], folds: &[usize], rule: Rule) -> Vec<(&'c Contestant, Pick)> {
    let picks: Vec<Pick> = all.iter().map(|contestant| contestant.curves.pick(judge, folds, rule)).collect();
    let merit = |(Contestant { member, curves }, pick): (&Contestant, &Pick)| {
        // Neighbouring sizes share a method's luck less than they share its worth.
        let n_sizes = curves.sizes.len();
        let around = pick.point.min(n_sizes.saturating_sub(WINDOW))..(pick.point + WINDOW).min(n_sizes);
        let is_favourite = rule == Rule::Size
            && judge.view.target.n_classes() > 0
            && matches!(member, Member::Search(_, criterion, _) if criterion.name == knn::SPEC.name);
        mean(around.map(|point| curves.at(judge, folds, point).score).chain([pick.score]))
            + if is_favourite { HEAD_START * pick.error } else { 0.0 }
    };
    let merits: Vec<f64> = all.iter().zip(&picks).map(merit).collect();
    best_first(&merits).into_iter().map(|index| (&all[index], picks[index])).collect()
}

pub struct Auto<'s>(pub &'s Settings);

impl Selector for Auto<'_> {
    fn select<'a>(&self, view: &View<'a>, limits: &Limits, purpose: Purpose) -> Result<Outcome<'a>> {
        let first = FIRST.selector(self.0).select(view, limits, purpose)?;
        first.refined(|outcome| self.contest(view, outcome, *limits, purpose))
    }
}

impl Auto<'_> {
    /// `outcome` is that of the first member, and becomes that of the winner.
    fn contest<'a>(&self, view: &View<'a>, outcome: &mut Outcome<'a>, limits: Limits, purpose: Purpose) -> Result<()> {
        let (judge, control, sizes) = (Judge::new(view, self.0.metric)?, &view.control, outcome.path.sizes());
        let members = portfolio(view.target.n_classes(), outcome.path.features.len(), self.0.k.map_or(0, |k| 2 * k));
        let now = Instant::now();
        let hurry = |deadline: Instant| now + deadline.saturating_duration_since(now).mul_f64(CONTEST_TIME);
        let hurried = Control { deadline: control.deadline.map(hurry), ..control.clone() };
        control.begin("comparing", members.len() * judge.folds.len());
        // Under `-k` an elimination would stop there, and have no smaller sizes to be compared on.
        let stops_early = limits.rule == Rule::Size && limits.budget.is_none();
        let whole_path = if stops_early { Limits { rule: Rule::All, ..limits } } else { limits };
        let (mut contestants, mut halt) = (Vec::new(), None);
        for member in members {
            let control = if contestants.is_empty() { control } else { &hurried };
            match catch_halt(cross_validate(&judge, &*member.selector(self.0), sizes.clone(), |_| whole_path, control))?
            {
                Ok(curves) => contestants.push(Contestant { member, curves: Curves { slack: SLACK, ..curves } }),
                Err(Halt::TimeLimit) if !contestants.is_empty() => halt = Some(Halt::TimeLimit),
                Err(halt) => return Err(halt.into()),
            }
        }

        let table = standings(&judge, &contestants, &judge.all_folds(), limits.rule);
        let (winner, pick) = table[0];
        let at_size = Limits { rule: Rule::Size, size: winner.curves.size(pick), ..limits };
        let final_limits = if limits.rule.is_cross_validated() { at_size } else { limits };
        *outcome = Outcome { halt, ..winner.member.selector(self.0).select(view, &final_limits, purpose)?.whole()? };
        if purpose == Purpose::Subsets {
            return Ok(());
        }
        if limits.rule != Rule::Size {
            outcome.reason = limits.rule.reason();
        }
        for (place, &(Contestant { member, curves }, pick)) in table.iter().enumerate() {
            let size = if place == 0 { outcome.selected.len() } else { curves.size(pick) };
            outcome.league.push(member.entrant(self.0, view, size, pick));
        }
        if limits.rule.is_cross_validated() {
            confirm_signal(view, &judge, &winner.curves, outcome)?;
        }
        let held_out = |fold: usize| {
            let (chosen, pick) = standings(&judge, &contestants, &judge.other_folds(fold), limits.rule)[0];
            chosen.curves.tally(fold, pick)
        };
        let (tallies, curve) = ((0..judge.folds.len()).map(held_out).collect(), winner.curves.curve(&judge));
        report(outcome, judge, tallies, curve)
    }
}
