//! The figures of a target that an effect can follow, in the user's own units.

use crate::diagnostic::quoted;
use crate::kernel::simd;
use crate::learner::glm::Covariates;
use crate::prepare::View;
use crate::stats::ratio_or_zero;
use crate::target::{Response, Target};
use anyhow::Result;

/// With more classes, only the largest are followed.
const MOST_CLASSES: usize = 12;
/// The most numbers that the figures of several targets may take.
const MOST_CELLS: usize = 10_000_000;

/// Its value in some rows is the sum of their `amounts` over the sum of their `bases`.
pub struct Ratio {
    pub name: String,
    pub is_share: bool,
    pub amounts: Vec<f64>,
    pub bases: Vec<f64>,
}

/// `view` has all the rows.
pub fn ratios(view: &View) -> Result<Vec<Ratio>> {
    let (data, target, n_rows) = (view.data, &view.target, view.n_rows());
    let name_of = |column: Option<usize>| column.map(|column| quoted(&data.table.names()[column])).unwrap_or_default();
    let name = name_of(data.target_column);
    let rate = |name: String, bases: &[f64]| Ratio {
        name,
        is_share: false,
        amounts: target.as_numbers(),
        bases: bases.to_vec(),
    };
    let mut ratios = Vec::new();
    match &target.response {
        Response::Times(times) => ratios.push(rate(format!("the number of events per unit of {name}"), times)),
        Response::Counts(counts) if let Some(exposures) = &counts.exposures => {
            ratios.push(rate(format!("{name} per unit of {}", name_of(data.target_columns.exposure)), exposures));
        }
        Response::Several(_) => {
            for ((rows, member), &index) in target.each_member().zip(&data.target_columns.targets) {
                if ratios.len() >= MOST_CLASSES.max(MOST_CELLS / n_rows) {
                    break;
                }
                let column = data.load(index)?;
                let label = |class: usize| {
                    let value = column.values[rows[member.classes[class].start] as usize];
                    column.labels.get(value as usize).cloned().unwrap_or_else(|| value.to_string())
                };
                ratios.extend(means(&name_of(Some(index)), &member, &rows, n_rows, label));
            }
        }
        _ => {
            ratios = means(&name, target, &Vec::from_iter(0..n_rows as u32), n_rows, |class| data.labels[class].clone())
        }
    }
    let (weights, covariates) = (view.relative_weights(), Covariates::new(view, &*view.usual_loss())?);
    for ratio in &mut ratios {
        for values in [&mut ratio.amounts, &mut ratio.bases] {
            values.iter_mut().zip(&weights).for_each(|(value, &weight)| *value *= f64::from(weight));
        }
        allow_for(&covariates, ratio);
    }
    Ok(ratios)
}

/// The mean of a `target` on some `rows` of `n_rows`, or the shares of its classes.
fn means(name: &str, target: &Target, rows: &[u32], n_rows: usize, label: impl Fn(usize) -> String) -> Vec<Ratio> {
    let mean = |name: String, value: &dyn Fn(usize) -> f64| {
        let (mut amounts, mut bases) = (vec![0.0; n_rows], vec![0.0; n_rows]);
        for (place, &row) in rows.iter().enumerate() {
            (amounts[row as usize], bases[row as usize]) = (value(place), 1.0);
        }
        Ratio { name, is_share: !target.is_numeric(), amounts, bases }
    };
    if target.is_numeric() {
        return vec![mean(format!("the mean of {name}"), &|place| target.values[place])];
    }
    let mut classes: Vec<usize> =
        target.positive.map_or_else(|| (0..target.n_classes()).collect(), |class| vec![class]);
    classes.retain(|&class| !target.classes[class].is_empty());
    classes.sort_by_key(|&class| std::cmp::Reverse(target.classes[class].len()));
    let share = |class: usize| {
        let name = format!("the share of rows where {name} is {}", quoted(&label(class)));
        mean(name, &|place| f64::from(target.classes[class].contains(&place)))
    };
    classes.into_iter().take(MOST_CLASSES).map(share).collect()
}

/// Takes out of each row's amount what the covariates explain of its distance from the overall ratio.
fn allow_for(covariates: &Covariates, ratio: &mut Ratio) {
    if covariates.columns.is_empty() {
        return;
    }
    let overall = ratio_or_zero(simd().sum(&ratio.amounts), simd().sum(&ratio.bases));
    let excess: Vec<f64> =
        ratio.amounts.iter().zip(&ratio.bases).map(|(amount, base)| amount - overall * base).collect();
    for column in &covariates.columns {
        simd().add_scaled(&mut ratio.amounts, -simd().dot(column, &excess) / excess.len() as f64, column);
    }
    ratio.name += " (allowing for the covariates)";
}
