//! Picks and scores from R praznik 11.0.0, and one-column statistics from SciPy 1.17.1.

use std::f64::consts::LN_2;

use crate::support::{Data, assert_close, assert_near, for_each, words};

/// A criterion, its picks, and their scores in nats.
type Path = (&'static str, &'static str, &'static str);

const AS_PRAZNIK: &str = "--binning width --bins 10 --estimator plugin";

const IRIS: [Path; 7] = [
    ("mi", "petal_width petal_length sepal_length sepal_width", "0.989368 0.936461 0.505931 0.305527"),
    ("cmim", "petal_width sepal_length petal_length sepal_width", "0.989368 0.050766 0.043696 0.024464"),
    ("jmi", "petal_width sepal_length petal_length sepal_width", "0.989368 1.040134 2.021127 2.812842"),
    ("jmim", "petal_width sepal_length petal_length sepal_width", "0.989368 1.040134 0.988064 0.831370"),
    ("disr", "petal_width petal_length sepal_length sepal_width", "0.989368 0.346002 0.590706 0.783227"),
    ("mrmr", "petal_width petal_length sepal_width sepal_length", "0.989368 -0.153686 -0.242268 -0.198697"),
    ("cmi", "petal_width sepal_length sepal_width", "0.989368 0.050766 0.043483"),
];

/// Picks are column positions from 1.
const WDBC: [Path; 7] = [
    (
        "mi",
        "23 28 8 21 24 3 1 7 4 27",
        "0.444996 0.444889 0.424760 0.422691 0.394632 0.380538 0.359182 0.347800 0.338099 0.317150",
    ),
    (
        "cmim",
        "23 28 22 30 2 8 18 27 7 29",
        "0.444996 0.094493 0.054652 0.042372 0.039434 0.039328 0.032029 0.031565 0.023101 0.021646",
    ),
    (
        "jmi",
        "23 28 22 8 21 7 24 3 27 1",
        "0.444996 0.539489 1.011597 1.508196 1.999082 2.386270 2.855191 3.265696 3.747868 4.142999",
    ),
    (
        "jmim",
        "23 28 22 8 21 3 7 24 1 27",
        "0.444996 0.539489 0.499648 0.484217 0.451592 0.429548 0.428283 0.411759 0.397129 0.383462",
    ),
    (
        "disr",
        "23 14 24 21 13 8 11 28 4 7",
        "0.444996 0.198682 0.389572 0.545944 0.676626 0.828961 0.959590 1.112360 1.251954 1.395999",
    ),
    (
        "mrmr",
        "23 22 28 11 29 8 17 24 27 14",
        "0.444996 -0.005142 0.089888 -0.000606 -0.014432 0.017134 -0.029023 0.015059 -0.007699 -0.018037",
    ),
    ("cmi", "23 28 2 10 25 11", "0.444996 0.094493 0.065420 0.029544 0.018554 0.007309"),
];

/// Picks are column positions from 1.
const MADELON: [Path; 7] = [
    (
        "mi",
        "339 242 476 129 106 65 337 473 443 454",
        "0.031275 0.031164 0.030083 0.023950 0.023721 0.022829 0.020651 0.017256 0.015797 0.009144",
    ),
    (
        "cmim",
        "339 242 129 65 473 454 379 494 337 106",
        "0.031275 0.031164 0.023950 0.019055 0.017256 0.009144 0.007544 0.006269 0.005871 0.005777",
    ),
    (
        "jmi",
        "339 476 106 242 473 129 65 443 454 49",
        "0.031275 0.106956 0.164161 0.227942 0.308109 0.365329 0.437705 0.497500 0.553693 0.583448",
    ),
    (
        "jmim",
        "339 476 106 454 473 65 49 434 452 242",
        "0.031275 0.106956 0.075770 0.059340 0.059115 0.049818 0.048690 0.039991 0.034586 0.034294",
    ),
    (
        "disr",
        "339 476 106 242 473 129 65 443 454 337",
        "0.031275 0.025826 0.040532 0.057587 0.073073 0.090049 0.105420 0.118759 0.130342 0.138617",
    ),
    (
        "mrmr",
        "339 229 277 91 424 379 496 344 33 65",
        "0.031275 -0.004847 -0.003627 -0.003364 -0.003171 -0.001978 -0.004182 -0.005149 -0.005389 -0.005371",
    ),
    ("cmi", "339 476 49 319 456 419 14", "0.031275 0.075681 0.147932 0.235830 0.154141 0.043621 0.004668"),
];

/// `ends_in_tie` says that the last pick of `cmi` is one of several equals.
fn check_paths(data: &Data, paths: [Path; 7], name_of: impl Fn(&str) -> String, ends_in_tie: bool) {
    for_each(paths, |&(criterion, picks, scores)| {
        let picks: Vec<String> = picks.split(' ').map(&name_of).collect();
        let result = data.select(&format!("forward -c {criterion} -k {} {AS_PRAZNIK}", picks.len()));
        let settled = picks.len() - usize::from(ends_in_tie && criterion == "cmi");
        assert_eq!(result.selected()[..settled], picks[..settled], "{result}");
        let got = result.scores();
        for (step, expected) in scores.split(' ').enumerate() {
            let in_nats = match criterion {
                "disr" if step > 0 => got[step],
                // fsel scores the subset, and praznik what the step gains.
                "cmi" if step > 0 => (got[step] - got[step - 1]) * LN_2,
                _ => got[step] * LN_2,
            };
            assert_close(in_nats, expected.parse().unwrap());
        }
    });
}

#[test]
fn information_criteria_match_praznik_on_iris() {
    let data = Data::known("iris.csv");
    check_paths(&data, IRIS, str::to_owned, false);
}

#[test]
fn information_criteria_match_praznik_on_wdbc() {
    let data = Data::known("wdbc.csv");
    let names = words(&data.text().lines().next().unwrap().replace(',', " "));
    check_paths(&data, WDBC, |position| names[position.parse::<usize>().unwrap() - 1].clone(), true);
}

#[test]
#[cfg_attr(not(shared_data), ignore = "needs ../shared/data")]
fn information_criteria_match_praznik_on_madelon() {
    let data = Data::public("tables/madelon.csv.gz");
    check_paths(&data, MADELON, |position| format!("V{position}"), true);
}

fn check_iris(line: &str, field: &str, expected: &[f64], tolerance: impl Fn(f64) -> f64) {
    let data = Data::known("iris.csv");
    let result = data.select(line);
    for (column, &expected) in ["sepal_length", "sepal_width", "petal_length", "petal_width"].iter().zip(expected) {
        assert_near(result.of_feature(column, field), expected, tolerance(expected));
    }
}

#[test]
fn anova_and_fisher_match_scipy_on_iris() {
    check_iris("rank -c anova", "score", &[119.264502, 49.160040, 1180.161182, 960.007147], |_| 1e-6);
    check_iris("rank -c fisher", "score", &[1.622646, 0.668844, 16.056615, 13.061322], |_| 1e-6);
}

#[test]
fn pearson_scores_by_size_and_keeps_the_sign_on_iris() {
    check_iris("rank -c pearson -t petal_width", "raw", &[0.817941, -0.366126, 0.962865], |_| 1e-6);
    check_iris("rank -c pearson -t petal_width", "score", &[0.817941, 0.366126, 0.962865], |_| 1e-6);
}

#[test]
fn chi_square_matches_scipy_on_iris() {
    let line = "rank -c chi2 --binning width --bins 10";
    check_iris(line, "score", &[130.936903, 76.881688, 250.782493, 270.960870], |_| 1e-6);
    check_iris(line, "df", &[18.0, 18.0, 16.0, 18.0], |_| 0.0);
    check_iris(line, "p_value", &[3.513498e-19, 2.992616e-09, 3.576416e-44, 4.338201e-47], |p| p * 1e-6);
}

#[test]
fn ks_compares_each_class_with_the_rest_on_iris() {
    let against_rest = [[0.83, 0.34, 0.64], [0.59, 0.45, 0.22], [1.0, 0.5, 0.92], [1.0, 0.5, 0.9]];
    check_iris("rank -c ks", "score", &against_rest.map(crate::support::mean), |_| 1e-9);
    check_iris("rank -c ks", "raw", &[0.83, 0.59, 1.0, 1.0], |_| 1e-9);
}

#[test]
fn ks_matches_scipy_on_each_pair_of_species() {
    let text = Data::known("iris.csv").text();
    let cases = [
        ("virginica", [0.78, 0.68, 1.0, 1.0]),
        ("versicolor", [0.92, 0.52, 1.0, 1.0]),
        ("setosa", [0.46, 0.26, 0.86, 0.88]),
    ];
    for (left_out, expected) in cases {
        let rows: Vec<&str> = text.lines().filter(|line| !line.ends_with(left_out)).collect();
        let result = Data::new(rows.join("\n")).select("rank -c ks");
        rows[0].split(',').zip(expected).for_each(|(column, expected)| assert_close(result.score(column), expected));
    }
}
