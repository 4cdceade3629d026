//! Finds, over all pairs of number columns, the products that say most about the target.

use super::encode::{columns, cross, single, slices};
use super::roles::Feature;
use super::view::View;
use crate::diagnostic::refuse;
use crate::stats::metric::Truth;
use crate::stats::{best_first, ratio_or_zero};
use anyhow::Result;

pub const MAX_FACTORS: usize = 5000;
const MOST_ROWS: usize = 20_000;

/// The `count` products whose variance the target explains best.
pub fn best_products(view: &View, count: usize) -> Result<Vec<Feature>> {
    let mut view = view.sample(MOST_ROWS)?;
    view.features
        .retain(|feature| matches!(feature, Feature::Column(column) if view.data.table.date_of(*column).is_none()));
    let n_rows = view.n_rows();
    view.control.reserve(8.0 * view.n_cells(), "--products", "narrow the columns with --screen")?;
    for &kept in &view.data.kept {
        if view.parts(kept)?[0].levels > 0 {
            view.features.retain(|&feature| feature != kept);
        }
    }
    let factors = view.reduce(|parts| (parts[0].levels == 0).then(|| single(&columns(parts, n_rows)[0])))?;
    if view.features.len() > MAX_FACTORS {
        refuse!(
            "products",
            "--products would try every pair of {} columns, over the limit of {MAX_FACTORS}; narrow them with --screen, such as --screen relieff:1000",
            view.features.len()
        );
    }
    let scaled = |column: &[f32], by: &[f32]| column.iter().zip(by).map(|(a, b)| a * b).collect::<Vec<f32>>();
    let squares: Vec<Vec<f32>> = factors.iter().map(|factor| scaled(factor, factor)).collect();
    let target = if let Truth::Numbers(target) = view.target.truth() { Some(single(&target)) } else { None };

    let mut best: Vec<(f64, Feature)> = Vec::new();
    view.control.begin("products", factors.len());
    for start in (0..factors.len()).step_by(256) {
        view.control.check()?;
        let tile = start..factors.len().min(start + 256);

        let meet = |all: &[Vec<f32>], some: &[Vec<f32>], rows| cross(&slices(&all[..tile.end]), &slices(some), rows);
        let (mut sums, mut between) =
            (faer::Mat::<f64>::zeros(tile.end, tile.len()), faer::Mat::<f64>::zeros(tile.end, tile.len()));
        let pairs = || tile.clone().flat_map(|b| (0..b).map(move |a| (a, b - start)));
        for rows in view.target.classes.iter().filter(|rows| !rows.is_empty()) {
            let in_class = meet(&factors, &factors[tile.clone()], rows.clone());
            for pair in pairs() {
                sums[pair] += f64::from(in_class[pair]);
                between[pair] += f64::from(in_class[pair]).powi(2) / rows.len() as f64;
            }
        }
        if let Some(target) = &target {
            let weighted: Vec<Vec<f32>> = factors[tile.clone()].iter().map(|factor| scaled(factor, target)).collect();
            let with_target = meet(&factors, &weighted, 0..n_rows);
            pairs().for_each(|pair| between[pair] += f64::from(with_target[pair]).powi(2) / n_rows as f64);
        }
        let fourths = meet(&squares, &squares[tile.clone()], 0..n_rows);
        let floor = if best.len() == count { best[count - 1].0 } else { 0.0 };
        for (a, b) in pairs() {
            let (of_mean, total) = (sums[(a, b)].powi(2) / n_rows as f64, f64::from(fourths[(a, b)]));
            let explained = if total - of_mean > 1e-4 * total {
                ratio_or_zero(between[(a, b)] - of_mean, total - of_mean)
            } else {
                0.0
            };
            if let (Feature::Column(a), Feature::Column(b)) = (view.features[a], view.features[start + b]) {
                best.extend((explained > floor).then_some((explained, Feature::Product(a, b))));
            }
        }
        let order = best_first(&best.iter().map(|pair| pair.0).collect::<Vec<_>>());
        best = order.into_iter().take(count).map(|index| best[index]).collect();
        view.control.advance(tile.len());
    }
    Ok(best.into_iter().map(|pair| pair.1).collect())
}
