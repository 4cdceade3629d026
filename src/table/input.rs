//! Opens a path or standard input, and takes off any compression.

use super::deadline::UntilDeadline;
use super::folder::{self, PartitionKey};
use super::format;
use super::options::ReadOptions;
use crate::control::Control;
use crate::diagnostic::{Warning, some_of};
use anyhow::{Context, Result, anyhow, ensure};
use std::fs::File;
use std::io::{self, Cursor, IsTerminal, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

pub type Stream = Box<dyn Read + Send>;

pub enum Input {
    File(Content),
    Folder { parts: Vec<Part>, warnings: Vec<Warning> },
}

/// Delimited text: a file's own, or what another format was turned into, so that one set of rules reads them all.
pub struct Text {
    pub stream: Stream,
    /// In bytes, where it is known before reading.
    pub length: Option<u64>,
    /// What is known of its layout.
    pub options: ReadOptions,
    /// The columns that the file declares to hold labels.
    pub nominal: Vec<usize>,
}

impl Text {
    pub fn in_memory(bytes: Vec<u8>, options: ReadOptions) -> Self {
        Self { length: Some(bytes.len() as u64), stream: Box::new(Cursor::new(bytes)), options, nominal: Vec::new() }
    }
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
    Ok(Input::File(Content::of(stream, length)?))
}

/// Whether a file holds Parquet, whatever its name.
pub fn is_parquet(file: &Path) -> bool {
    File::open(file).is_ok_and(|file| Content::of(Box::new(file), None).is_ok_and(|content| content.is_parquet()))
}

/// A file or a stream, decompressed.
pub struct Content {
    pub start: Vec<u8>,
    /// All of it, from the start.
    pub stream: Stream,
    /// Known only for a file that is not compressed.
    pub length: Option<u64>,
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

    fn is_parquet(&self) -> bool {
        format::is_parquet(&self.start)
    }

    pub fn into_part(self, path: &Path) -> Result<Part> {
        let copy = if self.length.is_some() { None } else { Some(Mutex::new(self.into_file(path, u64::MAX)?)) };
        Ok(Part { path: path.to_owned(), keys: Vec::new(), copy })
    }

    /// For a format that is read from its end: the file at `path`, or a copy of the first `most` bytes of a stream.
    pub fn into_file(self, path: &Path, most: u64) -> Result<File> {
        if self.length.is_some() {
            return Ok(File::open(path)?);
        }
        let mut copy = tempfile::tempfile().context("no temporary file to hold the stream")?;
        io::copy(&mut self.stream.take(most), &mut copy)?;
        copy.rewind()?;
        Ok(copy)
    }

    /// Text with no byte-order mark, in an encoding that keeps digits and separators as ASCII.
    pub fn without_mark(self) -> Result<Self> {
        if encoding_rs::Encoding::for_bom(&self.start).is_none() {
            return Ok(self);
        }
        let decoded = encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(self.stream);
        let (start, stream) = peek(Box::new(decoded))?;
        Ok(Self { start, stream, length: self.length })
    }

    /// The byte that ends the lines of text.
    pub fn newline(&self) -> u8 {
        if !self.start.contains(&b'\n') && self.start.contains(&b'\r') { b'\r' } else { b'\n' }
    }
}

/// The first bytes of a stream, and the whole stream again.
fn peek(mut stream: Stream) -> Result<(Vec<u8>, Stream)> {
    let mut start = Vec::new();
    stream.by_ref().take(1 << 16).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(stream))))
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
    Ok(Input::Folder { parts, warnings })
}
