//! What the registry knows of a kind of target.

use super::values::{Target, Task};
use crate::diagnostic::{Warning, quoted};
use crate::stats::order::{rising, ties};
use crate::table::{Column, Kind};
use anyhow::{Result, bail, ensure};

pub struct Spec {
    pub task: Task,
    /// Whether a column looks like this kind.
    pub recognises: fn(&Observed) -> bool,
    /// Checks the column, and makes the target.
    pub read: fn(Observed) -> Result<Resolved>,
}

/// A column that varies, before it is read as any kind of target.
pub struct Observed {
    /// Quoted, for messages.
    pub name: String,
    pub column: Column,
    /// The rows that have a value, by rising value.
    pub rows: Vec<u32>,
    /// How many rows have each distinct value.
    pub counts: Vec<usize>,
    /// For each of the table's rows, where the options name such a column.
    pub exposures: Option<Vec<f64>>,
    pub events: Option<Vec<f64>>,
}

/// A target, with the table's rows in its order.
pub struct Resolved {
    pub target: Target,
    pub rows: Vec<u32>,
    pub labels: Vec<String>,
    /// Whether the classes are written as numbers.
    pub are_codes: bool,
    pub warnings: Vec<Warning>,
}

impl Resolved {
    /// Stands in where a command needs no target: one class of all rows.
    pub fn none(n_rows: usize) -> Self {
        let rows = (0..n_rows as u32).collect();
        Self { target: Target::of_classes(&[n_rows]), rows, labels: Vec::new(), are_codes: false, warnings: Vec::new() }
    }
}

impl Observed {
    pub fn new(name: String, column: Column) -> Result<Self> {
        ensure!(
            !matches!(column.kind, Kind::Date | Kind::Nested),
            "target {name} holds dates or nested values; choose another column with --target"
        );
        let rows = rising(&column.values);
        let counts = ties(&column.values, &rows).map(<[u32]>::len).collect();
        let observed = Self { counts, name, column, rows, exposures: None, events: None };
        let name = &observed.name;
        match observed.counts.as_slice() {
            [] => bail!("target {name} is empty in every row; choose another column with --target"),
            [1] => bail!("target {name} has a value in only one row, so there is nothing to compare; bring more rows"),
            [all] => bail!(
                "target {name} is {} in all {all} rows, so no column can predict it; choose one that varies with --target",
                quoted(&observed.label(0))
            ),
            _ => Ok(observed),
        }
    }

    /// For a `target` without labels, whose rows are these.
    pub fn resolved(self, target: Target) -> Resolved {
        Resolved { target, rows: self.rows, labels: Vec::new(), are_codes: false, warnings: self.column.warnings }
    }

    /// The value at a place in `rows`, as the table spells it.
    pub fn label(&self, place: usize) -> String {
        let value = self.column.values[self.rows[place] as usize];
        self.column.labels.get(value as usize).cloned().unwrap_or_else(|| value.to_string())
    }
}
