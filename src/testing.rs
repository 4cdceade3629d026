//! Seeded inputs for the unit tests.

use crate::control::Control;
use crate::prepare::{Dataset, View, Wanted};
use crate::settings::Settings;
use crate::stats::random::seeded;
use crate::table::Table;
use polars::prelude::{Column, DataFrame};
use rand::RngExt;

/// Columns of lengths around the vector widths: spread out, heavily tied, skewed, far from zero, and with gaps.
pub fn awkward_columns() -> Vec<Vec<f64>> {
    let mut random = seeded(1, 0);
    let shapes: [fn(f64) -> f64; 7] = [
        |u| u - 0.5,
        |u| (u * 4.0).floor(),
        |u| (u * 60.0).exp(),
        |u| 1e9 + (u * 100.0).floor(),
        |u| if u < 0.3 { f64::NAN } else { u * 1e-12 },
        |u| (u - 0.9).max(0.0),
        |u| (u - 0.5) * f64::MAX,
    ];
    let lengths = [0, 1, 2, 15, 16, 17, 63, 64, 65, 300, 1600];
    lengths
        .into_iter()
        .flat_map(|length| shapes.map(|shape| (0..length).map(|_| shape(random.random())).collect()))
        .collect()
}

#[derive(Clone, Copy)]
pub struct Shape {
    pub rows: usize,
    pub numbers: usize,
    /// 0 for a numeric target.
    pub classes: usize,
    /// Adds text with few and many labels, gaps, codes, and a sum of two other columns.
    pub mixed: bool,
}

/// The target follows the first three columns, and most of all the first.
pub fn random_table(seed: u64, shape: Shape) -> Table {
    let mut random = seeded(seed, 0);
    let mut draw = || (0..shape.rows).map(|_| random.random::<f64>()).collect::<Vec<f64>>();
    let numbers: Vec<Vec<f64>> = (0..shape.numbers).map(|_| draw()).collect();
    let y = draw()
        .into_iter()
        .enumerate()
        .map(|(row, noise)| (6.0 * numbers[0][row] + 2.0 * numbers[1][row] + numbers[2][row] + noise) / 10.0);
    let target = match shape.classes {
        0 => Column::new("y".into(), y.collect::<Vec<_>>()),
        classes => {
            Column::new("y".into(), y.map(|y| format!("c{}", (y * classes as f64) as usize)).collect::<Vec<_>>())
        }
    };
    let mut columns: Vec<Column> =
        numbers.iter().enumerate().map(|(at, values)| Column::new(format!("x{at}").into(), values)).collect();
    if shape.mixed {
        let labels = |values: Vec<f64>, count: f64| {
            values.iter().map(|value| format!("l{}", (value * count) as usize)).collect::<Vec<_>>()
        };
        columns.extend([
            Column::new("few".into(), labels(numbers[1].clone(), 4.0)),
            Column::new("many".into(), labels(draw(), 15.0)),
            Column::new(
                "gaps".into(),
                draw().into_iter().map(|value| (value > 0.3).then_some(value)).collect::<Vec<_>>(),
            ),
            Column::new("codes".into(), draw().into_iter().map(|value| (value * 3.0).floor()).collect::<Vec<_>>()),
            Column::new(
                "sum".into(),
                numbers[3].iter().zip(&numbers[shape.numbers - 1]).map(|(a, b)| a + b).collect::<Vec<_>>(),
            ),
        ]);
    }
    columns.push(target);
    Table::from_frame(DataFrame::new_infer_height(columns).unwrap())
}

pub fn with_view(table: &Table, test: impl FnOnce(View)) {
    test(View::new(&Dataset::new(table, &Settings::default(), Wanted::Any).unwrap(), &Control::default()));
}
