//! Loops over delimited text: finding separators, and reading short decimals without a branch.
//!
//! **Separators.** Comparing 64 bytes with one byte gives a 64-bit mask, and each set bit is the end of a field.
//! The bits from the first quote on are cleared, and the caller says where the quoted field ends.
//!
//! **Decimals.** A field of up to eight bytes is one `u64`, so a vector reads several fields at once:
//!
//! ```text
//! -12.75      drop the sign, turn characters into digits, and align the field's end with the word's
//! 00012.75    find the byte that is no digit, and close the gap; its position gives the places, 2
//! 00001275    join neighbours three times, by 10, 100 and 10,000: 00 00 12 75, 0000 1275, 1275
//! ```
//!
//! Every field takes all the steps, and a last check marks those that were not such a decimal as unread.

use super::isa::{Isa, vectorised};

/// The bytes that must follow the text, so that a load near its end stays inside the buffer.
pub const PADDING: usize = 64;

/// A cell in four bytes: a 28-bit payload over a 4-bit tag. A tag up to 12 is a decimal's number of places.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Cell(u32);

impl Cell {
    pub const EMPTY: Self = Self(13);
    /// The tag of an index into a list of numbers too long to pack.
    pub const LONG: u32 = 14;
    /// The tag of an index into a list of words.
    pub const WORD: u32 = 15;
    /// Not a short decimal: the caller decides what it is.
    pub const UNREAD: Self = Self(u32::MAX);

    pub fn new(payload: i32, tag: u32) -> Self {
        Self((payload << 4) as u32 | tag)
    }

    #[inline(always)]
    pub fn tag(self) -> u32 {
        self.0 & 15
    }

    #[inline(always)]
    pub fn payload(self) -> i32 {
        self.0 as i32 >> 4
    }
}

/// A 1 in each byte. Times a byte, it repeats that byte eight times.
const ONES: u64 = 0x0101_0101_0101_0101;

/// Reads a field of `length` bytes, of which `word` holds the first eight, as `-ddd.ddd`.
#[inline(always)]
fn short_decimal(word: u64, length: u64, point: u8) -> Cell {
    let negative = u64::from(word & 0xFF == u64::from(b'-'));
    let size = length.wrapping_sub(negative);
    let left = (word >> (8 * negative)) ^ (ONES * u64::from(b'0'));
    // The last character goes to the top byte, so the bytes below the field read as leading zeros.
    let digits = left << (64u64.wrapping_sub(size.wrapping_mul(8)) & 63);
    // Adding 0x76 carries any byte over 9 into its top bit.
    let non_digits = ((digits.wrapping_add(ONES * 0x76) | digits) >> 7) & ONES;
    let point_byte = (non_digits << 8).wrapping_sub(non_digits);
    let before = if non_digits == 0 { 0 } else { non_digits.wrapping_sub(1) };
    let after = !(before | point_byte);
    let places = if non_digits == 0 { 0 } else { u64::from(non_digits.leading_zeros()) / 8 };

    let mut number = (digits & after) | ((digits & before) << 8);
    number = (number.wrapping_mul(10).wrapping_add(number >> 8)) & 0x00FF_00FF_00FF_00FF;
    number = (number.wrapping_mul(100).wrapping_add(number >> 16)) & 0x0000_FFFF_0000_FFFF;
    number = (number & 0xFFFF) * 10_000 + (number >> 32);
    let signed = (number ^ negative.wrapping_neg()).wrapping_add(negative);

    let one_point = (non_digits & non_digits.wrapping_sub(1) == 0)
        & ((digits ^ (ONES * u64::from(point ^ b'0'))) & point_byte == 0);
    // `007` may be a code, whose spelling has to survive.
    let padded = (size > 1) & (left & 0xF0FF == 0);
    let is_valid = (length <= 8) & (size > u64::from(non_digits != 0)) & one_point & !padded;
    let cell = if is_valid { signed << 4 | places } else { u64::from(Cell::UNREAD.0) };
    Cell(if length == 0 { u64::from(Cell::EMPTY.0) } else { cell } as u32)
}

impl Isa {
    /// Appends the position of each separator and line end to `ends`, and at each line end the number of
    /// positions so far to `lines`. At a double quote, `skip` says where to go on.
    /// `text` ends with [`PADDING`] zeros.
    pub fn separators(
        self,
        text: &[u8],
        [separator, newline]: [u8; 2],
        skip: impl Fn(usize) -> usize,
        ends: &mut Vec<u32>,
        lines: &mut Vec<u32>,
    ) {
        vectorised!(self, |isa| {
            let mut at = 0;
            while let Some(chunk) = text.get(at..).and_then(<[u8]>::first_chunk) {
                let quotes = isa.equal_bytes(chunk, b'"');
                let plain = (quotes & quotes.wrapping_neg()).wrapping_sub(1);
                let mut newlines = isa.equal_bytes(chunk, newline) & plain;
                let mut found = (isa.equal_bytes(chunk, separator) & plain) | newlines;
                while newlines != 0 {
                    let through = newlines ^ (newlines - 1);
                    lines.push(ends.len() as u32 + (found & through).count_ones());
                    newlines &= newlines - 1;
                }
                // Twelve at a time and then cut back, since a loop of the exact length mispredicts its end.
                let length = ends.len() + found.count_ones() as usize;
                while found != 0 {
                    let mut batch = [0; 12];
                    for end in &mut batch {
                        *end = at as u32 + found.trailing_zeros();
                        found &= found.wrapping_sub(1);
                    }
                    ends.extend_from_slice(&batch);
                }
                ends.truncate(length);
                at = if quotes == 0 { at + 64 } else { skip(at + quotes.trailing_zeros() as usize) };
            }
        });
    }

    /// Reads the fields between consecutive `bounds` (each a separator's position) into `cells`,
    /// and says whether any is left [`Cell::UNREAD`].
    pub fn short_decimals(self, text: &[u8], bounds: &[u32], point: u8, cells: &mut [Cell]) -> bool {
        assert_eq!(bounds.len(), cells.len() + 1);
        vectorised!(self, |_| {
            let mut words = [0; 256];
            let mut unread = false;
            for (index, cells) in cells.chunks_mut(words.len()).enumerate() {
                let bounds = &bounds[index * words.len()..][..=cells.len()];
                for (word, before) in words.iter_mut().zip(&bounds[..cells.len()]) {
                    let start = before.wrapping_add(1) as usize;
                    *word = u64::from_le_bytes(text[start..start + 8].try_into().expect("eight bytes"));
                }
                for (((cell, word), before), end) in cells.iter_mut().zip(&words).zip(bounds).zip(&bounds[1..]) {
                    *cell = short_decimal(*word, u64::from(end.wrapping_sub(*before).wrapping_sub(1)), point);
                    unread |= *cell == Cell::UNREAD;
                }
            }
            unread
        })
    }

    /// The value of each decimal and NaN for any other cell, and whether any is a long number or a word.
    pub fn decimal_values(self, cells: &[Cell]) -> (Vec<f64>, bool) {
        vectorised!(self, |_| {
            let mut values = vec![0.0; cells.len()];
            let mut highest = 0;
            for (value, cell) in values.iter_mut().zip(cells) {
                let factor = |bit: u32, power: f64| if cell.tag() & bit == 0 { 1.0 } else { power };
                // Both sides of the division are exact, so the quotient is the nearest double.
                let number =
                    f64::from(cell.payload()) / (factor(1, 1e1) * factor(2, 1e2) * factor(4, 1e4) * factor(8, 1e8));
                *value = if cell.tag() < Cell::EMPTY.0 { number } else { f64::NAN };
                highest = highest.max(cell.tag());
            }
            (values, highest >= Cell::LONG)
        })
    }
}
