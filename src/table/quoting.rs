//! Writes the cells of delimited text.

/// Adds a cell and a separator after it.
pub fn push_cell(line: &mut Vec<u8>, cell: &[u8], separator: u8) {
    if cell.iter().any(|&byte| byte == separator || matches!(byte, b'"' | b'\n' | b'\r')) {
        line.push(b'"');
        cell.iter().for_each(|&byte| line.extend(std::iter::repeat_n(byte, 1 + usize::from(byte == b'"'))));
        line.push(b'"');
    } else {
        line.extend_from_slice(cell);
    }
    line.push(separator);
}

/// Turns the last separator into a line end. A lone empty cell is quoted, or its row would read as a blank line.
pub fn end_line(text: &mut Vec<u8>, start: usize) {
    text.pop();
    text.extend_from_slice(if text.len() == start { b"\"\"\n" } else { b"\n" });
}

/// A number in its shortest form. A very large or small one has an exponent, so that it is not taken for a key.
pub fn spell(value: f64) -> String {
    if value == 0.0 || (1e-5..1e15).contains(&value.abs()) { value.to_string() } else { format!("{value:e}") }
}
