//! Runs commands on one table, and reads their results.

use std::fmt::{self, Display};
use std::ops::Index;
use std::panic::{AssertUnwindSafe, catch_unwind};

use serde_json::Value;

use crate::common::{Run, Workdir, fixture, shared, strings};

/// A table on disk, in a directory of its own.
pub struct Data {
    pub dir: Workdir,
    path: String,
}

impl Data {
    pub fn new(csv: impl Display) -> Self {
        Self { dir: Workdir::with_file("t.csv", csv.to_string()), path: "t.csv".into() }
    }

    /// A table in `fixtures/known/`.
    pub fn known(name: &str) -> Self {
        Self { dir: Workdir::new(), path: fixture(&format!("known/{name}")) }
    }

    /// A public table from beside the checkout.
    #[track_caller]
    pub fn public(name: &str) -> Self {
        Self { dir: Workdir::new(), path: shared(name).unwrap().display().to_string() }
    }

    pub fn text(&self) -> String {
        self.dir.read(&self.path)
    }

    /// Runs the words of `line`, then `more` as they are, on this table.
    pub fn run_with(&self, line: &str, more: &[&str]) -> Run {
        self.dir.fsel(line.split_whitespace().chain(more.iter().copied()).chain([self.path.as_str()]))
    }

    pub fn run(&self, line: &str) -> Run {
        self.run_with(line, &[])
    }

    /// The result of a run that must succeed.
    #[track_caller]
    pub fn select(&self, line: &str) -> Outcome {
        Outcome::of(self.run(line).succeeds())
    }
}

/// Asserts that the run ended as bad usage, wrote no result and named what to use.
#[track_caller]
pub fn assert_refused(run: &Run) {
    let advice = run.exits(2).stderr.split_once("use ").map_or("", |(_, advice)| advice);
    assert!(run.stdout.is_empty() && advice.contains(['-', '`']), "the refusal names nothing to use\n{run}");
}

/// A result that is valid by the schema.
pub struct Outcome(Value);

impl Outcome {
    #[track_caller]
    pub fn of(run: &Run) -> Self {
        Self(run.json_at_any_status())
    }

    pub fn selected(&self) -> Vec<String> {
        strings(&self["selected"])
    }

    /// The selection in alphabetical order.
    pub fn set(&self) -> Vec<String> {
        sorted(self.selected())
    }

    pub fn has(&self, name: &str) -> bool {
        self.selected().iter().any(|selected| selected == name)
    }

    pub fn steps(&self) -> &[Value] {
        self["steps"].as_array().unwrap()
    }

    /// The feature of each step that has one.
    pub fn order(&self) -> Vec<&str> {
        self.steps().iter().filter_map(|step| step["feature"].as_str()).collect()
    }

    pub fn scores(&self) -> Vec<f64> {
        self.steps().iter().map(|step| number(&step["score"])).collect()
    }

    /// A field of the first step that moves `feature`.
    #[track_caller]
    pub fn of_feature(&self, feature: &str, field: &str) -> f64 {
        let step = self.steps().iter().find(|step| step["feature"] == feature);
        let Some(value) = step.and_then(|step| step[field].as_f64()) else {
            panic!("no {field} for {feature}\n{self}")
        };
        value
    }

    #[track_caller]
    pub fn score(&self, feature: &str) -> f64 {
        self.of_feature(feature, "score")
    }

    /// The best score among the steps that leave `size` features.
    pub fn best_of_size(&self, size: usize) -> f64 {
        let of_size = self.steps().iter().filter(|step| step["size"] == size);
        of_size.map(|step| number(&step["score"])).fold(f64::NEG_INFINITY, f64::max)
    }

    #[track_caller]
    pub fn validation(&self, field: &str) -> f64 {
        number(&self["validation"][field])
    }

    pub fn warning(&self, kind: &str) -> Option<&str> {
        self["warnings"].as_array()?.iter().find(|warning| warning["kind"] == kind)?["message"].as_str()
    }

    pub fn exclusion(&self, feature: &str) -> Option<&str> {
        self["input"]["excluded"].as_array()?.iter().find(|entry| entry["feature"] == feature)?["reason"].as_str()
    }

    /// Asserts the selection, in any order.
    #[track_caller]
    pub fn selects(&self, names: &str) -> &Self {
        assert!(self.set() == set(names), "expected {names}\n{self}");
        self
    }

    #[track_caller]
    pub fn selects_in_order(&self, names: &str) -> &Self {
        assert!(self.selected() == words(names), "expected {names} in that order\n{self}");
        self
    }
}

impl Index<&str> for Outcome {
    type Output = Value;

    fn index(&self, field: &str) -> &Value {
        &self.0[field]
    }
}

impl Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let shown = ["command", "selected", "stop", "warnings", "steps"];
        shown.iter().try_for_each(|field| writeln!(f, "{field}: {:.600}", self[field].to_string()))
    }
}

#[track_caller]
pub fn number(value: &Value) -> f64 {
    let Some(number) = value.as_f64() else { panic!("{value} is no number") };
    number
}

pub fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(String::from).collect()
}

pub fn sorted(mut names: Vec<String>) -> Vec<String> {
    names.sort();
    names
}

pub fn set(names: &str) -> Vec<String> {
    sorted(words(names))
}

#[track_caller]
pub fn assert_near(got: f64, expected: f64, tolerance: f64) {
    assert!((got - expected).abs() <= tolerance, "got {got}, expected {expected} ± {tolerance}");
}

/// For a figure that its source prints to six decimals.
#[track_caller]
pub fn assert_close(got: f64, expected: f64) {
    assert_near(got, expected, 1e-6);
}

/// Checks every case, also after one fails, and then names those that failed.
#[track_caller]
pub fn for_each<T: fmt::Debug>(cases: impl IntoIterator<Item = T>, check: impl Fn(&T)) {
    let failed: Vec<T> =
        cases.into_iter().filter(|case| catch_unwind(AssertUnwindSafe(|| check(case))).is_err()).collect();
    assert!(failed.is_empty(), "{} failed: {failed:?}", failed.len());
}

/// Asserts that `holds` is true for at least nine in ten of the seeds `0..seeds`.
#[track_caller]
pub fn assert_nine_in_ten(claim: &str, seeds: u64, holds: impl Fn(u64) -> bool) {
    let missed: Vec<u64> = (0..seeds).filter(|&seed| !holds(seed)).collect();
    let hits = seeds - missed.len() as u64;
    println!("measured: {claim}: {hits} of {seeds}");
    assert!(hits * 10 >= seeds * 9, "{claim}: not with seeds {missed:?}");
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let values: Vec<f64> = values.into_iter().collect();
    values.iter().sum::<f64>() / values.len() as f64
}

fn help(command: &str) -> String {
    Workdir::new().fsel(command.split_whitespace().chain(["--help"])).succeeds().stdout.clone()
}

/// The values that the help of `command` lists for `option`.
pub fn possible_values(command: &str, option: &str) -> Vec<String> {
    let help = words(&help(command)).join(" ");
    let (_, rest) = help.split_once(&format!("{option} <")).unwrap();
    let (_, rest) = rest.split_once("[possible values:").unwrap();
    words(&rest.split_once(']').unwrap().0.replace(',', " "))
}

/// Every criterion in the help but `exec`, which needs an evaluator.
pub fn criteria() -> Vec<String> {
    let mut names = possible_values("forward", "--criterion");
    names.retain(|name| name != "exec");
    assert!(names.len() >= 27, "the help lists only {names:?}");
    names
}

fn declares(help_line: &str, option: &str) -> bool {
    help_line.split_whitespace().take_while(|word| word.starts_with('-')).any(|word| word == option)
}

/// Every command whose help lists `option`.
pub fn commands_with(option: &str) -> Vec<String> {
    let overview = help("");
    let listed = overview.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names = listed.filter(|line| !line.starts_with("   ")).filter_map(|line| line.split_whitespace().next());
    let takes = |name: &&str| *name != "help" && help(name).lines().any(|line| declares(line, option));
    let found: Vec<String> = names.filter(takes).map(String::from).collect();
    assert!(!found.is_empty(), "no command takes {option}");
    found
}

/// Every command that takes `option`, and the variants that walk in the other direction or by shares.
pub fn variants_with(option: &str) -> Vec<String> {
    let variants = ["floating --from full", "plus-minus --add 1 --remove 2", "backward --step 0.3"];
    commands_with(option).into_iter().chain(variants.map(String::from)).collect()
}
