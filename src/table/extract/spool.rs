//! Holds columns of text in a temporary file, in groups of rows, so that each column can be read alone.

use anyhow::{Context, Result};
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

/// Ends each cell. UTF-8 never has this byte.
const END: u8 = 0xFF;
/// What polars needs for a cell beside its text, at most.
const BYTES_PER_CELL: usize = 16;
/// The length of polars' own row groups.
const GROUP_ROWS: usize = 512 * 512;
const NO_ROOM: &str = "cannot hold the cells in a temporary file; TMPDIR names its folder";

/// Consecutive cells of one column.
#[derive(Clone, Default)]
pub struct Chunk(Vec<u8>);

impl Chunk {
    /// `cell` is UTF-8.
    pub fn push(&mut self, cell: &[u8]) {
        self.0.extend_from_slice(cell);
        self.0.push(END);
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> {
        // Each piece is the valid text up to an `END`, which is the invalid part.
        self.0.utf8_chunks().map(|piece| piece.valid())
    }
}

pub struct Spool {
    file: Mutex<File>,
    length: u64,
    /// Where the file has each column of each group.
    groups: Vec<Vec<Range<u64>>>,
    /// For each column, the rows that are not written yet.
    pending: Vec<Chunk>,
    /// What those would take as a frame, and how much of that ends a group.
    pending_bytes: usize,
    group_bytes: usize,
    n_pending: usize,
    pub n_rows: usize,
}

impl Spool {
    pub fn new(n_columns: usize, group_bytes: usize) -> Result<Self> {
        let (file, pending) = (Mutex::new(tempfile::tempfile().context(NO_ROOM)?), vec![Chunk::default(); n_columns]);
        Ok(Self {
            file,
            length: 0,
            groups: Vec::new(),
            pending,
            pending_bytes: 0,
            group_bytes,
            n_pending: 0,
            n_rows: 0,
        })
    }

    /// Adds `n_rows` rows, as a chunk for each column.
    pub fn push(&mut self, columns: &[Chunk], n_rows: usize) -> Result<()> {
        for (pending, Chunk(bytes)) in self.pending.iter_mut().zip(columns) {
            pending.0.extend_from_slice(bytes);
            self.pending_bytes += bytes.len() + BYTES_PER_CELL * n_rows;
        }
        self.n_rows += n_rows;
        self.n_pending += n_rows;
        if self.pending_bytes >= self.group_bytes || self.n_pending >= GROUP_ROWS { self.end_group() } else { Ok(()) }
    }

    /// Makes the rows so far a group, and so readable.
    pub fn end_group(&mut self) -> Result<()> {
        if self.n_pending == 0 {
            return Ok(());
        }
        (self.n_pending, self.pending_bytes) = (0, 0);
        let mut places = Vec::new();
        for Chunk(bytes) in &mut self.pending {
            self.file.get_mut().unwrap_or_else(PoisonError::into_inner).write_all(bytes).context(NO_ROOM)?;
            places.push(self.length..self.length + bytes.len() as u64);
            self.length += bytes.len() as u64;
            bytes.clear();
        }
        self.groups.push(places);
        Ok(())
    }

    pub fn n_groups(&self) -> usize {
        self.groups.len()
    }

    pub fn read(&self, column: usize, group: usize) -> Result<Chunk> {
        let place = &self.groups[group][column];
        let mut bytes = vec![0; (place.end - place.start) as usize];
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(place.start))?;
        file.read_exact(&mut bytes)?;
        Ok(Chunk(bytes))
    }
}
