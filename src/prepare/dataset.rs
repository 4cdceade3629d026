//! A table whose columns have roles: the target, the candidates, and the one that splits the rows.

use super::drift;
use super::profile::{Profile, gaps_as_level};
use super::roles::{self, Bundle, Feature, Override, Roles};
use super::shuffle::Shuffle;
use super::split::{Split, hash_text};
use super::variable::Variable;
use crate::control::Control;
use crate::diagnostic::{Warning, quoted, refuse, some_of};
use crate::evaluator::Evaluator;
use crate::result::Exclusion;
use crate::settings::Settings;
use crate::stats::gather;
use crate::table::names::Lookup;
use crate::table::{Column, Kind, Table, truth_value};
use crate::target::{self, Resolved, Target, Task};
use anyhow::{Result, ensure};
use rayon::prelude::*;
use std::sync::{Arc, OnceLock};

const DEFAULT_FOLDS: usize = 5;

/// What a run needs of the target.
#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    /// There is a target only if the settings name one.
    Nothing,
    Any,
    /// Whole numbers that could be classes are classes.
    Classes,
}

pub struct Dataset<'a> {
    pub table: &'a Table,
    pub target_column: Option<usize>,
    pub target: Target,
    pub labels: Vec<String>,
    pub positive: Option<usize>,
    /// The table's rows that have a target, in the target's order. All other row numbers count in this list.
    pub rows: Vec<u32>,
    /// In table order. Whether each is usable shows when it is first loaded, so that a file is read only once.
    pub candidates: Vec<Feature>,
    pub kept: Vec<Feature>,
    pub split: Split,
    pub n_folds: usize,
    pub seed: u64,
    /// What each column costs to collect; empty without `--costs`.
    pub costs: Vec<Option<f64>>,
    /// The user's own scorer of this table's columns, which all the searches of a run share.
    pub evaluator: Option<Arc<Evaluator>>,
    pub warnings: Vec<Warning>,
    bundles: Vec<Bundle>,
    overrides: Vec<Override>,
    pub is_categorical: Vec<bool>,
    sorted_by_class: bool,
    profiles: Vec<OnceLock<Profile>>,
    shuffle: OnceLock<Shuffle>,
}

impl<'a> Dataset<'a> {
    pub fn new(table: &'a Table, settings: &Settings, wanted: Wanted) -> Result<Self> {
        let (names, needs_target) = (table.names(), wanted != Wanted::Nothing);
        ensure!(
            !names.is_empty() && (table.n_rows() > 0 || !needs_target),
            "the table has no rows; check the step that wrote it"
        );
        let lookup = Lookup::new(names);
        let mut is_categorical = vec![false; names.len()];
        for found in roles::find(&lookup, names, "--categorical", &settings.categorical)? {
            is_categorical[found.column] = true;
        }
        let named_target = settings.target.as_ref().map(|name| lookup.one("--target", name)).transpose()?;
        let target_column = named_target.or(needs_target.then(|| table.default_target()));
        ensure!(
            names.len() > 1 || target_column.is_none(),
            "the table has one column, {}, so there is nothing to choose from; --delimiter names its separator",
            quoted(&names[0])
        );
        let Resolved { target, rows, labels, warnings, .. } = match target_column {
            Some(column) => read_target(table, column, is_categorical[column], settings.task, wanted)?,
            None => Resolved::none(table.n_rows()),
        };

        let mut reserved = Vec::from_iter(target_column);
        let mut reserve = |option: &str, name: &str| {
            let column = lookup.one(option, name)?;
            if reserved.contains(&column) {
                refuse!(option, "{option}: {} is the target; name the target with --target", quoted(name));
            }
            reserved.push(column);
            anyhow::Ok(column)
        };
        let split = match (&settings.group, &settings.time, &settings.fold_column) {
            (Some(name), ..) => Split::groups(table, reserve("--group", name)?, &rows)?,
            (_, Some(name), _) => Split::time(table, reserve("--time", name)?, &rows)?,
            (.., Some(name)) => Split::given(table, reserve("--fold-column", name)?, &rows)?,
            _ => Split::Random,
        };
        let Roles { candidates, kept, bundles, overrides } = Roles::new(names, &lookup, settings, &reserved)?;
        let is_one_stretch =
            |class: &std::ops::Range<usize>| (rows[class.end - 1] - rows[class.start]) as usize + 1 == class.len();
        Ok(Self {
            table,
            target_column,
            sorted_by_class: target.classes.len() > 1 && target.classes.iter().all(is_one_stretch),
            positive: find_positive(settings.positive.as_deref(), &labels, &target)?,
            target,
            labels,
            rows,
            candidates,
            kept,
            split,
            n_folds: settings.folds.unwrap_or(DEFAULT_FOLDS),
            seed: settings.seed.unwrap_or(0),
            costs: settings.costs.as_ref().map(|costs| costs.value.of_columns(names)).transpose()?.unwrap_or_default(),
            evaluator: settings.exec.as_deref().map(Evaluator::start).transpose()?.map(Arc::new),
            warnings,
            bundles,
            overrides,
            is_categorical,
            profiles: vec![OnceLock::new(); names.len()],
            shuffle: OnceLock::new(),
        })
    }

    /// Lets the folds follow the date along which the target drifts most, if there is one and no option sets them.
    pub fn follow_drift(&mut self) -> Result<()> {
        if !matches!(self.split, Split::Random) {
            return Ok(());
        }
        let drift = |feature: &Feature| {
            let Feature::Column(index) = *feature else { return Ok(None) };
            if !self.table.may_hold_dates(index) {
                return Ok(None);
            }
            let column = self.load(index)?;
            let is_date = self.exclusion(*feature) == Some(Exclusion::Date) && !column.ambiguous_dates;
            anyhow::Ok(
                is_date.then(|| drift::along(&column.values, &self.target)).flatten().map(|share| (index, share)),
            )
        };
        let drifts: Vec<Option<(usize, f64)>> = self.candidates.par_iter().map(drift).collect::<Result<_>>()?;
        if let Some((index, _)) = drifts.into_iter().flatten().max_by(|a, b| a.1.total_cmp(&b.1)) {
            self.split = Split::time(self.table, index, &self.rows)?;
            let message = format!(
                "the target drifts along {}, so each fold is predicted from earlier dates only; give that column to --exclude for random folds",
                quoted(&self.table.names()[index])
            );
            self.warnings.push(Warning::new("drift", message));
        }
        Ok(())
    }

    /// One column on the rows in use. The first load also profiles it.
    pub fn load(&self, index: usize) -> Result<Column> {
        let name = &self.table.names()[index];
        let mut column = self.table.column(index, self.is_categorical[index])?;
        if self.is_categorical[index] {
            column = column.into_categories();
        }
        ensure!(
            !(self.overrides[index] == Override::All && column.kind == Kind::Nested),
            "column {} is nested, so it cannot be kept or bundled; add it to the output with `fsel apply --also`",
            quoted(name)
        );
        let in_use = gather(&column.values, &self.rows);
        let in_file = std::mem::replace(&mut column.values, in_use);
        let column = gaps_as_level(column);
        self.profiles[index].get_or_init(|| {
            let name = if self.table.is_nameless(index) { "" } else { name };
            let mut profile = Profile::of(name, &column, &in_file, self.sorted_by_class);
            profile.exclusion.take_if(|reason| match self.overrides[index] {
                Override::None => false,
                Override::Guesses => matches!(reason, Exclusion::Identifier | Exclusion::Date),
                Override::All => true,
            });
            profile
        });
        Ok(column)
    }

    pub fn variable(&self, index: usize) -> Result<Variable> {
        self.load(index).map(|column| Variable { values: column.values, levels: column.labels.len() })
    }

    /// How many columns the memory limit lets threads load at once.
    pub fn columns_at_once(&self, control: &Control) -> usize {
        /// A column as it is stored, as numbers, and on the rows in use; and as much again for what is made of it.
        const BYTES_PER_CELL: f64 = 48.0;
        let fits = |count: &usize| control.fits(BYTES_PER_CELL * (count * self.table.n_rows()) as f64);
        (2..=rayon::current_num_threads()).rfind(fits).unwrap_or(1)
    }

    /// `work` for each of `items`, which loads a column, on as many threads as the memory limit allows.
    pub fn for_columns<I: Sync, T: Send>(
        &self,
        control: &Control,
        items: &[I],
        work: impl Fn(&I) -> T + Sync + Send,
    ) -> Vec<T> {
        let at_once = self.columns_at_once(control);
        let least = if at_once < rayon::current_num_threads() { items.len().div_ceil(at_once) } else { 1 };
        items.par_iter().with_min_len(least).map(work).collect()
    }

    /// Made when it is first needed, since a plain filter needs none.
    pub(super) fn shuffle(&self, control: &Control) -> Result<&Shuffle> {
        if let Some(shuffle) = self.shuffle.get() {
            return Ok(shuffle);
        }
        let columns = self.candidates.iter().flat_map(|&feature| self.columns_of(feature));
        let columns = columns.map(|column| (column, self.table.names()[column].as_str())).collect();
        let usable = |column: usize| {
            control.check()?;
            let cells = self.load(column)?;
            Ok(self.exclusion(Feature::Column(column)).is_none().then_some(cells))
        };
        let shuffle =
            Shuffle::new(columns, usable, self.columns_at_once(control), &self.target, &self.split, self.seed)?;
        Ok(self.shuffle.get_or_init(|| shuffle))
    }

    pub fn target_name(&self) -> Option<String> {
        self.target_column.map(|column| self.table.names()[column].clone())
    }

    /// Known once the column has been loaded.
    pub fn profile(&self, column: usize) -> Option<&Profile> {
        self.profiles[column].get()
    }

    pub fn exclusion(&self, feature: Feature) -> Option<Exclusion> {
        let Feature::Column(column) = feature else { return None };
        self.profile(column)?.exclusion
    }

    pub fn columns_of(&self, feature: Feature) -> Vec<usize> {
        match feature {
            Feature::Column(column) => vec![column],
            Feature::Bundle(bundle) => self.bundles[bundle].columns.clone(),
            Feature::Product(a, b) => vec![a, b],
        }
    }

    pub fn name(&self, feature: Feature) -> String {
        let names = self.table.names();
        match feature {
            Feature::Column(column) => names[column].clone(),
            Feature::Bundle(bundle) => self.bundles[bundle].name.clone(),
            Feature::Product(a, b) => format!("{}*{}", names[a], names[b]),
        }
    }

    /// The names that stand for `features` in a table: a bundle's columns are spelled out.
    pub fn spelled_out(&self, features: impl IntoIterator<Item = Feature>) -> Vec<String> {
        let parts = |feature| {
            if let Feature::Bundle(_) = feature {
                self.columns_of(feature).into_iter().map(Feature::Column).collect()
            } else {
                vec![feature]
            }
        };
        features.into_iter().flat_map(parts).map(|feature| self.name(feature)).collect()
    }

    pub fn cost(&self, feature: Feature) -> f64 {
        self.columns_of(feature).iter().filter_map(|&column| *self.costs.get(column)?).sum()
    }

    /// A candidate without a cost would pass for free. This loads only the columns that have none.
    pub fn check_costs(&self) -> Result<()> {
        let mut unpriced = Vec::new();
        for column in self.candidates.iter().flat_map(|&feature| self.columns_of(feature)) {
            if self.costs.get(column) == Some(&None) {
                self.load(column)?;
                if self.exclusion(Feature::Column(column)).is_none() {
                    unpriced.push(&self.table.names()[column]);
                }
            }
        }
        ensure!(
            unpriced.is_empty(),
            "--costs: there is no cost for {}; list them, or start the file with `*,0`",
            some_of(&unpriced)
        );
        Ok(())
    }
}

fn read_target(table: &Table, index: usize, categorical: bool, task: Option<Task>, wanted: Wanted) -> Result<Resolved> {
    /// Enough columns that some are likely to be related to the target. They are chosen by name, not by place.
    const COLUMNS_READ: usize = 32;
    let resolved = target::read(table, index, categorical, task)?;
    if !resolved.are_codes || categorical || task.is_some() || wanted == Wanted::Classes {
        return Ok(resolved);
    }
    let columns = || {
        let mut others: Vec<usize> = (0..table.names().len()).filter(|&other| other != index).collect();
        others.sort_by_cached_key(|&other| hash_text(&table.names()[other]));
        let columns: Vec<Column> =
            others.par_iter().take(COLUMNS_READ).map(|&other| table.column(other, false)).collect::<Result<_>>()?;
        let numbers = columns.iter().filter(|column| column.kind == Kind::Number);
        Ok(numbers.map(|column| gather(&column.values, &resolved.rows)).collect())
    };
    if !target::is_ordered(&resolved.target, columns)? {
        return Ok(resolved);
    }
    target::read(table, index, false, Some(Task::Regression))
}

/// The class that `--positive` names; of two classes, the rarer by default.
fn find_positive(wanted: Option<&str>, labels: &[String], target: &Target) -> Result<Option<usize>> {
    let Some(wanted) = wanted else {
        return Ok((labels.len() == 2).then(|| usize::from(target.classes[1].len() <= target.classes[0].len())));
    };
    let same_value = |label: &String| {
        label.eq_ignore_ascii_case(wanted)
            || truth_value(label).is_some_and(|truth| truth_value(wanted) == Some(truth))
            || wanted.parse::<f64>().is_ok_and(|number| label.parse() == Ok(number))
    };
    match labels.iter().position(|label| label == wanted).or_else(|| labels.iter().position(same_value)) {
        None if labels.is_empty() => refuse!("positive", "--positive applies to classification only"),
        None => refuse!("positive", "--positive: no class is {}; the classes are {}", quoted(wanted), some_of(labels)),
        class => Ok(class),
    }
}
