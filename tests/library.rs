//! The library, as another program calls it.

use fsel::{Control, Costs, Error, Metric, Rule, Scorer, Selection, Settings, Table};
use linfa::Dataset;
use linfa::traits::{Fit, Transformer};
use ndarray::{Array1, Array2};
use polars::df;
use polars::prelude::{DataFrame, NamedFrom, Series};

const ROWS: usize = 300;

/// Evenly spread between 0 and 1, and unrelated for different `column`s.
fn cell(row: usize, column: usize) -> f64 {
    (row as f64 * [2.0f64, 3.0, 5.0, 7.0][column].sqrt()).fract()
}

fn features() -> DataFrame {
    let column = |index| (0..ROWS).map(|row| cell(row, index)).collect::<Vec<_>>();
    df!("a" => column(0), "b" => column(1), "c" => column(2), "d" => column(3)).unwrap()
}

/// `d` matters most, then `b`.
fn amount(row: usize) -> f64 {
    3.0 * cell(row, 3) + 1.5 * cell(row, 1)
}

fn select(target: fn(usize) -> f64, settings: &Settings) -> Result<Selection, Error> {
    let target = Series::new("".into(), (0..ROWS).map(target).collect::<Vec<_>>());
    fsel::select(&Table::from_frame_and_target(features(), target)?, settings, &Control::default())
}

#[test]
fn a_separate_target_gives_names_indices_and_a_frame() {
    let result = select(amount, &Settings::new("forward")).unwrap();
    assert_eq!((&result.selected, &result.indices), (&vec!["d".to_owned(), "b".to_owned()], &vec![3, 1]));
    let stored = Selection::from_json(&result.to_json()).unwrap();
    assert_eq!(stored.transform(&features()).unwrap(), features().select(["d", "b"]).unwrap());
    assert!(matches!(stored.transform(&features().select(["d"]).unwrap()), Err(Error::Data(_))));
    let short = Table::from_frame_and_target(features(), Series::new("y".into(), [1.0]));
    assert!(matches!(short, Err(Error::Data(_))));
}

#[test]
fn transform_rebuilds_a_product() {
    let saddle = |row| (cell(row, 0) - 0.5) * (cell(row, 2) - 0.5);
    let result = select(saddle, &Settings { products: Some(1), k: Some(1), ..Settings::new("rank") }).unwrap();
    let frame = result.transform(&features()).unwrap();
    let rebuilt = frame.column("a*c").unwrap().f64().unwrap();
    // The centres are the columns' means, which are within 0.005 of a half.
    assert!((0..ROWS).all(|row| (rebuilt.get(row).unwrap() - saddle(row)).abs() < 0.005));
}

#[test]
fn costs_and_an_earlier_result_are_values() {
    let costs = Costs(vec![("*".into(), 1.0), ("d".into(), 10.0)]);
    let settings = Settings { costs: Some(costs.into()), budget: Some(1.0), k: Some(1), ..Settings::new("forward") };
    let cheap = select(amount, &settings).unwrap();
    assert_eq!(cheap.selected, ["b"]);
    let against =
        select(amount, &Settings { against: Some(cheap.into()), ..Settings::new("forward") }).unwrap().against;
    assert!(against.is_some_and(|against| against.worse && against.added == ["d"]));
}

#[test]
fn bad_settings_are_typed_errors_that_name_no_flag() {
    let forward = Settings::new("forward");
    for (expected, settings) in [
        ("search", Settings::new("sideways")),
        ("folds", Settings { folds: Some(0), ..forward.clone() }),
        ("bins", Settings { bins: Some(9999), criterion: Some("mi".into()), ..forward.clone() }),
        ("k", Settings { k: Some(0), ..forward.clone() }),
        ("k", Settings { k: Some(3), max_size: Some(2), ..forward.clone() }),
        ("k", Settings { k: Some(3), stop: Some(Rule::Best), ..forward.clone() }),
        ("stop", Settings { stop: Some(Rule::Gain(f64::NAN)), ..forward.clone() }),
        ("budget", Settings { budget: Some(1.0), ..forward.clone() }),
        ("min_frequency", Settings { bootstrap: Some(5), min_frequency: Some(f64::NAN), ..forward.clone() }),
        ("evaluations", Settings { evaluations: Some(5), ..forward.clone() }),
        ("criterion", Settings { criterion: Some("lda".into()), ..forward.clone() }),
        ("criterion", Settings { criterion: Some("jmi".into()), ..Settings::new("genetic") }),
        ("metric", Settings { metric: Some(Metric::Auc), ..forward.clone() }),
        ("screen", Settings { screen: Some("mi".into()), ..forward.clone() }),
        ("fold_column", Settings { fold_column: Some("absent".into()), ..forward.clone() }),
    ] {
        let Err(Error::Setting { setting, message }) = select(amount, &settings) else { panic!("{settings:?}") };
        assert_eq!(setting, expected, "{message}");
        assert!(!message.split(' ').any(|word| word.starts_with('-')), "{message}");
    }
}

#[test]
fn it_fits_and_transforms_a_linfa_dataset() {
    let records = Array2::from_shape_fn((ROWS, 4), |(row, column)| cell(row, column));
    let dataset = Dataset::new(records.clone(), Array1::from_shape_fn(ROWS, |row| usize::from(amount(row) > 2.25)));
    let fitted = Settings { k: Some(2), ..Settings::new("forward") }.fit(&dataset).unwrap();
    let smaller = fitted.transform(dataset.clone()).unwrap();
    assert_eq!(smaller.records, records.select(ndarray::Axis(1), &[3, 1]));
    assert_eq!(
        (smaller.feature_names(), &smaller.targets),
        (&["x3".to_owned(), "x1".to_owned()][..], &dataset.targets)
    );
}

#[test]
fn a_function_is_the_criterion_exec() {
    let worth = |name: &&String| if ["a", "c"].contains(&name.as_str()) { 1.0 } else { -1.0 };
    let scorer = Scorer::new(move |names| Ok(names.iter().map(worth).sum()));
    let settings = Settings { criterion: Some("exec".into()), scorer: Some(scorer), ..Settings::new("forward") };
    assert_eq!(select(amount, &settings).unwrap().selected, ["a", "c"]);
    let failing = Settings { scorer: Some(Scorer::new(|_| Err("no licence".into()))), ..settings };
    let result = select(amount, &failing).unwrap();
    assert!(!result.stop.complete && result.warnings[0].message.starts_with("no licence"));
}
