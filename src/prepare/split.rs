//! The column that says how rows are held out.

use crate::diagnostic::quoted;
use crate::stats::gather;
use crate::stats::random::derive;
use crate::table::{Column, Kind, Table};
use anyhow::{Result, bail, ensure};

const MOST_FOLDS: usize = 100;

/// How rows are held out. For each row in use, a group is a hash of its name, and a time or a fold is a rank from 0.
#[derive(Clone)]
pub enum Split {
    Random,
    Groups(Vec<u64>),
    Time(Vec<u32>),
    Given(Vec<u32>),
}

impl Split {
    pub fn groups(table: &Table, index: usize, rows: &[u32]) -> Result<Self> {
        let column = table.column(index, true)?;
        ranks("--group", table, index, column.clone(), rows)?;
        let group_of = hash_cells(&column);
        Ok(Self::Groups(rows.iter().map(|&row| group_of(row as usize)).collect()))
    }

    pub fn time(table: &Table, index: usize, rows: &[u32]) -> Result<Self> {
        let column = table.column(index, false)?;
        // Labels such as `2024-Q1` and `03` sort in the order of time.
        let is_iso_period = |label: &String| {
            label.chars().take(4).all(|symbol| symbol.is_ascii_digit()) && label.len() == column.labels[0].len()
        };
        ensure!(
            column.labels.iter().all(is_iso_period),
            "--time: {} holds text, which has no order in time; give dates or numbers",
            quoted(&table.names()[index])
        );
        ranks("--time", table, index, column, rows).map(Self::Time)
    }

    pub fn given(table: &Table, index: usize, rows: &[u32]) -> Result<Self> {
        let folds = ranks("--fold-column", table, index, table.column(index, true)?, rows)?;
        let n_folds = folds.iter().max().map_or(0, |&last| last as usize + 1);
        ensure!(
            n_folds <= MOST_FOLDS,
            "--fold-column: {} has {n_folds} values, over the limit of {MOST_FOLDS} folds; give it to --group",
            quoted(&table.names()[index])
        );
        Ok(Self::Given(folds))
    }
}

/// Letter case and punctuation play no part, so that a file saved another way is dealt alike.
pub fn hash_text(text: &str) -> u64 {
    let letters = text.chars().filter(|symbol| symbol.is_alphanumeric()).flat_map(char::to_lowercase);
    letters.fold(0, |hash, letter| derive(hash, letter.into()))
}

/// Gives a hash of each row's cell.
pub fn hash_cells(column: &Column) -> impl Fn(usize) -> u64 + '_ {
    let mut labels: Vec<u64> = column.labels.iter().map(|label| hash_text(label)).collect();
    let mut seen = foldhash::HashSet::default();
    // Labels such as `+` and `-` have no letters to tell them apart.
    for hash in &mut labels {
        while !seen.insert(*hash) {
            *hash = derive(*hash, 0);
        }
    }
    move |row| match column.values[row] {
        value if value.is_nan() => 1,
        value if labels.is_empty() => value.to_bits(),
        value => labels[value as usize],
    }
}

fn ranks(option: &str, table: &Table, index: usize, column: Column, rows: &[u32]) -> Result<Vec<u32>> {
    let (name, values) = (quoted(&table.names()[index]), gather(&column.values, rows));
    ensure!(
        !column.ambiguous_dates,
        "{option}: the dates in {name} read as well with the day first as with the month first; write them as 2024-01-31"
    );
    if let Some(row) = values.iter().zip(rows).filter(|(value, _)| value.is_nan()).map(|(_, row)| row + 1).min() {
        bail!("{option}: {name} is empty on row {row}; fill it in, or drop such rows");
    }
    let ranks = Column::of(Kind::Number, values).into_categories();
    ensure!(
        ranks.labels.len() > 1,
        "{option}: {name} has one value, so no rows can be held out; choose another column"
    );
    Ok(ranks.values.iter().map(|&rank| rank as u32).collect())
}
