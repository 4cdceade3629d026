//! The curve as SVG: held-out scores above step scores, in two panels because their units differ.

use super::scale::{CountAxis, Scale};
use super::steps::{self, chosen_size};
use super::summary::{curve_note, heading, sentence};
use super::text::{LONGEST_LABEL, clip, is_infinite, number, plain, spelling, thousands, wrap};
use crate::result::{CurvePoint, Selection, Step, Validation};
use console::measure_text_width;

pub const STYLE: &str = include_str!("chart.css");

const LEFT: f64 = 50.0;
const RIGHT: f64 = 6.0;
/// Keeps the outermost points off the edges of a panel.
const INSET: f64 = 12.0;
const LINE_HEIGHT: f64 = 18.0;
/// A generous mean for a character of 12px text; SVG cannot measure or wrap.
const CHARACTER_WIDTH: f64 = 6.8;
/// More points than this would be under two pixels apart.
const MOST_CURVE_POINTS: usize = 500;

/// Scaling one drawing down to a phone would make its text unreadable, so the page has two.
#[derive(Clone, Copy)]
pub struct Layout {
    class: &'static str,
    width: f64,
    panel_height: f64,
    most_steps: usize,
}

pub const WIDE: Layout = Layout { class: "wide", width: 860.0, panel_height: 180.0, most_steps: 40 };
pub const NARROW: Layout = Layout { class: "narrow", width: 350.0, panel_height: 140.0, most_steps: 18 };

/// The curve as a document of its own, in light or dark as the viewer prefers.
pub fn svg(selection: &Selection) -> String {
    const PADDING: f64 = 20.0;
    let mut drawing = Drawing::new(WIDE);
    drawing.caption("heading", &heading(selection));
    drawing.caption("", &sentence(selection));
    drawing.bottom += 12.0;
    drawing.panels(selection);
    let (width, height) = (WIDE.width + 2.0 * PADDING, drawing.bottom.ceil() + 2.0 * PADDING);
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" class="chart" role="img" width="{width}" height="{height}" viewBox="0 0 {width} {height}">
<title>{}</title>
<style>{STYLE}</style>
<rect class="paper" width="{width}" height="{height}"/>
<g transform="translate({PADDING} {PADDING})">
{}</g>
</svg>
"#,
        escape(&heading(selection)),
        drawing.markup
    )
}

/// The panels alone, for a page that already has [`STYLE`].
pub fn inline(selection: &Selection, layout: Layout) -> String {
    let mut drawing = Drawing::new(layout);
    drawing.panels(selection);
    format!(
        r#"<svg class="chart {}" role="img" aria-label="Score curve" viewBox="0 0 {} {:.0}">{}</svg>"#,
        layout.class, layout.width, drawing.bottom, drawing.markup
    )
}

fn escape(text: &str) -> String {
    plain(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// The axis of sizes that both panels can share: each step moves one way, and there is room to label them all.
fn shared_axis(steps: &[Step], curve: &[CurvePoint], layout: Layout) -> Option<CountAxis> {
    let axis = CountAxis::covering(steps.iter().map(|step| step.size).chain(curve.iter().map(|point| point.size)));
    if axis.span() > layout.most_steps {
        None
    } else if steps.is_sorted_by(|a, b| a.size < b.size) {
        Some(axis)
    } else {
        steps.is_sorted_by(|a, b| a.size > b.size).then_some(CountAxis { first: axis.last, last: axis.first })
    }
}

/// The plotting area of a panel, in pixels.
struct Frame {
    top: f64,
    bottom: f64,
    right: f64,
    scale: Scale,
}

impl Frame {
    fn x(&self, fraction: f64) -> f64 {
        LEFT + INSET + fraction * (self.right - LEFT - 2.0 * INSET)
    }

    fn y(&self, score: f64) -> f64 {
        self.bottom - INSET - self.scale.fraction(score) * (self.bottom - self.top - 2.0 * INSET)
    }
}

/// Markup that grows downwards.
struct Drawing {
    markup: String,
    bottom: f64,
    layout: Layout,
}

impl Drawing {
    fn new(layout: Layout) -> Self {
        Self { markup: String::new(), bottom: 0.0, layout }
    }

    fn panels(&mut self, selection: &Selection) {
        let validation = selection.validation.as_ref().filter(|validation| !validation.curve.is_empty());
        let shown = &selection.steps[steps::window(selection, self.layout.most_steps)];
        let shared = shared_axis(shown, validation.map_or(&[], |validation| &validation.curve), self.layout);
        if let Some(validation) = validation {
            self.caption("title", &format!("Held-out {} by size", spelling(validation.metric)));
            self.caption("", "Band: ± standard error. Dashes: all columns.");
            if let Some(note) = curve_note(selection) {
                self.caption("", &note);
            }
            self.held_out_panel(validation, chosen_size(selection), shared);
        }
        if !shown.is_empty() {
            self.step_panel(selection, shared);
        } else if validation.is_none() {
            self.caption("", "The run took no steps, so there is no curve.");
        }
    }

    fn held_out_panel(&mut self, validation: &Validation, chosen: usize, shared: Option<CountAxis>) {
        let mut curve: Vec<&CurvePoint> = validation.curve.iter().collect();
        curve.sort_by_key(|point| point.size);
        let axis = shared.unwrap_or(CountAxis::covering(curve.iter().map(|point| point.size)));
        let stride = curve.len().div_ceil(MOST_CURVE_POINTS);
        let is_drawn = |index: usize, size: usize| index.is_multiple_of(stride) || index < 50 || size == chosen;
        let drawn = curve.into_iter().enumerate().filter(|(at, point)| is_drawn(*at, point.size));
        let curve: Vec<_> = drawn.map(|(_, point)| point).collect();

        let ends = curve.iter().flat_map(|point| [point.score - point.error, point.score + point.error]);
        let frame = self.frame(Scale::covering(ends.chain([validation.all_columns])));
        let place = |point: &CurvePoint, errors: f64| {
            (frame.x(axis.fraction(point.size)), frame.y(point.score + errors * point.error))
        };
        let upper = curve.iter().map(|point| place(point, 1.0));
        self.path("band", upper.chain(curve.iter().rev().map(|point| place(point, -1.0))));
        let all_columns = frame.y(validation.all_columns);
        self.path("reference", [(LEFT, all_columns), (frame.right, all_columns)]);
        if axis.contains(chosen) {
            self.chosen_line(&frame, frame.x(axis.fraction(chosen)), chosen);
        }
        self.path("curve", curve.iter().map(|point| place(point, 0.0)));
        let has_room_for_dots = curve.len() <= self.layout.most_steps + 1;
        for point in curve.iter().filter(|point| has_room_for_dots || point.size == chosen) {
            let tip = format!("size {}: {} ± {}", point.size, number(point.score), number(point.error));
            self.dot(place(point, 0.0), point.size == chosen, &tip);
        }
        self.size_ticks(&frame, axis);
        let name = if axis.is_logarithmic() { "number of columns (log scale)" } else { "number of columns" };
        self.text("middle", (frame.x(0.5), frame.bottom + 32.0), name);
        self.bottom += 46.0;
    }

    fn step_panel(&mut self, selection: &Selection, shared: Option<CountAxis>) {
        let window = steps::window(selection, self.layout.most_steps);
        let (shown, marks) = (&selection.steps[window.clone()], &steps::chosen_marks(selection)[window.clone()]);
        self.caption("title", &steps::score_title(selection));
        if let Some(part) = steps::window_note(&window, selection.steps.len()) {
            self.caption("", &format!("Drawn: {part}."));
        }
        let frame = self.frame(Scale::covering(shown.iter().map(steps::drawn_score)));
        let by_step = CountAxis { first: 0, last: shown.len() - 1 };
        let places: Vec<(f64, f64)> = (shown.iter().enumerate())
            .map(|(index, step)| (shared.map_or(by_step.fraction(index), |axis| axis.fraction(step.size)), step))
            .map(|(fraction, step)| (frame.x(fraction), frame.y(steps::drawn_score(step))))
            .collect();
        if let Some(index) = steps::chosen_step(selection).filter(|index| window.contains(index)) {
            self.chosen_line(&frame, places[index - window.start].0, chosen_size(selection));
        }
        self.path("curve", places.iter().copied());
        let mut depth: f64 = 0.0;
        for ((step, &is_chosen), &(x, y)) in shown.iter().zip(marks).zip(&places) {
            let (label, score) = (plain(&steps::label(step)), steps::drawn_score(step));
            self.dot((x, y), is_chosen, &format!("{label}: {}", number(score)));
            if is_infinite(score) {
                self.text("", (x + 7.0, y - 3.0), &number(score));
            }
            depth = depth.max(self.step_label(&label, (x, frame.bottom + 10.0), is_chosen));
        }
        self.bottom += depth + 20.0;
    }

    /// Hangs a slanted label from a point, and returns how far down it reaches.
    fn step_label(&mut self, label: &str, (x, y): (f64, f64), is_chosen: bool) -> f64 {
        // At 65° the first label still starts inside the drawing.
        const SLANT: f64 = 65.0;
        let label = clip(label, LONGEST_LABEL);
        let class = if is_chosen { "end strong" } else { "end" };
        self.markup += &format!(
            "<text class=\"{class}\" transform=\"translate({:.1} {y:.1}) rotate(-{SLANT})\">{}</text>\n",
            x + 4.0,
            escape(&label)
        );
        measure_text_width(&label) as f64 * CHARACTER_WIDTH * SLANT.to_radians().sin()
    }

    /// Starts a panel with its grid lines and their values.
    fn frame(&mut self, scale: Scale) -> Frame {
        let top = self.bottom + LINE_HEIGHT;
        let frame = Frame { top, bottom: top + self.layout.panel_height, right: self.layout.width - RIGHT, scale };
        for (value, label) in scale.ticks() {
            let y = frame.y(value);
            self.path("grid", [(LEFT, y), (frame.right, y)]);
            self.text("end", (LEFT - 6.0, y + 4.0), &label);
        }
        self.path("axis", [(LEFT, frame.bottom), (frame.right, frame.bottom)]);
        self.bottom = frame.bottom;
        frame
    }

    fn size_ticks(&mut self, frame: &Frame, axis: CountAxis) {
        let mut previous = f64::NEG_INFINITY;
        for size in axis.ticks() {
            let (x, label) = (frame.x(axis.fraction(size)), thousands(size));
            if (x - previous).abs() >= (label.len() + 2) as f64 * CHARACTER_WIDTH {
                self.text("middle", (x, frame.bottom + 15.0), &label);
                previous = x;
            }
        }
    }

    fn chosen_line(&mut self, frame: &Frame, x: f64, size: usize) {
        let label = format!("{} selected", thousands(size));
        let half_width = label.len() as f64 * CHARACTER_WIDTH / 2.0;
        self.path("chosen-line", [(x, frame.top), (x, frame.bottom)]);
        self.text("middle accent", (x.min(self.layout.width - half_width), frame.top - 4.0), &label);
    }

    fn caption(&mut self, class: &str, text: &str) {
        for line in wrap(text, (self.layout.width / CHARACTER_WIDTH) as usize) {
            self.bottom += LINE_HEIGHT;
            self.text(class, (0.0, self.bottom - 4.0), &line);
        }
    }

    fn text(&mut self, class: &str, (x, y): (f64, f64), text: &str) {
        self.markup += &format!("<text class=\"{class}\" x=\"{x:.1}\" y=\"{y:.1}\">{}</text>\n", escape(text));
    }

    fn path(&mut self, class: &str, points: impl IntoIterator<Item = (f64, f64)>) {
        let points: Vec<String> = points.into_iter().map(|(x, y)| format!("{x:.1},{y:.1}")).collect();
        self.markup += &format!("<polyline class=\"{class}\" points=\"{}\"/>\n", points.join(" "));
    }

    fn dot(&mut self, (x, y): (f64, f64), is_chosen: bool, tip: &str) {
        let class = if is_chosen { "dot filled" } else { "dot" };
        self.markup += &format!(
            "<circle class=\"{class}\" cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"3.5\"><title>{}</title></circle>\n",
            escape(tip)
        );
    }
}
