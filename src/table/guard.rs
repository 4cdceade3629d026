//! The libraries that decode files panic on some damaged ones, and that is bad data like any other.

use anyhow::{Result, anyhow};
use std::panic::{AssertUnwindSafe, catch_unwind};

pub fn without_panic<T>(read: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(read)).unwrap_or_else(|_| Err(anyhow!("it could not be decoded")))
}
