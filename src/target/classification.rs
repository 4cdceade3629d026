//! A target whose values are classes.

use super::spec::{Observed, Resolved, Spec};
use super::values::{Target, Task};
use crate::diagnostic::{Warning, some_of};
use crate::table::Kind;
use anyhow::{Result, ensure};

pub const SPEC: Spec = Spec { task: Task::Classification, recognises, read };

const MAX_CLASSES: usize = 2000;
/// Up to this many whole numbers may be codes for classes, if each has a few rows.
const FEW_CODES: usize = 20;
const ROWS_PER_CODE: usize = 5;

fn recognises(Observed { column, rows, counts, .. }: &Observed) -> bool {
    let are_codes = counts.len() <= FEW_CODES
        && rows.len() >= ROWS_PER_CODE * counts.len()
        && rows.iter().all(|&row| column.values[row as usize].fract() == 0.0);
    column.kind != Kind::Number || counts.len() == 2 || are_codes
}

fn read(observed: Observed) -> Result<Resolved> {
    let (n_classes, n_rows) = (observed.counts.len(), observed.rows.len());
    ensure!(
        n_classes <= MAX_CLASSES && (n_classes <= FEW_CODES || 3 * n_classes <= 2 * n_rows),
        "target {} has {n_classes} different values in {n_rows} rows, too many for classes; choose another column with --target",
        observed.name
    );
    let mut target = Target::of_classes(&observed.counts);
    target.positive = (n_classes == 2).then(|| usize::from(observed.counts[1] <= observed.counts[0]));
    let labels: Vec<String> = target.classes.iter().map(|class| observed.label(class.start)).collect();
    let lone: Vec<&String> =
        labels.iter().zip(&observed.counts).filter(|(_, count)| **count == 1).map(|(label, _)| label).collect();
    let mut warnings = observed.column.warnings;
    if !lone.is_empty() {
        let message =
            format!("no held-out score can get a class with one row right, and that is so for {}", some_of(&lone));
        warnings.push(Warning::new("lone-class", message));
    }
    Ok(Resolved { target, rows: observed.rows, labels, are_codes: observed.column.kind == Kind::Number, warnings })
}
