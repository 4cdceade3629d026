//! Folders of Parquet parts, as Spark, pandas and lake formats write them.

use crate::common::Workdir;
use crate::tables::{gzip, parquet_bytes, picking, read_parquet, run, warning};
use polars::prelude::*;

fn part() -> Vec<u8> {
    parquet_bytes(df!("c" => [1, 2], "y" => [0, 1]).unwrap())
}

/// A folder `t` with each of `columns` as the column `c` of a part.
fn with_parts(columns: [Series; 2]) -> Workdir {
    let dir = Workdir::with_file("pick.json", picking(&["c"]));
    for (at, series) in columns.into_iter().enumerate() {
        dir.write(&format!("t/{at}.parquet"), parquet_bytes(series.with_name("c".into()).into_frame()));
    }
    dir
}

fn whole(value: i64, dtype: DataType) -> Series {
    Series::new("".into(), [value]).cast(&dtype).unwrap()
}

#[test]
fn content_decides_what_is_a_part() {
    let dir = Workdir::with_file("t/notes.txt", "about the table");
    for name in ["0.parquet", "1.parquet.gzip", "2.c000", "000003_0"] {
        dir.write(&format!("t/{name}"), part());
    }
    dir.write("t/4.parquet.gz", gzip(&part()));
    let found = run(&dir, "inspect t").json();
    assert_eq!(found["rows"], 10);
    assert!(warning(&found, "skipped-file").unwrap().contains("`notes.txt`"));
    dir.write("t/5.parquet", "");
    run(&dir, "inspect t").exits(1).says("5.parquet").says("damaged");
}

#[test]
fn a_lake_table_is_refused_with_a_way_to_export_it() {
    for (log, format) in
        [("_delta_log/0.json", "Delta Lake"), ("metadata/v1.metadata.json", "Iceberg"), (".hoodie/x", "Hudi")]
    {
        let dir = Workdir::with_file(&format!("lake/t/{log}"), "{}");
        dir.write("lake/t/data/year=2024/0.parquet", part());
        for folder in ["lake", "lake/t", "lake/t/data/year=2024"] {
            run(&dir, &format!("rank {folder}")).exits(1).says(format).says("export the live rows");
        }
    }
}

#[test]
fn parts_that_store_a_column_differently_are_one_table() {
    let word = |word: &str| Series::new("".into(), [word]);
    let stamp = |unit| DataType::Datetime(unit, None);
    let big = (1 << 60) + 1;
    for (columns, expected) in [
        ([word("a"), word("b").cast(&DataType::from_categories(Categories::global())).unwrap()], "a b"),
        ([whole(7, DataType::Int32), whole(big, DataType::Int64)], "7 1152921504606846977"),
        ([whole(-7, DataType::Int8), whole(big, DataType::UInt64)], "-7 1152921504606846977"),
        ([whole(7, DataType::Decimal(5, 1)), whole(big, DataType::Decimal(30, 2))], "7.00 1152921504606846977.00"),
        (
            [whole(1, stamp(TimeUnit::Microseconds)), whole(1, stamp(TimeUnit::Nanoseconds))],
            "1970-01-01T00:00:00.000001000 1970-01-01T00:00:00.000000001",
        ),
    ] {
        let dir = with_parts(columns);
        assert_eq!(run(&dir, "apply pick.json t").stdout, format!("c\n{}\n", expected.replace(' ', "\n")));
        assert_eq!(run(&dir, "inspect t").json()["columns"][0]["distinct"], 2, "{expected}");
    }
    let dir = with_parts([whole(7, DataType::Int32), whole(big, DataType::Int64)]);
    run(&dir, "apply pick.json t -o o.parquet").succeeds();
    assert_eq!(read_parquet(&dir, "o.parquet")["c"].dtype(), &DataType::Int64);
}

#[test]
fn apply_refuses_where_no_type_holds_every_parts_cells() {
    let year_9999 = whole(253_402_214_400_000, DataType::Datetime(TimeUnit::Milliseconds, None));
    for columns in [
        [whole((1 << 60) + 1, DataType::Int64), whole(1, DataType::Float64)],
        [year_9999, whole(1, DataType::Datetime(TimeUnit::Nanoseconds, None))],
    ] {
        run(&with_parts(columns), "apply pick.json t -o o.csv").exits(1).says("cannot hold");
    }
}

#[test]
fn no_part_is_overwritten_or_added_whatever_its_name() {
    let dir = Workdir::with_file("pick.json", picking(&["c"]));
    dir.write("t/a.pq", part());
    dir.write("t/b.c000", part());
    std::fs::hard_link(dir.path("t/a.pq"), dir.path("linked.parquet")).unwrap();
    for output in ["t/a.pq", "t/b.c000", "t/../t/new.pq", "linked.parquet"] {
        run(&dir, &format!("apply pick.json t -o {output}")).exits(2).says("also an input");
    }
    run(&dir, "apply pick.json t -o t/../beside.parquet").succeeds();
}
