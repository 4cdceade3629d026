use super::*;
use crate::kernel::simd;
use crate::prepare::gram::{Gram, Model};
use crate::stats::metric::Truth;
use crate::testing::{Shape, random_table, with_view};

/// Follows a path and checks at each stop that no feature could do better. `residuals` gives minus the loss's
/// derivative for each output and row, from the rows' scores without an intercept.
fn assert_optimal(loss: impl Loss, tolerance: f64, residuals: impl Fn(&[Vec<f64>]) -> Vec<Vec<f64>>) {
    let control = Control::default();
    let mut lasso = Lasso::new(loss, &[], &control).unwrap();
    let first = lasso.next_entry();
    for lambda in (1..25).map(|stop| first * 0.85f64.powi(stop)) {
        lasso.solve(lambda, &control).unwrap();
        let (matrix, outputs) = (lasso.loss.matrix(), lasso.loss.outputs());
        let score = |output: usize, row: usize| {
            matrix
                .columns
                .iter()
                .enumerate()
                .map(|(at, column)| column[row] * lasso.coefficients[at * outputs + output])
                .sum()
        };
        let residuals = residuals(
            &(0..outputs)
                .map(|output| (0..matrix.columns[0].len()).map(|row| score(output, row)).collect())
                .collect::<Vec<_>>(),
        );
        for (feature, block) in matrix.blocks.iter().enumerate() {
            let slopes: Vec<f64> = block
                .clone()
                .flat_map(|column| {
                    residuals.iter().map(move |residuals| simd().dot(&matrix.columns[column], residuals))
                })
                .collect();
            let (penalty, size) = (lambda * (block.len() as f64).sqrt(), lasso.size(feature));
            let off = if size == 0.0 {
                simd().dot(&slopes, &slopes).sqrt() - penalty
            } else {
                slopes
                    .iter()
                    .zip(&lasso.coefficients[block.start * outputs..])
                    .map(|(slope, weight)| (slope - penalty * weight / size).abs())
                    .fold(0.0, f64::max)
            };
            assert!(off < tolerance * lambda, "feature {feature} is off by {off} at {lambda}");
        }
    }
    assert!(lasso.is_active(0) && lasso.explained() > 0.3);
}

const SHAPE: Shape = Shape { rows: 200, numbers: 20, classes: 0, mixed: true };

#[test]
fn squared_loss_solutions_meet_the_kkt_conditions() {
    for seed in 0..4 {
        with_view(&random_table(seed, SHAPE), |mut view| {
            let (gram, Truth::Numbers(y)) =
                (Gram::of_all_rows(&mut view, Model::LeastSquares, 0.0).unwrap(), view.target.truth())
            else {
                unreachable!()
            };
            assert_optimal(Squared::new(&gram, &view.control), 1e-3, |scores| {
                vec![y.iter().zip(&scores[0]).map(|(y, score)| (y - score) / SHAPE.rows as f64).collect()]
            });
        });
    }
}

#[test]
fn logistic_solutions_meet_the_kkt_conditions() {
    for n_classes in [2, 4] {
        with_view(&random_table(1, Shape { classes: n_classes, ..SHAPE }), |mut view| {
            let (matrix, classes, sizes) =
                (Matrix::new(&mut view, None).unwrap(), view.target.class_of_rows(), view.target.class_sizes());
            let residuals = |scores: &[Vec<f64>]| {
                // The intercepts are fitted here, by plain gradient steps.
                let (mut intercepts, mut residuals) = (vec![0.0; scores.len()], Vec::new());
                for _ in 0..1000 {
                    let odds = |output: usize, row: usize| f64::exp(scores[output][row] + intercepts[output]);
                    let chance = |output, row| {
                        odds(output, row)
                            / (f64::from(n_classes == 2) + (0..scores.len()).map(|other| odds(other, row)).sum::<f64>())
                    };
                    let residual = |output: usize, row: usize| {
                        (f64::from(classes[row] as usize == output + usize::from(n_classes == 2)) - chance(output, row))
                            / f64::from(n_classes as u32 * sizes[classes[row] as usize])
                    };
                    residuals = (0..scores.len())
                        .map(|output| (0..classes.len()).map(|row| residual(output, row)).collect::<Vec<f64>>())
                        .collect();
                    intercepts
                        .iter_mut()
                        .zip(&residuals)
                        .for_each(|(intercept, residuals)| *intercept += 3.0 * residuals.iter().sum::<f64>());
                }
                residuals
            };
            let Form::Smooth(_, loss) = Problem::new(&mut view).unwrap().form else { unreachable!() };
            assert_optimal(Smooth::new(&matrix, &*loss), 0.03, residuals);
        });
    }
}
