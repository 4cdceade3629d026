//! Gathers a result's warnings.

use crate::control::Halt;
use crate::diagnostic::{Warning, counted};
use crate::prepare::{Dataset, Split};
use crate::result::{Exclusion, Reason};
use crate::selector::Outcome;
use crate::settings::{Rule, Settings};
use crate::stats::beats;

/// Of each kind; a wide table can have the same fault in thousands of columns.
const MOST_WARNINGS: usize = 10;

/// What reading the table and its columns gave cause to say.
pub fn of_reading(data: &Dataset) -> Vec<Warning> {
    let mut warnings = [data.table.warnings(), &data.warnings].concat();
    for column in data.candidates.iter().flat_map(|&feature| data.columns_of(feature)) {
        if let Some(profile) = data.profile(column).filter(|profile| profile.exclusion != Some(Exclusion::Identifier)) {
            warnings.extend(profile.warnings.iter().cloned());
            warnings.extend(
                profile
                    .group_warning(&data.table.names()[column])
                    .filter(|_| matches!(data.split, Split::Random) && data.target_column.is_some()),
            );
        }
    }
    if data.table.query().is_some() && matches!(data.split, Split::Random) && data.target_column.is_some() {
        let message = "rows with one `qid` belong together; give --group qid, or held-out scores will be optimistic";
        warnings.push(Warning::new("repeating-identifier", message));
    }
    let mut counts = indexmap::IndexMap::<String, usize>::new();
    warnings.retain(|warning| {
        *counts.entry(warning.kind.clone()).and_modify(|count| *count += 1).or_insert(1) <= MOST_WARNINGS
    });
    let unlisted = counts.into_iter().filter(|(_, count)| *count > MOST_WARNINGS);
    warnings.extend(unlisted.map(|(kind, count)| {
        Warning::new(&kind, format!("the same holds for {} ({kind})", counted(count - MOST_WARNINGS, "more column")))
    }));
    warnings
}

pub fn of_halt(halt: &Halt) -> Warning {
    Warning::new(&Reason::from(halt).to_string(), format!("{halt}; this is the best so far"))
}

/// Where the outcome falls short of what was asked for.
pub fn of_shortfall(settings: &Settings, outcome: &Outcome) -> Option<Warning> {
    let (path, size) = (&outcome.path, outcome.selected.len());
    if let Some(halt) = &outcome.halt {
        return Some(of_halt(halt));
    }
    if let Some(k) = settings.k.filter(|&k| size < k) {
        let cause = match outcome.reason {
            Reason::MinFrequency => "no more reach --min-frequency",
            Reason::Budget => "no more fit the budget",
            Reason::Converged => "no more add anything",
            _ if path.features.len() < path.n_candidates => "no more passed --screen",
            _ => "no more are usable",
        };
        let verb = if size == 1 { "is" } else { "are" };
        let message = format!("-k asks for {k}, and {} {verb} selected: {cause}", counted(size, "feature"));
        return Some(Warning::new("fewer-than-k", message));
    }
    let (Rule::Score(least), trace) = (path.space.rule, &path.findings.trace) else { return None };
    let message = format!("no subset reached a score of {least}, so the best one is selected");
    let falls_short = trace.by_subset && trace.steps.iter().all(|step| beats(least, step.detail.score));
    falls_short.then(|| Warning::new("score-not-reached", message))
}
