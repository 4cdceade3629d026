//! An explanation's columns in the order in which they are shown, and the words around them.

use super::summary::model_name;
use super::text::{amount, number, spelling, thousands};
use crate::diagnostic::quoted;
use crate::result::{Explanation, Selection, Standing};

/// Each verdict, and what it says of a column.
pub const VERDICTS: [(Standing, &str); 5] = [
    (Standing::Selected, "in the selection"),
    (Standing::Redundant, "selected columns already tell the same"),
    (Standing::Weak, "related to the target, but did not earn a place"),
    (Standing::NoSignal, "no link with the target shows"),
    (Standing::Excluded, "never a candidate"),
];

/// Those with the largest loss or gain first, and then in the table's order.
pub fn with_verdict(selection: &Selection, verdict: Standing) -> Vec<(&String, &Explanation)> {
    let mut columns: Vec<_> = selection.explanation.iter().filter(|column| column.1.verdict == verdict).collect();
    let size = |found: &Explanation| found.loss.or(found.gain).unwrap_or(f64::MIN);
    columns.sort_by(|a, b| size(b.1).total_cmp(&size(a.1)));
    columns
}

/// `5 selected, 1 redundant, 6 no-signal`.
pub fn tally(selection: &Selection) -> String {
    let counts = VERDICTS.iter().map(|&(verdict, _)| (with_verdict(selection, verdict).len(), spelling(verdict)));
    let present = counts.filter(|(count, _)| *count > 0);
    present.map(|(count, verdict)| format!("{} {verdict}", thousands(count))).collect::<Vec<_>>().join(", ")
}

/// The columns that carry a selected one, each with its correlation.
pub fn carriers(found: &Explanation) -> Option<String> {
    let names = found.carried_by.iter().map(|other| format!("{} ({:.2})", quoted(&other.feature), other.correlation));
    Some(names.collect::<Vec<_>>().join(", ")).filter(|names| !names.is_empty())
}

pub fn worth_note(selection: &Selection) -> Option<String> {
    let explained = selection.explained.as_ref()?;
    // The selection has one D² on a page: the held-out one, where there is one.
    let total = match selection.validation.as_ref().and_then(|validation| validation.d2) {
        Some(d2) => format!("The selection has {}", number(d2)),
        None => format!("The selection has {}, which is optimistic if these rows chose it", number(explained.d2)),
    };
    let error = if selection.adjusted_for.is_empty() { "the error of guessing" } else { "the covariates' error" };
    Some(format!(
        "D² is the share of {error} that a model removes, from 0 to 1. {total}. Each figure below is what D² loses \
        when that one column is taken out, by {} on {} that the model had not seen. The losses need not add up, since \
        columns overlap.",
        model_name(&explained.model),
        amount(explained.rows, "row"),
    ))
}
