//! A target whose values are numbers.

use super::spec::{Observed, Resolved, Spec};
use super::values::{Target, Task};
use crate::diagnostic::quoted;
use crate::stats::gather;
use crate::table::Kind;
use anyhow::{Result, ensure};

pub const SPEC: Spec = Spec { task: Task::Regression, recognises: |_| true, read };

fn read(observed: Observed) -> Result<Resolved> {
    ensure!(
        observed.column.kind != Kind::Text,
        "target {} holds text such as {}, which regression cannot predict; drop --task, or name the words with --missing",
        observed.name,
        quoted(&observed.label(observed.rows.len() - 1))
    );
    let target = Target::of_numbers(SPEC.task, gather(&observed.column.values, &observed.rows));
    Ok(Resolved { target, rows: observed.rows, labels: Vec::new(), warnings: observed.column.warnings })
}
