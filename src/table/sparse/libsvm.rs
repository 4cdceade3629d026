//! Reads libsvm, which is also SVMlight's format: `label[,label…] [qid:N] index:value … [# comment]` on each line.

use super::cells::{Budget, Cells};
use super::matrix::Matrix;
use super::numbering::{Numbering, indices_of};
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
        let (row, mut rest) = (self.count, line);
        if let Some(labels) = take_item_if(&mut rest, |item| !item.contains(&b':')) {
            self.has_several_labels |= labels.contains(&b',');
            for label in labels.split(|&byte| byte == b',').filter(|label| !label.is_empty()) {
                self.labels.push(Mark { row, value: lines::number(label).context("its label")? + 0.0 });
            }
        }
        if let Some(item) = take_item_if(&mut rest, |item| item.starts_with(b"qid:")) {
            self.queries.push(Mark { row, value: lines::number(&item[4..]).context("its qid")? });
        }
        indices.clear();
        loop {
            let (index, value) = match take_plain_pair(&mut rest) {
                Some(pair) => pair,
                None => match take_item_if(&mut rest, |_| true) {
                    Some(item) => pair_of(item)?,
                    None => break,
                },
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

/// Moves `rest` past its next item, if there is one that `is_wanted`.
fn take_item_if<'a>(rest: &mut &'a [u8], is_wanted: impl Fn(&[u8]) -> bool) -> Option<&'a [u8]> {
    let text = rest.trim_ascii_start();
    let (item, later) = text.split_at(text.iter().position(u8::is_ascii_whitespace).unwrap_or(text.len()));
    (!item.is_empty() && is_wanted(item)).then(|| {
        *rest = later;
        item
    })
}

fn pair_of(item: &[u8]) -> Result<(u32, f64)> {
    let Some(colon) = item.iter().position(|&byte| byte == b':').filter(|&colon| colon + 1 < item.len()) else {
        bail!("{} is not `index:value`; the file may be cut off", shown(item))
    };
    Ok((lines::index(&item[..colon])?, lines::number(&item[colon + 1..])?))
}

/// A short cut for the usual item: one space, an index of up to seven digits, a colon and a number.
/// The index is read from one word of eight bytes, with no branch on its length.
#[inline(always)]
fn take_plain_pair(rest: &mut &[u8]) -> Option<(u32, f64)> {
    const EACH_BYTE: u64 = u64::MAX / 0xFF;
    let text = rest.strip_prefix(b" ")?;
    let digits = u64::from_le_bytes(*text.first_chunk()?) ^ (u64::from(b'0') * EACH_BYTE);
    // A byte's top bit is set from 10 up. A carry reaches only the bytes after the first such.
    let length = ((digits.wrapping_add(0x76 * EACH_BYTE) | digits) & (0x80 * EACH_BYTE)).trailing_zeros() as usize / 8;
    let after = text[length..].strip_prefix(b":").filter(|_| length > 0)?;
    // Neighbouring digits merge into pairs, then fours, then all eight.
    let pairs = (digits << (64 - 8 * length)).wrapping_mul(1 + (10 << 8)) >> 8 & 0x00FF_00FF_00FF_00FF;
    let fours = pairs.wrapping_mul(1 + (100 << 16)) >> 16 & 0x0000_FFFF_0000_FFFF;
    let index = (fours.wrapping_mul(1 + (10_000 << 32)) >> 32) as u32;
    let (value, used) = match *after {
        [digit @ b'0'..=b'9', b' ', ..] => (f64::from(digit - b'0'), 1),
        _ => fast_float2::parse_partial(after).ok()?,
    };
    *rest = Some(&after[used..]).filter(|later| later.first().is_none_or(u8::is_ascii_whitespace))?;
    Some((index, value))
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
    let known = indices_of(&options.known_names).collect();
    let numbering = Numbering::apply(&mut blocks, u32::from(!all.has_index_zero), all.last_index, known)?;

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
    let newline = content.newline();
    let first = content.start.split(|&byte| byte == newline).next().unwrap_or_default();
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

#[cfg(test)]
mod tests {
    use super::{pair_of, take_item_if, take_plain_pair};
    use crate::stats::random::seeded;
    use rand::RngExt;
    use rand::seq::IndexedRandom;

    #[test]
    fn the_short_cut_reads_what_the_plain_way_reads() {
        let (mut random, mut n_taken) = (seeded(0, 0), 0);
        for _ in 0..20_000 {
            let index = random.random::<u32>() >> random.random_range(0..32);
            let value = ["1", "25", "-0.5", "1e3", "nan", "1x", "", "1:2"].choose(&mut random).unwrap();
            let mut line = format!(" {index}:{value} 1234567:1").into_bytes();
            if random.random_bool(0.3) {
                let at = random.random_range(0..line.len());
                line[at] = random.random();
            }
            let (mut short, mut plain) = (line.as_slice(), line.as_slice());
            let Some(found) = take_plain_pair(&mut short) else { continue };
            let expected = pair_of(take_item_if(&mut plain, |_| true).unwrap()).unwrap();
            assert_eq!((found.0, found.1.to_bits(), short), (expected.0, expected.1.to_bits(), plain));
            n_taken += 1;
        }
        assert!(n_taken > 5000);
    }
}
