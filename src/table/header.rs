//! Finds the column names among the first records, by the same rules that type a cell.

use super::number::{self, Decimal};
use super::records::Slab;
use super::spelling::{is_missing_code, is_missing_marker};
use super::{date, options::ReadOptions};
use crate::diagnostic::Warning;
use anyhow::Result;
use std::ops::Range;

/// How many fields of a record decide the layout, half from each end.
pub const SAMPLED_FIELDS: usize = 64;
/// Survey tools write three rows above the data, and data loggers four.
const MOST_HEADER_ROWS: usize = 4;
/// A column repeats its labels if it has this many rows for each, so that a new one is a surprise.
const ROWS_PER_LABEL: usize = 8;

/// A record that is not blank.
pub struct Line {
    pub record: usize,
    pub width: usize,
    /// All of its cells, or those at both ends of a long one.
    pub cells: Vec<String>,
}

impl Line {
    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    /// An index column may lack a name, and so may empty columns at the end.
    fn gaps(&self) -> usize {
        let inner = self.cells.iter().skip(1).rev().skip_while(|cell| cell.is_empty());
        inner.filter(|cell| cell.is_empty()).count()
    }

    fn leading_numbers(&self) -> Vec<f64> {
        self.cells.iter().take(SAMPLED_FIELDS / 2).filter_map(|cell| value_of(cell)).collect()
    }

    fn is_comment(&self) -> bool {
        let first = &self.cells[0];
        first.starts_with('#') && self.filled() < self.width.max(2) || first == "#" || first.starts_with("# ")
    }
}

pub struct Header {
    /// Empty where a column has none.
    pub names: Vec<Vec<u8>>,
    /// The first line of the table, and its first line of data.
    pub top: usize,
    pub first_row: usize,
    pub width: Range<usize>,
    pub warnings: Vec<Warning>,
}

/// The value that occurs most, and among those the earliest.
pub fn commonest(values: impl Iterator<Item = usize> + Clone) -> Option<usize> {
    values.clone().min_by_key(|value| std::cmp::Reverse(values.clone().filter(|other| other == value).count()))
}

fn value_of(cell: &str) -> Option<f64> {
    number::read(cell, Decimal::Point).or_else(|| number::read(cell, Decimal::Comma))
}

fn is_value(cell: &str) -> bool {
    value_of(cell).is_some() || date::is_date(cell)
}

fn is_word(cell: &str) -> bool {
    let is_limit = [Decimal::Point, Decimal::Comma].iter().any(|&mark| number::read_limit(cell, mark).is_some());
    !cell.is_empty() && !is_missing_marker(cell) && !is_missing_code(cell) && !is_limit && !is_value(cell)
}

/// What the rows below say about each column.
struct Body<'a> {
    rows: Vec<&'a Line>,
    /// The columns of numbers or dates.
    valued: Vec<usize>,
}

impl<'a> Body<'a> {
    fn new(lines: &'a [Line], width: usize) -> Self {
        let rows: Vec<&Line> = lines.iter().filter(|line| line.width == width).collect();
        let count =
            |column: usize, test: fn(&str) -> bool| rows.iter().take(8).filter(|row| test(&row.cells[column])).count();
        let columns = 0..rows.first().map_or(0, |row| row.cells.len());
        let valued = columns.filter(|&column| count(column, is_value) > count(column, is_word)).collect();
        Self { rows, valued }
    }

    fn count(&self, line: &Line, test: fn(&str) -> bool) -> usize {
        self.valued.iter().filter(|&&column| line.cells.get(column).is_some_and(|cell| test(cell))).count()
    }

    /// In how many columns of a few repeating labels `line` has a word that no row has.
    fn n_new_labels(&self, line: &Line) -> usize {
        let is_new = |&column: &usize| {
            let below: foldhash::HashSet<&String> = self.rows.iter().map(|row| &row.cells[column]).collect();
            let cell = &line.cells[column];
            is_word(cell) && !below.contains(cell) && below.len() * ROWS_PER_LABEL <= self.rows.len()
        };
        (0..line.cells.len()).filter(|column| !self.valued.contains(column)).filter(is_new).count()
    }

    /// Whether `line` names these columns rather than being one more row of them.
    fn is_named_by(&self, line: &Line) -> bool {
        if self.count(line, is_word) > 0 || self.rows.first().is_none_or(|row| row.cells.len() != line.cells.len()) {
            return true;
        }
        // Positions, years and wavelengths are names too, and they rise evenly.
        let numbers = line.leading_numbers();
        let rises_evenly = |numbers: &[f64]| {
            numbers.len() >= 3
                && numbers[1] > numbers[0]
                && numbers.windows(2).all(|pair| pair[1] - pair[0] == numbers[1] - numbers[0])
        };
        let is_scale = numbers.len() > 3 || numbers.first().is_some_and(|&first| first == 0.0 || first > 1000.0);
        let counts_off = is_scale && rises_evenly(&numbers) && !rises_evenly(&self.rows[0].leading_numbers());
        let (mut recurs, mut is_new) = (0, 0);
        for column in (0..line.cells.len()).filter(|column| !self.valued.contains(column)) {
            let below: foldhash::HashSet<&String> = self.rows.iter().map(|row| &row.cells[column]).collect();
            recurs += usize::from(!line.cells[column].is_empty() && below.contains(&line.cells[column]));
            is_new += usize::from(!below.contains(&line.cells[column]) && below.len() * 4 <= self.rows.len());
        }
        is_new > recurs || (recurs == 0 && (self.count(line, is_value) == 0 || counts_off))
    }

    /// Whether `line`, below the `first` row of names, holds units or further names.
    fn is_further_header(&self, first: &Line, line: &Line) -> bool {
        let fits = self.rows.first().is_some_and(|row| row.width == line.width) && line.width == first.width;
        if !fits || line.cells.iter().any(|cell| is_value(cell)) {
            return false;
        }
        let words = self.count(line, is_word);
        let fills_gaps = first.gaps() > 1 && line.gaps() == 0;
        let bracketed = line.cells.iter().any(|cell| cell.starts_with(['(', '[']));
        let only_over_values = line.filled() == self.count(line, |cell| !cell.is_empty());
        let shares_a_label =
            |(column, cell): (usize, &String)| is_word(cell) && self.rows.iter().any(|row| row.cells[column] == *cell);
        let mostly_words = 2 * words >= self.valued.len() && (words > 1 || bracketed);
        let is_data = line.cells.iter().enumerate().any(shares_a_label);
        // One or two rare labels can meet in a row of data. Three are a row of questions.
        let is_foreign = words + self.n_new_labels(line) >= 3;
        (fills_gaps && !self.valued.is_empty())
            || (!is_data && (is_foreign || (words > 0 && (mostly_words || only_over_values))))
    }
}

pub fn find(slab: &Slab, lines: &[Line], options: &ReadOptions) -> Result<Header> {
    let plain = || lines.iter().filter(|line| !line.is_comment());
    let several = commonest(plain().map(|line| line.width).filter(|&width| width > 1));
    let width = several.or(commonest(plain().map(|line| line.width))).unwrap_or(lines[0].width);
    let number = |line: usize| slab.lines[lines[line].record];
    let body = |from: usize| Body::new(&lines[from.min(lines.len())..], width);
    let top = if options.skip_rows.is_some() { 0 } else { below_titles(lines, width) };

    let first = &lines[top];
    let contents = |line: &Line| {
        slab.fields(line.record).map(|field| slab.content(field).trim_ascii().to_vec()).collect::<Vec<_>>()
    };
    let has_names = options.header
        || (!options.no_header
            && (body(top + 1).is_named_by(first) || has_name(&contents(first), &options.known_names)));
    let mut header =
        Header { names: vec![Vec::new(); first.width], top, first_row: top, width: 0..0, warnings: Vec::new() };
    if has_names {
        (header.names, header.first_row) = (contents(first), top + 1);
    } else if !options.no_header {
        let message = format!(
            "line {} looks like data, so the columns are named column_1, column_2, …; --header or --no-header settles it",
            number(top)
        );
        header.warnings.push(Warning::new("no-header", message));
    }
    // In a transposed table, a row of words below the names is a column of labels.
    if has_names && !options.header && !options.transpose {
        let is_header = |&at: &usize| lines.get(at).is_some_and(|line| body(at + 1).is_further_header(first, line));
        header.first_row += (top + 1..top + MOST_HEADER_ROWS).take_while(is_header).count();
    }
    if header.first_row > top + 1 {
        take_lower_names(&mut header.names, first, &lines[top + 1], contents(&lines[top + 1]));
        let (second, last) = (number(top + 1), number(header.first_row - 1));
        let rows = if second == last {
            format!("line {second} is a second header row, and is")
        } else {
            format!("lines {second} to {last} are further header rows, and are")
        };
        let message = format!("{rows} not read as data; --header or --skip-rows settles it");
        header.warnings.push(Warning::new("second-header", message));
    }

    let rows = &lines[header.first_row..];
    let ends_empty = |line: &Line| line.cells.last().is_some_and(String::is_empty);
    let all_longer = has_names && !rows.is_empty() && width == first.width + 1
        || rows.len() > 1 && rows.iter().all(|row| row.width == first.width + 1);
    if all_longer && !rows.iter().all(ends_empty) {
        // R writes row names without a name above them.
        header.names.insert(0, Vec::new());
    }
    let widest = header.names.len().max(first.width + usize::from(all_longer));
    let is_empty = |column: usize| {
        rows.iter().all(|row| {
            slab.fields(row.record).nth(column).is_none_or(|field| slab.content(field).trim_ascii().is_empty())
        })
    };
    while has_names
        && header.names.len() > 1
        && header.names.last().is_some_and(Vec::is_empty)
        && is_empty(header.names.len() - 1)
    {
        header.names.pop();
    }
    header.width = header.names.len()..widest;
    Ok(header)
}

/// Whether `cells` could be names, being distinct, and one of them is `known` to be a name.
fn has_name(cells: &[Vec<u8>], known: &[String]) -> bool {
    let distinct: foldhash::HashSet<&[u8]> = cells.iter().map(Vec::as_slice).collect();
    distinct.len() == cells.len() && known.iter().any(|name| distinct.contains(name.as_bytes()))
}

/// Takes the `lower` names of the `second` row where the `first` has none, or only groups the columns.
fn take_lower_names(names: &mut [Vec<u8>], first: &Line, second: &Line, lower: Vec<Vec<u8>>) {
    let repeats = |line: &Line| line.cells.windows(2).any(|pair| pair[0] == pair[1]);
    let second_is_whole = second.filled() >= first.filled()
        && second.gaps() == 0
        && !repeats(second)
        && (first.filled() < second.filled() || repeats(first));
    for (name, lower) in names.iter_mut().zip(lower) {
        if !lower.is_empty() && (second_is_whole || name.is_empty()) {
            *name = lower;
        }
    }
}

/// The first line that is not a title, a comment or an export's details.
fn below_titles(lines: &[Line], width: usize) -> usize {
    let is_names = |line: &Line| {
        line.width + 1 >= width && 2 * line.filled() > line.cells.len() && line.cells.iter().all(|cell| !is_value(cell))
    };
    let is_title = |index: usize| {
        let line = &lines[index];
        // A spreadsheet pads a title with separators, and a row of names follows it.
        let is_sparse = line.filled() <= 2
            && 2 * line.filled() <= line.cells.len().max(2)
            && line.cells[line.filled()..].iter().all(String::is_empty);
        let names_follow = lines[index + 1..]
            .iter()
            .find(|later| later.filled() > line.filled().max(width.min(3) - 1))
            .is_some_and(is_names);
        let is_narrow = line.width < width
            && (line.width == 1
                || names_follow
                    && Body::new(&lines[index + 1..], width).rows.first().is_some_and(|next| is_names(next)));
        // A comment may hold as many separators as the names below it.
        let names_next = || is_names(&lines[index + 1]) && !Body::new(&lines[index + 2..], width).valued.is_empty();
        (line.is_comment() && (line.width != width || names_next()))
            || (is_narrow && (width > 2 || names_follow || line.cells[0].contains(' ')))
            || (is_sparse && names_follow && width > 1)
    };
    (0..lines.len() - 1).find(|&index| !is_title(index)).unwrap_or(lines.len() - 1)
}
