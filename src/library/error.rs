//! The library's errors.

use crate::control::Halt;
use crate::diagnostic::Usage;

/// Why a call failed. A message names settings as the fields of [`Settings`](crate::Settings) do.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is out of range, or does not fit the others or the table.
    #[error("{message}")]
    Setting {
        /// The field at fault, such as `max_size`.
        setting: String,
        message: String,
    },
    /// The table cannot be read, or cannot be used in this way.
    #[error("{0}")]
    Data(String),
    /// The deadline passed, or the work was cancelled, before there was anything to return.
    #[error("{0}")]
    Stopped(String),
    #[error(transparent)]
    Linfa(#[from] linfa::Error),
}

impl From<anyhow::Error> for Error {
    fn from(error: anyhow::Error) -> Self {
        let message = with_field_names(&format!("{error:#}"));
        match error.downcast_ref::<Usage>() {
            Some(Usage { setting, .. }) => Self::Setting { setting: setting.clone(), message },
            None if error.is::<Halt>() => Self::Stopped(message),
            None => Self::Data(message),
        }
    }
}

/// Each message is written once, with flags. Here `--max-size` becomes `max_size`, except in quoted text.
pub fn with_field_names(message: &str) -> String {
    let respell = |word: &str| {
        let (flag, punctuation) = word.split_at(word.trim_end_matches([',', ';', ':', ')']).len());
        match (flag, flag.strip_prefix("--")) {
            ("-k", _) => format!("`k`{punctuation}"),
            ("-c", _) => format!("`criterion`{punctuation}"),
            (_, Some(name)) if !name.is_empty() => format!("`{}`{punctuation}", name.replace('-', "_")),
            _ => word.to_owned(),
        }
    };
    let mut parts: Vec<String> = message.split('`').map(str::to_owned).collect();
    for unquoted in parts.iter_mut().step_by(2) {
        *unquoted = unquoted.split(' ').map(respell).collect::<Vec<_>>().join(" ");
    }
    parts.join("`")
}
