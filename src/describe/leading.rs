//! A look at the first few selected features: how they correlate, whether one gives the target away, and odd rows.

use super::odd_rows;
use crate::criterion::engine::column::Associator;
use crate::criterion::engine::correlation::Profiled;
use crate::diagnostic::{Warning, quoted};
use crate::judge::signal::FEWEST_ROWS;
use crate::prepare::{Feature, Variable, View};
use crate::result::{Correlations, OddRow};
use crate::stats::order::{ranks, rising, ties};
use crate::stats::{gather, mean};
use crate::target::Target;
use anyhow::Result;
use rayon::prelude::*;

const MOST_FEATURES: usize = 12;
pub const MOST_ROWS: usize = 4000;
/// A column that reaches this balanced accuracy, or this correlation, alone is more often a leak than a cause.
const TELLING_ACCURACY: f64 = 0.96;
const TELLING_CORRELATION: f64 = 0.98;
/// Less is needed of its gaps, since a cell is often filled in only once the outcome is known.
const TELLING_GAPS: f64 = 0.9;

#[derive(Default)]
pub struct Leading {
    pub correlations: Option<Correlations>,
    pub odd_rows: Vec<OddRow>,
    pub warnings: Vec<Warning>,
}

pub fn examine(view: &View, selected: &[Feature]) -> Result<Leading> {
    let (data, features) = (view.data, &selected[..selected.len().min(MOST_FEATURES)]);
    if features.is_empty() {
        return Ok(Leading::default());
    }
    view.control.begin("describing", 0);
    let whole: Vec<(Feature, Vec<Variable>)> =
        features.par_iter().map(|&feature| Ok((feature, view.parts(feature)?))).collect::<Result<_>>()?;
    // Correlations need the classes in their own shares, and the rest needs every class well represented.
    let (even, balanced) = (
        (0..view.n_rows() as u32).step_by(view.n_rows().div_ceil(MOST_ROWS)).collect::<Vec<_>>(),
        view.thinned(MOST_ROWS),
    );
    let target = name_of_target(view).map(|name| {
        (name, vec![Variable { values: view.target.take(&even).as_numbers(), levels: view.target.n_classes() }])
    });
    let sampled =
        whole.iter().map(|(feature, parts)| (data.name(*feature), parts.iter().map(|part| part.take(&even)).collect()));
    let (names, profiles): (Vec<String>, Vec<Profiled>) =
        sampled.chain(target).map(|(name, parts)| (name, Profiled::new(parts))).unzip();
    let entry = |a: usize, b: usize| {
        if a == b { 1.0 } else { (profiles[a].correlation(&profiles[b]) * 1e4).round() / 1e4 + 0.0 }
    };
    let matrix = (0..names.len()).map(|a| (0..names.len()).map(|b| entry(a, b)).collect()).collect();

    let mut leading = Leading {
        correlations: Some(Correlations { features: names, matrix }),
        odd_rows: odd_rows::find(view, &whole)?,
        warnings: Vec::new(),
    };
    if data.target_column.is_none() || view.n_rows() < FEWEST_ROWS {
        return Ok(leading);
    }
    let sample = view.target.take(&balanced);
    let mut targets: Vec<(Vec<u32>, Target)> =
        sample.each_member().map(|(rows, one)| (gather(&balanced, &rows), one)).collect();
    let which = if targets.is_empty() { "the" } else { "a" };
    targets.extend(targets.is_empty().then_some((balanced, sample)));
    for (feature, parts) in &whole {
        let leak = |(rows, target): &(Vec<u32>, Target)| leak(&quoted(&data.name(*feature)), parts, rows, target);
        let Some(subject) = targets.par_iter().find_map_first(leak) else { continue };
        let message = format!(
            "{subject} predicts {which} target almost perfectly; if it is known only afterwards, leave it out with --exclude"
        );
        leading.warnings.push(Warning::new("leak", message));
    }
    Ok(leading)
}

/// What the correlations are with: for survival whether there was an event, and for several targets their mean.
fn name_of_target(view: &View) -> Option<String> {
    let (data, name) = (view.data, view.data.target_name()?);
    Some(match data.target_columns.event {
        Some(event) => data.table.names()[event].clone(),
        None if view.target.members().is_empty() => name,
        None => format!("mean of {name}"),
    })
}

/// What it is of a feature that gives `target` away, if anything does.
fn leak(name: &str, parts: &[Variable], rows: &[u32], target: &Target) -> Option<String> {
    let telling = if target.is_numeric() { TELLING_CORRELATION } else { TELLING_ACCURACY };
    let parts: Vec<Variable> = parts.iter().map(|part| part.take(rows)).collect();
    let gaps = |part: &Variable| Variable {
        values: part.values.iter().map(|value| f64::from(value.is_nan())).collect(),
        levels: 2,
    };
    if !target.is_numeric() && target.classes.iter().filter(|rows| rows.len() > 1).count() < 2 {
        None
    } else if parts.iter().any(|part| alone(&gaps(part), target) >= TELLING_GAPS) {
        Some(format!("whether {name} is filled in"))
    } else {
        parts.iter().any(|part| alone(part, target) >= telling).then(|| format!("{name} alone"))
    }
}

/// The size of the correlation on ranks; or for classes, the balanced accuracy of calling each row by the others that
/// share its value, or else by the row before it.
fn alone(variable: &Variable, target: &Target) -> f64 {
    if target.is_numeric() {
        let values = if variable.is_nominal() { variable.values.clone() } else { ranks(&variable.values) };
        let found = Associator::new(&target.ranked()).measure(&Variable { values, levels: variable.levels });
        // Labels explain some of any target by chance, and a column with gaps says nothing of those rows.
        let by_chance = found.df / found.n_rows.max(1.0);
        return ((found.correlation.powi(2) - by_chance).max(0.0) * found.n_rows / target.n_rows() as f64).sqrt();
    }
    let (classes, sizes) = (target.class_of_rows(), target.class_sizes());
    let values: Vec<f64> = variable.values.iter().map(|&value| if value.is_nan() { f64::MAX } else { value }).collect();
    let (order, mut found, mut before) = (rising(&values), vec![0.0; sizes.len()], None);
    for run in ties(&values, &order) {
        let counts = run
            .chunk_by(|&a, &b| classes[a as usize] == classes[b as usize])
            .map(|equal| (classes[equal[0] as usize] as usize, equal.len() as f64));
        let Some((class, count)) =
            counts.max_by(|a, b| (a.1 / f64::from(sizes[a.0])).total_cmp(&(b.1 / f64::from(sizes[b.0]))))
        else {
            continue;
        };
        // The first row of a class has no like row before it, and is not held against the column.
        let is_right =
            count > 1.0 || (run.len() == 1 && !variable.is_nominal() && (before == Some(class) || found[class] == 0.0));
        found[class] += count * f64::from(is_right);
        before = Some(class);
    }
    mean(found.iter().zip(sizes).filter(|(_, size)| *size > 1).map(|(found, size)| found / f64::from(size)))
}
