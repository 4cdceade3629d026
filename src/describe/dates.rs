//! Says when a date that a run left out would have helped, by its weekday, hour or month.

use crate::criterion::{Move, Need, mi};
use crate::diagnostic::{Warning, quoted};
use crate::prepare::{Dataset, Feature, View, Wanted};
use crate::result::Exclusion;
use crate::settings::Settings;
use crate::table::names::Lookup;
use anyhow::Result;

/// The chance that any part of a date passes by luck.
const LEVEL: f64 = 1e-3;
/// In bits. Less than this is under 1% of what the selection leaves unexplained.
const LEAST_INFORMATION: f64 = 0.005;
const MOST_ROWS: usize = 10_000;
const MOST_SELECTED: usize = 12;
/// The selection is allowed for as far as it makes this many columns of a linear model.
const MOST_COLUMNS: usize = 60;

/// Tests the dates' parts as `rank --calendar` would, adjusted for the selection.
pub fn missed_calendar(view: &View, settings: &Settings, selected: &[Feature]) -> Result<Option<Warning>> {
    let data = view.data;
    let time = settings.time.as_ref().and_then(|name| Lookup::new(data.table.names()).get(name));
    let is_left_out =
        |column: usize| Some(column) == time || data.exclusion(Feature::Column(column)) == Some(Exclusion::Date);
    if settings.calendar || data.target_column.is_none() || !(0..data.table.names().len()).any(is_left_out) {
        return Ok(None);
    }
    // Dates that read in two ways have no known weekday.
    let Ok(table) = data.table.with_calendar(is_left_out) else { return Ok(None) };
    let Settings { weight, exposure, event, categorical, seed, .. } = settings.clone();
    let (target, task) = (data.target_name(), Some(data.target.task));
    let same = Settings { target, task, weight, exposure, event, categorical, seed, ..Settings::default() };
    let mut dated = Dataset::new(&table, &same, Wanted::Any)?;
    dated.candidates = (table.n_stored()..table.names().len()).map(Feature::Column).collect();
    if dated.candidates.is_empty() {
        return Ok(None);
    }
    // Under a drift, a month can tell only that time has passed. The p-values allow for that.
    dated.split = data.split.clone();
    dated.covariates.clone_from(&data.covariates);
    let mut room = MOST_COLUMNS;
    for column in selected.iter().flat_map(|&feature| data.columns_of(feature)).take(MOST_SELECTED) {
        if let Some(left) = room.checked_sub(data.variable(column)?.levels.max(1)) {
            dated.covariates.push(column);
            room = left;
        }
    }

    let mut view = View::new(&dated, &view.control.silent()).sample(MOST_ROWS / data.target.outputs().min(5))?;
    let information = mi::SPEC.instantiate(&mut view, &Settings::default())?;
    let (mut cursor, moves) = (information.cursor(&[])?, (0..view.features.len()).map(Move::Add).collect::<Vec<_>>());
    cursor.probe(&moves, Need::All)?;
    let scored =
        moves.iter().zip(&view.features).filter_map(|(&step, &feature)| Some((cursor.describe(step)?, feature)));
    let line = (LEVEL / moves.len() as f64).ln();
    let helpful = scored.filter(|(found, _)| found.ln_p < Some(line) && found.score > LEAST_INFORMATION);
    Ok(helpful.max_by(|a, b| a.0.score.total_cmp(&b.0.score)).map(|(_, feature)| {
        let message = format!(
            "{} would add to the selected columns; --calendar makes each date's parts candidates",
            quoted(&dated.name(feature))
        );
        Warning::new("calendar", message)
    }))
}
