//! A table whose columns have roles: the target, the candidates, and the one that splits the rows.

use super::drift;
use super::outcome::{TargetColumns, Wanted};
use super::profile::{Profile, gaps_as_level};
use super::roles::{self, Bundle, Feature, Override, Roles};
use super::shuffle::{Head, Shuffle};
use super::sparse::Sparsity;
use super::split::Split;
use super::variable::Variable;
use crate::control::Control;
use crate::diagnostic::{Warning, quoted, refuse, some_of};
use crate::evaluator::Evaluator;
use crate::result::Exclusion;
use crate::settings::Settings;
use crate::stats::gather;
use crate::table::names::Lookup;
use crate::table::sparse::SparseColumn;
use crate::table::sparse::libsvm::TAG_PREFIX;
use crate::table::{Column, Kind, Table};
use crate::target::{Resolved, Target};
use anyhow::{Result, ensure};
use rayon::prelude::*;
use std::sync::{Arc, OnceLock};

const DEFAULT_FOLDS: usize = 5;

pub struct Dataset<'a> {
    pub table: &'a Table,
    /// The target's column, or the first of several.
    pub target_column: Option<usize>,
    pub target_columns: TargetColumns,
    pub target: Target,
    pub labels: Vec<String>,
    pub n_without_target: usize,
    /// The table's rows that have a target, in the target's order. All other row numbers count in this list.
    pub rows: Vec<u32>,
    /// In table order. Whether each is usable shows when it is first loaded, so that a file is read only once.
    pub candidates: Vec<Feature>,
    pub kept: Vec<Feature>,
    /// The columns of `--adjust`.
    pub covariates: Vec<usize>,
    pub split: Split,
    pub sparsity: Sparsity,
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
    /// How `--target` named several.
    target_list: Option<String>,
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
        let target_columns = TargetColumns::find(table, &lookup, settings, wanted)?;
        let target_column = target_columns.targets.first().copied();
        ensure!(
            names.len() > 1 || target_column.is_none(),
            "the table has one column, {}, so there is nothing to choose from; --delimiter names its separator",
            quoted(&names[0])
        );
        let (Resolved { target, rows, labels, warnings, .. }, n_without_target) =
            target_columns.read(table, &is_categorical, settings, wanted)?;

        let mut reserved = target_columns.all();
        let mut reserve = |option: &str, name: &str| {
            let column = lookup.one(option, name)?;
            if target_columns.targets.contains(&column) {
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
        let covariates = roles::covariates(names, &lookup, settings, &target_columns)?;
        reserved.extend(&covariates);
        // A file's other labels are known only when the wanted ones are.
        reserved.extend(
            table.own_targets().filter(|_| target_column.is_some_and(|own| table.own_targets().contains(&own))),
        );
        let Roles { candidates, kept, bundles, mut overrides } = Roles::new(table, &lookup, settings, &reserved)?;
        covariates.iter().for_each(|&column| overrides[column] = Override::All);
        let is_one_stretch =
            |class: &std::ops::Range<usize>| (rows[class.end - 1] - rows[class.start]) as usize + 1 == class.len();
        Ok(Self {
            table,
            sparsity: Sparsity::new(table, &candidates, &rows)?,
            target_column,
            target_list: (target_columns.targets.len() > 1)
                .then(|| settings.target.clone().unwrap_or_else(|| format!("{TAG_PREFIX}*"))),
            target_columns,
            n_without_target,
            covariates,
            sorted_by_class: labels.len() > 1 && target.classes.iter().all(is_one_stretch),
            target,
            labels,
            rows,
            candidates,
            kept,
            split,
            n_folds: settings.folds.unwrap_or(DEFAULT_FOLDS),
            seed: settings.seed.unwrap_or(0),
            costs: costs(table, settings)?,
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
        if let Some(column) = self.load_sparse(index)? {
            return Ok(column.into_dense(self.rows.len()));
        }
        let name = &self.table.names()[index];
        let mut column = self.table.column(index, self.is_categorical[index])?;
        if self.is_categorical[index] {
            column = column.into_categories();
        }
        ensure!(
            !(self.overrides[index] == Override::All && column.kind == Kind::Nested),
            "column {} is nested, so it cannot be kept, bundled or adjusted for; add it to the output with `fsel apply --also`",
            quoted(name)
        );
        let in_use = gather(&column.values, &self.rows);
        let in_file = std::mem::replace(&mut column.values, in_use);
        let column = gaps_as_level(column);
        self.profiles[index].get_or_init(|| {
            let name = if self.table.is_nameless(index) { "" } else { name };
            self.overruled(index, Profile::of(name, &column, &in_file, self.sorted_by_class))
        });
        Ok(column)
    }

    /// Like [`Self::load`], for a mostly-zero column of a sparse table. Its rows come in no order.
    pub fn load_sparse(&self, index: usize) -> Result<Option<SparseColumn>> {
        if !self.sparsity.is_used() || self.is_categorical[index] {
            return Ok(None);
        }
        let Some(column) = self.sparsity.column(self.table, index)? else { return Ok(None) };
        self.profiles[index].get_or_init(|| self.overruled(index, Profile::of_sparse(&column)));
        Ok(Some(column))
    }

    fn overruled(&self, index: usize, mut profile: Profile) -> Profile {
        profile.exclusion.take_if(|reason| match self.overrides[index] {
            Override::None => false,
            Override::Guesses => matches!(reason, Exclusion::Identifier | Exclusion::Date),
            Override::All => true,
        });
        profile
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
        let sparse = |column: usize| control.check().and_then(|()| self.load_sparse(column));
        let head = if self.sparsity.is_large {
            Head::of_sparse(columns, sparse, self.rows.len())?
        } else {
            Head::of_none(columns)
        };
        let usable = |column: usize| {
            control.check()?;
            let cells = self.load(column)?;
            Ok(self.exclusion(Feature::Column(column)).is_none().then_some(cells))
        };
        let shuffle = Shuffle::new(head, usable, self.columns_at_once(control), &self.target, &self.split, self.seed)?;
        Ok(self.shuffle.get_or_init(|| shuffle))
    }

    pub fn target_name(&self) -> Option<String> {
        self.target_list.clone().or_else(|| self.target_column.map(|column| self.table.names()[column].clone()))
    }

    /// What `--target` and the options beside it make of a column.
    pub fn role_of(&self, column: usize) -> Option<&'static str> {
        let companion = self.target_columns.companions().find(|&(_, other)| other == column);
        let role = companion.map(|(option, _)| option.trim_start_matches('-'));
        let role = role.or(self.target_columns.targets.contains(&column).then_some("target"));
        role.or(self.covariates.contains(&column).then_some("covariate"))
    }

    pub fn names_of(&self, columns: &[usize]) -> Vec<String> {
        columns.iter().map(|&column| self.table.names()[column].clone()).collect()
    }

    /// Empty unless there are several targets.
    pub fn target_names(&self) -> Vec<String> {
        if self.target_list.is_some() { self.names_of(&self.target_columns.targets) } else { Vec::new() }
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

/// A part of a date costs what the date does, unless it has a cost of its own.
fn costs(table: &Table, settings: &Settings) -> Result<Vec<Option<f64>>> {
    let Some(costs) = &settings.costs else { return Ok(Vec::new()) };
    let costs = costs.value.of_columns(table.names())?;
    Ok((0..costs.len()).map(|column| costs[column].or_else(|| costs[table.date_of(column)?])).collect())
}
