//! Turns an outcome into the result, in which features have names.

use super::leading::Leading;
use super::warnings;
use crate::control::Halt;
use crate::diagnostic::quoted;
use crate::method::Grade;
use crate::prepare::{Dataset, Feature, View};
use crate::result::{
    Action, Evidence, Excluded, Exclusion, Input, Product, Reason, Relevance, SCHEMA, ScoreOf, Selection, Step, Stop,
};
use crate::search::{self, Change};
use crate::selector::{Outcome, Path};
use crate::settings::{Rule, Settings};
use crate::stats::{finite, product, tail};
use crate::table::Kind;
use anyhow::Result;
use std::f64::consts::LN_10;

/// The result of a run that has found nothing yet.
pub fn outline(settings: &Settings, reason: Reason) -> Selection {
    Selection {
        schema: SCHEMA,
        search: settings.search.clone(),
        criterion: settings.criterion.clone(),
        stop: Stop { reason, complete: false, size: 0 },
        settings: settings.to_map(),
        command: settings.command(),
        ..Selection::default()
    }
}

/// The result of a run that was cut short while it read the table.
pub fn unread(settings: &Settings, halt: &Halt) -> Selection {
    Selection { warnings: vec![warnings::of_halt(halt)], ..outline(settings, Reason::from(halt)) }
}

fn excluded(data: &Dataset, path: &Path) -> Vec<Excluded> {
    let by_role = data.candidates.iter().filter_map(|&feature| Some((feature, data.exclusion(feature)?)));
    let mut all: Vec<(Feature, Exclusion)> = by_role.chain(path.dropped.iter().copied()).collect();
    all.sort_by_key(|pair| pair.0);
    all.into_iter().map(|(feature, reason)| Excluded { feature: data.name(feature), reason }).collect()
}

pub fn nothing_usable(data: &Dataset, path: &Path) -> String {
    let reasons: Vec<String> = excluded(data, path)
        .iter()
        .take(4)
        .map(|excluded| format!("{} is {}", quoted(&excluded.feature), excluded.reason))
        .collect();
    match reasons.as_slice() {
        [] => "no column is left to choose from; check --only and --exclude".to_owned(),
        _ => format!(
            "no column is usable ({}); `fsel inspect` shows how each was read, and --keep overrides",
            reasons.join(", ")
        ),
    }
}

pub fn result(view: &View, settings: &Settings, outcome: Outcome, leading: Leading) -> Result<Selection> {
    let (data, path, selected) = (view.data, &outcome.path, &outcome.selected);
    let (names, trace) = (data.table.names(), &path.findings.trace);
    let reason = outcome.halt.as_ref().map_or(outcome.reason, Reason::from);
    let mut result = outline(&Settings { target: data.target_name(), ..settings.clone() }, reason);
    let mut automatic = Vec::new();
    if let Some(criterion) = path.criterion
        && outcome.league.is_empty()
    {
        automatic.push(("criterion", criterion.name.into()));
    }
    if path.n_rows < data.rows.len() {
        automatic.push(("sample_rows", path.n_rows.into()));
    }
    if path.space.rule.is_cross_validated() || matches!(path.space.rule, Rule::Elbow | Rule::Peak) {
        automatic.push(("path_length", path.space.size.into()));
    }
    for (name, value) in automatic.into_iter().chain(trace.automatic.iter().cloned()) {
        result.settings.entry(name).or_insert(value);
    }

    let columns = selected.iter().filter(|feature| !matches!(feature, Feature::Product(..)));
    let indices: Vec<usize> = columns.flat_map(|&feature| data.columns_of(feature)).collect();
    let kinds = indices.iter().filter_map(|&column| Some((names[column].clone(), data.profile(column)?.kind)));
    let input = Input {
        rows: data.rows.len(),
        columns: data.table.n_stored(),
        candidates: path.n_candidates,
        rows_without_target: data.n_without_target,
        excluded: excluded(data, path),
        types: kinds.filter(|(_, kind)| *kind != Kind::Number).collect(),
    };
    let (relevance, evidence) = relevance(data, path);
    let mut criticals = foldhash::HashMap::default();
    let step = |(index, found)| step(data, path, index, found, settings.alpha, &mut criticals);
    let mut all_warnings =
        [warnings::of_reading(data), path.findings.warnings.clone(), outcome.warnings.clone(), leading.warnings]
            .concat();
    all_warnings.extend(warnings::of_shortfall(settings, &outcome));
    Ok(Selection {
        criterion: path.criterion.map(|spec| spec.name.to_owned()),
        unit: path.unit.clone(),
        score_of: if trace.by_subset { ScoreOf::Subset } else { ScoreOf::Feature },
        task: data.target_column.map(|_| data.target.task),
        target: data.target_name(),
        targets: data.target_names(),
        adjusted_for: data.names_of(&data.covariates),
        selected: data.spelled_out(selected.iter().copied()),
        indices: indices
            .iter()
            .filter(|&&column| column < data.table.n_stored())
            .map(|&column| data.table.position(column))
            .collect(),
        steps: trace.steps.iter().enumerate().map(step).collect(),
        stop: Stop { reason, complete: outcome.halt.is_none(), size: selected.len() },
        validation: outcome.held_out.map(|held_out| held_out.validation),
        warnings: all_warnings,
        input,
        calendar: indices
            .iter()
            .chain(&data.covariates)
            .filter_map(|&column| data.table.date_part(column).cloned())
            .collect(),
        products: products(view, selected)?,
        relevance,
        evidence,
        league: outcome.league,
        correlations: leading.correlations,
        odd_rows: leading.odd_rows,
        ..result
    })
}

/// `criticals` remembers each critical value by its degrees of freedom.
fn step(
    data: &Dataset,
    path: &Path,
    index: usize,
    found: &search::Step,
    alpha: Option<f64>,
    criticals: &mut foldhash::HashMap<u64, Option<f64>>,
) -> Step {
    let name = |id: usize| data.name(path.features[id]);
    let (action, feature, features) = match &found.change {
        Change::Move(step) => (if step.is_add() { Action::Add } else { Action::Remove }, Some(name(step.id())), None),
        Change::Subset(set) => (Action::Subset, None, Some(set.iter().copied().map(name).collect())),
    };
    let (detail, df) = (&found.detail, found.detail.df.map(|df| df as u64));
    Step {
        step: index + 1,
        action,
        feature,
        features,
        size: found.size,
        score: finite(detail.score),
        gain: detail.gain.map(finite),
        raw: detail.raw.map(finite),
        p_value: detail.ln_p.map(|ln_p| finite(ln_p.exp())),
        log10_p: detail.ln_p.map(|ln_p| finite(ln_p / LN_10)),
        q_value: match found.change {
            Change::Move(step) => path.findings.q_values.get(step.id()).copied().flatten(),
            Change::Subset(_) => None,
        },
        df,
        critical: df.and_then(|df| {
            *criticals.entry(df).or_insert_with(|| tail::chi2_critical(alpha.unwrap_or(0.05), df as f64).map(finite))
        }),
        cost: (!data.costs.is_empty()).then(|| (found.cost * 1e9).round() / 1e9),
        reason: found.note.map(|note| note.reason.to_owned()),
        kept: found.note.and_then(|note| note.kept).map(name),
    }
}

fn products(view: &View, selected: &[Feature]) -> Result<Vec<Product>> {
    let mut products = Vec::new();
    for &feature in selected {
        let Feature::Product(a, b) = feature else { continue };
        let sentinels = [view.data.load(a)?.sentinels, view.data.load(b)?.sentinels];
        products.push(Product {
            name: view.data.name(feature),
            factors: [a, b].map(|column| view.data.table.names()[column].clone()),
            centres: product::fit([&view.column(a)?.values, &view.column(b)?.values]),
            sentinels: sentinels.iter().any(|found| !found.is_empty()).then_some(sentinels),
        });
    }
    Ok(products)
}

fn relevance(data: &Dataset, path: &Path) -> (Option<Relevance>, Vec<Evidence>) {
    let (mut grades, mut evidence) = (Relevance::default(), Vec::new());
    for (verdict, &feature) in path.findings.verdicts.iter().zip(&path.features) {
        let list = match verdict.grade {
            Grade::Strong => &mut grades.strong,
            Grade::Weak => &mut grades.weak,
            Grade::Irrelevant => &mut grades.irrelevant,
            Grade::Undecided => &mut grades.undecided,
        };
        list.push(data.name(feature));
        let log10_p = verdict.ln_p.map(|ln_p| finite(ln_p / LN_10));
        evidence.push(Evidence {
            feature: data.name(feature),
            importance: finite(verdict.importance),
            hits: verdict.hits,
            rounds: verdict.rounds,
            log10_p,
        });
    }
    ((!evidence.is_empty()).then_some(grades), evidence)
}
