//! The figures of a target that an effect can follow, in the user's own units.

use crate::diagnostic::quoted;
use crate::prepare::View;

/// With more classes, only the largest are followed.
const MOST_CLASSES: usize = 12;

/// Its value in some rows is the sum of their `amounts` over the sum of their `bases`.
pub struct Ratio {
    pub name: String,
    pub is_share: bool,
    pub amounts: Vec<f64>,
    pub bases: Vec<f64>,
}

pub fn ratios(view: &View) -> Vec<Ratio> {
    let (data, target) = (view.data, &view.target);
    let name = quoted(&data.target_name().unwrap_or_default());
    let weights: Vec<f64> = (0..view.n_rows()).map(|row| view.rows.weight(row)).collect();
    let mean = |name: String, is_share: bool, value: &dyn Fn(usize) -> f64| Ratio {
        name,
        is_share,
        amounts: weights.iter().enumerate().map(|(row, weight)| weight * value(row)).collect(),
        bases: weights.clone(),
    };
    if target.is_numeric() {
        return vec![mean(format!("the mean of {name}"), false, &|row| target.values[row])];
    }
    let mut classes: Vec<usize> =
        target.positive.map_or_else(|| (0..target.n_classes()).collect(), |class| vec![class]);
    classes.sort_by_key(|&class| std::cmp::Reverse(target.classes[class].len()));
    let share = |class: usize| {
        let name = format!("the share of rows where {name} is {}", quoted(&data.labels[class]));
        mean(name, true, &|row| f64::from(target.classes[class].contains(&row)))
    };
    classes.into_iter().take(MOST_CLASSES).map(share).collect()
}
