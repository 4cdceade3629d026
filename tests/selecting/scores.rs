//! Scores on tables small enough to check by hand. The figures come from SciPy and scikit-learn.

use crate::generate::{Dice, Table, tiny, tiny_column};
use crate::support::{Data, assert_close, assert_near, criteria, for_each};

const PLAIN_MI: &str = "rank -c mi --estimator plugin";

fn labelled(table: Table) -> Data {
    table.listed("y", tiny_column("y")).save()
}

#[test]
fn one_column_statistics_match_scipy() {
    let data = tiny("x z b y").save();
    let cases = [
        ("anova", "x", 8.4),
        ("pearson", "x", 0.763763),
        ("ks", "x", 0.75),
        ("auc", "x", 0.9375),
        ("anova", "z", 0.054545),
        ("pearson", "z", 0.094916),
        ("info-gain", "b", 0.188722),
        ("chi2", "b", 2.0),
        // The ranks of 1..8 are the values, and the best cut gets one row in eight wrong.
        ("spearman", "x", 0.763763),
        ("stump", "x", 0.875),
        ("fisher", "x", 1.4),
    ];
    for_each(cases, |&(criterion, column, expected)| {
        assert_close(data.select(&format!("rank -c {criterion}")).score(column), expected);
    });
}

#[test]
fn constant_columns_are_excluded_under_every_criterion() {
    for rows in [3, 6, 7] {
        let data = Table::new()
            .with("sevens", vec![7; rows])
            .with("tenths", vec![0.1; rows])
            .with("gaps", (0..rows).map(|row| ["4", ""][row % 2]))
            .with("x", [1.5, 4.0, 2.0, 7.0, 0.5, 3.0, 3.5].into_iter().take(rows))
            .with("y", (0..rows).map(|row| row % 2))
            .save();
        for_each(criteria().into_iter().map(|criterion| (criterion, rows)), |(criterion, _)| {
            let result = data.select(&format!("rank -c {criterion}"));
            let mut selected = result.selected();
            selected.sort();
            assert_eq!(selected, ["gaps", "x"], "one value and gaps is no constant");
            assert!(["sevens", "tenths"].iter().all(|name| result.exclusion(name) == Some("constant")));
        });
    }
}

#[test]
fn a_perfect_column_comes_first_under_every_criterion() {
    let data = tiny("x w y").save();
    // `variance` does not look at the target.
    for_each(criteria().into_iter().filter(|name| name != "variance"), |criterion| {
        data.select(&format!("forward -c {criterion} -k 1")).selects("w");
    });
    assert_close(data.select(PLAIN_MI).score("w"), 1.0);
    assert_close(data.select("rank -c ks").score("w"), 1.0);
    assert_close(data.select("rank -c chi2").score("w"), 8.0);
    assert_eq!(data.select("rank -c anova").score("w"), 1e300);
}

#[test]
fn a_large_offset_costs_no_precision() {
    let data = tiny("x y").map("x", |cell| format!("100000000{cell}")).save();
    assert_close(data.select("rank -c anova").score("x"), 8.4);
    assert_close(data.select("rank -c pearson").score("x"), 0.763763);
}

#[test]
fn order_survives_p_values_that_underflow() {
    let flipped = |rows: usize| (0..4000).map(move |row| (row % 2) ^ usize::from(row < rows));
    let data = Table::new().with("a", flipped(400)).with("c", flipped(200)).with("y", flipped(0)).save();
    let result = data.select("rank -c chi2");
    for (column, statistic, log10_p) in [("c", 3240.0, -705.41), ("a", 2560.0, -557.70)] {
        assert_close(result.score(column), statistic);
        assert_near(result.of_feature(column, "log10_p"), log10_p, 0.006);
    }
    for_each(["chi2", "mi", "anova", "fisher", "pearson", "spearman", "ks", "auc"], |criterion| {
        let result = data.select(&format!("rank -c {criterion}"));
        assert!(result.selects_in_order("c a").of_feature("c", "log10_p") < result.of_feature("a", "log10_p"));
    });
}

#[test]
fn independent_columns_share_exactly_no_information() {
    let data = Table::new().with("a", (0..9).map(|row| row % 3)).with("y", (0..9).map(|row| row / 3)).save();
    for line in [PLAIN_MI, "rank -c info-gain"] {
        assert_eq!(data.select(&format!("{line} --task classification")).score("a").to_bits(), 0);
    }
}

#[test]
fn an_identifier_never_wins() {
    let data = labelled(Table::new().with("id", (1..=8).map(|row| format!("r{row}"))).listed("b", tiny_column("b")));
    for_each(criteria(), |criterion| {
        let result = data.select(&format!("rank -c {criterion}"));
        assert_eq!(result.selects("b").exclusion("id"), Some("identifier"));
    });
}

#[test]
fn the_spelling_of_numbers_and_labels_changes_no_score() {
    let plain = tiny("x z b y").save();
    let respelled = [["0", "1"], ["no", "yes"], ["false", "true"], ["0.0", "1.0"]].map(|labels| {
        let table = tiny("x z b y").map("y", |cell| labels[usize::from(cell == "1")].into());
        ["x", "z", "b"].iter().fold(table, |table, name| table.map(name, |cell| format!("{cell}.0"))).save()
    });
    for_each(criteria(), |criterion| {
        let line = format!("rank -c {criterion}");
        let expected = plain.select(&line);
        respelled.iter().for_each(|data| assert_eq!(data.select(&line).steps(), expected.steps()));
    });
}

#[test]
fn chi_square_counts_codes_and_does_not_sum_them() {
    for_each(["1,1,3,3,2,2,2,2", "-1,-1,1,1,0,0,0,0"], |cells| {
        let result = labelled(Table::new().listed("k", cells)).select("rank -c chi2");
        for (field, expected) in [("score", 8.0), ("df", 2.0), ("p_value", 0.018316)] {
            assert_close(result.of_feature("k", field), expected);
        }
    });
}

#[test]
fn a_strong_negative_correlation_beats_a_weak_positive_one() {
    let result = tiny("z x y").map("x", |cell| format!("-{cell}")).save().select("rank -c pearson -k 1");
    assert_close(result.selects("x").of_feature("x", "raw"), -0.763763);
}

#[test]
fn a_fractional_target_means_regression_which_ks_refuses() {
    let data = tiny("x z").listed("y", "1.1,2.3,2.9,5.2,3.8,6.1,7.4,7.9").save();
    let result = data.select("rank -c pearson");
    assert_eq!(result["task"], "regression");
    assert_close(result.score("x"), 0.996354);
    assert_close(result.score("z"), 0.295271);
    data.run("rank -c ks").exits(2).says("class").says("spearman");
}

#[test]
fn a_gap_in_one_column_takes_no_row_from_another() {
    let result = labelled(tiny("x").listed("z", ",1,4,3,3,1,2,5")).select("rank -c anova");
    assert_close(result.score("x"), 8.4);
    assert_close(result.score("z"), 0.004437);
}

#[test]
fn nan_is_missing_and_not_large() {
    assert_close(labelled(Table::new().listed("a", "1,2,3,NaN,4,5,6,7")).select("rank -c ks").score("a"), 1.0);
}

#[test]
fn relieff_rewards_the_class_and_punishes_its_opposite_at_any_scale() {
    for_each(["a,c,y\n0,0,0\n0,1,0\n1,0,1\n1,1,1\n", "a,c,y\n0,0,0\n0,1000,0\n1000,0,1000\n1000,1000,1000\n"], |csv| {
        let result = Data::new(csv).select("rank -c relieff --neighbors 1");
        assert_close(result.score("a"), 1.0);
        assert_close(result.score("c"), -1.0);
    });
}

#[test]
fn a_copy_of_the_class_gains_its_whole_entropy() {
    let class = || (0..12).map(|row| if row < 3 { "rare" } else { "common" });
    assert_close(
        Table::new().with("a", class()).with("y", class()).save().select("rank -c info-gain").score("a"),
        0.811278,
    );
}

#[test]
fn information_gain_matches_the_textbook_split() {
    let data = Data::new("age,tested,buy\nrecent,yes,yes\nrecent,yes,yes\nrecent,no,no\nold,no,no\n");
    let result = data.select("rank -c info-gain");
    assert_close(result.score("tested"), 1.0);
    assert_close(result.score("age"), 0.311278);
}

#[test]
fn chi_square_gives_its_degrees_of_freedom_and_critical_value() {
    let counts = [("m,cat\n", 207), ("m,dog\n", 282), ("f,cat\n", 231), ("f,dog\n", 242)];
    let data = Data::new(format!("gender,pet\n{}", counts.map(|(row, count)| row.repeat(count)).concat()));
    let result = data.select("rank -c chi2");
    for (field, expected) in [("score", 4.1035), ("df", 1.0), ("p_value", 0.0428), ("critical", 3.8415)] {
        assert_near(result.of_feature("gender", field), expected, 1e-4);
    }
    data.select("rank -c chi2 --alpha 0.05").selects("gender");
    assert_near(data.select("rank -c chi2 --alpha 0.01").selects("").of_feature("gender", "critical"), 6.6349, 1e-4);
}

#[test]
fn a_mostly_missing_column_does_not_outrank_a_full_one_by_luck() {
    let mut dice = Dice::new(1);
    let y: Vec<usize> = (0..400).map(|row| row % 2).collect();
    // Its four values happen to separate the classes.
    let lucky = (0..400).map(|row| *["0.1", "5.2", "0.3", "5.1"].get(row).unwrap_or(&""));
    let data = Table::new().with("lucky", lucky).with("full", dice.shifted(&y, 0.8)).with("y", y).save();
    for_each(["mi", "chi2", "pearson", "spearman", "ks", "fisher", "anova", "auc", "stump"], |criterion| {
        data.select(&format!("rank -c {criterion} -k 1")).selects("full");
    });
}

#[test]
fn tied_columns_are_picked_from_the_left() {
    let data = labelled(Table::new().listed("q", tiny_column("x")).listed("a", "11,12,13,15,14,16,17,18"));
    for_each(criteria(), |criterion| {
        data.select(&format!("forward -c {criterion} -k 1")).selects("q");
    });
}
