//! Runs a portfolio of selectors on the same folds, and returns the one that does best on the held-out rows.

mod contest;
mod members;

use super::seam::{Outcome, Purpose, Selector};
use super::trial::{Trial, confirm_signal, report, scored_sizes};
use super::validated::{lengthened, within_rows};
use crate::judge::Judge;
use crate::prepare::View;
use crate::search::{About, Limits};
use crate::settings::{Rule, Settings};
use anyhow::Result;
use contest::{Contest, Contestant, Place};
use members::{first, portfolio};

pub const ABOUT: About = About {
    name: "auto",
    purpose: "Try several methods on the same folds, and keep the best on held-out rows",
    example: "fsel auto fixtures/churn.csv --target churned",
    cost: "one to ten runs of each of four to seven methods; on a tall table, those that clearly trail stop after one",
    misses: "On a few dozen rows the winner is largely luck, though `held_out` allows for that. Use `--bootstrap` to see how much.",
};

pub struct Auto<'s>(pub &'s Settings);

impl Selector for Auto<'_> {
    fn select<'a>(&self, view: &View<'a>, limits: &Limits, purpose: Purpose) -> Result<Outcome<'a>> {
        let limits = &within_rows(*limits, view);
        let outcome = first(view, self.0).selector(self.0).select(view, limits, purpose)?;
        outcome.refined(|outcome| self.contest(view, outcome, *limits, purpose))
    }
}

impl Auto<'_> {
    /// `outcome` is that of the first member, and becomes that of the winner.
    fn contest<'a>(&self, view: &View<'a>, outcome: &mut Outcome<'a>, limits: Limits, purpose: Purpose) -> Result<()> {
        let (mut judge, n_features) = (Judge::new(view, self.0)?, outcome.path.features.len());
        let members = portfolio(view, n_features, self.0);
        let selectors: Vec<_> = members.iter().map(|member| member.selector(self.0)).collect();
        let mut sizes = Vec::new();
        if limits.rule.is_cross_validated() {
            sizes = scored_sizes((view.data.kept.len().max(1)..=outcome.path.space.size).collect());
        }
        let mut contest = Contest { running: Vec::new(), out: Vec::new(), limits, halt: None };
        for (member, selector) in members.into_iter().zip(&selectors) {
            contest.running.push(Contestant { member, trial: Trial::new(&**selector, &judge, sizes.clone()) });
        }
        contest.run(&mut judge, &view.control)?;

        let table = contest.standings(&judge, &judge.all_parts());
        let (Contestant { member, trial: Trial { curves, .. } }, pick) = (&contest.running[table[0].0], table[0].1);
        let mut final_limits = limits;
        if limits.rule.is_cross_validated() {
            if let Some(longer) = lengthened(limits, view, n_features, curves.size(pick)) {
                *outcome = self.select(view, &longer, purpose)?;
                return Ok(());
            }
            final_limits = Limits { rule: Rule::Size, size: curves.size(pick), ..limits };
        }
        let won = member.selector(self.0).select(view, &final_limits, purpose)?.whole()?;
        *outcome = Outcome { halt: contest.halt.clone(), ..won };
        if purpose == Purpose::Subsets {
            return Ok(());
        }
        if limits.rule != Rule::Size {
            outcome.reason = limits.rule.reason();
        }
        let mut places: Vec<Place> = table.iter().map(|&(index, pick)| contest.place(&judge, index, pick)).collect();
        places.extend(&contest.out);
        places[0].size = outcome.selected.len();
        places[1..].sort_by(|a, b| b.estimate.score.total_cmp(&a.estimate.score));
        outcome.league =
            places.iter().map(|place| place.member.entrant(self.0, view, place.size, place.estimate)).collect();
        if limits.rule.is_cross_validated() {
            confirm_signal(view, &judge, curves, outcome)?;
        }
        let series = contest.held_out(&judge);
        report(outcome, judge, series, curves, pick)
    }
}
