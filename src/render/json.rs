//! JSON laid out for reading and for `grep`: a field a line, and a record a line.

use crate::result::Selection;
use serde::Serialize;
use serde_json::Serializer;
use serde_json::ser::Formatter;
use std::io::{self, Write};

/// A nested object whose one-line form is longer than this gets a line for each field.
const LONGEST_INLINE_OBJECT: usize = 100;

/// The result, with a final newline.
pub fn json(selection: &Selection) -> String {
    json_of(selection)
}

/// Any value in the layout of [`json`].
///
/// # Panics
///
/// If the type has no JSON form, such as a map with tuples for keys.
pub fn json_of<T: Serialize>(value: &T) -> String {
    // The one-line form is broken into lines, since a tree of a million steps would take a gigabyte.
    let mut line = Vec::new();
    value.serialize(&mut Serializer::with_formatter(&mut line, Spaced)).expect("the type has a JSON form");
    let mut out = Vec::with_capacity(line.len() + line.len() / 8);
    write_value(&mut out, &line, 0);
    out.push(b'\n');
    String::from_utf8(out).expect("serde_json writes UTF-8")
}

/// `value` is JSON on one line.
fn write_value(out: &mut Vec<u8>, value: &[u8], depth: usize) {
    match value {
        [b'{', b'"', ..] if depth == 0 || value.len() > LONGEST_INLINE_OBJECT || holds_records(value) => {
            write_lines(out, *b"{}", members(value), depth, |out, member| {
                let field = field_of(member);
                out.extend(&member[..member.len() - field.len()]);
                write_value(out, field, depth + 1);
            });
        }
        [b'[', ..] if holds_records(value) => write_lines(out, *b"[]", members(value), depth, Vec::extend_from_slice),
        _ => out.extend(value),
    }
}

/// Whether there is a list of objects or of lists anywhere in `value`.
fn holds_records(value: &[u8]) -> bool {
    match value[0] {
        b'[' => members(value).any(|item| matches!(item[0], b'{' | b'[')),
        b'{' => members(value).map(field_of).any(holds_records),
        _ => false,
    }
}

/// The items of a list, or each `"key": value` of an object.
fn members(value: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = &value[1..value.len() - 1];
    std::iter::from_fn(move || {
        let (member, later) = split_at_outer(rest, b',');
        rest = later;
        (!member.is_empty()).then_some(member)
    })
}

fn field_of(member: &[u8]) -> &[u8] {
    split_at_outer(member, b':').1
}

/// The text before the first `mark` that is outside all strings and brackets, and that after the mark and its space.
fn split_at_outer(text: &[u8], mark: u8) -> (&[u8], &[u8]) {
    let (mut at, mut depth, mut in_string) = (0, 0, false);
    while let Some(&byte) = text.get(at) {
        match byte {
            b'"' => in_string = !in_string,
            b'\\' => at += 1,
            _ if in_string => {}
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth -= 1,
            _ if byte == mark && depth == 0 => return (&text[..at], &text[at + 2..]),
            _ => {}
        }
        at += 1;
    }
    (text, &[])
}

fn write_lines<T>(
    out: &mut Vec<u8>,
    [open, close]: [u8; 2],
    items: impl IntoIterator<Item = T>,
    depth: usize,
    write_item: impl Fn(&mut Vec<u8>, T),
) {
    let new_line = |out: &mut Vec<u8>, depth: usize| {
        out.push(b'\n');
        out.resize(out.len() + 2 * depth, b' ');
    };
    out.push(open);
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            out.push(b',');
        }
        new_line(out, depth + 1);
        write_item(out, item);
    }
    new_line(out, depth);
    out.push(close);
}

/// One line, with a space after each comma and colon.
struct Spaced;

impl Formatter for Spaced {
    fn begin_array_value<W: Write + ?Sized>(&mut self, out: &mut W, is_first: bool) -> io::Result<()> {
        if is_first { Ok(()) } else { out.write_all(b", ") }
    }

    fn begin_object_key<W: Write + ?Sized>(&mut self, out: &mut W, is_first: bool) -> io::Result<()> {
        self.begin_array_value(out, is_first)
    }

    fn begin_object_value<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        out.write_all(b": ")
    }
}
