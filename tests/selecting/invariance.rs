//! Changes to a table that must change no choice.

use crate::generate::{Dice, MIXED_ROWS, TARGETS, Table, Target, mixed};
use crate::pairs::criteria_for;
use crate::support::{commands_with, for_each};

/// Every criterion for this target, and every command that brings its own.
fn lines(target: Target) -> Vec<String> {
    let by_criterion = criteria_for(target).map(|name| format!("forward -c {name} -k 4"));
    let (sized, searches) = (commands_with("-k"), commands_with("--criterion"));
    let methods = commands_with("--validate").into_iter().filter(|name| !searches.contains(name));
    by_criterion.chain(methods.map(|name| if sized.contains(&name) { name + " -k 4" } else { name })).collect()
}

fn check(targets: &[Target], exempt: &str, change: impl Fn(Table) -> Table) {
    compare(targets, exempt, "", |target| [mixed(target), change(mixed(target))]);
}

fn compare(targets: &[Target], exempt: &str, options: &str, tables: impl Fn(Target) -> [Table; 2]) {
    for_each(targets, |&&target| {
        let [before, after] = tables(target).map(|table| table.save());
        for_each(lines(target).iter().filter(|line| !line.split(' ').any(|word| word == exempt)), |line| {
            let line = &format!("{line} {options}");
            assert_eq!(after.select(line).selected(), before.select(line).selected(), "{line} on {target:?}");
        });
    });
}

/// A row's fold follows its own cells, so that new rows leave it in place. Where the cells change, a group of its
/// own holds it there instead.
fn check_on_same_folds(exempt: &str, change: impl Fn(Table) -> Table) {
    let numbered = |target| mixed(target).with("place", 0..MIXED_ROWS);
    compare(&TARGETS, exempt, "-t y --group place", |target| [numbered(target), change(numbered(target))]);
}

fn recompute(table: Table, names: &[&str], change: impl Fn(f64) -> f64) -> Table {
    names.iter().fold(table, |table, name| table.map(name, |cell| change(cell.parse().unwrap()).to_string()))
}

#[test]
fn adding_a_billion_to_columns_changes_no_choice() {
    check_on_same_folds("", |table| recompute(table, &["strong", "gappy", "n0"], |value| value + 1e9));
}

#[test]
fn scaling_columns_changes_no_choice() {
    check_on_same_folds("variance", |table| {
        recompute(recompute(table, &["strong", "gappy"], |value| value * 1e-12), &["n0"], |value| value * 1e12)
    });
}

#[test]
fn shifting_or_scaling_a_numeric_target_changes_no_choice() {
    check(&[Target::Number], "", |table| recompute(table, &["y"], |value| value + 1e9));
    check(&[Target::Number], "", |table| recompute(table, &["y"], |value| value * 1e-12));
}

#[test]
fn row_order_changes_no_choice() {
    check(&TARGETS, "", |table| table.rows(&Dice::new(0).shuffled(0..MIXED_ROWS)));
}

#[test]
fn label_spelling_changes_no_choice() {
    // The new labels sort in another order than the old.
    let respell = |cell: &str| {
        let labels = [
            ("no", "z"),
            ("yes", "a"),
            ("low", "2"),
            ("mid", "0"),
            ("top", "1"),
            ("red", "a"),
            ("green", "z"),
            ("blue", "m"),
        ];
        labels.iter().find(|(old, _)| *old == cell).unwrap().1.to_owned()
    };
    check(&[Target::TwoClasses, Target::ThreeClasses], "", |table| table.map("y", respell).map("colour", respell));
}
