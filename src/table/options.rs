//! The options that say how a file is read.

use super::number::Decimal;
use crate::option::{ANY, FLAG, Form, Scope, Value, count, declare, text};
use anyhow::Result;

declare! {
    /// Overrides for what is otherwise detected.
    #[derive(serde::Serialize)]
    pub struct ReadOptions {
        /// Names that the table is known to have. A first line that holds one is a header, even if it looks like data.
        #[serde(skip)]
        pub known_names: Vec<String>,
    }

    "Reading", Scope::Every => {
        /// One character, `tab`, or `space` for runs of blanks
        delimiter: Option<char> = text("CHAR");
        /// The first row holds the names
        header: bool = Form { conflicts: &["no_header"], ..FLAG };
        /// There are no names; columns are column_1, column_2, …
        no_header: bool = FLAG;
        /// Lines to skip before the table
        skip_rows: Option<usize> = count(0, ANY);
        /// A last row that starts with Total is data, even if it sums the others
        keep_totals: bool = FLAG;
        /// The decimal mark: . or ,
        decimal: Option<Decimal> = text("MARK");
        /// Further spellings of a missing cell, such as -999,unknown; COL=WORDS for one column
        missing: Vec<String> = text("WORDS");
        /// Read a far code such as -999 as a number, not as a missing cell
        keep_sentinels: bool = FLAG;
        /// Such as utf-8, utf-16le or windows-1252
        encoding: Option<String> = text("NAME");
        /// Labels that differ only in letter case are one label
        ignore_case: bool = FLAG;
        /// A workbook's sheet [default: the only one with a table]
        sheet: Option<String> = text("NAME");
        /// The file has a feature in each row and a sample in each column
        transpose: bool = FLAG;
        /// A second table with the target, matched by the samples' names or else by position
        labels: Option<String> = text("FILE");
    }
}

impl ReadOptions {
    /// How to read the text that fsel writes for a table in another format.
    pub(super) fn for_own_text(&self) -> Self {
        let decimal = self.decimal.or(Some(Decimal::Point));
        Self { delimiter: Some(','), encoding: None, decimal, ..self.clone() }
    }
}

/// A delimiter. A space stands for any run of spaces and tabs.
impl Value for char {
    const HINT: &str = "give one ASCII character, `tab` or `space`";

    fn parse(text: &str) -> Result<Option<Self>> {
        Ok(match text {
            "tab" | "\\t" => Some('\t'),
            "space" => Some(' '),
            _ => text.parse().ok(),
        })
    }

    fn is_valid(&self, _: &Form) -> bool {
        self.is_ascii() && !['"', '\n', '\r', '\0'].contains(self)
    }
}

impl Value for Decimal {
    const HINT: &str = "give . or ,";

    fn parse(text: &str) -> Result<Option<Self>> {
        Ok(serde_json::from_value(text.into()).ok())
    }
}
