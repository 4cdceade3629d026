//! Which columns are features, identifiers, dates or the target.

use crate::common::Workdir;
use crate::tables::{each, inspect, parquet_bytes, run, table, warning};
use polars::prelude::*;
use serde_json::Value;

/// `row` mixed up, so that values differ and have no order.
fn scattered(row: usize) -> usize {
    row * 7919 % 10_007
}

/// What `inspect` says of a column of 200 rows beside two classes, one after the other.
fn facts(name: &str, cell: impl Fn(usize) -> String) -> Value {
    inspect(table(&format!("{name},y"), 200, |row| format!("{},{}", cell(row), row / 100)), "")["columns"][0].clone()
}

#[test]
fn one_value_and_blanks_is_a_feature_for_every_kind_of_criterion() {
    for tick in ["x", "1", "TRUE", "2024-01-31"] {
        let row = |row: usize| format!("{},{},{}", if row % 2 == 1 { tick } else { "" }, row % 7, row % 2);
        let dir = Workdir::with_file("t.csv", table("ticked,other,y", 80, row));
        for criterion in ["mi", "anova", "pearson", "auc", "chi2", "knn"] {
            assert_eq!(run(&dir, &format!("rank t.csv -k 1 -c {criterion}")).selected(), ["ticked"], "{tick}");
        }
    }
    assert_eq!(facts("flat", |_| "x".into())["reason"], "constant");
}

#[test]
fn a_name_makes_no_date_or_identifier_of_a_measurement() {
    for name in ["cost_index", "refunds_to_date", "date_premium", "lot_no"] {
        let found = facts(name, |row| (25_000 + 13 * scattered(row)).to_string());
        assert_eq!((&found["type"], &found["role"]), (&"number".into(), &"feature".into()), "{name}");
    }
}

#[test]
fn a_name_and_values_that_agree_make_a_date_or_an_identifier() {
    for first in [45_000, 20_240_101, 1_700_000_000, 1_700_000_000_000] {
        assert_eq!(facts("order_date", |row| (first + row % 28).to_string())["reason"], "date", "{first}");
    }
    assert_eq!(facts("order_id", |row| (13 * scattered(row)).to_string())["reason"], "identifier");
    assert_eq!(facts("invoice_no", |row| (5000 + row * 7 % 200).to_string())["reason"], "identifier");
    assert_eq!(facts("", |row| (row % 100).to_string())["reason"], "identifier");
}

#[test]
fn sorting_makes_no_identifier_of_a_measurement() {
    assert_eq!(facts("score", |row| format!("{row}.{}", 1 + row % 9))["role"], "feature");
    assert_eq!(facts("income", |row| (20_000 + 300 * row + row * row).to_string())["role"], "feature");
    assert_eq!(facts("n", |row| (700 + row + row / 10).to_string())["reason"], "identifier");
}

#[test]
fn codes_are_not_taken_for_repeating_identifiers() {
    let warns = |name: &str, n_values: usize| {
        let content = table(&format!("{name},y"), 600, |row| format!("{},{}", scattered(row) % n_values, row % 2));
        warning(&inspect(content, ""), "repeating-identifier").is_some()
    };
    assert!(!warns("ward_type_id", 40) && !warns("comfort_index", 150));
    assert!(warns("patient_id", 40) && warns("id", 40) && warns("device_id", 150));
}

fn with_pandas_index(mut frame: DataFrame, index: &str) -> Vec<u8> {
    let note = KeyValueMetadata::from_static(vec![("pandas".into(), format!(r#"{{"index_columns": [{index}]}}"#))]);
    let mut bytes = Vec::new();
    ParquetWriter::new(&mut bytes).with_key_value_metadata(Some(note)).finish(&mut frame).unwrap();
    bytes
}

#[test]
fn a_pandas_index_is_neither_target_nor_candidate() {
    let frame = df!("a" => [1, 5, 2, 6], "y" => [0, 1, 0, 1], "batch" => [7, 7, 8, 8]).unwrap();
    let dir = Workdir::with_file("t.parquet", with_pandas_index(frame.clone(), r#""batch""#));
    assert_eq!(each(&run(&dir, "inspect t.parquet").json()["columns"], "role"), "feature,target,excluded");
    assert_eq!(run(&dir, "rank t.parquet --only batch -k 1").selected(), ["batch"]);
    dir.write("t.parquet", with_pandas_index(frame, r#"{"kind": "range", "name": "batch"}"#));
    assert_eq!(run(&dir, "inspect t.parquet").json()["target"], "batch");
}

#[test]
fn a_partition_key_is_no_default_target() {
    let dir = Workdir::new();
    for year in [2023, 2024] {
        dir.write(&format!("t/year={year}/0.parquet"), parquet_bytes(df!("a" => [1, 5], "y" => [0, 1]).unwrap()));
    }
    assert_eq!(each(&run(&dir, "inspect t").json()["columns"], "role"), "feature,target,feature");
}
