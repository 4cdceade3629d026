//! The verdicts of `explain`, on tables whose structure is known.

use serde_json::{Value, json};

use crate::common::{fixture, strings};
use crate::generate::{Dice, TARGETS, Table, linear, mixed, planted};
use crate::support::{Data, Outcome, assert_near, assert_nine_in_ten, for_each, number};

/// Selects with `line`, and explains the result on the same table.
#[track_caller]
pub fn explained(data: &Data, line: &str) -> Outcome {
    data.dir.write("pick.json", &data.run(line).succeeds().stdout);
    data.select("explain pick.json")
}

fn verdict<'o>(outcome: &'o Outcome, column: &str) -> &'o str {
    outcome["explanation"][column]["verdict"].as_str().unwrap()
}

fn why<'o>(outcome: &'o Outcome, column: &str) -> &'o str {
    outcome["explanation"][column]["why"].as_str().unwrap()
}

fn features(list: &Value) -> Vec<&str> {
    list.as_array().into_iter().flatten().map(|entry| entry["feature"].as_str().unwrap()).collect()
}

/// A cause, its noisy twin, a pair that works only together, a weak cause and ten columns of noise.
fn structured(seed: u64, has_classes: bool) -> Table {
    let (mut dice, rows) = (Dice::new(seed), 4000);
    let [cause, left, right, weak] = [(); 4].map(|()| dice.normals(rows));
    let slope = if has_classes { 0.15 } else { 0.1 };
    let signal = |row: usize| 1.5 * cause[row] + (left[row] * right[row]).signum() + slope * weak[row];
    let y = dice.blur(&(0..rows).map(signal).collect::<Vec<_>>(), 0.7);
    let table = Table::new().noise(&mut dice, rows, 10).with("twin", dice.blur(&cause, 0.5));
    let table = table.with("cause", cause).with("left", left).with("right", right).with("weak", weak);
    if has_classes { table.with("y", y.iter().map(|&y| y > 0.3)) } else { table.with("y", y) }
}

#[test]
fn each_part_of_a_known_structure_gets_its_verdict() {
    assert_nine_in_ten("every verdict is right", 10, |seed| {
        let data = structured(seed, seed % 2 == 0).save();
        let found = explained(&data, "forward -k 3");
        let of = |column: &str| &found["explanation"][column];
        let n_noise = (0..10).filter(|at| verdict(&found, &format!("n{at}")) == "no-signal").count();
        ["cause", "left", "right", "twin", "weak", "y"].map(|column| verdict(&found, column))
            == ["selected", "selected", "selected", "redundant", "weak", "excluded"]
            && n_noise >= 9
            && of("twin")["covered_by"] == json!(["cause"])
            && features(&of("cause")["substitutes"]) == ["twin"]
            && features(&of("cause")["carried_by"]) == ["twin"]
            && why(&found, "cause").contains("rises")
            && ["left", "right"]
                .iter()
                .all(|half| number(&of(half)["loss"]) > 0.1 && of(half)["substitutes"] == json!([]))
            && why(&found, "left").contains("together with `right`")
    });
}

#[test]
fn the_loss_and_a_substitutes_share_are_those_of_theory() {
    // y = a + b / 2 + unit noise has the variance 2.25. A twin with noise of variance 1/4 keeps 4/5 of a.
    let (mut dice, rows) = (Dice::new(1), 6000);
    let (a, b) = (dice.normals(rows), dice.normals(rows));
    let y = dice.blur(&a.iter().zip(&b).map(|(a, b)| a + b / 2.0).collect::<Vec<_>>(), 1.0);
    let data = Table::new().with("twin", dice.blur(&a, 0.5)).with("a", a).with("b", b).with("y", y).save();
    for_each(["linear", "boost", "knn"], |model| {
        let found = explained(&data, &format!("forward -k 2 --validate --model {model}"));
        let of = |column: &str| &found["explanation"][column];
        assert_eq!(found["explained"]["model"], *model);
        assert_near(number(&of("a")["loss"]), 1.0 / 2.25, 0.06);
        assert_near(number(&of("b")["loss"]), 0.25 / 2.25, 0.03);
        assert_near(number(&of("a")["substitutes"][0]["share"]), 0.8, 0.08);
        // Spearman's correlation for normal columns is 6 / π × asin(r / 2).
        assert_near(number(&of("a")["carried_by"][0]["correlation"]), 0.885, 0.02);
    });
}

#[test]
fn a_pair_that_was_missed_is_weak_and_names_its_other_half() {
    let data = structured(20, false).save();
    for_each(["rank -c anova -k 1", "rank -c anova -k 2 --keep left"], |line| {
        let found = explained(&data, line);
        assert_eq!(verdict(&found, "right"), "weak");
        assert!(why(&found, "right").contains("together with `left`"), "{}", why(&found, "right"));
    });
}

#[test]
fn a_cause_that_the_size_left_out_says_what_it_would_add() {
    let found = explained(&linear(2, 3000, &[1.0, 0.7], 3).save(), "forward -k 1");
    assert_eq!(verdict(&found, "s1"), "weak");
    assert_near(number(&found["explanation"]["s1"]["gain"]), 0.49 / 2.49, 0.04);
    assert!(why(&found, "s1").contains("no room"));
}

#[test]
fn an_effect_is_the_target_by_label_with_missing_cells_last() {
    let cells = [("red", 30, 10), ("blue", 10, 30), ("", 20, 20)];
    let rows = cells.iter().flat_map(|&(colour, yes, no)| (0..yes + no).map(move |row| (colour, row < yes)));
    let (colours, y): (Vec<&str>, Vec<bool>) = rows.unzip();
    let data = Table::new().with("colour", colours).noise(&mut Dice::new(0), 120, 1).with("y", y).save();
    assert_eq!(
        explained(&data, "rank -k 1 --keep colour")["explanation"]["colour"]["effect"],
        json!([
            {"label": "red", "rows": 40, "value": 0.75},
            {"label": "blue", "rows": 40, "value": 0.25},
            {"label": "(missing)", "rows": 40, "value": 0.5, "missing": true},
        ])
    );
}

#[test]
fn a_signal_in_the_gaps_is_named_and_covers_a_flag_of_them() {
    let (mut dice, rows) = (Dice::new(3), 2000);
    let y = dice.classes(rows, 2);
    let is_tested: Vec<bool> = y.iter().map(|&y| dice.chance(if y == 1 { 0.8 } else { 0.2 })).collect();
    let lab: Vec<String> =
        is_tested.iter().map(|&is| if is { dice.normal().to_string() } else { String::new() }).collect();
    let table = Table::new().with("lab", lab).with("billed", is_tested).with("level", dice.shifted(&y, 1.0));
    let found = explained(&table.with("y", y).save(), "forward -k 2 --keep lab,level");
    assert!(found["explanation"]["lab"]["in_gaps"] == true && why(&found, "lab").contains("in its gaps"));
    assert!(found["explanation"]["level"]["in_gaps"].is_null());
    assert_eq!(strings(&found["explanation"]["billed"]["covered_by"]), ["lab"]);
    assert_eq!(features(&found["explanation"]["lab"]["substitutes"]), ["billed"]);
}

#[test]
fn every_column_has_a_verdict_and_a_sentence_and_the_result_is_unchanged() {
    for_each(TARGETS, |&target| {
        let table = mixed(target);
        let data = Table::new().with("copy", table.numbers("strong")).with("site", (0..120).map(|row| row % 30));
        let csv: String =
            data.to_string().lines().zip(table.to_string().lines()).map(|(a, b)| format!("{a},{b}\n")).collect();
        let data = Data::new(&csv);
        let line = "forward --keep strong --exclude n1 --group site";
        let found = explained(&data, line);
        let names: Vec<&String> = found["explanation"].as_object().unwrap().keys().collect();
        assert_eq!(names, csv.lines().next().unwrap().split(',').collect::<Vec<_>>());
        assert!(
            names.iter().all(
                |name| why(&found, name).ends_with('.') && found.has(name) == (verdict(&found, name) == "selected")
            )
        );
        for (column, words) in [
            ("id", "names rows"),
            ("flat", "same value"),
            ("blank", "empty"),
            ("n1", "--exclude"),
            ("site", "--group"),
            ("y", "target"),
        ] {
            assert!(verdict(&found, column) == "excluded" && why(&found, column).contains(words), "{column}");
        }
        assert_eq!(why(&found, "copy"), "It is an exact copy of `strong`.");

        let mut again = data.run("explain pick.json --threads 1").json();
        assert_eq!(again["explanation"], data.run("explain pick.json --threads 3").json()["explanation"]);
        again.as_object_mut().unwrap().retain(|field, _| !field.starts_with("expla"));
        assert_eq!(again, data.run(line).json());
    });
}

#[test]
fn noise_alone_gets_no_other_verdict() {
    assert_nine_in_ten("all of 200 noise columns are no-signal", 10, |seed| {
        let found = explained(&planted(seed, 300, &[], 200).save(), "rank -c anova --alpha 0.001");
        (0..200).all(|at| verdict(&found, &format!("n{at}")) == "no-signal")
    });
}

#[test]
fn bundles_and_products_are_explained() {
    let data = structured(21, false).save();
    let found = explained(&data, "forward -k 2 --bundle both=left,right --keep both");
    assert!(number(&found["explanation"]["left"]["loss"]) > 0.1 && why(&found, "right").contains("bundle `both`"));
    assert_eq!(found["explanation"]["left"]["loss"], found["explanation"]["right"]["loss"]);
    let found = explained(&data, "forward -c r2 -k 2 --products 1");
    assert!(number(&found["explanation"]["left*right"]["loss"]) > 0.1 && why(&found, "left*right").contains("rises"));
    assert_eq!(strings(&found["explanation"]["left"]["covered_by"]), ["left*right"]);
}

#[test]
fn a_long_selection_is_measured_as_far_as_its_first_hundred() {
    let found = explained(&linear(4, 400, &[1.0], 119).save(), "rank -c anova");
    let all = found["explanation"].as_object().unwrap().values();
    assert_eq!(all.filter(|column| column["loss"].is_number()).count(), 100);
    assert!(found.selected().iter().all(|name| verdict(&found, name) == "selected"));
}

#[test]
fn the_table_is_read_as_it_was_and_no_recorded_program_runs() {
    let data = Data::new(format!("9,9,9\n{}", planted(5, 200, &[2.0], 1)));
    let mut result = data.run("forward --skip-rows 1").json();
    result["settings"]["exec"] = "touch ran".into();
    data.dir.write("pick.json", result.to_string());
    assert_eq!(verdict(&data.select("explain pick.json"), "s0"), "selected");
    assert!(!data.dir.path("ran").exists());
}

#[test]
fn a_result_in_format_1_is_explained() {
    let data = Data::new(std::fs::read_to_string(fixture("churn.csv")).unwrap());
    let found = Outcome::of(data.run_with("explain", &[&fixture("format-1/forward.json")]).succeeds());
    assert_eq!([verdict(&found, "contract"), verdict(&found, "customer_id")], ["selected", "excluded"]);
}

#[test]
fn a_result_that_does_not_fit_the_table_is_refused() {
    let table = planted(6, 200, &[2.0], 2);
    let pick = table.save().run("forward").succeeds().stdout.clone();
    let unsupervised = table.save().run("prune").succeeds().stdout.clone();
    let cases = [
        (&pick, planted(6, 200, &[], 2), "no column `s0`"),
        (&pick, table.clone().map("s0", |_| "1".into()), "`s0` cannot be used here (constant)"),
        (&unsupervised, table.clone(), "no target"),
        (&"{}".to_owned(), table.clone(), "not a result of fsel"),
    ];
    for (result, table, words) in cases {
        let data = table.save();
        data.dir.write("pick.json", result);
        assert!(data.run("explain pick.json").exits(1).says(words).stdout.is_empty());
    }
}

fn patients() -> Data {
    Data::new(std::fs::read_to_string(fixture("patients.csv")).unwrap())
}

/// The columns from which fixtures/make.py draws the outcomes, and those that only follow age or nothing.
const CAUSES: &str = "--only age,sex,grip,hearing,marker,smoker,clinic,shoe_size";

#[test]
fn every_kind_of_target_is_explained_in_its_own_units() {
    let cases = [
        ("-t months --event died", "died", "events per unit of `months`"),
        ("-t visits --exposure years_insured", "years_insured", "`visits` per unit of `years_insured`"),
        ("-t pressure --weight sampling_weight", "sampling_weight", "mean of `pressure`"),
        ("-t has_*", "has_asthma", "`has_diabetes` is `yes`"),
    ];
    for_each(cases, |(options, companion, units)| {
        let data = patients();
        let found = explained(&data, &format!("forward {CAUSES} {options}"));
        let marker = &found["explanation"]["marker"];
        assert!(number(&marker["loss"]) > 0.0 && why(&found, "marker").contains("rises"), "{marker}");
        assert!(marker["effect_on"]["name"].as_str().unwrap().contains(units), "{marker}");
        assert!(verdict(&found, companion) == "excluded" && !why(&found, companion).contains("--only"));
        assert_eq!(verdict(&found, "shoe_size"), "no-signal");
        data.dir.write("why.json", &data.run("explain pick.json").stdout);
        assert!(data.dir.fsel(["report", "why.json"]).succeeds().stdout.contains("How each column acts"));
    });
}

#[test]
fn a_rate_is_weighted_events_over_weighted_time() {
    let (sex, months, died) = (["f", "f", "m", "m"], [10, 30, 5, 5], [1, 0, 1, 1]);
    let rows = || (0..80).map(|row| row % 4);
    let table = Table::new().with("sex", rows().map(|at| sex[at])).with("w", rows().map(|at| [3, 1, 1, 1][at]));
    let table = table.noise(&mut Dice::new(0), 80, 1).with("died", rows().map(|at| died[at]));
    let data = table.with("months", rows().map(|at| months[at])).save();
    let found = explained(&data, "forward -k 1 --keep sex -t months --event died --weight w");
    let effect = &found["explanation"]["sex"]["effect"];
    assert_near(number(&effect[0]["value"]), 2.0 / 10.0, 1e-6);
    assert_near(number(&effect[1]["value"]), 3.0 / (3.0 * 10.0 + 30.0), 1e-6);
}

#[test]
fn under_adjust_a_proxy_of_a_covariate_has_no_signal() {
    let data = patients();
    let found = explained(&data, &format!("forward -t pressure {CAUSES} --adjust age,sex"));
    assert_eq!(
        ["marker", "grip", "hearing", "age"].map(|column| verdict(&found, column)),
        ["selected", "no-signal", "no-signal", "excluded"]
    );
    assert!(why(&found, "grip").contains("covariates") && why(&found, "age").contains("--adjust"));
    // A smoker's pressure is drawn 9 × 0.8 higher.
    let effect = &found["explanation"]["smoker"]["effect"];
    assert_near(number(&effect[0]["value"]) - number(&effect[1]["value"]), 7.2, 1.5);
    let page = data.dir.fsel(["report", "pick.json"]).succeeds().stdout.clone();
    assert!(page.contains("beside age, sex") && page.contains("The covariates alone"));
}

#[test]
fn a_date_is_used_through_its_selected_part() {
    let (mut dice, days) = (Dice::new(8), Vec::from_iter((0..560).map(|row| 1 + row % 28)));
    // The first of January 2024 was a Monday.
    let y = dice.blur(&days.iter().map(|day| f64::from((day - 1) % 7 >= 5)).collect::<Vec<_>>(), 0.3);
    let table = Table::new().with("day", days.iter().map(|day| format!("2024-01-{day:02}"))).noise(&mut dice, 560, 2);
    let found = explained(&table.with("y", y).save(), "forward --calendar -k 1 --keep day.weekday");
    assert!(number(&found["explanation"]["day.weekday"]["loss"]) > 0.5);
    assert_eq!(strings(&found["explanation"]["day"]["covered_by"]), ["day.weekday"]);
}
