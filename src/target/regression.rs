//! A target whose values are numbers.

use super::spec::{Observed, Resolved, Spec};
use super::values::{Target, Task};
use crate::diagnostic::quoted;
use crate::stats::gather;
use crate::table::Kind;
use anyhow::{Result, bail};

pub const SPEC: Spec = Spec { task: Task::Regression, recognises: |_| true, read };

fn read(observed: Observed) -> Result<Resolved> {
    require_numbers(&observed)?;
    let target = Target::of_numbers(SPEC.task, gather(&observed.column.values, &observed.rows));
    Ok(observed.resolved(target))
}

pub fn require_numbers(Observed { name, column, .. }: &Observed) -> Result<()> {
    if column.kind == Kind::Text {
        let word = column.labels.iter().find(|label| label.parse::<f64>().is_err()).unwrap_or(&column.labels[0]);
        bail!(
            "target {name} holds text such as {}, which regression cannot predict; drop --task, or name the words with --missing",
            quoted(word)
        );
    }
    Ok(())
}
