//! Reads the columns that go with a target: its weights, exposures and events.

use crate::diagnostic::{quoted, some_of};
use crate::table::{Column, Kind, Table, truth_value};
use anyhow::{Result, bail, ensure};

/// The first of the table's rows that `is_bad`, counted from 1.
fn first_row(values: &[f64], is_bad: impl Fn(usize, f64) -> bool) -> Option<usize> {
    values.iter().enumerate().position(|(row, &value)| is_bad(row, value)).map(|row| row + 1)
}

pub fn refuse_negative(option: &str, name: &str, values: &[f64]) -> Result<()> {
    if let Some(row) = first_row(values, |_, value| value < 0.0) {
        bail!(
            "{option}: {name} is {} on row {row}, and cannot be negative; correct it, or drop such rows",
            values[row - 1]
        );
    }
    Ok(())
}

/// A column of finite numbers that are 0 or more. A large one is no code for a missing cell here.
fn amounts(option: &str, table: &Table, index: usize) -> Result<Vec<f64>> {
    let (name, mut column) = (quoted(&table.names()[index]), table.column(index, true)?.codes_as_numbers());
    if column.kind != Kind::Number {
        // Read as usual, `1,200`, `12 h` and `NA` are numbers and gaps.
        column = table.column(index, false)?;
    }
    if column.kind != Kind::Number {
        let is_word = |_, label: f64| column.labels.get(label as usize).is_none_or(|word| word.parse::<f64>().is_err());
        let row = first_row(&column.values, |row, label| !label.is_nan() && is_word(row, label)).unwrap_or(1);
        bail!("{option}: {name} holds no number on row {row}; give a column of numbers");
    }
    refuse_negative(option, &name, &column.values)?;
    if column.warnings.iter().any(|warning| warning.kind == "infinite") {
        let largest = column.values.iter().copied().fold(0.0, f64::max);
        let row = first_row(&column.values, |_, value| value == largest).unwrap_or(1);
        bail!("{option}: {name} is infinite on row {row}; correct it, or drop such rows");
    }
    Ok(column.values)
}

/// `has_target` says which rows need a weight.
pub fn weights(table: &Table, index: usize, has_target: impl Fn(usize) -> bool) -> Result<Vec<f64>> {
    let (name, weights) = (quoted(&table.names()[index]), amounts("--weight", table, index)?);
    if let Some(row) = first_row(&weights, |row, weight| weight.is_nan() && has_target(row)) {
        bail!("--weight: {name} is missing on row {row}; fill it in, or write 0 to leave the row out");
    }
    ensure!(weights.iter().any(|&weight| weight > 0.0), "--weight: {name} is 0 in every row; choose another column");
    Ok(weights)
}

pub fn exposures(table: &Table, index: usize, counts: &[f64]) -> Result<Vec<f64>> {
    let (name, exposures) = (quoted(&table.names()[index]), amounts("--exposure", table, index)?);
    if let Some(row) =
        first_row(&exposures, |row, exposure| (exposure.is_nan() || exposure == 0.0) && counts[row] > 0.0)
    {
        let (state, count) = (if exposures[row - 1].is_nan() { "missing" } else { "0" }, counts[row - 1]);
        bail!("--exposure: {name} is {state} on row {row}, beside a count of {count}; correct it, or drop such rows");
    }
    Ok(exposures)
}

/// For each row: 1 for an event, 0 if it is censored, or NaN if that is unknown.
pub fn events(table: &Table, index: usize) -> Result<Vec<f64>> {
    let name = quoted(&table.names()[index]);
    let Column { values, labels, .. } = super::column(table, index, false)?.into_categories();
    let meaning = |label: &String| match label.to_lowercase().as_str() {
        "1" | "event" | "dead" | "died" | "death" | "deceased" => Some(true),
        "0" | "censored" | "alive" | "living" => Some(false),
        other => truth_value(other),
    };
    let meanings: Vec<Option<bool>> = labels.iter().map(meaning).collect();
    let meaning_of = |label: f64| meanings.get(label as usize).copied().flatten();
    if let Some(row) = first_row(&values, |_, label| !label.is_nan() && meaning_of(label).is_none()) {
        bail!(
            "--event: {name} is {} on row {row}, and its values are {}; it needs two, 1 or true for an event and 0 or false for a censored time",
            quoted(labels.get(values[row - 1] as usize).map_or("a nested value", String::as_str)),
            some_of(&labels)
        );
    }
    Ok(values
        .iter()
        .map(|&label| if label.is_nan() { label } else { f64::from(meaning_of(label) == Some(true)) })
        .collect())
}
