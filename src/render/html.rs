//! The report: one page with no scripts, which makes no request.

use super::grid::holds_numbers;
use super::heatmap::Heatmap;
use super::section::{self, Bar, Section};
use super::text::{plain, thousands};
use super::{chart, steps, summary};
use crate::result::Selection;
use askama::Template;

const MOST_STEPS: usize = 60;
const MOST_ROWS: usize = 40;
const MOST_NAMES: usize = 120;
const LONGEST_UNBROKEN_CELL: usize = 16;

/// The whole result as a self-contained page.
pub fn html(selection: &Selection) -> String {
    let has_curve = (!selection.steps.is_empty() && steps::has_score_curve(selection))
        || selection.validation.as_ref().is_some_and(|validation| !validation.curve.is_empty());
    let layouts = if has_curve { &[chart::WIDE, chart::NARROW][..] } else { &[] };
    let findings = [section::against, section::league, section::relevance, section::stability];
    let details = [section::products, section::odd_rows, section::excluded];
    let tables = |builders: &[fn(&Selection, usize) -> Option<Section>]| {
        builders.iter().filter_map(|build| build(selection, MOST_ROWS)).map(Table::new).collect::<Vec<_>>()
    };
    let page = Page {
        style: [include_str!("page.css"), chart::STYLE].concat(),
        heading: plain(&summary::heading(selection)),
        sentence: summary::sentence(selection),
        selected: selection.selected.iter().take(MOST_NAMES).map(|name| plain(name)).collect(),
        more_selected: selection.selected.len().checked_sub(MOST_NAMES).filter(|&more| more > 0).map(thousands),
        facts: summary::facts(selection).into_iter().map(|(label, fact)| (label, plain(&fact))).collect(),
        warnings: selection.warnings.iter().take(MOST_ROWS).map(|warning| plain(&warning.message)).collect(),
        more_warnings: selection.warnings.len().saturating_sub(MOST_ROWS),
        charts: layouts.iter().map(|&layout| chart::inline(selection, layout)).collect(),
        findings: tables(&findings),
        heatmap: Heatmap::of(selection),
        details: section::steps(selection, MOST_STEPS).map(Table::new).into_iter().chain(tables(&details)).collect(),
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
  content="default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{{ heading }}</title>
<link rel="icon" href="data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 16 16'%3E
%3Cpath fill='%230b7a6b' d='M1 1h14v4H1zm0 5h9v4H1zm0 5h4v4H1z'/%3E%3C/svg%3E">
<style>{{ style|safe }}</style>
</head>
<body>
<main>
<header>
<h1>{{ heading }}</h1>
<p class="lead">{{ sentence }}</p>
<ul class="selected">
{%- for name in selected %}<li>{{ name }}</li>{% endfor -%}
{%- if let Some(more) = more_selected %}<li class="more">and {{ more }} more in the JSON result</li>{% endif -%}
</ul>
<dl>{% for (label, fact) in facts %}<dt>{{ label }}</dt><dd>{{ fact }}</dd>{% endfor %}</dl>
</header>
{% if !warnings.is_empty() -%}
<section class="warnings">
<h2>Warnings</h2>
<ul>
{%- for warning in warnings %}<li>{{ warning }}</li>{% endfor -%}
{%- if more_warnings > 0 %}<li>and {{ more_warnings }} more in the JSON result</li>{% endif -%}
</ul>
</section>
{% endif -%}
{% if !charts.is_empty() -%}
<section class="figure">
<h2>Score curve</h2>
{% for chart in charts %}{{ chart|safe }}{% endfor %}
</section>
{% endif -%}
{% for table in findings %}{{ table|safe }}{% endfor -%}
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
    sentence: String,
    selected: Vec<String>,
    more_selected: Option<String>,
    facts: Vec<(&'static str, String)>,
    warnings: Vec<String>,
    more_warnings: usize,
    charts: Vec<String>,
    findings: Vec<Table>,
    heatmap: Option<Heatmap>,
    details: Vec<Table>,
    command: String,
}

#[derive(Template)]
#[template(
    ext = "html",
    source = r#"<section>
<h2>{{ section.title }}</h2>
<p class="note">{{ section.note }}</p>
<div class="scroll"><table class="rows{% if section.headers.len() > 4 %} crowded{% endif %}">
<thead><tr>{% if section.has_marks() %}<td></td>{% endif %}
{%- for header in section.headers %}<th class="{{ classes[loop.index0] }}">{{ header }}</th>{% endfor -%}
{%- if section.has_bars() %}<td class="bar"></td>{% endif %}</tr></thead>
{% for row in section.rows -%}
<tr{% if row.is_chosen %} class="chosen"{% endif %}>
{%- if section.has_marks() %}<td class="mark">{% if row.is_chosen %}●{% endif %}</td>{% endif -%}
{%- for cell in row.cells %}<td class="{{ classes[loop.index0] }}">{{ cell }}</td>{% endfor -%}
{%- if section.has_bars() %}<td class="bar">
{%- if let Some(bar) = row.bar -%}
<div{% if bar.is_negative %} class="negative"{% endif %} style="{{ bar.css() }}"></div>
{%- endif %}</td>{% endif -%}
</tr>
{% endfor -%}
</table></div>
{% if let Some(note) = section.omitted_note() %}<p class="note">{{ note }}</p>{% endif -%}
</section>
"#
)]
struct Table {
    section: Section,
    /// The CSS class of each column.
    classes: Vec<&'static str>,
}

impl Table {
    fn new(section: Section) -> Self {
        let class = |column: usize| {
            if holds_numbers(section.column(column)) {
                "number"
            } else if section.column(column).all(|cell| cell.len() <= LONGEST_UNBROKEN_CELL) {
                "word"
            } else {
                "text"
            }
        };
        let classes = (0..section.headers.len()).map(class).collect();
        Self { section, classes }
    }
}

impl Bar {
    fn css(&self) -> String {
        let (start, end) = (100.0 * self.extent.start, 100.0 * self.extent.end);
        format!("margin-left:{start:.1}%;width:{:.1}%", end - start)
    }
}
