//! Holds every registered criterion's cursor to its definition, and the fast learners to slow ones.

use super::engine::linear::LinearFit;
use super::*;
use crate::control::Control;
use crate::prepare::bins::Binner;
use crate::prepare::encode::Matrix;
use crate::prepare::gram::Model;
use crate::prepare::{Dataset, View, Wanted};
use crate::settings::Settings;
use crate::stats::entropy::Estimator;
use crate::stats::metric::{Metric, Truth};
use crate::stats::random::seeded;
use crate::stats::{best_first, mean};
use crate::testing::{Shape, random_table, with_view};
use linfa_nn::distance::L2Dist;
use linfa_nn::{KdTree, NearestNeighbour};
use rand::RngExt;
use std::collections::HashMap;

const MIXED: Shape = Shape { rows: 150, numbers: 14, classes: 2, mixed: true };

fn assert_close(got: f64, expected: f64, context: &str) {
    // Single-precision coordinates and rank-one updates round differently from a fresh fit.
    assert!((got - expected).abs() <= 1e-6 * expected.abs().max(1.0), "{context}: {got} against {expected}");
}

#[test]
fn every_cursor_equals_its_value_from_scratch() {
    for (spec, classes) in CRITERIA
        .iter()
        .filter(|spec| spec.family != Family::External && spec.has_exact_cursor)
        .flat_map(|spec| [0, 2, 4].map(|classes| (spec, classes)))
    {
        if classes == 0 && spec.for_regression.is_some() {
            continue;
        }
        with_view(&random_table(classes as u64, Shape { classes, ..MIXED }), |mut view| {
            let criterion = spec.instantiate(&mut view, &Settings::default()).unwrap();
            let (mut random, mut set) = (seeded(6, classes as u64), Vec::new());
            let mut cursor = criterion.cursor(&set).unwrap();
            for adding in [true, true, true, true, true, false, false, true, false, false, false, false] {
                let all = 0..view.features.len();
                let moves: Vec<Move> = if adding {
                    all.filter(|id| !set.contains(id)).map(Move::Add).collect()
                } else {
                    set.iter().copied().map(Move::Remove).collect()
                };
                let context = format!("{} with {classes} classes at {set:?}", spec.name);
                let expected: Vec<f64> = moves.iter().map(|&step| criterion.value(&set, step).unwrap()).collect();
                let (lazy, best) = (cursor.probe(&moves, Need::Best).unwrap(), best_first(&expected)[0]);
                assert_close(lazy[best_first(&lazy)[0]], expected[best], &context);
                assert_close(lazy[best], expected[best], &context);
                if set.len() % 2 == 0 {
                    cursor
                        .probe(&moves, Need::All)
                        .unwrap()
                        .into_iter()
                        .zip(expected)
                        .for_each(|(got, expected)| assert_close(got, expected, &context));
                }
                // The awkward columns are the last ones.
                let step = moves[moves.len() - 1 - random.random_range(0..moves.len().min(6))];
                cursor.apply(step).unwrap();
                step.apply_to(&mut set);
            }
        });
    }
}

#[test]
fn pairwise_information_equals_entropies_counted_by_hand() {
    with_view(&random_table(7, Shape { rows: 400, classes: 3, ..MIXED }), |view| {
        let settings = Settings { estimator: Some(Estimator::Plugin), ..Settings::default() };
        let binner = Binner::new(&view.target, &settings);
        let mut codes = view.clone().reduce(|parts| Some(binner.codes(&parts).codes)).unwrap();
        codes.push(view.target.class_of_rows().into_iter().map(|class| class as u8).collect());
        let y = codes.len() - 1;
        let h = |columns: &[usize]| {
            let mut counts: HashMap<Vec<u8>, f64> = HashMap::new();
            (0..view.n_rows()).for_each(|row| {
                *counts.entry(columns.iter().map(|&column| codes[column][row]).collect()).or_default() +=
                    1.0 / view.n_rows() as f64
            });
            counts.values().map(|p| -p * p.log2()).sum::<f64>()
        };
        let [jmi, mrmr, disr, cmi] = ["jmi", "mrmr", "disr", "cmi"]
            .map(|name| find("criterion", name).unwrap().instantiate(&mut view.clone(), &settings).unwrap());
        for (x, w) in (0..y).flat_map(|x| (0..y).map(move |w| (x, w))).filter(|(x, w)| x != w) {
            let joint = h(&[x, w]) + h(&[y]) - h(&[x, w, y]);
            let expected = [joint, h(&[y]) - h(&[x, y]) - h(&[w]) + h(&[x, w]), joint / h(&[x, w, y]), joint];
            for (criterion, expected) in [&jmi, &mrmr, &disr, &cmi].into_iter().zip(expected) {
                assert_close(criterion.value(&[w], Move::Add(x)).unwrap(), expected, &format!("{x} beside {w}"));
            }
        }
    });
}

#[test]
fn noise_scores_near_zero_among_many_classes_also_beside_a_strong_column() {
    with_view(&random_table(8, Shape { rows: 500, numbers: 60, classes: 26, mixed: false }), |mut view| {
        let jmi = jmi::SPEC.instantiate(&mut view, &Settings::default()).unwrap();
        let alone = |id: Id| jmi.value(&[], Move::Add(id)).unwrap();
        assert!(mean((10..60).map(alone)).abs() < 0.01);
        assert!(mean((10..60).map(|id| jmi.value(&[0], Move::Add(id)).unwrap() - alone(0))).abs() < 0.01);
    });
}

#[test]
fn linear_wrappers_equal_a_refit_for_each_fold() {
    let cases = [
        (0, Model::LeastSquares, Metric::R2),
        (0, Model::LeastSquares, Metric::NegMae),
        (2, Model::Discriminant, Metric::Auc),
        (2, Model::LeastSquares, Metric::Auc),
        (4, Model::Discriminant, Metric::Auc),
        (4, Model::Discriminant, Metric::Accuracy),
        (4, Model::LeastSquares, Metric::F1),
    ];
    for ((classes, model, metric), rows) in cases.into_iter().flat_map(|case| [(case, 150), (case, 24)]) {
        with_view(&random_table(9, Shape { rows, classes, ..MIXED }), |mut view| {
            let fit = LinearFit::cross_validated(&mut view, model, metric).unwrap();
            for set in [vec![0], vec![2, 1, 5], (0..view.features.len()).collect()] {
                assert_close(
                    fit.subset(&set).unwrap(),
                    fit.by_refitting(&set).unwrap(),
                    &format!("{model:?} {metric:?} {rows} rows {set:?}"),
                );
            }
        });
    }
}

#[test]
fn knn_equals_leave_one_out_on_linfas_tree() {
    // The last size takes the criterion through its own tree, and the others through the kernels.
    for (rows, classes) in [(300, 2), (300, 0), (12_000, 0)] {
        let table = random_table(10, Shape { rows, numbers: 10, classes, mixed: false });
        let data = Dataset::new(&table, &Settings::default(), Wanted::Any).unwrap();
        let mut view = View::new(&data, &Control::default());
        let settings = Settings { metric: (classes > 0).then_some(Metric::Accuracy), ..Settings::default() };
        let (knn, matrix, truth) = (
            knn::SPEC.instantiate(&mut view, &settings).unwrap(),
            Matrix::new(&mut view, None).unwrap(),
            view.target.truth(),
        );
        for set in [vec![], vec![1], vec![3, 0, 2]].into_iter().take(if rows > 300 { 2 } else { 3 }) {
            let all = [set.as_slice(), &[4]].concat();
            let points =
                ndarray::Array2::from_shape_fn((rows, all.len()), |(row, axis)| matrix.columns[all[axis]][row]);
            let tree = KdTree::new().from_batch(&points, L2Dist).unwrap();
            let outcome = |row: usize| {
                let neighbours = tree
                    .k_nearest(points.row(row), 6)
                    .unwrap()
                    .into_iter()
                    .map(|near| near.1)
                    .filter(move |&other| other != row);
                match &truth {
                    Truth::Classes(classes) => {
                        f64::from(neighbours.filter(|&other| classes[other] == classes[row]).count() >= 3)
                    }
                    Truth::Numbers(y) => 1.0 - (y[row] - mean(neighbours.map(|other| y[other]))).powi(2),
                }
            };
            let expected = mean((0..rows).map(outcome));
            let moves: Vec<Move> = (4..10).chain(4..6).map(Move::Add).collect();
            for got in [knn.subset(&all).unwrap(), knn.cursor(&set).unwrap().probe(&moves, Need::All).unwrap()[0]] {
                // Among thousands of rows on a line, a few neighbours tie within single precision.
                assert!(
                    (got - expected).abs() < if rows > 300 { 2e-3 } else { 1e-9 },
                    "{rows} rows, {all:?}: {got} against {expected}"
                );
            }
        }
    }
}

#[test]
fn an_estimating_cursor_stays_near_its_value_from_scratch() {
    // Two routes to one subset grow different trees. On these rows the standard error of a score is about this.
    const TOLERANCE: f64 = 0.025;
    for spec in CRITERIA.iter().filter(|spec| !spec.has_exact_cursor) {
        for classes in [0, 2, 4] {
            with_view(&random_table(11, Shape { rows: 2000, classes, ..MIXED }), |mut view| {
                let criterion = spec.instantiate(&mut view, &Settings::default()).unwrap();
                let (mut cursor, mut set) = (criterion.cursor(&[]).unwrap(), Vec::new());
                for _ in 0..3 {
                    let moves: Vec<Move> =
                        (0..view.features.len()).filter(|id| !set.contains(id)).map(Move::Add).collect();
                    let expected = criterion.values(&set, &moves).unwrap();
                    let context = format!("{} with {classes} classes at {set:?}", spec.name);
                    for (got, expected) in cursor.probe(&moves, Need::All).unwrap().into_iter().zip(&expected) {
                        assert!((got - expected).abs() < TOLERANCE, "{context}: {got} against {expected}");
                    }
                    let lazy = cursor.probe(&moves, Need::Best).unwrap();
                    let chosen = best_first(&lazy)[0];
                    assert!(expected[best_first(&expected)[0]] - expected[chosen] < TOLERANCE, "{context}");
                    assert!((lazy[chosen] - expected[chosen]).abs() < TOLERANCE, "{context}");
                    cursor.apply(moves[chosen]).unwrap();
                    moves[chosen].apply_to(&mut set);
                }
            });
        }
    }
}
