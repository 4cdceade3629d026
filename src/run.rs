//! A run from end to end: prepare, select, resample, compare and describe.

use crate::control::{Control, catch_halt};
use crate::describe::{against, assemble, dates, leading, test_table};
use crate::plan::Plan;
use crate::prepare::{Dataset, View, with_derived_columns};
use crate::result::{Reason, Selection};
use crate::selector::{Purpose, bootstrap};
use crate::sticky::Sticky;
use crate::table::Table;
use anyhow::{Result, ensure};

pub fn run(table: &Table, plan: &Plan, control: &Control) -> Result<Selection> {
    let settings = plan.settings;
    ensure!(table.n_rows() > 0, "the table has no rows; check the step that wrote it");
    let table = &*with_derived_columns(table, settings)?;
    let mut data = Dataset::new(table, settings, plan.wanted_target())?;
    if plan.uses_folds(&data) {
        data.follow_drift()?;
    }
    data.check_costs()?;
    let control = &control.beside(table.bytes(), data.rows.len())?;
    let test = settings.test.as_ref().map(|test| test.open(table, &settings.read, &control.silent())).transpose()?;
    let (selector, view) = (plan.selector(&data)?, View::new(&data, control));
    let mut outcome = selector.select(&view, &plan.limits, Purpose::Report)?;
    let is_usable = !outcome.path.features.is_empty() || outcome.halt.is_some();
    ensure!(is_usable, "{}", assemble::nothing_usable(&data, &outcome.path));

    let old = settings.against.as_ref().map(|old| &*old.value);
    let sticky = old.filter(|_| settings.sticky).map(|old| Sticky::new(&view, old, plan.limits)).transpose()?;
    let (mut stability, mut against) = (None, None);
    let mut follow_up = || {
        control.check()?;
        let changes = sticky.as_ref().map(|sticky| sticky.repair(&view, &mut outcome)).transpose()?;
        stability =
            bootstrap::repeat(&*selector, &view, &plan.limits_at(outcome.selected.len()), settings, &mut outcome)?;
        if let (Some(old), Some(held_out)) = (old, &outcome.held_out) {
            against = Some(against::compare(&view, &outcome, held_out, old, &changes.unwrap_or_default())?);
        }
        if let (Some(test), Some(held_out)) = (&test, &mut outcome.held_out) {
            held_out.validation.test = Some(test_table::score(&view, test, &outcome.selected, held_out)?);
        }
        outcome.warnings.extend(dates::missed_calendar(&view, settings, &outcome.selected)?);
        leading::examine(&view, &outcome.selected)
    };
    let leading = catch_halt(follow_up())?.unwrap_or_else(|halt| {
        outcome.halt.get_or_insert(halt);
        leading::Leading::default()
    });
    if let Some(sticky) = sticky.filter(|_| outcome.reason != Reason::Sticky) {
        sticky.leave_unchanged(&view, &mut outcome);
    }
    Ok(Selection { stability, against, ..assemble::result(&view, settings, outcome, leading)? })
}
