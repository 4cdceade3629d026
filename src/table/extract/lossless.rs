//! Types columns of text for a typed format, but only where no two different cells become one and no code changes.

use super::request::{Layout, Made, Source};
use super::sink::Sink;
use super::spool::{Chunk, Spool};
use crate::control::Control;
use crate::diagnostic::{Warning, quoted};
use crate::table::missing::Markers;
use crate::table::number::{self, Decimal, DecimalHints};
use crate::table::spelling::is_missing_marker;
use crate::table::untyped::Spellings;
use anyhow::Result;
use foldhash::quality::FixedState;
use polars::prelude::{BooleanChunked, Float64Chunked, Int64Chunked, IntoSeries, Series, StringChunked};
use rayon::prelude::*;
use std::hash::BuildHasher;

/// What the check for merged cells needs for each number, while its hash table grows.
const BYTES_PER_NUMBER: usize = 60;
/// The memory limit over what that check may take.
const HEADROOM: usize = 3;
/// Below this much memory the check would spend its time reading the column again.
const LEAST_ROOM: usize = 8 << 20;

enum Type {
    Unchanged,
    /// Numbers that stay text, with the reason.
    Withheld(String),
    Boolean,
    Integer(Decimal),
    Double(Decimal),
}

/// Writes `spool`, which has the layout's columns, with their types. The table's `nominal` columns stay text.
pub fn write_typed(
    spool: &Spool,
    layout: &Layout,
    nominal: &[usize],
    sink: Sink,
    control: &Control,
) -> Result<Vec<Warning>> {
    let room = control.max_memory.map_or(usize::MAX, |limit| limit as usize / HEADROOM).max(LEAST_ROOM);
    let needed = (BYTES_PER_NUMBER * spool.n_rows).max(1);
    let no_markers = Markers::default();
    let column = |at: usize| {
        let markers = layout.sources[at].column().map_or(&no_markers, |column| layout.missing.of(column));
        TextColumn { spool, at, markers, n_passes: needed.div_ceil(room), control }
    };
    let columns: Vec<TextColumn> = (0..layout.sources.len()).map(column).collect();
    let choose = |column: &TextColumn| {
        control.advance(1);
        match &layout.sources[column.at] {
            Source::Column(own) if nominal.contains(own) => Ok(Type::Unchanged),
            Source::Column(_) => column.choose_type(layout.decimal),
            Source::Made(made) if matches!(**made, Made::DatePart(_)) => Ok(Type::Integer(Decimal::Point)),
            Source::Made(_) => Ok(Type::Double(Decimal::Point)),
        }
    };
    control.begin("typing", columns.len());
    let mut types = Vec::new();
    for at_once in columns.chunks((room / needed).max(1)) {
        types.extend(at_once.par_iter().map(choose).collect::<Result<Vec<Type>>>()?);
    }

    // Without a group it has no rows, and shows the types.
    let batch = |group: Option<usize>| {
        let series = |(column, chosen): (&TextColumn, &Type)| {
            let chunk = group.map(|group| spool.read(column.at, group)).transpose()?.unwrap_or_default();
            Ok(column.convert(&chunk, chosen))
        };
        layout.frame(columns.par_iter().zip(&types).map(series).collect::<Result<_>>()?)
    };
    control.begin("writing", spool.n_groups());
    let batches = (0..spool.n_groups()).map(|group| {
        control.check()?;
        control.advance(1);
        batch(Some(group))
    });
    sink.write(&batch(None)?, batches, layout)?;

    let warning = |(title, chosen): (&String, &Type)| {
        let Type::Withheld(reason) = chosen else { return None };
        Some(Warning::new("kept-as-text", format!("column {} is written as text, since {reason}", quoted(title))))
    };
    Ok(layout.titles.iter().zip(&types).filter_map(warning).collect())
}

struct TextColumn<'a> {
    spool: &'a Spool,
    at: usize,
    markers: &'a Markers,
    /// In how many parts the check for merged cells takes the numbers, to stay within the memory limit.
    n_passes: usize,
    control: &'a Control,
}

impl TextColumn<'_> {
    /// What a cell says, or `None` if it is missing in a typed column.
    fn filled<'c>(&self, cell: &'c str) -> Option<&'c str> {
        let cell = cell.trim_ascii();
        // No usual marker ends in a digit, and nearly every cell does.
        let is_usual_marker = !cell.as_bytes().last()?.is_ascii_digit() && is_missing_marker(cell);
        (!is_usual_marker && !self.markers.has_word(cell)).then_some(cell)
    }

    /// The first filled cell that passes `test`.
    fn find(&self, mut test: impl FnMut(&str) -> bool) -> Result<Option<String>> {
        for group in 0..self.spool.n_groups() {
            self.control.check()?;
            let chunk = self.spool.read(self.at, group)?;
            if let Some(cell) = chunk.cells().filter_map(|cell| self.filled(cell)).find(|cell| test(cell)) {
                return Ok(Some(cell.to_owned()));
            }
        }
        Ok(None)
    }

    fn all(&self, mut test: impl FnMut(&str) -> bool) -> Result<bool> {
        Ok(self.find(|cell| !test(cell))?.is_none())
    }

    fn choose_type(&self, hints: DecimalHints) -> Result<Type> {
        let Some(first) = self.find(|_| true)? else { return Ok(Type::Unchanged) };
        if truth(&first).is_some() {
            let mut spellings: [Option<String>; 2] = [None, None];
            let mut is_as_before =
                |cell: &str, truth: bool| spellings[usize::from(truth)].get_or_insert_with(|| cell.to_owned()) == cell;
            let are_booleans = self.all(|cell| truth(cell).is_some_and(|truth| is_as_before(cell, truth)))?;
            return Ok(if are_booleans { Type::Boolean } else { Type::Unchanged });
        }
        let likely = hints.given.or(hints.usual).unwrap_or(hints.likely);
        if let Some(chosen) = self.as_numbers(likely)? {
            if hints.given.or(hints.usual).is_none()
                && let Some(cell) = self.find(|cell| cell.contains(['.', ',']) && number::is_ambiguous(cell))?
                && self.all(|cell| amount(cell, likely.other()).is_some())?
            {
                let reason = format!("no cell shows the decimal mark of {}; --decimal settles it", quoted(&cell));
                return Ok(Type::Withheld(reason));
            }
            return Ok(chosen);
        }
        let by_other_mark = if hints.given.is_none() { self.as_numbers(likely.other())? } else { None };
        Ok(by_other_mark.unwrap_or(Type::Unchanged))
    }

    /// The column's type, if every cell is an amount with this decimal mark.
    fn as_numbers(&self, decimal: Decimal) -> Result<Option<Type>> {
        let (mut are_whole, mut style) = (true, Style::default());
        let are_amounts = self.all(|cell| {
            let is_plain = style.note(cell, decimal);
            // A plain cell is an amount, so its value matters only while the column may be one of integers.
            if is_plain && !are_whole {
                return true;
            }
            let Some(value) = amount(cell, decimal) else { return false };
            // An integer has no -0.
            are_whole &= value.abs() < number::LONG && (value as i64 as f64).to_bits() == value.to_bits();
            true
        })?;
        if !are_amounts {
            return Ok(None);
        }
        if !style.is_uniform()
            && let Some(cell) = self.find_merged(decimal)?
        {
            return Ok(Some(Type::Withheld(format!("{} and another spelling would become one number", quoted(&cell)))));
        }
        Ok(Some(if are_whole { Type::Integer(decimal) } else { Type::Double(decimal) }))
    }

    /// A cell with the value of an earlier cell that is spelled otherwise.
    fn find_merged(&self, decimal: Decimal) -> Result<Option<String>> {
        let hasher = FixedState::default();
        for pass in 0..self.n_passes {
            let mut spellings = foldhash::HashMap::default();
            let merged = self.find(|cell| {
                let (value, spelling) = (amount(cell, decimal).map_or(0, f64::to_bits), hasher.hash_one(cell));
                hasher.hash_one(value) as usize % self.n_passes == pass
                    && *spellings.entry(value).or_insert(spelling) != spelling
            })?;
            if merged.is_some() {
                return Ok(merged);
            }
        }
        Ok(None)
    }

    fn convert(&self, chunk: &Chunk, chosen: &Type) -> Series {
        let cells = || chunk.cells().map(|cell| self.filled(cell));
        let numbers = |decimal: Decimal| {
            cells().map(move |cell| value(cell?, decimal).filter(|value| !self.markers.numbers.contains(value)))
        };
        match *chosen {
            Type::Unchanged | Type::Withheld(_) => {
                chunk.cells().map(|cell| (!cell.is_empty()).then_some(cell)).collect::<StringChunked>().into_series()
            }
            Type::Boolean => cells().map(|cell| truth(cell?)).collect::<BooleanChunked>().into_series(),
            Type::Integer(mark) => {
                numbers(mark).map(|value| Some(value? as i64)).collect::<Int64Chunked>().into_series()
            }
            Type::Double(mark) => numbers(mark).collect::<Float64Chunked>().into_series(),
        }
    }
}

/// How a column spells its numbers. Most writers have one spelling for each, which saves comparing the cells.
#[derive(Default)]
struct Style {
    /// Some cell is more than a sign, digits and a mark, or has more digits than a double keeps.
    is_irregular: bool,
    fewest_places: Option<usize>,
    /// The most places of a cell that ends in a zero.
    most_padded_places: usize,
}

impl Style {
    /// Says whether `cell` is plain.
    fn note(&mut self, cell: &str, decimal: Decimal) -> bool {
        let digits = cell.strip_prefix('-').unwrap_or(cell).as_bytes();
        let (whole, rest) = digits.split_at(digits.iter().take_while(|byte| byte.is_ascii_digit()).count());
        let fraction = rest.get(1..).unwrap_or_default();
        let ends_plainly = rest.is_empty()
            || (rest[0] == decimal.mark() && !fraction.is_empty() && fraction.iter().all(u8::is_ascii_digit));
        let is_plain = ends_plainly
            && !whole.is_empty()
            && !number::is_padded(whole)
            && whole.len() + fraction.len() <= f64::DIGITS as usize;
        self.is_irregular |= !is_plain;
        self.fewest_places = Some(self.fewest_places.map_or(fraction.len(), |fewest| fewest.min(fraction.len())));
        if fraction.last() == Some(&b'0') {
            self.most_padded_places = self.most_padded_places.max(fraction.len());
        }
        is_plain
    }

    /// Whether zeros only ever pad a cell to the fewest places, as `2.0` does beside `2.25`.
    fn is_uniform(&self) -> bool {
        !self.is_irregular && self.most_padded_places <= self.fewest_places.unwrap_or(0)
    }
}

/// The numbers of a column in memory, if each cell is an amount or missing and no two spellings are one amount.
pub fn numbers_of(column: &Spellings, decimal: Decimal) -> Option<Vec<f64>> {
    let mut seen = foldhash::HashSet::default();
    let mut read = |cell: &String| match is_missing_marker(cell) {
        true => Some(f64::NAN),
        false => amount(cell, decimal).filter(|value| seen.insert(value.to_bits())),
    };
    let values: Vec<f64> = column.distinct.iter().map(&mut read).collect::<Option<_>>()?;
    Some(column.rows.iter().map(|&place| values.get(place as usize).copied().unwrap_or(f64::NAN)).collect())
}

fn truth(cell: &str) -> Option<bool> {
    [false, true].into_iter().find(|&truth| cell.eq_ignore_ascii_case(if truth { "true" } else { "false" }))
}

/// A cell's value, unless it may be a code: padded with zeros, very long, or a telephone number.
fn amount(cell: &str, decimal: Decimal) -> Option<f64> {
    let unsigned = cell.strip_prefix(['-', '+']).unwrap_or(cell);
    let is_dialled = unsigned.bytes().all(|byte| byte.is_ascii_digit() || byte == b' ')
        && (cell.starts_with('+') || cell.contains(' '));
    if number::is_padded(unsigned.as_bytes()) || number::is_long_key(unsigned.as_bytes()) || is_dialled {
        return None;
    }
    value(cell, decimal)
}

fn value(cell: &str, decimal: Decimal) -> Option<f64> {
    let value = if cell.is_ascii() {
        number::read(cell, decimal)?
    } else {
        // No-break spaces group digits. Other look-alikes, such as `²`, are no digits.
        number::read(&cell.replace(char::is_whitespace, " "), decimal)?
    };
    let overflows = value.is_infinite() && cell.bytes().any(|byte| byte.is_ascii_digit());
    // Rounding leaves `-0.0` beside `0.0`, and a double can keep them apart.
    (!overflows).then_some(if value == 0.0 && cell.starts_with('-') { -0.0 } else { value })
}
