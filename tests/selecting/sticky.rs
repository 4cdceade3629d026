//! A nightly selection that stays put.

use crate::common::strings;
use crate::generate::{Dice, Table, linear, planted};
use crate::support::{Data, Outcome, assert_nine_in_ten, for_each, set};

/// The last two are near the edge of the size rule, so a fresh selection takes them on some nights only.
const WEIGHTS: [f64; 6] = [1.0, 0.7, 0.5, 0.3, 0.1, 0.08];

fn night_after(old: &str, tonight: &Data, line: &str) -> (Outcome, i32) {
    tonight.dir.write("old.json", old);
    let run = tonight.run(&format!("{line} -q --against old.json --sticky"));
    (Outcome::of(&run), run.status)
}

fn chosen(table: &Table, line: &str) -> String {
    table.save().run(line).succeeds().stdout.clone()
}

/// Whether exactly these were dropped and added, with the alarm that goes with a change.
fn changes_only(old: &Table, tonight: &Table, line: &str, dropped: &str, added: &str) -> bool {
    let old = chosen(old, line);
    let (new, status) = night_after(&old, &tonight.save(), line);
    let mut expected = strings(&crate::common::parse(&old).unwrap()["selected"]);
    expected.retain(|name| !set(dropped).contains(name));
    let listed = |field: &str| crate::support::sorted(strings(&new["against"][field]));
    status == 3
        && listed("dropped") == set(dropped)
        && listed("added") == set(added)
        && new.selected().starts_with(&expected)
}

#[test]
fn with_no_drift_the_columns_stay_where_a_fresh_selection_moves() {
    let old = chosen(&linear(0, 800, &WEIGHTS, 6), "forward");
    let first = strings(&crate::common::parse(&old).unwrap()["selected"]);
    let mut n_moved = 0;
    for night in 1..=12 {
        let data = linear(night, 800, &WEIGHTS, 6).save();
        let (sticky, status) = night_after(&old, &data, "forward");
        assert_eq!((sticky.selected(), status), (first.clone(), 0), "night {night}");
        n_moved += usize::from(night <= 6 && data.select("forward").selected() != first);
    }
    assert!(n_moved > 0, "these nights are no test of --sticky");
}

#[test]
fn a_new_cause_is_added_and_the_rest_stay() {
    assert_nine_in_ten("only the new cause is added", 5, |seed| {
        let (old, tonight) = (linear(seed, 1500, &[1.0, 0.6, 0.0], 4), linear(seed + 50, 1500, &[1.0, 0.6, 0.6], 4));
        changes_only(&old, &tonight, "forward", "", "s2")
    });
}

/// `y` follows `a`, `b`, and the square of `c`. `a` has a noisier twin. The `dead` column reads noise.
fn with_spare(seed: u64, dead: &str) -> Table {
    let (mut dice, rows) = (Dice::new(seed), 1500);
    let [a, b, c] = [(); 3].map(|()| dice.normals(rows));
    let y = dice.blur(&(0..rows).map(|row| a[row] + 0.7 * b[row] + 0.5 * c[row] * c[row]).collect::<Vec<_>>(), 0.7);
    let mut table = Table::new().with("spare", dice.blur(&a, 0.5)).noise(&mut dice, rows, 3);
    for (name, values) in [("a", a), ("b", b), ("c", c)] {
        table = table.with(name, if name == dead { dice.normals(rows) } else { values });
    }
    table.with("y", y)
}

#[test]
fn a_column_that_dies_is_replaced_and_the_rest_stay() {
    for_each(["forward", "forward -k 3 --validate", "forward -c cmim"], |line| {
        assert!(changes_only(&with_spare(1, ""), &with_spare(2, "a"), line, "a", "spare"));
    });
    assert!(changes_only(&with_spare(1, ""), &with_spare(2, "").map("a", |_| String::new()), "forward", "a", "spare"));
}

#[test]
fn a_dead_column_that_never_correlated_is_dropped_also_after_a_sticky_night() {
    let (quiet, status) = night_after(&chosen(&with_spare(3, ""), "forward"), &with_spare(4, "").save(), "forward");
    assert_eq!((quiet.order(), status), (quiet.selected().iter().map(String::as_str).collect(), 0));
    let tonight = with_spare(4, "").save();
    tonight.dir.write("old.json", chosen(&with_spare(3, ""), "forward"));
    let carried = tonight.run("forward --against old.json --sticky").succeeds().stdout.clone();
    let (new, status) = night_after(&carried, &with_spare(5, "c").save(), "forward");
    assert_eq!((new.set(), &new["against"]["verdict"], status), (set("a b"), &"degraded".into(), 3));
}

#[test]
fn under_k_a_stronger_cause_takes_the_weakest_place() {
    let (old, tonight) = (linear(6, 1500, &[1.0, 0.4, 0.0], 3), linear(7, 1500, &[1.0, 0.4, 0.9], 3));
    assert!(changes_only(&old, &tonight, "forward -k 2", "s1", "s2"));
}

#[test]
fn the_options_of_tonight_still_hold() {
    let (old, data) =
        (chosen(&planted(0, 800, &[1.5, 1.0, 0.7], 2), "forward"), planted(1, 800, &[1.5, 1.0, 0.7], 2).save());
    night_after(&old, &data, "forward --exclude s1").0.selects("s0 s2");
    night_after(&old, &data, "forward --keep n0").0.selects("s0 s1 s2 n0");
    night_after(&old, &data, "forward --max-size 2").0.selects("s0 s1");
    data.run("forward --sticky").exits(2).says("--against");
}

#[test]
fn a_run_that_is_cut_short_keeps_the_old_columns() {
    let table = linear(8, 3000, &[1.0, 0.7], 20);
    let old = chosen(&table, "forward -k 2 --keep n3,n7");
    let (new, _) = night_after(&old, &table.save(), "forward -c forest --time-limit 0.5s");
    assert!(new.selects("n3 n7")["stop"]["complete"] == false);
}

#[test]
fn every_kind_of_target_holds_and_is_repaired() {
    let text = std::fs::read_to_string(crate::common::fixture("patients.csv")).unwrap();
    let only = "--only age,sex,marker,smoker,clinic,shoe_size";
    // Each with a strong cause of that target.
    let cases = [
        ("-t months --event died", "marker"),
        ("-t visits --exposure years_insured", "marker"),
        ("-t has_*", "smoker"),
        ("-t pressure --adjust age,sex", "marker"),
    ];
    for_each(cases, |(options, cause)| {
        let (data, line) = (Data::new(&text), format!("forward {only} {options}"));
        let old = data.run(&line).succeeds().stdout.clone();
        let (same, status) = night_after(&old, &data, &format!("{line} --seed 1"));
        assert_eq!((same.selected(), status), (data.select(&line).selected(), 0));
        let (new, status) = night_after(&data.run(&format!("{line} --exclude {cause}")).stdout, &data, &line);
        assert_eq!((strings(&new["against"]["added"]), status), (vec![cause.to_string()], 3));
    });
}
