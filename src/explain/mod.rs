//! A verdict and a sentence for every column of a table, given a selection.
//!
//! `screen` reads all the columns once and cheaply. `worth` then fits the judge's model for the selected ones and the
//! few others that the screen put forward.

mod effect;
mod likeness;
mod response;
mod roles;
mod screen;
mod words;
mod worth;

pub use words::percent;

use crate::control::Control;
use crate::describe::recall;
use crate::diagnostic::{quoted, some_of};
use crate::judge::{Estimate, Judge, Scored};
use crate::learner;
use crate::prepare::{Dataset, Feature, Split, View, Wanted, with_derived_columns};
use crate::result::{Carrier, Explained, Explanation, Selection, Standing};
use crate::settings::Settings;
use crate::stats::finite;
use crate::table::Table;
use anyhow::{Result, bail, ensure};
use effect::Shape;
use foldhash::HashMap;
use indexmap::IndexMap;
use screen::{Finding, Other, Screened};
use words::Worth;
use worth::Fits;

/// The models are fitted on the first so many selected features. Each costs a fit on all the others.
const MOST_MEASURED: usize = 100;
/// The columns that are named as carrying a selected one.
const MOST_CARRIERS: usize = 5;
const LEAST_CARRIED: f64 = 0.3;

/// `result` with an explanation of every column of `table`.
pub fn explain(result: &Selection, table: &Table, control: &Control) -> Result<Selection> {
    ensure!(
        result.target.is_some(),
        "this result has no target, so its columns have no effect to explain; select with a command such as `forward`"
    );
    let settings = Settings::recorded(result)?;
    let table = &*with_derived_columns(table, &settings)?;
    let mut data = Dataset::new(table, &settings, Wanted::Any)?;
    data.follow_drift()?;
    let control = &control.beside(table.bytes(), data.rows.len())?;
    let selected = find_selected(&data, result)?;
    let measured = &selected[..selected.len().min(MOST_MEASURED)];

    let mut view = View::new(&data, control);
    view.with_copies = true;
    view.features.extend(selected.iter().filter(|feature| matches!(feature, Feature::Product(..))));
    let mut judge = Judge::new(&view, &settings)?;
    limit_folds(&mut judge, measured.len());
    control.begin("screening", 0);
    let screened = screen::screen(&judge, measured)?;

    control.begin("explaining", measured.len() + 1);
    let model = match result.validation.as_ref().and_then(|validation| validation.model.as_deref()) {
        Some(name) => learner::find(name)?,
        None => Scored::new(&judge, &judge.learners, &[measured.to_vec()])?.model(),
    };
    let fits = Fits { judge: &judge, model, selected: measured, screened: &screened };
    let worths = judge.for_folds(0..measured.len(), |place| fits.worth(place).inspect(|_| control.advance(1)))?;
    let (d2, gains) = fits.gains()?;

    let mut found = of_selected(&view, &selected, worths, &screened)?;
    for other in &screened.others {
        let explanation = of_other(&data, other, gains.get(&other.feature).copied(), d2, result);
        for column in columns(&data, other.feature) {
            found.entry(column).or_insert_with(|| explanation.clone());
        }
    }
    mark_sources(&data, &selected, &mut found);
    let rows = judge.exams[..judge.n_folds()].iter().map(|exam| exam.fold.test.len()).sum();
    Ok(Selection {
        explained: Some(Explained { model: model.name.to_owned(), d2: finite(d2), rows }),
        explanation: by_name(&data, &settings, found),
        ..result.clone()
    })
}

fn find_selected(data: &Dataset, result: &Selection) -> Result<Vec<Feature>> {
    let found = recall::features(data, result);
    let absent: Vec<&String> =
        result.selected.iter().zip(&found).filter(|pair| pair.1.is_none()).map(|pair| pair.0).collect();
    ensure!(absent.is_empty(), "the table has no column {}; give the table that was selected from", some_of(&absent));
    let selected = recall::as_candidates(data, &found.into_iter().flatten().collect::<Vec<_>>());
    for column in selected.iter().flat_map(|&feature| data.columns_of(feature)) {
        data.load(column)?;
        if let Some(reason) = data.exclusion(Feature::Column(column)) {
            let name = quoted(&data.table.names()[column]);
            bail!("the selected column {name} cannot be used here ({reason}); give the table that was selected from");
        }
    }
    Ok(selected)
}

/// Each feature costs a fit in every fold, and the errors of paired losses are small without them all.
fn limit_folds(judge: &mut Judge, n_features: usize) {
    /// About as many fits as a default selection takes the time of.
    const FITS: usize = 20;
    const FEWEST_FOLDS: usize = 2;
    const FEWEST_TESTED: usize = 200;
    if !matches!(judge.examples.view.data.split, Split::Time(_)) {
        let for_rows = FEWEST_TESTED.div_ceil(judge.exams[0].fold.test.len().max(1));
        judge.exams.truncate((FITS / n_features.max(1)).max(FEWEST_FOLDS).max(for_rows).min(judge.n_folds()));
    }
}

/// What gets a verdict: a bundle's columns, or else the feature itself.
fn columns(data: &Dataset, feature: Feature) -> Vec<Feature> {
    match feature {
        Feature::Bundle(_) => data.columns_of(feature).into_iter().map(Feature::Column).collect(),
        _ => vec![feature],
    }
}

fn of_selected(
    view: &View,
    selected: &[Feature],
    mut worths: Vec<Worth>,
    screened: &Screened,
) -> Result<HashMap<Feature, Explanation>> {
    let (data, ratios) = (view.data, response::ratios(view)?);
    worths.resize_with(selected.len(), Worth::default);
    let explain = |&(place, column): &(usize, Feature)| {
        view.control.check()?;
        let (feature, worth) = (selected[place], &worths[place]);
        let effect = effect::effect(view, column, &ratios)?;
        let alike = screened.alike.get(place).into_iter().flatten().take(MOST_CARRIERS);
        let carrier = |&(other, correlation): &(Feature, f64)| Carrier { feature: data.name(other), correlation };
        let bundle = (column != feature).then(|| data.name(feature));
        let explanation = Explanation {
            verdict: Standing::Selected,
            why: words::selected(&effect, worth, bundle.as_deref(), data.kept.contains(&feature)),
            loss: worth.loss.map(|loss| finite(loss.score)),
            error: worth.loss.map(|loss| finite(loss.error)),
            in_gaps: matches!(effect.shape, Shape::InGaps { .. }),
            effect_on: Some(effect.response),
            effect: effect.levels,
            substitutes: Some(worth.substitutes.clone()),
            carried_by: alike.filter(|pair| pair.1 >= LEAST_CARRIED).map(carrier).collect(),
            ..Explanation::default()
        };
        Ok((column, explanation))
    };
    let places = selected.iter().enumerate();
    let all: Vec<(usize, Feature)> =
        places.flat_map(|(place, &feature)| columns(data, feature).into_iter().map(move |own| (place, own))).collect();
    data.for_columns(&view.control, &all, explain).into_iter().collect()
}

/// A factor of a selected product, or a date with a selected part, is in use whatever it shows alone.
fn mark_sources(data: &Dataset, selected: &[Feature], found: &mut HashMap<Feature, Explanation>) {
    let mut uses = HashMap::<usize, Vec<String>>::default();
    for made in selected.iter().flat_map(|&feature| columns(data, feature)) {
        let sources = match made {
            Feature::Column(column) => Vec::from_iter(data.table.date_of(column)),
            _ => data.columns_of(made),
        };
        sources.into_iter().for_each(|source| uses.entry(source).or_default().push(data.name(made)));
    }
    for (source, covered_by) in uses {
        let own = found.entry(Feature::Column(source)).or_default();
        if own.verdict != Standing::Selected {
            (own.verdict, own.why, own.covered_by) =
                (Standing::Redundant, words::used_through(&covered_by), covered_by);
        }
    }
}

fn of_other(data: &Dataset, other: &Other, gain: Option<Estimate>, d2: f64, result: &Selection) -> Explanation {
    let weak = |partner: Option<&str>| (Standing::Weak, words::weak(gain, partner, d2, result.stop.reason));
    let mut covered_by = Vec::new();
    let (verdict, why) = match &other.finding {
        Finding::Covered(covers) => {
            let original = covers.iter().find(|&&cover| are_copies(data, cover, other.feature));
            covered_by = data.spelled_out(original.map_or(covers.clone(), |&original| vec![original]));
            let why = if original.is_some() { words::copy(&covered_by[0]) } else { words::redundant(&covered_by) };
            (Standing::Redundant, why)
        }
        Finding::Adds => weak(None),
        Finding::AddsWith(partner) => weak(Some(&data.name(*partner))),
        Finding::Faint => (Standing::Weak, words::FAINT.to_owned()),
        Finding::Nothing => (Standing::NoSignal, words::no_signal(!data.covariates.is_empty())),
    };
    let (gain, error) = gain.map(|gain| (finite(gain.score), finite(gain.error))).unzip();
    Explanation { verdict, why, gain, error, covered_by, ..Explanation::default() }
}

fn are_copies(data: &Dataset, a: Feature, b: Feature) -> bool {
    let (Feature::Column(a), Feature::Column(b)) = (a, b) else { return false };
    data.profile(a).zip(data.profile(b)).is_some_and(|(a, b)| a.fingerprint == b.fingerprint)
}

/// Every column in the table's order, and then the features that are made from columns.
fn by_name(
    data: &Dataset,
    settings: &Settings,
    mut found: HashMap<Feature, Explanation>,
) -> IndexMap<String, Explanation> {
    let (roles, mut named) = (roles::Roles::new(data, settings), IndexMap::new());
    for (column, name) in data.table.names().iter().enumerate() {
        let excluded = || Explanation { why: roles.why(column).to_owned(), ..Explanation::default() };
        named.insert(name.clone(), found.remove(&Feature::Column(column)).unwrap_or_else(excluded));
    }
    let mut made: Vec<(Feature, Explanation)> = found.into_iter().collect();
    made.sort_by_key(|pair| pair.0);
    named.extend(made.into_iter().map(|(feature, explanation)| (data.name(feature), explanation)));
    named
}
