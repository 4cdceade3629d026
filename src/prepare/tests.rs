use super::bins::{Bins, Levels};
use super::encode::Encoder;
use super::folds::Folds;
use super::variable::Variable;
use crate::testing::{Shape, random_table, with_view};

#[test]
fn encoders_apply_what_they_learnt_to_other_rows() {
    let bins = Bins::quantiles(&[1.0, 2.0, 3.0, 4.0], std::slice::from_ref(&(0..4)), None, 2, 2);
    assert_eq!(bins.apply(&[-9.0, 2.0, 3.0, f64::NAN]).codes, [0, 0, 1, 2]);
    assert_eq!(Levels::fit(&[2.0, 2.0, 0.0], 3, 9, 1).apply(&[0.0, 1.0, 2.0]).codes, [1, 2, 0]);
    // The mean is 2 and the deviation 1. The last value lies beyond the fitted range.
    let numbers = Variable { values: vec![1.0, 3.0, f64::NAN, 2.5, 99.0], levels: 0 };
    let stored = serde_json::to_string(&Encoder::fit(&numbers, 2)).unwrap();
    let encoder: Encoder = serde_json::from_str(&stored).unwrap();
    assert_eq!(encoder.columns(numbers.values), [[-1.0, 1.0, 0.0, 0.5, 1.0]]);
}

#[test]
fn a_sample_weighs_as_much_as_its_table_and_its_folds_part_it() {
    with_view(&random_table(1, Shape { rows: 900, numbers: 4, classes: 4, mixed: false }), |view| {
        let sample = view.sample(400).unwrap();
        for (all, some) in view.target.classes.iter().zip(&sample.target.classes) {
            let weight: f64 = some.clone().map(|row| sample.rows.weight(row)).sum();
            assert!((weight - all.len() as f64).abs() < 1e-9);
        }
        let mut rows = Folds::new(&sample, 0).unwrap().fold(2).rows();
        rows.sort_unstable();
        assert!(sample.n_rows() <= 400 && rows.into_iter().eq(0..sample.n_rows() as u32));
    });
}
