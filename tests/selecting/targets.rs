//! Weights, counts, survival, several targets and covariates, on tables whose causes are known.

use crate::common::{Workdir, strings};
use crate::generate::{Dice, Table};
use crate::support::{assert_near, assert_refused, criteria, for_each, mean, number};

const ROWS: usize = 900;

fn poisson(dice: &mut Dice, mean: f64) -> usize {
    let mut clock = 0.0;
    let is_within = |_: &usize| {
        clock -= (1.0 - dice.uniform()).ln();
        clock < mean
    };
    (0..).take_while(is_within).count()
}

/// In each question `a` and `b` are the causes, and `decoy` is what a run without the options would take.
#[derive(Clone, Copy, Debug)]
enum Question {
    Weighted,
    Count,
    Amount,
    Survival,
    Labels,
    Numbers,
    AdjustedNumber,
    AdjustedClass,
    AdjustedSurvival,
}
use Question::*;

const QUESTIONS: [Question; 9] =
    [Weighted, Count, Amount, Survival, Labels, Numbers, AdjustedNumber, AdjustedClass, AdjustedSurvival];

impl Question {
    fn options(self) -> &'static str {
        match self {
            Weighted => "--target y --weight w",
            Count | Amount => "--target y --exposure hours",
            Survival => "--target y --event died",
            Labels | Numbers => "--target y_*",
            AdjustedNumber | AdjustedClass => "--target y --adjust age",
            AdjustedSurvival => "--target y --event died --adjust age",
        }
    }

    /// With `strength` 0 no candidate is a cause.
    fn table(self, seed: u64, strength: f64) -> Table {
        let dice = &mut Dice::new(seed);
        let [a, b, hidden] = [(); 3].map(|()| dice.normals(ROWS));
        let table =
            Table::new().with("a", &a).with("b", &b).with("decoy", dice.blur(&hidden, 0.3)).noise(dice, ROWS, 3);
        let causes: Vec<f64> = a.iter().zip(&b).map(|(a, b)| strength * (0.7 * a - 0.6 * b)).collect();
        // Age acts along a curve, which a straight line would leave to its proxy.
        let with_age: Vec<f64> = causes.iter().zip(&hidden).map(|(cause, age)| cause + age + 0.5 * age * age).collect();
        let yes = |value: &f64| if *value > 0.5 { "yes" } else { "no" };
        let survival = |table: Table, dice: &mut Dice, risks: &[f64]| {
            let deaths: Vec<f64> = risks.iter().map(|risk| -(1.0 - dice.uniform()).ln() / risk.exp()).collect();
            let ends: Vec<f64> = hidden.iter().map(|hidden| hidden.exp()).collect();
            let times = deaths.iter().zip(&ends).map(|(death, end)| (50.0 * death.min(*end)).ceil());
            table.with("y", times).with("died", deaths.iter().zip(&ends).map(|(death, end)| death < end))
        };
        match self {
            Weighted => {
                // Most rows follow the decoy, and weigh next to nothing.
                let is_heavy = |row: usize| row % 5 < 2;
                let means: Vec<f64> =
                    (0..ROWS).map(|row| if is_heavy(row) { causes[row] } else { 2.0 * hidden[row] }).collect();
                let weights = (0..ROWS).map(|row| if is_heavy(row) { 500.5 + 500.0 * hidden[row].abs() } else { 0.5 });
                table.with("w", weights).with("y", dice.blur(&means, 0.7))
            }
            Count | Amount => {
                let hours: Vec<f64> = hidden.iter().map(|hidden| (0.8 * hidden).exp()).collect();
                let total = |(cause, hours): (&f64, &f64)| {
                    let claims = poisson(dice, 0.6 * hours * cause.exp());
                    (0..claims)
                        .fold(0.0, |sum, _| sum + if let Amount = self { 100.0 + 800.0 * dice.uniform() } else { 1.0 })
                };
                table.with("y", causes.iter().zip(&hours).map(total).collect::<Vec<f64>>()).with("hours", hours)
            }
            Survival => survival(table, dice, &causes),
            AdjustedSurvival => survival(table, dice, &with_age).with("age", &hidden),
            Labels | Numbers => [("y_a", &a), ("y_b", &b)].into_iter().fold(table, |table, (name, cause)| {
                let values = dice.blur(&cause.iter().map(|cause| strength * cause).collect::<Vec<_>>(), 0.8);
                if let Labels = self { table.with(name, values.iter().map(yes)) } else { table.with(name, values) }
            }),
            AdjustedNumber => table.with("y", dice.blur(&with_age, 0.7)).with("age", &hidden),
            AdjustedClass => table.with("y", dice.blur(&with_age, 0.7).iter().map(yes)).with("age", &hidden),
        }
    }
}

#[test]
fn every_search_finds_the_causes_and_not_the_decoy() {
    let lines = [
        "rank",
        "rank -c anova",
        "rank -c chi2",
        "rank -c boost",
        "forward",
        "forward -c linear",
        "forward -c r2",
        "forward -c jmi",
        "forward -c cmim",
        "forward -c mrmr",
        "forward -c cmi",
        "backward",
        "backward -c boost",
        "lasso",
        "auto",
    ];
    for_each(QUESTIONS, |question| {
        let data = question.table(1, 1.0).save();
        for_each(lines, |line| _ = data.select(&format!("{line} -k 2 {}", question.options())).selects("a b"));
    });
}

#[test]
fn the_size_is_chosen_and_the_held_out_score_beats_the_baseline() {
    for_each(QUESTIONS, |question| {
        let result = question.table(2, 1.0).save().select(&format!("forward {}", question.options()));
        result.selects("a b");
        assert!(result.validation("held_out") > result.validation("baseline") + 0.03, "{}", result["validation"]);
        let (task, metric) = match question {
            Count | Amount => ("count", "d2"),
            Survival | AdjustedSurvival => ("survival", "c-index"),
            Labels | AdjustedClass => ("classification", "balanced-accuracy"),
            Weighted | Numbers | AdjustedNumber => ("regression", "r2"),
        };
        assert_eq!([&result["task"], &result["validation"]["metric"]], [task, metric]);
    });
}

#[test]
fn without_a_cause_nothing_is_selected() {
    let is_empty = |question: Question, seed| {
        f64::from(
            question.table(seed, 0.0).save().select(&format!("forward {}", question.options())).selected().is_empty(),
        )
    };
    let share = mean(QUESTIONS.into_iter().flat_map(|question| (0..4).map(move |seed| is_empty(question, seed))));
    println!("measured: an empty selection in {share:.2} of the tables");
    assert!(share >= 0.9);
}

#[test]
fn p_values_hold_where_no_column_is_a_cause() {
    const COLUMNS: usize = 150;
    for_each(QUESTIONS, |question| {
        let (mut table, mut dice) = (question.table(3, 0.0), Dice::new(4));
        let decoy = table.numbers("decoy");
        // The weighted decoy is a cause in the light rows, so there the columns follow only its size, as the weights do.
        let base: Vec<f64> =
            decoy.iter().map(|value| if let Weighted = question { value.abs() } else { *value }).collect();
        for at in 0..COLUMNS {
            table = table.with(&format!("p{at}"), dice.blur(&base, 1.5));
        }
        let data = table.save();
        for criterion in ["mi", "anova"] {
            let result = data.select(&format!("rank -c {criterion} --only p* {}", question.options()));
            let n_found = result.steps().iter().filter(|step| number(&step["p_value"]) < 0.05).count();
            // 7.5 are expected, with a standard deviation of 2.7.
            assert!(n_found <= 16, "{criterion}: {n_found} of {COLUMNS}");
        }
    });
}

#[test]
fn groups_times_and_resampling_work_with_each() {
    for_each(QUESTIONS, |question| {
        let data = question.table(5, 1.0).with("site", (0..ROWS).map(|row| row / 12)).save();
        for split in ["--group site", "--time site"] {
            let result = data.select(&format!("forward -k 2 --validate --bootstrap 3 {split} {}", question.options()));
            assert_eq!(result.selects("a b")["stability"]["index"], 1.0);
            assert!(result.validation("held_out") > result.validation("baseline"));
            data.select(&format!("rank --alpha 0.001 {split} {}", question.options())).selects("a b");
        }
    });
}

#[test]
fn the_answer_is_the_same_at_any_thread_count() {
    for_each(QUESTIONS, |question| {
        let data = question.table(6, 1.0).save();
        let [one, five] = [1, 5].map(|threads| data.run(&format!("auto --threads {threads} {}", question.options())));
        assert_eq!(one.succeeds().stdout, five.stdout);
    });
}

#[test]
fn whole_weights_give_the_scores_of_that_many_copies() {
    let (rows, dice) = (150, &mut Dice::new(7));
    let (cause, labels) = (dice.normals(rows), dice.classes(rows, 14));
    let gappy =
        dice.blur(&cause, 1.0).into_iter().map(|value| if value > 1.0 { String::new() } else { value.to_string() });
    let features =
        Table::new().with("cause", &cause).with("gappy", gappy).with("label", labels.iter().map(|at| format!("l{at}")));
    let (features, numbers) = (features.noise(dice, rows, 2), dice.blur(&cause, 1.0));
    let weights: Vec<usize> = (0..rows).map(|_| dice.below(6)).collect();
    let copies: Vec<usize> = (0..rows).flat_map(|row| std::iter::repeat_n(row, weights[row])).collect();
    let classes =
        |count: f64| numbers.iter().map(|value| format!("c{}", (count / (1.0 + value.exp())) as u8)).collect();
    let targets: [Vec<String>; 3] = [numbers.iter().map(f64::to_string).collect(), classes(2.0), classes(3.0)];
    for target in targets {
        let table = features.clone().with("y", &target);
        let (weighted, copied) = (table.clone().with("w", &weights).save(), table.rows(&copies).save());
        let filters = [
            "mi",
            "info-gain",
            "chi2",
            "anova",
            "pearson",
            "fisher",
            "jmi",
            "cmim",
            "jmim",
            "disr",
            "mrmr",
            "cmi",
            "r2",
        ];
        for_each(filters, |criterion| {
            let line = format!("forward -c {criterion} -k 5 --target y");
            let (got, expected) = (weighted.select(&format!("{line} --weight w")), copied.select(&line));
            assert_eq!(got.order(), expected.order());
            got.scores()
                .iter()
                .zip(expected.scores())
                .for_each(|(&got, want)| assert_near(got, want, 1e-8 * (1.0 + want.abs())));
        });
        assert_eq!(weighted.select("lasso -k 4 --target y --weight w").order(), copied.select("lasso -k 4").order());
    }
}

#[test]
fn large_weights_do_not_shrink_a_p_value() {
    let dice = &mut Dice::new(8);
    let cause = dice.normals(200);
    let data = Table::new().with("x", &cause).with("w", [5000; 200]).with("y", dice.blur(&cause, 4.0)).save();
    let p_value = |options: &str| data.select(&format!("rank -c anova {options}")).of_feature("x", "p_value");
    assert_near(p_value("--weight w"), p_value(""), 1e-9);
}

#[test]
fn counts_are_recognised_unless_the_run_needs_plain_numbers() {
    let data = Count.table(9, 1.0).save();
    for (options, task) in
        [("", "count"), ("-c cmim", "count"), ("-c knn", "regression"), ("--task regression", "regression")]
    {
        assert_eq!(data.select(&format!("forward -k 1 --target y {options}"))["task"], task, "{options}");
    }
    assert_eq!(Amount.table(9, 1.0).save().select("rank --target y")["task"], "count");
    assert_eq!(data.select("rank --target hours")["task"], "regression");
}

#[test]
fn each_of_several_targets_gets_its_own_score_also_with_gaps() {
    let dice = &mut Dice::new(10);
    let unrelated =
        dice.normals(ROWS).into_iter().map(|value| if value > 0.5 { String::new() } else { value.to_string() });
    let data = Numbers.table(11, 1.0).with("y_noise", unrelated).save();
    for metric in ["r2", "d2"] {
        let result = data.select(&format!("forward --target y_* --metric {metric}"));
        assert_eq!(strings(&result.selects("a b")["targets"]), ["y_a", "y_b", "y_noise"]);
        assert_eq!(result["input"]["rows"], ROWS);
        // A cause has variance 1, and the noise on it 0.64.
        for (target, expected) in [("y_a", 1.0 / 1.64), ("y_b", 1.0 / 1.64), ("y_noise", 0.0)] {
            assert_near(number(&result["validation"]["by_target"][target]), expected, 0.07);
        }
    }
}

#[test]
fn a_marker_that_follows_a_covariate_brings_in_none_of_its_proxies() {
    let dice = &mut Dice::new(12);
    let age = dice.normals(ROWS);
    let marker = dice.blur(&age, 0.8);
    let means: Vec<f64> = age.iter().zip(&marker).map(|(age, marker)| 3.0 * age + marker).collect();
    let proxies = (0..30).fold(Table::new(), |table, at| table.with(&format!("proxy{at}"), dice.blur(&age, 0.2)));
    let data = proxies.with("marker", &marker).with("age", &age).with("y", dice.blur(&means, 1.0)).save();
    for_each(["forward", "forward -c linear", "lasso", "auto"], |line| {
        assert_eq!(strings(&data.select(&format!("{line} --adjust age")).selects("marker")["adjusted_for"]), ["age"]);
    });
}

#[test]
fn apply_writes_the_covariates_and_all_that_goes_with_the_target() {
    for (question, header) in
        [(AdjustedSurvival, "a,age,y,died"), (Labels, "a,y_a,y_b"), (Count, "a,y,hours"), (Weighted, "a,y,w")]
    {
        let data = question.table(13, 1.0).save();
        data.run(&format!("forward --only a -o pick.json {}", question.options())).succeeds();
        assert_eq!(data.run("apply pick.json").succeeds().stdout.lines().next(), Some(header));
        data.dir.fsel(["report", "pick.json", "-o", "pick.html"]).succeeds();
    }
}

#[test]
fn every_other_criterion_finds_the_causes_or_names_one_that_can() {
    for_each([Weighted, Count, Survival, Labels, AdjustedClass], |question| {
        let data = question.table(14, 1.0).save();
        for_each(criteria().into_iter().filter(|name| name != "variance"), |criterion| {
            let run = data.run(&format!("forward -c {criterion} -k 2 {}", question.options()));
            if run.status == 0 {
                assert_eq!(crate::support::sorted(run.selected()), ["a", "b"])
            } else {
                assert_refused(&run)
            }
        });
        for command in ["relevance", "blanket", "prune", "forward --model knn"] {
            assert_refused(&data.run(&format!("{command} {}", question.options())));
        }
    });
}

#[test]
fn bad_input_is_an_error_that_names_the_row() {
    for (options, y, other, message) in [
        ("--weight c", "1.5,2.5,3,4", "1,2,-1,1", "`c` is -1 on row 3"),
        ("--weight c", "1.5,2.5,3,4", "1,,1,1", "`c` is missing on row 2"),
        ("--weight c", "1.5,2.5,3,4", "1,2,inf,1", "`c` is infinite on row 3"),
        ("--weight c", "1.5,2.5,3,4", "heavy,light,1,heavy", "`c` holds no number on row 1"),
        ("--weight c", "1.5,2.5,3,4", "0,0,0,0", "`c` is 0 in every row"),
        ("--exposure c", "0,1,2,3", "0,1,0,1", "`c` is 0 on row 3, beside a count of 2"),
        ("--exposure c", "0,1,2,3", "1,1,1,", "`c` is missing on row 4"),
        ("--exposure c", "0,1,2,3", "1,-1,1,1", "`c` is -1 on row 2"),
        ("--task count", "0,1,-2,3", "1,2,3,4", "`y` is -2 on row 3"),
        ("--event c", "5,-1,2,3", "1,0,1,1", "`y` is -1 on row 2"),
        ("--event c", "5,1,2,3", "1,0,1,2", "`c` is `2` on row 4"),
        ("--event c", "5,1,2,3", "0,0,0,0", "there are no events"),
    ] {
        let data = Table::new().listed("x", "1,5,2,7").listed("c", other).listed("y", y).save();
        data.run(&format!("forward {options}")).exits(1).says(message);
    }
}

#[test]
fn events_may_be_spelled_in_words_and_the_time_is_the_default_target() {
    let table = Survival.table(15, 1.0);
    let scores = |[event, censored]: [&str; 2]| {
        let spelled = table.clone().map("died", |cell| if cell == "true" { event } else { censored }.to_owned());
        spelled.save().select("rank -c anova --event died").scores()
    };
    for spelling in [["Yes", "No"], ["TRUE", "FALSE"], ["dead", "alive"], ["1.0", "0.0"]] {
        assert_eq!(scores(spelling), scores(["1", "0"]));
    }
    let dir = Workdir::with_file("t.csv", table.to_string().replacen("y,died", "time,event", 1));
    dir.fsel(["rank", "t.csv"]).says("give the first to --target and the second to --event");
}

#[test]
fn less_follow_up_for_later_patients_is_no_drift() {
    let dice = &mut Dice::new(16);
    let (marker, months) = (dice.normals(ROWS), Vec::from_iter((0..ROWS).map(|row| row % 48)));
    let mut has_drift = |trend: f64| {
        let lifetime =
            |row: usize| -40.0 * (1.0 - dice.uniform()).ln() / (marker[row] + trend * months[row] as f64).exp();
        let (deaths, ends): (Vec<f64>, Vec<f64>) =
            ((0..ROWS).map(lifetime).collect(), months.iter().map(|&month| 49.0 - month as f64).collect());
        let table = Table::new()
            .with("entered", months.iter().map(|month| format!("{}-{:02}-01", 2020 + month / 12, 1 + month % 12)));
        let table =
            table.with("marker", &marker).with("y", deaths.iter().zip(&ends).map(|(death, end)| death.min(*end)));
        let data = table.with("died", deaths.iter().zip(&ends).map(|(death, end)| death < end)).save();
        data.select("forward --event died").selects("marker").warning("drift").is_some()
    };
    assert_eq!([has_drift(0.0), has_drift(0.05)], [false, true]);
}
