//! A result in a few plain words.

use super::steps::chosen_size;
use super::text::{amount, listed, number, spelling, thousands};
use crate::result::{Reason, Selection};

const MOST_LISTED: usize = 20;

/// `fsel forward (jmi) for churn`, or `fsel auto (lasso) for churn`.
pub fn heading(selection: &Selection) -> String {
    let winner = selection.league.first().map(|winner| &winner.method);
    let criterion = winner.or(selection.criterion.as_ref()).map(|name| format!(" ({name})")).unwrap_or_default();
    let target = selection.target.as_ref().map(|name| format!(" for {name}")).unwrap_or_default();
    format!("fsel {}{criterion}{target}", selection.search)
}

/// How many columns of how many were selected, and then the `purpose`.
pub fn chosen(selection: &Selection, purpose: &str) -> String {
    let (size, n_columns) = (chosen_size(selection), selection.selected.len());
    let count = if size == 0 { "none".to_owned() } else { thousands(size) };
    let candidates = selection.input.candidates;
    let mut sentence = match candidates {
        0 => format!("Selected {}", amount(n_columns, "column")),
        _ if size == n_columns => format!("Selected {count} of {}", amount(candidates, "column")),
        _ => format!("Selected {count} of {} ({})", amount(candidates, "feature"), amount(n_columns, "column")),
    };
    sentence += purpose;
    if selection.stop.reason == Reason::NoSignal {
        sentence += ", as no subset beat chance";
    } else if !selection.stop.complete {
        sentence += " before the run was cut short";
    }
    sentence
}

/// How many columns of how many, and how well they do on held-out rows.
pub fn sentence(selection: &Selection) -> String {
    let mut sentence = chosen(selection, "");
    if let Some(validation) = &selection.validation {
        sentence += &format!(
            ": held-out {} is {} ± {}, against {} with all columns and {} {}",
            spelling(validation.metric),
            number(validation.held_out),
            number(validation.error),
            number(validation.all_columns),
            if selection.adjusted_for.is_empty() { "a baseline of" } else { "for the covariates alone" },
            number(validation.baseline),
        );
        sentence.extend(validation.model.as_deref().map(|model| format!(", by {}", model_name(model))));
        sentence.extend(validation.test.iter().map(|test| format!("; on the test table it is {}", number(test.score))));
    }
    sentence + "."
}

pub fn model_name(model: &str) -> &str {
    match model {
        "boost" => "boosted trees",
        "linear" => "a linear model",
        "knn" => "nearest neighbours",
        other => other,
    }
}

/// Why the held-out curve, at the chosen size, reads differently from the held-out score, where it does.
pub fn curve_note(selection: &Selection) -> Option<String> {
    let (validation, size) = (selection.validation.as_ref()?, chosen_size(selection));
    let on_curve = number(validation.curve.iter().find(|point| point.size == size)?.score);
    let held_out = number(validation.held_out);
    (on_curve != held_out).then(|| {
        format!(
            "At {} the curve reads {on_curve}, on the folds that made the choice. Expect {held_out} on new rows: \
            there each fold is scored on what the other folds chose.",
            amount(size, "column")
        )
    })
}

/// What the run read and what set its size, as labelled lines.
pub fn facts(selection: &Selection) -> Vec<(&'static str, String)> {
    let input = &selection.input;
    let mut table = format!("{}, {}", amount(input.rows, "row"), amount(input.columns, "column"));
    if input.rows_without_target > 0 {
        table += &format!("; {} without a target left out", amount(input.rows_without_target, "row"));
    }
    let mut facts = vec![("Table", table)];
    facts.extend(selection.task.map(|task| ("Task", spelling(task))));
    for (label, option) in [("Weighted by", "weight"), ("Exposure", "exposure"), ("Event", "event")] {
        facts
            .extend(selection.settings.get(option).and_then(|name| name.as_str()).map(|name| (label, name.to_owned())));
    }
    for (label, names) in [("Targets", &selection.targets), ("Adjusted for", &selection.adjusted_for)] {
        facts.extend((!names.is_empty()).then(|| (label, listed(names, MOST_LISTED))));
    }
    facts.push(("Size set by", stop_reason(selection.stop.reason).to_owned()));
    if let Some(validation) = &selection.validation {
        let sample = format!("{} in {}", amount(validation.rows, "row"), amount(validation.folds, "fold"));
        facts.push(("Judged on", sample));
    }
    facts
}

/// Completes "size set by".
pub fn stop_reason(reason: Reason) -> &'static str {
    match reason {
        Reason::K => "the number asked for with -k",
        Reason::Cv => "cross-validation: the smallest size that scores about as well as the best",
        Reason::Share => "cross-validation: the smallest size that keeps the share asked for",
        Reason::Best => "the best score",
        Reason::Elbow => "the elbow of the score curve",
        Reason::Gain => "the limit on each step's gain",
        Reason::Score => "the threshold on the score",
        Reason::Alpha => "the false discovery rate, --alpha",
        Reason::Fdr => "the false discovery rate, --fdr",
        Reason::All => "no cut: every usable column is kept",
        Reason::MaxSize => "the limit of --max-size",
        Reason::Budget => "the limit of --budget",
        Reason::MinFrequency => "how often sub-samples chose each column",
        Reason::NoSignal => "no subset beating chance",
        Reason::Sticky => "the earlier selection, changed only where it must be",
        Reason::Converged => "the method running to its end",
        Reason::TimeLimit => "the time limit; this is the best so far",
        Reason::Interrupted => "an interruption; this is the best so far",
        Reason::Evaluator => "the evaluator stopping; this is the best so far",
    }
}
