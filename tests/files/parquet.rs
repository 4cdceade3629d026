//! Parquet files and folders.

use crate::common::{Workdir, fixture};
use crate::tables::{clean, each, parquet_bytes, picking, read_parquet, run};
use polars::prelude::*;

pub fn many_types() -> DataFrame {
    let whole = |name: &str| Series::new(name.into(), [Some(1i64), None, Some(3), Some(3)]);
    let typed = |name: &str, dtype: DataType| whole(name).cast(&dtype).unwrap();
    let words = |name: &str| Series::new(name.into(), ["a", "b", "a", "a"]);
    let columns = [
        typed("small", DataType::UInt8),
        typed("half", DataType::Float16),
        typed("money", DataType::Decimal(10, 2)),
        typed("flag", DataType::Boolean),
        typed("day", DataType::Date),
        whole("stamp").into_datetime(TimeUnit::Milliseconds, Some(TimeZone::UTC)),
        typed("wait", DataType::Duration(TimeUnit::Milliseconds)),
        typed("clock", DataType::Time),
        words("level").cast(&DataType::from_categories(Categories::global())).unwrap(),
        Series::new("bytes".into(), [&b"\xff"[..], b"a", b"a", b"a"]),
        Series::new("list".into(), vec![whole(""); 4]),
        words("y"),
    ];
    DataFrame::new_infer_height(columns.map(IntoColumn::into_column).into()).unwrap()
}

#[test]
fn every_ordinary_type_is_read_and_nested_ones_are_excluded() {
    let found = run(&Workdir::with_file("t.parquet", parquet_bytes(many_types())), "inspect t.parquet").json();
    assert_eq!(
        each(&found["columns"], "type"),
        "number,number,number,boolean,date,date,number,number,text,text,nested,text"
    );
    assert_eq!(each(&found["columns"], "missing"), "1,1,1,1,1,1,1,1,0,0,0,0");
    assert_eq!((&found["format"], &found["columns"][10]["reason"]), (&"parquet".into(), &"nested".into()));
}

#[test]
fn apply_keeps_types_in_parquet_and_spells_them_in_csv() {
    let dir = Workdir::with_file("t.parquet", parquet_bytes(many_types()));
    dir.write("pick.json", picking(&["small"]));
    run(&dir, "apply pick.json t.parquet --also * -o o.parquet").succeeds();
    assert_eq!(read_parquet(&dir, "o.parquet"), read_parquet(&dir, "t.parquet"));
    let text = run(&dir, "apply pick.json t.parquet --also money,day,stamp,wait,level,bytes").stdout;
    let start =
        "small,money,day,stamp,wait,level,bytes\n1,1.00,1970-01-02,1970-01-01T00:00:00.001Z,0.001,a,\\xff\n,,,,,b,a\n";
    assert!(text.starts_with(start), "{text}");
    run(&dir, "apply pick.json t.parquet --also list").exits(1).says("`list` is nested");
}

#[test]
fn parquet_gives_the_result_of_the_same_table_as_text() {
    let dir = Workdir::with_file("t.csv", clean());
    dir.write("pick.json", picking(&["size", "count", "city", "label"]));
    run(&dir, "apply pick.json t.csv -o t.parquet").succeeds();
    let expected = &run(&dir, "forward t.csv").json()["steps"];
    assert_eq!(&run(&dir, "forward t.parquet").json()["steps"], expected);
    let piped = dir.fsel_with_stdin(["forward", "-"], std::fs::read(dir.path("t.parquet")).unwrap());
    assert_eq!(&piped.json()["steps"], expected);
}

#[test]
fn a_folder_of_parts_is_one_table_with_its_keys_as_columns() {
    let dir = Workdir::with_file("pick.json", picking(&["x", "extra", "year", "city"]));
    dir.write("t/year=2023/city=New%20York/part-0.parquet", parquet_bytes(df!("x" => [1i32, 2]).unwrap()));
    dir.write(
        "t/year=2024/city=__HIVE_DEFAULT_PARTITION__/part-0.parquet",
        parquet_bytes(df!("extra" => ["e"], "x" => [2.5]).unwrap()),
    );
    dir.write("t/_SUCCESS", "");
    dir.write("t/.part-0.parquet.crc", "x");
    assert_eq!(
        run(&dir, "apply pick.json t").stdout,
        "x,extra,year,city\n1.0,,2023,New York\n2.0,,2023,New York\n2.5,e,2024,\n"
    );
    run(&dir, "apply pick.json t -o t/more.parquet").exits(2).says("also an input");
    dir.write("t/part-1.parquet", parquet_bytes(df!("x" => ["word"]).unwrap()));
    run(&dir, "inspect t").exits(1).says("one schema");
}

#[test]
fn only_the_columns_in_use_are_read() {
    let mut bytes = parquet_bytes(df!("broken" => [5, 6, 7, 8], "a" => [0, 0, 1, 1], "y" => [0, 0, 1, 1]).unwrap());
    bytes[4..24].fill(0xFF);
    let dir = Workdir::with_file("t.parquet", bytes);
    run(&dir, "rank t.parquet").exits(1).says("`broken`").says("damaged");
    assert_eq!(run(&dir, "rank t.parquet --exclude broken").selected(), ["a"]);
}

#[test]
fn a_cut_off_file_is_an_error() {
    let bytes = parquet_bytes(many_types());
    run(&Workdir::with_file("t.parquet", &bytes[..bytes.len() / 2]), "rank t.parquet").exits(1).says("cut off");
}

#[test]
fn uuids_json_whole_second_times_and_half_floats_are_read() {
    for name in ["arrow/types.parquet", "arrow/types_without_notes.parquet"] {
        let dir = Workdir::with_file("t.parquet", std::fs::read(fixture(name)).unwrap());
        let found = run(&dir, "inspect t.parquet").json();
        assert_eq!(each(&found["columns"], "type"), "text,text,number,number", "{name}");
        assert_eq!(each(&found["columns"], "distinct"), "2,2,2,3", "{name}");
        dir.write("pick.json", picking(&["key", "note", "clock", "half"]));
        let first = "123e4567-e89b-12d3-a456-426614174000,\"{\"\"a\"\":1}\",00:00:01.000000000,0.25";
        assert_eq!(run(&dir, "apply pick.json t.parquet").stdout.lines().nth(1), Some(first), "{name}");
        run(&dir, "apply pick.json t.parquet -o o.parquet").succeeds();
        assert_eq!(read_parquet(&dir, "o.parquet")["note"].str().unwrap().get(1), Some("[]"), "{name}");
    }
}

#[test]
fn sparks_old_timestamps_keep_their_years_and_their_nanoseconds() {
    let dir = Workdir::with_file("pick.json", picking(&["far", "fine"]));
    let expected = "far,fine\n9999-12-31T00:00:00.000000,1970-01-01T00:00:00.000000001\n\
        0001-01-01T00:00:00.000000,1970-01-01T00:00:00.000000002\n";
    assert_eq!(dir.fsel(["apply", "pick.json", &fixture("arrow/int96.parquet")]).stdout, expected);
}

#[test]
fn a_declared_number_matches_in_single_precision() {
    let frame = df!("a" => [0.1f32, 0.2, 0.1, 0.3], "y" => [0, 1, 0, 1]).unwrap();
    let found = run(&Workdir::with_file("t.parquet", parquet_bytes(frame)), "inspect t.parquet --missing 0.1").json();
    assert_eq!(found["columns"][0]["missing"], 2);
}

#[test]
fn whole_numbers_that_doubles_would_merge_stay_distinct() {
    let near = |base: i64| Vec::from_iter((0..6).map(|step| base + step));
    let mixed = [vec![0], near(1 << 62)[1..].to_vec()].concat();
    let amounts = [1, 20, 300, 4000, 50_000, 1i64 << 60];
    let frame = df!("low" => near(-(1 << 62)), "mixed" => mixed, "amounts" => amounts).unwrap();
    let found = run(&Workdir::with_file("t.parquet", parquet_bytes(frame)), "inspect t.parquet").json();
    assert_eq!(each(&found["columns"], "distinct"), "6,6,6");
    assert_eq!(each(&found["columns"], "type"), "text,text,number");
}

#[test]
fn duckdbs_intervals_are_lengths_of_time() {
    let dir = Workdir::with_file("pick.json", picking(&["wait"]));
    let output = dir.fsel(["apply", "pick.json", &fixture("arrow/interval.parquet")]);
    assert_eq!(output.succeeds().stdout, "wait\n86401.5\n2592000.0\n\"\"\n");
}
