//! Opens a path or standard input, and tells by content what it holds.

use super::deadline::UntilDeadline;
use super::folder::{self, PartitionKey};
use super::number;
use crate::control::Control;
use crate::diagnostic::{Warning, some_of};
use anyhow::{Context, Result, anyhow, bail, ensure};
use std::fs::File;
use std::io::{self, Cursor, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

pub type Stream = Box<dyn Read + Send>;

pub enum Input {
    Text(Text),
    Parquet { parts: Vec<Part>, warnings: Vec<Warning> },
}

pub struct Text {
    pub stream: Stream,
    /// In bytes, where it is known before reading.
    pub length: Option<u64>,
}

/// One Parquet file. A folder may hold more than can be open at once, so it is opened for each read.
pub struct Part {
    pub path: PathBuf,
    pub keys: Vec<PartitionKey>,
    /// Parquet is read from its end, so a stream is first copied. The copy has no name, so it is never left behind.
    copy: Option<Mutex<File>>,
}

impl Part {
    pub fn with_file<T>(&self, read: impl FnOnce(&mut File) -> Result<T>) -> Result<T> {
        match &self.copy {
            Some(copy) => read(&mut copy.lock().unwrap_or_else(PoisonError::into_inner)),
            None => read(&mut File::open(&self.path)?),
        }
    }
}

pub fn describe(path: &Path) -> String {
    if path == "-" { "standard input".to_owned() } else { path.display().to_string() }
}

pub fn open(path: &Path, control: &Control) -> Result<Input> {
    if path.is_dir() {
        return parts_in(path);
    }
    let is_stdin = path == "-";
    ensure!(!is_stdin || !io::stdin().is_terminal(), "it is a terminal; pipe a table in, or name a file");
    let length = if is_stdin {
        None
    } else {
        let metadata = path.metadata().map_err(|error| anyhow!("{error}; check the path"))?;
        metadata.is_file().then_some(metadata.len())
    };
    let owned = path.to_owned();
    let open =
        move || io::Result::<Stream>::Ok(if is_stdin { Box::new(io::stdin()) } else { Box::new(File::open(owned)?) });
    let stream = match control.deadline {
        Some(deadline) if length.is_none() => Box::new(UntilDeadline::new(open, deadline)),
        _ => open()?,
    };
    let content = Content::of(stream, length)?;
    if content.is_parquet() {
        return Ok(Input::Parquet { parts: vec![content.into_part(path)?], warnings: Vec::new() });
    }
    refuse_other_formats(&content.start)?;
    Ok(Input::Text(Text { stream: content.stream, length: content.length }))
}

/// Whether a file holds Parquet, whatever its name.
pub fn is_parquet(file: &Path) -> bool {
    File::open(file).is_ok_and(|file| Content::of(Box::new(file), None).is_ok_and(|content| content.is_parquet()))
}

/// A file or a stream, decompressed.
struct Content {
    start: Vec<u8>,
    stream: Stream,
    length: Option<u64>,
}

impl Content {
    fn of(stream: Stream, length: Option<u64>) -> Result<Self> {
        let (start, stream) = peek(stream)?;
        let (start, stream) = if infer::archive::is_gz(&start) {
            peek(Box::new(flate2::read::MultiGzDecoder::new(stream)))?
        } else if infer::archive::is_zst(&start) {
            peek(Box::new(zstd::Decoder::new(stream)?))?
        } else {
            return Ok(Self { start, stream, length });
        };
        Ok(Self { start, stream, length: None })
    }

    /// Text may start with the same four letters, but goes on as text.
    fn is_parquet(&self) -> bool {
        self.start.starts_with(b"PAR1")
            && !self.start.get(4).is_some_and(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace())
    }

    fn into_part(mut self, path: &Path) -> Result<Part> {
        if self.length.is_some() {
            return Ok(Part { path: path.to_owned(), keys: Vec::new(), copy: None });
        }
        let mut copy = tempfile::tempfile().context("no temporary file to hold the Parquet stream")?;
        io::copy(&mut self.stream, &mut copy)?;
        Ok(Part { path: path.to_owned(), keys: Vec::new(), copy: Some(Mutex::new(copy)) })
    }
}

/// The first bytes of a stream, and the whole stream again.
fn peek(mut stream: Stream) -> Result<(Vec<u8>, Stream)> {
    let mut start = Vec::new();
    stream.by_ref().take(1 << 16).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(stream))))
}

fn refuse_other_formats(start: &[u8]) -> Result<()> {
    let text = start.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(start).trim_ascii_start();
    let opens = |brackets: &[u8], next: &[u8]| {
        text.first().is_some_and(|first| brackets.contains(first))
            && text[1..].trim_ascii_start().first().is_some_and(|second| next.contains(second))
    };
    let declares = |line: &[u8]| line.get(..9).is_some_and(|word| word.eq_ignore_ascii_case(b"@relation"));
    let first_statement =
        text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).find(|line| !line.is_empty() && line[0] != b'%');
    if first_statement.is_some_and(declares) {
        bail!("this is an ARFF file; convert it to CSV or Parquet");
    } else if opens(b"{", b"\"}") || opens(b"[", b"{[]\"") {
        bail!("this is a JSON file; convert it to CSV or Parquet");
    } else if is_libsvm(text) {
        bail!("this is a libsvm file; convert it to CSV or Parquet");
    } else if start.starts_with(b"ARROW1\0") {
        bail!("this is an Arrow or Feather file; convert it to CSV or Parquet");
    }
    // Short signatures also open ordinary headers, such as `BMI`, so only content that is not text is asked about.
    let is_binary = start.iter().take(256).any(|&byte| byte < 8) && encoding_rs::Encoding::for_bom(start).is_none();
    match infer::get(start).filter(|_| is_binary).map(|kind| kind.extension()) {
        Some("xlsx" | "xls" | "ods" | "doc" | "msi") => bail!("this is a spreadsheet workbook; save the sheet as CSV"),
        Some("zip") => bail!("this is a workbook or a zip archive; save the sheet as CSV, or unpack it"),
        Some(extension) => bail!("this is a .{extension} file; give CSV (plain, gzip or zstd) or Parquet"),
        None => Ok(()),
    }
}

/// Whether the first lines are each a label and then `index:value` pairs. Unlike times of day, the indices rise.
fn is_libsvm(text: &[u8]) -> bool {
    /// Enough that a table of times does not pass by chance.
    const SAMPLED_LINES: usize = 20;
    let n_pairs = |line: &str| {
        let mut items = line.split('#').next()?.split_whitespace().filter(|item| !item.starts_with("qid:")).peekable();
        if let Some(label) = items.next_if(|item| !item.contains(':')) {
            label.split(',').try_for_each(|label| label.parse::<f64>().ok().map(drop))?;
        }
        let index = |item: &str| {
            let (index, value) = item.split_once(':')?;
            let is_time = number::is_padded(index.as_bytes()) || number::is_padded(value.as_bytes());
            index.parse::<u64>().ok().filter(|_| !is_time && value.parse::<f64>().is_ok())
        };
        let indices: Vec<u64> = items.map(index).collect::<Option<_>>()?;
        indices.is_sorted().then_some(indices.len())
    };
    // The last line may be cut short.
    let whole_lines = String::from_utf8_lossy(&text[..memchr::memrchr(b'\n', text).unwrap_or(0)]);
    let counts: Option<Vec<usize>> = whole_lines.lines().take(SAMPLED_LINES).map(n_pairs).collect();
    counts.is_some_and(|counts| counts.iter().any(|&count| count > 1))
}

/// Content decides what is a part, since writers name them in many ways.
fn parts_in(folder: &Path) -> Result<Input> {
    let (mut parts, mut skipped) = (Vec::new(), Vec::new());
    for path in folder::files_in(folder)? {
        let open = || Content::of(Box::new(File::open(&path)?), Some(path.metadata()?.len()));
        let content = open().with_context(|| path.display().to_string())?;
        // One that is only named so is a damaged part, which is an error.
        if content.is_parquet() || folder::is_named_parquet(&path) {
            parts.push(Part { keys: folder::keys_above(&path, folder), ..content.into_part(&path)? });
        } else {
            skipped.push(path.strip_prefix(folder)?.display().to_string());
        }
    }
    ensure!(!parts.is_empty(), "this folder holds no Parquet files; name a file instead");
    let mut warnings = Vec::new();
    if !skipped.is_empty() {
        let message = format!("only the folder's Parquet files are read, and not {}", some_of(&skipped));
        warnings.push(Warning::new("skipped-file", message));
    }
    Ok(Input::Parquet { parts, warnings })
}
