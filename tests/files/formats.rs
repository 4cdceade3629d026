//! One table gives one result, whichever format holds it.

use crate::common::{Workdir, fixture};
use crate::tables::{each, gzip, parquet_bytes, picking, read_parquet, run, table};
use polars::prelude::{Column, DataFrame, IpcReader, IpcStreamWriter, IpcWriter, SerReader, SerWriter};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::Value;

/// Numbers, most of them zero, under the names that a libsvm file gives them. The last column is the target.
pub struct Numbers {
    pub rows: Vec<Vec<f64>>,
}

impl Numbers {
    /// Flags, counts, measurements with gaps, a full column, a copy and an empty column.
    pub fn random(seed: u64, n_rows: usize, width: usize) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut row = |_| {
            let mut cell = |column: usize| match column % 5 {
                _ if column != 3 && !random.random_bool(0.02 + 0.04 * (column % 4) as f64) => 0.0,
                0 => 1.0,
                1 => f64::from(random.random_range(1..5)),
                2 if random.random_bool(0.1) => f64::NAN,
                _ => f64::from(random.random_range(-900..2000)) / 100.0,
            };
            let mut cells: Vec<f64> = (0..width).map(&mut cell).collect();
            (cells[4], cells[7], cells[width - 1]) = (0.0, cells[6], cells[width - 1].abs());
            let signal = 6.0 * cells[0] + 2.0 * cells[1] + 0.2 * cells[3] + random.random_range(-1.0..1.0);
            let n_classes = (seed % 3) as f64 + 1.0;
            cells.push(if n_classes > 2.0 {
                (100.0 * signal).round() / 100.0
            } else {
                (signal / 1.5).round().clamp(0.0, n_classes) + 0.0
            });
            cells
        };
        Self { rows: (0..n_rows).map(&mut row).collect() }
    }

    fn width(&self) -> usize {
        self.rows[0].len() - 1
    }

    fn names(&self) -> Vec<String> {
        (1..=self.width()).map(|number| format!("column_{number}")).chain(["label".to_owned()]).collect()
    }

    fn lines(&self, header: &str, line: impl Fn(&[f64]) -> String) -> String {
        table(header, self.rows.len(), |row| line(&self.rows[row]))
    }

    pub fn csv(&self) -> String {
        self.lines(&self.names().join(","), |row| joined(row.iter().copied(), ""))
    }

    pub fn libsvm(&self) -> String {
        let pairs = |row: &[f64]| {
            filled(&row[..self.width()]).map(|(at, cell)| format!(" {}:{cell}", at + 1)).collect::<Vec<_>>()
        };
        self.lines("# made for a test", |row| format!("{}{}", row[self.width()], pairs(row).concat()))
    }

    fn matrix_market(&self) -> String {
        let cells = |(row, cells): (usize, &Vec<f64>)| {
            filled(&cells[..self.width()])
                .map(|(at, cell)| format!("{} {} {cell}\n", row + 1, at + 1))
                .collect::<Vec<_>>()
        };
        let lines: Vec<String> = self.rows.iter().enumerate().rev().flat_map(cells).collect();
        let size = format!("{} {} {}", self.rows.len(), self.width(), lines.len());
        format!("%%MatrixMarket matrix coordinate real general\n%\n{size}\n{}", lines.concat())
    }

    fn arff(&self, is_sparse: bool) -> String {
        let attributes: Vec<String> = self.names().iter().map(|name| format!("@attribute {name} numeric\n")).collect();
        self.lines(&format!("@relation r\n{}@data", attributes.concat()), |row| {
            let pairs: Vec<String> = filled(row).map(|(at, cell)| format!("{at} {}", joined([cell], "?"))).collect();
            if is_sparse { format!("{{{}}}", pairs.join(", ")) } else { joined(row.iter().copied(), "?") }
        })
    }

    fn transposed(&self) -> String {
        let samples: Vec<String> = (0..self.rows.len()).map(|row| format!("s{row}")).collect();
        table(&format!("gene,{}", samples.join(",")), self.width(), |column| {
            format!("column_{},{}", column + 1, joined(self.rows.iter().map(|row| row[column]), "NA"))
        })
    }

    fn frame(&self) -> DataFrame {
        let column = |(at, name): (usize, String)| {
            Column::new(name.into(), self.rows.iter().map(|row| row[at]).collect::<Vec<f64>>())
        };
        DataFrame::new(self.rows.len(), self.names().into_iter().enumerate().map(column).collect()).unwrap()
    }

    fn xlsx(&self) -> Vec<u8> {
        let mut book = rust_xlsxwriter::Workbook::new();
        let sheet = book.add_worksheet();
        sheet.write_row(2, 1, self.names()).unwrap();
        for (row, cells) in (3..).zip(&self.rows) {
            for (column, &cell) in (1..).zip(cells).filter(|(_, cell)| !cell.is_nan()) {
                sheet.write(row, column, cell).unwrap();
            }
        }
        book.save_to_buffer().unwrap()
    }
}

fn filled(row: &[f64]) -> impl Iterator<Item = (usize, f64)> {
    row.iter().copied().enumerate().filter(|(_, cell)| *cell != 0.0)
}

fn joined(cells: impl IntoIterator<Item = f64>, missing: &str) -> String {
    let spell = |cell: f64| if cell.is_nan() { missing.to_owned() } else { cell.to_string() };
    cells.into_iter().map(spell).collect::<Vec<_>>().join(",")
}

pub fn arrow_bytes(mut frame: DataFrame, is_stream: bool) -> Vec<u8> {
    let mut bytes = Vec::new();
    match is_stream {
        true => IpcStreamWriter::new(&mut bytes).finish(&mut frame).unwrap(),
        false => IpcWriter::new(&mut bytes).finish(&mut frame).unwrap(),
    }
    bytes
}

/// Each format's arguments, with its files written to `dir`.
fn in_every_format(numbers: &Numbers, dir: &Workdir) -> Vec<String> {
    let (n_rows, label) = (numbers.rows.len(), |row: usize| numbers.rows[row][numbers.width()]);
    dir.write("in_order", table("label", n_rows, |row| label(row).to_string()));
    dir.write("by_name", table("id,label", n_rows, |at| format!("s{},{}", n_rows - 1 - at, label(n_rows - 1 - at))));
    let files = [
        ("csv", numbers.csv().into_bytes()),
        ("parquet", parquet_bytes(numbers.frame())),
        ("feather", arrow_bytes(numbers.frame(), false)),
        ("arrow_stream", gzip(&arrow_bytes(numbers.frame(), true))),
        ("xlsx", numbers.xlsx()),
        ("arff", numbers.arff(false).into_bytes()),
        ("sparse_arff", numbers.arff(true).into_bytes()),
        ("libsvm", gzip(numbers.libsvm().as_bytes())),
        ("mtx --labels in_order", numbers.matrix_market().into_bytes()),
        ("transposed --transpose --labels by_name", numbers.transposed().into_bytes()),
    ];
    files.iter().for_each(|(line, bytes)| dir.write(line.split(' ').next().unwrap(), bytes));
    files.iter().map(|(line, _)| line.to_string()).collect()
}

/// Numbers may differ by the rounding of sums that are taken in another order.
#[track_caller]
pub fn assert_close(found: &Value, expected: &Value, context: &str) {
    match (found, expected) {
        (Value::Number(a), Value::Number(b)) => {
            let (a, b) = (a.as_f64().unwrap(), b.as_f64().unwrap());
            assert!((a - b).abs() <= 1e-9 * (1.0 + b.abs()), "{context}: {a} against {b}");
        }
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => {
            a.iter().zip(b).for_each(|(a, b)| assert_close(a, b, context));
        }
        (Value::Object(a), Value::Object(b)) if a.len() == b.len() => {
            a.iter().for_each(|(key, a)| assert_close(a, &b[key], &format!("{context} {key}")));
        }
        _ => assert_eq!(found, expected, "{context}"),
    }
}

#[test]
fn every_format_gives_the_same_result() {
    for (seed, command) in
        (0..).zip(["forward", "rank -c chi2", "forward -c jmi -k 6", "lasso -k 4", "rank", "rank -c anova"])
    {
        let (numbers, dir) = (Numbers::random(seed, 250, 14), Workdir::new());
        // Only the transposed file names its samples, and a further column deals other folds.
        let without_names = |line: String| line.replace("--transpose", "--transpose --exclude sample");
        let lines: Vec<String> = in_every_format(&numbers, &dir).into_iter().map(without_names).collect();
        let results: Vec<Value> = lines.iter().map(|line| run(&dir, &format!("{command} {line}")).json()).collect();
        assert!(!results[0]["selected"].as_array().unwrap().is_empty(), "{command}");
        for (result, line) in results.iter().zip(&lines) {
            for field in ["task", "target", "selected", "steps", "validation", "correlations"] {
                assert_close(&result[field], &results[0][field], &format!("{command} {line}: {field}"));
            }
        }
    }
}

#[test]
fn every_format_gives_apply_the_same_cells_and_reads_from_a_pipe() {
    let (numbers, dir) = (Numbers::random(7, 60, 14), Workdir::new());
    dir.write("pick.json", picking(&["column_4", "column_3", "column_1"]));
    let expected =
        |row: usize| [3, 2, 0, 14].map(|column| Some(numbers.rows[row][column]).filter(|cell| !cell.is_nan()));
    for line in in_every_format(&numbers, &dir) {
        let (file, options) = line.split_once(' ').unwrap_or((&line, ""));
        let args = format!("apply pick.json - --also label {options}");
        let written = dir.fsel_with_stdin(args.split_whitespace(), std::fs::read(dir.path(file)).unwrap());
        let mut lines = written.succeeds().stdout.lines();
        assert_eq!(lines.next(), Some("column_4,column_3,column_1,label"), "{line}");
        let cells =
            |line: &str| line.split(',').map(|cell| cell.parse().ok().filter(|cell: &f64| !cell.is_nan())).collect();
        let found: Vec<Vec<Option<f64>>> = lines.map(cells).collect();
        assert_eq!(found, (0..60).map(expected).collect::<Vec<_>>(), "{line}");
    }
}

#[test]
fn files_of_other_programs_hold_the_cells_of_their_csv() {
    let dir = Workdir::with_file("pick.json", picking(&["size", "day", "city", "paid", "label"]));
    let cells = |file: &str| {
        let written = dir.fsel(["apply", "pick.json", &fixture(&format!("formats/{file}"))]);
        written.succeeds().stdout.to_lowercase().replace("t00:00:00z", "").replace("t00:00:00", "")
    };
    for (file, format) in [("table.xls", "workbook"), ("table.ods", "workbook"), ("indexed.feather", "arrow")] {
        assert_eq!(cells(file), cells("table.csv"), "{file}");
        let found = dir.fsel(["inspect", &fixture(&format!("formats/{file}"))]).json();
        assert!(each(&found["columns"], "type").starts_with("number,date,text,boolean,text"), "{file}");
        assert_eq!((&found["format"], &found["target"]), (&format.into(), &"label".into()), "{file}");
    }
}

#[test]
fn apply_writes_to_arrow_what_it_writes_to_parquet() {
    let dir = Workdir::with_file("pick.json", picking(&["city", "size", "paid"]));
    for input in ["table.csv", "indexed.feather"].map(|file| fixture(&format!("formats/{file}"))) {
        for output in ["o.parquet", "o.feather"] {
            dir.fsel(["apply", "pick.json", &input, "-o", output]).succeeds();
        }
        let written = IpcReader::new(std::fs::File::open(dir.path("o.feather")).unwrap()).finish().unwrap();
        assert_eq!(written.shape(), (12, 3));
        assert_eq!(written.to_string(), read_parquet(&dir, "o.parquet").to_string());
        assert_eq!(written["size"].f64().unwrap().get(1), Some(5.25));
    }
}

#[test]
fn an_arrow_type_that_polars_lacks_costs_only_its_column() {
    let found = Workdir::new().fsel(["inspect", &fixture("formats/rare_types.arrows"), "--task", "regression"]).json();
    assert_eq!(each(&found["columns"], "type"), "text,text,nested,nested,nested,number");
    assert_eq!((&found["rows"], each(&found["warnings"], "kind")), (&2.into(), ["unreadable"; 3].join(",")));
}

#[test]
fn a_cut_off_arrow_file_does_not_load() {
    for is_stream in [false, true] {
        let bytes = arrow_bytes(Numbers::random(0, 50, 9).frame(), is_stream);
        run(&Workdir::with_file("t", &bytes[..bytes.len() - 200]), "rank t").exits(1).says("Arrow file is damaged");
    }
}
