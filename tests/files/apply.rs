//! `fsel apply`.

use crate::common::Workdir;
use crate::tables::{clean, parquet_bytes, picking, read_parquet, run, table};
use polars::df;
use serde_json::{Value, json};

fn with_pick(selected: &[&str], content: impl AsRef<[u8]>) -> Workdir {
    let dir = Workdir::with_file("t.csv", content);
    dir.write("pick.json", picking(selected));
    dir
}

#[test]
fn cell_text_is_untouched_from_csv_to_csv() {
    let dir = with_pick(&["zip", "note", "x"], "x,skip,note,zip\n1.50,0,\"a, \"\"b\"\"\nc\",02134\n1e3,0,NA,\n");
    assert_eq!(run(&dir, "apply pick.json t.csv").stdout, "zip,note,x\n02134,\"a, \"\"b\"\"\nc\",1.50\n,NA,1e3\n");
}

#[test]
fn the_target_follows_if_present_and_then_also() {
    let dir = Workdir::with_file("t.csv", clean());
    run(&dir, "rank t.csv -k 1 -o pick.json").succeeds();
    assert!(
        run(&dir, "apply pick.json t.csv --also c*").stdout.starts_with("size,label,count,city\n0.25,low,0,Zürich\n")
    );
    dir.write("new.csv", "other;SIZE\n1;2\n");
    assert_eq!(run(&dir, "apply pick.json new.csv").stdout, "size\n2\n");
}

#[test]
fn a_missing_column_or_an_empty_selection_writes_nothing() {
    for (selected, words) in [(&["sizes"][..], "the nearest is `size`"), (&[], "selects no column")] {
        let dir = with_pick(selected, clean());
        run(&dir, "apply pick.json t.csv -o out.csv").exits(1).says(words);
        assert_eq!(dir.list(), ["pick.json", "t.csv"]);
    }
}

#[test]
fn a_late_bad_row_leaves_the_old_output_whole() {
    let dir = with_pick(&["a"], table("a,b", 200_000, |row| format!("{row},1")) + "7");
    dir.write("out.csv", "old");
    run(&dir, "apply pick.json t.csv -o out.csv").exits(1).says("line 200002");
    assert_eq!(dir.read("out.csv"), "old");
}

#[test]
fn rows_keep_their_order_in_less_memory_than_the_table_takes() {
    let dir = with_pick(&["b"], table("a,b", 300_000, |row| format!("1,{row}")));
    assert!(run(&dir, "apply pick.json t.csv --max-memory 100K").stdout == table("b", 300_000, |row| row.to_string()));
}

#[test]
fn every_output_format_reads_back() {
    let dir = with_pick(&["size", "count", "city", "label"], clean());
    for name in ["o.csv", "o.tsv", "o.csv.gz", "o.tsv.zst", "o.parquet"] {
        run(&dir, &format!("apply pick.json t.csv -o {name}")).succeeds();
        assert_eq!(run(&dir, &format!("apply pick.json {name}")).stdout, clean(), "{name}");
    }
    assert_eq!(dir.read("o.tsv"), clean().replace(',', "\t"));
    run(&dir, "apply pick.json t.csv -o o.xlsx").exits(2).says(".parquet");
}

#[test]
fn text_becomes_typed_parquet_only_where_nothing_is_lost() {
    let content = "n,x,flag,answer,zip,seat,key,at\n1,\"$1,200.5\",TRUE,Yes,02134,1A,7,18:00\nNA,2,false,No,10001,2A,12345678901234567891,19:30\n";
    let dir = with_pick(&["n"], content);
    run(&dir, "apply pick.json t.csv --also * -o o.parquet").succeeds();
    let expected = df! {
        "n" => [Some(1i64), None], "x" => [1200.5, 2.0], "flag" => [true, false], "answer" => ["Yes", "No"],
        "zip" => ["02134", "10001"], "seat" => ["1A", "2A"], "key" => ["7", "12345678901234567891"], "at" => ["18:00", "19:30"],
    };
    assert_eq!(read_parquet(&dir, "o.parquet"), expected.unwrap());
}

#[test]
fn a_row_of_totals_is_not_copied() {
    let dir = with_pick(&["b"], "a,b\nx,1\ny,2\nTotal,3\n\n");
    assert_eq!(run(&dir, "apply pick.json t.csv").says("line 4 starts with `Total`").stdout, "b\n1\n2\n");
    dir.write("t.csv", "a,b\nx,1\nTotal,2\ny,3\n");
    assert_eq!(run(&dir, "apply pick.json t.csv").stdout, "b\n1\n2\n3\n");
}

#[test]
fn legacy_text_is_written_as_utf8_under_the_names_that_were_selected() {
    let content = clean().replace("size", "è");
    let dir = Workdir::with_file("t.csv", encoding_rs::WINDOWS_1252.encode(&content).0);
    run(&dir, "rank t.csv -k 1 -o pick.json").succeeds();
    assert!(run(&dir, "apply pick.json t.csv --also city").stdout.starts_with("è,label,city\n0.25,low,Zürich\n"));
}

#[test]
fn products_are_rebuilt_with_their_stored_centres() {
    let mut pick: serde_json::Value = serde_json::from_str(&picking(&["a*b"])).unwrap();
    pick["products"] = serde_json::json!([{"name": "a*b", "factors": ["a", "b"], "centres": [1.0, 2.0]}]);
    let dir = Workdir::with_file("t.csv", "b,a\n4.5,3\nNA,1\n");
    dir.write("pick.json", pick.to_string());
    assert_eq!(run(&dir, "apply pick.json t.csv").stdout, "a*b\n5\n\"\"\n");
    run(&dir, "apply pick.json t.csv -o o.parquet").succeeds();
    assert_eq!(read_parquet(&dir, "o.parquet"), df!("a*b" => [Some(5.0), None]).unwrap());
}

#[test]
fn a_row_that_only_starts_with_total_is_copied_from_a_file_and_from_a_stream() {
    for (last, expected) in [(3, "b\n1\n2\n"), (9, "b\n1\n2\n9\n")] {
        let content = format!("a,b\nx,1\ny,2\nTotal,{last}\n");
        let dir = with_pick(&["b"], &content);
        assert_eq!(run(&dir, "apply pick.json t.csv").stdout, expected);
        assert_eq!(dir.fsel_with_stdin(["apply", "pick.json", "-"], &content).stdout, expected);
        assert_eq!(run(&dir, "apply pick.json t.csv --keep-totals").stdout, format!("b\n1\n2\n{last}\n"));
    }
}

#[test]
fn empty_rows_keep_their_places_and_only_those_at_the_end_are_padding() {
    // The run of empty rows spans several slabs.
    let gap = ",\n".repeat(400_000);
    let dir = with_pick(&["b", "a"], format!("a,b\n,\n1,2\n\n{gap}3,4\n,\n,\n"));
    let output = run(&dir, "apply pick.json t.csv");
    assert!(output.says("ends with 2 empty rows").stdout == format!("b,a\n,\n2,1\n{gap}4,3\n"));
    assert_eq!(run(&dir, "inspect t.csv").json()["rows"], 400_003);
}

#[test]
fn text_that_a_number_would_change_is_copied_as_it_is() {
    let cells = [
        ("unit", ["m²", "m2", " m "]),
        ("phone", ["+4930123", "+4930124", "+4930125"]),
        ("version", ["1.1", "1.10", "1.2"]),
        ("key", ["-1234567890123456789", "-1234567890123456790", "-1234567890123456791"]),
        ("flag", ["true", "TRUE", "false"]),
        ("lead", ["<0.5", "0.7", ".a"]),
    ];
    let header = cells.map(|(name, _)| name).join(",");
    let dir = with_pick(&["unit"], table(&header, 3, |row| cells.map(|(_, cells)| cells[row]).join(",")));
    run(&dir, "apply pick.json t.csv --also * -o o.parquet").says("`version` is written as text");
    let frame = read_parquet(&dir, "o.parquet");
    for (name, expected) in cells {
        assert_eq!(Vec::from_iter(frame[name].str().unwrap().iter().flatten()), expected);
    }
}

#[test]
fn rounded_numbers_are_doubles_whatever_their_number_of_places() {
    let dir = with_pick(&["a", "b"], "a,b\n1.50,-999\n2.5,-999\n-0.0,3\n0.0,4\n1e-05,5\n");
    run(&dir, "apply pick.json t.csv -o o.parquet").succeeds();
    let expected = df!("a" => [1.5, 2.5, -0.0, 0.0, 1e-5], "b" => [-999i64, -999, 3, 4, 5]);
    assert_eq!(read_parquet(&dir, "o.parquet"), expected.unwrap());
}

#[test]
fn the_results_decimal_mark_settles_what_new_data_leaves_open() {
    let mut pick: Value = serde_json::from_str(&picking(&["a"])).unwrap();
    pick["settings"] = json!({"decimal": ",", "missing": ["absent=1"]});
    for (cells, values) in [("1.234\t1\n2.000\t1", [1234.0, 2000.0]), ("1.234\t1\n2.5\t1", [1.234, 2.5])] {
        let dir = Workdir::with_file("t.csv", format!("a\tb\n{cells}\n"));
        dir.write("pick.json", pick.to_string());
        run(&dir, "apply pick.json t.csv -o o.parquet").succeeds();
        assert_eq!(read_parquet(&dir, "o.parquet"), df!("a" => values).unwrap());
    }
}

#[test]
fn a_product_has_the_same_numbers_on_every_route() {
    let mut pick: Value = serde_json::from_str(&picking(&["w*h"])).unwrap();
    pick["products"] = json!([{"name": "w*h", "factors": ["w", "h"], "centres": [1, 0], "sentinels": [[], [-999]]}]);
    pick["settings"] = json!({"missing": ["h=7"]});
    let (w, h) = (["5 kg", "<2 kg", "3 kg", "3 kg", "lost"], ["2.25", "3", "-999", "7.0", "1"]);
    let dir = Workdir::with_file("t.csv", table("w,h", 5, |row| format!("{},{}", w[row], h[row])));
    dir.write("t.parquet", parquet_bytes(df!("w" => w, "h" => h).unwrap()));
    dir.write("pick.json", pick.to_string());
    for input in ["t.csv", "t.parquet"] {
        let text = run(&dir, &format!("apply pick.json {input}")).says("no finite number in 1 cell").stdout.clone();
        assert_eq!(text.replace("9.0", "9"), "w*h\n9\n1.5\n\"\"\n\"\"\n\"\"\n");
        run(&dir, &format!("apply pick.json {input} -o o.parquet")).succeeds();
        assert_eq!(read_parquet(&dir, "o.parquet"), df!("w*h" => [Some(9.0), Some(1.5), None, None, None]).unwrap());
    }
    dir.write("t.csv", "w,h\nheavy,1\nlight,2\n");
    run(&dir, "apply pick.json t.csv -o o.csv").exits(1).says("does not hold numbers");
}

#[test]
fn a_product_remembers_its_factors_sentinels() {
    let (a, b) = (|row: usize| (row % 11) as f64 - 5.0, |row: usize| (row % 7) as f64 - 3.0);
    let row =
        |row: usize| format!("{},{},{}", if row % 50 == 9 { -999.0 } else { a(row) }, b(row), a(row) * b(row) + 0.5);
    let dir = Workdir::with_file("t.csv", table("a,b,y", 300, row));
    run(&dir, "forward t.csv --products 1 -k 1 -o pick.json").succeeds();
    dir.write("new.csv", "a,b\n-999,2\n");
    assert_eq!(run(&dir, "apply pick.json new.csv").stdout, "a*b\n\"\"\n");
}
