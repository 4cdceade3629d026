//! The information that a subset's columns hold about the target together, so that a step gains `I(x; y | S)`.

use super::{BoxedCursor, Criterion, Cursor, Detail, Doc, Family, Id, Move, Need, Spec};
use crate::control::Control;
use crate::prepare::View;
use crate::prepare::bins::{Binner, Codes};
use crate::settings::Settings;
use crate::stats::codes;
use crate::stats::entropy::{Chance, Estimator, bits, bits_per_nat, n_ln_n_table, total_entropy};
use crate::stats::random::derive;
use anyhow::Result;
use rayon::prelude::*;

pub const SPEC: Spec = Spec {
    name: "cmi",
    family: Family::Subset,
    is_monotone: |settings| settings.estimator() == Estimator::Plugin,
    effort: |rows| 30.0 * rows,
    reads_sparse: false,
    doc: Doc {
        formula: "`I(S; y)`, with each combination of the subset's levels as one cell. Monotone with `--estimator plugin`.",
        source: "Brown, Pocock, Zhao and Luján (2012)",
        text: "counted",
        cost: "`n p` a step",
        misleads: "After a few columns every row has a cell of its own, and later steps are guesses. Use `jmi`.",
    },
    build,
    ..Spec::COUNTING
};

struct Cmi {
    columns: Vec<Codes>,
    classes: Vec<u32>,
    /// How many times each row counts, where rows have weights.
    copies: Option<Vec<u32>>,
    n_ln_n: Vec<f64>,
    /// `n · H(y)`.
    entropy: f64,
    chance: Option<Chance>,
    control: Control,
}

fn build(view: &mut View, settings: &Settings) -> Result<Box<dyn Criterion>> {
    let binner = Binner::new(&view.target, settings);
    let (sizes, n_ln_n) = (binner.strata_sizes(), n_ln_n_table(binner.total()));
    Ok(Box::new(Cmi {
        columns: view.reduce(|parts| Some(binner.codes(&parts)))?,
        classes: codes(&binner.strata),
        copies: binner.copies().map(<[u32]>::to_vec),
        entropy: total_entropy(&sizes),
        chance: (settings.estimator() == Estimator::Corrected)
            .then(|| Chance::scaled(&sizes, binner.per_row(), &n_ln_n)),
        n_ln_n,
        control: view.control.clone(),
    }))
}

/// The rows by cell and then class.
struct Partition {
    rows: Vec<u32>,
    /// Where each run of one class ends, and whether its cell ends there too.
    runs: Vec<(u32, bool)>,
}

impl Cmi {
    /// A row's key is the XOR of a random word for each member's level, so one pass adds or removes a member.
    fn toggle(&self, keys: &mut [u64], id: Id) {
        let words: Vec<u64> = (0..self.columns[id].levels).map(|level| derive(id as u64, level as u64)).collect();
        keys.iter_mut().zip(&self.columns[id].codes).for_each(|(key, &code)| *key ^= words[code as usize]);
    }

    fn keys(&self, set: &[Id]) -> Vec<u64> {
        let mut keys = vec![0; self.classes.len()];
        set.iter().for_each(|&id| self.toggle(&mut keys, id));
        keys
    }

    fn cells(&self, keys: &[u64]) -> Partition {
        let mut sorted: Vec<(u64, u32)> = keys.iter().copied().zip(0..).collect();
        sorted.sort_by_key(|row| row.0);
        let ends_run = |at: usize| {
            let ends_cell = sorted.get(at + 1).is_none_or(|next| next.0 != sorted[at].0);
            (ends_cell || self.classes[sorted[at + 1].1 as usize] != self.classes[sorted[at].1 as usize])
                .then_some((at as u32 + 1, ends_cell))
        };
        Partition {
            runs: (0..sorted.len()).filter_map(ends_run).collect(),
            rows: sorted.iter().map(|row| row.1).collect(),
        }
    }

    /// The score and the raw information once the cells are split by `added`.
    fn measure(&self, cells: &Partition, added: Option<&Codes>) -> (f64, f64) {
        let levels = added.map_or(1, |added| added.levels);
        let (mut in_run, mut in_cell) = ([0u32; 256], [0u32; 256]);
        let (mut information, mut rest, mut n_cells, mut start) = (self.entropy, 0.0, 0, 0);
        let copies = |row: u32| self.copies.as_ref().map_or(1, |copies| copies[row as usize]);
        for &(end, ends_cell) in &cells.runs {
            let rows = &cells.rows[std::mem::replace(&mut start, end) as usize..end as usize];
            match added {
                Some(added) => rows.iter().for_each(|&row| in_run[added.codes[row as usize] as usize] += copies(row)),
                None => in_run[0] = rows.iter().copied().map(copies).sum(),
            }
            for (in_run, in_cell) in in_run[..levels].iter_mut().zip(&mut in_cell) {
                information += self.n_ln_n[*in_run as usize];
                *in_cell += std::mem::take(in_run);
            }
            for size in in_cell[..levels * usize::from(ends_cell)].iter_mut().map(std::mem::take) {
                information -= self.n_ln_n[size as usize];
                rest += self.chance.as_ref().map_or(0.0, |chance| chance.rest_of(size)) * f64::from(size > 0);
                n_cells += usize::from(size > 0);
            }
        }
        let per_bit = bits_per_nat(self.n_ln_n.len() - 1);
        let raw = bits(information * per_bit);
        let score = raw - self.chance.as_ref().map_or(0.0, |chance| chance.leading(n_cells) + rest) * per_bit;
        (if score.abs() < 1e-11 { 0.0 } else { score }, raw)
    }
}

impl Criterion for Cmi {
    fn subset(&self, set: &[Id]) -> Result<f64> {
        Ok(self.measure(&self.cells(&self.keys(set)), None).0)
    }

    fn cursor(&self, set: &[Id]) -> Result<BoxedCursor<'_>> {
        Ok(Box::new(Keys { cmi: self, keys: self.keys(set) }))
    }

    fn describe(&self, set: &[Id], score: f64) -> Detail {
        Detail { raw: Some(self.measure(&self.cells(&self.keys(set)), None).1), ..Detail::of(score) }
    }
}

#[derive(Clone)]
struct Keys<'a> {
    cmi: &'a Cmi,
    keys: Vec<u64>,
}

impl<'a> Cursor<'a> for Keys<'a> {
    fn probe(&mut self, moves: &[Move], _: Need) -> Result<Vec<f64>> {
        let (cmi, cells) = (self.cmi, self.cmi.cells(&self.keys));
        let value = |&step: &Move| {
            cmi.control.check()?;
            if step.is_add() {
                return Ok(cmi.measure(&cells, Some(&cmi.columns[step.id()])).0);
            }
            let mut keys = self.keys.clone();
            cmi.toggle(&mut keys, step.id());
            Ok(cmi.measure(&cmi.cells(&keys), None).0)
        };
        moves.par_iter().map(value).collect()
    }

    fn apply(&mut self, step: Move) -> Result<()> {
        self.cmi.toggle(&mut self.keys, step.id());
        Ok(())
    }

    fn fork(&self) -> Option<BoxedCursor<'a>> {
        Some(Box::new(self.clone()))
    }
}
