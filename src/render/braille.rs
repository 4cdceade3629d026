//! The curve on a terminal, in Braille dots.

use super::scale::{CountAxis, Scale};
use super::steps::{chosen_size, chosen_step, drawn_score, has_score_curve, score_title};
use super::text::{is_infinite, number, spelling, thousands};
use crate::result::{ScoreOf, Selection};
use textplots::{Chart, LabelBuilder, LabelFormat, Plot, Shape};

const N_ROWS: usize = 7;
const MOST_COLUMNS: usize = 64;
/// textplots panics under 32 dots.
const FEWEST_COLUMNS: usize = 17;

pub struct Curve {
    pub title: String,
    points: Vec<(usize, f64)>,
    /// Where the answer is on the horizontal axis.
    chosen: Option<usize>,
    chosen_size: usize,
}

impl Curve {
    /// The held-out curve if there is one, else the step scores. One point is no curve.
    pub fn of(selection: &Selection) -> Option<Self> {
        let chosen_size = chosen_size(selection);
        let (mut title, mut points, chosen): (_, Vec<_>, _) = match &selection.validation {
            Some(validation) if validation.curve.len() > 1 => (
                format!("Held-out {} by size", spelling(validation.metric)),
                validation.curve.iter().map(|point| (point.size, point.score)).collect(),
                Some(chosen_size),
            ),
            _ if selection.steps.len() > 1 && has_score_curve(selection) => (
                score_title(selection) + if selection.score_of == ScoreOf::Feature { ", by step" } else { "" },
                selection.steps.iter().enumerate().map(|(index, step)| (index + 1, drawn_score(step))).collect(),
                chosen_step(selection).map(|index| index + 1),
            ),
            _ => return None,
        };
        points.sort_by_key(|&(at, _)| at);
        if CountAxis::covering(points.iter().map(|&(at, _)| at)).is_logarithmic() {
            title += ", log scale";
        }
        Some(Self { title, points, chosen, chosen_size })
    }

    /// The plot with its axes, or nothing where `width` has no room for one.
    pub fn lines(&self, width: usize) -> Vec<String> {
        let scores = || self.points.iter().map(|&(_, score)| score);
        let (x, y) = (CountAxis::covering(self.points.iter().map(|&(at, _)| at)), Scale::covering(scores()));
        let edge = |end: f64, sign: f64| {
            number(scores().find(|&score| is_infinite(score) && score.signum() == sign).unwrap_or(end))
        };
        let (top, bottom) = (edge(y.high, 1.0), edge(y.low, -1.0));
        let margin = top.len().max(bottom.len()) + 2;
        let n_columns = width.saturating_sub(margin + 2).min(MOST_COLUMNS);
        if n_columns < FEWEST_COLUMNS {
            return Vec::new();
        }
        let mut cells = self.dots(x, y, n_columns);
        let mut axis = vec!['─'; n_columns];
        let chosen = self.chosen.filter(|&at| x.contains(at));
        let column = chosen.map(|at| (x.fraction(at) * (2 * n_columns - 1) as f64).round() as usize / 2);
        if let Some(column) = column {
            axis[column] = '▲';
            cells.iter_mut().filter(|row| row[column] == ' ').for_each(|row| row[column] = '┊');
        }
        let mut lines = Vec::new();
        for (index, row) in cells.iter().enumerate() {
            let (label, tick) = match index {
                0 => (top.as_str(), '┤'),
                _ if index == N_ROWS - 1 => (bottom.as_str(), '┤'),
                _ => ("", '│'),
            };
            lines.push(format!("{label:>margin$} {tick}{}", String::from_iter(row)));
        }
        lines.push(format!("{:margin$} └{}", "", String::from_iter(axis)));
        lines.push(format!("{:margin$}  {}", "", self.axis_labels(x, column, n_columns)));
        lines
    }

    fn dots(&self, x: CountAxis, y: Scale, n_columns: usize) -> Vec<Vec<char>> {
        // textplots works in f32, which cannot hold every score, so it gets fractions of the axes.
        let fractions: Vec<_> =
            self.points.iter().map(|&(at, score)| (x.fraction(at) as f32, y.fraction(score) as f32)).collect();
        let shape = Shape::Lines(&fractions);
        let mut chart = Chart::new_with_y_range(2 * n_columns as u32 - 1, 4 * N_ROWS as u32 - 1, 0.0, 1.0, 0.0, 1.0);
        let chart = chart.x_label_format(LabelFormat::None).y_label_format(LabelFormat::None).lineplot(&shape);
        chart.figures();
        let cells =
            |line: &str| line.replace('\u{2800}', " ").chars().chain(std::iter::repeat(' ')).take(n_columns).collect();
        chart.to_string().lines().take(N_ROWS).map(cells).collect()
    }

    /// The chosen size under its mark, then each end of the axis where it still fits.
    fn axis_labels(&self, x: CountAxis, chosen_column: Option<usize>, n_columns: usize) -> String {
        let chosen = chosen_column.map(|column| (column, format!("{} selected", thousands(self.chosen_size))));
        let mut line = " ".repeat(n_columns);
        for (column, label) in chosen.into_iter().chain([(0, thousands(x.first)), (n_columns, thousands(x.last))]) {
            let Some(last_start) = n_columns.checked_sub(label.len()) else { continue };
            let start = column.min(last_start);
            let end = start + label.len();
            if line[start.saturating_sub(1)..n_columns.min(end + 1)].trim().is_empty() {
                line.replace_range(start..end, &label);
            }
        }
        line
    }
}
