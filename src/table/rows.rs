//! Hands the rows of delimited text to all cores, a slab at a time, and finds where the data ends.
//!
//! An empty row or a row of totals is data if more data follows. So each is held back until that is known.

use super::dialect::Opened;
use super::records::{Slab, Slabs};
use super::totals::TotalsRow;
use crate::control::Control;
use crate::diagnostic::Warning;
use anyhow::Result;
use rayon::prelude::*;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

enum Role {
    Data,
    /// This many empty rows.
    Empty(usize),
    Totals(TotalsRow),
}

/// Consecutive rows, converted.
struct Run<T> {
    role: Role,
    rows: T,
}

/// What follows the last row that is surely data.
pub struct Ending<T> {
    totals: Option<TotalsRow>,
    /// The row that may hold totals, and the empty rows above it.
    held: Vec<T>,
    /// The empty rows at the very end, which are padding.
    pub n_empty: usize,
}

impl<T> Ending<T> {
    /// The rows that are data after all. `sums` gives each column's sum so far, and is seldom needed.
    pub fn settle(self, sums: impl FnOnce() -> Result<Vec<f64>>, warnings: &mut Vec<Warning>) -> Result<Vec<T>> {
        let Some(totals) = self.totals else { return Ok(Vec::new()) };
        let adds_up = totals.matches(&sums()?);
        warnings.push(totals.warning(adds_up));
        Ok(if adds_up { Vec::new() } else { self.held })
    }
}

/// Converts runs of a slab's records in parallel, `batch` slabs at a time, and passes the data to `emit` in order.
/// `S` is scratch space that a thread keeps between runs.
pub fn for_each_run<S: Default, T: Send>(
    text: &mut Opened,
    batch: usize,
    control: &Control,
    convert: impl Fn(&Slab, &[usize], &mut S) -> Result<T> + Sync,
    mut emit: impl FnMut(T) -> Result<()>,
) -> Result<Ending<T>> {
    let (width, decimal) = (text.width.clone(), text.dialect.likely_decimal());
    let may_have_totals = text.may_have_totals;
    let runs_of = |slab: &Slab, scratch: &mut S| -> Result<Vec<Run<T>>> {
        let records = slab.rows(width.clone())?;
        let filled_end =
            |end: usize| records[..end].iter().rposition(|&at| !slab.is_empty_row(at)).map_or(0, |at| at + 1);
        let end = filled_end(records.len());
        let totals = TotalsRow::last_of(slab, &records[..end], decimal).filter(|_| may_have_totals);
        let mut runs = match totals {
            Some(totals) => {
                let above = filled_end(end - 1);
                let gap = above..end - 1;
                vec![(Role::Data, 0..above), (Role::Empty(gap.len()), gap), (Role::Totals(totals), end - 1..end)]
            }
            None => vec![(Role::Data, 0..end)],
        };
        runs.push((Role::Empty(records.len() - end), end..records.len()));
        runs.retain(|(_, range)| !range.is_empty());
        runs.into_iter().map(|(role, range)| Ok(Run { role, rows: convert(slab, &records[range], scratch)? })).collect()
    };
    let mut held: Vec<Run<T>> = Vec::new();
    loop {
        let slabs = map_slabs(&mut text.slabs, slab_size(text.row_bytes), batch, control, runs_of)?;
        if slabs.is_empty() {
            return Ok(ending(held));
        }
        for run in slabs.into_iter().flatten() {
            let n_data = match run.role {
                Role::Data => held.len() + 1,
                Role::Totals(_) => {
                    held.iter().rposition(|run| matches!(run.role, Role::Totals(_))).map_or(0, |at| at + 1)
                }
                Role::Empty(_) => 0,
            };
            held.push(run);
            held.drain(..n_data).try_for_each(|run| emit(run.rows))?;
        }
    }
}

fn ending<T>(mut held: Vec<Run<T>>) -> Ending<T> {
    let mut n_empty = 0;
    while let Some(Run { role, rows }) = held.pop() {
        match role {
            Role::Empty(count) => n_empty += count,
            Role::Totals(totals) => {
                let held = held.into_iter().map(|run| run.rows).chain([rows]).collect();
                return Ending { totals: Some(totals), held, n_empty };
            }
            Role::Data => unreachable!("data is never held"),
        }
    }
    Ending { totals: None, held: Vec::new(), n_empty }
}

/// Enough rows that a column's cells fill a few cache lines in each block, in a slab that stays near the cache.
pub fn slab_size(row_bytes: usize) -> usize {
    (96 * row_bytes).clamp(1 << 18, 1 << 21).max(8 * row_bytes).min(1 << 25)
}

/// Runs `work` on up to `most` slabs, and returns the results in the order of the text.
/// Of several faults, the earliest in the text is the one reported.
fn map_slabs<S: Default, T: Send>(
    slabs: &mut Slabs,
    size: usize,
    most: usize,
    control: &Control,
    work: impl Fn(&Slab, &mut S) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let syntax = slabs.syntax;
    let (stream, next) = (Mutex::new(slabs), AtomicUsize::new(0));
    let stop_all = || next.store(most, Ordering::Relaxed);
    let one_thread = |_| {
        let (mut slab, mut state, mut results) = (Slab::default(), S::default(), Vec::new());
        loop {
            let mut stream = stream.lock().expect("no thread panics while it reads");
            let claimed = next.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |at| (at < most).then(|| at + 1));
            let Ok(number) = claimed else { return results };
            let filled = control.check().and_then(|()| stream.fill(&mut slab, size));
            if !matches!(filled, Ok(true)) {
                stop_all();
                results.extend(filled.err().map(|error| (number, Err(error))));
                return results;
            }
            drop(stream);
            control.advance(slab.text.len());
            slab.split(syntax);
            let result = work(&slab, &mut state);
            if result.is_err() {
                stop_all();
            }
            results.push((number, result));
        }
    };
    let mut results: Vec<_> = (0..rayon::current_num_threads()).into_par_iter().flat_map_iter(one_thread).collect();
    results.sort_unstable_by_key(|(number, _)| *number);
    results.into_iter().map(|(_, result)| result).collect()
}
