//! A result as JSON, terminal text, SVG or HTML. Nothing here prints, and nothing computes a score.
//!
//! A result may come from an edited file, so its sizes and lists are never trusted to agree.

mod braille;
mod chart;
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
pub use grid::grid;
pub use html::html;
pub use json::{json, json_of};
pub use terminal::terminal;
pub use text::{plain, wrap};

use crate::result::Selection;

/// One selected name a line. Programs match these against the table, so only line breaks are escaped.
pub fn names(selection: &Selection) -> String {
    selection.selected.iter().map(|name| name.replace('\n', "\\n").replace('\r', "\\r") + "\n").collect()
}
