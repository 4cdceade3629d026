//! How cells get their types and values.

use crate::common::Workdir;
use crate::tables::{each, inspect, run, table, warning};
use fsel::{Column, Control, Kind, ReadOptions, Table};

/// The first column of a table that has these cells in it.
fn column<T: AsRef<str>>(cells: &[T]) -> Column {
    let dir =
        Workdir::with_file("t.csv", table("a,y", cells.len(), |row| format!("\"{}\",{row}", cells[row].as_ref())));
    Table::read(dir.path("t.csv"), &ReadOptions::default(), &Control::default()).unwrap().column(0, false).unwrap()
}

fn numbers_then(last: &str) -> Vec<String> {
    (0..199).map(|value| value.to_string()).chain([last.to_owned()]).collect()
}

#[test]
fn separators_and_signs_are_read_off_numbers() {
    for (cells, values) in [
        (["1,234.5", "12", "1,000,000"], [1234.5, 12.0, 1e6]),
        (["1.234,5", "0,5", "2.000"], [1234.5, 0.5, 2000.0]),
        (["$5", "-$1,200.50", "($3)"], [5.0, -1200.5, -3.0]),
        (["1 234,5 €", "2 €", "−3,5 €"], [1234.5, 2.0, -3.5]),
        (["50%", "12.5 %", "-100%"], [0.5, 0.125, -1.0]),
        (["3504.", ".5", "+1E3"], [3504.0, 0.5, 1000.0]),
        (["5 kg", "7.5 kg", "1 kg"], [5.0, 7.5, 1.0]),
        (["01:00", "00:00:30", "1:00 PM"], [3600.0, 30.0, 46800.0]),
    ] {
        let column = column(&cells);
        assert_eq!((column.kind, column.values), (Kind::Number, values.into()), "{cells:?}");
    }
}

#[test]
fn markers_are_gaps_among_numbers_and_levels_among_words() {
    for marker in ["NA", "N/A", "NaN", "null", "?", "#N/A"] {
        let numbers = column(&["1", marker, "3"]);
        assert_eq!(format!("{:?} {:?}", numbers.values, numbers.warnings), "[1.0, NaN, 3.0] []", "{marker}");
    }
    assert_eq!(column(&["Pave", "NA", " Grvl ", "Grvl", ""]).labels, ["Grvl", "NA", "Pave"]);
}

#[test]
fn booleans_come_in_any_case() {
    for cells in [["TRUE", "false", "True"], ["yes", "NO", " Yes"], ["T", "F", "t"]] {
        let column = column(&cells);
        assert_eq!((column.kind, column.values), (Kind::Boolean, vec![1.0, 0.0, 1.0]));
    }
}

#[test]
fn the_usual_spellings_of_a_date_agree() {
    let spellings = [
        "2024-01-31",
        "2024/01/31",
        "31/01/2024",
        "1/31/2024",
        "31.01.2024",
        "31 Jan 2024",
        "31-Jan-24",
        "January 31, 2024",
        "2024-01-31 00:00:00",
        "2024-01-31T00:00:00Z",
        "2024-01-31T02:00:00+02:00",
    ];
    for spelling in spellings {
        let column = column(&[spelling; 2]);
        assert_eq!((column.kind, column.values[0]), (Kind::Date, 1_706_659_200.0), "{spelling}");
    }
}

#[test]
fn a_type_may_show_only_at_the_end() {
    let late = column(&numbers_then("199.5"));
    assert_eq!((late.kind, late.values.len(), late.values[199]), (Kind::Number, 200, 199.5));
    let mut cells = vec![""; 100_000];
    cells.extend(["red", "blue"]);
    assert_eq!(column(&cells).labels, ["blue", "red"]);
}

#[test]
fn a_stray_word_among_numbers_is_named_with_its_line() {
    let column = column(&numbers_then("oops"));
    assert!(column.kind == Kind::Number && column.values[199].is_nan());
    assert!(column.warnings[0].message.contains("first `oops` on line 201"), "{:?}", column.warnings);
}

#[test]
fn infinite_values_keep_their_order_and_are_said() {
    let column = column(&["1", "inf", "3", "-Infinity"]);
    assert_eq!((column.values, column.warnings[0].kind.as_str()), (vec![1.0, 5.0, 3.0, -1.0], "infinite"));
}

#[test]
fn long_keys_stay_distinct() {
    assert_eq!(column(&["90071992547409920", "90071992547409921"]).values, [0.0, 1.0]);
}

#[test]
fn an_ambiguity_names_the_option_that_settles_it() {
    for (content, kind, option) in [
        ("a,y\n\"1,234\",0\n\"2,345\",1\n\"1,234\",1\n", "ambiguous-decimal", "--decimal ,"),
        ("a;y\n1.234;0\n2.345;1\n1.234;1\n", "ambiguous-decimal", "--decimal ."),
        ("a,y\nAa,0\naa,1\nb,0\nb,1\n", "ambiguous-case", "--ignore-case"),
        ("a,y\n1,0\n2,1\n3,0\nlost,1\n", "stray-words", "--missing lost"),
    ] {
        let found = inspect(content, "");
        assert!(
            warning(&found, kind).is_some_and(|message| message.contains(option.split(' ').next().unwrap())),
            "{found}"
        );
        assert_eq!(warning(&inspect(content, option), kind), None, "{content}");
    }
}

#[test]
fn declared_numbers_are_missing() {
    let found = inspect("a,y\n-200,0\n2,1\n-200.0,0\n3,1\n", "--missing -200");
    assert_eq!((&found["columns"][0]["missing"], &found["columns"][0]["distinct"]), (&2.into(), &2.into()));
}

#[test]
fn a_sentinel_is_missing_in_a_feature_and_in_the_target() {
    let coded = |row: usize, code: &str| if row % 10 == 3 { code.to_owned() } else { format!("{}.5", row % 23) };
    let content = table("a,y", 100, |row| format!("{},{}", coded(row, "-9999"), coded(row + 1, "999")));
    let found = inspect(&content, "");
    assert_eq!(each(&found["columns"], "missing"), "10,10");
    assert_eq!(each(&found["warnings"], "kind"), "sentinel,sentinel");
    assert!(warning(&found, "sentinel").unwrap().contains("`999` in 10 cells"), "{found}");
    assert_eq!(each(&inspect(&content, "--keep-sentinels")["columns"], "missing"), "0,0");
}

#[test]
fn detection_limits_are_numbers_just_beyond_the_limit() {
    let limited = column(&["<0.5", "0.5", "7", "> 100", "≤2", "<0.5"]);
    assert_eq!(limited.values, [0.45, 0.5, 7.0, 100.5, 2.0, 0.45]);
    assert_eq!(limited.warnings[0].kind, "detection-limit");
    assert_eq!(column(&["<1 mg/L", "3 mg/L"]).values, [0.5, 3.0]);
    assert_eq!(column(&["<=50", ">50", ">50"]).labels, ["<=50", ">50"]);
    assert_eq!(column(&["<5", "5-10", "5-10", "11", ">11"]).kind, Kind::Text);
}

#[test]
fn statas_codes_are_missing_but_extensions_are_labels() {
    let coded = column(&[".a", "1", ".b", "2", ".a"]);
    assert_eq!(format!("{:?}", coded.values), "[NaN, 1.0, NaN, 2.0, NaN]");
    assert!(coded.warnings[0].message.contains("`.a`, `.b` in 3 cells"), "{:?}", coded.warnings);
    assert_eq!(column(&[".c", ".h", ".rs"]).labels, [".c", ".h", ".rs"]);
    let content = table("a,y", 60, |row| format!("{},{}", row % 7, ["1", "2", ".a"][row % 3]));
    let result = run(&Workdir::with_file("t.csv", content), "rank t.csv --task regression").json();
    assert_eq!(result["input"]["rows_without_target"], 20);
}

#[test]
fn codes_with_leading_zeros_are_labels() {
    assert_eq!(column(&["02134", "10001", "NA", "94110"]).labels, ["02134", "10001", "94110"]);
    assert_eq!(column(&numbers_then("007")).values[199], 7.0);
    assert_eq!(column(&["01.5", "12.0"]).values, [1.5, 12.0]);
}

#[test]
fn markers_may_be_declared_for_some_columns() {
    let content = "q1,q2,age,y\n0,0,0,0\n8,8,8,1\n1,1,1,0\n2,2,2,1\n";
    for (options, missing) in [
        ("--missing age=0,8", "0,0,2,0"),
        ("--missing q?=8 --missing 2", "2,2,1,0"),
        ("--missing q1,age=8,q2=1,2", "1,2,1,0"),
        ("--missing <=5,8", "1,1,1,0"),
    ] {
        assert_eq!(each(&inspect(content, options)["columns"], "missing"), missing, "{options}");
    }
    run(&Workdir::with_file("t.csv", content), "inspect t.csv --missing agee=0").exits(2).says("the nearest is `age`");
}

#[test]
fn padded_numbers_still_serve_as_a_target_and_as_a_time() {
    let content = table("month,a,y", 120, |row| format!("{:02},{},{:03}", 1 + row / 10, row % 9, row % 9 * 20));
    let result =
        run(&Workdir::with_file("t.csv", content), "rank t.csv -c pearson --task regression --time month --validate")
            .json();
    assert!((result["steps"][0]["score"].as_f64().unwrap() - 1.0).abs() < 1e-9, "{result}");
}

#[test]
fn a_target_that_regression_cannot_take_is_shown_by_a_word() {
    let content = table("a,y", 60, |row| format!("{row},{}", ["1", "9", "(none)"][row % 3]));
    run(&Workdir::with_file("t.csv", content), "rank t.csv --task regression").exits(1).says("such as `(none)`");
}
