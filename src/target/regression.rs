//! A target whose values are numbers.

use super::spec::{Observed, Resolved, Spec};
use super::values::{Target, Task};
use crate::diagnostic::quoted;
use crate::stats::gather;
use crate::table::Kind;
use anyhow::{Result, bail};

pub const SPEC: Spec = Spec { task: Task::Regression, recognises: |_| true, read };

fn read(observed: Observed) -> Result<Resolved> {
    if observed.column.kind == Kind::Text {
        let labels = &observed.column.labels;
        let word = labels.iter().find(|label| label.parse::<f64>().is_err()).unwrap_or(&labels[0]);
        bail!(
            "target {} holds text such as {}, which regression cannot predict; drop --task, or name the words with --missing",
            observed.name,
            quoted(word)
        );
    }
    let target = Target::of_numbers(SPEC.task, gather(&observed.column.values, &observed.rows));
    Ok(Resolved {
        target,
        rows: observed.rows,
        labels: Vec::new(),
        are_codes: false,
        warnings: observed.column.warnings,
    })
}
