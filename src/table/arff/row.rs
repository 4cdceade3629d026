//! One line of ARFF's data: every cell in turn, or `{index value, …}` for those that are not zero.

use super::attribute::{Attribute, Value};
use super::scanner::Scanner;
use crate::diagnostic::counted;
use crate::table::lines;
use anyhow::{Context, Result, ensure};

/// The cells that the line lists, by rising column; `None` for a comment.
pub fn cells<'a>(line: &'a [u8], attributes: &[Attribute]) -> Result<Option<Vec<(usize, Value<'a>)>>> {
    let (mut line, mut cells, width) = (Scanner(line), Vec::new(), attributes.len());
    if line.peek().is_none() {
        return Ok(None);
    } else if line.skip(b'{') {
        while !line.skip(b'}') {
            ensure!(line.peek().is_some(), "it does not end in `}}`; the file may be cut off");
            let column = lines::index(&line.word()?.text)? as usize;
            let attribute = attributes.get(column).with_context(|| format!("no attribute has the index {column}"))?;
            cells.push((column, attribute.read(line.word()?)?));
            line.skip(b',');
        }
        cells.sort_by_key(|(column, _)| *column);
        ensure!(cells.is_sorted_by(|a, b| a.0 < b.0), "an index occurs twice");
        line.skip(b',');
    } else {
        for (column, attribute) in attributes.iter().enumerate() {
            let found = || counted(column, "cell");
            ensure!(line.peek().is_some(), "it has {} where the table has {width}; the file may be cut off", found());
            cells.push((column, attribute.read(line.word()?)?));
            line.skip(b',');
        }
    }
    ensure!(line.peek() != Some(b'{'), "it ends in a weight; make the weights an attribute, and give that to --weight");
    ensure!(line.peek().is_none(), "it has more cells than the table's {width}; a label may need quotes");
    Ok(Some(cells))
}
