//! Where a command's output goes. A file is checked before the work, and replaced whole or not at all.

use crate::diagnostic::refuse;
use crate::table::{folder, is_parquet};
use anyhow::{Context, Result, bail};
use atomic_write_file::AtomicWriteFile;
use same_file::Handle;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

pub enum Output {
    Stdout,
    Stderr,
    /// A device or a pipe, which must be written to and not replaced.
    Stream(PathBuf),
    File(PathBuf),
}

impl Output {
    pub fn check(path: Option<&Path>, inputs: &[&Path]) -> Result<Self> {
        let Some(path) = path.filter(|path| *path != "-") else { return Ok(Self::Stdout) };
        anyhow::ensure!(!path.is_dir(), "-o: {} is a folder; name a file in it", path.display());
        let real = follow_links(path)?;
        match descriptor(&real) {
            Some("1") => return Ok(Self::Stdout),
            Some("2") => return Ok(Self::Stderr),
            Some(_) => return Ok(Self::Stream(real)),
            None if real.metadata().is_ok_and(|metadata| !metadata.is_file()) => return Ok(Self::Stream(real)),
            None => {}
        }
        if inputs.iter().any(|input| would_change(input, &real)) {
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
            Self::Stderr => buffered(&mut std::io::stderr()),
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

/// Through a link, it is the file behind it that is written, whether or not that exists yet.
fn follow_links(path: &Path) -> Result<PathBuf> {
    let mut real = path.to_owned();
    for _ in 0..MOST_LINKS {
        match real.read_link() {
            Ok(next) if descriptor(&real).is_none() => real = real.with_file_name(next),
            _ => return Ok(real),
        }
    }
    bail!("-o: {} is a loop of links; name a file", path.display())
}

/// The number of the open file that `path` stands for, as `/dev/fd/2` does. Others may be writing to that file.
fn descriptor(path: &Path) -> Option<&str> {
    let is_open_file = path.parent()?.canonicalize().ok()? == Path::new("/dev/fd").canonicalize().ok()?;
    path.file_name()?.to_str().filter(|_| is_open_file)
}

/// Whether writing `output` would replace `input` or one of its parts, or add a part to it.
fn would_change(input: &Path, output: &Path) -> bool {
    let existing = Handle::from_path(output).ok();
    let is_output = |file: &Path| existing.is_some() && file.is_file() && Handle::from_path(file).ok() == existing;
    if input == "-" {
        return existing.is_some() && Handle::stdin().ok() == existing;
    }
    if !input.is_dir() {
        return is_output(input);
    }
    let place = std::path::absolute(output).ok().and_then(|output| output.parent()?.canonicalize().ok());
    let is_inside = place.zip(input.canonicalize().ok()).is_some_and(|(place, input)| place.starts_with(input));
    (is_inside && folder::is_named_parquet(output))
        || folder::files_in(input).iter().flatten().any(|file| is_output(file) && is_parquet(file))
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
