//! A sentence on the page, with the names that it quotes set apart.

use crate::render::text::plain;
use askama::Template;

#[derive(Template)]
#[template(
    ext = "html",
    source = "{% for part in parts %}{% if loop.index % 2 == 0 %}<code>{{ part }}</code>{% else %}{{ part }}{% endif %}{% endfor %}"
)]
pub struct Prose {
    /// Every second one was in backticks.
    parts: Vec<String>,
}

impl Prose {
    pub fn new(text: &str) -> Self {
        let text = plain(text);
        let parts: Vec<String> = text.split('`').map(str::to_owned).collect();
        // A name with a backtick of its own leaves the marks unpaired, and then they all stay as text.
        Self { parts: if parts.len().is_multiple_of(2) { vec![text] } else { parts } }
    }
}
