//! Scores the selection on a table that had no part in it.
//!
//! The two tables' selected columns are stacked into one, so that the usual learners fit the first rows and
//! predict the rest.

use crate::diagnostic::quoted;
use crate::judge::Judge;
use crate::learner::Examples;
use crate::prepare::folds::Fold;
use crate::prepare::{Dataset, Feature, TargetColumns, View, Wanted};
use crate::result::TestScore;
use crate::selector::HeldOut;
use crate::settings::Settings;
use crate::table::names::Lookup;
use crate::table::{Column, Kind, Table};
use crate::target::{self, Task};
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

/// One column of both tables, as the main table's run read it.
fn read_both(data: &Dataset, test: &Table, column: usize, other: usize) -> Result<[Column; 2]> {
    let TargetColumns { targets, event, .. } = &data.target_columns;
    let (is_target, is_categorical) = (targets.contains(&column), data.is_categorical[column]);
    let read = |table: &Table, index: usize, as_labels: bool| {
        let cells = if *event == Some(column) {
            Column::of(Kind::Number, target::columns::events(table, index)?)
        } else if is_target {
            target::column(table, index, is_categorical)?
        } else {
            table.column(index, as_labels)?
        };
        anyhow::Ok(match data.target.task {
            Task::Classification if is_target => cells.into_categories(),
            _ if is_target => Column { labels: Vec::new(), ..cells.codes_as_numbers() },
            _ if as_labels => cells.into_categories(),
            _ => cells,
        })
    };
    let own = read(data.table, column, is_categorical)?;
    let other = read(test, other, !own.labels.is_empty())?;
    ensure!(
        other.labels.is_empty() || !own.labels.is_empty(),
        "--test: {} holds text there, and numbers in the main table",
        quoted(&data.table.names()[column])
    );
    Ok([own, other])
}

/// The settings that give the target and the covariates their roles, in a table where a column has this `name`.
fn roles(data: &Dataset, name: impl Fn(usize) -> String) -> Settings {
    let TargetColumns { targets, weight, exposure, event } = &data.target_columns;
    Settings {
        target: Some(targets.iter().copied().map(&name).collect::<Vec<_>>().join(",")),
        task: Some(data.target.task),
        weight: weight.map(&name),
        exposure: exposure.map(&name),
        event: event.map(&name),
        adjust: data.covariates.iter().copied().map(&name).collect(),
        seed: Some(data.seed),
        ..Settings::default()
    }
}

pub fn score(view: &View, test: &Table, selected: &[Feature], held_out: &HeldOut) -> Result<TestScore> {
    let test = &test.with_calendar_of(view.data.table).context("--test")?;
    let (data, lookup) = (view.data, Lookup::new(test.names()));
    let find = |column: usize| {
        let name = &data.table.names()[column];
        lookup.get(name).with_context(|| format!("--test: {}", lookup.explain_miss(name)))
    };
    // The test table's target is first read by itself, so that an error names a row of that table.
    let own = data.target_columns.map(find)?;
    let is_categorical = vec![data.target_column.is_some_and(|column| data.is_categorical[column]); test.names().len()];
    let task = Settings { task: Some(data.target.task), ..Settings::default() };
    let n_tested = own.read(test, &is_categorical, &task, Wanted::Any).context("--test")?.0.rows.len();

    let kept: Vec<usize> = selected.iter().flat_map(|&feature| data.columns_of(feature)).collect();
    let mut columns = [kept.as_slice(), &data.covariates, &data.target_columns.all()].concat();
    columns.sort_unstable();
    columns.dedup();
    let n_rows = data.table.n_rows() + test.n_rows();
    let mut both = Vec::new();
    for &column in &columns {
        both.push(stacked(format!("x{column}"), read_both(data, test, column, find(column)?)?.each_ref()));
    }
    both.push(frame::Column::new("row".into(), Vec::from_iter(0..n_rows as u32)));
    let table = Table::from_frame(frame::DataFrame::new(n_rows, both)?);

    let place = |column: usize| columns.partition_point(|&other| other < column);
    let features = selected.iter().flat_map(|&feature| match feature {
        Feature::Product(a, b) => vec![Feature::Product(place(a), place(b))],
        _ => data.columns_of(feature).into_iter().map(|column| Feature::Column(place(column))).collect(),
    });
    let settings = Settings {
        keep: kept.iter().map(|column| format!("x{column}")).collect(),
        positive: data.target.positive.map(|class| format!("label {}", data.labels[class])),
        ..roles(data, |column| format!("x{column}"))
    };
    let stack = Dataset::new(&table, &settings, Wanted::Any)?;
    let is_training = |&row: &u32| (stack.rows[row as usize] as usize) < data.table.n_rows();
    let (training, test) = (0..stack.rows.len() as u32).partition(is_training);
    let examples = Examples::new(View::new(&stack, &view.control.silent()), held_out.judge.metric())?;
    let judge = Judge::of_split(examples, held_out.judge.metric(), Fold { training, test })?;
    let series = judge.series_of(&[held_out.model], &features.collect::<Vec<_>>())?;
    let (estimate, baseline) = (judge.summarise(&series), judge.summarise(&judge.constant()).score);
    Ok(TestScore {
        score: estimate.score,
        error: estimate.error,
        d2: judge.d2(&series).score,
        baseline,
        rows: n_tested,
    })
}
