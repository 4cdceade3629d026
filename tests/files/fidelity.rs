//! What `apply` promises for any table and any pair of formats: distinct cells stay distinct, text stays as it is,
//! and the rows line up. polars reads the output.

use crate::common::Workdir;
use crate::tables::{parquet_bytes, picking, read_parquet, run};
use polars::prelude::*;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use std::collections::HashSet;

/// Spellings that are easily taken for one another. A column draws on one or two of these.
const FAMILIES: [&[&str]; 12] = [
    &["1", "2", "-3", "0", "40"],
    &["0.5", "1.25", "-7.125", "1e-3", "-0.0", "0.0"],
    &["1.1", "1.10", "1", "1.0", "01", "+1", "1e0", "-0", "0"],
    &["9007199254740992", "9007199254740993", "-9007199254740993", "-9007199254740992"],
    &["0.1", "0.10000000000000001", "1e999", "2e999", "inf", "Infinity"],
    &["1,234", "1234", "1.234", "1,5", "1 234", "$1234", "(5)", "-5", "50%", "0.5"],
    &["true", "false"],
    &["True", "TRUE", "yes", "Y", "no"],
    &["m²", "m2", "é", "e\u{301}", "Aa", "aa", "１", "ﬁ", "fi"],
    &["a,b", "say \"hi\"", "two\nlines", "tab\there", " padded ", "padded", "#1", "a;b", "\\x41", "\"", "cr\r\nlf"],
    &["2024-01-31", "31/01/2024", "18:00", "6:00 PM", "5 kg", "5kg"],
    &["-999", "<0.5", ".a", "Total", "02134", "2134"],
];

type Cells = Vec<Option<String>>;

fn random_table(random: &mut ChaCha8Rng) -> Vec<Cells> {
    let n_rows = random.random_range(1..40);
    let column = |_| {
        let n_families = random.random_range(1..=2);
        let mut pool: Vec<&str> = (0..n_families).flat_map(|_| FAMILIES.choose(random).unwrap().to_vec()).collect();
        // A few spellings at a time, or nearly every column would be text.
        pool = (0..random.random_range(2..6)).map(|_| *pool.choose(random).unwrap()).collect();
        let gaps = *[0.0, 0.2, 0.8].choose(random).unwrap();
        // Empty rows at the very end are padding, so the last one is filled.
        let cell =
            |row| (row == n_rows - 1 || !random.random_bool(gaps)).then(|| pool.choose(random).unwrap().to_string());
        (0..n_rows).map(cell).collect()
    };
    (0..1 + n_rows % 4).map(column).collect()
}

fn frame_of(columns: &[Cells]) -> DataFrame {
    let column = |(at, cells): (usize, &Cells)| Column::new(format!("c{at}").into(), cells);
    DataFrame::new_infer_height(columns.iter().enumerate().map(column).collect()).unwrap()
}

fn separator(name: &str) -> u8 {
    if name.ends_with(".tsv") { b'\t' } else { b',' }
}

fn write(dir: &Workdir, name: &str, mut frame: DataFrame) {
    if name.ends_with(".parquet") {
        return dir.write(name, parquet_bytes(frame));
    }
    let mut text = Vec::new();
    CsvWriter::new(&mut text).with_separator(separator(name)).finish(&mut frame).unwrap();
    dir.write(name, text);
}

fn read(dir: &Workdir, name: &str) -> DataFrame {
    if name.ends_with(".parquet") {
        return read_parquet(dir, name);
    }
    let options = CsvReadOptions::default().with_infer_schema_length(Some(0));
    let options = options.map_parse_options(|parse| parse.with_separator(separator(name)));
    options.into_reader_with_file_handle(std::io::Cursor::new(dir.read(name))).finish().unwrap()
}

fn spelled(column: &Column) -> Cells {
    let strings = column.cast(&DataType::String).unwrap();
    strings.str().unwrap().iter().map(|cell| cell.filter(|cell| !cell.is_empty()).map(str::to_owned)).collect()
}

/// Whether equal cells of `before` are equal in `after`, and different ones different.
fn is_one_to_one<T: std::hash::Hash + Eq>(before: &[T], after: &Cells) -> bool {
    let n_pairs = before.iter().zip(after).collect::<HashSet<_>>().len();
    before.len() == after.len()
        && before.iter().collect::<HashSet<_>>().len() == n_pairs
        && after.iter().collect::<HashSet<_>>().len() == n_pairs
}

#[test]
fn cells_survive_every_pair_of_formats() {
    let mut n_typed = 0;
    for seed in 0..std::env::var("FSEL_FUZZ").map_or(100, |count| count.parse().unwrap()) {
        let columns = random_table(&mut ChaCha8Rng::seed_from_u64(seed));
        let dir = Workdir::with_file("pick.json", picking(&["c0"]));
        for (input, layout) in [("t.csv", "--delimiter ,"), ("t.tsv", "--delimiter tab"), ("t.parquet", "")] {
            write(&dir, input, frame_of(&columns));
            for output in ["o.csv", "o.tsv", "o.parquet"] {
                // The layout of so random a table cannot be guessed, and is not what is tested here.
                let options = format!("{layout} --header --skip-rows 0");
                run(&dir, &format!("apply pick.json {input} --also * {options} -o {output}")).succeeds();
                let written = read(&dir, output);
                assert_eq!(written.width(), columns.len());
                for (before, column) in columns.iter().zip(written.columns()) {
                    let after = spelled(column);
                    let gaps_line_up = before.iter().map(Option::is_none).eq(after.iter().map(Option::is_none));
                    let is_text = column.dtype().is_string();
                    let survives =
                        if is_text { *before == after } else { gaps_line_up && is_one_to_one(before, &after) };
                    assert!(survives, "seed {seed}, {input} to {output}:\n{before:?}\n{after:?}");
                    n_typed += usize::from(!is_text);
                }
            }
        }
    }
    assert!(n_typed >= 50, "only {n_typed} columns were typed");
}

#[test]
fn typed_cells_stay_distinct_as_text() {
    let close = [0, 1, -1, 1 << 60, (1 << 60) + 1i64];
    let whole = Series::new("c".into(), close);
    let bytes: [&[u8]; 5] = [b"\xff", b"\\xff", b"\\\\xff", b"\\", b"a"];
    let columns = [
        whole.clone(),
        whole.cast(&DataType::Duration(TimeUnit::Nanoseconds)).unwrap(),
        whole.cast(&DataType::Decimal(38, 10)).unwrap(),
        whole.clone().into_datetime(TimeUnit::Nanoseconds, None),
        whole.into_datetime(TimeUnit::Nanoseconds, Some(TimeZone::UTC)),
        Series::new("c".into(), [0i64, 1, 2, 1000, 1001]).cast(&DataType::Time).unwrap(),
        Series::new("c".into(), [Some(0.1), Some(0.1f64.next_up()), Some(f64::NAN), None, Some(f64::INFINITY)]),
        Series::new("c".into(), bytes),
    ];
    for series in columns {
        let dir = Workdir::with_file("pick.json", picking(&["c"]));
        write(&dir, "t.parquet", series.clone().into_frame());
        run(&dir, "apply pick.json t.parquet -o o.csv").succeeds();
        assert!(is_one_to_one(&close, &spelled(&read(&dir, "o.csv")["c"])), "{series}\n{}", dir.read("o.csv"));
    }
}
