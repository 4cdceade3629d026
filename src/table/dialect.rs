//! Settles from the start of delimited text how it is written, and where its rows begin.

use super::header::{self, Header, Line, SAMPLED_FIELDS};
use super::input::Stream;
use super::number::{self, Decimal, DecimalHints};
use super::options::ReadOptions;
use super::records::{MAX_RECORD, Slab, Slabs, Syntax};
use crate::diagnostic::{Warning, quoted, refuse};
use anyhow::{Result, bail, ensure};
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use indexmap::IndexMap;
use serde::Serialize;
use std::io::{Cursor, Read};
use std::ops::Range;

pub const MAX_COLUMNS: usize = 5_000_000;
/// Enough to pass a long preamble, and few enough to type cell by cell.
const SAMPLED_RECORDS: usize = 100;
const DELIMITERS: [u8; 4] = *b",;\t|";

#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
pub struct Dialect {
    /// A space stands for any run of spaces and tabs.
    pub delimiter: char,
    /// `None` where no cell near the top shows it.
    pub decimal: Option<Decimal>,
    pub encoding: &'static str,
    pub header: bool,
    /// Titles, comments and empty lines above the table.
    pub skipped_lines: usize,
}

/// What the options and the `dialect` of a text say about the decimal mark.
pub fn decimal_hints(dialect: Option<&Dialect>, options: &ReadOptions) -> DecimalHints {
    let (usual, likely) = (dialect.and_then(|dialect| dialect.decimal), dialect.map(Dialect::likely_decimal));
    DecimalHints { given: options.decimal, usual, likely: likely.unwrap_or(Decimal::Point) }
}

impl Dialect {
    /// The decimal mark of the cells that are read as plain numbers at once.
    pub(super) fn point(&self) -> u8 {
        self.decimal.unwrap_or(Decimal::Point).mark()
    }

    /// Semicolons are what spreadsheets use where the comma is taken for decimals.
    pub fn likely_decimal(&self) -> Decimal {
        self.decimal.unwrap_or(if self.delimiter == ';' { Decimal::Comma } else { Decimal::Point })
    }
}

/// Delimited text, positioned at its first row.
pub struct Opened {
    pub dialect: Dialect,
    /// Empty where a column has none.
    pub names: Vec<String>,
    /// How many fields a row may have; those past the first bound are empty.
    pub width: Range<usize>,
    pub slabs: Slabs,
    pub row_bytes: usize,
    /// That of the slabs' text, where the start of the file settles it.
    pub encoding: Option<&'static Encoding>,
    pub may_have_totals: bool,
    pub warnings: Vec<Warning>,
}

/// The encoding of some words from one file. The usual ones all keep separators and digits as ASCII.
pub fn guess_encoding<'a>(words: impl Iterator<Item = &'a [u8]>) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    let mut words = words.filter(|word| !word.is_ascii()).peekable();
    if words.peek().is_none() {
        return UTF_8;
    }
    for word in words.take(100_000) {
        detector.feed(word, false);
        detector.feed(b" ", false);
    }
    detector.guess(None, Utf8Detection::Allow)
}

pub fn open(mut stream: Stream, options: &ReadOptions) -> Result<Opened> {
    let named = options.encoding.as_ref().and_then(|label| Encoding::for_label_no_replacement(label.as_bytes()));
    if named.is_none() && options.encoding.is_some() {
        refuse!("encoding", "--encoding: unknown name; try utf-8, utf-16le or windows-1252");
    }
    let mut mark = Vec::new();
    stream.by_ref().take(3).read_to_end(&mut mark)?;
    let known_encoding = Encoding::for_bom(&mark).map(|(encoding, _)| encoding).or(named);
    stream = Box::new(Cursor::new(mark).chain(stream));
    if known_encoding.is_some() {
        stream =
            Box::new(encoding_rs_io::DecodeReaderBytesBuilder::new().encoding(named).bom_override(true).build(stream));
    }
    let (mut head, newline) = read_head(&mut stream, options.skip_rows.unwrap_or(0))?;

    let mut skipped = options.skip_rows.unwrap_or(0);
    let mut start = after_lines(&head, newline, skipped);
    let mut delimiter = options.delimiter.map(|delimiter| delimiter as u8);
    if let [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', declared, b'\r' | b'\n', ..] = head[start..] {
        (delimiter, skipped) = (delimiter.or(Some(declared)), skipped + 1);
        start = after_lines(&head, newline, skipped);
    }
    let text = &head[start..];
    ensure!(!text.trim_ascii().is_empty(), "there are no rows; check the step that wrote the file");
    let syntax = Syntax { delimiter: delimiter.unwrap_or_else(|| find_delimiter(text, newline)), newline };
    let slab = sample(text, syntax, skipped + 1);
    let records = (0..slab.n_records()).filter(|&record| !slab.is_blank(record));
    let lines: Vec<Line> = records.take(SAMPLED_RECORDS).map(|record| line_of(&slab, record)).collect();
    let Some(widest) = lines.iter().map(|line| line.width).max() else {
        bail!("line {} holds no complete row; a quote may never close, or the file be cut off", skipped + 1)
    };
    ensure!(widest <= MAX_COLUMNS, "there are more than the limit of {MAX_COLUMNS} columns");

    let Header { names, first_row, width, top, mut warnings, .. } = header::find(&slab, &lines, options)?;
    let cells = || lines[first_row..].iter().flat_map(|line| &line.cells).map(String::as_str);
    let decimal = options.decimal.or_else(|| Decimal::shown_by(cells()));
    if let Some(cell) = cells()
        .find(|cell| decimal.is_none() && syntax.delimiter == b';' && cell.contains('.') && number::is_ambiguous(cell))
    {
        let message = format!(
            "the point in {} is read as a decimal mark, and no cell shows whether it is one; --decimal settles it",
            quoted(cell)
        );
        warnings.push(Warning::new("ambiguous-decimal", message));
    }
    // The rows start right below the header, since the first ones may be empty.
    let has_header = first_row > top;
    let first_record = if has_header { lines[first_row - 1].record + 1 } else { lines[top].record };
    let below_sample = || skipped + 1 + memchr::memchr_iter(newline, &slab.text).count();
    let line = slab.lines.get(first_record).copied().unwrap_or_else(below_sample);
    // The head may end inside a character, which is no sign of another encoding.
    let is_legacy =
        known_encoding.is_none() && std::str::from_utf8(&head).is_err_and(|error| error.error_len().is_some());
    let guessed = is_legacy.then(|| guess_encoding(head.split(|&byte| byte == syntax.delimiter || byte == newline)));
    let decode = |name: &Vec<u8>| guessed.unwrap_or(UTF_8).decode_without_bom_handling(name).0.trim().to_owned();
    let names = names.iter().map(decode).collect();
    let dialect = Dialect {
        delimiter: char::from(syntax.delimiter),
        decimal,
        encoding: known_encoding.or(guessed).unwrap_or(UTF_8).name(),
        header: has_header,
        skipped_lines: slab.lines[lines[top].record] - 1,
    };
    let row_bytes = slab.span(slab.fields(lines[lines.len() - 1].record)).len() + 1;
    head.drain(..after_lines(&head, newline, line - 1));
    let slabs = Slabs::new(Box::new(Cursor::new(head).chain(stream)), syntax, line);
    let encoding = known_encoding.map(|_| UTF_8).or(guessed);
    Ok(Opened {
        dialect,
        names,
        width,
        slabs,
        row_bytes,
        encoding,
        may_have_totals: has_header && !options.keep_totals,
        warnings,
    })
}

/// Enough of the stream to judge it by, ending with a line end if it is all of it; and its line end.
fn read_head(stream: &mut Stream, skip_rows: usize) -> Result<(Vec<u8>, u8)> {
    let mut head = Vec::new();
    loop {
        let wanted = head.len().max(1 << 16);
        let ended = stream.by_ref().take(wanted as u64).read_to_end(&mut head)? < wanted;
        let zeros = head.iter().take(1000).filter(|&&byte| byte == 0).count();
        ensure!(
            zeros * 4 <= head.len().min(1000),
            "this is not text; if it is UTF-16 without a byte-order mark, give --encoding utf-16le"
        );
        let newline = if memchr::memchr(b'\n', &head).is_none() && head.contains(&b'\r') { b'\r' } else { b'\n' };
        let n_lines = memchr::memchr_iter(newline, &head).count().saturating_sub(skip_rows);
        let mostly_closed = || 2 * Syntax { delimiter: b',', newline }.whole_records(&head) > head.len();
        if ended || (n_lines >= 4 && mostly_closed()) || (n_lines > 0 && head.len() > MAX_RECORD) {
            head.extend((ended && head.last() != Some(&newline)).then_some(newline));
            return Ok((head, newline));
        }
        ensure!(
            head.len() <= MAX_RECORD,
            "no row ends within the first {} MiB, which is the limit for one",
            MAX_RECORD >> 20
        );
    }
}

fn after_lines(text: &[u8], newline: u8, n_lines: usize) -> usize {
    n_lines
        .checked_sub(1)
        .map_or(0, |last| memchr::memchr_iter(newline, text).nth(last).map_or(text.len(), |end| end + 1))
}

fn sample(text: &[u8], syntax: Syntax, first_line: usize) -> Slab {
    let mut slab = Slab::default();
    (slab.text, slab.first_line) = (text[..syntax.whole_records(text)].to_vec(), first_line);
    slab.split(syntax);
    slab
}

fn line_of(slab: &Slab, record: usize) -> Line {
    let fields = slab.fields(record);
    let half = SAMPLED_FIELDS / 2;
    let sampled = fields.clone().take(half).chain(fields.clone().skip(half.max(fields.len().saturating_sub(half))));
    let cells = sampled
        .map(|field| super::spelling::tidy(&String::from_utf8_lossy(&slab.content(field))).into_owned())
        .collect();
    Line { record, width: fields.len(), cells }
}

/// The share of the records that `syntax` splits into the usual number of fields, and that number.
struct Evenness {
    share: f64,
    width: Option<usize>,
}

fn evenness(text: &[u8], syntax: Syntax) -> Evenness {
    let slab = sample(text, syntax, 1);
    let is_row = |&record: &usize| !slab.is_blank(record) && !slab.raw(slab.fields(record).start).starts_with(b"#");
    let widths: Vec<usize> = (0..slab.n_records()).filter(is_row).map(|record| slab.fields(record).len()).collect();
    let width = header::commonest(widths.iter().copied().filter(|&width| width > 1));
    let n_usual = widths.iter().filter(|&&other| Some(other) == width).count();
    Evenness { share: n_usual as f64 / widths.len().max(1) as f64, width }
}

/// A delimiter that alone splits the rows evenly is taken at once; the library weighs the harder cases.
fn find_delimiter(text: &[u8], newline: u8) -> u8 {
    let text = &text[..after_lines(text, newline, 2 * SAMPLED_RECORDS)];
    let split_by = |delimiter: u8| evenness(text, Syntax { delimiter, newline });
    let present: Vec<u8> =
        DELIMITERS.into_iter().filter(|&delimiter| memchr::memchr(delimiter, text).is_some()).collect();
    if present == b"," && !text.contains(&b' ') {
        return b',';
    }
    let shares: IndexMap<u8, f64> = present.into_iter().map(|mark| (mark, split_by(mark).share)).collect();
    let best = shares.values().copied().fold(0.0, f64::max);
    let blanks = split_by(b' ');
    // Tabs mixed into runs of spaces split evenly too, but leave numbers side by side in one cell.
    let only_tabs = shares.iter().all(|(&delimiter, &share)| delimiter == b'\t' || share < 0.5);
    if only_tabs && blanks.share >= 0.75 && blanks.share > best && blanks.width > split_by(b'\t').width {
        return b' ';
    }
    let mut leaders: Vec<u8> = shares.keys().copied().filter(|mark| shares[mark] == best && best > 0.0).collect();
    // Decimal commas split rows without a header evenly too.
    let in_number =
        |at: usize| at > 0 && text[at - 1].is_ascii_digit() && text.get(at + 1).is_some_and(u8::is_ascii_digit);
    if leaders.len() > 1 && memchr::memchr_iter(b',', text).all(in_number) {
        leaders.retain(|&delimiter| delimiter != b',');
    }
    let sniffed = || csv_nose::Sniffer::new().sniff_bytes(text).ok().map(|found| found.dialect.delimiter);
    match leaders.as_slice() {
        [] => b',',
        [only] => *only,
        [.., last] => sniffed().filter(|found| leaders.contains(found)).unwrap_or(*last),
    }
}
