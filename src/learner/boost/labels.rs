//! Columns with many labels. Each label stands as its estimated effect, learnt on other rows than the one it encodes.
//!
//! The effects are those of a random-intercept model on the current gradients: a label's Newton step, shrunk by as
//! much as the labels' spread is noise.

use crate::learner::tree::{Column, Derivatives};
use crate::prepare::Variable;
use foldhash::HashMap;

/// The training rows are encoded in this many parts, each from the others.
const PARTS: usize = 5;

pub struct Labels {
    /// Each row's label. Whole numbers are numbered in rising order.
    pub of_rows: Vec<u16>,
    pub count: usize,
    pub are_numbers: bool,
}

impl Labels {
    /// Labels past the 65,536th are one.
    pub fn of_text(numbered: &Variable) -> Self {
        let of_rows = numbered.values.iter().map(|&label| label as u16).collect();
        Self { of_rows, count: numbered.levels.min(1 << 16), are_numbers: false }
    }

    /// `None` unless the values could be codes: whole numbers, more than a few splits tell apart, that recur.
    pub fn of_whole_numbers(values: &[f64]) -> Option<Self> {
        const FEWEST: usize = 8;
        const ROWS_PER_LABEL: usize = 4;
        let most = (values.len() / ROWS_PER_LABEL).min(u16::MAX.into());
        let (mut numbers, mut of_rows) = (HashMap::<i64, u16>::default(), Vec::with_capacity(values.len()));
        for &value in values {
            let whole = if value.is_nan() { i64::MAX } else { value as i64 };
            if (whole as f64 != value && !value.is_nan()) || numbers.len() > most {
                return None;
            }
            let next = numbers.len() as u16;
            of_rows.push(*numbers.entry(whole).or_insert(next));
        }
        if numbers.len() < FEWEST {
            return None;
        }
        let mut rising: Vec<(i64, u16)> = numbers.into_iter().collect();
        rising.sort_unstable();
        let mut ranks = vec![0; rising.len()];
        rising.iter().enumerate().for_each(|(rank, &(_, number))| ranks[number as usize] = rank as u16);
        of_rows.iter_mut().for_each(|label| *label = ranks[*label as usize]);
        Some(Self { of_rows, count: rising.len(), are_numbers: true })
    }

    /// The labels' effects on one output as a column for the rows at `places`, or `None` for numbers whose order
    /// serves as well. The first rows are the training rows, which `derivatives` and `units` are of.
    pub fn encode(&self, places: &[u32], derivatives: &Derivatives, output: usize, units: &[u64]) -> Option<Column> {
        /// A label's effect is an estimate, so finer bins would add nothing.
        const BINS: usize = 32;
        let (gradients, hessians) = derivatives.of_output(output);
        let label_of = |place: u32| self.of_rows[place as usize] as usize;
        let part_of = |place: u32| (units[place as usize] % PARTS as u64) as usize;
        let (mut by_part, mut totals) =
            (vec![Effect::default(); self.count * PARTS], vec![Effect::default(); self.count]);
        let (mut squares, mut total_hessian) = (0.0, f64::MIN_POSITIVE);
        for ((&place, &gradient), &hessian) in places.iter().zip(gradients).zip(hessians) {
            by_part[label_of(place) * PARTS + part_of(place)].add(gradient, hessian);
            totals[label_of(place)].add(gradient, hessian);
            squares += f64::from(gradient * gradient);
            total_hessian += f64::from(hessian);
        }
        let dispersion = squares / total_hessian;
        let present: Vec<Effect> = totals.iter().copied().filter(|effect| effect.hessian > 0.0).collect();
        let explained: f64 = present.iter().map(|effect| effect.gradient * effect.step(0.0)).sum();
        let variance = (explained - dispersion * present.len() as f64) / total_hessian;
        if self.are_numbers && !jumps_between_neighbours(&present, dispersion, variance) {
            return None;
        }
        // Labels that show no spread are still put in order, by their gradients alone.
        let ridge = (dispersion / variance.max(f64::MIN_POSITIVE)).clamp(1e-6, total_hessian.max(1.0));
        let effect_of = |(at, &place): (usize, &u32)| {
            let mut effect = totals[label_of(place)];
            if at < gradients.len() {
                let own = by_part[label_of(place) * PARTS + part_of(place)];
                effect = Effect { gradient: effect.gradient - own.gradient, hessian: effect.hessian - own.hessian };
            }
            effect.step(ridge)
        };
        let mut effects: Vec<f64> = places.iter().enumerate().map(effect_of).collect();
        // Swapping two classes turns every sign, and must not move a bin's edge.
        let direction = effects.iter().find(|&&effect| effect != 0.0).map_or(1.0, |effect| effect.signum());
        effects.iter_mut().for_each(|effect| *effect = *effect * direction + 0.0);
        Some(Column::of_numbers(&effects, BINS))
    }
}

#[derive(Clone, Copy, Default)]
struct Effect {
    gradient: f64,
    hessian: f64,
}

impl Effect {
    fn add(&mut self, gradient: f32, hessian: f32) {
        self.gradient += f64::from(gradient);
        self.hessian += f64::from(hessian);
    }

    fn step(self, ridge: f64) -> f64 {
        self.gradient / (self.hessian + ridge)
    }
}

/// Von Neumann's test: whether neighbouring numbers differ by more than noise, and by a fair share of what any two
/// differ by, which is twice the effects' `variance`.
fn jumps_between_neighbours(effects: &[Effect], dispersion: f64, variance: f64) -> bool {
    const STANDARD_ERRORS: f64 = 4.0;
    const LEAST_SHARE: f64 = 0.25;
    let (mut excess, mut total_weight) = (0.0, 0.0);
    for pair in effects.windows(2) {
        let weight = 1.0 / (1.0 / pair[0].hessian + 1.0 / pair[1].hessian);
        excess += weight * (pair[0].step(0.0) - pair[1].step(0.0)).powi(2) - dispersion;
        total_weight += weight;
    }
    // Neighbouring differences overlap, which makes the variance of each 3 rather than a chi-square's 2.
    let error = dispersion * (3.0 * effects.len() as f64).sqrt();
    excess > STANDARD_ERRORS * error && excess > LEAST_SHARE * 2.0 * variance * total_weight
}
