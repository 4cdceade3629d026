//! What a fit promises to whoever predicts with it.

use super::Booster;
use crate::prepare::View;
use crate::stats::metric::Truth;
use crate::target::loss::{Loss, loss_for, repeat_for_rows};
use crate::testing::{Shape, random_table, with_view};

const SHAPE: Shape = Shape { rows: 3000, numbers: 14, classes: 0, mixed: true };

/// The training rows, and every third row to test on.
fn thirds(view: &View) -> (Vec<u32>, Vec<u32>) {
    (0..view.n_rows() as u32).partition(|row| row % 3 > 0)
}

fn unweighted(view: &View) -> Box<dyn Loss> {
    loss_for(&view.target.truth(), view.target.n_classes(), vec![1.0; view.n_rows()])
}

fn explained(loss: &dyn Loss, scores: &[f32]) -> f32 {
    let total = |scores: &[f32]| loss.of_rows(scores).iter().sum::<f32>();
    1.0 - total(scores) / total(&repeat_for_rows(&loss.constant(), loss.n_rows()))
}

#[test]
fn each_size_explains_about_its_share_of_the_variance() {
    // The target is 6 a + 2 b + c + noise, all four uniform, so their variances are as 36, 4, 1 and 1.
    with_view(&random_table(1, SHAPE), |mut view| {
        let ((training, test), loss) = (thirds(&view), unweighted(&view));
        let booster = Booster::new(&mut view, &*loss).unwrap();
        let mut fit = booster.fit(&training, &test);
        for (set, share) in [(&[0][..], 36.0 / 42.0), (&[0, 1], 40.0 / 42.0), (&[0, 1, 2], 41.0 / 42.0), (&[5], 0.0)] {
            fit.move_to(set).unwrap();
            let got = explained(&*loss.take(&test), &fit.test_scores());
            // About three standard errors of the first figure on 1,000 rows.
            assert!((got - share).abs() < 0.02, "{set:?}: {got}");
        }
    });
}

#[test]
fn a_continued_fit_keeps_up_with_a_fresh_one_and_noise_seldom_moves_it() {
    let mut n_moved = 0;
    for classes in [0, 2, 9] {
        with_view(&random_table(2, Shape { classes, ..SHAPE }), |mut view| {
            let ((training, test), loss) = (thirds(&view), unweighted(&view));
            let booster = Booster::new(&mut view, &*loss).unwrap();
            let mut fit = booster.fit(&training, &test);
            for size in 1..=14 {
                let before = fit.test_scores();
                fit.move_to(&(0..size).collect::<Vec<_>>()).unwrap();
                n_moved += usize::from(size > 3 && fit.test_scores() != before);
            }
            let [continued, fresh] =
                [&fit, &fit.refitted(fit.set()).unwrap()].map(|fit| explained(&*loss.take(&test), &fit.test_scores()));
            // From one draw of the table to the next, either leads by up to 0.03.
            assert!(continued > fresh - 0.04, "{classes} classes: {continued} against {fresh}");
        });
    }
    // Noise passes one standard error one time in six: 5.5 times in 33, give or take 2.1.
    assert!(n_moved <= 9, "{n_moved} of 33");
}

#[test]
fn the_test_rows_targets_change_no_score() {
    with_view(&random_table(3, SHAPE), |view| {
        let (training, test) = thirds(&view);
        let Truth::Numbers(values) = view.target.truth() else { unreachable!() };
        let [straight, turned] = [1.0, -1.0].map(|sign| {
            let mut values = values.clone();
            test.iter().for_each(|&row| values[row as usize] *= sign);
            let loss = loss_for(&Truth::Numbers(values), 0, vec![1.0; view.n_rows()]);
            let booster = Booster::new(&mut view.clone(), &*loss).unwrap();
            let all: Vec<usize> = (0..booster.n_features()).collect();
            booster.fit(&training, &test).refitted(&all).unwrap().test_scores()
        });
        assert_eq!(straight, turned);
    });
}

#[test]
fn tripling_a_class_weight_triples_its_odds() {
    with_view(&random_table(4, Shape { classes: 2, ..SHAPE }), |view| {
        let (training, test) = thirds(&view);
        let [plain, tripled] = [[1.0, 1.0], [0.5, 1.5]].map(|by_class| {
            let weights = view.target.class_of_rows().iter().map(|&class| by_class[class as usize]).collect();
            let booster = Booster::new(&mut view.clone(), &*loss_for(&view.target.truth(), 2, weights)).unwrap();
            let scores = booster.fit(&training, &test).refitted(&[1]).unwrap().test_scores();
            scores.iter().sum::<f32>() / scores.len() as f32
        });
        assert!((tripled - plain - 3f32.ln()).abs() < 0.05, "{plain} and {tripled}");
    });
}

#[test]
fn a_wide_set_is_screened_down_to_the_columns_that_matter() {
    with_view(&random_table(5, Shape { rows: 900, numbers: 600, ..SHAPE }), |mut view| {
        view.features.reverse();
        let ((training, test), loss) = (thirds(&view), unweighted(&view));
        let booster = Booster::new(&mut view, &*loss).unwrap();
        let fit = booster.fit(&training, &test).refitted(&(0..booster.n_features()).collect::<Vec<_>>()).unwrap();
        let got = explained(&*loss.take(&test), &fit.test_scores());
        assert!(got > 36.0 / 42.0, "{got} is no more than the strongest column explains alone");
    });
}
