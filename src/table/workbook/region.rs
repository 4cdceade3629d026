//! Where a sheet's table lies among its titles and notes. The rules for delimited text then find its header.

use super::sheet::{Cell, Content, Sheet};
use crate::control::Control;
use crate::diagnostic::{Warning, counted, quoted};
use crate::table::quoting::{end_line, push_cell};
use anyhow::Result;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

/// More rows than this are no title and no footnote.
const MOST_NOTE_ROWS: usize = 12;
/// Fewer rows than this may be the details of an export, such as its author and its date.
const FEWEST_TABLE_ROWS: usize = 8;

/// How much like a table a sheet is.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
pub enum Likeness {
    Empty,
    /// Lines of single cells.
    Prose,
    /// Words in columns, as in a list of the variables.
    Grid,
    /// With a column of values or repeated labels, in a few rows.
    Small,
    Table,
}

pub struct Region<'a> {
    sheet: &'a Sheet,
    /// The table's rows that have a cell.
    rows: Vec<&'a [Cell]>,
    /// Rising.
    columns: Vec<u32>,
    /// The cells below and beside the table.
    notes: Vec<&'a Cell>,
}

impl<'a> Region<'a> {
    /// With `skip_rows`, the table starts right below that many rows.
    pub fn of(sheet: &'a Sheet, skip_rows: Option<usize>) -> Self {
        let mut rows: Vec<&[Cell]> = sheet.rows().filter(|row| row[0].row as usize >= skip_rows.unwrap_or(0)).collect();
        let mut widths: Vec<usize> = rows.iter().map(|row| row.len()).filter(|&width| width > 1).collect();
        widths.sort_unstable();
        let usual = widths.get(widths.len() / 2).copied().unwrap_or(1);
        if skip_rows.is_none() {
            rows.drain(..n_titles(&rows, usual));
        }
        let mut notes: Vec<&Cell> =
            rows.split_off(rows.len() - n_footnotes(&rows, usual)).into_iter().flatten().collect();
        let columns = table_columns(&rows);
        notes.extend(rows.iter().copied().flatten().filter(|cell| columns.binary_search(&cell.column).is_err()));
        Self { sheet, rows, columns, notes }
    }

    pub fn likeness(&self) -> Likeness {
        let Some((_, body)) = self.rows.split_first() else { return Likeness::Empty };
        if self.columns.len() < 2 || body.is_empty() {
            return Likeness::Prose;
        }
        let sample = &body[..body.len().min(200)];
        let holds_data = |&column: &u32| {
            let cells: Vec<&Cell> =
                sample.iter().filter_map(|row| row.iter().find(|cell| cell.column == column)).collect();
            let is_value = |cell: &Cell| cell.content != Content::Text || self.sheet.text(cell).parse::<f64>().is_ok();
            let distinct: foldhash::HashSet<&str> = cells.iter().map(|cell| self.sheet.text(cell)).collect();
            let are_values = 4 * cells.iter().filter(|cell| is_value(cell)).count() >= 3 * cells.len();
            2 * cells.len() > sample.len() && (are_values || 4 * distinct.len() <= cells.len())
        };
        // A list of variables may well have one such column, of their types or their numbers.
        let n_needed = if self.columns.len() > 2 { 2 } else { 1 };
        match self.columns.iter().take(64).filter(|column| holds_data(column)).count() >= n_needed {
            false => Likeness::Grid,
            true if self.rows.len() < FEWEST_TABLE_ROWS => Likeness::Small,
            true => Likeness::Table,
        }
    }

    fn span(&self) -> RangeInclusive<u32> {
        let number = |row: Option<&&[Cell]>| row.map_or(0, |row| row[0].row);
        number(self.rows.first())..=number(self.rows.last())
    }

    /// Each row of the sheet is a line, so that a message's line is the row that the user sees.
    pub fn text(&self, control: &Control) -> Result<Vec<u8>> {
        let n_cells = (f64::from(*self.span().end()) + 1.0) * self.columns.len() as f64;
        control.reserve(
            self.sheet.bytes() as f64 + 5.0 * n_cells,
            "this sheet",
            "clear any cells far from its table",
        )?;
        let (mut text, mut rows) = (vec![b'\n'; *self.span().start() as usize], self.rows.iter().peekable());
        for number in self.span() {
            let (start, mut cells) =
                (text.len(), rows.next_if(|row| row[0].row == number).copied().unwrap_or_default());
            for &column in &self.columns {
                cells = &cells[cells.iter().take_while(|cell| cell.column < column).count()..];
                let cell = cells.first().filter(|cell| cell.column == column && cell.content != Content::Error);
                push_cell(&mut text, cell.map_or("", |cell| self.sheet.text(cell)).as_bytes(), b',');
            }
            end_line(&mut text, start);
        }
        Ok(text)
    }

    pub fn warnings(&self) -> Vec<Warning> {
        let errors = self.rows.iter().copied().flatten().filter(|cell| cell.content == Content::Error).collect();
        let about = |kind: &str, cells: &Vec<&Cell>, what: &str, outcome: &str| {
            let first = cells.first()?;
            let (count, text) = (counted(cells.len(), "cell"), quoted(self.sheet.text(first)));
            Some(Warning::new(kind, format!("{what} in {count}, first {text} in {}; {outcome}", first.address())))
        };
        let about_errors = about("error-cells", &errors, "the sheet has an error", "they count as missing");
        let about_notes =
            about("sheet-notes", &self.notes, "the sheet has notes apart from its table", "they are left out");
        about_errors.into_iter().chain(about_notes).collect()
    }
}

fn are_adjacent(above: &&[Cell], below: &&[Cell]) -> bool {
    above[0].row + 1 == below[0].row
}

/// Narrow blocks that an empty row sets apart, and then rows that fill at most half of the `usual` cells.
fn n_titles(rows: &[&[Cell]], usual: usize) -> usize {
    let is_narrow = |block: &&[&[Cell]]| block.len() <= MOST_NOTE_ROWS && block.iter().all(|row| row.len() < usual);
    let apart: usize = rows.chunk_by(are_adjacent).take_while(is_narrow).map(<[_]>::len).sum();
    let is_title = |row: &&&[Cell]| 2 * row.len() <= usual && row[0].content == Content::Text;
    apart + rows[apart..].iter().take_while(is_title).count()
}

/// The last rows, if an empty row sets them apart and each is one cell of text.
fn n_footnotes(rows: &[&[Cell]], usual: usize) -> usize {
    let is_note = |row: &&[Cell]| usual > 1 && row.len() == 1 && row[0].content == Content::Text;
    let are_notes = |block: &&[&[Cell]]| block.len() <= MOST_NOTE_ROWS && block.iter().all(is_note);
    rows.chunk_by(are_adjacent).rev().take_while(are_notes).map(<[_]>::len).sum()
}

/// The columns that have a cell, less those that an empty column sets apart and that hold only a few notes.
fn table_columns(rows: &[&[Cell]]) -> Vec<u32> {
    let mut counts = BTreeMap::<u32, usize>::new();
    rows.iter().copied().flatten().for_each(|cell| *counts.entry(cell.column).or_default() += 1);
    let counts: Vec<(u32, usize)> = counts.into_iter().collect();
    let is_named = |column: u32| rows[0].binary_search_by_key(&column, |cell| cell.column).is_ok();
    let holds_notes = |&(column, count): &(u32, usize)| {
        2 * count < rows.len() && count <= if is_named(column) { 1 } else { MOST_NOTE_ROWS }
    };
    let blocks = || counts.chunk_by(|a, b| a.0 + 1 == b.0);
    let has_table = blocks().any(|block| !block.iter().all(holds_notes));
    let kept = blocks().filter(|block| !has_table || !block.iter().all(holds_notes));
    kept.flatten().map(|&(column, _)| column).collect()
}
