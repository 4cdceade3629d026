//! JSON laid out for reading and for `grep`: a field a line, and a record a line.

use crate::result::Selection;
use serde::Serialize;
use serde_json::ser::Formatter;
use serde_json::{Serializer, Value};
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
    let value = serde_json::to_value(value).expect("the type has a JSON form");
    let mut out = Vec::new();
    write_value(&mut out, &value, 0);
    out.push(b'\n');
    String::from_utf8(out).expect("serde_json writes UTF-8")
}

fn write_value(out: &mut Vec<u8>, value: &Value, depth: usize) {
    match value {
        Value::Object(fields) if !fields.is_empty() && (depth == 0 || holds_records(value) || is_long(value)) => {
            write_lines(out, *b"{}", fields, depth, |out, (key, field)| {
                write_inline(out, key);
                out.extend(b": ");
                write_value(out, field, depth + 1);
            });
        }
        Value::Array(items) if holds_records(value) => write_lines(out, *b"[]", items, depth, write_inline),
        _ => write_inline(out, value),
    }
}

/// Whether there is a list of objects or of lists anywhere in `value`.
fn holds_records(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(|item| item.is_object() || item.is_array()),
        Value::Object(fields) => fields.values().any(holds_records),
        _ => false,
    }
}

fn is_long(value: &Value) -> bool {
    let mut line = Vec::new();
    write_inline(&mut line, value);
    line.len() > LONGEST_INLINE_OBJECT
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

fn write_inline(out: &mut Vec<u8>, value: impl Serialize) {
    value.serialize(&mut Serializer::with_formatter(out, Spaced)).expect("writing JSON to memory cannot fail");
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
