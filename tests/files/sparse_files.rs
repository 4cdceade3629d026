//! Reading libsvm and Matrix Market, and writing libsvm.

use crate::common::Workdir;
use crate::tables::{all_cells, each, gzip, inspect, picking, run, table};
use serde_json::json;

#[test]
fn libsvm_is_read_as_its_writers_spell_it() {
    let expected = "column_1,column_2,column_3,label\n1,0.0,-2,1\n0,0.0,0,-1\n0,0.25,0,1\n";
    let plain = "1 1:1 3:-2\n-1\n1 2:0.25\n";
    for text in [
        plain,
        "# written by a tool\n#\n+1 1:1 3:-2 # the first\n\n-1 # nothing\n+1 2:2.5e-1",
        "1.0\t3:-2\t1:1.0 \r\n-1 2:0\r\n1 2:.25\r\n",
        "\u{feff}1 1:1 3:-2\r-1\r1 2:0.25\r",
        "3 3 2\n1 1:1 3:-2\n-1\n1 2:0.25\n",
    ] {
        assert_eq!(all_cells(text, "column_1", ""), expected, "{text:?}");
    }
    let utf16: Vec<u8> = [0xFEFF].into_iter().chain(plain.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    assert_eq!(all_cells(utf16, "column_1", ""), expected);
}

#[test]
fn a_column_keeps_its_name_whichever_index_a_file_starts_at() {
    for first in [0, 1] {
        let line = |row: usize| format!("{} {first}:{} {}:{}", row % 2, row % 3, first + 2, row % 2);
        let result = run(&Workdir::with_file("t", table("#", 40, line)), "rank t -k 1").json();
        assert_eq!((&result["selected"], &result["indices"]), (&json!([format!("column_{}", first + 2)]), &json!([2])));
    }
}

#[test]
fn queries_and_several_labels_become_columns() {
    let text = "4,17 qid:1 1:1 2:1\n qid:1 1:2\n17 qid:2 2:3\n";
    let cells = "column_1,column_2,qid,label_4,label_17\n1,1,1,1,1\n2,0,1,0,0\n0,3,2,0,1\n";
    assert_eq!(all_cells(text, "column_1", ""), cells);
    assert_eq!(inspect(text, "")["columns"][2]["role"], "excluded");
}

#[test]
fn a_bad_line_of_libsvm_is_named() {
    for (line, words) in [
        ("1 3:1 3:2", "the index 3 occurs twice"),
        ("1 3:", "may be cut off"),
        ("1 3:x", "`x` is not a number"),
        ("1 -3:1", "`-3` is not an index"),
        ("spam 3:1", "its label"),
        ("1 4294967295:1", "over the limit of 4294967294"),
    ] {
        // The fault lies in a later block than the first.
        let text = format!("{}{line}\n1 1:1\n1 x\n", "0 1:1 2:1\n".repeat(60_000));
        run(&Workdir::with_file("t", text), "rank t").exits(1).says("line 60001").says(words);
    }
}

#[test]
fn an_index_of_four_billion_costs_nothing() {
    let line = |row: usize| format!("{} 7:{} 4000000000:{}", row % 2, row % 3, row % 2);
    let result = run(&Workdir::with_file("t", table("#", 40, line)), "forward t -k 1 --max-memory 100M").json();
    assert_eq!((&result["selected"], &result["indices"]), (&json!(["column_4000000000"]), &json!([3_999_999_999u32])));
}

#[test]
fn a_sparse_file_that_would_not_fit_is_refused_early() {
    let megabyte = gzip("1 1:1 2:1\n".repeat(100_000).as_bytes());
    let tall = b"%%MatrixMarket matrix coordinate real general\n4000000000 2 1\n1 1 1\n".to_vec();
    for content in [megabyte.repeat(1000), tall] {
        run(&Workdir::with_file("t", content), "rank t --max-memory 100M").exits(1).says("sparse table needs about");
    }
}

#[test]
fn every_layout_of_matrix_market_is_read() {
    let cells = |layout: &str, body: &str, options: &str| {
        let text = all_cells(format!("%%MatrixMarket matrix {layout}\n% a comment\n{body}"), "column_1", options);
        text.lines().skip(1).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(cells("coordinate integer general", "2 3 3\n2 3 5\n1 1 4\n2 3 1\n", ""), "4,0,0 0,0,6");
    assert_eq!(cells("coordinate integer general", "2 3 2\n2 3 5\n1 1 4\n", "--transpose"), "4,0 0,0 0,5");
    assert_eq!(cells("coordinate pattern symmetric", "2 2 2\n2 1\n2 2\n", ""), "0,1 1,1");
    assert_eq!(cells("array real general", "2 2\n1\n2\n0\n4\n", ""), "1,0 2,4");
    assert_eq!(cells("array real symmetric", "2 2\n1\n2\n3\n", ""), "1,2 2,3");
    assert_eq!(cells("array real skew-symmetric", "3 3\n1\n2\n3\n", ""), "0,-1,-2 1,0,-3 2,3,0");
}

#[test]
fn a_bad_matrix_is_an_error() {
    for (text, words) in [
        ("coordinate real general\n2 2 2\n1 1 1\n", "promises 2 cells, and there are 1"),
        ("coordinate real general\n2 2 1\n3 1 1\n", "line 3: row 3 and column 1 lie outside"),
        ("coordinate real general\n2 2 1\n0 1 1\n", "lie outside"),
        ("coordinate complex general\n2 2 1\n1 1 1 1\n", "`complex`"),
        ("array real general\n1 1\n1\n2\n", "lie outside"),
    ] {
        run(&Workdir::with_file("t", format!("%%MatrixMarket matrix {text}")), "inspect t").exits(1).says(words);
    }
    let dir = Workdir::with_file("t", "%%MatrixMarket matrix array real general\n1 1\n1\n");
    dir.write("pick.json", picking(&["column_2"]));
    run(&dir, "apply pick.json t").exits(1).says("a selected column is missing");
}

fn to_libsvm(content: &str, selected: &[&str], target: &str, options: &str) -> (crate::common::Run, Workdir) {
    let dir = Workdir::with_file("t", content);
    dir.write("pick.json", picking(selected).replacen('{', &format!("{{\"target\":\"{target}\","), 1));
    (run(&dir, &format!("apply pick.json t -o o.libsvm {options}")), dir)
}

#[test]
fn apply_writes_libsvm_with_the_selected_columns_numbered_from_one() {
    let (done, dir) = to_libsvm("a,b,c,y\n0,1.5,x,yes\n2,0,x,no\nNA,0,x,no\n", &["b", "a"], "y", "");
    done.succeeds();
    assert_eq!(dir.read("o.libsvm"), "1 1:1.5\n0 2:2\n0 2:NaN\n");
    // No row of this file has the selected column 9.
    let (done, dir) = to_libsvm("-1 qid:3 1:1 2:7\n1 qid:4 1:2\n", &["column_9", "column_2"], "label", "--also qid");
    done.succeeds();
    assert_eq!(dir.read("o.libsvm"), "-1 qid:3 2:7\n1 qid:4\n");
    let (done, dir) = to_libsvm("a,c,y\n1,x,0\n2,z,1\n", &["c"], "y", "");
    done.exits(1).says("libsvm holds only numbers, and column `c` has `x`");
    assert_eq!(dir.list(), ["pick.json", "t"]);
}

#[test]
fn a_test_file_may_lack_the_last_columns() {
    let line = |row: usize| format!("{} 1:{} 5:{}", row % 2, row % 3, row % 2);
    let dir = Workdir::with_file("t", table("#", 100, line));
    dir.write("new", table("#", 40, |row| format!("{} 1:{}", row % 2, row % 3)));
    let result = run(&dir, "forward t -k 1 --test new").json();
    assert_eq!(each(&result["steps"], "feature"), "column_5");
    // The column is 0 in every new row, so it tells nothing there.
    assert_eq!(result["validation"]["test"]["score"], 0.5);
}
