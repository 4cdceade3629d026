//! An ARFF file whose header has been read, and the two forms that its rows can take.

use super::attribute::{Attribute, Type, Value, decoded};
use super::row;
use super::scanner::Scanner;
use crate::control::Control;
use crate::table::dialect::MAX_COLUMNS;
use crate::table::input::{Content, Text};
use crate::table::lines::{Block, Lines, MAX_INDEX, shown};
use crate::table::options::ReadOptions;
use crate::table::quoting::{end_line, push_cell, spell};
use crate::table::sparse::{Budget, Cells, Matrix, Sparse};
use anyhow::{Context, Result, bail, ensure};
use foldhash::HashMap;
use indexmap::IndexSet;
use std::io::{self, Cursor, Read};

pub struct Arff {
    attributes: Vec<Attribute>,
    /// The line that shows whether the rows are sparse.
    first_row: Option<Block>,
    is_sparse: bool,
    rest: Lines,
}

pub fn open(content: Content) -> Result<Arff> {
    let (mut rest, mut attributes, mut is_at_data) = (Lines::new(content), Vec::new(), false);
    while !is_at_data {
        rest.statement(b"%")?.context("there is no `@data` line; the file may be cut off")?.for_each(|line| {
            let mut line = Scanner(line);
            match line.word()?.text.to_ascii_lowercase().as_slice() {
                b"@attribute" => attributes.push(Attribute::parse(&mut line)?),
                b"@data" => is_at_data = true,
                b"@relation" | b"@inputs" | b"@outputs" | b"@output" => {}
                other => bail!("{} is neither `@attribute` nor `@data`", shown(other)),
            }
            Ok(())
        })?;
        ensure!(attributes.len() <= MAX_COLUMNS, "there are more than the limit of {MAX_COLUMNS} columns");
    }
    ensure!(!attributes.is_empty(), "no `@attribute` line declares a column");
    let (first_row, mut is_sparse) = (rest.statement(b"%")?, false);
    if let Some(block) = &first_row {
        block.for_each(|line| {
            is_sparse = line[0] == b'{';
            Ok(())
        })?;
    }
    Ok(Arff { attributes, first_row, is_sparse, rest })
}

impl Arff {
    pub fn is_sparse(&self) -> bool {
        self.is_sparse
    }

    fn nominal(&self) -> Vec<usize> {
        (0..self.attributes.len()).filter(|&column| self.attributes[column].holds_labels()).collect()
    }

    pub fn into_text(self, options: &ReadOptions) -> Text {
        let mut header = Vec::new();
        self.attributes.iter().for_each(|attribute| push_cell(&mut header, &attribute.name, b','));
        end_line(&mut header, 0);
        let options = ReadOptions {
            header: true,
            no_header: false,
            skip_rows: Some(0),
            keep_totals: true,
            decimal: Some(crate::table::Decimal::Point),
            encoding: options.encoding.clone(),
            ..options.for_own_text()
        };
        let (length, nominal) = (Some(self.rest.length).filter(|&length| length > 0), self.nominal());
        Text { stream: Box::new(AsText { file: self, ready: Cursor::new(header) }), length, options, nominal }
    }

    fn text_of(&self, block: &Block) -> Result<Vec<u8>> {
        let mut text = Vec::with_capacity(block.len());
        block.for_each(|line| {
            let Some(cells) = row::cells(line, &self.attributes)? else { return Ok(()) };
            let (start, mut cells) = (text.len(), cells.into_iter().peekable());
            for (column, attribute) in self.attributes.iter().enumerate() {
                let mut push = |cell: &[u8]| push_cell(&mut text, cell, b',');
                match (cells.next_if(|cell| cell.0 == column).map(|cell| cell.1), &attribute.kind) {
                    (Some(Value::Number(value)), _) => push(spell(value).as_bytes()),
                    (Some(Value::Text(cell)), _) => push(&cell),
                    (Some(Value::Label(place)), Type::Nominal(labels)) => push(&labels[place]),
                    (None, Type::Nominal(labels)) => push(labels.first().map_or(&[], Vec::as_slice)),
                    (None, Type::Numeric) => push(b"0"),
                    _ => push(b""),
                }
            }
            end_line(&mut text, start);
            Ok(())
        })?;
        Ok(text)
    }

    pub fn into_sparse(self, control: &Control) -> Result<Sparse> {
        let (nominal, budget) = (self.nominal(), Budget::new(control));
        let Self { attributes, first_row, rest, .. } = self;
        let parse = |block: &Block| SparseRows::of(block, &attributes, &budget);
        let first = first_row.as_ref().map(parse).transpose()?;

        // A string that is left out is empty, so that one comes first.
        let (mut strings, mut blocks, mut n_rows) = (HashMap::<usize, IndexSet<Vec<u8>>>::default(), Vec::new(), 0);
        for SparseRows { count, mut cells, texts } in first.into_iter().chain(rest.map(control, parse)?) {
            ensure!(count <= MAX_INDEX - n_rows, "there are more than the limit of {MAX_INDEX} rows");
            let mut coded = Cells::default();
            for (row, column, text) in texts {
                let known = strings.entry(column).or_insert_with(|| IndexSet::from([Vec::new()]));
                coded.push(row, column as u32, known.insert_full(text).0 as f64);
            }
            (cells.first_row, coded.first_row) = (n_rows, n_rows);
            blocks.extend([cells, coded]);
            n_rows += count;
        }
        let words_of = |(column, attribute): (usize, &Attribute)| {
            let words = match (&attribute.kind, strings.get(&column)) {
                (Type::Numeric, _) => return None,
                _ if attribute.is_flag() => return None,
                (Type::Nominal(labels), _) if !labels.is_empty() => labels.iter().map(|word| decoded(word)).collect(),
                (_, Some(known)) => known.iter().map(|word| decoded(word)).collect(),
                _ => vec![String::new()],
            };
            Some((column, words))
        };
        let words = attributes.iter().enumerate().filter_map(words_of).collect();
        let names = attributes.iter().map(|attribute| decoded(&attribute.name)).collect();
        Ok(Sparse { words, nominal, ..Sparse::new(Matrix::new(n_rows as usize, attributes.len(), blocks), names) })
    }
}

#[derive(Default)]
struct SparseRows {
    count: u32,
    cells: Cells,
    /// The row, column and text of each string or date. They are numbered once all blocks are read.
    texts: Vec<(u32, usize, Vec<u8>)>,
}

impl SparseRows {
    fn of(block: &Block, attributes: &[Attribute], budget: &Budget) -> Result<Self> {
        let mut rows = Self::default();
        block.for_each(|line| {
            let Some(cells) = row::cells(line, attributes)? else { return Ok(()) };
            for (column, value) in cells {
                match value {
                    Value::Missing => rows.cells.push(rows.count, column as u32, f64::NAN),
                    Value::Number(value) => rows.cells.push(rows.count, column as u32, value),
                    Value::Label(place) => rows.cells.push(rows.count, column as u32, place as f64),
                    Value::Text(text) => rows.texts.push((rows.count, column, text.into_owned())),
                }
            }
            rows.count += 1;
            Ok(())
        })?;
        budget.admit(&mut rows.cells, rows.count as usize)?;
        Ok(rows)
    }
}

/// Turns the rows into delimited text as they are read.
struct AsText {
    file: Arff,
    ready: Cursor<Vec<u8>>,
}

impl AsText {
    fn next_text(&mut self) -> Result<Option<Vec<u8>>> {
        let block = match self.file.first_row.take() {
            None => self.file.rest.block()?,
            first => first,
        };
        block.map(|block| self.file.text_of(&block)).transpose()
    }
}

impl Read for AsText {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.ready.position() as usize == self.ready.get_ref().len() {
            match self.next_text().map_err(|error| io::Error::other(format!("{error:#}")))? {
                Some(text) => self.ready = Cursor::new(text),
                None => return Ok(0),
            }
        }
        self.ready.read(buffer)
    }
}
