//! What is predicted. Each kind of target is one file; the rest of fsel sees only classes or numbers.

pub mod loss;
mod order;
mod spec;
mod values;

pub use order::is_ordered;
pub use spec::{Resolved, Spec};
pub use values::{Target, Task};

use crate::diagnostic::{Warning, counted, quoted};
use crate::table::{Column, Table, is_missing_marker};
use anyhow::Result;
use spec::Observed;

crate::registry::register! {
    TARGETS:
    classification,
    regression,
}

/// The target in column `index`, of the kind `task` or else of the first kind that recognises it.
pub fn read(table: &Table, index: usize, categorical: bool, task: Option<Task>) -> Result<Resolved> {
    let name = quoted(&table.names()[index]);
    let mut column = table.column(index, categorical)?;
    if !categorical {
        blank_unknown_classes(&name, &mut column);
    }
    if task == Some(Task::Regression) {
        column = column.codes_as_numbers();
    }
    let observed = Observed::new(name, column)?;
    let task = task.or(categorical.then_some(Task::Classification));
    let spec = TARGETS.iter().find(|spec| task.map_or_else(|| (spec.recognises)(&observed), |task| task == spec.task));
    (spec.expect("each task is registered, and regression recognises any column").read)(observed)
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
