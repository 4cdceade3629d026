//! What fsel says besides its answer: warnings, and the error that means bad usage.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Something that changed the answer, or that should change how it is read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Warning {
    /// A stable name for scripts to match on.
    pub kind: String,
    pub message: String,
}

impl Warning {
    pub fn new(kind: &str, message: impl Into<String>) -> Self {
        Self { kind: kind.to_owned(), message: message.into() }
    }
}

/// The request is at fault, not the data.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Usage {
    pub setting: String,
    pub message: String,
}

/// Returns early with a [`Usage`] error. The setting at fault comes first, as its field or as its flag.
macro_rules! refuse {
    ($setting:expr, $($message:tt)*) => {{
        let setting = $setting.trim_start_matches('-').replace('-', "_");
        return Err($crate::diagnostic::Usage { setting, message: format!($($message)*) }.into());
    }};
}
pub(crate) use refuse;

/// A cell or name in backticks, cut short so that a message stays one readable line.
pub fn quoted(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("`{}…`", &text[..end]),
        None => format!("`{text}`"),
    }
}

/// The first few of `items`, quoted, and how many more there are.
pub fn some_of<T: AsRef<str>>(items: &[T]) -> String {
    let shown: Vec<String> = items.iter().take(4).map(|item| quoted(item.as_ref())).collect();
    match items.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// `1 row`, `2 rows`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
