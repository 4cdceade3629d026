//! The user's own evaluator.
#![cfg(unix)]

use crate::common::{Run, Workdir};
use crate::generate::{Table, planted, tiny_column};
use crate::support::{Data, Outcome, assert_refused, for_each, sorted, variants_with};

/// Logs its start and every question. `s0` is worth 100, `s1` 50, and each column costs 1.
const EVALUATOR: &str = r#"
echo started >> starts
while IFS= read -r line; do
    printf '%s\n' "$line" >> asked
    asked=$((${asked:-0} + 1))
    if [ "$asked" = "$1" ]; then eval "$2"; continue; fi
    score=0
    case $line in *'"s0"'*) score=100;; esac
    case $line in *'"s1"'*) score=$((score + 50));; esac
    IFS=,
    for name in $line; do score=$((score - 1)); done
    echo $score
done
"#;

fn six_columns() -> Data {
    planted(0, 40, &[0.0, 0.0], 4).save()
}

/// `fault` is the number of a question, and what to do in place of answering it.
fn run(data: &Data, line: &str, fault: &str) -> Run {
    data.dir.write("evaluator.sh", EVALUATOR);
    data.run_with(&format!("{line} -c exec --exec"), &[&format!("sh evaluator.sh {fault}")])
}

fn questions(dir: &Workdir) -> Vec<Vec<String>> {
    let features =
        |line| sorted(crate::common::strings(&serde_json::from_str::<serde_json::Value>(line).unwrap()["features"]));
    dir.read("asked").lines().map(features).collect()
}

#[test]
fn one_process_is_asked_about_no_subset_twice() {
    let lines = variants_with("--criterion").into_iter().flat_map(|search| [format!("{search} -k 2"), search]);
    for_each(lines.filter(|line| line != "rank"), |line| {
        let data = six_columns();
        let run = run(&data, line, "");
        if line.starts_with("branch-bound") {
            return assert_refused(&run);
        }
        Outcome::of(run.succeeds()).selects("s0 s1");
        let asked = questions(&data.dir);
        assert_eq!(asked.iter().collect::<std::collections::HashSet<_>>().len(), asked.len(), "{asked:?}");
        assert_eq!(data.dir.read("starts"), "started\n");
    });
}

#[test]
fn the_scores_are_the_evaluators_own() {
    assert_eq!(Outcome::of(run(&six_columns(), "forward -k 3", "").succeeds()).scores(), [99.0, 148.0, 147.0]);
}

#[test]
fn no_question_breaks_a_constraint() {
    for_each(["forward", "floating", "plus-minus", "exhaustive", "anneal", "genetic"], |search| {
        let data = six_columns();
        data.dir.write("costs.csv", "column,cost\ns*,5\nn*,1\n");
        let run = run(&data, &format!("{search} --keep n0 --bundle pair=n1,n2 --costs costs.csv --budget 8"), "");
        Outcome::of(run.succeeds()).selects("n0 s0");
        for asked in questions(&data.dir) {
            let has = |name: &str| asked.iter().any(|asked| asked == name);
            assert!(has("n0") && has("n1") == has("n2"), "{asked:?}");
            assert!(asked.iter().map(|name| if name.starts_with('s') { 5 } else { 1 }).sum::<u32>() <= 8, "{asked:?}");
        }
    });
}

#[test]
fn stochastic_searches_stay_within_their_evaluations() {
    for_each(["anneal", "genetic"], |search| {
        let data = planted(0, 40, &[0.0, 0.0], 20).save();
        run(&data, &format!("{search} -k 4 --evaluations 150"), "").succeeds();
        assert!(questions(&data.dir).len() <= 150, "{} were asked", questions(&data.dir).len());
    });
}

#[test]
fn a_failing_evaluator_is_reported_and_the_steps_so_far_are_kept() {
    // The first step takes six questions.
    let faults =
        [("exit", "ended"), ("'exit 7'", "ended"), ("'echo oops'", "oops"), ("'echo nan'", "nan"), ("echo", "number")];
    for_each(faults, |(fault, cause)| {
        let run = run(&six_columns(), "forward -k 3", &format!("8 {fault}"));
        let result = Outcome::of(run.exits(1).says("evaluator").says(cause));
        assert!(
            result.selects("s0")["stop"]["complete"] == false && result["stop"]["reason"] == "evaluator",
            "{result}"
        );
    });
}

#[test]
fn every_search_survives_an_evaluator_that_dies() {
    let cases = variants_with("--criterion").into_iter().flat_map(|search| [(search.clone(), 1), (search, 4)]);
    for_each(cases.filter(|(search, _)| search != "branch-bound"), |(search, question)| {
        let run = run(&six_columns(), &format!("{search} -k 2"), &format!("{question} exit"));
        assert_eq!(Outcome::of(run.exits(1).says("evaluator"))["stop"]["complete"], false);
    });
}

#[test]
fn a_missing_evaluator_is_an_error() {
    six_columns().run("forward -c exec -k 1").exits(2).says("--exec");
    six_columns().run("forward -c exec -k 1 --exec ./absent").exits(1).says("evaluator");
}

#[test]
fn column_names_reach_the_evaluator_only_as_json() {
    let table = Table::new().listed("$(touch made) é\\", tiny_column("x")).listed("\"a \"\"b\"\"\"", tiny_column("z"));
    let data = table.listed("y", tiny_column("y")).save();
    run(&data, "forward -k 2", "").succeeds();
    assert_eq!(questions(&data.dir).last().unwrap(), &["$(touch made) é\\", "a \"b\""]);
    assert!(!data.dir.path("made").exists());
}
