//! What an `@attribute` line declares, and whether a cell keeps to it.

use super::scanner::{Scanner, Word};
use crate::diagnostic::quoted;
use crate::table::dialect::guess_encoding;
use crate::table::lines::{self, shown};
use crate::table::spelling::truth_value;
use anyhow::{Context, Result, bail};
use chrono::format::{Parsed, StrftimeItems};
use indexmap::IndexSet;
use std::borrow::Cow;

pub enum Type {
    Numeric,
    Nominal(IndexSet<Vec<u8>, foldhash::fast::RandomState>),
    String,
    /// With its pattern as chrono writes it.
    Date(String),
}

pub struct Attribute {
    pub name: Vec<u8>,
    pub kind: Type,
}

pub enum Value<'a> {
    Missing,
    Number(f64),
    /// A place among the declared labels.
    Label(usize),
    Text(Cow<'a, [u8]>),
}

/// ARFF names no encoding.
pub fn decoded(text: &[u8]) -> String {
    guess_encoding([text].into_iter()).decode_without_bom_handling(text).0.into_owned()
}

impl Attribute {
    /// `line` is what follows `@attribute`.
    pub fn parse(line: &mut Scanner) -> Result<Self> {
        let name = line.word()?.text.into_owned();
        if line.skip(b'{') {
            let mut labels = IndexSet::default();
            while !line.skip(b'}') {
                let label = line.word()?;
                if label.text.is_empty() && !label.is_quoted && line.peek() != Some(b',') {
                    bail!("the labels of {} do not end in `}}`", shown(&name));
                }
                labels.insert(label.text.into_owned());
                line.skip(b',');
            }
            return Ok(Self { name, kind: Type::Nominal(labels) });
        }
        let declared = line.word()?.text.to_ascii_lowercase();
        // KEEL writes a range after the type, as in `real[0,1]`.
        let kind = match declared.split(|&byte| byte == b'[').next().unwrap_or_default() {
            b"numeric" | b"real" | b"integer" => Type::Numeric,
            b"string" => Type::String,
            b"date" => Type::Date(date_pattern(&decoded(&line.word()?.text))?),
            _ => bail!("{} has the type {}; give numeric, string, date or {{labels}}", shown(&name), shown(&declared)),
        };
        Ok(Self { name, kind })
    }

    /// Whether its labels are 0 and 1, which serve as well as numbers and can then stay sparse.
    pub fn is_flag(&self) -> bool {
        matches!(&self.kind, Type::Nominal(labels) if labels.iter().eq([b"0", b"1"]))
    }

    /// Whether its cells are labels, whatever else they look like.
    pub fn holds_labels(&self) -> bool {
        let Type::Nominal(labels) = &self.kind else { return matches!(self.kind, Type::String) };
        let truths: Vec<Option<bool>> = labels.iter().take(3).map(|label| truth_value(&decoded(label))).collect();
        !self.is_flag() && !matches!(truths[..], [Some(one), Some(other)] if one != other)
    }

    pub fn read<'a>(&self, word: Word<'a>) -> Result<Value<'a>> {
        let value = match &self.kind {
            _ if word.is_missing() => Ok(Value::Missing),
            Type::Numeric => lines::number(&word.text).map(Value::Number),
            Type::Nominal(labels) => {
                let place = labels.get_index_of(&*word.text).map(Value::Label);
                place.with_context(|| format!("{} is not among its declared labels", shown(&word.text)))
            }
            Type::String => Ok(Value::Text(word.text)),
            Type::Date(pattern) => {
                let moment =
                    iso_moment(&decoded(&word.text), pattern).map(|text| Value::Text(text.into_bytes().into()));
                moment.with_context(|| format!("{} does not fit its declared date format", shown(&word.text)))
            }
        };
        value.with_context(|| format!("column {}", shown(&self.name)))
    }
}

/// Translates a pattern of Java's `SimpleDateFormat`.
fn date_pattern(java: &str) -> Result<String> {
    let java = if java.is_empty() { "yyyy-MM-dd'T'HH:mm:ss" } else { java };
    let (symbols, mut pattern, mut is_literal) = (java.chars().collect::<Vec<_>>(), String::new(), false);
    for run in symbols.chunk_by(|a, b| a == b && a.is_ascii_alphabetic()) {
        let field = match (run[0], run.len()) {
            ('\'', _) => {
                is_literal = !is_literal;
                ""
            }
            ('%', _) => "%%",
            (symbol, _) if is_literal || !symbol.is_ascii_alphabetic() => &String::from_iter(run),
            ('y', 2) => "%y",
            ('y' | 'Y', _) => "%Y",
            ('M', 1 | 2) => "%m",
            ('M', _) => "%B",
            ('d', _) => "%d",
            ('E', _) => "%A",
            ('H', _) => "%H",
            ('h', _) => "%I",
            ('a', _) => "%p",
            ('m', _) => "%M",
            ('s', _) => "%S",
            ('S', _) => "%3f",
            ('Z' | 'X', _) => "%#z",
            ('z', _) => "%Z",
            (symbol, _) => bail!("the date format {} has `{symbol}`, which fsel does not read", quoted(java)),
        };
        pattern.push_str(field);
    }
    Ok(pattern)
}

fn iso_moment(cell: &str, pattern: &str) -> Option<String> {
    let mut parsed = Parsed::new();
    chrono::format::parse(&mut parsed, cell, StrftimeItems::new(pattern)).ok()?;
    // A pattern may leave these out. Setting one that it has is refused, which does no harm.
    let _ = (parsed.set_month(1), parsed.set_day(1), parsed.set_minute(0));
    if parsed.hour_mod_12().is_none() {
        return Some(parsed.to_naive_date().ok()?.to_string());
    }
    let _ = parsed.set_ampm(false);
    let offset = chrono::TimeDelta::seconds(parsed.offset().unwrap_or(0).into());
    Some(parsed.to_naive_date().ok()?.and_time(parsed.to_naive_time().ok()?).checked_sub_signed(offset)?.to_string())
}
