//! A result as JSON, terminal text, SVG or HTML. Nothing here prints, and nothing computes a score.
//!
//! A result may come from an edited file, so its sizes and lists are never trusted to agree.

mod braille;
mod chart;
mod explanation;
mod grid;
mod heatmap;
mod html;
mod json;
mod scale;
mod section;
mod steps;
mod summary;
mod terminal;
#[cfg(test)]
mod tests;
mod text;

pub use chart::svg;
pub use explanation::tally;
pub use grid::grid;
pub use html::html;
pub use json::{json, json_of};
pub use summary::stop_reason;
pub use terminal::{explained, terminal};
pub use text::{plain, wrap};

use crate::result::Selection;

/// One selected name a line. Programs match these against the table, so a name is a JSON string only
/// where a line could not hold it, or `@file` would read it as something else.
pub fn names(selection: &Selection) -> String {
    let line = |name: &String| {
        let is_plain =
            name.trim() == name && !name.contains(char::is_control) && !name.starts_with(['"', '{', '\u{feff}']);
        if is_plain { format!("{name}\n") } else { format!("{}\n", serde_json::Value::from(name.as_str())) }
    };
    selection.selected.iter().map(line).collect()
}
