//! Reads delimited text on all cores: each thread takes the next slab from the stream and packs its cells.

use super::dialect::{self, Dialect, Opened};
use super::input::Text;
use super::number::Decimal;
use super::packed::{Block, PackedText};
use super::records::{Slab, Slabs};
use super::{options::ReadOptions, totals};
use crate::control::Control;
use crate::diagnostic::Warning;
use anyhow::{Result, ensure};
use rayon::prelude::*;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Enough rows that a column's cells fill a few cache lines in each block, in a slab that stays near the cache.
pub fn slab_size(row_bytes: usize) -> usize {
    (96 * row_bytes).clamp(1 << 18, 1 << 21).max(8 * row_bytes).min(1 << 25)
}

/// Runs `work` on up to `most` slabs, and returns the results in the order of the text.
/// Of several faults, the earliest in the text is the one reported.
pub fn map_slabs<S: Default, T: Send>(
    slabs: &mut Slabs,
    size: usize,
    most: usize,
    control: &Control,
    work: impl Fn(&Slab, &mut S) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let syntax = slabs.syntax;
    let (stream, next) = (Mutex::new(slabs), AtomicUsize::new(0));
    let stop_all = || next.store(most, Ordering::Relaxed);
    let one_thread = |_| {
        let (mut slab, mut state, mut results) = (Slab::default(), S::default(), Vec::new());
        loop {
            let mut stream = stream.lock().expect("no thread panics while it reads");
            let claimed = next.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |at| (at < most).then(|| at + 1));
            let Ok(number) = claimed else { return results };
            let filled = control.check().and_then(|()| stream.fill(&mut slab, size));
            if !matches!(filled, Ok(true)) {
                stop_all();
                results.extend(filled.err().map(|error| (number, Err(error))));
                return results;
            }
            drop(stream);
            control.advance(slab.text.len());
            slab.split(syntax);
            let result = work(&slab, &mut state);
            if result.is_err() {
                stop_all();
            }
            results.push((number, result));
        }
    };
    let mut results: Vec<_> = (0..rayon::current_num_threads()).into_par_iter().flat_map_iter(one_thread).collect();
    results.sort_unstable_by_key(|(number, _)| *number);
    results.into_iter().map(|(_, result)| result).collect()
}

pub struct Loaded {
    pub names: Vec<String>,
    pub dialect: Dialect,
    pub warnings: Vec<Warning>,
    pub cells: PackedText,
}

pub fn read(text: Text, options: &ReadOptions, control: &Control) -> Result<Loaded> {
    let Opened { mut dialect, names, width, mut slabs, row_bytes, encoding, mut warnings } =
        dialect::open(text.stream, options)?;
    let reserve = |bytes: usize| {
        control.reserve(bytes as f64, "holding this text", "convert it to Parquet, which is read a column at a time")
    };
    control.begin("reading", text.length.unwrap_or(0) as usize);
    let point = dialect.decimal.unwrap_or(Decimal::Point).mark();
    let (held, read) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let (mut blocks, mut endings): (Vec<Block>, Vec<_>) =
        map_slabs(&mut slabs, slab_size(row_bytes), usize::MAX, control, |slab, scratch| {
            let block = Block::parse(slab, width.clone(), point, scratch)?;
            let held = held.fetch_add(block.bytes(), Ordering::Relaxed) + block.bytes();
            let read = read.fetch_add(slab.text.len(), Ordering::Relaxed) + slab.text.len();
            // The slabs so far say what the whole file will take.
            reserve((held as f64 * (text.length.unwrap_or(0) as f64 / read as f64).max(1.0)) as usize)?;
            Ok((block.n_rows() > 0).then(|| (block, totals::in_last_row(slab))))
        })?
        .into_iter()
        .flatten()
        .unzip();

    if let Some((last, warning)) = blocks.last_mut().zip(endings.pop().flatten()).filter(|_| dialect.header) {
        warnings.push(warning);
        last.drop_last_row();
    }
    let encoding = encoding.unwrap_or_else(|| {
        let guessed = dialect::guess_encoding(blocks.iter().flat_map(Block::words));
        dialect.encoding = guessed.name();
        guessed
    });
    let n_rows = blocks.iter().map(Block::n_rows).sum();
    ensure!(n_rows < u32::MAX as usize, "there are more than the limit of {} rows", u32::MAX);
    Ok(Loaded { names, dialect, warnings, cells: PackedText { blocks, n_rows, point, encoding } })
}
