//! Joint counts on bit planes.
//!
//! A plane has one bit for each row, set where a column is at one level, so a joint count is AND and popcount.
//! Eight columns lie across the lanes and meet one partner column together: no sum crosses lanes, and 200 rows
//! run as well as a million. Rows are sorted by class and each class starts on a new word, so classes cost no
//! extra pass. The last level of either column has no plane, as it follows from the margins.

use super::isa::{Isa, vectorised};
use std::ops::Range;

pub const LANES: usize = 8;

/// One word or count for each of eight columns, on one cache line.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(align(64))]
pub struct Lanes(pub [u64; LANES]);

impl Lanes {
    #[inline(always)]
    fn minus(self, other: Self) -> Self {
        Self(std::array::from_fn(|lane| self.0[lane] - other.0[lane]))
    }
}

impl std::ops::AddAssign for Lanes {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = Self(std::array::from_fn(|lane| self.0[lane] + other.0[lane]));
    }
}

/// The planes of eight columns.
pub struct PlaneBlock<'a> {
    pub levels: usize,
    /// `[level][word]`, without the last level.
    pub planes: &'a [Lanes],
    /// `[stratum][level]`: how many rows are at each level.
    pub margins: &'a [Lanes],
}

/// The planes of one column.
pub struct PlaneSet<'a> {
    pub levels: usize,
    /// `[level][word]`, without the last level.
    pub planes: &'a [u64],
    /// `[stratum][level]`: how many rows are at each level.
    pub margins: &'a [u32],
}

impl Isa {
    /// The planes of all levels but the last, each class of `classes` starting on a new word.
    pub fn planes(self, codes: &[u8], levels: usize, classes: &[Range<usize>]) -> Vec<u64> {
        vectorised!(self, |isa| {
            let n_words: usize = classes.iter().map(|class| class.len().div_ceil(64)).sum();
            let mut planes = vec![0; (levels - 1) * n_words];
            let mut word = 0;
            for class in classes {
                for start in class.clone().step_by(64) {
                    let mut last = [0; 64];
                    let bytes = codes[start..].first_chunk().unwrap_or_else(|| {
                        last[..codes.len() - start].copy_from_slice(&codes[start..]);
                        &last
                    });
                    let inside = u64::MAX >> 64usize.saturating_sub(class.end - start);
                    for level in 0..levels - 1 {
                        planes[level * n_words + word] = isa.equal_bytes(bytes, level as u8) & inside;
                    }
                    word += 1;
                }
            }
            planes
        })
    }

    /// `[stratum][level]` counts of a block's planes. A stratum is a range of words and its number of rows.
    pub fn margins(self, planes: &[Lanes], levels: usize, strata: &[(Range<usize>, usize)]) -> Vec<Lanes> {
        vectorised!(self, |isa| {
            let n_words = strata.last().map_or(0, |(words, _)| words.end);
            let mut margins = Vec::with_capacity(strata.len() * levels);
            for (words, n_rows) in strata {
                let mut rest = Lanes([*n_rows as u64; LANES]);
                for level in 0..levels - 1 {
                    let mut count = Lanes::default();
                    for word in &planes[level * n_words..][words.clone()] {
                        isa.add_shared_bits(&mut count.0, &word.0, u64::MAX);
                    }
                    rest = rest.minus(count);
                    margins.push(count);
                }
                margins.push(rest);
            }
            margins
        })
    }

    /// Fills `counts`, laid out as `[stratum][partner level][block level]`. A stratum is a range of words.
    pub fn joint_counts(self, block: &PlaneBlock, partner: &PlaneSet, strata: &[Range<usize>], counts: &mut [Lanes]) {
        vectorised!(self, |isa| {
            let n_words = strata.last().map_or(0, |words| words.end);
            let (across, down) = (block.levels, partner.levels);
            for (stratum, words) in strata.iter().enumerate() {
                let table = &mut counts[stratum * across * down..][..across * down];
                for x in 0..across - 1 {
                    let plane = &block.planes[x * n_words..][words.clone()];
                    let mut w = 0;
                    while w < down - 1 {
                        let masks = &partner.planes[w * n_words + words.start..];
                        let cells = &mut table[w * across + x..];
                        w += match down - 1 - w {
                            1 => isa.count_pairs::<1>(plane, masks, n_words, cells, across),
                            2 => isa.count_pairs::<2>(plane, masks, n_words, cells, across),
                            3 => isa.count_pairs::<3>(plane, masks, n_words, cells, across),
                            _ => isa.count_pairs::<4>(plane, masks, n_words, cells, across),
                        };
                    }
                    let mut rest = block.margins[stratum * across + x];
                    for w in 0..down - 1 {
                        rest = rest.minus(table[w * across + x]);
                    }
                    table[(down - 1) * across + x] = rest;
                }
                for w in 0..down {
                    let mut rest = Lanes([u64::from(partner.margins[stratum * down + w]); LANES]);
                    for x in 0..across - 1 {
                        rest = rest.minus(table[w * across + x]);
                    }
                    table[w * across + across - 1] = rest;
                }
            }
        });
    }

    /// Each lane's sum of `table` at its counts. The table's last entry serves all larger counts.
    pub fn look_up(self, table: &[f64], counts: &[Lanes]) -> [f64; LANES] {
        let last = table.len().checked_sub(1).expect("a table has an entry");
        let mut sums = [0.0; LANES];
        for counts in counts {
            for (sum, &count) in sums.iter_mut().zip(&counts.0) {
                *sum += table[(count as usize).min(last)];
            }
        }
        sums
    }

    /// Adds the later tables of `size` cells to the first.
    pub fn fold_tables(self, tables: &mut [Lanes], size: usize) {
        vectorised!(self, |_| {
            let (first, later) = tables.split_at_mut(size);
            for table in later.chunks_exact(size) {
                for (total, &counts) in first.iter_mut().zip(table) {
                    *total += counts;
                }
            }
        });
    }

    /// Adds to `counts` how often each code occurs. Few levels take a vector pass each; more take one scalar pass.
    pub fn count_codes(self, codes: &[u8], counts: &mut [u32]) {
        vectorised!(self, |isa| {
            let (chunks, rest) = if counts.len() <= 16 { codes.as_chunks() } else { (&[][..], codes) };
            for (level, count) in counts.iter_mut().enumerate() {
                for chunk in chunks {
                    *count += isa.equal_bytes(chunk, level as u8).count_ones();
                }
            }
            rest.iter().for_each(|&code| counts[code as usize] += 1);
        });
    }

    /// Counts one plane against `N` of the partner's at once, so that each word is loaded once for all of them.
    #[inline(always)]
    fn count_pairs<const N: usize>(
        self,
        plane: &[Lanes],
        masks: &[u64],
        n_words: usize,
        cells: &mut [Lanes],
        across: usize,
    ) -> usize {
        let masks: [&[u64]; N] = std::array::from_fn(|n| &masks[n * n_words..][..plane.len()]);
        let mut totals = [[0; LANES]; N];
        for (index, word) in plane.iter().enumerate() {
            for n in 0..N {
                self.add_shared_bits(&mut totals[n], &word.0, masks[n][index]);
            }
        }
        for n in 0..N {
            cells[n * across] = Lanes(totals[n]);
        }
        N
    }
}
