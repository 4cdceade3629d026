//! Reads all of delimited text into packed cells.

use super::dialect::{self, Dialect};
use super::input::Text;
use super::packed::{Block, PackedText};
use super::records::Slab;
use super::{rows, totals};
use crate::control::Control;
use crate::diagnostic::Warning;
use anyhow::{Result, ensure};
use std::sync::atomic::{AtomicUsize, Ordering};

pub struct Loaded {
    pub names: Vec<String>,
    pub dialect: Dialect,
    pub warnings: Vec<Warning>,
    pub cells: PackedText,
}

pub fn read(text: Text, control: &Control) -> Result<Loaded> {
    let length = text.length.unwrap_or(0) as usize;
    let mut text = dialect::open(text.stream, &text.options)?;
    control.begin("reading", length);
    let (n_columns, point) = (text.names.len(), text.dialect.point());
    let (held, read) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let pack = |slab: &Slab, records: &[usize], scratch: &mut _| {
        let block = Block::parse(slab, records, n_columns, point, scratch);
        let held = held.fetch_add(block.bytes(), Ordering::Relaxed) + block.bytes();
        let read = read.fetch_add(slab.text.len(), Ordering::Relaxed) + slab.text.len();
        // The slabs so far say what the whole file will take.
        let needed = held as f64 * (length as f64 / read as f64).max(1.0);
        control.reserve(needed, "holding this text", "convert it to Parquet, which is read a column at a time")?;
        Ok(block)
    };
    let mut blocks = Vec::new();
    let ending = rows::for_each_run(&mut text, usize::MAX, control, pack, |block| {
        blocks.push(block);
        Ok(())
    })?;
    let dialect::Opened { mut dialect, names, encoding, mut warnings, .. } = text;
    let sums = || {
        let mut sums = Vec::new();
        blocks.iter().for_each(|block| totals::add(&mut sums, &block.sums(dialect.likely_decimal())));
        Ok(sums)
    };
    let last_rows = ending.settle(sums, &mut warnings)?;
    blocks.extend(last_rows);
    let encoding = encoding.unwrap_or_else(|| {
        let guessed = dialect::guess_encoding(blocks.iter().flat_map(Block::words));
        dialect.encoding = guessed.name();
        guessed
    });
    let n_rows = blocks.iter().map(Block::n_rows).sum();
    ensure!(n_rows < u32::MAX as usize, "there are more than the limit of {} rows", u32::MAX);
    Ok(Loaded { names, dialect, warnings, cells: PackedText { blocks, n_rows, point, encoding } })
}
