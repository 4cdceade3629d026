//! Every criterion with every search: a sound result where pairs.rs demands one, else a refusal that names what to use.

use crate::generate::{MIXED_ROWS, MIXED_USABLE, TARGETS, Table, Target, mixed, tiny};
use crate::pairs::{criteria_for, pairs};
use crate::support::{Data, Outcome, assert_refused, commands_with, for_each, number, possible_values};

fn assert_sound(result: &Outcome) {
    let mut selected = result.set();
    selected.dedup();
    assert_eq!(selected.len(), result.selected().len(), "a pick repeats\n{result}");
    assert!(selected.iter().all(|name| MIXED_USABLE.contains(&name.as_str())), "{result}");
    assert!(result["stop"]["complete"] == true && result["stop"]["size"] == selected.len(), "{result}");
    assert_eq!(result["input"]["rows"], MIXED_ROWS);
    for (name, reason) in [("id", "identifier"), ("flat", "constant"), ("blank", "empty")] {
        assert_eq!(result.exclusion(name), Some(reason), "{result}");
    }
    assert!(
        (1..).zip(result.steps()).all(|(at, step)| step["step"] == at && number(&step["score"]).is_finite()),
        "{result}"
    );
}

fn check_every_pair(target: Target) {
    let data = mixed(target).save();
    let pairs = pairs(target);
    for_each(pairs.must_be_refused, |pair| assert_refused(&data.run(&format!("{pair} -k 3"))));
    for_each(pairs.must_run, |pair| {
        let [one, eight] = [1, 8].map(|threads| data.run(&format!("{pair} -k 3 --threads {threads}")));
        let result = Outcome::of(one.succeeds());
        assert_sound(&result);
        assert!(result.selected().len() == 3 && result["stop"]["reason"] == "k", "{result}");
        assert!(one.stdout == eight.stdout, "the thread count shows\n{one}\n{eight}");
    });
}

#[test]
fn every_pair_works_alike_at_any_thread_count_on_two_classes() {
    check_every_pair(Target::TwoClasses);
}

#[test]
fn every_pair_works_alike_at_any_thread_count_on_three_classes() {
    check_every_pair(Target::ThreeClasses);
}

#[test]
fn every_pair_works_alike_at_any_thread_count_on_a_number() {
    check_every_pair(Target::Number);
}

fn check_sizes_itself(lines_for: impl Fn(Target) -> Vec<String>) {
    for_each(TARGETS, |&target| {
        let data = mixed(target).save();
        for_each(lines_for(target), |line| {
            let result = data.select(&format!("{line} --threads 1"));
            assert_sound(&result);
            assert_eq!(result["stop"]["reason"], "cv", "{result}");
            assert!(result.validation("held_out") > result.validation("baseline") + 0.1, "{result}");
            assert_eq!(data.select(&format!("{line} --threads 8"))["validation"], result["validation"]);
        });
    });
}

#[test]
fn every_criterion_chooses_its_size_on_held_out_rows() {
    check_sizes_itself(|target| {
        let with_target = criteria_for(target).filter(|&name| name != "variance");
        with_target.map(|name| format!("forward -c {name}")).collect()
    });
}

#[test]
fn every_command_chooses_its_size_on_held_out_rows() {
    check_sizes_itself(|_| commands_with("--stop").iter().map(|name| format!("{name} --stop cv")).collect());
}

#[test]
fn every_command_works_without_options_and_alike_at_any_thread_count() {
    for_each(TARGETS, |&target| {
        let data = mixed(target).save();
        for_each(commands_with("--validate"), |command| {
            let [one, eight] = [1, 8].map(|threads| data.run(&format!("{command} --threads {threads}")));
            let result = Outcome::of(one.succeeds());
            assert_sound(&result);
            assert!(result.has("strong"), "{result}");
            assert!(one.stdout == eight.stdout, "the thread count shows\n{one}\n{eight}");
        });
    });
}

#[test]
fn a_refused_pair_names_criteria_that_suit_the_search() {
    let data = mixed(Target::TwoClasses).save();
    for_each(pairs(Target::TwoClasses).must_be_refused, |pair| {
        let run = data.run(&format!("{pair} -k 1"));
        if pair.starts_with("branch-bound") {
            run.exits(2).says("separation");
        } else {
            run.exits(2).says("cmi").says("cfs");
        }
    });
}

#[test]
fn the_default_criterion_follows_the_search_and_the_task() {
    let (classes, numbers) = (mixed(Target::TwoClasses).save(), mixed(Target::Number).save());
    let defaults = [
        ("rank", "mi", "mi"),
        ("forward", "jmi", "boost"),
        ("backward", "linear", "linear"),
        ("branch-bound", "separation", "r2"),
    ];
    for (search, for_classes, for_numbers) in defaults {
        assert_eq!(classes.select(&format!("{search} -k 1"))["criterion"], for_classes);
        assert_eq!(numbers.select(&format!("{search} -k 1"))["criterion"], for_numbers);
    }
    let taller = crate::generate::planted(0, 200, &[1.0], 2).save();
    for (options, expected) in [("", "boost"), ("--bins 4", "jmi"), ("--model linear", "linear")] {
        assert_eq!(taller.select(&format!("forward {options}"))["criterion"], expected);
    }
}

#[test]
fn every_metric_serves_every_wrapper_on_its_own_task() {
    let (classes, numbers) = (mixed(Target::TwoClasses).save(), mixed(Target::Number).save());
    for_each(possible_values("forward", "--metric"), |metric| {
        if metric == "c-index" {
            // Its own task is survival, which `references.rs` has.
            return [&classes, &numbers].iter().for_each(|data| _ = data.run("forward --metric c-index").exits(2));
        }
        let is_for_numbers = metric.contains("r2") || metric.starts_with("neg-");
        let (right, wrong) = if is_for_numbers { (&numbers, &classes) } else { (&classes, &numbers) };
        for wrapper in ["knn", "linear", "forest", "boost"] {
            let line = format!("forward -c {wrapper} --metric {metric} -k 1 --validate");
            let result = right.select(&line);
            assert_eq!(result.selects("strong")["validation"]["metric"], **metric);
            assert!(result.validation("held_out") > result.validation("baseline"), "{result}");
            // D² serves both tasks.
            wrong.run(&line).exits(if *metric == "d2" { 0 } else { 2 });
        }
    });
}

#[test]
fn the_command_in_a_result_repeats_it() {
    let data = mixed(Target::ThreeClasses).save();
    for_each(commands_with("--validate"), |command| {
        let run = data.run(&format!("{command} --seed 5 --exclude weak --keep n0 --folds 3 --validate"));
        let again = data.dir.shell(&run.json()["command"].as_str().unwrap().replacen("fsel", "\"$FSEL\"", 1));
        assert!(again.stdout == run.stdout, "{run}\n{again}");
    });
}

#[test]
fn bad_input_earns_one_line_and_no_result() {
    let good = tiny("x z y").save();
    let cases = [
        (good.dir.fsel(["forward", "absent.csv"]), "absent.csv"),
        (good.run("forward --target yy"), "yy"),
        (good.run("forward --keep zz"), "`z`"),
        (tiny("x").with("y", [1; 8]).save().run("forward"), "--target"),
        (Data::new(Table::new().with("x", [0; 0]).with("y", [0; 0])).run("forward"), "rows"),
    ];
    for (run, cause) in cases {
        run.says(cause);
        assert!(matches!(run.status, 1 | 2) && run.stdout.is_empty() && run.stderr.lines().count() == 1, "{run}");
    }
}
