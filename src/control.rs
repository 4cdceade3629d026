//! The deadline, cancel flag, memory limit and progress sink that are handed down to long loops.

use anyhow::{Result, ensure};
use bytesize::ByteSize;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

/// Hears how far the work has come.
pub trait Progress: Send + Sync {
    /// A stage starts. `total` is 0 where its length is unknown.
    fn begin(&self, stage: &'static str, total: u64);
    fn advance(&self, amount: u64);
}

/// Why work ended early. It travels as an error, and whoever holds the steps so far catches it.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Halt {
    #[error("the time limit was reached")]
    TimeLimit,
    #[error("interrupted")]
    Interrupted,
    /// The user's evaluator died or answered nonsense.
    #[error("{0}")]
    Evaluator(String),
}

/// Separates a halt, after which the work so far stands, from a failure.
pub fn catch_halt<T>(outcome: Result<T>) -> Result<Result<T, Halt>> {
    match outcome {
        Ok(value) => Ok(Ok(value)),
        Err(error) => error.downcast::<Halt>().map(Err),
    }
}

/// The default never stops, has no memory limit and reports nothing.
#[derive(Clone, Default)]
pub struct Control {
    pub deadline: Option<Instant>,
    pub cancel: Arc<AtomicBool>,
    pub max_memory: Option<u64>,
    pub progress: Option<Arc<dyn Progress>>,
    /// How much of `max_memory` is already taken.
    #[doc(hidden)]
    pub in_use: u64,
}

impl Control {
    /// Fails with a [`Halt`] once the work should end.
    pub(crate) fn check(&self) -> Result<()> {
        if self.cancel.load(Ordering::Relaxed) {
            return Err(Halt::Interrupted.into());
        }
        if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            return Err(Halt::TimeLimit.into());
        }
        Ok(())
    }

    /// The same limits for nested work, which must not move the outer stage's bar.
    pub(crate) fn silent(&self) -> Self {
        Self { progress: None, ..self.clone() }
    }

    pub(crate) fn begin(&self, stage: &'static str, total: usize) {
        if let Some(progress) = &self.progress {
            progress.begin(stage, total as u64);
        }
    }

    pub(crate) fn advance(&self, amount: usize) {
        if let Some(progress) = &self.progress {
            progress.advance(amount as u64);
        }
    }

    /// The limits for the stages of a run, which share what a table and its rows' bookkeeping leave of the memory.
    pub(crate) fn beside(&self, table_bytes: usize, n_rows: usize) -> Result<Self> {
        /// The target, the order of the rows, and one column being read.
        const BYTES_PER_ROW: usize = 32;
        let in_use = (table_bytes + BYTES_PER_ROW * n_rows) as u64;
        self.reserve(in_use as f64, "this table", "take a sample of its rows")?;
        Ok(Self { in_use, ..self.clone() })
    }

    pub(crate) fn fits(&self, bytes: f64) -> bool {
        self.max_memory.is_none_or(|limit| bytes + self.in_use as f64 <= limit as f64)
    }

    /// Refuses `work` before it allocates `bytes` past the memory limit.
    pub(crate) fn reserve(&self, bytes: f64, work: &str, remedy: &str) -> Result<()> {
        ensure!(
            self.fits(bytes),
            "{work} needs about {}, over the memory limit of {}; {remedy}, or raise --max-memory",
            ByteSize((bytes as u64).saturating_add(self.in_use)).display().si(),
            ByteSize(self.max_memory.unwrap_or(0)).display().si(),
        );
        Ok(())
    }
}
