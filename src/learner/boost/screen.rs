//! Cheap guesses at what features would add to a fit, from one pass over its gradients.
//!
//! Each guess is a chi-square of the gradients by the feature's levels, less what noise would give. It uses all the
//! rows at once and grows no tree, so it changes little when a few rows do.

use super::Booster;
use super::feature::Part;
use crate::kernel::{Sums, TREE_LEVELS};
use crate::learner::tree::{Column, Derivatives, Gradients, Histograms, Levels, Packed, luckiest_of};
use rayon::prelude::*;

/// How many groups of levels stand for a column where it is crossed with another.
const COARSE: usize = 4;

/// A fit's gradients on some of the booster's rows.
pub struct Residuals<'a> {
    pub(super) booster: &'a Booster,
    /// For all places, and 0 outside `places`.
    pub(super) gradients: Gradients,
    pub(super) places: Vec<u32>,
}

impl<'a> Residuals<'a> {
    pub(super) fn new<'p>(booster: &'a Booster, parts: impl Iterator<Item = (&'p [u32], Derivatives)>) -> Self {
        let n_rows = booster.rows.len();
        let (mut all, mut is_in) = (Derivatives::zeros(booster.loss.outputs(), n_rows), vec![false; n_rows]);
        for (places, derivatives) in parts {
            places.iter().for_each(|&place| is_in[place as usize] = true);
            for output in 0..all.outputs() {
                let (gradients, hessians) = derivatives.of_output(output);
                for ((&place, &gradient), &hessian) in places.iter().zip(gradients).zip(hessians) {
                    all.gradients[output * n_rows + place as usize] = gradient;
                    all.hessians[output * n_rows + place as usize] = hessian;
                }
            }
        }
        let places = (0..n_rows as u32).filter(|&place| is_in[place as usize]).collect();
        Self { booster, gradients: Gradients::new(&all, booster.seed), places }
    }

    /// For each of `features`, about how much loss it would save by itself.
    pub fn main_effects(&self, features: &[usize]) -> Vec<f64> {
        match &self.gradients {
            Gradients::One(packed) => self.by_feature(features, |parts| main_effects(packed, parts, &self.places)),
            Gradients::Several(packed) => self.by_feature(features, |parts| main_effects(packed, parts, &self.places)),
        }
    }

    /// For each of `features`, about how much more loss it would save where `partner` is known too.
    pub fn interactions(&self, features: &[usize], partner: usize) -> Vec<f64> {
        self.crossed(features, partner, Crossing::BeyondMainEffect)
    }

    /// For each of `features`, how much loss it would save beside `partner` alone.
    pub fn effects_given(&self, features: &[usize], partner: usize) -> Vec<f64> {
        self.crossed(features, partner, Crossing::Whole)
    }

    fn crossed(&self, features: &[usize], partner: usize, crossing: Crossing) -> Vec<f64> {
        let column = &self.booster.features[partner].parts[0].column;
        let (group_of, mut groups) = (groups_of_levels(column, COARSE), vec![Vec::new(); COARSE + 1]);
        for &place in &self.places {
            groups[group_of[column.codes[place as usize] as usize] as usize].push(place);
        }
        groups.retain(|places| !places.is_empty());
        match &self.gradients {
            Gradients::One(packed) => self.by_feature(features, |parts| crossed(packed, parts, &groups, crossing)),
            Gradients::Several(packed) => self.by_feature(features, |parts| crossed(packed, parts, &groups, crossing)),
        }
    }

    /// About the loss that the luckiest of this many columns of noise seems to save.
    pub fn luck(&self, n_features: usize) -> f64 {
        let chi_square = luckiest_of(n_features);
        match &self.gradients {
            Gradients::One(packed) => packed.loss_saved(packed.gain_as_rare_as(chi_square)),
            Gradients::Several(packed) => packed.loss_saved(packed.gain_as_rare_as(chi_square)),
        }
    }

    /// Sums what `estimate` says of each feature's parts.
    fn by_feature(&self, features: &[usize], estimate: impl Fn(&[&Part]) -> Vec<f64> + Sync) -> Vec<f64> {
        /// So many columns' histograms stay in the first-level cache.
        const BATCH: usize = 16;
        let parts_of = |&feature: &usize| &self.booster.features[feature].parts;
        let batch = |features: &[usize]| -> Vec<f64> {
            let mut estimates = estimate(&features.iter().flat_map(parts_of).collect::<Vec<_>>()).into_iter();
            features.iter().map(|feature| estimates.by_ref().take(parts_of(feature).len()).sum()).collect()
        };
        features.par_chunks(BATCH).flat_map_iter(batch).collect()
    }
}

#[derive(Clone, Copy)]
enum Crossing {
    Whole,
    BeyondMainEffect,
}

/// The gain from giving some groups of rows their own values, and how many values that adds.
#[derive(Clone, Copy, Default)]
struct Spread {
    gain: f32,
    freedom: f32,
}

impl Spread {
    fn among<const N: usize>(cells: &[Sums<N>], packed: &Packed<N>) -> Self {
        // About one row's hessian, so that a row that the fit is sure of cannot pass for a large effect.
        let ridge = packed.mean_hessian;
        let (mut spread, mut total) = (Self::default(), Sums::ZERO);
        for &cell in cells.iter().filter(|cell| cell.hessian() > 0.0) {
            spread.gain += cell.score(ridge);
            spread.freedom += cell.hessian() / (cell.hessian() + ridge);
            total += cell;
        }
        Self { gain: spread.gain - total.score(ridge), freedom: (spread.freedom - 1.0).max(0.0) }
    }

    /// Of a straight line through the levels' ranks.
    fn along<const N: usize>(cells: &[Sums<N>]) -> Self {
        let total = cells.iter().copied().sum::<Sums<N>>().hessian();
        let (mut below, mut squares, mut products) = (0.0, 1.0, [0.0; 8]);
        for cell in cells {
            let rank = (below + cell.hessian() / 2.0) / total.max(1.0) - 0.5;
            below += cell.hessian();
            squares += cell.hessian() * rank * rank;
            (0..Sums::<N>::GRADIENTS).for_each(|index| products[index] += rank * cell.gradient(index));
        }
        Self { gain: products.iter().map(|product| product * product).sum::<f32>() / squares, freedom: 1.0 }
    }

    /// What would hold on new rows, at a standard error below the estimate, with the values shrunk as James and
    /// Stein would.
    fn loss_saved<const N: usize>(self, packed: &Packed<N>) -> f64 {
        let noise = self.freedom * packed.chance_gain;
        let error = packed.chance_gain * (2.0 * self.freedom / packed.dimensions as f32).sqrt();
        let excess = self.gain - noise - error;
        if excess > 0.0 { packed.loss_saved(excess * (excess / self.gain)) } else { 0.0 }
    }
}

/// Which of `count` groups each level is in. Missing cells, and the rarer labels, are one more.
fn groups_of_levels(column: &Column, count: usize) -> [u8; TREE_LEVELS] {
    let (mut groups, present) = ([count as u8; TREE_LEVELS], column.present_levels());
    let width = if column.levels == Levels::Labels { 1.0 } else { (count as f32 / present.end as f32).min(1.0) };
    for (level, group) in groups[present].iter_mut().enumerate() {
        *group = (((level as f32 + 0.5) * width) as u8).min(count as u8);
    }
    groups
}

fn grouped<const N: usize, const CELLS: usize>(cells: &[Sums<N>], groups: &[u8]) -> [Sums<N>; CELLS] {
    let mut merged = [Sums::ZERO; CELLS];
    cells.iter().zip(groups).for_each(|(&cell, &group)| merged[group as usize] += cell);
    merged
}

/// The best of a few views of each part, from a straight line to a value for every label.
fn main_effects<const N: usize>(packed: &Packed<N>, parts: &[&Part], places: &[u32]) -> Vec<f64> {
    const FINE: usize = 12;
    let columns: Vec<&Column> = parts.iter().map(|part| &part.column).collect();
    let histograms = Histograms::new(&columns, &packed.of_rows, places);
    let estimate = |(cells, Part { column, labels }): (&[Sums<N>], &Part)| {
        let coarse: [_; COARSE + 1] = grouped(cells, &groups_of_levels(column, COARSE));
        let fine: [_; FINE + 1] = grouped(cells, &groups_of_levels(column, FINE));
        let [all, coarse, fine] = [cells, &coarse, &fine].map(|cells| Spread::among(cells, packed));
        let mut views = [all, coarse, fine, Spread::default(), Spread::default()];
        if column.levels != Levels::Labels {
            views[3] = Spread::along(&cells[column.present_levels()]);
        }
        if let Some(labels) = labels.as_ref().filter(|labels| labels.count > column.n_levels) {
            let mut cells = vec![Sums::ZERO; labels.count];
            for &place in places {
                cells[labels.of_rows[place as usize] as usize] += packed.of_rows[place as usize];
            }
            views[4] = Spread::among(&cells, packed);
        }
        // A trace of the raw gains orders the columns that show nothing.
        let trace = 1e-3 * packed.loss_saved(views[3].gain.max(coarse.gain / COARSE as f32));
        views.iter().map(|view| view.loss_saved(packed)).fold(trace, f64::max)
    };
    histograms.by_column(&columns).zip(parts.iter().copied()).map(estimate).collect()
}

/// What each part gains inside the `groups` of rows.
fn crossed<const N: usize>(packed: &Packed<N>, parts: &[&Part], groups: &[Vec<u32>], crossing: Crossing) -> Vec<f64> {
    let columns: Vec<&Column> = parts.iter().map(|part| &part.column).collect();
    let groupings: Vec<_> = columns.iter().map(|column| groups_of_levels(column, COARSE)).collect();
    let mut within = vec![Spread::default(); columns.len()];
    let mut across = vec![[Sums::ZERO; COARSE + 1]; columns.len()];
    for places in groups {
        let histograms = Histograms::new(&columns, &packed.of_rows, places);
        for (at, cells) in histograms.by_column(&columns).enumerate() {
            let coarse: [_; COARSE + 1] = grouped(cells, &groupings[at]);
            let spread = Spread::among(&coarse, packed);
            within[at] = Spread { gain: within[at].gain + spread.gain, freedom: within[at].freedom + spread.freedom };
            across[at].iter_mut().zip(coarse).for_each(|(total, cell)| *total += cell);
        }
    }
    let estimate = |(within, across): (Spread, [Sums<N>; COARSE + 1])| match crossing {
        // Not shrunk, since it is averaged over many partners.
        Crossing::Whole => packed.loss_saved((within.gain - within.freedom * packed.chance_gain).max(0.0)),
        Crossing::BeyondMainEffect => {
            let across = Spread::among(&across, packed);
            Spread { gain: within.gain - across.gain, freedom: (within.freedom - across.freedom).max(1.0) }
                .loss_saved(packed)
        }
    };
    within.into_iter().zip(across).map(estimate).collect()
}
