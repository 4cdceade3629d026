//! Reads a pipe on a thread of its own, so that a writer that stalls cannot hold a run past its time limit.

use std::io::{self, Cursor, Read};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::Instant;

/// What a pipe holds on Linux.
const CHUNK: usize = 1 << 16;
/// Enough that the writer goes on while a slab is split.
const CHUNKS_AHEAD: usize = 16;

pub struct UntilDeadline {
    chunks: Receiver<io::Result<Vec<u8>>>,
    current: Cursor<Vec<u8>>,
    deadline: Instant,
}

impl UntilDeadline {
    /// `open` runs on the thread too, since opening a named pipe waits for its writer.
    pub fn new<R: Read>(open: impl FnOnce() -> io::Result<R> + Send + 'static, deadline: Instant) -> Self {
        let (sender, chunks) = sync_channel(CHUNKS_AHEAD);
        std::thread::spawn(move || {
            let forward = || {
                let mut pipe = open()?;
                loop {
                    let mut chunk = Vec::with_capacity(CHUNK);
                    if pipe.by_ref().take(CHUNK as u64).read_to_end(&mut chunk)? == 0 || sender.send(Ok(chunk)).is_err()
                    {
                        return Ok(());
                    }
                }
            };
            forward().or_else(|error| sender.send(Err(error)))
        });
        Self { chunks, current: Cursor::default(), deadline }
    }
}

impl Read for UntilDeadline {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.current.position() as usize == self.current.get_ref().len() {
            match self.chunks.recv_timeout(self.deadline.saturating_duration_since(Instant::now())) {
                Ok(chunk) => self.current = Cursor::new(chunk?),
                Err(RecvTimeoutError::Disconnected) => return Ok(0),
                Err(RecvTimeoutError::Timeout) => return Err(io::ErrorKind::TimedOut.into()),
            }
        }
        self.current.read(buffer)
    }
}
