//! `--transpose` and `--labels`.

use crate::common::Workdir;
use crate::tables::{all_cells, each, inspect, parquet_bytes, picking, run, table, warning};
use polars::df;

fn class_of(sample: usize) -> &'static str {
    ["normal", "tumour"][sample % 2]
}

/// 30 genes in 40 samples, of which only `g7` tells the classes apart.
fn expression() -> String {
    let samples: Vec<String> = (0..40).map(|sample| format!("GSM{sample}")).collect();
    table(&format!("gene,{}", samples.join(",")), 30, |gene| {
        let level = |sample: usize| (sample / 2 * 37 + gene * 11) % 23 + if gene == 7 { 50 * (sample % 2) } else { 0 };
        format!("g{gene},{}", (0..40).map(|sample| format!("{}.5", level(sample))).collect::<Vec<_>>().join(","))
    })
}

fn with_labels(labels: String) -> Workdir {
    let dir = Workdir::with_file("genes.csv", expression());
    dir.write("labels.csv", labels);
    dir
}

const RANK: &str = "rank genes.csv -k 1 --transpose --labels labels.csv";

#[test]
fn samples_are_matched_by_name_and_the_unmatched_are_named() {
    let sample = |row: usize| row * 17 % 41 + 2;
    let dir = with_labels(table("batch,id,class", 41, |row| {
        format!("b{},GSM{},{}", row % 3, sample(row), class_of(sample(row)))
    }));
    let result = run(&dir, RANK).json();
    assert_eq!((&result["selected"][0], &result["target"]), (&"g7".into(), &"class".into()));
    assert_eq!((&result["input"]["rows"], &result["input"]["candidates"]), (&38.into(), &31.into()));
    assert!(warning(&result, "unmatched-samples").unwrap().ends_with("2 samples: `GSM0`, `GSM1`"));
    assert!(warning(&result, "unmatched-labels").unwrap().contains("3 samples"));

    dir.write("pick.json", result.to_string());
    let written = run(&dir, "apply pick.json genes.csv --transpose --labels labels.csv --also sample");
    assert!(written.stdout.starts_with("g7,class,sample\n8.5,,GSM0\n58.5,,GSM1\n22.5,normal,GSM2\n"), "{written}");
    run(&dir, "apply pick.json genes.csv").exits(1).says("--transpose");
}

#[test]
fn labels_without_names_are_matched_in_order() {
    for header in ["class\n", ""] {
        let labels: Vec<&str> = (0..40).map(class_of).collect();
        let result = run(&with_labels(format!("{header}{}\n", labels.join("\n"))), RANK).json();
        assert_eq!((&result["selected"][0], &result["input"]["rows"]), (&"g7".into(), &40.into()));
    }
    let dir = with_labels(table("class", 40, |row| class_of(row).into()));
    dir.write("new.csv", expression());
    run(&dir, &format!("{RANK} --test new.csv")).exits(1).says("no column matches `class`");
    run(&with_labels(table("class", 39, |row| class_of(row).into())), RANK).exits(1).says("40 rows").says("39");
}

#[test]
fn labels_that_match_nothing_or_disagree_are_an_error() {
    let labels = |name: fn(usize) -> String| {
        with_labels(table("id,class", 40, |row| format!("{},{}", name(row), class_of(row))))
    };
    run(&labels(|row| format!("P{row}")), RANK).exits(1).says("no sample matches").says("`GSM0`").says("`P0`");
    run(&labels(|row| format!("GSM{}", row.max(1))), RANK).exits(1).says("`GSM1` is listed twice");
    run(&labels(|row| format!("GSM{row}")), "rank genes.csv --labels labels.csv").exits(1).says("--transpose");
    Workdir::new().fsel_with_stdin(["rank", "-", "--labels", "-"], expression()).exits(2).says("standard input too");
}

#[test]
fn labels_join_an_ordinary_table_by_a_column_of_one_name() {
    let dir = Workdir::with_file("t.csv", "x,patient\n1.5,11\n2.5,12\n3.5,11\n4.5,13\n");
    dir.write("labels.tsv", "patient\ty\n13\tc\n12\tb\n11\ta\n");
    dir.write("pick.json", picking(&["x", "y"]));
    assert_eq!(run(&dir, "apply pick.json t.csv --labels labels.tsv").stdout, "x,y\n1.5,a\n2.5,b\n3.5,a\n4.5,c\n");
    run(&dir, "apply pick.json t.csv --labels labels.tsv -o labels.tsv").exits(2);
}

#[test]
fn every_usual_layout_is_transposed() {
    let expected = "a,sample,b\n1.5,s1,3\n2,s2,4\n";
    for text in [
        "gene,s1,s2\na,1.5,2\nb,3,4\n",
        ",s1,s2\na,1.5,2\n\nb,3,4\n",
        "s1,s2,gene\n1.5,2,a\n3,4,b\n",
        "gene,s1,s2\na,1.5,2\nb,3,4\nTotal,4.5,6\n",
        "\"s1\"\t\"s2\"\n\"a\"\t1.5\t2\n\"b\"\t3\t4\n",
        "# made by a tool\ngene\ts1\ts2\r\na\t1.5\t2\r\nb\t3\t4\r\n",
    ] {
        assert_eq!(all_cells(text, "a", "--transpose"), expected, "{text:?}");
    }
    let frame = df!("gene" => ["a", "b"], "s1" => [1.5, 3.0], "s2" => [2.0, 4.0]).unwrap();
    assert_eq!(all_cells(parquet_bytes(frame), "a", "--transpose").replace(".0", ""), expected);
    assert_eq!(all_cells("1.5,2\n3,4\n", "column_1", "--transpose"), "column_1,column_2\n1.5,3\n2,4\n");
    let described = "probe,symbol,s1,s2,s3\na,TP53,1,2,3\nb,MYC,4,5,6\nc,EGFR,7,8,9\n";
    assert_eq!(all_cells(described, "a", "--transpose"), "a,sample,b,c\n1,s1,4,7\n2,s2,5,8\n3,s3,6,9\n");
}

#[test]
fn a_row_of_classes_is_a_target_once_transposed() {
    let (text, classes) = (expression(), (0..40).map(class_of).collect::<Vec<_>>().join(","));
    let (header, genes) = text.split_once('\n').unwrap();
    let dir = Workdir::with_file("t.csv", format!("{header}\nclass,{classes}\n{genes}"));
    assert_eq!(run(&dir, "rank t.csv --transpose -t class -k 1").selected(), ["g7"]);
    run(&dir, "rank t.csv -t g3").exits(2).says("--transpose");
}

#[test]
fn only_a_table_that_looks_transposed_is_said_to() {
    let dir = Workdir::with_file("t.csv", expression());
    run(&dir, "rank t.csv").succeeds().says("--transpose");
    assert_eq!(each(&inspect(expression(), "-t GSM39")["warnings"], "kind"), "");
    let ordinary = table("name,x1,x2,x3,y", 30, |row| format!("n{row},{},{},{},{row}.5", row % 2, row % 3, row % 5));
    assert_eq!(each(&inspect(ordinary, "")["warnings"], "kind"), "");
}
