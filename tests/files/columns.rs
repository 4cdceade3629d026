//! Naming columns: the header's names, COLS, bundles and costs.

use crate::common::{Workdir, fixture};
use crate::tables::{each, parquet_bytes, run, table, warning};
use polars::prelude::{Column, DataFrame};
use serde_json::json;

fn genes() -> Workdir {
    let row = |row: usize| format!("{},{},{},{},{}", row % 2 * 9 + row % 5, row % 3, row % 7, row % 11, row % 2);
    Workdir::with_file("t.csv", table("g1,g2,g*,total,Label", 80, row))
}

fn ranked(dir: &Workdir, options: &str) -> String {
    let mut names = run(dir, &format!("rank t.csv {options}")).selected();
    names.sort();
    names.join(" ")
}

#[test]
fn inspect_gives_each_columns_type_role_and_counts() {
    let found = Workdir::new().fsel(["inspect", &fixture("churn.csv")]).json();
    let dialect = json!({"delimiter": ",", "decimal": ".", "encoding": "UTF-8", "header": true, "skipped_lines": 0});
    assert_eq!((&found["dialect"], &found["rows"], &found["target"]), (&dialect, &1500.into(), &"churned".into()));
    assert_eq!(
        (&found["columns"][0]["reason"], &found["columns"][1]["reason"]),
        (&"identifier".into(), &"date".into())
    );
    assert_eq!(
        found["columns"][3],
        json!({"name": "age", "type": "number", "role": "feature", "distinct": 63, "missing": 92})
    );
}

#[test]
fn a_repeated_name_is_told_apart_and_found_again() {
    let dir = Workdir::with_file("t.csv", table("a,a,y", 40, |row| format!("{},{},{}", row % 3, row % 2 * 5, row % 2)));
    let found = run(&dir, "inspect t.csv").json();
    assert_eq!(each(&found["columns"], "name"), "a,a_2,y");
    assert!(warning(&found, "repeated-name").unwrap().contains("columns 1 and 2"));
    run(&dir, "rank t.csv -k 1 -o pick.json").succeeds();
    assert!(run(&dir, "apply pick.json t.csv").stdout.starts_with("a_2,y\n0,0\n5,1\n"));
}

#[test]
fn cols_are_names_lists_globs_or_files() {
    let dir = genes();
    dir.write("list.txt", "\u{feff}g2\r\n\r\ntotal\r\n");
    run(&dir, "rank t.csv -k 1 -o pick.json").succeeds();
    assert_eq!(ranked(&dir, "--only G1,TOTAL -t label"), "g1 total");
    assert_eq!(ranked(&dir, "--only g?"), "g* g1 g2");
    assert_eq!(ranked(&dir, "--only g*"), "g*");
    assert_eq!(ranked(&dir, "--exclude g{1,2}"), "g* total");
    assert_eq!(ranked(&dir, "--only @list.txt"), "g2 total");
    assert_eq!(ranked(&dir, "--exclude @pick.json"), "g* g2 total");
    run(&dir, "rank t.csv --keep totl").exits(2).says("the nearest is `total`");
    run(&dir, "rank t.csv --keep @absent.txt").exits(1).says("absent.txt");
}

#[test]
fn a_bundle_enters_as_one_feature() {
    let result = run(&genes(), "forward t.csv -k 1 --bundle pair=g1,g2").json();
    assert_eq!((&result["selected"], &result["steps"][0]["feature"]), (&json!(["g1", "g2"]), &"pair".into()));
}

#[test]
fn costs_files_come_in_any_usual_form() {
    let dir = genes();
    for (name, content) in [
        ("plain.csv", "*,9\ng1,2.5\n"),
        ("header.csv", "column,cost\n*,9\ng1,2.5\n"),
        ("spaced.csv", "*,9\n,\ng1,2.5\n"),
        ("comma.csv", "*;9\ng1;2,5\n"),
        ("money.csv", "column,cost\n*,$9\ng1,$2.50\n"),
        ("costs.json", r#"{"*": 9, "g1": 2.5}"#),
        ("total.csv", "g1,2.5\ng2,9\ng*,9\ntotal,9\n"),
    ] {
        dir.write(name, content);
        let result = run(&dir, &format!("forward t.csv -k 2 --costs {name} --budget 3")).json();
        assert_eq!((&result["selected"], &result["steps"][0]["cost"]), (&json!(["g1"]), &2.5.into()), "{name}");
    }
    let piped = dir.fsel_with_stdin("forward t.csv -k 2 --costs - --budget 3".split(' '), "column,cost\n*,9\ng1,1\n");
    assert_eq!(piped.selected(), ["g1"]);
}

#[test]
fn a_bad_costs_file_names_the_column() {
    for (content, words) in
        [("*,1\ng1,-2\n", "`g1`"), ("*,1\ng1,dear\n", "`g1`"), ("*,1\nq9,1\n", "`q9`"), ("g1,1\n", "`g2`")]
    {
        let dir = genes();
        dir.write("costs.csv", content);
        run(&dir, "forward t.csv --costs costs.csv --budget 3").exits(1).says(words);
    }
}

#[test]
fn any_selected_name_is_read_back_from_a_list_of_names() {
    let names = ["{a}", "two\nlines", "two\\nlines", "\u{1b}[1m", " padded ", "\"quoted\"", "a,b", "x*", "7"];
    let column = |(at, name): (usize, &&str)| {
        Column::new((*name).into(), Vec::from_iter((0..40).map(|row| row * row % (at as i32 + 5))))
    };
    let columns = names.iter().chain(&["other", "y"]).enumerate().map(column).collect();
    let dir = Workdir::with_file("t.parquet", parquet_bytes(DataFrame::new(40, columns).unwrap()));
    let chosen = run(&dir, "rank t.parquet --exclude other").selected();
    assert_eq!(chosen.len(), names.len());
    run(&dir, "rank t.parquet --exclude other --format names -o names.txt").succeeds();
    assert_eq!(dir.read("names.txt").lines().count(), names.len());
    assert_eq!(run(&dir, "rank t.parquet --only @names.txt").selected(), chosen);
}
