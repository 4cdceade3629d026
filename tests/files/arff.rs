//! Reading ARFF.

use crate::common::Workdir;
use crate::tables::{all_cells, each, inspect, picking, read_parquet, run};
use polars::prelude::DataType;

const HEADER: &str = "% A comment\n@RELATION 'a test'\n\n@attribute 'full name' string\n@ATTRIBUTE size REAL % in cm\n\
    @attribute\tgrade {1, 2,3}\n@attribute day date \"dd/MM/yyyy HH:mm\"\n@attribute class{no,'it, is'}\n@DATA\n";

#[test]
fn dense_and_sparse_rows_hold_the_same_cells() {
    let dense = "'O\\'Neil', 1.5, 2, '01/02/2024 10:30', 'it, is'\r\n% between\n\"?\",0,1,?,no % a note\nBo\t-2.5\t3\t'31/12/1999 00:00'\t?\n";
    let sparse =
        "{0 'O\\'Neil', 1 1.5, 2 2, 3 '01/02/2024 10:30', 4 'it, is'}\n{0 '?'}\nBo,-2.5,3,'31/12/1999 00:00',?\n";
    for rows in [dense, sparse] {
        let text = format!("{HEADER}{rows}");
        let cells = "size,full name,grade,day,class\n1.5,O'Neil,2,2024-02-01 10:30:00,\"it, is\"\n0,?,1,,no\n-2.5,Bo,3,1999-12-31 00:00:00,\n";
        assert_eq!(all_cells(&text, "size", "").replace("0.0,", "0,"), cells);
        let found = inspect(&text, "-t size");
        assert_eq!(each(&found["columns"], "type"), "text,number,text,date,text");
        assert_eq!(each(&found["columns"], "missing"), "0,0,0,1,1");
    }
}

#[test]
fn declared_labels_stay_text_in_parquet() {
    let dir = Workdir::with_file("t", format!("{HEADER}a,1,2,?,no\nb,2,3,?,no\n"));
    dir.write("pick.json", picking(&["size", "grade"]));
    run(&dir, "apply pick.json t -o o.parquet").succeeds();
    assert_eq!(read_parquet(&dir, "o.parquet").dtypes(), [DataType::Int64, DataType::String]);
}

#[test]
fn a_row_that_breaks_the_declarations_is_named() {
    for (row, words) in [
        ("a,big,1,?,no", "column `size`: `big` is not a number"),
        ("a,1,4,?,no", "`4` is not among its declared labels"),
        ("a,1,1,2024,no", "date format"),
        ("a,1,1", "3 cells where the table has 5"),
        ("a,1,1,?,no,no", "more cells"),
        ("'a,1,1,?,no", "quote never closes"),
        ("a,1,1,?,no, {2}", "--weight"),
        ("{1 2, 9 1}", "no attribute has the index 9"),
        ("{1 2, 1 3}", "twice"),
        ("{1 2", "cut off"),
    ] {
        run(&Workdir::with_file("t", format!("{HEADER}{row}\n")), "inspect t").exits(1).says("line 10").says(words);
    }
    for (text, words) in [("@attribute a real\n", "no `@data`"), ("@attribute bag relational\n", "`relational`")] {
        run(&Workdir::with_file("t", format!("@relation r\n{text}")), "inspect t").exits(1).says(words);
    }
}
