//! A run from end to end: prepare, select, resample, compare and describe.

use crate::control::{Control, catch_halt};
use crate::describe::{against, assemble, leading};
use crate::option::Scope;
use crate::plan::Plan;
use crate::prepare::{Dataset, View};
use crate::result::Selection;
use crate::selector::{Purpose, bootstrap};
use crate::table::Table;
use anyhow::{Result, ensure};

pub fn run(table: &Table, plan: &Plan, control: &Control) -> Result<Selection> {
    let settings = plan.settings;
    ensure!(table.n_rows() > 0, "the table has no rows; check the step that wrote it");
    let data = Dataset::new(table, settings, plan.command.takes(Scope::Supervised))?;
    data.check_costs()?;
    let (selector, view) = (plan.selector(&data)?, View::new(&data, control));
    let mut outcome = selector.select(&view, &plan.limits, Purpose::Report)?;
    let is_usable = !outcome.path.features.is_empty() || outcome.halt.is_some();
    ensure!(is_usable, "{}", assemble::nothing_usable(&data, &outcome.path));

    let (mut stability, mut against) = (None, None);
    let mut follow_up = || {
        control.check()?;
        stability =
            bootstrap::repeat(&*selector, &view, &plan.limits_at(outcome.selected.len()), settings, &mut outcome)?;
        if let (Some(old), Some(held_out)) = (&settings.against, &outcome.held_out) {
            against = Some(against::compare(&outcome, held_out, &old.value)?);
        }
        leading::examine(&view, &outcome.selected)
    };
    let leading = catch_halt(follow_up())?.unwrap_or_else(|halt| {
        outcome.halt.get_or_insert(halt);
        leading::Leading::default()
    });
    Ok(Selection { stability, against, ..assemble::result(&view, settings, outcome, leading)? })
}
