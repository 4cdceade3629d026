//! Information between binned columns and the target, in bits, for the pairwise engine.
//!
//! `I(x; y | w)` is corrected by its mean when `x` is shuffled within each level of `w`. Shuffling the target
//! instead would over-correct wherever `w` already tells the classes apart.

use super::pairwise::{self, Rule, Source, Terms};
use crate::criterion::{Criterion, Id};
use crate::kernel::{LANES, Lanes, simd};
use crate::prepare::View;
use crate::prepare::bins::Binner;
use crate::prepare::planes::{self, Binned, Scratch};
use crate::settings::Settings;
use crate::stats::entropy::{Chance, Estimator, bits, bits_per_nat, total_entropy};
use anyhow::Result;
use rayon::prelude::*;
use std::array::from_fn;

pub struct Information {
    binned: Binned,
    is_corrected: bool,
    /// How much of a count stands for one row.
    per_row: f64,
    relevance: Vec<Terms>,
}

pub struct Partner {
    column: planes::Partner,
    /// `I(w; y)`, corrected and raw.
    relevance: (f64, f64),
    /// `n · H(y | w)` and `n · H(w)`.
    conditional_entropy: f64,
    entropy: f64,
    /// Chance for the classes within each level, and for the levels themselves.
    within_levels: Vec<Chance>,
    of_levels: std::sync::OnceLock<Chance>,
}

/// What a group of candidates `x` shows beside a chosen column `w`.
pub struct Beside {
    /// `I(x; y | w)`.
    pub conditional: Terms,
    /// `I(x, w; y)`.
    pub joint: Terms,
    /// `H(x, w, y)`.
    pub entropy: [f64; LANES],
}

pub fn build<R: Rule<Information>>(view: &mut View, settings: &Settings) -> Result<Box<dyn Criterion>> {
    pairwise::build::<_, R>(Information::new(view, settings)?, &view.control)
}

impl Information {
    pub fn new(view: &mut View, settings: &Settings) -> Result<Self> {
        let binner = Binner::new(&view.target, settings);
        let (binned, per_row) = (Binned::new(view, &binner)?, binner.per_row());
        let mut information =
            Self { binned, per_row, is_corrected: settings.estimator() == Estimator::Corrected, relevance: Vec::new() };
        let nothing = information.prepare(None, (0.0, 0.0));
        let alone = |scratch: &mut Scratch, group| information.beside(group, &nothing, scratch).conditional;
        information.relevance =
            (0..information.binned.groups.len()).into_par_iter().map_init(Scratch::default, alone).collect();
        Ok(information)
    }

    fn prepare(&self, id: Option<Id>, relevance: (f64, f64)) -> Partner {
        let column = self.binned.partner(id);
        let classes: Vec<Vec<u32>> = (0..column.levels)
            .map(|level| column.margins[level..].iter().step_by(column.levels).copied().collect())
            .collect();
        Partner {
            relevance,
            conditional_entropy: classes.iter().map(|sizes| total_entropy(sizes)).sum(),
            entropy: total_entropy(&column.totals),
            within_levels: classes
                .iter()
                .filter(|_| self.is_corrected)
                .map(|sizes| Chance::scaled(sizes, self.per_row, &self.binned.n_ln_n))
                .collect(),
            of_levels: <_>::default(),
            column,
        }
    }

    #[inline]
    pub fn beside(&self, group: usize, partner: &Partner, scratch: &mut Scratch) -> Beside {
        let (group, n_ln_n) = (&self.binned.groups[group], &self.binned.n_ln_n);
        let (cells, by_class) = self.binned.count(group, &partner.column, true, scratch);
        let by_cell = simd().look_up(n_ln_n, cells);
        let mut expected = [0.0; LANES];
        for (chance, cells) in partner.within_levels.iter().zip(cells.chunks(group.levels)) {
            let (leading, rest) = (chance.leading(group.levels), rest_of_chance(chance, cells, group.features.len()));
            expected = from_fn(|lane| expected[lane] + leading + rest[lane]);
        }
        let n_rows = self.binned.n_rows();
        let per_bit = bits_per_nat(n_rows);
        let raw = from_fn(|lane| bits((by_class[lane] - by_cell[lane] + partner.conditional_entropy) * per_bit));
        let value = from_fn(|lane| raw[lane] - expected[lane] * per_bit);
        Beside {
            conditional: Terms { value, raw, gain: value },
            joint: Terms {
                value: value.map(|value| value + partner.relevance.0),
                raw: raw.map(|raw| raw + partner.relevance.1),
                gain: value,
            },
            entropy: from_fn(|lane| (n_ln_n[n_rows] - by_class[lane]) * per_bit),
        }
    }

    /// `I(x; w)`, which the correction never takes below 0; and `H(x) + H(w)`.
    pub fn redundancy(&self, group: usize, partner: &Partner, scratch: &mut Scratch) -> (Terms, [f64; LANES]) {
        let (group, n_ln_n) = (&self.binned.groups[group], &self.binned.n_ln_n);
        let by_cell = simd().look_up(n_ln_n, self.binned.count(group, &partner.column, false, scratch).0);
        let by_level = simd().look_up(n_ln_n, &group.totals);
        let n_rows = self.binned.n_rows();
        let per_bit = bits_per_nat(n_rows);
        let raw = from_fn(|lane| bits((by_cell[lane] - by_level[lane] + partner.entropy) * per_bit));
        let mut value = raw;
        if self.is_corrected {
            let chance = partner.of_levels.get_or_init(|| Chance::scaled(&partner.column.totals, self.per_row, n_ln_n));
            let (leading, rest) =
                (chance.leading(group.levels), rest_of_chance(chance, &group.totals, group.features.len()));
            value = from_fn(|lane| (raw[lane] - (leading + rest[lane]) * per_bit).max(0.0));
        }
        (
            Terms { value, raw, gain: value },
            from_fn(|lane| (n_ln_n[n_rows] - by_level[lane] + partner.entropy) * per_bit),
        )
    }
}

/// For each lane, what its `cells` add to the leading term. Where counts are scaled, a group is one column.
#[inline]
fn rest_of_chance(chance: &Chance, cells: &[Lanes], n_lanes: usize) -> [f64; LANES] {
    if chance.is_scaled() {
        let of_lane = |lane: usize| cells.iter().map(|cell| chance.rest_of(cell.0[lane] as u32)).sum();
        from_fn(|lane| if lane < n_lanes { of_lane(lane) } else { 0.0 })
    } else {
        simd().look_up(chance.rest(), cells)
    }
}

impl Source for Information {
    type Partner = Partner;
    type Scratch = Scratch;

    fn places(&self) -> &[(usize, usize)] {
        &self.binned.places
    }

    fn relevance(&self) -> &[Terms] {
        &self.relevance
    }

    fn partner(&self, id: Id) -> Partner {
        let (group, lane) = self.binned.places[id];
        self.prepare(Some(id), (self.relevance[group].value[lane], self.relevance[group].raw[lane]))
    }
}
