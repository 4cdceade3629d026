//! A target of times, some of which are censored. Its score is the logarithm of a relative hazard.
//!
//! The loss is Cox's partial likelihood, with Breslow's rule for ties. Under that rule a weight of 2 equals two rows.
//! Folds and samples see two classes: the censored rows, and those with an event.

use super::loss::{Curvature, Loss};
use super::spec::{Observed, Resolved, Spec};
use super::values::{Response, Target, Task};
use super::{columns, regression};
use crate::kernel::simd;
use crate::stats::order::{rising, ties};
use crate::stats::{gather, ratio_or_zero};
use anyhow::{Context, Result, ensure};

pub const SPEC: Spec = Spec { task: Task::Survival, recognises: |_| false, read };

fn read(mut observed: Observed) -> Result<Resolved> {
    regression::require_numbers(&observed)?;
    columns::refuse_negative("--event", &format!("the time {}", observed.name), &observed.column.values)?;
    let events = observed.events.take().context("survival needs --event")?;
    observed.rows.sort_by_key(|&row| events[row as usize] == 1.0);
    let n_censored = observed.rows.partition_point(|&row| events[row as usize] != 1.0);
    ensure!(
        n_censored < observed.rows.len(),
        "--event: there are no events, since all {n_censored} rows are censored; an event is written as 1 or true"
    );
    let mut target = Target::of_classes(&[n_censored, observed.rows.len() - n_censored]);
    target.task = Task::Survival;
    let times = gather(&observed.column.values, &observed.rows);
    Ok(observed.resolved(target.with(Response::Times(times.into()))))
}

pub fn loss(times: &[f64], events: &[u32], weights: Vec<f32>) -> Box<dyn Loss> {
    let mut moments = vec![0; times.len()];
    for (moment, tied) in (0..).zip(ties(times, &rising(times))) {
        tied.iter().for_each(|&row| moments[row as usize] = moment);
    }
    let events = events.iter().zip(&weights).map(|(&event, weight)| event as f32 * weight).collect();
    Box::new(Cox::new(moments, events, weights))
}

struct Cox {
    /// For each row, how many of the moments with events it was at risk in.
    moments: Vec<u32>,
    /// For each row, its weight if it has an event and otherwise 0.
    events: Vec<f32>,
    weights: Vec<f32>,
    /// The weight of the events at each moment. The first stands for the time before any event.
    events_at: Vec<f64>,
}

/// The model's hazards at some scores.
struct Hazards {
    /// For each row, its weight times its relative hazard.
    risks: Vec<f32>,
    /// For each moment: the total of the risks that are left, and Breslow's baseline hazard up to then.
    at_risk: Vec<f64>,
    cumulative: Vec<f64>,
}

impl Cox {
    /// `times` are small whole numbers in the order of time.
    fn new(times: Vec<u32>, events: Vec<f32>, weights: Vec<f32>) -> Self {
        let mut by_time = vec![0.0; times.iter().max().map_or(0, |&last| last as usize + 1)];
        times.iter().zip(&events).for_each(|(&time, &event)| by_time[time as usize] += f64::from(event));
        let (mut events_at, mut moment_of) = (vec![0.0], Vec::with_capacity(by_time.len()));
        for total in by_time {
            events_at.extend((total > 0.0).then_some(total));
            moment_of.push(events_at.len() as u32 - 1);
        }
        Self { moments: gather(&moment_of, &times), events, weights, events_at }
    }

    /// For each moment, the sum of `values` over the rows that are still at risk.
    fn sums_at_risk(&self, values: impl Iterator<Item = f32>) -> Vec<f64> {
        let mut sums = vec![0.0; self.events_at.len()];
        self.moments.iter().zip(values).for_each(|(&moment, value)| sums[moment as usize] += f64::from(value));
        for moment in (1..sums.len()).rev() {
            sums[moment - 1] += sums[moment];
        }
        sums
    }

    fn hazards(&self, scores: &[f32]) -> Hazards {
        let mut risks = scores.to_vec();
        simd().exp(&mut risks);
        risks.iter_mut().zip(&self.weights).for_each(|(risk, weight)| *risk *= weight);
        let at_risk = self.sums_at_risk(risks.iter().copied());
        let steps = self.events_at.iter().zip(&at_risk).map(|(&events, &at_risk)| ratio_or_zero(events, at_risk));
        Hazards { cumulative: running_totals(steps), risks, at_risk }
    }

    /// The events that each row is expected to have had by its time.
    fn expected<'a>(&'a self, hazards: &'a Hazards) -> impl Iterator<Item = f32> + 'a {
        hazards.risks.iter().zip(&self.moments).map(|(risk, &moment)| risk * hazards.cumulative[moment as usize] as f32)
    }
}

fn running_totals(steps: impl Iterator<Item = f64>) -> Vec<f64> {
    let add = |total: &mut f64, step: f64| {
        *total += step;
        Some(*total)
    };
    steps.scan(0.0, add).collect()
}

impl Loss for Cox {
    fn n_rows(&self) -> usize {
        self.moments.len()
    }

    fn take(&self, rows: &[u32]) -> Box<dyn Loss> {
        Box::new(Self::new(gather(&self.moments, rows), gather(&self.events, rows), gather(&self.weights, rows)))
    }

    fn constant(&self) -> Vec<f32> {
        vec![0.0]
    }

    /// The gradient is minus the martingale residual. The second derivative is Poisson's, a close upper bound.
    fn derivatives(&self, scores: &[f32], gradients: &mut [f32], hessians: &mut [f32]) {
        let hazards = self.hazards(scores);
        let rows = self.expected(&hazards).zip(&self.events);
        for ((gradient, hessian), (expected, event)) in gradients.iter_mut().zip(hessians).zip(rows) {
            *gradient = expected - event;
            *hessian = expected;
        }
    }

    /// Half the deviance. Each row also carries its expected less its observed events. Those sum to 0, and give a
    /// censored row its due share of a difference in loss, which standard errors need.
    fn of_rows(&self, scores: &[f32]) -> Vec<f32> {
        let hazards = self.hazards(scores);
        let per_event = |(&at_risk, &events): (&f64, &f64)| if events > 0.0 { (at_risk / events) as f32 } else { 1.0 };
        let mut logs: Vec<f32> = hazards.at_risk.iter().zip(&self.events_at).map(per_event).collect();
        simd().ln(&mut logs);
        let of_row = |(row, expected): (usize, f32)| {
            self.events[row] * (logs[self.moments[row] as usize] - scores[row] - 1.0) + expected
        };
        self.expected(&hazards).enumerate().map(of_row).collect()
    }

    fn curvature(&self, scores: &[f32]) -> Option<Curvature<'_>> {
        let hazards = self.hazards(scores);
        Some(Box::new(move |direction: &[f32]| {
            let Hazards { risks, at_risk, cumulative } = &hazards;
            let moved = self.sums_at_risk(risks.iter().zip(direction).map(|(risk, step)| risk * step));
            let of_moment = |at: usize| ratio_or_zero(self.events_at[at], at_risk[at].powi(2)) * moved[at];
            let shared = running_totals((0..moved.len()).map(of_moment));
            let of_row = |((risk, &step), &moment): ((&f32, &f32), &u32)| {
                risk * (f64::from(step) * cumulative[moment as usize] - shared[moment as usize]) as f32
            };
            risks.iter().zip(direction).zip(&self.moments).map(of_row).collect()
        }))
    }
}
