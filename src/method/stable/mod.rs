//! Stability selection with a false discovery rate.
//!
//! The lasso runs on 50 halves of the rows, and says which features recur (Meinshausen and Bühlmann 2010; Shah and
//! Samworth 2013). The bounds that usually turn frequencies into an error rate assume that all the features without an
//! effect are equally likely to be chosen. Among genes they are not: a neighbour of a true one recurs too. So the
//! features that recur are weighed against each other on all the rows, and a q-value is the mean chance of being false
//! among the features up to it (Storey 2003).

mod halves;
mod linear;
mod nominees;
mod rivals;

use super::{Findings, Spec, space_of};
use crate::criterion::{Detail, Id, Move};
use crate::diagnostic::Warning;
use crate::kernel::simd;
use crate::learner::boost::affordable_rows;
use crate::option::Scope;
use crate::prepare::{Feature, View};
use crate::search::{About, Change, Limits, Note};
use crate::settings::Settings;
use crate::stats::scores::Scores;
use crate::stats::weights::effective_rows;
use crate::stats::{best_first, mean, ratio_or_zero};
use anyhow::Result;
use foldhash::{HashMap, HashSet};
use linear::Linear;
use rayon::prelude::*;
use rivals::Rivals;

pub const SPEC: Spec = Spec {
    about: About {
        name: "stable",
        purpose: "Select the columns that recur over sub-samples, at a false discovery rate",
        example: "fsel stable fixtures/churn.csv --fdr 0.1",
        cost: "`n p` for each of 50 halves, and a lasso on about 120 columns of each; on at most 10,000 rows",
        misses: "Anything but straight lines, and both of two columns that the rows cannot tell apart. Use `relevance`, or `--bundle` them.",
    },
    unit: "share of half-samples",
    is_path: false,
    needs_target: true,
    options: &[Scope::Modelled],
    run,
};

const DEFAULT_FDR: f64 = 0.1;
const MOST_ROWS: usize = 10_000;
/// Each half needs this many rows.
const FEWEST_ROWS: usize = 5;
/// The most features that a half picks: this many, and one more for every so many of its rows.
const PICKS: usize = 20;
const ROWS_PER_PICK: usize = 25;
const NOMINEES: usize = 120;
/// The most features that are weighed against each other, beside the nominees of all the rows, and the most encoded
/// columns of both.
const MOST_RIVALS: usize = 200;
const MOST_COLUMNS: usize = 800;
const CHAINS: usize = 4;
/// A feature recurs if this share of the halves pick it.
const RECURS: f64 = 0.1;
/// A link that fewer rows carry may be theirs alone: an outlier, or a rare value that met a rare class.
const FEWEST_CARRYING: f64 = 6.0;
/// The expected number of features with an effect, from which an empty selection needs a word.
const SOME_EFFECT: f64 = 0.8;

fn run(view: &mut View, limits: &Limits, settings: &Settings, findings: &mut Findings) -> Result<()> {
    *view = affordable_rows(&view.sample(MOST_ROWS)?)?;
    if view.target.members().is_empty() && view.data.target.has_heavy_tails() {
        view.target = view.target.ranked();
    }
    let linear = Linear::new(view)?;
    let (space, halves) = (space_of(view, limits)?, halves::halves(view)?);
    for &id in &space.keep {
        findings.trace.push(&space, Change::Move(Move::Add(id)), Detail::of(1.0), Some(Note::KEEP));
    }
    findings.n_answering = Some(space.keep.len());
    if halves.iter().any(|rows| rows.len() < FEWEST_ROWS) {
        let message =
            format!("`stable` needs at least {FEWEST_ROWS} rows in each half of the rows or groups; bring more");
        findings.warnings.push(Warning::new("too-few-rows", message));
        return Ok(());
    }
    if linear.y.is_empty() || space.free().next().is_none() {
        return Ok(());
    }

    view.control.begin("resampling", halves.len());
    let n_picks = (PICKS + halves[0].len() / ROWS_PER_PICK).min(view.n_rows() / 4);
    let samples = [halves.as_slice(), &[(0..view.n_rows() as u32).collect()]].concat();
    let nominees = nominees::nominees(&linear, &samples, NOMINEES.max(2 * n_picks), &view.control)?;
    let picks = pick(view, &linear, &halves, &nominees, n_picks)?;
    let mut frequencies = vec![0.0; view.features.len()];
    picks.iter().flatten().for_each(|&id| frequencies[id] += 1.0);
    frequencies.iter_mut().for_each(|count| *count /= picks.len() as f64);

    let chances = weigh(view, &linear, &space.keep, &frequencies, &picks, &nominees[halves.len()])?;
    let mut order: Vec<Id> = best_first(&frequencies).into_iter().filter(|id| !space.keep.contains(id)).collect();
    order.sort_by(|&a, &b| chances[b].total_cmp(&chances[a]));
    let q_values = q_values(&order.iter().map(|&id| chances[id]).collect::<Vec<_>>());
    let fdr = settings.fdr.unwrap_or(DEFAULT_FDR);
    let n_passing = q_values.partition_point(|&q| q <= fdr);
    findings.n_answering = Some(space.keep.len() + n_passing);
    if n_passing == 0 && chances.iter().sum::<f64>() > SOME_EFFECT {
        let message = "some columns probably have an effect, but these rows cannot tell which; raise --fdr, or use `forward` to predict";
        findings.warnings.push(Warning::new("indistinct", message));
    }
    findings.trace.automatic.push(("fdr", fdr.into()));
    findings.q_values = vec![None; view.features.len()];
    for (id, q_value) in order.into_iter().zip(q_values) {
        findings.q_values[id] = Some(q_value);
        let detail = Detail { raw: Some(chances[id]), ..Detail::of(frequencies[id]) };
        findings.trace.push(&space, Change::Move(Move::Add(id)), detail, None);
    }
    Ok(())
}

/// What the lasso picks in each half, from that half's nominees.
fn pick(view: &View, linear: &Linear, halves: &[Vec<u32>], nominees: &[Vec<Id>], most: usize) -> Result<Vec<Vec<Id>>> {
    let ids: HashMap<Feature, Id> = view.features.iter().copied().zip(0..).collect();
    let features_of = |nominees: &[Id]| {
        let mut features: Vec<Feature> = nominees.iter().map(|&id| view.features[id]).collect();
        features.extend(view.data.kept.iter().filter(|kept| ids.contains_key(kept)));
        features.sort_unstable();
        features.dedup();
        features
    };
    let mut held = view.silent();
    held.features = features_of(&nominees.concat());
    let held = held.hold()?;
    let spread = (linear.y.iter().map(|y| simd().dot_f32(y, y)).sum::<f64>() / view.n_rows() as f64).sqrt();
    let one = |(rows, nominees): (&Vec<u32>, &Vec<Id>)| {
        let mut half = held.take(rows);
        half.features = features_of(nominees);
        let picks = halves::picks(half, most, spread)?;
        view.control.advance(1);
        Ok(picks.iter().map(|feature| ids[feature]).collect())
    };
    halves.par_iter().zip(nominees).map(one).collect()
}

/// Each feature's chance of an effect of its own. It is 0 for one that does not recur, or that few rows carry.
fn weigh(
    view: &View,
    linear: &Linear,
    kept: &[Id],
    frequencies: &[f64],
    picks: &[Vec<Id>],
    nominees: &[Id],
) -> Result<Vec<f64>> {
    let picked = best_first(frequencies).into_iter().take_while(|&id| frequencies[id] > 0.0).take(MOST_RIVALS);
    let (mut pool, mut width) = (Vec::new(), 0);
    for id in picked.chain(nominees.iter().copied()) {
        if width < MOST_COLUMNS && !pool.contains(&id) && !kept.contains(&id) {
            width += linear.x.blocks[id].len();
            pool.push(id);
        }
    }
    // By name, so that the order of the table's columns does not steer the chains.
    pool.sort_by_cached_key(|&id| view.data.name(view.features[id]));
    let pool = [kept, &pool].concat();

    let recurring: Vec<Id> = pool.iter().copied().filter(|&id| frequencies[id] >= RECURS).collect();
    let n_classes = view.target.n_classes();
    // The last class's gradient is minus the sum of the others'.
    let output_weight = if linear.y.len() == n_classes { 1.0 - 1.0 / n_classes as f64 } else { 1.0 };
    let mut rivals =
        Rivals::new(linear, &pool, kept.len(), independent_share(view, linear, &recurring)?, output_weight);
    let leading: Vec<usize> = (kept.len()..pool.len()).filter(|&place| frequencies[pool[place]] >= 0.5).collect();
    rivals.widen_prior(&leading);
    // Each chain starts from another half's leading picks.
    let n_leading = leading.len() + 2;
    let chain = |chain: usize| {
        let leading = picks[chain].iter().take(n_leading);
        let start: Vec<usize> = leading.filter_map(|id| pool.iter().position(|other| other == id)).collect();
        rivals.sample(&start, view.data.seed, chain as u64, &view.control)
    };
    let chains: Vec<Vec<f64>> = (0..CHAINS).into_par_iter().map(chain).collect::<Result<_>>()?;

    let mut chances = vec![0.0; frequencies.len()];
    for (place, &id) in pool.iter().enumerate().filter(|&(_, &id)| frequencies[id] >= RECURS) {
        chances[id] = mean(chains.iter().map(|chain| chain[place])).min(1.0);
    }
    let likely: Vec<usize> = (kept.len()..pool.len()).filter(|&place| chances[pool[place]] > 0.5).collect();
    let model: Vec<Id> = kept.iter().copied().chain(likely.iter().map(|&place| pool[place])).collect();
    for (&id, n_carrying) in model.iter().zip(linear.carrying_rows(&model, &rivals.effects(&likely))) {
        if n_carrying < FEWEST_CARRYING {
            chances[id] = 0.0;
        }
    }
    Ok(chances)
}

/// The share of the rows that count as independent evidence, given their weights, groups, times and repeats.
fn independent_share(view: &View, linear: &Linear, recurring: &[Id]) -> Result<f64> {
    let (n_rows, widened) = (view.n_rows() as f64, |column: &[f32]| column.iter().copied().map(f64::from).collect());
    let weights: Vec<f64> = widened(&view.relative_weights());
    let design_effect = match view.dependence() {
        Some(dependence) => {
            let pairs = linear.x.slices(linear.x.columns_of(recurring)).into_iter().map(|x| (x, &linear.y[0]));
            pairs.map(|(x, y)| dependence.design_effect(&Scores { x: widened(x), y: widened(y) })).fold(1.0, f64::max)
        }
        None => ratio_or_zero(n_rows, HashSet::from_iter(view.units()?).len() as f64),
    };
    Ok(effective_rows(&weights) / n_rows / design_effect)
}

/// From the features' chances of being true, falling. One that is more likely false than true gets that chance itself,
/// so that the sure ones cannot carry it in.
fn q_values(chances: &[f64]) -> Vec<f64> {
    let mut expected_false = 0.0;
    let q_value = |(before, chance): (usize, &f64)| {
        expected_false += 1.0 - chance;
        if *chance > 0.5 { expected_false / (before + 1) as f64 } else { 1.0 - chance }
    };
    chances.iter().enumerate().map(q_value).collect()
}
