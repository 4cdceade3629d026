//! Tables with nothing to find.

use crate::generate::{Dice, Table, Target, linear, planted};
use crate::pairs::criteria_for;
use crate::support::{assert_near, assert_nine_in_ten, criteria, for_each, mean, number};

fn check_empty(claim: &str, line: &str, tables: u64, table: impl Fn(u64) -> Table) {
    assert_nine_in_ten(&format!("`{line}` selects nothing from {claim}"), tables, |seed| {
        let result = table(seed).save().select(line);
        assert!(
            line != "forward" || result.selected().is_empty() == (result["stop"]["reason"] == "no-signal"),
            "{result}"
        );
        result.selected().is_empty()
    });
}

#[test]
fn wide_noise_gives_an_empty_selection() {
    check_empty("100 x 1,000 noise", "forward", 20, |seed| planted(seed, 100, &[], 1000));
}

#[test]
fn tall_noise_gives_an_empty_selection() {
    // The rate is close to the line, which twenty tables cannot resolve.
    check_empty("1,000 x 50 noise", "forward", 100, |seed| planted(seed, 1000, &[], 50));
}

#[test]
fn noise_with_a_rare_class_gives_an_empty_selection() {
    check_empty("noise with a 2% class", "forward", 20, |seed| {
        Table::new().noise(&mut Dice::new(seed), 1000, 50).with("y", (0..1000).map(|row| row % 50 == 0))
    });
}

#[test]
fn noise_with_every_row_three_times_gives_an_empty_selection() {
    check_empty("tripled noise", "forward", 20, |seed| {
        planted(seed, 150, &[], 50).rows(&Dice::new(seed).shuffled((0..450).map(|row| row % 150)))
    });
}

#[test]
fn noise_with_a_numeric_target_gives_an_empty_selection() {
    check_empty("regression noise", "forward", 100, |seed| linear(seed, 300, &[], 50));
}

#[test]
fn tests_of_relevance_select_nothing_from_noise() {
    for_each(["relevance", "blanket", "rank --alpha 0.01"], |line| {
        check_empty("300 x 30 noise", line, 20, |seed| planted(seed, 300, &[], 30));
        check_empty("300 x 30 regression noise", line, 20, |seed| linear(seed, 300, &[], 30));
    });
}

#[test]
fn too_few_rows_to_test_for_signal_earn_a_warning() {
    let result = planted(0, 20, &[], 4).save().select("forward");
    assert!(result.warning("too-few-rows").is_some() && !result.selected().is_empty(), "{result}");
}

const KINDS: [&str; 5] = ["normal", "skewed", "sparse", "gappy", "text"];
const COLUMNS_PER_KIND: usize = 500;

fn noise_of_every_kind(dice: &mut Dice, rows: usize) -> Table {
    let mut cell = |kind: &str| match kind {
        "skewed" => format!("{:.4}", dice.normal().exp()),
        "sparse" if dice.chance(0.9) => "0".into(),
        "gappy" if dice.chance(0.6) => String::new(),
        "text" => format!("l{}", dice.below(8)),
        _ => dice.normal().to_string(),
    };
    let columns = KINDS.iter().flat_map(|kind| (0..COLUMNS_PER_KIND).map(move |at| (kind, at)));
    columns.fold(Table::new(), |table, (kind, at)| table.with(&format!("{kind}{at}"), (0..rows).map(|_| cell(kind))))
}

#[test]
fn p_values_on_noise_are_uniform_or_conservative() {
    let mut dice = Dice::new(0);
    let noise = noise_of_every_kind(&mut dice, 200);
    let targets = [
        ("two classes", noise.clone().with("y", dice.classes(200, 2)).save()),
        ("five classes", noise.clone().with("y", dice.classes(200, 5)).save()),
        ("a 10% class", noise.clone().with("y", dice.classes(200, 10).iter().map(|&class| class == 0)).save()),
        ("a number", noise.with("y", dice.normals(200)).save()),
    ];
    let with_p_values = ["mi", "info-gain", "chi2", "pearson", "spearman", "ks", "fisher", "anova", "auc"];
    for criterion in criteria() {
        let status = if with_p_values.contains(&criterion.as_str()) { 0 } else { 2 };
        planted(0, 40, &[], 2).save().run(&format!("rank -c {criterion} --alpha 0.05")).exits(status);
    }
    for_each(with_p_values, |criterion| {
        let mut excesses = Vec::new();
        for (target, data) in &targets {
            if *target == "a number" && !criteria_for(Target::Number).any(|name| name == *criterion) {
                continue;
            }
            let result = data.select(&format!("rank -c {criterion}"));
            let mut rates = Vec::new();
            for kind in KINDS {
                let of_kind =
                    || result.steps().iter().filter(|step| step["feature"].as_str().unwrap().starts_with(kind));
                for level in [0.01, 0.05, 0.25] {
                    let rate = mean(of_kind().map(|step| f64::from(number(&step["p_value"]) <= level)));
                    // Four standard errors, since some 500 rates are checked.
                    if rate > level + 4.0 * (level * (1.0 - level) / COLUMNS_PER_KIND as f64).sqrt() {
                        excesses.push(format!("{kind} columns against {target}: {rate} at {level}"));
                    }
                    rates.extend((level == 0.05).then_some(rate));
                }
            }
            println!("measured: p <= 0.05 by {criterion} against {target}, for {KINDS:?}: {rates:?}");
        }
        assert!(excesses.is_empty(), "{criterion}: {excesses:#?}");
    });
}

#[test]
fn alpha_cuts_a_ranking_by_benjamini_and_hochberg() {
    let result = planted(0, 200, &[0.4; 20], 80).save().select("rank -c anova --alpha 0.1");
    let p_values: Vec<f64> = result.steps().iter().map(|step| number(&step["p_value"])).collect();
    let passing = (1..=100).rfind(|&rank| p_values[rank - 1] <= 0.1 * rank as f64 / 100.0).unwrap();
    assert!(p_values.is_sorted() && result["stop"]["reason"] == "alpha");
    assert_eq!(result.selected(), result.order()[..passing]);
}

#[test]
fn corrected_information_of_noise_is_near_zero_at_any_number_of_cells() {
    for_each([(2, 2), (2, 30), (26, 5), (26, 30)], |&(classes, levels)| {
        let mut dice = Dice::new(0);
        let table = (0..60).fold(Table::new(), |table, at| {
            table.with(&format!("c{at}"), (0..500).map(|_| format!("l{}", dice.below(levels))))
        });
        let data = table.with("y", dice.classes(500, classes).iter().map(|class| format!("k{class}"))).save();
        assert_near(mean(data.select("rank -c mi").scores()), 0.0, 0.02);
    });
}

#[test]
fn forest_importance_does_not_favour_many_levels() {
    assert_nine_in_ten("a weak binary column leads many-levelled noise by forest", 10, |seed| {
        let mut dice = Dice::new(seed);
        let y = dice.classes(600, 2);
        let table =
            Table::new().noise(&mut dice, 600, 4).with("levels", (0..600).map(|_| format!("l{}", dice.below(30))));
        let table = table.with("weak", y.iter().map(|class| class ^ usize::from(dice.chance(0.37))));
        table.with("y", y).save().select("rank -c forest -k 1").has("weak")
    });
}

fn check_honest(line: &str, tables: u64) {
    let excess = mean((0..tables).map(|seed| {
        let result = planted(100 + seed, 80, &[], 2000).save().select(line);
        result.validation("held_out") - result.validation("baseline")
    }));
    println!("measured: `{line}` on shuffled labels, held_out less baseline over {tables} tables: {excess:+.4}");
    assert_near(excess, 0.0, 0.03);
}

#[test]
fn held_out_is_at_chance_on_shuffled_labels() {
    check_honest("forward", 20);
}

#[test]
fn held_out_is_at_chance_on_shuffled_labels_after_a_screen() {
    check_honest("forward -c lda --screen anova:20", 20);
}

#[test]
fn held_out_is_at_chance_on_shuffled_labels_with_products() {
    check_honest("forward --screen anova:100 --products 10 --max-size 10", 20);
}

#[test]
fn held_out_is_at_chance_on_shuffled_labels_under_knn() {
    check_honest("forward -c knn --max-size 2", 32);
}

#[test]
fn held_out_is_at_chance_on_shuffled_labels_under_auto() {
    check_honest("auto --max-size 10", 16);
}
