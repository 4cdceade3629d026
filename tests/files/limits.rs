//! Tables too small to select from, and files that unpack to too much.

use crate::common::Workdir;
use crate::tables::{SELECTING, gzip, run, table};

#[test]
fn a_table_with_nothing_to_learn_is_an_error_for_every_command() {
    for (content, words) in [
        ("a,b,y\n".to_owned(), "no rows"),
        ("a,b,y\n1,2,0\n".to_owned(), "only one row"),
        (table("y", 40, |row| (row % 2).to_string()), "one column"),
        (table("a,y", 40, |row| format!("{},x", row % 7)), "in all 40 rows"),
        (table("a,y", 40, |row| format!("{},", row % 7)), "empty in every row"),
    ] {
        let dir = Workdir::with_file("t.csv", content);
        for command in SELECTING.into_iter().filter(|&command| command != "prune") {
            run(&dir, &format!("{command} t.csv")).exits(1).says(words);
        }
        run(&dir, "inspect t.csv").succeeds();
    }
}

#[test]
fn two_rows_give_a_result_or_say_that_they_are_too_few() {
    let dir = Workdir::with_file("t.csv", "a,b,y\n1,2,0\n3,5,1\n");
    for command in SELECTING {
        let run = run(&dir, &format!("{command} t.csv"));
        if run.status == 0 {
            assert_eq!(run.json()["input"]["rows"], 2);
        } else {
            run.exits(1).says("too few rows");
        }
    }
}

#[test]
fn a_gigabyte_in_a_small_gzip_file_is_refused_early() {
    let rows = "a,y\n1,0\n2,1\n3,0\n4,1\n";
    for (start, filler, words) in [
        ("", "\0", "not text"),
        ("", "\n", "no rows"),
        ("", "0", "64 MiB"),
        (rows, "0", "line 6 is longer than the limit"),
        (rows, "0,0\n", "--max-memory"),
    ] {
        let megabyte = gzip(filler.repeat((1 << 20) / filler.len()).as_bytes());
        let dir = Workdir::with_file("t.gz", [gzip(start.as_bytes()), megabyte.repeat(1024)].concat());
        // A line may be as long as its limit, which takes more memory than the last case is given.
        let limit = if filler == "0" { "400M" } else { "50M" };
        run(&dir, &format!("rank t.gz --max-memory {limit}")).exits(1).says(words);
    }
}

#[test]
fn a_cell_may_hold_a_book() {
    let dir = Workdir::with_file("t.csv", format!("a,y\n\"{}\",0\nb,1\nb,0\n", "word, word\n".repeat(300_000)));
    let found = run(&dir, "inspect t.csv").json();
    assert_eq!((&found["rows"], &found["columns"][0]["distinct"]), (&3.into(), &2.into()));
}
