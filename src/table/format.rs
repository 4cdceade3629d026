//! Tells a file's format by its first bytes.

use anyhow::{Result, bail};

#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum FileFormat {
    Csv,
    Parquet,
    Arrow,
    Workbook,
    Arff,
    Libsvm,
    MatrixMarket,
}

pub const ARROW_FILE: &[u8] = b"ARROW1\0";
const ARROW_STREAM: &[u8] = b"\xFF\xFF\xFF\xFF";
pub const ZIP: &[u8] = b"PK\x03\x04";
/// The container of xls, and of a later workbook that has a password.
const COMPOUND_FILE: &[u8] = b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1";

/// Text may start with the same four letters, but goes on as text.
pub fn is_parquet(start: &[u8]) -> bool {
    start.starts_with(b"PAR1")
        && !start.get(4).is_some_and(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace())
}

impl FileFormat {
    /// A format that fsel does not read is an error that names it.
    pub fn of(start: &[u8]) -> Result<Self> {
        if is_parquet(start) {
            return Ok(Self::Parquet);
        } else if start.starts_with(ARROW_FILE) || start.starts_with(ARROW_STREAM) {
            return Ok(Self::Arrow);
        } else if start.starts_with(ZIP) || start.starts_with(COMPOUND_FILE) {
            return Ok(Self::Workbook);
        }
        // Short signatures also open ordinary headers, such as `BMI`, so only content that is not text is asked about.
        if start.iter().take(256).any(|&byte| byte < 8) && encoding_rs::Encoding::for_bom(start).is_none() {
            if start.starts_with(b"FEA1") {
                bail!("this is Feather of version 1; write it again as version 2, which is Arrow IPC");
            } else if let Some(kind) = infer::get(start) {
                bail!(
                    "this is a .{} file; give a table, such as CSV (plain, gzip or zstd) or Parquet",
                    kind.extension()
                );
            }
        }
        Self::of_text(encoding_rs::UTF_8.decode(start).0.trim_start())
    }

    fn of_text(text: &str) -> Result<Self> {
        let opens = |brackets: &[char], next: &[char]| {
            text.strip_prefix(brackets).is_some_and(|rest| rest.trim_start().starts_with(next))
        };
        let starts_with =
            |line: &str, word: &str| line.get(..word.len()).is_some_and(|own| own.eq_ignore_ascii_case(word));
        let first_statement = lines(text).find(|line| !line.starts_with('%'));
        Ok(if starts_with(text, "%%MatrixMarket") {
            Self::MatrixMarket
        } else if first_statement.is_some_and(|line| starts_with(line, "@relation")) {
            Self::Arff
        } else if opens(&['{'], &['"', '}']) || opens(&['['], &['{', '[', ']', '"']) {
            bail!("this is a JSON file; convert it to CSV or Parquet")
        } else if is_libsvm(text) {
            Self::Libsvm
        } else {
            Self::Csv
        })
    }
}

fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty())
}

/// Whether most of the first lines are a label and then `index:value` pairs, not all of which could be times of day.
fn is_libsvm(text: &str) -> bool {
    const SAMPLED_LINES: usize = 1000;
    const SAMPLED_ITEMS: usize = 20;
    let (mut n_fitting, mut n_others, mut has_sure_pair) = (0, 0, false);
    for line in lines(text).filter(|line| !line.starts_with('#')).take(SAMPLED_LINES) {
        let items = line.split_whitespace().take_while(|item| !item.starts_with('#'));
        let mut items = items.filter(|item| !item.starts_with("qid:")).take(SAMPLED_ITEMS).peekable();
        let label = items.next_if(|item| !item.contains(':'));
        let has_label = label.is_none_or(|label| label.split(',').all(|tag| tag.parse::<f64>().is_ok()));
        let is_number = |&(index, value): &(&str, &str)| {
            index.bytes().all(|byte| byte.is_ascii_digit()) && value.parse::<f64>().is_ok()
        };
        let pairs: Option<Vec<(&str, &str)>> = items.map(|item| item.split_once(':').filter(is_number)).collect();
        match pairs.filter(|_| has_label) {
            Some(pairs) => {
                n_fitting += 1;
                has_sure_pair |= pairs.iter().any(|&(index, value)| !may_be_time(index, value));
            }
            // That is a header, unless it gives the numbers of rows, features and labels.
            None if n_fitting == 0 && line.contains(char::is_alphabetic) => return false,
            None => n_others += 1,
        }
    }
    has_sure_pair && n_fitting >= n_others
}

/// As in `9:05`, or `12:31.4` on a stopwatch.
fn may_be_time(before: &str, after: &str) -> bool {
    before.len() <= 2 && matches!(after.as_bytes(), [b'0'..=b'5', b'0'..=b'9'] | [b'0'..=b'5', b'0'..=b'9', b'.', ..])
}
