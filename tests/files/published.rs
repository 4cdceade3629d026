//! Public files, byte for byte as their makers saved them. Each test passes where the data is absent.

use crate::common::{Run, Workdir, shared, strings};
use crate::tables::{picking, warning};
use polars::prelude::{CsvReadOptions, DataFrame, SerReader};
use serde_json::Value;
use std::path::{Path, PathBuf};

fn on(path: &Path, line: &str) -> Run {
    Workdir::new().fsel(line.split(' ').chain(path.to_str()))
}

fn files(folder: &Path, ending: &str) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.to_str().unwrap().ends_with(ending)).collect()
}

/// Every cell as text, by polars' reader.
fn cells(text: &str) -> DataFrame {
    let options = CsvReadOptions::default().with_infer_schema_length(Some(0));
    options.into_reader_with_file_handle(std::io::Cursor::new(text)).finish().unwrap()
}

fn all_columns(path: &Path) -> DataFrame {
    let first = &on(path, "inspect").json()["columns"][0]["name"];
    let dir = Workdir::with_file("pick.json", picking(&[first.as_str().unwrap()]));
    cells(&dir.fsel(["apply", "pick.json", path.to_str().unwrap(), "--also", "*"]).succeeds().stdout)
}

#[test]
#[cfg_attr(not(shared_data), ignore = "needs ../shared/data")]
fn each_published_file_has_its_documented_size() {
    let Some(folder) = shared("as-published") else { return };
    for (ending, rows, columns, numbers) in [
        ("winequality-red.csv", 1599, 12, 12),
        ("bank.csv", 4521, 17, 7),
        ("adult.data", 3000, 15, 6),
        ("AirQualityUCI.csv", 9357, 15, 13),
        ("Hitters.csv", 322, 21, 17),
        ("Auto.data", 397, 9, 8),
        ("vote.arff", 435, 17, 0),
        ("prostate.data", 97, 11, 11),
        ("StarWars.csv", 1186, 38, 7),
        ("penguins_raw.csv", 344, 17, 7),
        (".tsv.gz", 1600, 21, 21),
    ] {
        let found = on(&files(&folder, ending)[0], "inspect").json();
        let all = found["columns"].as_array().unwrap();
        let n_numbers = all.iter().filter(|column| column["type"] == "number").count();
        assert_eq!((&found["rows"], all.len(), n_numbers), (&rows.into(), columns, numbers), "{ending}");
        assert_eq!(warning(&found, "second-header").is_some(), ending == "StarWars.csv");
    }
}

#[test]
#[cfg_attr(not(shared_data), ignore = "needs ../shared/data")]
fn csv_spectrum_matches_its_json() {
    let Some(folder) = shared("csv-spectrum") else { return };
    for path in files(&folder.join("csvs"), ".csv") {
        let answer = folder.join("json").join(path.with_extension("json").file_name().unwrap());
        let expected: Vec<Value> = serde_json::from_slice(&std::fs::read(answer).unwrap()).unwrap();
        let frame = all_columns(&path);
        let row = |row: usize| {
            let cells = frame.columns().iter();
            cells
                .map(|column| (column.name().as_str(), column.str().unwrap().get(row).unwrap_or("")))
                .collect::<Value>()
        };
        assert_eq!((0..frame.height()).map(row).collect::<Vec<_>>(), expected, "{path:?}");
    }
}

#[test]
#[cfg_attr(not(shared_data), ignore = "needs ../shared/data")]
fn every_parquet_test_file_opens_with_its_expected_values() {
    let Some(folder) = shared("parquet") else { return };
    for path in files(&folder, ".parquet") {
        let found = on(&path, "inspect").json();
        assert!(found["rows"].as_u64() > Some(0), "{path:?}");
        let is_exotic = path.ends_with("byte_stream_split_extended.gzip.parquet");
        assert_eq!(warning(&found, "unreadable").is_some(), is_exotic, "{found}");
    }
    for answer in files(&folder, "_expect.csv") {
        let ours = all_columns(answer.to_str().unwrap().replace("_expect.csv", ".parquet").as_ref());
        let mut expected = cells(&std::fs::read_to_string(&answer).unwrap());
        // The two files spell some names differently.
        expected.set_column_names(&ours.get_column_names_owned()).unwrap();
        assert_eq!(ours, expected, "{answer:?}");
    }
}

#[test]
#[cfg_attr(not(shared_data), ignore = "needs ../shared/data")]
fn identifiers_are_never_selected() {
    for (file, identifiers) in
        [("titanic", &["PassengerId", "Name"][..]), ("splice", &["Instance_name"]), ("ames", &["PID"])]
    {
        let Some(path) = shared(&format!("tables/{file}.csv")) else { return };
        let ranked = strings(&on(&path, "rank").json()["selected"]);
        assert!(ranked.len() > 5 && !ranked.iter().any(|name| identifiers.contains(&name.as_str())), "{ranked:?}");
    }
}
