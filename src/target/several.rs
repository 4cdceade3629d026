//! Several targets that share one selection. They are all classes or all numbers, and a row may lack some.
//!
//! Folds and samples see one number for each row: the mean of its standardised targets.

use super::loss::Loss;
use super::spec::Resolved;
use super::values::{Response, Target, Task};
use crate::stats::association::unit_length;
use crate::stats::order::rising;
use crate::stats::{gather, ranges};

#[derive(Clone, Debug)]
pub struct Member {
    /// For each row: its value, or the number of its class, or NaN.
    values: Vec<f64>,
    /// 0 for numbers.
    n_classes: usize,
    positive: Option<usize>,
}

/// Joins targets of one task, each read by itself from a table of `n_rows` rows.
pub fn join(targets: Vec<Resolved>, n_rows: usize) -> Resolved {
    let (task, mut summary) = (targets[0].target.task, vec![f64::NAN; n_rows]);
    let (mut members, mut warnings) = (Vec::new(), Vec::new());
    for Resolved { target, rows, warnings: own, .. } in targets {
        let (numbers, mut values) = (target.as_numbers(), vec![f64::NAN; n_rows]);
        for ((&row, &number), standard) in rows.iter().zip(&numbers).zip(unit_length(numbers.clone())) {
            values[row as usize] = number;
            let so_far = &mut summary[row as usize];
            // Single precision, so that the order of the rows cannot show in the sum.
            *so_far = if so_far.is_nan() { 0.0 } else { *so_far } + f64::from(standard as f32);
        }
        members.push(Member { values, n_classes: target.n_classes(), positive: target.positive });
        warnings.extend(own);
    }
    let rows = rising(&summary);
    let response = Response::Several(members.iter().map(|member| member.take(&rows)).collect());
    let target = Target::of_numbers(task, gather(&summary, &rows)).with(response);
    Resolved { target, rows, labels: Vec::new(), are_codes: false, warnings }
}

impl Member {
    pub fn take(&self, rows: &[u32]) -> Self {
        Self { values: gather(&self.values, rows), ..*self }
    }

    pub fn n_classes(&self) -> usize {
        self.n_classes
    }

    /// The rows that have a value, in this target's own order, and the target on those.
    pub fn alone(&self) -> (Vec<u32>, Target) {
        let rows = rising(&self.values);
        if self.n_classes == 0 {
            let target = Target::of_numbers(Task::Regression, gather(&self.values, &rows));
            return (rows, target);
        }
        let mut sizes = vec![0; self.n_classes];
        rows.iter().for_each(|&row| sizes[self.values[row as usize] as usize] += 1);
        let mut target = Target::of_classes(&sizes);
        target.positive = self.positive;
        (rows, target)
    }
}

/// The sum of the targets' losses.
pub struct Summed(pub Vec<Box<dyn Loss>>);

impl Summed {
    /// Each loss, and where its scores are.
    fn parts(&self) -> impl Iterator<Item = (&dyn Loss, std::ops::Range<usize>)> {
        self.0.iter().map(|loss| &**loss).zip(ranges(self.0.iter().map(|loss| loss.outputs() * loss.n_rows())))
    }
}

impl Loss for Summed {
    fn n_rows(&self) -> usize {
        self.0[0].n_rows()
    }

    fn outputs(&self) -> usize {
        self.0.iter().map(|loss| loss.outputs()).sum()
    }

    fn take(&self, rows: &[u32]) -> Box<dyn Loss> {
        Box::new(Self(self.0.iter().map(|loss| loss.take(rows)).collect()))
    }

    fn constant(&self) -> Vec<f32> {
        self.0.iter().flat_map(|loss| loss.constant()).collect()
    }

    fn derivatives(&self, scores: &[f32], gradients: &mut [f32], hessians: &mut [f32]) {
        for (loss, own) in self.parts() {
            loss.derivatives(&scores[own.clone()], &mut gradients[own.clone()], &mut hessians[own]);
        }
    }

    fn of_rows(&self, scores: &[f32]) -> Vec<f32> {
        let mut totals = vec![0.0; self.n_rows()];
        for (loss, own) in self.parts() {
            totals.iter_mut().zip(loss.of_rows(&scores[own])).for_each(|(total, loss)| *total += loss);
        }
        totals
    }

    fn members(&self) -> &[Box<dyn Loss>] {
        &self.0
    }
}
