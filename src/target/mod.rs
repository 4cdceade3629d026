//! What is predicted. Each kind of target is one file, with its loss; the rest of fsel sees classes or numbers.

pub mod columns;
pub mod loss;
mod order;
mod scoring;
pub mod several;
mod spec;
mod values;

pub use order::is_ordered;
pub use spec::{Resolved, Spec};
pub use values::{Response, Target, Task};

use crate::diagnostic::{Warning, counted, quoted};
use crate::table::{Column, Table, is_missing_marker};
use anyhow::Result;
use spec::Observed;

crate::registry::register! {
    TARGETS:
    classification,
    count,
    regression,
    survival,
}

/// A target's cells on all of the table's rows, with those of the columns that go with it.
#[derive(Clone)]
pub struct Cells {
    pub name: String,
    pub column: Column,
    pub exposures: Option<Vec<f64>>,
    pub events: Option<Vec<f64>>,
}

pub fn column(table: &Table, index: usize, categorical: bool) -> Result<Column> {
    let mut column = table.column(index, categorical)?;
    if !categorical {
        blank_unknown_classes(&quoted(&table.names()[index]), &mut column);
    }
    Ok(column)
}

/// The target of the first of `tasks` that recognises the cells, or else of the last.
pub fn read(Cells { name, mut column, exposures, events }: Cells, tasks: &[Task]) -> Result<Resolved> {
    if !tasks.contains(&Task::Classification) {
        column = column.codes_as_numbers();
    }
    let observed = Observed { exposures, events, ..Observed::new(quoted(&name), column)? };
    let specs = || tasks.iter().filter_map(|&task| TARGETS.iter().find(|spec| spec.task == task));
    let spec = specs().find(|spec| (spec.recognises)(&observed)).or(specs().next_back());
    (spec.expect("each task is registered").read)(observed)
}

/// R and pandas write `NA` and the like where a class is unknown, whereas `None` and `-` often are classes.
fn blank_unknown_classes(name: &str, column: &mut Column) {
    let is_unknown = |label: &String| is_missing_marker(label) && !label.eq_ignore_ascii_case("none") && label != "-";
    let Some(label) = column.labels.iter().find(|label| is_unknown(label)) else { return };
    let unknown: Vec<bool> = column.labels.iter().map(is_unknown).collect();
    let mut n_blanked = 0;
    for value in column.values.iter_mut().filter(|value| !value.is_nan() && unknown[**value as usize]) {
        *value = f64::NAN;
        n_blanked += 1;
    }
    let message = format!(
        "target {name} is {} in {}, taken as unknown; --categorical makes it a class",
        quoted(label),
        counted(n_blanked, "row")
    );
    column.warnings.push(Warning::new("unknown-class", message));
}
