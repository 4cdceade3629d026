//! Several selectors on the same folds, with more rows for as long as the winner or its size is in doubt.

use super::members::Member;
use crate::control::{Control, Halt, catch_halt};
use crate::judge::{Estimate, Judge, Pick, Series};
use crate::search::Limits;
use crate::selector::trial::Trial;
use crate::settings::Rule;
use crate::stats::best_first;
use anyhow::Result;
use std::time::Instant;

/// The share of a time limit that the contest may use; the winner's run on all rows needs the rest.
const CONTEST_TIME: f64 = 0.7;
/// A lead that is known to this share of D² needs no more rows.
const PRECISE: f64 = 0.01;

pub struct Contestant<'s> {
    pub member: Member,
    pub trial: Trial<'s>,
}

/// How a member did, on the rows that it was last scored on.
#[derive(Clone, Copy)]
pub struct Place {
    pub member: Member,
    pub size: usize,
    pub estimate: Estimate,
}

pub struct Contest<'s> {
    /// The first is the one to beat, and never leaves.
    pub running: Vec<Contestant<'s>>,
    pub out: Vec<Place>,
    pub limits: Limits,
    pub halt: Option<Halt>,
}

impl Contest<'_> {
    pub fn run(&mut self, judge: &mut Judge, control: &Control) -> Result<()> {
        let now = Instant::now();
        let hurry = |deadline: Instant| now + deadline.saturating_duration_since(now).mul_f64(CONTEST_TIME);
        let hurried = Control { deadline: control.deadline.map(hurry), ..control.clone() };
        control.begin("comparing", self.running.len() * judge.exams.len());
        self.catch_up(0, judge, control)?;
        // A wrapper is dear, and seldom wins where its own model clearly trails another.
        let close = self.running[0].trial.curves.learners.clone();
        self.running
            .retain(|other| other.member.model().is_none_or(|model| close.iter().any(|spec| spec.name == model.name)));
        self.running.iter_mut().for_each(|contestant| contestant.trial.curves.learners.clone_from(&close));
        loop {
            for index in 1..self.running.len() {
                match catch_halt(self.catch_up(index, judge, &hurried))? {
                    Ok(()) => {}
                    Err(Halt::TimeLimit) => {
                        self.running.truncate(index);
                        self.halt = Some(Halt::TimeLimit);
                        return Ok(());
                    }
                    Err(halt) => return Err(halt.into()),
                }
            }
            let parts = judge.all_parts();
            let picks = self.picks(judge, &parts);
            let leads: Vec<Estimate> = (0..picks.len()).map(|index| self.lead(judge, &parts, &picks, index)).collect();
            let winner = &self.running[self.standings(judge, &parts)[0].0].trial.curves;
            let is_open = |lead: &Estimate| {
                lead.score > 0.0 && lead.score < 2.0 * lead.error && lead.error > PRECISE * picks[0].d2
            };
            if !leads.iter().any(is_open) && !winner.is_in_doubt(judge, self.limits.rule) {
                return Ok(());
            }
            let places: Vec<Place> = (0..picks.len()).map(|index| self.place(judge, index, picks[index])).collect();
            let Some(growth) = judge.grow()? else { return Ok(()) };
            // Only the best two rivals that lead the first are worth more rows.
            let order = best_first(&leads.iter().map(|lead| lead.score).collect::<Vec<_>>());
            for index in
                (1..picks.len()).rev().filter(|index| leads[*index].score <= 0.0 || !order[..2].contains(index))
            {
                self.running.remove(index);
                self.out.push(places[index]);
            }
            self.running.iter_mut().for_each(|contestant| contestant.trial.follow(growth));
            control.begin("comparing", self.running.len() * judge.exams.len());
            self.catch_up(0, judge, control)?;
        }
    }

    fn catch_up(&mut self, index: usize, judge: &Judge, control: &Control) -> Result<()> {
        let (trial, limits) = (&mut self.running[index].trial, self.limits);
        trial.catch_up(judge, |_| limits, control)?;
        trial.curves.drop_laggards(judge);
        Ok(())
    }

    fn picks(&self, judge: &Judge, parts: &[usize]) -> Vec<Pick> {
        self.running.iter().map(|contestant| contestant.trial.curves.pick(judge, parts, self.limits.rule)).collect()
    }

    /// One contestant's lead in D² over the first.
    fn lead(&self, judge: &Judge, parts: &[usize], picks: &[Pick], index: usize) -> Estimate {
        let losses = |index: usize, part: usize| self.running[index].trial.curves.losses(part, picks[index]);
        judge.lead(parts, |part| losses(index, part), |part| losses(0, part))
    }

    /// The contestants from best to worst on these parts, each with its own pick.
    pub fn standings(&self, judge: &Judge, parts: &[usize]) -> Vec<(usize, Pick)> {
        let picks = self.picks(judge, parts);
        // The best of several close scores is mostly luck, so a rival counts for its lead less one standard error.
        let leads = (0..picks.len()).map(|index| self.lead(judge, parts, &picks, index));
        let merits: Vec<f64> = leads.map(|lead| lead.score - lead.error).collect();
        best_first(&merits).into_iter().map(|index| (index, picks[index])).collect()
    }

    pub fn place(&self, judge: &Judge, index: usize, pick: Pick) -> Place {
        let Contestant { member, trial: Trial { curves, .. } } = &self.running[index];
        let size = if self.limits.rule == Rule::Size { self.limits.size } else { curves.size(pick) };
        Place { member: *member, size, estimate: judge.summarise(&curves.series(judge, |_| pick)) }
    }

    /// Each part by the method, size and model that the other parts choose.
    pub fn held_out(&self, judge: &Judge) -> Series {
        let of_part = |(index, (_, part))| {
            let (chosen, pick) = self.standings(judge, &judge.other_parts(index))[0];
            self.running[chosen].trial.curves.of_part(judge, index, part, pick)
        };
        judge.parts().into_iter().enumerate().map(of_part).collect()
    }
}
