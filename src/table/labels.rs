//! Matches the rows of a table with those of `--labels`: by an identifier that both have, else by position.

use super::column::{Column, Kind};
use super::names::Lookup;
use super::options::ReadOptions;
use super::store::{Joined, Table};
use crate::diagnostic::{Warning, counted, quoted, some_of};
use anyhow::{Result, bail, ensure};
use foldhash::{HashMap, HashSet};

/// An identifier is among the first few columns of the labels, unless the two tables give it one name.
const SEARCHED_COLUMNS: usize = 20;

/// A column that may name the rows.
struct Keys {
    column: usize,
    /// Empty for a missing cell.
    cells: Vec<String>,
    is_text: bool,
    n_distinct: usize,
}

impl Keys {
    /// `None` unless it holds text or whole numbers.
    fn of(table: &Table, column: usize) -> Result<Option<Self>> {
        let Column { kind, values, labels, .. } = table.column(column, true)?;
        let is_whole = |value: &f64| value.is_nan() || value.fract() == 0.0;
        if !(kind == Kind::Text || (matches!(kind, Kind::Number | Kind::Date) && values.iter().all(is_whole))) {
            return Ok(None);
        }
        let spell = |&value: &f64| match kind {
            _ if value.is_nan() => String::new(),
            Kind::Text => labels[value as usize].clone(),
            _ => value.to_string(),
        };
        let cells: Vec<String> = values.iter().map(spell).collect();
        let n_distinct = cells.iter().filter(|cell| !cell.is_empty()).collect::<HashSet<_>>().len();
        Ok(Some(Self { column, cells, is_text: kind == Kind::Text, n_distinct }))
    }

    /// A few repeats are a slip in a list of samples, and more are a column of classes.
    fn name_rows(&self) -> bool {
        4 * self.n_distinct >= 3 * self.cells.len()
    }

    fn n_shared_with(&self, other: &[String]) -> usize {
        let own: HashSet<&String> = self.cells.iter().filter(|cell| !cell.is_empty()).collect();
        other.iter().collect::<HashSet<_>>().intersection(&own).count()
    }

    fn examples(&self, table: &Table) -> String {
        format!("{} has {}", quoted(&table.names[self.column]), some_of(&self.cells))
    }
}

/// The identifier in the table and in the labels.
struct Pair {
    own: Keys,
    other: Keys,
    n_shared: usize,
}

pub fn join(mut table: Table, mut labels: Table, options: &ReadOptions) -> Result<Table> {
    ensure!(!table.names.is_empty() && labels.n_rows() > 0, "--labels: one of the two tables has no rows");
    table.warnings.append(&mut labels.warnings);
    let Some(Pair { own, other, n_shared }) = best_pair(&table, &labels)? else {
        return by_position(table, labels, options);
    };
    if n_shared == 0 {
        bail!(
            "--labels: no sample matches, since the table's {}, while the labels' {}; {}",
            own.examples(&table),
            other.examples(&labels),
            if names_the_columns(&table, &labels, options)? { TRANSPOSE } else { "spell the names alike" }
        );
    }
    let columns: Vec<usize> = (0..labels.names.len()).filter(|&column| column != other.column).collect();
    let row_of = rows_by_key(&labels, &other, &columns)?;
    let rows: Vec<Option<u32>> = own.cells.iter().map(|cell| row_of.get(cell.as_str()).copied()).collect();

    let without_labels: Vec<&String> =
        own.cells.iter().zip(&rows).filter(|(_, row)| row.is_none()).map(|pair| pair.0).collect();
    let present: HashSet<&String> = own.cells.iter().collect();
    let unused: Vec<&String> = other.cells.iter().filter(|cell| !cell.is_empty() && !present.contains(cell)).collect();
    for (kind, names, what) in [
        ("unmatched-samples", without_labels, "--labels has no row for"),
        ("unmatched-labels", unused, "the table has no row for the labels of"),
    ] {
        let message = format!("{what} {}: {}", counted(names.len(), "sample"), some_of(&names));
        table.warnings.extend((!names.is_empty()).then(|| Warning::new(kind, message)));
    }
    table.index.extend(own.name_rows().then_some(own.column));
    Ok(table.join(Joined { table: labels, columns, rows, is_by_name: true }))
}

const TRANSPOSE: &str = "the labels name the table's columns, so give --transpose";

fn names_the_columns(table: &Table, labels: &Table, options: &ReadOptions) -> Result<bool> {
    let keys = Keys::of(labels, 0)?.filter(|_| !options.transpose);
    Ok(keys.is_some_and(|keys| {
        keys.name_rows() && 2 * keys.n_shared_with(&table.names) > keys.n_distinct.min(table.names.len())
    }))
}

/// The two columns that share the most names. They have one name, or the table's is its first or its index.
fn best_pair(table: &Table, labels: &Table) -> Result<Option<Pair>> {
    if labels.names.len() < 2 {
        return Ok(None);
    }
    let (lookup, mut best) = (Lookup::new(&table.names), None::<Pair>);
    for column in 0..labels.names.len() {
        let namesake = lookup.get(&labels.names[column]);
        if namesake.is_none() && column >= SEARCHED_COLUMNS && !labels.is_index(column) {
            continue;
        }
        for own in namesake.into_iter().chain([0]).chain(table.index.iter().copied()) {
            let Some(other) = Keys::of(labels, column)?.filter(Keys::name_rows) else { break };
            let Some(own) = Keys::of(table, own)? else { continue };
            let n_shared = own.n_shared_with(&other.cells);
            let is_pair = match (own.is_text, other.is_text) {
                _ if namesake == Some(own.column) => true,
                (true, _) => own.name_rows() && (other.is_text || column == 0 || n_shared > 0),
                // Whole numbers may be any measurement, unless they never repeat and most of them match.
                (false, _) => own.n_distinct == own.cells.len() && 2 * n_shared > own.n_distinct.min(other.n_distinct),
            };
            if is_pair && best.as_ref().is_none_or(|best| n_shared > best.n_shared) {
                best = Some(Pair { own, other, n_shared });
            }
        }
    }
    Ok(best)
}

/// A sample may be listed twice only with the same cells in all of `columns`.
fn rows_by_key<'k>(labels: &Table, keys: &'k Keys, columns: &[usize]) -> Result<HashMap<&'k str, u32>> {
    let (mut row_of, mut repeats) = (HashMap::default(), Vec::new());
    for (row, key) in (0..).zip(&keys.cells).filter(|(_, key)| !key.is_empty()) {
        let first = *row_of.entry(key.as_str()).or_insert(row);
        repeats.extend((first != row).then_some([first as usize, row as usize]));
    }
    for &column in columns.iter().filter(|_| !repeats.is_empty()) {
        let values = labels.column(column, true)?.values;
        if let Some(&[row, _]) = repeats.iter().find(|&&[a, b]| values[a].to_bits() != values[b].to_bits()) {
            let (key, name) = (quoted(&keys.cells[row]), quoted(&labels.names[column]));
            bail!("--labels: {key} is listed twice, with different cells in {name}; keep one of the rows");
        }
    }
    Ok(row_of)
}

fn by_position(mut table: Table, labels: Table, options: &ReadOptions) -> Result<Table> {
    if names_the_columns(&table, &labels, options)? {
        bail!("--labels: {TRANSPOSE}");
    } else if table.n_rows() != labels.n_rows() {
        let may_be_transposed = !options.transpose && table.names.len().abs_diff(labels.n_rows()) <= 1;
        bail!(
            "--labels: the table has {} and the labels have {}, and no identifier matches them; {}",
            counted(table.n_rows(), "row"),
            labels.n_rows(),
            if may_be_transposed {
                "if each column is a sample, give --transpose"
            } else {
                "give both a column of names"
            }
        );
    }
    if labels.names.len() > 1 {
        let message = "the table and --labels share no identifier, so their rows are matched in order";
        table.warnings.push(Warning::new("matched-by-position", message));
    }
    Ok(table.beside(labels))
}
