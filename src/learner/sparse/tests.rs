//! The sparse fit against the normal equations.

use super::design::Cell;
use super::fit::Problem;
use crate::control::Control;
use crate::stats::metric::Truth;
use crate::stats::random::seeded;
use crate::target::loss::loss_for;
use faer::Mat;
use faer::linalg::solvers::Solve;
use rand::RngExt;

#[test]
fn coordinate_descent_reaches_ridge_regression_and_predicts_other_rows() {
    let (n_rows, n_training, width, penalty) = (90, 60, 12, 2.0);
    for seed in 0..5 {
        let mut random = seeded(seed, 0);
        // The last column is the intercept, which has no penalty.
        let mut cell = |_, column| match column == width {
            true => 1.0,
            false => f64::from(random.random_bool(0.2)) * random.random_range(-1.0..2.0),
        };
        let x = Mat::from_fn(n_rows, width + 1, &mut cell);
        let y = Mat::from_fn(n_training, 1, |row, _| x[(row, 0)] - x[(row, 3)] + random.random::<f64>());
        let fitted = x.subrows(0, n_training);
        let ridge = Mat::from_fn(width + 1, width + 1, |a, b| if a == b && a < width { penalty } else { 0.0 });
        let expected = &x * (fitted.transpose() * fitted + ridge).partial_piv_lu().solve(fitted.transpose() * &y);

        let cells = |column: usize| -> Vec<Cell> {
            let all = (0..n_rows).map(|row| Cell { row: row as u32, value: x[(row, column)] as f32 });
            all.filter(|cell| cell.value != 0.0).collect()
        };
        let columns: Vec<Vec<Cell>> = (0..width).map(cells).collect();
        let loss = loss_for(&Truth::Numbers(y.col(0).iter().copied().collect()), 0, vec![1.0; n_training]);
        let problem = Problem { loss: &*loss, training: &Vec::from_iter(0..n_training as u32), n_rows };
        let columns: Vec<&[Cell]> = columns.iter().map(Vec::as_slice).collect();
        let found = problem.fit(&columns, vec![0.0; n_rows], penalty, 100, &Control::default()).unwrap();
        // The descent ends where single precision shows no further gain, which is about its square root from the least.
        let is_close = |row: usize| (f64::from(found[row]) - expected[(row, 0)]).abs() < 2e-3;
        assert!((0..n_rows).all(is_close), "seed {seed}");
    }
}
