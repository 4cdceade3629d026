//! Reads Matrix Market: a banner, the matrix's size, and then `row column value` or just a value on each line.

use super::cells::{Budget, Cells};
use super::matrix::Matrix;
use super::numbering::{Numbering, indices_of};
use super::source::Sparse;
use crate::control::Control;
use crate::table::input::Content;
use crate::table::lines::{self, Block, Lines, shown};
use crate::table::options::ReadOptions;
use anyhow::{Context, Result, bail, ensure};

#[derive(Default)]
struct Layout {
    /// Whether each line says where its cell lies. If not, the lines run down one column after another.
    has_coordinates: bool,
    /// If not, each cell that is listed is 1.
    has_values: bool,
    /// For a matrix of which one triangle is listed: the factor from a cell to its mirror image.
    mirror: Option<f64>,
    n_rows: u32,
    n_columns: u32,
    n_listed: u64,
    is_transposed: bool,
}

impl Layout {
    fn read_banner(&mut self, line: &[u8]) -> Result<()> {
        let line = line.to_ascii_lowercase();
        let [_, b"matrix", format, field, symmetry] = lines::items(&line).collect::<Vec<_>>()[..] else {
            bail!("the banner is not like `%%MatrixMarket matrix coordinate real general`")
        };
        self.has_coordinates = match format {
            b"coordinate" => true,
            b"array" => false,
            other => bail!("{} is neither `coordinate` nor `array`", shown(other)),
        };
        self.has_values = match field {
            b"real" | b"double" | b"integer" | b"unsigned-integer" => true,
            b"pattern" if self.has_coordinates => false,
            other => bail!("the cells are {}; give real numbers, integers or a pattern", shown(other)),
        };
        self.mirror = match symmetry {
            b"general" => None,
            b"symmetric" | b"hermitian" => Some(1.0),
            b"skew-symmetric" => Some(-1.0),
            other => bail!("{} is no kind of symmetry", shown(other)),
        };
        Ok(())
    }

    fn read_size(&mut self, line: &[u8]) -> Result<()> {
        let items: Vec<&[u8]> = lines::items(line).collect();
        ensure!(items.len() == 2 + usize::from(self.has_coordinates), "this is not the size of the matrix");
        (self.n_rows, self.n_columns) = (lines::index(items[0])?, lines::index(items[1])?);
        ensure!(self.mirror.is_none() || self.n_rows == self.n_columns, "a symmetric matrix must be square");
        let n_rows = u64::from(self.n_rows);
        self.n_listed = match (items.get(2), self.mirror) {
            (Some(count), _) => lines::number(count)? as u64,
            (None, None) => n_rows * u64::from(self.n_columns),
            (None, Some(_)) => n_rows * (n_rows + 1) / 2 - n_rows * u64::from(self.first_listed_row(1) - 1),
        };
        Ok(())
    }

    /// In an array. A skew-symmetric one has zeros on its diagonal, and leaves them out.
    fn first_listed_row(&self, column: u32) -> u32 {
        self.mirror.map_or(1, |factor| column.saturating_add(u32::from(factor < 0.0)))
    }

    /// `row` and `column` count from 1.
    fn put(&self, cells: &mut Cells, row: u32, column: u32, value: f64) -> Result<()> {
        ensure!(
            (1..=self.n_rows).contains(&row) && (1..=self.n_columns).contains(&column),
            "row {row} and column {column} lie outside the matrix of {} by {}",
            self.n_rows,
            self.n_columns
        );
        let mirrored = self.mirror.filter(|_| row != column).map(|factor| (column, row, factor * value));
        for (row, column, value) in [(row, column, value)].into_iter().chain(mirrored) {
            let (row, column) = if self.is_transposed { (column, row) } else { (row, column) };
            cells.push(row - 1, column, value);
        }
        Ok(())
    }

    fn read_cell(&self, cells: &mut Cells, line: &[u8]) -> Result<()> {
        let mut items = lines::items(line);
        let mut next = || items.next().context("it has too few numbers; the file may be cut off");
        let (row, column) = (lines::index(next()?)?, lines::index(next()?)?);
        let value = if self.has_values { lines::number(next()?)? } else { 1.0 };
        ensure!(items.next().is_none(), "it has more numbers than a cell takes");
        self.put(cells, row, column, value)
    }
}

pub fn read(content: Content, options: &ReadOptions, control: &Control) -> Result<Sparse> {
    let (mut lines, budget) = (Lines::new(content), Budget::new(control));
    let mut layout = Layout { is_transposed: options.transpose, ..Layout::default() };
    lines.statement(b"")?.context("there is no banner")?.for_each(|line| layout.read_banner(line))?;
    lines
        .statement(b"%")?
        .context("the file ends before the matrix's size")?
        .for_each(|line| layout.read_size(line))?;
    let (n_rows, n_columns) =
        if options.transpose { (layout.n_columns, layout.n_rows) } else { (layout.n_rows, layout.n_columns) };
    budget.admit(&mut Cells::default(), n_rows as usize)?;

    let counted = if layout.has_coordinates {
        lines.map(control, |block| cells_of(block, &budget, |cells, line| layout.read_cell(cells, line)))?
    } else {
        read_array(lines, &layout, &budget, control)?
    };
    let (mut blocks, counts): (Vec<Cells>, Vec<u64>) = counted.into_iter().unzip();
    let (found, listed) = (counts.iter().sum::<u64>(), layout.n_listed);
    ensure!(found == listed, "the size promises {listed} cells, and there are {found}; the file may be cut off");
    let known = indices_of(&options.known_names).filter(|index| (1..=n_columns).contains(index)).collect();
    let numbering = Numbering::apply(&mut blocks, 1, Some(n_columns), known)?;
    let matrix = Matrix::new(n_rows as usize, numbering.indices.len(), blocks);
    let names = numbering.names();
    Ok(Sparse { positions: numbering.positions(), ..Sparse::new(matrix, names) })
}

/// Also gives the number of lines that list a cell.
fn cells_of(
    block: &Block,
    budget: &Budget,
    mut read: impl FnMut(&mut Cells, &[u8]) -> Result<()>,
) -> Result<(Cells, u64)> {
    let (mut cells, mut count) = (Cells::default(), 0);
    block.for_each(|line| {
        if line[0] == b'%' {
            return Ok(());
        }
        count += 1;
        read(&mut cells, line)
    })?;
    budget.admit(&mut cells, 0)?;
    Ok((cells, count))
}

/// A cell's place follows from all the lines before it, so the blocks are read in turn.
fn read_array(mut lines: Lines, layout: &Layout, budget: &Budget, control: &Control) -> Result<Vec<(Cells, u64)>> {
    let (mut row, mut column, mut blocks) = (layout.first_listed_row(1), 1, Vec::new());
    let mut read = |cells: &mut Cells, line: &[u8]| {
        layout.put(cells, row, column, lines::number(line)?)?;
        row += 1;
        if row > layout.n_rows {
            column += 1;
            row = layout.first_listed_row(column);
        }
        Ok(())
    };
    while let Some(block) = lines.block()? {
        control.check()?;
        blocks.push(cells_of(&block, budget, &mut read)?);
    }
    Ok(blocks)
}
