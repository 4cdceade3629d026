//! Cuts delimited text into slabs of whole records, and a slab into fields.
//!
//! A quote opens a field only at the field's start, so `5'10"` is plain text and cannot swallow the lines after it.

use super::input::Stream;
use crate::kernel::{PADDING, simd};
use anyhow::{Result, bail, ensure};
use std::borrow::Cow;
use std::io::Read;
use std::ops::Range;

/// The longest record, in bytes: room for a million columns, or a book in one cell.
pub const MAX_RECORD: usize = 64 << 20;
/// Stands between the fields once runs of blanks are squeezed.
const SQUEEZED: u8 = 0x1F;

#[derive(Clone, Copy, Debug)]
pub struct Syntax {
    /// A space stands for any run of spaces and tabs.
    pub delimiter: u8,
    pub newline: u8,
}

impl Syntax {
    /// Where scanning goes on after the quote at `at`, or `None` if it opens a field that never closes.
    fn after_quote(self, text: &[u8], at: usize) -> Option<usize> {
        let before = text[..at].iter().rev().find(|&&byte| byte != b' ' || self.delimiter == b' ');
        let starts_field = |&byte: &u8| {
            byte == self.delimiter
                || byte == self.newline
                || (self.delimiter == b' ' && matches!(byte, b'\t' | SQUEEZED))
        };
        let mut at = at + 1;
        if before.is_none_or(starts_field) {
            loop {
                at += memchr::memchr(b'"', &text[at..])? + 1;
                if text.get(at) != Some(&b'"') {
                    break;
                }
                at += 1;
            }
        }
        Some(at)
    }

    /// The length of the whole records at the start of `text`.
    pub fn whole_records(self, text: &[u8]) -> usize {
        let (mut at, mut whole) = (0, 0);
        loop {
            let quote = memchr::memchr(b'"', &text[at..]).map(|offset| at + offset);
            whole = memchr::memrchr(self.newline, &text[at..quote.unwrap_or(text.len())])
                .map_or(whole, |offset| at + offset + 1);
            match quote.and_then(|quote| self.after_quote(text, quote)) {
                Some(next) => at = next,
                None => return whole,
            }
        }
    }

    /// Replaces each run of blanks between two fields by one byte.
    fn squeeze(self, text: &[u8]) -> Vec<u8> {
        let mut squeezed = Vec::with_capacity(text.len() + PADDING);
        let (mut at, mut pending) = (0, false);
        while let Some(&byte) = text.get(at) {
            let next = if byte == b'"' { self.after_quote(text, at).unwrap_or(text.len()) } else { at + 1 };
            if byte != self.newline && matches!(byte, b' ' | b'\t' | b'\r') {
                pending = squeezed.last().is_some_and(|&last| last != self.newline);
            } else {
                squeezed.extend((std::mem::take(&mut pending) && byte != self.newline).then_some(SQUEEZED));
                squeezed.extend_from_slice(&text[at..next]);
            }
            at = next;
        }
        squeezed
    }
}

/// Whole records and where their fields lie. Its buffers serve one slab after another.
#[derive(Default)]
pub struct Slab {
    pub text: Vec<u8>,
    /// The line of the file on which the text starts, from 1.
    pub first_line: usize,
    /// The byte before the text, then each separator and line end.
    pub bounds: Vec<u32>,
    /// For each record, how many fields come before it; then the number of all.
    starts: Vec<u32>,
    /// For each record, the line of the file on which it starts.
    pub lines: Vec<usize>,
}

impl Slab {
    pub fn split(&mut self, syntax: Syntax) {
        let mut separator = syntax.delimiter;
        if separator == b' ' {
            (self.text, separator) = (syntax.squeeze(&self.text), SQUEEZED);
        }
        self.text.extend([0; PADDING]);
        self.bounds.clear();
        self.starts.clear();
        self.bounds.push(u32::MAX);
        self.starts.push(1);
        let text = &self.text;
        let skip = |at| syntax.after_quote(text, at).unwrap_or(text.len());
        simd().separators(text, [separator, syntax.newline], skip, &mut self.bounds, &mut self.starts);
        self.starts.iter_mut().for_each(|start| *start -= 1);

        let one_line_each = memchr::memchr_iter(syntax.newline, text).count() == self.n_records();
        self.lines.clear();
        let mut line = self.first_line;
        for record in 0..self.n_records() {
            self.lines.push(line);
            let inside = || memchr::memchr_iter(syntax.newline, &self.text[self.span(self.fields(record))]).count();
            line += if one_line_each { 1 } else { 1 + inside() };
        }
    }

    pub fn n_records(&self) -> usize {
        self.starts.len() - 1
    }

    /// The numbers of a record's fields.
    pub fn fields(&self, record: usize) -> Range<usize> {
        self.starts[record] as usize..self.starts[record + 1] as usize
    }

    /// The bytes that some fields take, without the separator after the last.
    pub fn span(&self, fields: Range<usize>) -> Range<usize> {
        self.bounds[fields.start].wrapping_add(1) as usize..self.bounds[fields.end] as usize
    }

    /// A field as it was written, less the carriage return of a line end.
    pub fn raw(&self, field: usize) -> &[u8] {
        let raw = &self.text[self.span(field..field + 1)];
        raw.strip_suffix(b"\r").unwrap_or(raw)
    }

    /// A field without its quotes.
    pub fn content(&self, field: usize) -> Cow<'_, [u8]> {
        let raw = self.raw(field);
        let Some(inner) = raw.trim_ascii().strip_prefix(b"\"").and_then(|inner| inner.strip_suffix(b"\"")) else {
            return raw.into();
        };
        if !inner.contains(&b'"') {
            return inner.into();
        }
        let mut after_quote = false;
        let keep = |byte: &u8| {
            let second = after_quote && *byte == b'"';
            after_quote = *byte == b'"' && !second;
            !second
        };
        inner.iter().copied().filter(keep).collect::<Vec<u8>>().into()
    }

    pub fn is_blank(&self, record: usize) -> bool {
        self.fields(record).all(|field| self.content(field).trim_ascii().is_empty())
    }

    /// `""` alone is how writers keep a row of one missing cell apart from a blank line.
    pub fn is_empty_row(&self, record: usize) -> bool {
        self.is_blank(record) && self.text[self.span(self.fields(record))].trim_ascii() != b"\"\""
    }

    /// The records that hold anything or have all their separators.
    /// Each is checked to have `width` fields or, past those, only empty ones.
    pub fn rows(&self, width: Range<usize>) -> Result<Vec<usize>> {
        let mut rows = Vec::with_capacity(self.n_records());
        for record in 0..self.n_records() {
            let fields = self.fields(record);
            let filled_beyond =
                fields.clone().skip(width.start).any(|field| !self.content(field).trim_ascii().is_empty());
            if fields.len() < width.start || fields.len() > width.end || filled_beyond {
                if self.is_blank(record) {
                    continue;
                }
                let cause = if fields.len() < width.start {
                    "the file may be cut off, or end with a note"
                } else {
                    "a cell may hold an unquoted separator"
                };
                bail!(
                    "line {} has {} where the table has {}; {cause} (--delimiter and --skip-rows override the layout)",
                    self.lines[record],
                    crate::diagnostic::counted(fields.len(), "field"),
                    width.start
                );
            }
            rows.push(record);
        }
        Ok(rows)
    }
}

/// Hands out a stream's records, a slab at a time.
pub struct Slabs {
    stream: Stream,
    pub syntax: Syntax,
    /// Read, but not yet handed out.
    pending: Vec<u8>,
    line: usize,
}

impl Slabs {
    pub fn new(stream: Stream, syntax: Syntax, line: usize) -> Self {
        Self { stream, syntax, pending: Vec::new(), line }
    }

    /// Fills `slab` with about `size` bytes, or returns false at the end of the stream.
    pub fn fill(&mut self, slab: &mut Slab, size: usize) -> Result<bool> {
        let text = &mut slab.text;
        text.clear();
        text.append(&mut self.pending);
        let whole = loop {
            let wanted = size.max(text.len());
            text.reserve(wanted + PADDING + 1);
            let ended = self.stream.by_ref().take(wanted as u64).read_to_end(text)? < wanted;
            if ended && text.last().is_some_and(|&last| last != self.syntax.newline) {
                text.push(self.syntax.newline);
            }
            let whole = self.syntax.whole_records(text);
            if whole > 0 || text.is_empty() {
                break whole;
            }
            ensure!(!ended, "line {} opens a quote that never closes; the file may be cut off", self.line);
            ensure!(
                text.len() <= MAX_RECORD,
                "line {} is longer than the limit of {} MiB; it may open a quote that never closes",
                self.line,
                MAX_RECORD >> 20
            );
        };
        self.pending.extend_from_slice(&text[whole..]);
        text.truncate(whole);
        slab.first_line = self.line;
        self.line += memchr::memchr_iter(self.syntax.newline, text).count();
        Ok(whole > 0)
    }
}
