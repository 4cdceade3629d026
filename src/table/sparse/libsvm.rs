//! Reads libsvm, which is also SVMlight's format: `label[,label…] [qid:N] index:value … [# comment]` on each line.

use super::cells::{Budget, Cells};
use super::matrix::Matrix;
use super::numbering::Numbering;
use super::source::Sparse;
use crate::control::Control;
use crate::table::input::Content;
use crate::table::lines::{self, Block, Lines, MAX_INDEX, shown};
use crate::table::options::ReadOptions;
use anyhow::{Context, Result, bail, ensure};

pub const QUERY: &str = "qid";
const LABEL: &str = "label";
/// What a tag's column is named before the tag, where rows have several.
pub const TAG_PREFIX: &str = "label_";

/// A label or a query, and its row.
#[derive(Clone, Copy)]
struct Mark {
    row: u32,
    value: f64,
}

#[derive(Default)]
struct Rows {
    count: u32,
    cells: Cells,
    labels: Vec<Mark>,
    queries: Vec<Mark>,
    has_index_zero: bool,
    last_index: Option<u32>,
    has_several_labels: bool,
}

impl Rows {
    /// `indices` is scratch space.
    fn read(&mut self, line: &[u8], indices: &mut Vec<u32>) -> Result<()> {
        let line = &line[..memchr::memchr(b'#', line).unwrap_or(line.len())];
        if line.is_empty() {
            return Ok(());
        }
        let (row, mut items) = (self.count, lines::items(line).peekable());
        if let Some(labels) = items.next_if(|item| !item.contains(&b':')) {
            self.has_several_labels |= labels.contains(&b',');
            for label in labels.split(|&byte| byte == b',').filter(|label| !label.is_empty()) {
                self.labels.push(Mark { row, value: lines::number(label).context("its label")? + 0.0 });
            }
        }
        if let Some(item) = items.next_if(|item| item.starts_with(b"qid:")) {
            self.queries.push(Mark { row, value: lines::number(&item[4..]).context("its qid")? });
        }
        indices.clear();
        for item in items {
            let Some(colon) = item.iter().position(|&byte| byte == b':').filter(|&colon| colon + 1 < item.len()) else {
                bail!("{} is not `index:value`; the file may be cut off", shown(item))
            };
            let index = lines::index(&item[..colon])?;
            let value = match item[colon + 1..] {
                [digit @ b'0'..=b'9'] => f64::from(digit - b'0'),
                ref text => lines::number(text)?,
            };
            indices.push(index);
            self.cells.push(row, index, value);
        }
        if !indices.is_sorted_by(|a, b| a < b) {
            indices.sort_unstable();
            if let Some(pair) = indices.windows(2).find(|pair| pair[0] == pair[1]) {
                bail!("the index {} occurs twice", pair[0]);
            }
        }
        self.has_index_zero |= indices.first() == Some(&0);
        self.last_index = self.last_index.max(indices.last().copied());
        self.count += 1;
        Ok(())
    }
}

pub fn read(content: Content, options: &ReadOptions, control: &Control) -> Result<Sparse> {
    let (budget, has_counts) = (Budget::new(control), starts_with_counts(&content));
    let mut lines = Lines::new(content);
    if has_counts {
        lines.statement(b"")?;
    }
    let parse = |block: &Block| {
        let (mut rows, mut indices) = (Rows::default(), Vec::new());
        block.for_each(|line| rows.read(line, &mut indices))?;
        budget.admit(&mut rows.cells, rows.count as usize)?;
        Ok(rows)
    };
    let (mut all, mut blocks) = (Rows::default(), Vec::new());
    for mut rows in lines.map(control, parse)? {
        ensure!(rows.count <= MAX_INDEX - all.count, "there are more than the limit of {MAX_INDEX} rows");
        let moved = |mark: Mark| Mark { row: mark.row + all.count, ..mark };
        all.labels.extend(rows.labels.into_iter().map(moved));
        all.queries.extend(rows.queries.into_iter().map(moved));
        all.has_index_zero |= rows.has_index_zero;
        all.has_several_labels |= rows.has_several_labels;
        all.last_index = all.last_index.max(rows.last_index);
        rows.cells.first_row = all.count;
        all.count += rows.count;
        blocks.push(rows.cells);
    }
    let numbering =
        Numbering::apply(&mut blocks, u32::from(!all.has_index_zero), all.last_index, &options.known_names)?;

    let (mut names, mut query) = (numbering.names(), None);
    if !all.queries.is_empty() {
        query = Some(names.len());
        blocks.push(column_of(&all.queries, all.count, names.len()));
        names.push(QUERY.to_owned());
    }
    let n_others = names.len();
    let known_tags = options.known_names.iter().filter_map(|name| name.strip_prefix(TAG_PREFIX)?.parse().ok());
    let known_tags: Vec<f64> = known_tags.collect();
    // A table of labels takes the place of the file's own.
    if options.labels.is_none() && !all.labels.is_empty() {
        if all.has_several_labels || !known_tags.is_empty() {
            blocks.push(tag_columns(all.labels, known_tags, &mut names));
        } else {
            blocks.push(column_of(&all.labels, all.count, names.len()));
            names.push(LABEL.to_owned());
        }
    }
    let (matrix, n_targets) = (Matrix::new(all.count as usize, names.len(), blocks), names.len() - n_others);
    Ok(Sparse { positions: numbering.positions(), n_targets, query, ..Sparse::new(matrix, names) })
}

/// The files of extreme classification open with their numbers of rows, features and labels.
fn starts_with_counts(content: &Content) -> bool {
    let first = content.start.split(|&byte| byte == content.newline()).next().unwrap_or_default();
    lines::items(first).count() == 3 && lines::items(first).all(|item| lines::index(item).is_ok())
}

/// A row without a mark has a missing cell.
fn column_of(marks: &[Mark], n_rows: u32, column: usize) -> Cells {
    let (mut cells, mut marks) = (Cells::default(), marks.iter().peekable());
    for row in 0..n_rows {
        cells.push(row, column as u32, marks.next_if(|mark| mark.row == row).map_or(f64::NAN, |mark| mark.value));
    }
    cells
}

/// A column of 0 and 1 for each tag that occurs or is among the known `tags`. Their names are added to `names`.
fn tag_columns(mut labels: Vec<Mark>, mut tags: Vec<f64>, names: &mut Vec<String>) -> Cells {
    let is_same = |a: f64, b: f64| a.total_cmp(&b).is_eq();
    labels.sort_by(|a, b| a.row.cmp(&b.row).then(a.value.total_cmp(&b.value)));
    labels.dedup_by(|a, b| a.row == b.row && is_same(a.value, b.value));
    tags.extend(labels.iter().map(|label| label.value));
    tags.sort_unstable_by(f64::total_cmp);
    tags.dedup_by(|a, b| is_same(*a, *b));
    let mut cells = Cells::default();
    for Mark { row, value } in labels {
        cells.push(row, (names.len() + tags.partition_point(|tag| tag.total_cmp(&value).is_lt())) as u32, 1.0);
    }
    names.extend(tags.iter().map(|tag| format!("{TAG_PREFIX}{tag}")));
    cells
}
