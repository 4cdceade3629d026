//! Panics, as errors.

use anyhow::Result;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;

static LAST_PANIC: Mutex<String> = Mutex::new(String::new());

#[derive(Debug, thiserror::Error)]
#[error("this is a bug in fsel, please report it: {0}")]
pub struct Bug(String);

/// A panic inside polars is caught and reported as a damaged file, so none is printed as it happens.
pub fn silence_panics() {
    std::panic::set_hook(Box::new(|panic| drop(LAST_PANIC.lock().map(|mut last| *last = panic.to_string()))));
}

/// What `work` gives, or a [`Bug`] if it panics.
pub fn caught<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(Bug(LAST_PANIC.lock().map(|last| last.clone()).unwrap_or_default()).into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_on_another_thread_of_the_pool_is_an_error() {
        let outcome = caught(|| Ok(rayon::join(|| 1, || -> u8 { panic!("on purpose") })));
        assert!(outcome.is_err_and(|error| error.is::<Bug>()));
    }
}
