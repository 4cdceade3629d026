//! A result for a person at a terminal.

use super::braille::Curve;
use super::explanation;
use super::grid::padded_lines;
use super::section::{self, Bar, Section};
use super::summary::{curve_note, heading, sentence};
use super::text::{clip, listed, plain, spelling, thousands, wrap};
use crate::result::{Action, Selection, Standing};
use console::{Style, measure_text_width};

const MOST_STEPS: usize = 20;
const MOST_SECTION_ROWS: usize = 10;
const LONGEST_BAR: usize = 30;
/// Prose is hard to read in longer lines.
const LONGEST_PROSE: usize = 100;

/// The steps, the curve, any further findings and a closing sentence, in lines of at most `width` cells.
pub fn terminal(selection: &Selection, width: usize, colour: bool) -> String {
    let mut screen = Screen { text: String::new(), width, style: Style::new().force_styling(colour) };
    screen.prose(&heading(selection), Style::bold);
    // The table of verdicts holds all that the steps of `relevance` say.
    if selection.relevance.is_none() {
        section::steps(selection, MOST_STEPS).into_iter().for_each(|steps| screen.section(steps));
        if let Some(curve) = Curve::of(selection) {
            screen.curve(&curve, curve_note(selection));
        }
    }
    for build in [section::by_target, section::relevance, section::stability, section::league, section::against] {
        if let Some(section) = build(selection, MOST_SECTION_ROWS) {
            screen.line("");
            screen.prose(section.title, Style::bold);
            screen.section(section);
        }
    }
    screen.line("");
    // The steps of an elimination name only the removed columns, so list the rest.
    if !selection.selected.is_empty() && selection.steps.iter().any(|step| step.action == Action::Remove) {
        screen.prose(&format!("Kept: {}.", listed(&selection.selected, MOST_STEPS)), Style::cyan);
    }
    screen.prose(&sentence(selection), |style| style);
    screen.text
}

/// The selected columns by their worth, each with its sentence, and then the first few of every other verdict.
pub fn explained(selection: &Selection, width: usize, colour: bool) -> String {
    let mut screen = Screen { text: String::new(), width, style: Style::new().force_styling(colour) };
    screen.prose(&heading(selection), Style::bold);
    section::worth(selection, MOST_STEPS).into_iter().for_each(|worth| screen.section(worth));
    for (verdict, meaning) in explanation::VERDICTS {
        let columns = explanation::with_verdict(selection, verdict);
        let Some(first) = columns.first() else { continue };
        screen.line("");
        screen.prose(&format!("{}: {meaning} ({})", spelling(verdict), thousands(columns.len())), Style::bold);
        if verdict == Standing::NoSignal && columns.iter().all(|column| column.1.why == first.1.why) {
            let names: Vec<String> = columns.iter().map(|column| column.0.clone()).collect();
            screen.entry("", 0, &listed(&names, MOST_STEPS));
            continue;
        }
        let shown =
            &columns[..columns.len().min(if verdict == Standing::Selected { MOST_STEPS } else { MOST_SECTION_ROWS })];
        let longest = shown.iter().map(|column| measure_text_width(&plain(column.0))).max().unwrap_or(0);
        for (name, found) in shown {
            let carriers = explanation::carriers(found).map(|names| format!(" It is also carried by {names}."));
            screen.entry(name, longest.min(width / 4), &format!("{}{}", found.why, carriers.unwrap_or_default()));
        }
        if shown.len() < columns.len() {
            screen.entry("", 0, &format!("and {} more in the JSON result", thousands(columns.len() - shown.len())));
        }
    }
    screen.text
}

struct Screen {
    text: String,
    width: usize,
    /// No attributes; it only carries whether colour is on.
    style: Style,
}

impl Screen {
    fn line(&mut self, line: &str) {
        self.text += line.trim_end();
        self.text.push('\n');
    }

    fn paint(&self, text: &str, look: fn(Style) -> Style) -> String {
        if text.is_empty() { String::new() } else { look(self.style.clone()).apply_to(text).to_string() }
    }

    fn prose(&mut self, text: &str, look: fn(Style) -> Style) {
        for line in wrap(text, self.width.min(LONGEST_PROSE)) {
            self.line(&self.paint(&line, look));
        }
    }

    /// A name in `indent` cells, and beside it a text that may take several lines.
    fn entry(&mut self, name: &str, indent: usize, text: &str) {
        let name = clip(&plain(name), indent);
        let indent = if indent == 0 { 0 } else { indent + 2 };
        let mut margin = self.paint(&name, Style::cyan) + &" ".repeat(indent.saturating_sub(measure_text_width(&name)));
        for line in wrap(text, self.width.saturating_sub(indent + 2).min(LONGEST_PROSE)) {
            self.line(&format!("  {margin}{line}"));
            margin = " ".repeat(indent);
        }
    }

    fn curve(&mut self, curve: &Curve, note: Option<String>) {
        let lines = curve.lines(self.width);
        if !lines.is_empty() {
            self.line("");
            self.prose(&curve.title, Style::bold);
            lines.iter().for_each(|line| self.line(line));
            self.prose(&note.unwrap_or_default(), Style::dim);
        }
    }

    fn section(&mut self, mut section: Section) {
        self.prose(&section.note, Style::dim);
        // Each column needs about a dozen cells to be legible, and the later ones matter least.
        while section.headers.len() > (self.width / 13).max(3) {
            section.remove_column(section.headers.len() - 1);
        }
        let room = self.width.saturating_sub(2);
        let bar_reserve = if section.has_bars() { room / 6 } else { 0 };
        let lines = padded_lines(&section.headers, section.rows.iter().map(|row| &row.cells[..]), room - bar_reserve);
        let bar_width = room.saturating_sub(measure_text_width(&lines[0]) + 1).min(LONGEST_BAR);
        self.line(&format!("  {}", self.paint(lines[0].trim_end(), Style::dim)));
        for (row, line) in section.rows.iter().zip(&lines[1..]) {
            let look = match &row.bar {
                Some(bar) if bar.is_negative => Style::red,
                _ if row.is_chosen => Style::cyan,
                _ => Style::dim,
            };
            let mark = if row.is_chosen { self.paint("●", Style::cyan) } else { " ".to_owned() };
            let bar = row.bar.as_ref().map(|bar| blocks(bar, bar_width)).unwrap_or_default();
            self.line(&format!("{mark} {line} {}", self.paint(bar.trim_end(), look)));
        }
        if let Some(note) = section.omitted_note() {
            self.prose(&note, Style::dim);
        }
    }
}

/// Negative bars are shaded, so that they read without colour. Partial blocks exist only for a right-hand end.
fn blocks(bar: &Bar, width: usize) -> String {
    const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
    let cell = |share: f64| (share * width as f64).round() as usize;
    let start = cell(bar.extent.start);
    let indent = " ".repeat(start);
    if bar.is_negative {
        return indent + &"░".repeat(cell(bar.extent.end).saturating_sub(start));
    }
    let eighths = cell(8.0 * (bar.extent.end - bar.extent.start)).min(8 * (width - start));
    indent + &"█".repeat(eighths / 8) + EIGHTHS[eighths % 8]
}
