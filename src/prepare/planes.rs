//! Binned columns in the form that counts fastest: bit planes, eight columns to a group, bytes where levels are many,
//! or lists of cells where most are zero.

use super::bins::{Binner, Codes};
use super::coded::{Coded, Coder, SparseCodes};
use super::view::View;
use crate::kernel::{LANES, Lanes, PlaneBlock, PlaneSet, simd};
use crate::stats::entropy::n_ln_n_table;
use crate::stats::ranges;
use anyhow::Result;
use rayon::prelude::*;
use std::ops::Range;
use std::sync::OnceLock;

/// Past this, planes cost more time and memory than a byte histogram.
const MOST_PLANED_LEVELS: usize = 12;

/// One binned column, before it joins a group.
struct Column {
    feature: usize,
    levels: usize,
    cells: Cells,
}

#[derive(Default)]
enum Cells {
    Listed(Vec<Listed>),
    Planes(Vec<u64>),
    Bytes(Vec<u8>),
    #[default]
    Taken,
}

impl Cells {
    /// Columns share a group only with their like.
    fn rank(&self) -> usize {
        match self {
            Self::Listed(_) => 0,
            Self::Planes(_) => 1,
            Self::Bytes(_) | Self::Taken => 2,
        }
    }
}

/// A cell of a mostly-zero column. The rows that are not listed have level 0.
#[derive(Clone, Copy)]
struct Listed {
    row: u32,
    lane: u8,
    level: u8,
}

/// The level of zero changes places with level 0.
fn listed(SparseCodes { rows, codes, of_zero, .. }: SparseCodes) -> Vec<Listed> {
    let cells = rows.into_iter().zip(codes).filter(|&(_, code)| code != of_zero);
    cells.map(|(row, code)| Listed { row, lane: 0, level: if code == 0 { of_zero } else { code } }).collect()
}

enum Storage {
    /// `margins` is by stratum.
    Planes {
        planes: Vec<Lanes>,
        margins: Vec<Lanes>,
    },
    Bytes(Vec<u8>),
    Listed(Vec<Listed>),
}

pub struct Group {
    /// The feature in each lane.
    pub features: Vec<usize>,
    pub levels: usize,
    /// The rows at each level.
    pub totals: Vec<Lanes>,
    storage: Storage,
}

/// One column, laid out to meet every group.
pub struct Partner {
    pub levels: usize,
    /// `[stratum][level]`.
    pub margins: Vec<u32>,
    pub totals: Vec<u32>,
    planes: Vec<u64>,
    codes: OnceLock<Vec<u8>>,
}

pub struct Binned {
    pub groups: Vec<Group>,
    /// Each feature's group and lane.
    pub places: Vec<(usize, usize)>,
    pub strata: Vec<Range<usize>>,
    pub n_ln_n: Vec<f64>,
    /// The words of each stratum.
    words: Vec<Range<usize>>,
    /// How many times each row counts. Planes cannot hold that, so all columns are then bytes.
    copies: Option<Vec<u32>>,
    /// Each row's stratum, if any column is listed.
    stratum_of: Vec<u32>,
}

/// Room for one group's counts, kept from one call to the next.
#[derive(Default)]
pub struct Scratch {
    counts: Vec<Lanes>,
    bytes: Vec<u32>,
}

impl Binned {
    pub fn new(view: &mut View, binner: &Binner) -> Result<Self> {
        let strata: Vec<Range<usize>> = binner.strata.iter().filter(|rows| !rows.is_empty()).cloned().collect();
        let most_planed = if binner.counts.is_some() { 0 } else { MOST_PLANED_LEVELS };
        let mut columns = Coder::new(view, binner).reduce(view, |coded| Column {
            feature: 0,
            levels: coded.levels(),
            cells: match coded {
                Coded::Sparse(codes) => Cells::Listed(listed(codes)),
                Coded::Dense(Codes { codes, levels }) if levels <= most_planed => {
                    Cells::Planes(simd().planes(&codes, levels, &strata))
                }
                Coded::Dense(Codes { codes, .. }) => Cells::Bytes(codes),
            },
        })?;
        let words = ranges(strata.iter().map(|rows| rows.len().div_ceil(64)));
        let mut binned = Self {
            groups: Vec::new(),
            places: vec![(0, 0); columns.len()],
            n_ln_n: n_ln_n_table(binner.total()),
            copies: binner.copies().map(<[u32]>::to_vec),
            stratum_of: if view.data.sparsity.is_used() { crate::stats::codes(&strata) } else { Vec::new() },
            strata,
            words,
        };

        // Columns with equally many levels share a group, so that no lane counts empty planes.
        columns.iter_mut().enumerate().for_each(|(feature, column)| column.feature = feature);
        columns.sort_by_key(|column| (column.cells.rank(), column.levels));
        for alike in columns.chunk_by_mut(|a, b| a.cells.rank() == b.cells.rank()) {
            let lanes = if matches!(alike[0].cells, Cells::Bytes(_)) { 1 } else { LANES };
            let groups: Vec<Group> = alike.par_chunks_mut(lanes).map(|members| binned.group(members)).collect();
            binned.groups.extend(groups);
        }
        for (index, group) in binned.groups.iter().enumerate() {
            group.features.iter().enumerate().for_each(|(lane, &feature)| binned.places[feature] = (index, lane));
        }
        Ok(binned)
    }

    fn n_words(&self) -> usize {
        self.words[self.words.len() - 1].end
    }

    /// Counting each row's copies.
    pub fn n_rows(&self) -> usize {
        self.n_ln_n.len() - 1
    }

    fn table(&self, codes: Vec<u8>, levels: usize) -> Vec<u32> {
        Codes { codes, levels }.table_of_copies(&self.strata, self.copies.as_deref())
    }

    /// Takes the members' cells, so that the table is never held twice.
    fn group(&self, members: &mut [Column]) -> Group {
        let levels = members[members.len() - 1].levels;
        let mut totals = vec![Lanes::default(); levels];
        let (mut planes, mut listed, mut bytes) = (Vec::new(), Vec::new(), Vec::new());
        let is_listed = matches!(members[0].cells, Cells::Listed(_));
        for (lane, member) in members.iter_mut().enumerate() {
            match std::mem::take(&mut member.cells) {
                Cells::Listed(own) => listed.extend(own.into_iter().map(|cell| Listed { lane: lane as u8, ..cell })),
                Cells::Planes(own) => {
                    planes.resize((levels - 1) * self.n_words(), Lanes::default());
                    planes.iter_mut().zip(own).for_each(|(words, word)| words.0[lane] = word);
                }
                Cells::Bytes(own) => bytes = own,
                Cells::Taken => {}
            }
        }
        let storage = if is_listed {
            listed.shrink_to_fit();
            self.count_listed(&listed, |_| 0, &[self.n_rows() as u32], &mut totals);
            Storage::Listed(listed)
        } else if bytes.is_empty() {
            let sizes: Vec<_> = self.words.iter().cloned().zip(self.strata.iter().map(Range::len)).collect();
            let margins = simd().margins(&planes, levels, &sizes);
            margins.iter().enumerate().for_each(|(index, &counts)| totals[index % levels] += counts);
            Storage::Planes { planes, margins }
        } else {
            let table = self.table(bytes.clone(), levels);
            table.iter().enumerate().for_each(|(cell, &count)| totals[cell % levels].0[0] += u64::from(count));
            Storage::Bytes(bytes)
        };
        Group { features: members.iter().map(|member| member.feature).collect(), levels, totals, storage }
    }

    /// Fills `counts`, which start at 0, as `[part][level]`. `sizes` has the rows in each part.
    #[inline]
    fn count_listed(&self, cells: &[Listed], part_of: impl Fn(usize) -> usize, sizes: &[u32], counts: &mut [Lanes]) {
        let levels = counts.len() / sizes.len();
        counts.iter_mut().step_by(levels).zip(sizes).for_each(|(zeros, &size)| zeros.0 = [size.into(); LANES]);
        for &Listed { row, lane, level } in cells {
            let start = part_of(row as usize) * levels;
            let copies = self.copies.as_ref().map_or(1, |copies| u64::from(copies[row as usize]));
            counts[start].0[lane as usize] -= copies;
            counts[start + level as usize].0[lane as usize] += copies;
        }
    }

    /// A feature as a partner; `None` is a column with one level, to count a group against the classes alone.
    pub fn partner(&self, feature: Option<usize>) -> Partner {
        let (levels, planes, margins) = match feature.map(|feature| self.places[feature]) {
            None => (1, Vec::new(), self.table(vec![0; self.strata[self.strata.len() - 1].end], 1)),
            Some((group, lane)) => match &self.groups[group] {
                Group { levels, storage: Storage::Planes { planes, margins }, .. } => (
                    *levels,
                    planes.iter().map(|words| words.0[lane]).collect(),
                    margins.iter().map(|counts| counts.0[lane] as u32).collect(),
                ),
                Group { levels, storage: Storage::Listed(cells), .. } => {
                    let mut codes = vec![0; self.stratum_of.len()];
                    let own = cells.iter().filter(|cell| cell.lane as usize == lane);
                    own.for_each(|cell| codes[cell.row as usize] = cell.level);
                    (*levels, simd().planes(&codes, *levels, &self.strata), self.table(codes, *levels))
                }
                Group { levels, storage: Storage::Bytes(codes), .. } => {
                    (*levels, simd().planes(codes, *levels, &self.strata), self.table(codes.clone(), *levels))
                }
            },
        };
        let totals = crate::stats::entropy::margins(&margins, levels).1;
        Partner { levels, margins, totals, planes, codes: OnceLock::new() }
    }

    fn codes_of<'a>(&self, partner: &'a Partner) -> &'a [u8] {
        partner.codes.get_or_init(|| {
            let mut codes = vec![(partner.levels - 1) as u8; self.strata[self.strata.len() - 1].end];
            for (level, plane) in (0..).zip(partner.planes.chunks(self.n_words())) {
                for (rows, words) in self.strata.iter().zip(&self.words) {
                    for (codes, &word) in codes[rows.clone()].chunks_mut(64).zip(&plane[words.clone()]) {
                        std::iter::successors(Some(word), |bits| Some(bits & bits.wrapping_sub(1)))
                            .take_while(|&bits| bits != 0)
                            .for_each(|bits| codes[bits.trailing_zeros() as usize] = level);
                    }
                }
            }
            codes
        })
    }

    /// The joint counts of a group and a partner as `[partner level][group level]`, and with `by_class` also
    /// each lane's `Σ N ln N` over those counts within each stratum.
    pub fn count<'a>(
        &self,
        group: &Group,
        partner: &Partner,
        by_class: bool,
        scratch: &'a mut Scratch,
    ) -> (&'a [Lanes], [f64; LANES]) {
        let n_cells = group.levels * partner.levels;
        let (counts, mut within) = (&mut scratch.counts, [0.0; LANES]);
        match &group.storage {
            Storage::Planes { planes, margins } => {
                let all_words = 0..self.n_words();
                let (strata, margins, partner_margins) = if by_class {
                    (self.words.as_slice(), margins, &partner.margins)
                } else {
                    (std::slice::from_ref(&all_words), &group.totals, &partner.totals)
                };
                counts.resize(n_cells * strata.len(), Lanes::default());
                let block = PlaneBlock { levels: group.levels, planes, margins };
                simd().joint_counts(
                    &block,
                    &PlaneSet { levels: partner.levels, planes: &partner.planes, margins: partner_margins },
                    strata,
                    counts,
                );
                if by_class {
                    within = simd().look_up(&self.n_ln_n, counts);
                    simd().fold_tables(counts, n_cells);
                }
            }
            Storage::Listed(cells) => {
                let (codes, sizes) =
                    (self.codes_of(partner), if by_class { &partner.margins } else { &partner.totals });
                let per_stratum = if by_class { partner.levels } else { 0 };
                counts.clear();
                counts.resize(group.levels * sizes.len(), Lanes::default());
                let part_of = |row: usize| self.stratum_of[row] as usize * per_stratum + codes[row] as usize;
                self.count_listed(cells, part_of, sizes, counts);
                if by_class {
                    within = simd().look_up(&self.n_ln_n, counts);
                    simd().fold_tables(counts, n_cells);
                }
            }
            Storage::Bytes(codes) => {
                counts.clear();
                counts.resize(n_cells, Lanes::default());
                scratch.bytes.resize(n_cells.max(scratch.bytes.len()), 0);
                for rows in &self.strata {
                    let pairs = codes[rows.clone()].iter().zip(&self.codes_of(partner)[rows.clone()]);
                    let cells = pairs.map(|(&x, &w)| w as usize * group.levels + x as usize);
                    match &self.copies {
                        Some(copies) => cells
                            .clone()
                            .zip(&copies[rows.clone()])
                            .for_each(|(cell, copies)| scratch.bytes[cell] += copies),
                        None => cells.clone().for_each(|cell| scratch.bytes[cell] += 1),
                    }
                    let mut empty_cell = |cell: usize| {
                        let count = std::mem::take(&mut scratch.bytes[cell]);
                        within[0] += self.n_ln_n[count as usize];
                        counts[cell].0[0] += u64::from(count);
                    };
                    if rows.len() < n_cells {
                        cells.for_each(&mut empty_cell)
                    } else {
                        (0..n_cells).for_each(&mut empty_cell)
                    }
                }
            }
        }
        (&counts[..n_cells], within)
    }
}
