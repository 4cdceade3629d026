//! Drops flat columns, and each column that an earlier or more relevant one stands for.

use super::{Findings, Spec, space_of};
use crate::criterion::engine::column::Associator;
use crate::criterion::engine::information::Information;
use crate::criterion::engine::p_value::PValues;
use crate::criterion::engine::pairwise::Source;
use crate::criterion::{Detail, Id, Move};
use crate::kernel::simd;
use crate::option::Scope;
use crate::prepare::encode::{cross, single};
use crate::prepare::planes::Scratch;
use crate::prepare::{Feature, Variable, View};
use crate::result::Exclusion;
use crate::search::{About, Change, Limits, Note};
use crate::settings::Settings;
use crate::stats::association::{Scaler, unit_length};
use crate::stats::order::{rising, ties};
use crate::stats::{beats, best_first, finite, ratio_or_zero};
use anyhow::Result;
use foldhash::HashMap;
use rayon::prelude::*;

pub const SPEC: Spec = Spec {
    about: About {
        name: "prune",
        purpose: "Drop flat, duplicate and correlated columns; no target is needed",
        example: "fsel prune fixtures/houses.csv --correlation 0.9",
        cost: "`n p²`, in tiles, most pairs on a fraction of the rows",
        misses: "A column that is a combination of several others. It keeps noise, so follow it with `forward`.",
    },
    unit: "by reason",
    is_path: false,
    needs_target: false,
    options: &[Scope::Counting],
    run,
};

const TILE: usize = 256;
/// A nearly constant column stays if its p-value against the target is under this. Keeping one of noise costs little.
const RELATED: f64 = 0.001;

struct Candidate {
    /// Why it is too flat to keep, and by what figure.
    flaw: Option<(&'static str, f64)>,
    relevance: f64,
    /// At unit length; `None` for text.
    unit: Option<Vec<f32>>,
}

/// The value that fills more than `limit` of the rows, with its share. NaN stands for the missing cells.
fn dominant_value(values: &[f64], limit: f64) -> Option<(f64, f64)> {
    let n_rows = values.len() as f64;
    // A value that fills most rows must often follow itself.
    let repeats = values.windows(2).filter(|pair| pair[0].to_bits() == pair[1].to_bits()).count();
    if ((repeats + 1) as f64) < (2.0 * limit - 1.0) * n_rows {
        return None;
    }
    let order = rising(values);
    let counts = ties(values, &order).map(|rows| (values[rows[0] as usize], rows.len()));
    let (value, count) = counts.chain([(f64::NAN, values.len() - order.len())]).max_by_key(|&(_, count)| count)?;
    let share = count as f64 / n_rows;
    (share > limit).then_some((value, share))
}

/// Measures columns against the target, where there is one.
struct Relevance {
    associator: Associator,
    p_values: PValues,
}

impl Relevance {
    fn of(&self, variable: &Variable) -> f64 {
        self.associator.key(&self.associator.measure(variable))
    }

    /// Whether the few rows without the `dominant` value tell something, by their values or by which rows they are.
    /// The predictor of a rare class is nearly constant by nature.
    fn is_in_rare_values(&self, variable: &Variable, dominant: f64) -> bool {
        let is_rare = |value: &f64| *value != dominant && !(value.is_nan() && dominant.is_nan());
        let flag =
            Variable { values: variable.values.iter().map(|value| f64::from(is_rare(value))).collect(), levels: 0 };
        let ln_p = |column: &Variable| self.p_values.of_association(column, &self.associator.measure(column));
        ln_p(variable).min(ln_p(&flag)) < RELATED.ln()
    }
}

fn run(view: &mut View, limits: &Limits, settings: &Settings, findings: &mut Findings) -> Result<()> {
    let data = view.data;
    let (identical, least_variance) = (settings.identical.unwrap_or(0.99), settings.variance);
    let relevance = data
        .target_column
        .map(|_| Relevance { associator: Associator::new(&view.target), p_values: PValues::new(view, &view.target) });
    let examine = |mut parts: Vec<Variable>| {
        let variable = parts.swap_remove(0);
        let variance = least_variance
            .filter(|_| variable.levels == 0)
            .map(|least| (least, finite(Scaler::fit(&variable.values).deviation().powi(2))));
        let is_related =
            |value| relevance.as_ref().is_some_and(|relevance| relevance.is_in_rare_values(&variable, value));
        let near_constant = dominant_value(&variable.values, identical)
            .filter(|&(value, _)| !is_related(value))
            .map(|(_, share)| ("near-constant", share));
        Some(Candidate {
            flaw: near_constant.or(variance
                .filter(|&(least, variance)| variance < least)
                .map(|(_, variance)| ("low-variance", variance))),
            relevance: relevance.as_ref().map_or(0.0, |relevance| relevance.of(&variable)),
            unit: (!variable.is_nominal()).then(|| single(&unit_length(variable.values))),
        })
    };
    view.control.reserve(4.0 * view.n_cells(), "correlating these columns", "narrow them with --only")?;
    view.with_copies = true;
    let all_features = view.features.clone();
    let candidates = view.reduce(examine)?;
    let information = settings.mi.map(|limit| anyhow::Ok((limit, Information::new(view, settings)?))).transpose()?;
    view.features
        .extend(all_features.into_iter().filter(|&feature| data.exclusion(feature) == Some(Exclusion::Constant)));

    let (space, trace) = (space_of(view, limits)?, &mut findings.trace);
    trace.start = (0..view.features.len()).collect();
    let mut drop = |id: Id, reason, score, kept| {
        trace.push(&space, Change::Move(Move::Remove(id)), Detail::of(score), Some(Note { reason, kept }))
    };
    (candidates.len()..view.features.len()).for_each(|id| drop(id, "constant", 1.0, None));
    let mut order = best_first(&candidates.iter().map(|candidate| candidate.relevance).collect::<Vec<_>>());
    order.sort_by_key(|id| !space.keep.contains(id));
    order.retain(|&id| {
        candidates[id]
            .flaw
            .filter(|_| !space.keep.contains(&id))
            .map(|(reason, score)| drop(id, reason, score, None))
            .is_none()
    });

    let correlator = Correlator::new(&candidates, settings.correlation.unwrap_or(0.95), view.n_rows());
    let fingerprint = |id: Id| {
        if let Feature::Column(column) = view.features[id] {
            data.profile(column).map(|profile| profile.fingerprint)
        } else {
            None
        }
    };
    let (mut kept, mut originals) = (Vec::new(), HashMap::default());
    let (mut is_kept, mut informed) = (vec![false; candidates.len()], vec![None; candidates.len()]);
    view.control.begin("searching", order.len());
    for tile in order.chunks(TILE) {
        view.control.check()?;
        for (&id, close) in tile.iter().zip(correlator.close_to(tile, &kept)) {
            let copy = originals.get(&fingerprint(id)).map(|&original| ("duplicate", 1.0, original));
            let correlated = || {
                close
                    .iter()
                    .filter(|&&other| is_kept[other])
                    .find_map(|&other| Some(("correlation", correlator.over_limit(id, other)?, other)))
            };
            if let Some((reason, score, other)) =
                copy.or_else(correlated).or(informed[id]).filter(|_| !space.keep.contains(&id))
            {
                drop(id, reason, score, Some(other));
                continue;
            }
            kept.push(id);
            is_kept[id] = true;
            originals.entry(fingerprint(id)).or_insert(id);
            if let Some((limit, information)) = &information {
                for (informed, shared) in informed
                    .iter_mut()
                    .zip(shared_information(information, id))
                    .filter(|(_, shared)| beats(*shared, *limit))
                {
                    informed.get_or_insert(("mi", shared, id));
                }
                view.control.check()?;
            }
        }
        view.control.advance(tile.len());
    }
    Ok(())
}

/// Every feature's symmetric uncertainty with `id`.
fn shared_information(information: &Information, id: Id) -> Vec<f64> {
    let partner = information.partner(id);
    let of_group = |scratch: &mut Scratch, group| information.redundancy(group, &partner, scratch);
    let groups: Vec<_> = (0..information.relevance().len())
        .into_par_iter()
        .with_min_len(16)
        .map_init(Scratch::default, of_group)
        .collect();
    information
        .places()
        .iter()
        .map(|&(group, lane)| ratio_or_zero(2.0 * groups[group].0.value[lane], groups[group].1[lane]))
        .collect()
}

/// Finds correlations over a limit from the first rows alone: the other rows can add no more than the product of
/// their lengths, which rules out nearly every pair.
struct Correlator<'a> {
    candidates: &'a [Candidate],
    limit: f64,
    n_first: usize,
    /// The length of each column past the first rows.
    rests: Vec<f32>,
}

impl<'a> Correlator<'a> {
    fn new(candidates: &'a [Candidate], limit: f64, n_rows: usize) -> Self {
        let n_first = ((n_rows as f64 * 1.5 * (1.0 - limit)) as usize + 48).min(n_rows);
        let rest = |candidate: &Candidate| {
            candidate
                .unit
                .as_ref()
                .map_or(0.0, |unit| (1.0 - simd().dot_f32(&unit[..n_first], &unit[..n_first])).max(0.0).sqrt() as f32)
        };
        Self { candidates, limit, n_first, rests: candidates.par_iter().map(rest).collect() }
    }

    /// For each of `tile`, the features among `kept` and then `tile` that may be over the limit with it.
    fn close_to(&self, tile: &[Id], kept: &[Id]) -> Vec<Vec<Id>> {
        let numeric = |ids: &[Id]| -> (Vec<Id>, Vec<&[f32]>) {
            ids.iter()
                .filter(|_| self.limit < 1.0)
                .filter_map(|&id| Some((id, self.candidates[id].unit.as_deref()?)))
                .unzip()
        };
        let ((others, left), (own, right)) = (numeric(&[kept, tile].concat()), numeric(tile));
        let (products, limit) = (cross(&left, &right, 0..self.n_first), self.limit as f32 - 1e-3);
        let rests: Vec<f32> = others.iter().map(|&other| self.rests[other]).collect();
        let close = |id: &Id| {
            let Some(at) = own.iter().position(|other| other == id) else { return Vec::new() };
            let bounds = products
                .col_as_slice(at)
                .iter()
                .zip(&rests)
                .map(|(product, rest)| product.abs() + rest * self.rests[*id]);
            others.iter().zip(bounds).filter(|(_, bound)| *bound > limit).map(|(&other, _)| other).collect()
        };
        tile.par_iter().map(close).collect()
    }

    fn over_limit(&self, a: Id, b: Id) -> Option<f64> {
        let size = simd().dot_f32(self.candidates[a].unit.as_ref()?, self.candidates[b].unit.as_ref()?).abs().min(1.0);
        // Single precision rounds to about this.
        (size > self.limit + 1e-6).then_some(size)
    }
}
