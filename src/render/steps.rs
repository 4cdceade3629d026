//! Reading the trace of a search: which steps to show, what to call them and which made the answer.

use super::text::{listed, thousands};
use crate::result::{Action, Reason, ScoreOf, Selection, Step};
use std::collections::{HashMap, HashSet};
use std::ops::Range;

/// The number of features selected. A file without `stop.size` has only the list to go by.
pub fn chosen_size(selection: &Selection) -> usize {
    if selection.stop.size == 0 { selection.selected.len() } else { selection.stop.size }
}

/// The index of the step that arrives at the answer.
pub fn chosen_step(selection: &Selection) -> Option<usize> {
    let size = chosen_size(selection);
    let selected: HashSet<&String> = selection.selected.iter().collect();
    let is_answer = |step: &Step| step.features.as_ref().is_some_and(|set| set.iter().all(|f| selected.contains(f)));
    let score = |step: &Step| if selection.score_of == ScoreOf::Subset { step.score } else { 0.0 };
    // A floating search passes a size more than once; of equals, `max_by` takes the last.
    let at_size = selection.steps.iter().enumerate().filter(|(_, step)| step.size == size);
    at_size
        .max_by(|(_, a), (_, b)| is_answer(a).cmp(&is_answer(b)).then(score(a).total_cmp(&score(b))))
        .map(|(at, _)| at)
}

/// For each step, whether its feature or subset is in the answer.
pub fn chosen_marks(selection: &Selection) -> Vec<bool> {
    let answer = chosen_step(selection);
    let selected: HashSet<&String> = selection.selected.iter().collect();
    let mut held: HashMap<&String, bool> = HashMap::new();
    for (index, step) in selection.steps.iter().enumerate() {
        let Some(feature) = &step.feature else { continue };
        if answer.is_some_and(|answer| index <= answer) {
            held.insert(feature, step.action == Action::Add);
        } else {
            held.entry(feature).or_insert(answer.is_some() && step.action == Action::Remove);
        }
    }
    // Steps name a bundle where `selected` names its columns, so only the replay above can place one.
    let may_have_bundles =
        selection.stop.reason != Reason::MinFrequency && selected.iter().any(|f| !held.contains_key(f));
    let is_chosen = |(index, step): (usize, &Step)| match &step.feature {
        Some(feature) => selected.contains(feature) || (may_have_bundles && held[feature]),
        None => answer == Some(index),
    };
    selection.steps.iter().enumerate().map(is_chosen).collect()
}

/// `prune` scores each column by the rule that dropped it, so its scores share no scale.
pub fn has_score_curve(selection: &Selection) -> bool {
    selection.search != "prune"
}

/// At most `limit` steps: those nearest the small subsets, where the columns that matter are.
pub fn window(selection: &Selection, limit: usize) -> Range<usize> {
    let count = selection.steps.len();
    let last_start = count.saturating_sub(limit);
    let start = match selection.steps.iter().find(|step| step.reason.is_none()).map(|step| step.action) {
        Some(Action::Remove) => last_start,
        Some(Action::Subset) => {
            chosen_step(selection).map_or(last_start, |at| at.saturating_sub(limit / 2).min(last_start))
        }
        Some(Action::Add) | None => 0,
    };
    start..count.min(start + limit)
}

/// Says what a window leaves out, if anything.
pub fn window_note(window: &Range<usize>, count: usize) -> Option<String> {
    let (shown, all) = (window.len(), thousands(count));
    (shown < count).then(|| match (window.start, window.end) {
        (0, _) => format!("first {shown} of {all} steps"),
        (_, end) if end == count => format!("last {shown} of {all} steps"),
        (start, end) => format!("steps {} to {} of {all}", thousands(start + 1), thousands(end)),
    })
}

pub fn label(step: &Step) -> String {
    let feature = step.feature.as_deref().unwrap_or_default();
    match (step.action, step.features.as_deref()) {
        (Action::Add, _) => format!("+ {feature}"),
        (Action::Remove, _) => format!("− {feature}"),
        (Action::Subset, None | Some([])) => "(no columns)".to_owned(),
        (Action::Subset, Some(features)) => listed(features, 12),
    }
}

/// Whether the scores are totals over the chosen columns, which grow with every step whatever it adds.
fn has_gains(selection: &Selection) -> bool {
    selection.steps.iter().any(|step| step.gain.is_some())
}

/// What a curve or a bar shows of a step: what it adds, where its score is a total.
pub fn drawn_score(step: &Step) -> f64 {
    step.gain.unwrap_or(step.score)
}

/// What [`drawn_score`] is of, and its unit.
pub fn score_title(selection: &Selection) -> String {
    let subject = match selection.score_of {
        _ if has_gains(selection) => return "Gain of each column beside the chosen ones (bits)".to_owned(),
        ScoreOf::Feature => "Score of each column",
        ScoreOf::Subset => "Score after each step",
    };
    if selection.unit.is_empty() { subject.to_owned() } else { format!("{subject} ({})", selection.unit) }
}
