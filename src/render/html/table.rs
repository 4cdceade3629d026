//! A section as a table on the page.

use super::prose::Prose;
use crate::render::grid::holds_numbers;
use crate::render::section::{Bar, Section};
use askama::Template;

const LONGEST_UNBROKEN_CELL: usize = 16;

#[derive(Template)]
#[template(
    ext = "html",
    source = r#"<section>
<h2>{{ section.title }}</h2>
<p class="note">{{ Prose::new(section.note)|safe }}</p>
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
pub struct Table {
    section: Section,
    /// The CSS class of each column.
    classes: Vec<&'static str>,
}

impl Table {
    pub fn new(section: Section) -> Self {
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
    pub fn css(&self) -> String {
        let (start, end) = (100.0 * self.extent.start, 100.0 * self.extent.end);
        format!("margin-left:{start:.1}%;width:{:.1}%", end - start)
    }
}
