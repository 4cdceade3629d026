//! How many columns, how good, how stable, and how they compare with an earlier choice.

use crate::common::strings;
use crate::generate::{Dice, Table, linear, planted};
use crate::support::{Data, Outcome, assert_near, assert_nine_in_ten, commands_with, for_each, mean, number, sorted};

fn check_five_of_a_hundred(task: &str, tables: u64, table: impl Fn(u64) -> Table) {
    assert_nine_in_ten(&format!("all 5 of 100 and at most one other, {task}"), tables, |seed| {
        let selected = table(seed).save().select("forward").selected();
        selected.iter().filter(|name| name.starts_with('s')).count() == 5 && selected.len() <= 6
    });
}

#[test]
fn five_real_columns_among_a_hundred_are_found_for_classes() {
    // The rate is close to the line, which twenty tables cannot resolve.
    check_five_of_a_hundred("classes", 100, |seed| planted(seed, 1000, &[1.0; 5], 95));
}

#[test]
fn five_real_columns_among_a_hundred_are_found_for_a_number() {
    check_five_of_a_hundred("regression", 20, |seed| linear(seed, 1000, &[0.5; 5], 95));
}

/// The accuracy on 4,000 fresh rows of the nearest class mean, which is the right model for `planted` tables.
fn fresh_accuracy(table: &Table, selected: &[String], shifts: &[f64], dice: &mut Dice) -> f64 {
    let y = table.numbers("y");
    let model = selected.iter().map(|name| {
        let cells = table.numbers(name);
        let [low, high] =
            [0.0, 1.0].map(|class| mean(cells.iter().zip(&y).filter(|cell| *cell.1 == class).map(|cell| *cell.0)));
        (high - low, (high + low) / 2.0, name.strip_prefix('s').map_or(0.0, |at| shifts[at.parse::<usize>().unwrap()]))
    });
    let model: Vec<(f64, f64, f64)> = model.collect();
    mean((0..4000).map(|row| {
        let class = f64::from(row % 2);
        let vote: f64 =
            model.iter().map(|(weight, middle, shift)| weight * (class * shift + dice.normal() - middle)).sum();
        f64::from(f64::from(vote > 0.0) == class)
    }))
}

#[test]
fn held_out_foretells_the_score_on_fresh_rows() {
    let shifts = [1.25, 1.0, 0.75, 0.5];
    for_each(["forward", "forward -c lda", "lasso"], |line| {
        let excess = mean((0..20).map(|seed| {
            let table = planted(seed, 300, &shifts, 30);
            let result = table.save().select(line);
            result.validation("held_out")
                - fresh_accuracy(&table, &result.selected(), &shifts, &mut Dice::new(1000 + seed))
        }));
        println!("measured: `{line}`, held_out less the score on fresh rows over 20 tables: {excess:+.4}");
        assert_near(excess, 0.0, 0.02);
    });
}

#[test]
fn cv_takes_the_smallest_size_near_the_best_and_best_the_highest() {
    for_each(0..5, |&seed| {
        let data = planted(seed, 300, &[1.5, 1.0, 0.5, 0.25, 0.25], 8).save();
        let (cv, best) = (data.select("forward"), data.select("forward --stop best"));
        let curve = best["validation"]["curve"].as_array().unwrap();
        let top = curve.iter().map(|point| number(&point["score"])).fold(0.0, f64::max);
        let score_at = |result: &Outcome| {
            number(&curve.iter().find(|point| point["size"] == result["stop"]["size"]).unwrap()["score"])
        };
        assert_near(score_at(&best), top, 1e-9);
        assert!(cv.selected().len() <= best.selected().len() && score_at(&cv) > top - 0.04, "{cv}");
        assert!(cv["stop"]["reason"] == "cv" && best["stop"]["reason"] == "best");
    });
}

#[test]
fn validate_scores_a_fixed_size_without_changing_the_choice() {
    let data = planted(0, 400, &[2.0, 2.0], 5).save();
    for_each(commands_with("--criterion"), |search| {
        let (plain, validated) =
            (data.select(&format!("{search} -k 2")), data.select(&format!("{search} -k 2 --validate")));
        assert!(plain["validation"].is_null() && plain.selected() == validated.selected(), "{validated}");
        // The classes lie √8 apart, so the best accuracy is Φ(√2).
        assert_near(validated.validation("held_out"), 0.921, 0.04);
        assert_near(validated.validation("all_columns"), 0.921, 0.04);
        assert_near(validated.validation("baseline"), 0.5, 1e-9);
    });
}

#[test]
fn a_class_of_one_row_in_five_hundred_is_still_seen() {
    let mut dice = Dice::new(0);
    let y: Vec<usize> = dice.shuffled((0..20_000).map(|row| usize::from(row < 40)));
    let result =
        Table::new().noise(&mut dice, 20_000, 6).with("s", dice.shifted(&y, 3.0)).with("y", y).save().select("forward");
    assert_eq!(result.selected()[0], "s", "{result}");
    // Φ(1.5).
    assert_near(result.validation("held_out"), 0.933, 0.06);
}

#[test]
fn a_hundred_classes_are_judged_against_their_own_chance() {
    let mut dice = Dice::new(0);
    let y = dice.classes(2000, 100);
    let (tens, units): (Vec<usize>, Vec<usize>) = y.iter().map(|class| (class / 10, class % 10)).unzip();
    let table = Table::new()
        .noise(&mut dice, 2000, 6)
        .with("tens", dice.shifted(&tens, 4.0))
        .with("units", dice.shifted(&units, 4.0));
    let result = table.with("y", y.iter().map(|class| format!("c{class}"))).save().select("forward");
    assert_near(result.selects("tens units").validation("baseline"), 0.01, 1e-9);
    // Each digit is right in 95.9% of rows at best.
    assert_near(result.validation("held_out"), 0.92, 0.04);
}

#[test]
fn a_skewed_target_does_not_hide_its_columns() {
    assert_nine_in_ten("both columns of a log-normal target", 10, |seed| {
        let table = linear(seed, 500, &[1.5, 1.5], 10).map("y", |cell| cell.parse::<f64>().unwrap().exp().to_string());
        let result = table.save().select("forward");
        result.has("s0") && result.has("s1") && result.validation("held_out") > result.validation("baseline") + 0.1
    });
}

#[test]
fn sixty_rows_are_enough_for_a_clear_signal() {
    assert_nine_in_ten("the one real column in 60 rows", 10, |seed| {
        planted(seed, 60, &[2.5], 20).save().select("forward").has("s0")
    });
}

#[test]
fn bootstrap_gives_frequencies_their_union_and_nogueiras_index() {
    let data = planted(0, 200, &[2.0, 2.0], 18).save();
    let result = data.select("rank -c anova -k 4 --bootstrap 20");
    let stability = &result["stability"];
    let shares = stability["frequency"].as_object().unwrap();
    assert!(shares["s0"] == 1.0 && shares["s1"] == 1.0 && stability["replicates"] == 20, "{stability}");
    assert_near(shares.values().map(number).sum(), 4.0, 1e-9);
    let variance: f64 = shares.values().map(number).map(|share| 20.0 / 19.0 * share * (1.0 - share)).sum();
    assert_near(number(&stability["index"]), 1.0 - variance / 20.0 / (0.2 * 0.8), 1e-9);
    let union = sorted(strings(&stability["union"]));
    assert_eq!(union, sorted(shares.keys().cloned().collect()));
    // `-k` holds for the gathered features too, and the most frequent come first.
    let gathered = data.select("rank -c anova -k 4 --bootstrap 20 --min-frequency 0").selected();
    assert_eq!(gathered, strings(&stability["union"])[..4]);
    data.select("rank -c anova -k 4 --bootstrap 20 --min-frequency 1").selects("s0 s1");
}

#[test]
fn only_an_unstable_selection_is_called_so() {
    let line = "forward -k 3 --bootstrap 20";
    assert!(planted(0, 100, &[], 200).save().select(line).warning("unstable").is_some());
    let steady = planted(0, 300, &[2.0; 3], 20).save().select(line);
    assert!(steady.warning("unstable").is_none() && steady["stability"]["index"] == 1.0, "{steady}");
}

#[test]
fn every_command_bootstraps_alike_at_any_thread_count() {
    let data = planted(0, 150, &[2.5, 2.0], 3).save();
    for_each(commands_with("--bootstrap"), |command| {
        let [one, eight] = [1, 8].map(|threads| data.select(&format!("{command} --bootstrap 4 --threads {threads}")));
        assert!(one["stability"]["frequency"]["s0"] == 1.0 && one["stability"] == eight["stability"], "{one}");
    });
}

/// A table with these shifts, beside the result `old.json` from one where only `s0` mattered.
fn after_a_night(shifts: &[f64]) -> Data {
    let old = planted(0, 400, &[2.5, 0.0], 4).save().run("forward -k 1");
    let data = planted(1, 400, shifts, 4).save();
    data.dir.write("old.json", &old.succeeds().stdout);
    data
}

#[test]
fn an_old_selection_that_still_holds_exits_with_zero() {
    let result = after_a_night(&[2.5, 0.0]).select("forward -k 1 --against old.json");
    let against = &result["against"];
    assert!(strings(&against["added"]).is_empty() && strings(&against["dropped"]).is_empty(), "{against}");
    assert!(against["worse"] == false && against["old_score"] == against["new_score"], "{against}");
}

#[test]
fn an_old_selection_that_is_clearly_worse_exits_with_three() {
    let data = after_a_night(&[0.0, 2.5]);
    for_each(commands_with("--against"), |command| {
        let result = Outcome::of(data.run(&format!("{command} --against old.json")).exits(3));
        let against = &result["against"];
        assert!(strings(&against["added"]).contains(&"s1".into()) && against["worse"] == true, "{against}");
        assert_eq!(strings(&against["dropped"]) == ["s0"], !result.has("s0"));
        assert_near(number(&against["old_score"]), 0.5, 0.08);
        // Φ(1.25).
        assert_near(number(&against["new_score"]), 0.894, 0.05);
    });
}

#[test]
fn chance_alone_rarely_makes_an_old_selection_worse() {
    let shifts = [1.0, 1.0, 0.75, 0.5];
    assert_nine_in_ten("--against exits 0 on new rows from the same source", 20, |seed| {
        let data = planted(seed, 400, &shifts, 20).save();
        data.dir.write("old.json", &planted(seed + 100, 400, &shifts, 20).save().run("forward").succeeds().stdout);
        data.run("forward --against old.json").status == 0
    });
}

#[test]
fn old_columns_that_changed_type_or_went_are_listed() {
    let old = planted(0, 300, &[2.0, 2.0, 2.0], 2).save().run("forward -k 3");
    let data = planted(1, 300, &[2.0, 2.0], 2)
        .map("s1", |cell| if cell.starts_with(['-', '0']) { "low" } else { "high" }.into())
        .save();
    data.dir.write("old.json", &old.succeeds().stdout);
    let result = Outcome::of(data.run("forward -k 2 --against old.json").exits(3));
    assert_eq!(strings(&result["against"]["retyped"]), ["s1"]);
    assert_eq!(strings(&result["against"]["missing"]), ["s2"]);
}

#[test]
fn the_first_command_of_the_league_repeats_the_winner() {
    let options = ["", "-k 3", "--keep n0 --exclude s1 --seed 4", "--bundle pair=s0,n1 --folds 3"];
    for_each((0..3).flat_map(|table| options.map(|options| (table, options))), |&(table, options)| {
        let weights = [1.5, 1.0, 0.75, 0.5];
        let data = match table {
            0 => planted(0, 200, &weights, 8),
            1 => linear(1, 200, &weights, 8),
            _ => planted(2, 80, &[2.0, 2.0, 1.5], 400),
        }
        .save();
        let result = data.select(&format!("auto {options}"));
        let league = result["league"].as_array().unwrap();
        let again = data.dir.shell(&league[0]["command"].as_str().unwrap().replacen("fsel", "\"$FSEL\"", 1));
        assert!(league.len() > 1 && league[0]["size"] == result["stop"]["size"], "{result}");
        assert_eq!(again.selected(), result.selected(), "{result}\n{}", league[0]);
    });
}

#[test]
fn a_column_that_gives_the_target_away_is_kept_with_a_warning() {
    for_each(commands_with("--validate"), |command| {
        for table in [planted(0, 200, &[30.0, 1.0], 3), linear(0, 200, &[200.0, 1.0], 3)] {
            let result = table.save().select(command);
            assert!(result.has("s0") && result.warning("leak").is_some_and(|text| text.contains("s0")), "{result}");
        }
    });
    assert_eq!(planted(0, 200, &[2.0, 1.0], 3).save().select("forward").warning("leak"), None);
}

#[test]
fn all_columns_takes_no_step_as_a_table_gets_wide() {
    // The signal shows only in the difference of two correlated columns, which a heavy penalty would hide.
    let mut dice = Dice::new(5);
    let (classes, shared) = (dice.classes(2000, 2), dice.normals(2000));
    let marked: Vec<f64> = shared.iter().zip(&classes).map(|(shared, &class)| shared + 0.4 * class as f64).collect();
    let signal = Table::new().with("a", dice.blur(&marked, 0.1)).with("b", dice.blur(&shared, 0.1));
    let data = signal.noise(&mut dice, 2000, 399).with("y", &classes).save();
    let all_columns = |n_noise: usize| {
        let noise: Vec<String> = (0..n_noise).map(|index| format!("n{index}")).collect();
        let result = data.select(&format!("forward -c lda -k 2 --validate --only a,b,{}", noise.join(",")));
        number(&result["validation"]["all_columns"])
    };
    for n_noise in [198, 398] {
        let (narrow, wide) = (all_columns(n_noise), all_columns(n_noise + 1));
        assert!(narrow > 0.8 && (narrow - wide).abs() < 0.02, "{n_noise} noise columns: {narrow}, then {wide}");
    }
}
