//! Aligned columns of text that fit a width.

use super::text::{clip, plain};
use console::measure_text_width;

const GAP: &str = "  ";

/// A plain table no wider than `width`. Numbers align right, and the widest text is clipped first.
pub fn grid(headers: &[&str], rows: &[Vec<String>], width: usize) -> String {
    let lines = padded_lines(headers, rows.iter().map(Vec::as_slice), width);
    lines.iter().map(|line| format!("{}\n", line.trim_end())).collect()
}

/// The header and then each row, padded to one width so that more can be drawn beside them.
pub fn padded_lines<'a>(headers: &[&str], rows: impl Iterator<Item = &'a [String]>, width: usize) -> Vec<String> {
    let mut table: Vec<Vec<String>> = vec![headers.iter().map(|header| plain(header)).collect()];
    table.extend(rows.map(|row| row.iter().map(|cell| plain(cell)).collect()));
    let n_columns = table.iter().map(Vec::len).max().unwrap_or(0);
    for row in &mut table {
        row.resize(n_columns, String::new());
    }
    let mut columns: Vec<Column> = (0..n_columns)
        .map(|index| Column {
            width: table.iter().map(|row| measure_text_width(&row[index])).max().unwrap_or(0),
            holds_numbers: holds_numbers(table[1..].iter().map(|row| row[index].as_str())),
        })
        .collect();
    narrow(&mut columns, width.saturating_sub(GAP.len() * n_columns.saturating_sub(1)));
    let line = |row: &Vec<String>| {
        let cells: Vec<String> = row.iter().zip(&columns).map(|(cell, column)| column.pad(cell)).collect();
        clip(&cells.join(GAP), width)
    };
    table.iter().map(line).collect()
}

/// Whether every cell is blank or a number, such as `1,200`, `5%`, `3/20` or `<1e-9999`.
pub fn holds_numbers<'a>(cells: impl Iterator<Item = &'a str>) -> bool {
    let mut filled = cells.filter(|cell| !cell.is_empty()).peekable();
    filled.peek().is_some() && filled.all(|cell| cell.replace([',', '%', '/', '<'], "").parse::<f64>().is_ok())
}

struct Column {
    width: usize,
    holds_numbers: bool,
}

impl Column {
    fn pad(&self, cell: &str) -> String {
        let cell = clip(cell, self.width);
        let padding = " ".repeat(self.width.saturating_sub(measure_text_width(&cell)));
        if self.holds_numbers { padding + &cell } else { cell + &padding }
    }
}

/// A clipped name can still be read and a clipped number cannot, so numbers shrink only once text is `STUB` wide.
fn narrow(columns: &mut [Column], room: usize) {
    const STUB: usize = 6;
    let total: usize = columns.iter().map(|column| column.width).sum();
    for _ in room..total {
        let widest =
            columns.iter_mut().max_by_key(|column| (!column.holds_numbers && column.width > STUB, column.width));
        match widest {
            Some(column) if column.width > 1 => column.width -= 1,
            _ => return,
        }
    }
}
