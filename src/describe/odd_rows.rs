//! Rows that the leading features make look like outliers or wrong labels. They are reported, never dropped.

use crate::diagnostic::quoted;
use crate::judge::signal::FEWEST_ROWS;
use crate::kernel::Axis;
use crate::learner::vote::Voters;
use crate::learner::{Chain, Extension, knn};
use crate::prepare::encode::axes;
use crate::prepare::{Feature, Variable, View};
use crate::result::{OddRow, Oddity};
use crate::stats::metric::{Metric, Truth};
use crate::stats::order::rising;
use crate::stats::{best_first, gather};
use anyhow::Result;
use rayon::prelude::*;

const MOST_OUTLIERS: usize = 50;
const MOST_WRONG_LABELS: usize = 1000;
/// An outlier lies this many times as far past the 95th percentile as that lies from the median: 6.6 σ if normal.
const FENCE: f64 = 3.0;
/// Labels are doubted only where the features tell the classes apart this well, by balanced accuracy.
const SEPARABLE: f64 = 0.88;
const REFERENCE_ROWS: usize = 2000;
/// Past this many rows, only the first this many that a first glance doubts are put to the vote.
const MOST_VOTES: usize = 20_000;
const DOUBTED: f64 = 0.4;
const VOTERS: usize = 9;
/// The share of the vote that another class needs.
const OUTVOTED: f64 = 0.75;

/// If more rows than this are outvoted, it is the features that fall short and not the labels.
const PLAUSIBLE: f64 = 0.04;

type Loaded = (Feature, Vec<Variable>);

struct Finding {
    /// Of the view.
    row: usize,
    oddness: f64,
    detail: String,
}

pub fn find(view: &View, leading: &[Loaded]) -> Result<Vec<OddRow>> {
    if view.n_rows() < FEWEST_ROWS {
        return Ok(Vec::new());
    }
    let mut odd = worst(
        view,
        leading.par_iter().flat_map_iter(|feature| outliers(view, feature)).collect(),
        Oddity::Outlier,
        MOST_OUTLIERS,
    );
    if !view.data.labels.is_empty() {
        odd.extend(worst(view, wrong_labels(view, leading)?, Oddity::WrongLabel, MOST_WRONG_LABELS));
    }
    odd.sort_by_key(|odd| odd.row);
    Ok(odd)
}

fn worst(view: &View, findings: Vec<Finding>, reason: Oddity, most: usize) -> Vec<OddRow> {
    let mut seen = foldhash::HashSet::default();
    let order = best_first(&findings.iter().map(|finding| finding.oddness).collect::<Vec<_>>())
        .into_iter()
        .map(|at| &findings[at]);
    order
        .filter(|finding| seen.insert(finding.row))
        .take(most)
        .map(|Finding { row, detail, .. }| OddRow {
            row: view.data.rows[*row] as usize + 1,
            reason,
            detail: detail.clone(),
        })
        .collect()
}

fn outliers(view: &View, (feature, parts): &Loaded) -> Vec<Finding> {
    let ([Variable { values, levels: 0 }], Feature::Column(_)) = (parts.as_slice(), feature) else { return Vec::new() };
    let sample: Vec<f64> = values.iter().copied().step_by(values.len().div_ceil(REFERENCE_ROWS)).collect();
    let sorted = gather(&sample, &rising(&sample));
    let Some(last) = sorted.len().checked_sub(1) else { return Vec::new() };
    let [low, median, high] = [last.div_ceil(20), last / 2, last - last.div_ceil(20)].map(|at| sorted[at]);
    // A skewed column has a short side, on which the long side's reach is still the measure.
    let reach = (high - median).max(median - low);
    let beyond = |value: f64| {
        if reach > 0.0 && low < median && median < high { (value - high).max(low - value) / reach } else { 0.0 }
    };
    let (floor, ceiling) = (low - FENCE * reach, high + FENCE * reach);
    let mut far: Vec<(usize, f64)> = values
        .iter()
        .copied()
        .enumerate()
        .filter(|&(_, value)| (value < floor || value > ceiling) && beyond(value) > FENCE)
        .collect();
    far.sort_by(|a, b| beyond(b.1).total_cmp(&beyond(a.1)));
    let name = quoted(&view.data.name(*feature));
    far.into_iter()
        .take(MOST_OUTLIERS)
        .map(|(row, value)| {
            let detail = format!("{name} is {value}, where nine in ten lie between {low} and {high}");
            Finding { row, oddness: beyond(value), detail }
        })
        .collect()
}

/// The shares of the vote that each of `rows` gets from the rows `reference`, as `[output][row]`.
fn votes(view: &View, axes: &[Axis], truth: &Truth, reference: &[u32], rows: &[u32]) -> Result<Vec<f64>> {
    let (k, both) = (VOTERS.min(reference.len() / 4).max(1), [reference, rows].concat());
    let axes = axes.iter().map(|axis| Axis { values: gather(&axis.values, &both), cap: axis.cap }).collect();
    let chain = Chain { encoded: vec![axes], steps: vec![Extension { starts_afresh: true, added: vec![0] }] };
    let voters = Voters::new(k, truth.take(reference), view.target.n_classes(), None);
    Ok(knn::vote(&voters, &chain, rows.len(), &view.control)?.remove(0))
}

fn wrong_labels(view: &View, leading: &[Loaded]) -> Result<Vec<Finding>> {
    let (sample, truth, scorer) =
        (view.thinned(REFERENCE_ROWS), view.target.truth(), view.scorer(Metric::BalancedAccuracy));
    let encode = |count: usize, rows: Option<&[u32]>| {
        let parts: Vec<Variable> = leading[..count]
            .iter()
            .flat_map(|(_, parts)| parts)
            .map(|part| rows.map_or_else(|| part.clone(), |rows| part.take(rows)))
            .collect();
        axes(parts, rows.map_or(view.n_rows(), <[u32]>::len))
    };
    // One half of the sample votes on the other, so that no row votes on itself.
    let [first, second]: [Vec<u32>; 2] = [0, 1].map(|half| (half..sample.len() as u32).step_by(2).collect());
    let (sample_axes, sample_truth, outputs) =
        (encode(leading.len(), Some(&sample)), truth.take(&sample), scorer.outputs());
    let counts: Vec<usize> =
        (1..=leading.len()).filter(|&count| count == leading.len() || [1, 2, 3, 5, 8].contains(&count)).collect();
    let accuracy = |&count: &usize| {
        let n_axes = leading[..count].iter().map(|(_, parts)| parts.len()).sum();
        let votes = votes(view, &sample_axes[..n_axes], &sample_truth, &first, &second)?;
        Ok(scorer.measure(&sample_truth.take(&second), &votes))
    };
    let accuracies: Vec<f64> = counts.iter().map(accuracy).collect::<Result<_>>()?;
    let best = best_first(&accuracies)[0];
    if accuracies[best] < SEPARABLE {
        return Ok(Vec::new());
    }

    let (axes, classes, labels) = (encode(counts[best], None), view.target.class_of_rows(), &view.data.labels);
    let (first, second) = (gather(&sample, &first), gather(&sample, &second));
    let share_of = |votes: &[f64], at: usize, class: usize| match outputs {
        1 => (1.0 + votes[at] * (2.0 * class as f64 - 1.0)) / 2.0,
        _ => votes[class * votes.len() / outputs + at],
    };
    let mut others: Vec<u32> = (0..view.n_rows() as u32).filter(|row| first.binary_search(row).is_err()).collect();
    if others.len() > MOST_VOTES {
        let few: Vec<u32> = first.iter().copied().step_by(first.len().div_ceil(16 * labels.len())).collect();
        let glance = votes(view, &axes, &truth, &few, &others)?;
        let is_doubted = |&(at, &row): &(usize, &u32)| share_of(&glance, at, classes[row as usize] as usize) < DOUBTED;
        others = others.iter().enumerate().filter(is_doubted).map(|(_, &row)| row).collect();
        others.truncate(MOST_VOTES);
    }
    let mut findings = Vec::new();
    for (reference, rows) in [(&first, &others), (&second, &first)] {
        let votes = votes(view, &axes, &truth, reference, rows)?;
        for (at, &row) in rows.iter().enumerate() {
            let own = classes[row as usize] as usize;
            // Balanced votes would doubt every row of a common class that lies near a rare one.
            let weight = |class: usize| {
                share_of(&votes, at, class)
                    * view.target.classes[class].len().min(view.target.classes[own].len()) as f64
            };
            let total: f64 = (0..labels.len()).map(weight).sum();
            if let Some(other) = (0..labels.len()).find(|&class| {
                class != own
                    && weight(class) >= OUTVOTED * total
                    && total > 0.0
                    && view.target.classes[own].len() >= 2 * VOTERS
            }) {
                let detail = format!(
                    "labelled {}, but the rows most like it are {}",
                    quoted(&labels[own]),
                    quoted(&labels[other])
                );
                findings.push(Finding { row: row as usize, oddness: weight(other) / total, detail });
            }
        }
    }
    Ok(if findings.len() as f64 > PLAUSIBLE * view.n_rows().max(100) as f64 { Vec::new() } else { findings })
}
