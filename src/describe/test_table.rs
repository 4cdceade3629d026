//! Scores the selection on a table that had no part in it.
//!
//! The two tables' selected columns are stacked into one, so that the usual learners fit the first rows and
//! predict the rest.

use crate::diagnostic::quoted;
use crate::judge::Judge;
use crate::learner::Examples;
use crate::prepare::folds::Fold;
use crate::prepare::{Dataset, Feature, View, Wanted};
use crate::result::TestScore;
use crate::selector::HeldOut;
use crate::settings::Settings;
use crate::stats::gather;
use crate::table::names::Lookup;
use crate::table::{Column, Table};
use crate::target::{self, Target};
use anyhow::{Context, Result, ensure};
use polars::prelude as frame;

/// A label gets a prefix, so that it is not read again as a number or a gap.
fn stacked(name: String, parts: [&Column; 2]) -> frame::Column {
    let cells = || parts.iter().flat_map(|part| part.values.iter().map(move |&value| (part, value)));
    if parts.iter().all(|part| part.labels.is_empty()) {
        return frame::Column::new(name.into(), cells().map(|(_, value)| value).collect::<Vec<_>>());
    }
    let label =
        |(part, value): (&&Column, f64)| (!value.is_nan()).then(|| format!("label {}", part.labels[value as usize]));
    frame::Column::new(name.into(), cells().map(label).collect::<Vec<_>>())
}

fn as_column(target: &Target, labels: &[String]) -> Column {
    Column { values: target.as_numbers(), labels: labels.to_vec(), ..Column::default() }
}

pub fn score(view: &View, test: &Table, selected: &[Feature], held_out: &HeldOut) -> Result<TestScore> {
    let (data, lookup) = (view.data, Lookup::new(test.names()));
    let find = |column: usize| {
        let name = &data.table.names()[column];
        lookup.get(name).with_context(|| format!("--test: {}", lookup.explain_miss(name)))
    };
    let target_column = data.target_column.context("--test needs a target")?;
    let truth = target::read(test, find(target_column)?, data.is_categorical[target_column], Some(data.target.task));
    let truth = truth.context("--test")?;

    let mut columns: Vec<usize> = selected.iter().flat_map(|&feature| data.columns_of(feature)).collect();
    columns.sort_unstable();
    columns.dedup();
    let mut both = Vec::new();
    for (place, &column) in columns.iter().enumerate() {
        let own = data.load(column)?;
        let mut other = test.column(find(column)?, !own.labels.is_empty())?;
        if !own.labels.is_empty() {
            other = other.into_categories();
        }
        other.values = gather(&other.values, &truth.rows);
        let name = quoted(&data.table.names()[column]);
        ensure!(
            other.labels.is_empty() || !own.labels.is_empty(),
            "--test: {name} holds text there, and numbers in the main table"
        );
        both.push(stacked(format!("x{place}"), [&own, &other]));
    }
    let n_rows = data.rows.len() + truth.rows.len();
    both.push(frame::Column::new("row".into(), Vec::from_iter(0..n_rows as u32)));
    both.push(stacked(
        "y".to_owned(),
        [&as_column(&data.target, &data.labels), &as_column(&truth.target, &truth.labels)],
    ));
    let table = Table::from_frame(frame::DataFrame::new(n_rows, both)?);

    let place = |column: usize| columns.partition_point(|&other| other < column);
    let features = selected.iter().flat_map(|&feature| match feature {
        Feature::Product(a, b) => vec![Feature::Product(place(a), place(b))],
        _ => data.columns_of(feature).into_iter().map(|column| Feature::Column(place(column))).collect(),
    });
    let settings = Settings {
        task: Some(data.target.task),
        keep: (0..columns.len()).map(|place| format!("x{place}")).collect(),
        positive: data.positive.map(|class| format!("label {}", data.labels[class])),
        seed: Some(data.seed),
        ..Settings::default()
    };
    let stack = Dataset::new(&table, &settings, Wanted::Any)?;
    let (training, test) = (0..n_rows as u32).partition(|&row| (stack.rows[row as usize] as usize) < data.rows.len());
    let examples = Examples::new(View::new(&stack, &view.control.silent()), held_out.judge.metric());
    let judge = Judge::of_split(examples, held_out.judge.metric(), Fold { training, test })?;
    let series = judge.series_of(&[held_out.model], &features.collect::<Vec<_>>())?;
    let (estimate, baseline) = (judge.summarise(&series), judge.summarise(&judge.constant()).score);
    Ok(TestScore {
        score: estimate.score,
        error: estimate.error,
        d2: judge.d2(&series).score,
        baseline,
        rows: truth.rows.len(),
    })
}
