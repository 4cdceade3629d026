//! What `tests/benchmark` times that no command runs by itself. It is not part of the library's interface.

use crate::control::Control;
use crate::learner::boost::Booster;
use crate::prepare::{Dataset, View};
use crate::settings::Settings;
use crate::table::Table;
use crate::target::loss::{loss_for, repeat_for_rows};
use anyhow::Result;

/// Fits boosted trees on the table's first rows, and gives the D² of the others: for all columns, or where a
/// `path` of columns is given, after each of them.
pub fn boost(table: &Table, settings: &Settings, n_training: u32, path: &[String]) -> Result<Vec<f64>> {
    let data = Dataset::new(table, settings, crate::prepare::Wanted::Any)?;
    let mut view = View::new(&data, &Control::default());
    if !path.is_empty() {
        view.features.retain(|&feature| path.contains(&data.name(feature)));
    }
    let (training, test): (Vec<u32>, Vec<u32>) =
        (0..view.n_rows() as u32).partition(|&row| data.rows[row as usize] < n_training);
    let loss = loss_for(&view.target.truth(), view.target.n_classes(), vec![1.0; view.n_rows()]);
    let booster = Booster::new(&mut view, &*loss)?;

    let names: Vec<String> = view.features.iter().map(|&feature| data.name(feature)).collect();
    let order: Vec<usize> = path.iter().filter_map(|wanted| names.iter().position(|name| name == wanted)).collect();
    let sets: Vec<Vec<usize>> = if path.is_empty() {
        vec![(0..names.len()).collect()]
    } else {
        (1..=order.len()).map(|size| order[..size].to_vec()).collect()
    };

    let test_loss = loss.take(&test);
    let total = |scores: &[f32]| test_loss.of_rows(scores).into_iter().map(f64::from).sum::<f64>();
    let of_constant = total(&repeat_for_rows(&loss.take(&training).constant(), test.len()));
    let (mut fit, mut explained) = (booster.fit(&training, &test), Vec::new());
    for set in sets {
        fit.move_to(&set)?;
        explained.push(1.0 - total(&fit.test_scores()) / of_constant);
    }
    Ok(explained)
}
