//! The options of the judge, and what keeps its answer still.

use crate::generate::{Dice, Table, linear, planted};
use crate::support::{Outcome, assert_near, for_each, mean, number};

#[test]
fn d2_is_the_share_of_the_log_loss_that_is_saved() {
    // Two normal classes two deviations apart share 0.486 bits with the column, of the one bit that they hold.
    let data = planted(0, 4000, &[2.0], 2).save();
    let result = data.select("forward --metric d2");
    assert_near(result.validation("held_out"), 0.486, 0.03);
    assert_near(result.validation("held_out"), result.validation("d2"), 1e-6);
    assert_near(result.validation("baseline"), 0.0, 1e-9);
    assert_near(data.select("forward -c knn").validation("d2"), 0.486, 0.03);
}

#[test]
fn the_named_model_judges_alone() {
    let mut dice = Dice::new(1);
    let x = dice.normals(600);
    let y = dice.blur(&x.iter().map(|x| x.abs()).collect::<Vec<_>>(), 0.1);
    let data = Table::new().with("x", x).noise(&mut dice, 600, 2).with("y", y).save();
    for_each([("boost", 0.96), ("knn", 0.96), ("linear", 0.0)], |&(model, expected)| {
        let result = data.select(&format!("forward -c mi -k 1 --validate --model {model}"));
        assert_eq!(result["validation"]["model"], model);
        assert_near(result.validation("held_out"), expected, 0.05);
    });
    data.run("forward --model svm").exits(2).says("linear");
}

#[test]
fn share_keeps_that_much_of_the_best() {
    // The columns explain 16, 4 and 1 parts of 21.
    let data = linear(2, 3000, &[4.0, 2.0, 1.0], 3).save();
    for_each([("0.7", "s0"), ("0.9", "s0 s1"), ("0.98", "s0 s1 s2")], |&(share, expected)| {
        assert_eq!(data.select(&format!("forward --stop share:{share}")).selects(expected)["stop"]["reason"], "share");
    });
    data.run("forward --stop share:1.5").exits(2);
}

#[test]
fn a_test_table_is_scored_and_changes_no_choice() {
    let data = planted(3, 1000, &[2.0, 2.0], 3).save();
    data.dir.write("same.csv", planted(4, 3000, &[2.0, 2.0], 3).to_string());
    data.dir.write("changed.csv", planted(4, 3000, &[0.0, 0.0], 3).to_string());
    data.dir.write("short.csv", planted(4, 100, &[2.0], 3).to_string());
    for_each([("same", 0.921), ("changed", 0.5)], |&(name, expected)| {
        let result = data.select(&format!("forward --test {name}.csv"));
        let test = &result.selects("s0 s1")["validation"]["test"];
        assert_near(number(&test["score"]), expected, 0.025);
        assert_eq!(test["rows"], 3000);
    });
    data.run("forward --test short.csv").exits(1).says("`s1`");
    data.run("forward --test same.csv -o same.csv").exits(2);
}

#[test]
fn the_path_goes_on_while_it_gains() {
    let result = linear(5, 2500, &[1.0; 70], 30).save().select("forward -c linear --model linear");
    assert!(result.selected().iter().filter(|name| name.starts_with('s')).count() >= 68, "{result}");
    assert!(result.selected().len() <= 73, "{result}");
}

#[test]
fn the_baseline_of_a_trend_knows_only_the_past() {
    // Sixths of a straight line. The mean of the earlier ones misses period i by (i + 1) / 2 of a period, so the
    // squared errors sum to 22.5 + 5/12, against 11.25 + 5/12 about the overall mean.
    let mut dice = Dice::new(6);
    let data =
        Table::new().with("t", 0..600).noise(&mut dice, 600, 2).with("y", (0..600).map(|t| t as f64 + 0.5)).save();
    let result = data.select("forward --time t");
    assert_near(result.validation("baseline"), 1.0 - (22.5 + 5.0 / 12.0) / (11.25 + 5.0 / 12.0), 0.01);
    result.selects("");
}

fn graded(seed: u64, rows: usize) -> Table {
    linear(seed, rows, &[1.0, 0.8, 0.6, 0.5, 0.4, 0.3, 0.25, 0.2], 8)
}

#[test]
fn a_few_more_rows_change_little() {
    let table = graded(7, 3150);
    let nights: Vec<Vec<String>> = (0..6)
        .map(|night| table.rows(&Vec::from_iter(0..3000 + 30 * night)).save().select("forward").selected())
        .collect();
    let overlap = |pair: &[Vec<String>]| {
        let shared = pair[0].iter().filter(|name| pair[1].contains(name)).count();
        shared as f64 / (pair[0].len() + pair[1].len() - shared) as f64
    };
    assert!(mean(nights.windows(2).map(overlap)) >= 0.9, "{nights:?}");
}

#[test]
fn the_order_of_the_columns_changes_nothing() {
    let table = graded(8, 800);
    let names = (0..8).flat_map(|at| [format!("s{}", 7 - at), format!("n{at}")]).chain(["y".to_owned()]);
    let reordered = names.fold(Table::new(), |reordered, name| reordered.with(&name, table.numbers(&name)));
    for_each(["forward", "forward -c cmim"], |line| {
        let [before, after] = [&table, &reordered].map(|table| table.save().select(line));
        assert_eq!(before.selected(), after.selected());
        assert_near(before.validation("held_out"), after.validation("held_out"), 1e-6);
    });
}

#[test]
fn auto_resamples_its_whole_contest() {
    // On so few rows another method wins in many sub-samples, so the winner alone would recur otherwise.
    let data = planted(9, 100, &[1.0, 0.8, 0.8, 0.6], 20).save();
    let whole = data.select("auto -k 3 --bootstrap 8");
    let winner = whole["league"][0]["command"].as_str().unwrap().replacen("fsel", "\"$FSEL\"", 1);
    let alone = Outcome::of(&data.dir.shell(&winner));
    assert!(whole.selected() == alone.selected() && alone["stability"]["replicates"] == 8, "{alone}");
    assert_ne!(whole["stability"]["frequency"], alone["stability"]["frequency"]);
}
