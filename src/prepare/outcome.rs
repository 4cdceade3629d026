//! Which columns say what is predicted and what each row weighs, and the target that they make.

use super::split::hash_text;
use crate::diagnostic::{Warning, counted, quoted, refuse, some_of};
use crate::settings::Settings;
use crate::settings::files::expand;
use crate::stats::gather;
use crate::stats::weights::Weights;
use crate::table::names::{self, Lookup};
use crate::table::{Column, Kind, Table, truth_value};
use crate::target::{self, Cells, Resolved, Task, columns, several};
use anyhow::Result;
use rayon::prelude::*;

/// What a run needs of the target.
#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    /// There is a target only if the settings name one.
    Nothing,
    Any,
    /// Numbers that could be counts are plain numbers.
    NoCounts,
    /// Whole numbers that could be classes are classes.
    Classes,
}

#[derive(Clone, Default)]
pub struct TargetColumns {
    pub targets: Vec<usize>,
    pub weight: Option<usize>,
    pub exposure: Option<usize>,
    pub event: Option<usize>,
}

impl TargetColumns {
    pub fn find(table: &Table, lookup: &Lookup, settings: &Settings, wanted: Wanted) -> Result<Self> {
        let find = |option: &str, name: &Option<String>| name.as_ref().map(|name| lookup.one(option, name)).transpose();
        let mut found = Self {
            targets: Vec::new(),
            weight: find("--weight", &settings.weight)?,
            exposure: find("--exposure", &settings.exposure)?,
            event: find("--event", &settings.event)?,
        };
        let others: Vec<usize> = found.companions().map(|(_, column)| column).collect();
        if let Some(list) = &settings.target {
            let matches = lookup.all("--target", &expand(std::slice::from_ref(list), table.names())?)?;
            let is_target = |found: &&names::Match| found.named || !others.contains(&found.column);
            found.targets = matches.iter().filter(is_target).map(|found| found.column).collect();
            if found.targets.is_empty() {
                refuse!("target", "--target: {} names no column that could be a target", quoted(list));
            }
        } else if wanted != Wanted::Nothing && table.own_targets().len() > 1 {
            found.targets.extend(table.own_targets());
        } else if wanted != Wanted::Nothing {
            found.targets.push(table.default_target(&others));
        }
        for (option, column) in found.companions() {
            let name = quoted(&table.names()[column]);
            if found.targets.contains(&column) {
                refuse!(option, "{option}: {name} is the target; name the target with --target");
            } else if found.event == Some(column) && option != "--event" {
                refuse!(option, "{option}: {name} is also given to --event; choose another column");
            }
        }
        Ok(found)
    }

    /// The columns that go with the target, each after its option.
    pub fn companions(&self) -> impl Iterator<Item = (&'static str, usize)> + use<> {
        let named = [("--weight", self.weight), ("--exposure", self.exposure), ("--event", self.event)];
        named.into_iter().filter_map(|(option, column)| Some((option, column?)))
    }

    pub fn all(&self) -> Vec<usize> {
        self.targets.iter().copied().chain(self.companions().map(|(_, column)| column)).collect()
    }

    /// The same roles, for the columns of another table.
    pub fn map(&self, find: impl Fn(usize) -> Result<usize>) -> Result<Self> {
        Ok(Self {
            targets: self.targets.iter().copied().map(&find).collect::<Result<_>>()?,
            weight: self.weight.map(&find).transpose()?,
            exposure: self.exposure.map(&find).transpose()?,
            event: self.event.map(&find).transpose()?,
        })
    }

    /// Also gives how many rows have no target.
    pub fn read(
        &self,
        table: &Table,
        is_categorical: &[bool],
        settings: &Settings,
        wanted: Wanted,
    ) -> Result<(Resolved, usize)> {
        if self.targets.is_empty() {
            return Ok((Resolved::none(table.n_rows()), 0));
        }
        let task = self.stated_task(settings)?;
        let read = |&index: &usize| {
            let (name, column) = (table.names()[index].clone(), target::column(table, index, is_categorical[index])?);
            Ok(Cells { name, column, exposures: None, events: None })
        };
        let mut all: Vec<Cells> = self.targets.par_iter().map(read).collect::<Result<_>>()?;
        if let Some(index) = self.event {
            let events = columns::events(table, index)?;
            leave_out(&mut all, |row| events[row].is_nan());
            all[0].events = Some(events);
        }
        let n_without_target = count_without_target(&all);
        let weights =
            self.weight.map(|index| columns::weights(table, index, |row| has_target(&all, row))).transpose()?;
        if let Some(weights) = &weights {
            leave_out(&mut all, |row| weights[row] == 0.0);
        }
        if let Some(index) = self.exposure {
            let exposures = columns::exposures(table, index, &all[0].column.clone().codes_as_numbers().values)?;
            leave_out(&mut all, |row| exposures[row].is_nan() || exposures[row] == 0.0);
            all[0].exposures = Some(exposures);
        }
        let n_left_out = count_without_target(&all) - n_without_target;

        let mut resolved = self.resolve(table, all, is_categorical, task, wanted)?;
        let weights = weights.map(|weights| gather(&weights, &resolved.rows));
        resolved.target.weights =
            weights.filter(|weights| weights.iter().any(|&weight| weight != 1.0)).map(Weights::new);
        if let Some(name) = &settings.positive {
            resolved.target.positive = Some(find_class(name, &resolved.labels)?);
        }
        if n_left_out > 0 {
            let message = format!("the weight or the exposure is 0 in {}, left out", counted(n_left_out, "row"));
            resolved.warnings.push(Warning::new("weightless-rows", message));
        }
        resolved.warnings.extend(self.censoring_warning(table, &resolved));
        Ok((resolved, n_without_target))
    }

    /// The task that the options state or imply.
    fn stated_task(&self, settings: &Settings) -> Result<Option<Task>> {
        let implied =
            self.event.map(|_| ("--event", Task::Survival)).or(self.exposure.map(|_| ("--exposure", Task::Count)));
        match (implied, settings.task) {
            (Some((option, task)), Some(stated)) if task != stated => {
                refuse!("task", "{option} implies --task {task}, not {stated}; drop one of them")
            }
            (None, Some(Task::Survival)) => {
                refuse!("task", "--task survival needs --event, to say which times are censored")
            }
            _ => {}
        }
        let task = implied.map(|(_, task)| task).or(settings.task);
        if let Some(task @ (Task::Count | Task::Survival)) = task
            && self.targets.len() > 1
        {
            refuse!("target", "--target: several targets must be classes or numbers, and the task is {task}; name one");
        }
        Ok(task)
    }

    fn resolve(
        &self,
        table: &Table,
        mut all: Vec<Cells>,
        is_categorical: &[bool],
        task: Option<Task>,
        wanted: Wanted,
    ) -> Result<Resolved> {
        let stated = |index: usize| task.or(is_categorical[index].then_some(Task::Classification));
        if let [index] = self.targets[..] {
            return self.resolve_one(table, all.remove(0), stated(index), wanted);
        }
        let wanted = if wanted == Wanted::Any { Wanted::NoCounts } else { wanted };
        let one = |(cells, &index): (&Cells, &usize)| self.resolve_one(table, cells.clone(), stated(index), wanted);
        let mut targets: Vec<Resolved> = all.iter().zip(&self.targets).map(one).collect::<Result<_>>()?;
        // Beside numbers, codes are numbers too, and two classes are 0 and 1.
        if targets.iter().any(|one| one.target.is_numeric()) {
            for (one, mut cells) in targets.iter_mut().zip(all) {
                if one.labels.len() == 2 {
                    cells.column.kind = Kind::Number;
                } else if !one.target.is_numeric() && cells.column.kind == Kind::Text {
                    let name = quoted(&cells.name);
                    refuse!(
                        "target",
                        "--target: {name} holds classes, and another target numbers; select for each kind in turn"
                    );
                }
                *one = target::read(cells, &[Task::Regression])?;
            }
        }
        Ok(several::join(targets, table.n_rows()))
    }

    fn resolve_one(&self, table: &Table, cells: Cells, task: Option<Task>, wanted: Wanted) -> Result<Resolved> {
        /// Enough columns that some are likely to be related to the target. They are chosen by name, not by place.
        const COLUMNS_READ: usize = 32;
        if let Some(task) = task {
            return target::read(cells, &[task]);
        }
        let tasks: &[Task] = match wanted {
            Wanted::Any => &[Task::Classification, Task::Count, Task::Regression],
            _ => &[Task::Classification, Task::Regression],
        };
        let resolved = target::read(cells.clone(), tasks)?;
        if !resolved.are_codes || wanted == Wanted::Classes {
            return Ok(resolved);
        }
        let columns = || {
            let mut others: Vec<usize> =
                (0..table.names().len()).filter(|other| !self.targets.contains(other)).collect();
            others.sort_by_cached_key(|&other| hash_text(&table.names()[other]));
            let columns: Vec<Column> =
                others.par_iter().take(COLUMNS_READ).map(|&other| table.column(other, false)).collect::<Result<_>>()?;
            let numbers = columns.iter().filter(|column| column.kind == Kind::Number);
            Ok(numbers.map(|column| gather(&column.values, &resolved.rows)).collect())
        };
        if target::is_ordered(&resolved.target, columns)? { target::read(cells, &tasks[1..]) } else { Ok(resolved) }
    }

    /// Follow-up time would pass for the best predictor of whether an event was seen.
    fn censoring_warning(&self, table: &Table, resolved: &Resolved) -> Option<Warning> {
        let is_one_of = |name: &String, words: &[&str]| words.contains(&names::words(name).concat().as_str());
        let event = &table.names()[self.targets[0]];
        if resolved.labels.len() != 2 || !is_one_of(event, &["event", "status", "fustat", "deathevent", "observed"]) {
            return None;
        }
        let time =
            table.names().iter().find(|name| is_one_of(name, &["time", "futime", "followup", "survivaltime"]))?;
        let message = format!(
            "{} and {} look like a censored time; for survival, give the first to --target and the second to --event",
            quoted(time),
            quoted(event)
        );
        Some(Warning::new("censored-time", message))
    }
}

fn has_target(all: &[Cells], row: usize) -> bool {
    all.iter().any(|cells| !cells.column.values[row].is_nan())
}

fn count_without_target(all: &[Cells]) -> usize {
    (0..all[0].column.values.len()).filter(|&row| !has_target(all, row)).count()
}

fn leave_out(all: &mut [Cells], is_out: impl Fn(usize) -> bool) {
    for cells in all {
        cells
            .column
            .values
            .iter_mut()
            .enumerate()
            .filter(|(row, _)| is_out(*row))
            .for_each(|(_, value)| *value = f64::NAN);
    }
}

fn find_class(wanted: &str, labels: &[String]) -> Result<usize> {
    let same_value = |label: &String| {
        label.eq_ignore_ascii_case(wanted)
            || truth_value(label).is_some_and(|truth| truth_value(wanted) == Some(truth))
            || wanted.parse::<f64>().is_ok_and(|number| label.parse() == Ok(number))
    };
    match labels.iter().position(|label| label == wanted).or_else(|| labels.iter().position(same_value)) {
        Some(class) => Ok(class),
        None if labels.is_empty() => refuse!("positive", "--positive applies to classification only, with one target"),
        None => refuse!("positive", "--positive: no class is {}; the classes are {}", quoted(wanted), some_of(labels)),
    }
}
