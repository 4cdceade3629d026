//! Column names: making them distinct, and finding the ones that a user means.

use super::spelling::tidy;
use crate::diagnostic::{Warning, quoted, refuse, some_of};
use anyhow::Result;
use foldhash::{HashMap, HashSet};
use std::sync::OnceLock;

pub fn positional(index: usize) -> String {
    format!("column_{}", index + 1)
}

/// Names nameless columns by position, and gives repeats a suffix: `a`, `a_2`.
pub fn distinct(mut names: Vec<String>) -> (Vec<String>, Vec<Warning>) {
    let mut first: HashMap<&str, usize> = HashMap::with_capacity_and_hasher(names.len(), <_>::default());
    let clashes: Vec<(usize, usize)> = (0..names.len())
        .map(|index| (*first.entry(&names[index]).or_insert(index), index))
        .filter(|&(original, index)| original != index || names[index].is_empty())
        .collect();
    if clashes.is_empty() {
        return (names, Vec::new());
    }
    let mut taken: HashSet<String> = names.iter().cloned().collect();
    let (mut warnings, mut suffixes) = (Vec::new(), HashMap::default());
    for (original, index) in clashes {
        let base = if names[index].is_empty() { positional(index) } else { names[index].clone() };
        let mut name = base.clone();
        while !taken.insert(name.clone()) {
            name = format!("{base}_{}", suffixes.entry(base.clone()).and_modify(|suffix| *suffix += 1).or_insert(2));
        }
        if !names[index].is_empty() {
            let message = format!(
                "columns {} and {} are both named {}; the later one is {}",
                original + 1,
                index + 1,
                quoted(&base),
                quoted(&name)
            );
            warnings.push(Warning::new("repeated-name", message));
        }
        names[index] = name;
    }
    (names, warnings)
}

/// The words of a name in lower case: `PassengerId` and `passenger_ID` both give `passenger`, `id`.
pub fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_lower = false;
    for symbol in name.chars() {
        if after_lower && symbol.is_uppercase() {
            spaced.push(' ');
        }
        spaced.extend(symbol.to_lowercase());
        after_lower = symbol.is_lowercase();
    }
    spaced.split(|symbol: char| !symbol.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

fn loose(name: &str) -> String {
    tidy(name).to_lowercase()
}

/// Finds columns by name.
pub struct Lookup<'a> {
    names: &'a [String],
    exact: OnceLock<HashMap<&'a str, usize>>,
    loose: OnceLock<HashMap<String, Vec<usize>>>,
}

/// A column that a list matched, and whether by its name rather than by a pattern.
#[derive(Clone, Copy)]
pub struct Match {
    pub column: usize,
    pub named: bool,
}

impl<'a> Lookup<'a> {
    pub fn new(names: &'a [String]) -> Self {
        Self { names, exact: OnceLock::new(), loose: OnceLock::new() }
    }

    fn alike(&self, name: &str) -> &[usize] {
        let index = self.loose.get_or_init(|| {
            let mut index = HashMap::<_, Vec<_>>::default();
            self.names.iter().enumerate().for_each(|(column, name)| index.entry(loose(name)).or_default().push(column));
            index
        });
        index.get(&loose(name)).map_or(&[], Vec::as_slice)
    }

    /// The column with exactly this name, else the only one that differs just in letter case.
    pub fn get(&self, name: &str) -> Option<usize> {
        let exact = self.exact.get_or_init(|| self.names.iter().map(String::as_str).zip(0..).collect());
        exact.get(name).copied().or_else(|| <[usize; 1]>::try_from(self.alike(name)).ok().map(|[only]| only))
    }

    /// Why `name` finds nothing, and what it may have meant.
    pub fn explain_miss(&self, name: &str) -> String {
        let alike: Vec<&String> = self.alike(name).iter().map(|&column| &self.names[column]).collect();
        if alike.len() > 1 {
            return format!("{} could be {}; spell it exactly", quoted(name), some_of(&alike));
        }
        let start = |name: &str| loose(name).chars().take(100).collect::<String>();
        let wanted = start(name);
        let nearest = self.names.iter().min_by_key(|other| strsim::osa_distance(&wanted, &start(other)));
        format!(
            "no column matches {}; the nearest is {}, and `fsel inspect` lists them all",
            quoted(name),
            quoted(nearest.map_or("", |name| name))
        )
    }

    pub fn one(&self, option: &str, name: &str) -> Result<usize> {
        let Some(column) = self.get(name) else { refuse!(option, "{option}: {}", self.explain_miss(name)) };
        Ok(column)
    }

    /// The columns of a COLS option, each once. An item is a name, a comma list or a glob; a name wins.
    pub fn all(&self, option: &str, items: &[String]) -> Result<Vec<Match>> {
        let mut found = Vec::new();
        for item in items {
            let whole = self.get(item).is_some() || item.contains('{');
            for part in
                if whole { vec![item.as_str()] } else { item.split(',').filter(|part| !part.is_empty()).collect() }
            {
                let before = found.len();
                if let Some(column) = self.get(part) {
                    found.push(Match { column, named: true });
                } else if let Ok(glob) = globset::GlobBuilder::new(part.trim()).case_insensitive(true).build()
                    && part.contains(['*', '?', '[', '{'])
                    && let Ok(glob) = globset::GlobSet::new([glob])
                {
                    found.extend(
                        (0..self.names.len())
                            .filter(|&column| glob.is_match(&self.names[column]))
                            .map(|column| Match { column, named: false }),
                    );
                }
                if found.len() == before {
                    refuse!(option, "{option}: {}", self.explain_miss(part));
                }
            }
        }
        let mut seen = HashSet::default();
        found.retain(|found| seen.insert(found.column));
        Ok(found)
    }
}
