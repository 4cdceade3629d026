//! Where a command's output goes. A file is checked before the work, and replaced whole or not at all.

use crate::diagnostic::refuse;
use anyhow::{Context, Result};
use atomic_write_file::AtomicWriteFile;
use same_file::Handle;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

pub enum Output {
    Stdout,
    /// A device or a pipe, which must be written to and not replaced.
    Stream(PathBuf),
    File(PathBuf),
}

impl Output {
    pub fn check(path: Option<&Path>, inputs: &[&Path]) -> Result<Self> {
        let Some(path) = path.filter(|path| *path != "-") else { return Ok(Self::Stdout) };
        anyhow::ensure!(!path.is_dir(), "-o: {} is a folder; name a file in it", path.display());
        if path.metadata().is_ok_and(|metadata| !metadata.is_file())
            || path.starts_with("/dev/fd")
            || path == "/dev/stdout"
        {
            return Ok(Self::Stream(path.to_owned()));
        }
        // Through a link, it is the file behind it that is replaced.
        let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let is_same = |input: &Path| {
            let handle = if input == "-" {
                Handle::stdin().ok()
            } else {
                input.is_file().then(|| Handle::from_path(input).ok()).flatten()
            };
            let is_part = real.extension().is_some_and(|extension| extension == "parquet")
                && input.canonicalize().is_ok_and(|folder| {
                    folder.is_dir() && std::path::absolute(&real).is_ok_and(|real| real.starts_with(folder))
                });
            is_part || handle.is_some_and(|input| Handle::from_path(&real).is_ok_and(|output| output == input))
        };
        if inputs.iter().any(|input| is_same(input)) {
            refuse!("output", "-o: {} is also an input, which would be lost; write to another file", path.display());
        }
        AtomicWriteFile::open(&real)
            .and_then(AtomicWriteFile::discard)
            .with_context(|| format!("-o: cannot write {}; check its folder", path.display()))?;
        Ok(Self::File(real))
    }

    /// Where the steps of a run that failed or was interrupted go, so that the last whole result stays.
    pub fn partial(self) -> Self {
        match self {
            Self::File(path) => Self::File(path.with_added_extension("partial")),
            other => other,
        }
    }

    pub fn write_with(&self, write: impl FnOnce(&mut (dyn Write + Send)) -> Result<()>) -> Result<()> {
        // Past a file size limit a write should fail, as on a full disk, and not kill the process.
        #[cfg(unix)]
        signal_hook::flag::register(signal_hook::consts::SIGXFSZ, std::sync::Arc::new(false.into()))?;
        let buffered = |sink: &mut (dyn Write + Send)| {
            let mut sink = BufWriter::with_capacity(1 << 16, Watched { sink, fault: None });
            let outcome = write(&mut sink).and_then(|()| Ok(sink.flush()?));
            sink.into_parts().0.fault.map_or(outcome, |fault| Err(fault).context("cannot write the output"))
        };
        match self {
            Self::Stdout => buffered(&mut std::io::stdout()),
            Self::Stream(path) => buffered(&mut std::fs::File::options().append(true).open(path)?),
            Self::File(path) => {
                let mut file = AtomicWriteFile::open(path)?;
                buffered(&mut file).and_then(|()| Ok(file.commit()?))
            }
        }
        .map_err(|error| match self {
            Self::File(path) => error.context(format!("{} was not written", path.display())),
            _ => error,
        })
    }

    pub fn write(&self, text: &str) -> Result<()> {
        self.write_with(|sink| Ok(sink.write_all(text.as_bytes())?))
    }
}

/// Keeps the first failure of a write, which the libraries above would reword or blame on the input.
struct Watched<'a> {
    sink: &'a mut (dyn Write + Send),
    fault: Option<io::Error>,
}

impl Watched<'_> {
    fn note(&mut self, error: io::Error) -> io::Error {
        let kind = error.kind();
        if kind != io::ErrorKind::Interrupted {
            self.fault.get_or_insert(error);
        }
        kind.into()
    }
}

impl Write for Watched<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.sink.write(bytes).map_err(|error| self.note(error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.sink.flush().map_err(|error| self.note(error))
    }
}
