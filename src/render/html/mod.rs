//! The report: one page, which makes no request. The answer comes first, and how it was reached last.

mod columns;
mod opening;
mod prose;
mod table;

use super::heatmap::Heatmap;
use super::section::{self, Section};
use super::text::plain;
use super::{chart, steps, summary};
use crate::result::Selection;
use askama::Template;
use columns::{Cards, Others};
use opening::Opening;
use prose::Prose;
use table::Table;

const MOST_STEPS: usize = 60;
const MOST_ROWS: usize = 40;

type Builder = fn(&Selection, usize) -> Option<Section>;

/// The whole result as a self-contained page.
pub fn html(selection: &Selection) -> String {
    let has_curve = (!selection.steps.is_empty() && steps::has_score_curve(selection))
        || selection.validation.as_ref().is_some_and(|validation| !validation.curve.is_empty());
    let layouts = if has_curve { &[chart::WIDE, chart::NARROW][..] } else { &[] };
    let tables = |builders: &[Builder]| {
        builders.iter().filter_map(|build| build(selection, MOST_ROWS)).map(Table::new).collect::<Vec<_>>()
    };
    let mut details = Vec::from_iter(section::steps(selection, MOST_STEPS).map(Table::new));
    details.extend(tables(&[section::products, section::odd_rows]));
    // An explanation lists the excluded columns among the others.
    if selection.explanation.is_empty() {
        details.extend(tables(&[section::excluded]));
    }
    let page = Page {
        style: [include_str!("page.css"), chart::STYLE].concat(),
        heading: plain(&summary::heading(selection)),
        opening: Opening::of(selection),
        warnings: selection.warnings.iter().take(MOST_ROWS).map(|warning| Prose::new(&warning.message)).collect(),
        more_warnings: selection.warnings.len().saturating_sub(MOST_ROWS),
        findings: tables(&[section::by_target, section::against, section::relevance, section::worth]),
        cards: Cards::of(selection),
        others: Others::of(selection),
        facts: summary::facts(selection).into_iter().map(|(label, fact)| (label, plain(&fact))).collect(),
        charts: layouts.iter().map(|&layout| chart::inline(selection, layout)).collect(),
        trials: tables(&[section::league, section::stability]),
        heatmap: Heatmap::of(selection),
        details,
        command: plain(&selection.command),
    };
    page.to_string()
}

// The templates are inline because askama looks for files in a top-level folder.
#[derive(Template)]
#[template(
    ext = "html",
    source = r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'
  {%- if others.is_some() %}; script-src '{{ columns::SCRIPT_HASH }}'{% endif %}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{{ heading }}</title>
<link rel="icon" href="data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 16 16'%3E
%3Cpath fill='%230b7a6b' d='M1 1h14v4H1zm0 5h9v4H1zm0 5h4v4H1z'/%3E%3C/svg%3E">
<style>{{ style|safe }}</style>
</head>
<body>
<main>
{{ opening|safe }}
{% if !warnings.is_empty() -%}
<section class="warnings">
<h2>Warnings</h2>
<ul>
{%- for warning in warnings %}<li>{{ warning|safe }}</li>{% endfor -%}
{%- if more_warnings > 0 %}<li>and {{ more_warnings }} more in the JSON result</li>{% endif -%}
</ul>
</section>
{% endif -%}
{% for table in findings %}{{ table|safe }}{% endfor -%}
{% if let Some(cards) = cards %}{{ cards|safe }}{% endif -%}
{% if let Some(others) = others %}{{ others|safe }}{% endif -%}
<section class="method">
<h2>How the choice was made</h2>
<p class="note">The scores from here on steered the search. They are not what to expect on new rows.</p>
<dl>{% for (label, fact) in facts %}<dt>{{ label }}</dt><dd>{{ fact }}</dd>{% endfor %}</dl>
</section>
{% if !charts.is_empty() -%}
<section class="figure">
<h2>Score curve</h2>
{% for chart in charts %}{{ chart|safe }}{% endfor %}
</section>
{% endif -%}
{% for table in trials %}{{ table|safe }}{% endfor -%}
{% if let Some(heatmap) = heatmap -%}
<section class="figure">
<h2>Correlations</h2>
<p class="note">Among {{ heatmap.subject }}:
<span class="key warm">positive</span>, <span class="key cool">negative</span>, or
<span class="key neutral">strength alone</span> where one side holds labels, which have no order. More colour is stronger.</p>
<table class="heatmap{% if heatmap.rows.len() > 7 %} dense{% endif %}" style="--n:{{ heatmap.rows.len() }}">
<tr><td class="corner"></td>
{%- for row in heatmap.rows -%}
<th scope="col" title="{{ row.name }}"{% if row.is_target %} class="target"{% endif %}><span>{{ row.short_name }}</span></th>
{%- endfor -%}
</tr>
{% for row in heatmap.rows -%}
<tr><th scope="row" title="{{ row.name }}"{% if row.is_target %} class="target"{% endif %}>{{ row.short_name }}</th>
{%- for cell in row.cells -%}
{%- if cell.text.is_empty() -%}
<td></td>
{%- else -%}
<td class="{{ cell.hue }}" style="--r:{{ cell.opacity }}" title="{{ cell.tip }}">{{ cell.text }}</td>
{%- endif -%}
{%- endfor -%}
</tr>
{% endfor -%}
</table>
</section>
{% endif -%}
{% for table in details %}{{ table|safe }}{% endfor -%}
{% if !command.is_empty() -%}
<section>
<h2>Repeat this run</h2>
<pre>{{ command }}</pre>
</section>
{% endif -%}
</main>
</body>
</html>

"#
)]
struct Page {
    style: String,
    heading: String,
    opening: Opening,
    warnings: Vec<Prose>,
    more_warnings: usize,
    findings: Vec<Table>,
    cards: Option<Cards>,
    others: Option<Others>,
    facts: Vec<(&'static str, String)>,
    charts: Vec<String>,
    trials: Vec<Table>,
    heatmap: Option<Heatmap>,
    details: Vec<Table>,
    command: String,
}
