//! Notices a table that has its features in its rows, and was given without `--transpose`.

use super::column::{Column, Kind};
use super::names::{self, Lookup};
use super::options::ReadOptions;
use super::store::Table;
use crate::diagnostic::{Warning, quoted, refuse};
use anyhow::Result;

const FEWEST_SAMPLES: usize = 3;
/// Where only the first column's name suggests it, a few columns are more likely the properties of genes.
const FEWEST_FREELY_NAMED: usize = 8;
const FEATURE_WORDS: [&str; 14] = [
    "gene",
    "genes",
    "geneid",
    "symbol",
    "probe",
    "probeset",
    "transcript",
    "protein",
    "metabolite",
    "otu",
    "taxon",
    "feature",
    "variable",
    "ref",
];

/// A warning if the default target would be just one more sample. It is an error if an option names one of the rows.
pub fn check(table: &Table, options: &ReadOptions) -> Result<Option<Warning>> {
    let is_settled = options.transpose || options.labels.is_some() || table.is_sparse();
    if is_settled || table.names.len() <= FEWEST_SAMPLES {
        return Ok(None);
    }
    let first = table.index.first().copied().unwrap_or(0);
    let lookup = Lookup::new(&table.names);
    let is_unknown = |name: &&String| !name.contains(['*', '?', '[', '{', '@']) && lookup.get(name).is_none();
    let unknown: Vec<&String> = options.known_names.iter().filter(is_unknown).collect();
    let is_suspect = options.known_names.is_empty() && are_samples(table, first);
    if unknown.is_empty() && !is_suspect {
        return Ok(None);
    }
    let Column { kind: Kind::Text, labels, .. } = table.column(first, false)? else { return Ok(None) };
    // Some genes are listed twice.
    if 10 * labels.len() < 9 * table.n_rows() {
        return Ok(None);
    }
    if let Some(name) = unknown.into_iter().find(|name| labels.contains(name)) {
        refuse!(
            "transpose",
            "{} names a row and no column; if each column is a sample, give --transpose",
            quoted(name)
        );
    }
    let last = table.default_target(&[]);
    let message = format!(
        "the rows have names and the last column, {}, looks like one more sample; if each column is a sample, give --transpose and the target with --labels, or else name the target with --target",
        quoted(&table.names[last])
    );
    Ok((is_suspect && table.column(last, false)?.kind == Kind::Number)
        .then(|| Warning::new("looks-transposed", message)))
}

/// Whether the columns beside the `first` are named as a series, or that one as a list of features.
fn are_samples(table: &Table, first: usize) -> bool {
    if table.dialect.as_ref().is_some_and(|dialect| !dialect.header) {
        return false;
    }
    let (last, n_others) = (&table.names[table.default_target(&[])], table.names.len() - 1);
    let is_numbered = |name: &String| name.bytes().any(|byte| byte.is_ascii_digit());
    let is_series =
        is_numbered(last) && 10 * table.names.iter().filter(|name| is_numbered(name)).count() >= 7 * n_others;
    let lists_features = names::words(&table.names[first]).iter().any(|word| FEATURE_WORDS.contains(&word.as_str()));
    let is_like_others =
        table.names.iter().filter(|name| is_numbered(name) == is_numbered(last)).count() > n_others / 2;
    is_series || (lists_features && is_like_others && n_others >= FEWEST_FREELY_NAMED)
}
