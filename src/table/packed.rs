//! Holds delimited text at four bytes a cell, in blocks of rows, and gives back one column at a time.

use super::column::{Column, Kind};
use super::number::{self, Decimal};
use super::records::Slab;
use super::totals;
use super::typing::Rules;
use super::untyped::{ABSENT, Spellings};
use crate::kernel::{Cell, simd};
use encoding_rs::Encoding;
use foldhash::HashMap;
use std::borrow::Cow;

/// Rows of one slab.
#[derive(Default)]
pub struct Block {
    /// `[column][row]`.
    cells: Vec<Cell>,
    /// The line of the file on which each row starts.
    lines: Vec<usize>,
    /// The numbers that do not fit in a cell.
    long: Vec<f64>,
    /// The distinct words, end to end, and where each ends.
    text: Vec<u8>,
    ends: Vec<u32>,
}

impl Block {
    /// `scratch` holds the cells in the order of the text.
    pub fn parse(slab: &Slab, rows: &[usize], n_columns: usize, point: u8, scratch: &mut Vec<Cell>) -> Self {
        let mut block = Self { cells: Vec::with_capacity(rows.len() * n_columns), ..Self::default() };
        block.lines = rows.iter().map(|&record| slab.lines[record]).collect();
        scratch.resize(slab.bounds.len() - 1, Cell::EMPTY);
        if simd().short_decimals(&slab.text, &slab.bounds, point, scratch) {
            let mut words = HashMap::default();
            for (field, cell) in scratch.iter_mut().enumerate().filter(|(_, cell)| **cell == Cell::UNREAD) {
                *cell = block.read(slab.content(field), point, &mut words);
            }
        }
        let starts: Vec<u32> = rows.iter().map(|&record| slab.fields(record).start as u32).collect();
        for column in 0..n_columns {
            let cells = &scratch[column.min(scratch.len())..];
            block.cells.extend(starts.iter().map(|&start| cells[start as usize]));
        }
        block
    }

    /// A field that is not a bare short decimal.
    fn read<'a>(&mut self, field: Cow<'a, [u8]>, point: u8, words: &mut HashMap<Cow<'a, [u8]>, Cell>) -> Cell {
        let text = field.trim_ascii();
        if text.is_empty() {
            return Cell::EMPTY;
        }
        match classify(text, point) {
            Content::Short(cell) => cell,
            Content::Long(value) => {
                self.long.push(value + 0.0);
                Cell::new(self.long.len() as i32 - 1, Cell::LONG)
            }
            Content::Word => *words.entry(field).or_insert_with_key(|word| {
                self.text.extend_from_slice(word.trim_ascii());
                self.ends.push(self.text.len() as u32);
                Cell::new(self.ends.len() as i32 - 1, Cell::WORD)
            }),
        }
    }

    pub fn n_rows(&self) -> usize {
        self.lines.len()
    }

    pub fn bytes(&self) -> usize {
        4 * (self.cells.len() + self.ends.len()) + 8 * (self.lines.len() + self.long.len()) + self.text.len()
    }

    fn column(&self, index: usize) -> &[Cell] {
        &self.cells[index * self.n_rows()..][..self.n_rows()]
    }

    fn word(&self, index: usize) -> &[u8] {
        &self.text[index.checked_sub(1).map_or(0, |before| self.ends[before] as usize)..self.ends[index] as usize]
    }

    pub fn words(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.ends.len()).map(|index| self.word(index))
    }

    /// The sum of each column's numbers.
    pub fn sums(&self, decimal: Decimal) -> Vec<f64> {
        let words: Vec<f64> = self.words().map(|word| totals::amount(word, decimal)).collect();
        let amount = |&cell: &Cell| match cell.tag() {
            Cell::WORD => words[cell.payload() as usize],
            Cell::LONG => self.long[cell.payload() as usize],
            // An empty cell's payload is 0.
            places => f64::from(cell.payload()) / 10f64.powi(places as i32),
        };
        self.cells.chunks(self.n_rows()).map(|column| column.iter().map(amount).sum()).collect()
    }
}

enum Content {
    Short(Cell),
    Long(f64),
    Word,
}

/// Only a number's plainest spelling counts. Padded and very long whole numbers stay words, as they may be codes.
fn classify(text: &[u8], point: u8) -> Content {
    let digits = text.strip_prefix(b"-").unwrap_or(text);
    let starts_as_number = digits.first().is_some_and(|&first| first.is_ascii_digit() || first == point);
    if !starts_as_number || number::is_padded(digits) {
        return Content::Word;
    }
    let mark = digits.iter().position(|&byte| byte == point);
    // A cell has room for a mark and 12 places, and for 27 bits beside its sign.
    if digits.len() <= 13 && digits.len() > usize::from(mark.is_some()) {
        let mut rest = (0..digits.len()).filter(|&at| Some(at) != mark).map(|at| digits[at].wrapping_sub(b'0'));
        let whole = rest.try_fold(0, |whole, digit| (digit < 10).then_some(whole * 10 + i64::from(digit)));
        if let Some(whole) = whole.filter(|&whole| whole < 1 << 27) {
            let signed = if digits.len() < text.len() { -whole } else { whole };
            return Content::Short(Cell::new(signed as i32, mark.map_or(0, |at| digits.len() - at - 1) as u32));
        }
    }
    if number::is_long_key(digits) || point != b'.' && digits.contains(&b'.') {
        return Content::Word;
    }
    let with_point = || text.iter().map(|&byte| if byte == point { b'.' } else { byte }).collect::<Vec<u8>>();
    let value = if point == b'.' { fast_float2::parse(text) } else { fast_float2::parse(with_point()) };
    value.map_or(Content::Word, Content::Long)
}

pub struct PackedText {
    pub blocks: Vec<Block>,
    pub n_rows: usize,
    pub point: u8,
    pub encoding: &'static Encoding,
}

impl PackedText {
    fn decode<'a>(&self, word: &'a [u8]) -> Cow<'a, str> {
        self.encoding.decode_without_bom_handling(word).0
    }

    pub fn starts_with_words(&self, index: usize) -> bool {
        let first = self
            .blocks
            .iter()
            .find_map(|block| block.column(index).iter().find(|cell| cell.tag() != Cell::EMPTY.tag()));
        first.is_some_and(|cell| cell.tag() == Cell::WORD)
    }

    /// The column as numbers, if every word in it marks a gap.
    fn numbers(&self, index: usize, rules: &Rules) -> Option<Vec<f64>> {
        let mut cells = Vec::with_capacity(self.n_rows);
        self.blocks.iter().for_each(|block| cells.extend_from_slice(block.column(index)));
        let (mut values, has_others) = simd().decimal_values(&cells);
        let mut rest = values.as_mut_slice();
        for block in self.blocks.iter().filter(|_| has_others) {
            let mut known_gap = Cell::EMPTY;
            for (value, &cell) in rest.split_off_mut(..block.n_rows())?.iter_mut().zip(block.column(index)) {
                if cell.tag() == Cell::LONG {
                    *value = block.long[cell.payload() as usize];
                } else if cell.tag() == Cell::WORD && cell != known_gap {
                    known_gap = rules.is_gap(&self.decode(block.word(cell.payload() as usize))).then_some(cell)?;
                }
            }
        }
        Some(values)
    }

    fn spelling<'a>(&self, block: &'a Block, cell: Cell) -> Cow<'a, [u8]> {
        let number = match cell.tag() {
            Cell::WORD => return block.word(cell.payload() as usize).into(),
            Cell::LONG => block.long[cell.payload() as usize].to_string(),
            places => format!("{:.*}", places as usize, f64::from(cell.payload()) / 10f64.powi(places as i32)),
        };
        number.bytes().map(|byte| if byte == b'.' { self.point } else { byte }).collect::<Vec<u8>>().into()
    }

    pub fn spellings(&self, index: usize) -> Spellings {
        let mut column = Spellings { rows: Vec::with_capacity(self.n_rows), ..Spellings::default() };
        let (mut known, mut in_block) = (HashMap::default(), HashMap::default());
        for block in &self.blocks {
            in_block.clear();
            in_block.insert(Cell::EMPTY, ABSENT);
            for &cell in block.column(index) {
                column.rows.push(*in_block.entry(cell).or_insert_with(|| {
                    *known.entry(self.spelling(block, cell)).or_insert_with_key(|spelling| {
                        column.distinct.push(self.decode(spelling).into_owned());
                        column.distinct.len() as u32 - 1
                    })
                }));
            }
        }
        column
    }

    pub fn column(&self, index: usize, rules: &Rules) -> Column {
        let line = |row| format!("line {}", self.blocks.iter().flat_map(|block| &block.lines).nth(row).unwrap_or(&0));
        let numbers = self.numbers(index, rules);
        numbers.map_or_else(|| rules.read(&self.spellings(index), &line), |values| Column::of(Kind::Number, values))
    }

    pub fn bytes(&self) -> usize {
        self.blocks.iter().map(Block::bytes).sum()
    }
}
