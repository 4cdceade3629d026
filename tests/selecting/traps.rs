//! Ordinary tables with a known answer, on which a selector's defaults are apt to go wrong.

use crate::generate::{Dice, Table};
use crate::support::{Outcome, assert_near, for_each};

/// Both default commands must find the `true_columns` and at most one other, and the result is that of `forward`.
fn check(table: Table, true_columns: &str) -> Outcome {
    let data = table.save();
    let [result, _] = ["forward", "auto"].map(|command| {
        let result = data.select(command);
        let n_true = true_columns.split(' ').count();
        assert!(true_columns.split(' ').all(|name| result.has(name)), "{result}");
        assert!(result.selected().len() <= n_true + 1, "{result}");
        result
    });
    result
}

fn per_row<T>(rows: usize, cell: impl FnMut(usize) -> T) -> Vec<T> {
    (0..rows).map(cell).collect()
}

fn coin(dice: &mut Dice, log_odds: f64) -> &'static str {
    if dice.chance(1.0 / (1.0 + (-log_odds).exp())) { "yes" } else { "no" }
}

#[test]
fn a_curved_effect_is_found_and_scored() {
    let mut dice = Dice::new(1);
    let (dose, age) = (per_row(700, |_| 4.0 * dice.uniform() - 2.0), dice.normals(700));
    let y = per_row(700, |row| 2.0 * dose[row].powi(2) + age[row] + 0.5 * dice.normal());
    let result =
        check(Table::new().with("dose", dose).with("age", age).noise(&mut dice, 700, 6).with("y", y), "dose age");
    // The variances are 5.69, 1 and 0.25, so the true model explains 0.964.
    assert_near(result.validation("held_out"), 0.94, 0.03);
    assert_eq!(result["validation"]["model"], "boost");
}

#[test]
fn a_gap_that_means_something_is_found() {
    let mut dice = Dice::new(2);
    let (size, has_garage) = (dice.normals(500), dice.bits(500));
    let garage =
        per_row(500, |row| if has_garage[row] == 1 { (10.0 + dice.uniform()).to_string() } else { String::new() });
    let y = per_row(500, |row| size[row] + 3.0 * has_garage[row] as f64 + 0.5 * dice.normal());
    check(Table::new().with("size", size).with("garage", garage).noise(&mut dice, 500, 4).with("y", y), "size garage");
}

#[test]
fn a_ticked_box_is_a_feature() {
    let mut dice = Dice::new(3);
    let ticked = dice.bits(800);
    let y = per_row(800, |row| coin(&mut dice, 3.0 * ticked[row] as f64 - 1.5));
    let table = Table::new().with("member", ticked.iter().map(|&ticked| ["", "Y"][ticked]));
    check(table.noise(&mut dice, 800, 4).with("y", y), "member");
}

#[test]
fn a_column_is_not_lost_to_its_odd_cells() {
    type Spell = fn(f64, bool) -> String;
    let spellings: [(&str, Spell); 3] = [
        ("sentinel", |value, is_odd| if is_odd { "9999".into() } else { value.to_string() }),
        ("limit", |value, _| if value < 19.0 { "<19".into() } else { value.to_string() }),
        ("stata", |value, is_odd| if is_odd { ".c".into() } else { value.to_string() }),
    ];
    for_each(0..spellings.len(), |&index| {
        let mut dice = Dice::new(4);
        let (level, other) = (dice.normals(500), dice.normals(500));
        let y = per_row(500, |row| 2.0 * level[row] + other[row] + 0.4 * dice.normal());
        let cells = per_row(500, |row| spellings[index].1(20.0 + level[row], row % 40 == 7));
        let table = Table::new().with("level", cells).with("other", other).noise(&mut dice, 500, 4).with("y", y);
        assert!(check(table, "level other").validation("held_out") > 0.85, "{}", spellings[index].0);
    });
}

#[test]
fn hundreds_of_labels_and_numeric_codes_work_as_labels() {
    for_each([(400, "shop"), (60, "")], |&(n_labels, prefix)| {
        let mut dice = Dice::new(5);
        let (effects, shop, price) =
            (dice.normals(n_labels), per_row(4000, |_| dice.below(n_labels)), dice.normals(4000));
        let y = per_row(4000, |row| 2.0 * effects[shop[row]] + 0.7 * price[row] + 0.5 * dice.normal());
        let decoy = per_row(4000, |_| format!("d{}", dice.below(500)));
        let table = Table::new().with("shop", shop.iter().map(|shop| format!("{prefix}{}", 100 + 7 * shop)));
        let table = table.with("decoy", decoy).with("price", price).noise(&mut dice, 4000, 3).with("y", y);
        let result = check(table, "shop price");
        assert!(result.validation("held_out") > 0.85 && !result.has("decoy"), "{result}");
    });
}

#[test]
fn a_pair_that_matters_only_together_is_found() {
    let mut dice = Dice::new(6);
    let bits = per_row(16, |_| dice.bits(900));
    let y = per_row(900, |row| bits[3][row] ^ bits[11][row] ^ usize::from(dice.chance(0.1)));
    let table = bits.iter().enumerate().fold(Table::new(), |table, (at, bits)| table.with(&format!("b{at}"), bits));
    check(table.with("y", y), "b3 b11");
}

#[test]
fn weak_columns_of_a_tall_table_are_kept() {
    let (mut dice, weights) = (Dice::new(7), [0.7, 0.25, 0.25, 0.25]);
    let x = per_row(4, |_| dice.normals(40_000));
    let y = per_row(40_000, |row| coin(&mut dice, (0..4).map(|at| weights[at] * x[at][row]).sum::<f64>() - 1.5));
    let table = x.iter().enumerate().fold(Table::new(), |table, (at, x)| table.with(&format!("s{at}"), x));
    check(table.noise(&mut dice, 40_000, 6).with("y", y), "s0 s1 s2 s3");
}

#[test]
fn ratings_are_numbers_and_codes_are_classes() {
    let mut dice = Dice::new(8);
    let x = per_row(3, |_| dice.normals(900));
    let rating = per_row(900, |row| {
        (4.0 + 0.7 * (x[0][row] + x[1][row] + x[2][row]) + 0.6 * dice.normal()).round().clamp(1.0, 7.0)
    });
    let table = x
        .iter()
        .enumerate()
        .fold(Table::new(), |table, (at, x)| table.with(&format!("s{at}"), x))
        .noise(&mut dice, 900, 4);
    assert_eq!(check(table.clone().with("y", &rating), "s0 s1 s2")["task"], "regression");
    // A criterion for classes still gets them.
    assert_eq!(table.clone().with("y", &rating).save().select("rank -c auc")["task"], "classification");
    let codes = rating.iter().map(|&rating| [0, 5, 1, 7, 2, 6, 3, 4][rating as usize]);
    assert_eq!(table.with("y", codes).save().select("rank")["task"], "classification");
}

#[test]
fn identical_rows_and_a_lone_class_do_not_decide_the_size() {
    let mut dice = Dice::new(9);
    let x = per_row(3, |_| dice.normals(1500));
    let mut y = per_row(1500, |row| coin(&mut dice, 1.2 * x[0][row] + 0.8 * x[1][row] + 0.7 * x[2][row]));
    y[700] = "yse";
    let blanked = |values: &[f64]| per_row(1500, |row| if row % 8 == 0 { 1.0 } else { values[row] });
    let table = x.iter().enumerate().fold(Table::new(), |table, (at, x)| table.with(&format!("s{at}"), blanked(x)));
    check(table.with("n0", blanked(&dice.normals(1500))).with("y", y), "s0 s1 s2");
}

#[test]
fn a_cell_that_is_filled_in_after_the_outcome_is_a_leak() {
    let mut dice = Dice::new(10);
    let y = dice.bits(500);
    let refund =
        per_row(500, |row| if dice.chance([0.03, 0.93][y[row]]) { dice.uniform().to_string() } else { String::new() });
    let result = Table::new().noise(&mut dice, 500, 3).with("refund", refund).with("y", y).save().select("forward");
    assert!(result.warning("leak").is_some_and(|text| text.contains("whether `refund` is filled in")), "{result}");
}

/// Daily random walks, one of which is the target, with `weight` times the column `cause` added.
fn walks(seed: u64, weight: f64) -> Table {
    let mut dice = Dice::new(seed);
    let walk = |dice: &mut Dice| {
        let mut level = 0.0;
        per_row(336, |_| {
            level += dice.normal();
            level
        })
    };
    let days = per_row(336, |day| format!("2031-{:02}-{:02}", 1 + day / 28, 1 + day % 28));
    let (cause, drift) = (dice.normals(336), walk(&mut dice));
    let y = per_row(336, |row| drift[row] + weight * cause[row]);
    let table = (0..6).fold(Table::new().with("day", days), |table, at| table.with(&format!("w{at}"), walk(&mut dice)));
    table.with("cause", cause).with("y", y)
}

#[test]
fn folds_follow_a_date_along_which_the_target_drifts() {
    let results = per_row(10, |seed| walks(seed as u64, 0.0).save().select("forward"));
    assert!(results.iter().all(|result| result.warning("drift").is_some_and(|text| text.contains("`day`"))));
    assert!(results.iter().filter(|result| result.selected().is_empty()).count() >= 8);
    assert!(results.iter().all(|result| result.warning("calendar").is_none()));
    assert!(walks(0, 8.0).save().select("forward").has("cause"));
    assert_eq!(walks(0, 0.0).save().select("forward --exclude day").warning("drift"), None);
}
