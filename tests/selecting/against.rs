//! The verdict on an earlier selection, which a nightly job relies on.

use crate::generate::{Dice, Table, linear, planted};
use crate::support::{Outcome, for_each};

const SHIFTS: [f64; 3] = [1.5, 0.8, 0.6];

/// Asserts the verdict, its exit status, and that any alarm is one line on stderr even under `-q`.
fn check(line: &str, old: &Table, tonight: &Table, verdict: &str) {
    let data = tonight.save();
    data.dir.write("old.json", &old.save().run(line).succeeds().stdout);
    let run = data.run(&format!("{line} -q --against old.json"));
    let is_alarm = verdict != "holds";
    assert_eq!(Outcome::of(run.exits(3 * i32::from(is_alarm)))["against"]["verdict"], verdict, "{run}");
    assert_eq!(run.stderr.lines().count(), usize::from(is_alarm), "{run}");
}

#[test]
fn a_column_that_is_gone_empty_constant_or_retyped_breaks_it() {
    let (old, tonight) = (planted(0, 1000, &SHIFTS, 3), planted(1, 1000, &SHIFTS, 3));
    check("forward", &old, &planted(1, 1000, &SHIFTS[..2], 3), "broken");
    let changes: [fn(&str) -> String; 3] =
        [|_| String::new(), |_| "0".into(), |cell| format!("level {}", cell.len() % 3)];
    for change in changes {
        check("forward", &old, &tonight.clone().map("s0", change), "broken");
    }
}

#[test]
fn a_column_that_turns_to_noise_degrades_it() {
    for_each(["forward", "forward -c cmim -k 3"], |line| {
        check(line, &planted(0, 1000, &SHIFTS, 3), &planted(1, 1000, &[0.0, 0.8, 0.6], 3), "degraded");
    });
}

#[test]
fn a_new_cause_outdoes_it() {
    check("forward", &planted(0, 1000, &[1.0, 0.0], 3), &planted(1, 1000, &[1.0, 1.5], 3), "outdone");
}

#[test]
fn a_cause_that_is_replaced_in_later_rows_is_seen_in_time() {
    let mut dice = Dice::new(2);
    let (first, second) = (dice.normals(2000), dice.normals(2000));
    let y: Vec<f64> = (0..2000).map(|t| if t < 1000 { first[t] } else { second[t] } + 0.5 * dice.normal()).collect();
    let table = Table::new().with("t", 0..2000).with("first", first).with("second", second).with("y", y);
    check("forward --time t", &table.rows(&Vec::from_iter(0..1000)), &table, "degraded");
}

#[test]
fn a_few_more_rows_raise_no_alarm() {
    let table = linear(3, 1400, &[0.8, 0.4, 0.2, 0.12, 0.1, 0.08], 8);
    let first = |rows: usize| table.rows(&Vec::from_iter(0..rows));
    for_each(1..=20, |&night| check("forward", &first(1000), &first(1000 + 10 * night), "holds"));
}
