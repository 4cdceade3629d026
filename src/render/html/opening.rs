//! The top of the page: what was chosen, how good it is, by which model, and against what.

use crate::explain::percent;
use crate::render::scale::Scale;
use crate::render::section::Bar;
use crate::render::summary::{chosen, heading, model_name};
use crate::render::text::{amount, listed, number, plain, thousands};
use crate::result::{Reason, Selection, Validation};
use crate::stats::metric::Metric;
use askama::Template;

const MOST_NAMES: usize = 120;
const MOST_COVARIATES: usize = 4;

#[derive(Template)]
#[template(
    ext = "html",
    source = r#"<header>
<p class="source">{{ source }}</p>
<h1>{{ title }}</h1>
<ul class="selected">
{%- for name in selected %}<li>{{ name }}</li>{% endfor -%}
{%- if let Some(more) = more_selected %}<li class="more">and {{ more }} more in the JSON result</li>{% endif -%}
</ul>
{% if !lead.is_empty() %}<p class="lead">{{ lead }}</p>{% endif -%}
{% if !scores.is_empty() -%}
<table class="rows scores">
{% for score in scores -%}
<tr{% if loop.first %} class="chosen"{% endif %}><td>{{ score.label }}</td><td class="number">{{ score.value }}</td>
<td class="error">{{ score.error }}</td><td class="bar"><div style="{{ score.bar.css() }}"></div></td></tr>
{% endfor -%}
</table>
{% endif -%}
<p class="note">{{ note }}</p>
</header>
"#
)]
pub struct Opening {
    source: String,
    title: String,
    selected: Vec<String>,
    more_selected: Option<String>,
    lead: String,
    scores: Vec<Score>,
    note: String,
}

struct Score {
    label: String,
    value: String,
    error: String,
    bar: Bar,
}

impl Opening {
    pub fn of(selection: &Selection) -> Self {
        let table = selection.settings.get("table").and_then(|table| table.as_str()).filter(|table| *table != "-");
        let validation = selection.validation.as_ref();
        Self {
            source: plain(&(heading(selection) + &table.map(|table| format!(", on {table}")).unwrap_or_default())),
            title: plain(&chosen(selection, &purpose(selection))),
            selected: selection.selected.iter().take(MOST_NAMES).map(|name| plain(name)).collect(),
            more_selected: selection.selected.len().checked_sub(MOST_NAMES).filter(|&more| more > 0).map(thousands),
            lead: if selection.selected.is_empty() { String::new() } else { lead(selection) },
            scores: validation.map(|validation| scores(selection, validation)).unwrap_or_default(),
            note: plain(&validation.map_or_else(|| unscored(selection), note)),
        }
    }
}

fn purpose(selection: &Selection) -> String {
    let subject = match (&selection.target, selection.targets.len()) {
        (None, _) => return String::new(),
        (Some(target), 0) => target.clone(),
        (_, several) => amount(several, "target"),
    };
    match selection.adjusted_for.as_slice() {
        [] => format!(" to predict {subject}"),
        covariates => format!(" to predict {subject}, beside {}", listed(covariates, MOST_COVARIATES)),
    }
}

fn lead(selection: &Selection) -> String {
    let rate =
        selection.settings.get("fdr").and_then(|rate| rate.as_f64()).filter(|_| selection.stop.reason == Reason::Fdr);
    let promise =
        rate.map(|rate| format!("On average, at most {} of columns picked this way are false picks. ", percent(rate)));
    let Some(validation) = &selection.validation else { return promise.unwrap_or_default() };
    // Two standard errors, and at least what three decimals can show.
    let margin = (2.0 * validation.error).max(0.001);
    let baseline = if selection.adjusted_for.is_empty() { "a guess" } else { "the covariates alone" };
    let against_all = match validation.held_out - validation.all_columns {
        lead if lead > margin => "better than",
        lead if lead < -margin => "less well than",
        _ => "about as well as",
    };
    // With covariates the two scores share most of their error, so the margin would hide a real lead.
    let is_unclear = selection.adjusted_for.is_empty() && validation.held_out - validation.baseline <= margin;
    let comparison = match is_unclear || validation.held_out <= validation.baseline {
        true => format!("not clearly better than {baseline}"),
        false => format!("{against_all} all the columns together"),
    };
    format!(
        "{}On rows that had no part in the choice, the selection predicts {comparison}.",
        promise.unwrap_or_default()
    )
}

fn scores(selection: &Selection, validation: &Validation) -> Vec<Score> {
    let baseline = if selection.adjusted_for.is_empty() { "A guess, with no columns" } else { "The covariates alone" };
    let mut rows = vec![
        ("The selection".to_owned(), validation.held_out, Some(validation.error)),
        (format!("All {}", amount(selection.input.candidates, "usable column")), validation.all_columns, None),
        (baseline.to_owned(), validation.baseline, None),
    ];
    rows.extend(validation.test.iter().map(|test| {
        (format!("The selection on the test table ({})", amount(test.rows, "row")), test.score, Some(test.error))
    }));
    let is_error = matches!(validation.metric, Metric::NegRmse | Metric::NegMae);
    let ends = rows.iter().map(|row| row.1).chain([0.0]).chain((!is_error).then_some(1.0));
    let scale = Scale::covering(ends);
    let score = |(label, value, error): (String, f64, Option<f64>)| Score {
        label,
        value: number(if !is_error && value.abs() < 0.0005 { 0.0 } else { value }),
        error: error.map(|error| format!("± {}", number(error))).unwrap_or_default(),
        bar: Bar::new(value, scale),
    };
    rows.into_iter().map(score).collect()
}

fn note(validation: &Validation) -> String {
    let model = validation.model.as_deref().map(|model| format!(" The predictions are by {}.", model_name(model)));
    format!("The score is {}.{} ± is one standard error.", meaning(validation.metric), model.unwrap_or_default())
}

fn unscored(selection: &Selection) -> String {
    match selection.target {
        _ if !selection.stop.complete => "The run ended before the selection was scored on other rows.",
        Some(_) => "This run did not score the selection on other rows. With --validate it would.",
        None => "There is no target, so there is no score.",
    }
    .to_owned()
}

fn meaning(metric: Metric) -> &'static str {
    match metric {
        Metric::BalancedAccuracy => {
            "balanced accuracy: the share of rows that get the right class, with every class counting equally; 1 is perfect"
        }
        Metric::Accuracy => "accuracy: the share of rows that get the right class; 1 is perfect",
        Metric::Auc => "AUC: how often a row of a class is ranked above a row outside it; 1 is perfect",
        Metric::AveragePrecision => {
            "average precision: how many of the highest-ranked rows are of the class sought; 1 is perfect"
        }
        Metric::F1 => "F1, which balances the cases found against the false alarms; 1 is perfect",
        Metric::R2 => "R²: the share of the target's variation that is predicted; 1 is perfect",
        Metric::RankR2 => {
            "R² on ranks: the share of the variation in the target's order that is predicted; 1 is perfect"
        }
        Metric::NegRmse => "the root mean squared error in the target's units, with a minus sign; 0 is perfect",
        Metric::NegMae => "the mean absolute error in the target's units, with a minus sign; 0 is perfect",
        Metric::D2 => "D²: the share of the baseline's error that the model removes; 1 is perfect",
        Metric::CIndex => {
            "the C-index: how often the row with the earlier event is given the higher risk; 1 is perfect"
        }
    }
}
