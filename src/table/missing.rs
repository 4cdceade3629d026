//! The spellings of a missing cell that the user declares, for every column or for some.

use super::names::Lookup;
use super::number::{self, Decimal};
use anyhow::Result;
use foldhash::HashMap;

/// What stands for no value in one column.
#[derive(Clone, Default)]
pub struct Markers {
    words: Vec<String>,
    /// The words that are numbers, which match however a cell spells them.
    pub numbers: Vec<f64>,
}

impl Markers {
    pub fn add(&mut self, word: &str) {
        self.words.push(word.to_owned());
        self.numbers.extend(number::read(word, Decimal::Point));
    }

    pub fn has_word(&self, cell: &str) -> bool {
        self.words.iter().any(|word| word == cell)
    }
}

#[derive(Clone, Default)]
pub struct Declared {
    everywhere: Markers,
    /// The columns that have markers of their own, each with the common ones too.
    by_column: HashMap<usize, Markers>,
}

/// The columns that `text` starts with, if it does, and the rest. `<=5` and `=NA()` are words.
fn split(text: &str) -> (Option<&str>, &str) {
    match text.split_once('=') {
        Some((columns, rest)) if !columns.is_empty() && !columns.ends_with(['<', '>', ',']) => (Some(columns), rest),
        _ => (None, text),
    }
}

/// One item for each word that `--missing` was given: `a=1,2,b=3` has `a=1`, `a=2` and `b=3`.
pub fn items(text: &str) -> Vec<String> {
    let (mut columns, words) = split(text);
    let item = |word| {
        let (others, word) = split(word);
        columns = others.or(columns);
        columns.map_or_else(|| word.to_owned(), |columns| format!("{columns}={word}"))
    };
    words.split(',').map(item).collect()
}

impl Declared {
    /// Each of `items` is `WORD` or `COL=WORD`, where `COL` may be a glob.
    pub fn new(items: &[String], names: &[String]) -> Result<Self> {
        let (mut declared, lookup) = (Self::default(), Lookup::new(names));
        for item in items {
            let (columns, word) = split(item);
            let Some(columns) = columns else {
                declared.everywhere.add(word);
                declared.by_column.values_mut().for_each(|markers| markers.add(word));
                continue;
            };
            for found in lookup.all("--missing", &[columns.to_owned()])? {
                declared.by_column.entry(found.column).or_insert_with(|| declared.everywhere.clone()).add(word);
            }
        }
        Ok(declared)
    }

    pub fn of(&self, column: usize) -> &Markers {
        self.by_column.get(&column).unwrap_or(&self.everywhere)
    }
}
