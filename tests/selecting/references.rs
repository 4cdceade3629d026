//! Weights, counts, survival and covariates against statsmodels, scikit-learn and scikit-survival.
//!
//! `fixtures/references.py` prints every expected figure. fsel fits these models in single precision.

use crate::common::fixture;
use crate::support::{Data, Outcome, assert_close, assert_near, number};

const COUNT: &str = "--target visits --exposure years_insured";
const SURVIVAL: &str = "--target months --event died";

/// The table, with the two columns that the script adds.
fn patients() -> Data {
    let text = std::fs::read_to_string(fixture("patients.csv")).unwrap();
    let mut lines = text.lines();
    let header = format!("{},cost,copies\n", lines.next().unwrap());
    let extended = |line: &str| {
        let cells: Vec<&str> = line.split(',').collect();
        let cost = if cells[10].parse::<u32>().unwrap() > 2 { cells[11] } else { "0" };
        format!("{line},{cost},{}\n", (100.0 * cells[8].parse::<f64>().unwrap()).round())
    };
    Data::new(header + &lines.map(extended).collect::<String>())
}

#[track_caller]
fn assert_within_a_thousandth(got: f64, expected: f64) {
    assert_near(got, expected, 1e-3 * expected);
}

/// The score of a linear model of age on the last 50 rows. Age orders them as the model does.
fn on_last_rows(options: &str) -> Outcome {
    let data = patients();
    let text = data.text();
    let lines: Vec<&str> = text.lines().collect();
    data.dir.write("test.csv", [&lines[..1], &lines[lines.len() - 50..]].concat().join("\n"));
    data.select(&format!("forward -k 1 --only age --model linear --test test.csv {options}"))
}

#[test]
fn weighted_scores_are_those_of_statsmodels_and_scikit_learn() {
    let (data, weighted) = (patients(), "--target pressure --weight sampling_weight");
    assert_close(data.select(&format!("rank -c pearson {weighted}")).score("marker"), 0.409_189_46);
    let fit = data.select(&format!("forward -c r2 -k 4 --only age,marker,smoker,clinic {weighted}"));
    assert_close(fit.scores()[3], 0.530_002_62);
    let counted = data.select("rank -c info-gain --target has_asthma --weight copies");
    assert_close(counted.score("smoker"), 0.187_232_47);
    let tested = on_last_rows("--target has_diabetes --weight sampling_weight --metric auc");
    assert_close(number(&tested["validation"]["test"]["score"]), 0.650_912_22);
}

#[test]
fn poisson_and_tweedie_fits_are_those_of_statsmodels() {
    let data = patients();
    let explained =
        |target: &str| data.select(&format!("forward -c r2 -k 3 --only age,marker,smoker {target}")).scores()[2];
    assert_within_a_thousandth(explained(COUNT), 0.391_665);
    assert_within_a_thousandth(explained("--target cost --exposure years_insured"), 0.152_279);
    assert_within_a_thousandth(data.select(&format!("rank -c anova {COUNT}")).of_feature("marker", "raw"), 149.352_7);
}

#[test]
fn cox_scores_are_those_of_statsmodels() {
    let data = patients();
    assert_within_a_thousandth(data.select(&format!("rank -c anova {SURVIVAL}")).score("marker"), 57.517_24);
    assert_within_a_thousandth(
        data.select(&format!("rank -c anova --adjust age {SURVIVAL}")).score("marker"),
        95.502_24,
    );
    let fit = data.select(&format!("forward -c r2 -k 2 --only age,marker {SURVIVAL}"));
    assert_within_a_thousandth(fit.scores()[1], 0.093_452_4);
}

#[test]
fn the_c_index_and_the_cox_lasso_are_those_of_scikit_survival() {
    assert_close(number(&on_last_rows(SURVIVAL)["validation"]["test"]["score"]), 0.747_282_61);
    let path = patients().select(&format!("lasso -k 3 --only age,grip,hearing,marker,shoe_size {SURVIVAL}"));
    path.selects_in_order("age grip marker");
    // The path is followed in strides of at most a tenth.
    assert!((0.9..=1.0).contains(&(path.of_feature("age", "raw") / 0.342_785)), "{path}");
}

#[test]
fn adjusted_tests_are_the_partial_f_test_and_the_score_test() {
    let data = patients();
    let numbers = data.select("rank -c anova --target pressure --adjust age,sex");
    assert_within_a_thousandth(numbers.score("marker"), 264.524_8);
    assert_within_a_thousandth(-numbers.of_feature("marker", "log10_p"), -1.436_708e-51f64.log10());
    assert_within_a_thousandth(numbers.of_feature("grip", "p_value"), 0.752_864);
    assert_within_a_thousandth(
        data.select("rank -c anova --target has_diabetes --adjust age,sex").score("marker"),
        39.924_19,
    );
}
