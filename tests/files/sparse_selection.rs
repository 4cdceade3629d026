//! Selecting from sparse tables. The dense code, which a small CSV file takes, is the definition.

use crate::common::{Workdir, shared, strings};
use crate::formats::{Numbers, assert_close};
use crate::tables::{parquet_bytes, run, table, warning};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::Value;

#[test]
fn sparse_columns_score_as_dense_ones_do() {
    let commands = [
        "rank",
        "rank -c chi2 --bins 3",
        "rank -c mi --binning width",
        "rank -c info-gain --weight column_9",
        "rank -c chi2 --group column_9",
        "rank -c pearson",
        "rank -c anova --alpha 0.2",
        "rank -c variance",
        "rank -c spearman --missing 3",
        "forward -c jmi -k 8 --validate",
        "forward -c cmim -k 8 --bins 20",
        "forward -c mrmr -k 8 --weight column_9",
        "forward -c disr -k 8 --adjust column_4",
        "backward -c jmim -k 8 --missing column_2=0",
    ];
    for seed in 0..3 {
        let mut numbers = Numbers::random(seed, 600, 24);
        for (row, cells) in numbers.rows.iter_mut().enumerate() {
            cells[8] = (1 + row * 7 % 9) as f64;
            // A sentinel, an infinite cell, and a column of only zeros and gaps.
            cells[11] = if row % 100 == 0 { 999.0 } else { cells[11] };
            cells[12] = if row == 5 { f64::INFINITY } else { cells[12] };
            cells[15] = if row % 9 == 0 { f64::NAN } else { 0.0 };
        }
        numbers.rows[3][24] = f64::NAN;
        let dir = Workdir::with_file("dense", numbers.csv());
        dir.write("sparse", numbers.libsvm());
        let [dense, sparse] = ["dense", "sparse"].map(|file| run(&dir, &format!("inspect {file}")).json());
        assert_eq!(sparse["columns"], dense["columns"]);
        for command in commands {
            let [dense, sparse] = ["dense", "sparse"].map(|file| run(&dir, &format!("{command} {file}")).json());
            assert!(warning(&dense, "sentinel").is_some() && !strings(&dense["selected"]).is_empty(), "{command}");
            for field in ["selected", "steps", "validation", "input", "warnings"] {
                assert_close(&sparse[field], &dense[field], &format!("seed {seed}, {command}: {field}"));
            }
        }
    }
}

/// Rows of about 20 rare flags among `width`, and five commoner ones. Four of those decide the label, and the fourth
/// says nothing of it alone, since it comes with the first and cancels just what that gives away.
fn planted(n_rows: usize, width: usize) -> Vec<(u8, Vec<usize>)> {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let mut row = |_| {
        let [a, b, c, e] = [0.18, 0.15, 0.15, 0.1].map(|chance| random.random_bool(chance));
        let d = random.random_bool(if a { 0.6 } else { 0.03 });
        let score = 4.0 * f64::from(a) + 2.5 * f64::from(b) - 2.5 * f64::from(c) - 3.0 * f64::from(d);
        let mut columns: Vec<usize> = (0..20).map(|_| random.random_range(6..=width)).collect();
        columns.extend((1..).zip([a, b, c, d, e]).filter_map(|(column, is_set)| is_set.then_some(column)));
        columns.sort_unstable();
        columns.dedup();
        (u8::from(random.random_bool(1.0 / (1.0 + (-score).exp()))), columns)
    };
    (0..n_rows).map(&mut row).collect()
}

fn as_libsvm(rows: &[(u8, Vec<usize>)]) -> String {
    let pairs = |columns: &[usize]| columns.iter().map(|column| format!(" {column}:1")).collect::<Vec<_>>().concat();
    table("#", rows.len(), |row| format!("{}{}", rows[row].0, pairs(&rows[row].1)))
}

#[track_caller]
fn assert_causes_lead(result: &Value) {
    let mut first = strings(&result["selected"]);
    first.truncate(4);
    first.sort();
    assert_eq!(first, ["column_1", "column_2", "column_3", "column_4"], "{}", result["command"]);
}

#[test]
fn a_large_mostly_zero_table_takes_one_route_in_any_format_and_on_any_threads() {
    let (rows, width) = (planted(4000, 3200), 3200);
    let mut columns = vec![vec![0i32; rows.len()]; width];
    rows.iter().enumerate().for_each(|(row, (_, own))| own.iter().for_each(|column| columns[column - 1][row] = 1));
    columns.push(rows.iter().map(|(label, _)| i32::from(*label)).collect());
    let name = |at: usize| if at < width { format!("column_{}", at + 1) } else { "label".to_owned() };
    let named = columns.iter().enumerate().map(|(at, cells)| polars::prelude::Column::new(name(at).into(), cells));
    let dir = Workdir::with_file(
        "parquet",
        parquet_bytes(polars::prelude::DataFrame::new(rows.len(), named.collect()).unwrap()),
    );
    dir.write("libsvm", as_libsvm(&rows));

    let [sparse, dense] = ["libsvm --threads 1", "parquet --threads 3"]
        .map(|table| run(&dir, &format!("forward --max-size 8 {table}")).json());
    for field in ["selected", "steps", "validation", "input", "warnings"] {
        assert_eq!(sparse[field], dense[field], "{field}");
    }
    assert_causes_lead(&sparse);
    assert!(warning(&sparse, "screened").unwrap().contains("2000 of 3200"));
    // The causes' own odds give a balanced accuracy of about 0.7, and 3,196 columns of noise can only lower it.
    let [held_out, all] = ["held_out", "all_columns"].map(|name| sparse["validation"][name].as_f64().unwrap());
    assert!((0.6..held_out + 0.01).contains(&all) && held_out < 0.74, "{held_out} and {all}");
}

/// As numbers this table would take 16 GB, and as bytes 2 GB.
#[test]
fn a_hundred_thousand_columns_fit_in_little_memory() {
    let dir = Workdir::with_file("t", as_libsvm(&planted(20_000, 100_000)));
    for command in ["forward --max-size 6", "forward -c jmi -k 4", "lasso -k 4"] {
        assert_causes_lead(&run(&dir, &format!("{command} t --max-memory 400M")).json());
    }
    let ranked = run(&dir, "rank t -c chi2 -k 3 --format names --max-memory 150M");
    assert_eq!(ranked.succeeds().stdout.lines().filter(|name| name.len() == "column_1".len()).count(), 3);
}

#[test]
fn several_labels_are_several_targets_and_never_features() {
    let line = |row: usize| {
        let (a, b) = (row % 2, row / 2 % 2);
        let tags: Vec<&str> = [("3", a), ("8", b), ("9", a)].iter().filter(|tag| tag.1 == 1).map(|tag| tag.0).collect();
        format!("{} 1:{} 2:{a} 3:{b}", tags.join(","), 1 + row % 5)
    };
    let dir = Workdir::with_file("t", table("#", 200, line));
    let result = run(&dir, "forward t -k 2").json();
    assert_eq!(strings(&result["targets"]), ["label_3", "label_8", "label_9"]);
    assert_eq!(strings(&result["selected"]), ["column_2", "column_3"]);
    assert_eq!(run(&dir, "rank t -t label_3").selected().len(), 3);

    dir.write("pick.json", result.to_string());
    run(&dir, "apply pick.json t -o o.libsvm").succeeds();
    assert!(dir.read("o.libsvm").starts_with(" 1:0\n3,9 1:1\n8 2:1\n3,8,9 1:1 2:1\n"), "{}", dir.read("o.libsvm"));
    // No row of this file has two labels.
    dir.write("new", "8 2:1 3:1\n3 3:1\n");
    assert_eq!(run(&dir, "apply pick.json new").stdout.lines().nth(1), Some("1,1,0,1,0"));
}

#[test]
#[cfg_attr(not(shared_data), ignore = "needs ../shared/data")]
fn published_libsvm_files_have_their_stated_shapes() {
    for (file, rows, columns, n_targets) in [("a8a", 22_696, 124, 0), ("bibtex", 7395, 1836 + 159, 159)] {
        let path = shared(&format!("mixed/sparse_{file}.libsvm.gz")).unwrap();
        let result = Workdir::new().fsel(["rank", "-k", "5", path.to_str().unwrap()]).json();
        assert_eq!((&result["input"]["rows"], &result["input"]["columns"]), (&rows.into(), &columns.into()));
        assert_eq!(result["targets"].as_array().map_or(0, Vec::len), n_targets);
    }
}
