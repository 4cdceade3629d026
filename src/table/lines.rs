//! Reads text that has a record on each line: a few lines in turn, and then blocks of them on all cores.

use super::input::{Content, Stream};
use super::records::MAX_RECORD;
use crate::control::Control;
use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use std::io::{BufRead, BufReader, Read};
use std::sync::atomic::{AtomicBool, Ordering};

/// Enough that handing blocks out costs nothing, and few enough bytes to stay near the cache.
const BLOCK_BYTES: u64 = 1 << 18;

pub struct Lines {
    reader: BufReader<Stream>,
    newline: u8,
    /// How many lines have been handed out.
    pub count: usize,
    /// Of all the text, or 0 where it is not known.
    pub length: u64,
}

/// Whole lines.
pub struct Block {
    text: Vec<u8>,
    newline: u8,
    first_line: usize,
}

impl Block {
    pub fn len(&self) -> usize {
        self.text.len()
    }

    /// Passes each line that is not blank to `read`, and adds the line's number to any error.
    pub fn for_each(&self, mut read: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let mut start = 0;
        let ends = memchr::memchr_iter(self.newline, &self.text).chain([self.text.len()]);
        for (number, end) in (self.first_line..).zip(ends) {
            let line = self.text[start..end].trim_ascii();
            if !line.is_empty() {
                read(line).with_context(|| format!("line {number}"))?;
            }
            start = end + 1;
        }
        Ok(())
    }
}

impl Lines {
    pub fn new(content: Content) -> Self {
        let (newline, length) = (content.newline(), content.length.unwrap_or(0));
        Self { reader: BufReader::new(content.stream), newline, count: 0, length }
    }

    /// Adds the rest of the line with this `number` to `text`.
    fn finish_line(&mut self, text: &mut Vec<u8>, number: usize) -> Result<()> {
        let length = self.reader.by_ref().take(MAX_RECORD as u64).read_until(self.newline, text)?;
        ensure!(length < MAX_RECORD, "line {number} is longer than the limit of {} MiB", MAX_RECORD >> 20);
        Ok(())
    }

    /// The next line that is neither blank nor starts with `comment`, as a block of its own.
    pub fn statement(&mut self, comment: &[u8]) -> Result<Option<Block>> {
        let mut text = Vec::new();
        loop {
            self.finish_line(&mut text, self.count + 1)?;
            if text.is_empty() {
                return Ok(None);
            }
            self.count += 1;
            if text.trim_ascii().first().is_some_and(|first| !comment.contains(first)) {
                return Ok(Some(Block { text, newline: self.newline, first_line: self.count }));
            }
            text.clear();
        }
    }

    pub fn block(&mut self) -> Result<Option<Block>> {
        let (mut text, first_line) = (Vec::with_capacity(BLOCK_BYTES as usize + 4096), self.count + 1);
        self.reader.by_ref().take(BLOCK_BYTES).read_to_end(&mut text)?;
        self.count += memchr::memchr_iter(self.newline, &text).count() + 1;
        self.finish_line(&mut text, self.count)?;
        Ok((!text.is_empty()).then_some(Block { text, newline: self.newline, first_line }))
    }

    /// What `parse` makes of each remaining block, in the order of the text. Of several faults, the earliest counts.
    pub fn map<T: Send>(mut self, control: &Control, parse: impl Fn(&Block) -> Result<T> + Sync) -> Result<Vec<T>> {
        control.begin("reading", self.length as usize);
        let has_failed = AtomicBool::new(false);
        let blocks = std::iter::from_fn(|| {
            if has_failed.load(Ordering::Relaxed) {
                return None;
            }
            control.check().and_then(|()| self.block()).transpose()
        });
        let one = |(number, block): (usize, Result<Block>)| {
            let parsed = block.and_then(|block| {
                control.advance(block.len());
                parse(&block)
            });
            has_failed.fetch_or(parsed.is_err(), Ordering::Relaxed);
            (number, parsed)
        };
        let mut parsed: Vec<(usize, Result<T>)> = blocks.enumerate().par_bridge().map(one).collect();
        parsed.sort_unstable_by_key(|(number, _)| *number);
        parsed.into_iter().map(|(_, parsed)| parsed).collect()
    }
}

/// The items of a line, which blanks separate.
pub fn items(line: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    line.split(u8::is_ascii_whitespace).filter(|item| !item.is_empty())
}

/// Some text of a file, for a message.
pub fn shown(text: &[u8]) -> String {
    crate::diagnostic::quoted(&String::from_utf8_lossy(text))
}

pub fn number(text: &[u8]) -> Result<f64> {
    fast_float2::parse(text).ok().with_context(|| format!("{} is not a number", shown(text)))
}

/// The largest index, and the most rows.
pub const MAX_INDEX: u32 = u32::MAX - 1;

pub fn index(text: &[u8]) -> Result<u32> {
    let mut value = 0u64;
    for &byte in text {
        ensure!(byte.is_ascii_digit(), "{} is not an index", shown(text));
        value = value * 10 + u64::from(byte - b'0');
        ensure!(value <= u64::from(MAX_INDEX), "the index {} is over the limit of {MAX_INDEX}", shown(text));
    }
    ensure!(!text.is_empty(), "an index is missing");
    Ok(value as u32)
}
