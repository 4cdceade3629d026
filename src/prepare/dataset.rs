//! A table whose columns have roles: the target, the candidates, and those that split the rows.

use super::gather;
use super::profile::{Exclusion, Profile};
use super::shuffle::Shuffle;
use super::target::{Resolved, Target, Task};
use crate::diagnostic::{Warning, counted, quoted, refuse, some_of};
use crate::table::names::Lookup;
use crate::table::{Column, Kind, Table, is_missing_marker, truth_value};
use anyhow::{Result, ensure};

use serde::{Deserialize, Serialize};
use std::sync::OnceLock;

/// What each column is for. A list item is a name, a comma list or a glob.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Roles {
    pub target: Option<String>,
    pub task: Option<Task>,
    pub positive: Option<String>,
    pub keep: Vec<String>,
    pub exclude: Vec<String>,
    pub only: Vec<String>,
    pub categorical: Vec<String>,
    /// Each is `NAME=COLS`; a name given twice collects both lists.
    pub bundle: Vec<String>,
    pub folds: Option<usize>,
    pub group: Option<String>,
    pub time: Option<String>,
    pub fold_column: Option<String>,
}

/// What a search adds or removes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Feature {
    Column(usize),
    Bundle(usize),
    /// Of two centred columns.
    Product(usize, usize),
}

/// How rows are held out. A column's values are ranks from 0, for each row in use.
pub enum Split {
    Random,
    Groups(Vec<u32>),
    Time(Vec<u32>),
    Given(Vec<u32>),
}

#[derive(Clone, Copy, Default)]
struct Marks {
    categorical: bool,
    /// Named in `--only`, which overrides the guess that it is an identifier or a date.
    named: bool,
    /// Kept or bundled, which overrides everything.
    forced: bool,
}

pub struct Dataset<'a> {
    pub table: &'a Table,
    pub target_column: Option<usize>,
    pub target: Target,
    pub labels: Vec<String>,
    pub positive: Option<usize>,
    /// The table's rows that have a target, in the target's order. All other row numbers count in this list.
    pub rows: Vec<u32>,
    /// In table order. Whether each is usable shows when it is first loaded.
    pub candidates: Vec<Feature>,
    pub kept: Vec<Feature>,
    pub split: Split,
    pub n_folds: usize,
    pub seed: u64,
    /// What each column costs to collect; empty where nothing does.
    pub costs: Vec<f64>,
    pub warnings: Vec<Warning>,
    pub(super) shuffle: OnceLock<Shuffle>,
    bundles: Vec<(String, Vec<usize>)>,
    marks: Vec<Marks>,
    sorted_by_class: bool,
    profiles: Vec<OnceLock<Profile>>,
}

impl<'a> Dataset<'a> {
    /// Without `needs_target`, there is one only if `roles` names it.
    pub fn new(table: &'a Table, roles: &Roles, needs_target: bool, seed: u64) -> Result<Self> {
        let names = table.names();
        ensure!(
            !names.is_empty() && (table.n_rows() > 0 || !needs_target),
            "the table has no rows; check the step that wrote it"
        );
        let lookup = Lookup::new(names);
        let mut marks = vec![Marks::default(); names.len()];
        lookup
            .all("--categorical", &roles.categorical)?
            .iter()
            .for_each(|found| marks[found.column].categorical = true);
        let named_target = roles.target.as_ref().map(|name| lookup.one("--target", name)).transpose()?;
        let target_column = named_target.or(needs_target.then(|| table.default_target()));
        ensure!(
            names.len() > 1 || target_column.is_none(),
            "the table has one column, {}, so there is nothing to choose from; --delimiter names its separator",
            quoted(&names[0])
        );
        let Resolved { target, rows, labels, warnings } = match target_column {
            Some(column) => read_target(table, column, marks[column].categorical, roles.task)?,
            None => Target::none(table.n_rows()),
        };
        let is_one_stretch =
            |class: &std::ops::Range<usize>| (rows[class.end - 1] - rows[class.start]) as usize + 1 == class.len();
        let mut data = Self {
            table,
            target_column,
            sorted_by_class: target.classes.len() > 1 && target.classes.iter().all(is_one_stretch),
            positive: find_positive(roles.positive.as_deref(), &labels, &target)?,
            target,
            labels,
            rows,
            candidates: Vec::new(),
            kept: Vec::new(),
            split: Split::Random,
            n_folds: roles.folds.unwrap_or(5),
            seed,
            costs: Vec::new(),
            warnings,
            shuffle: OnceLock::new(),
            bundles: Vec::new(),
            marks,
            profiles: vec![OnceLock::new(); names.len()],
        };
        let split_column = data.read_split(roles, &lookup)?;
        data.choose_candidates(roles, &lookup, split_column)?;
        Ok(data)
    }

    fn read_split(&mut self, roles: &Roles, lookup: &Lookup) -> Result<Option<usize>> {
        type Make = fn(Vec<u32>) -> Split;
        let options: [(&str, &Option<String>, Make); 3] = [
            ("--group", &roles.group, Split::Groups),
            ("--time", &roles.time, Split::Time),
            ("--fold-column", &roles.fold_column, Split::Given),
        ];
        let mut given = options.into_iter().filter_map(|(option, name, make)| Some((option, name.as_ref()?, make)));
        let Some((option, name, make)) = given.next() else { return Ok(None) };
        if let Some((other, ..)) = given.next() {
            refuse!("{option} and {other} each say how rows are held out; give one of them");
        }
        let index = lookup.one(option, name)?;
        if Some(index) == self.target_column {
            refuse!("{option}: {} is the target; name the target with --target", quoted(name));
        }
        let mut column = self.table.column(index, option != "--time")?;
        column.values = gather(&column.values, &self.rows);
        let name = quoted(name);
        ensure!(
            !column.ambiguous_dates,
            "{option}: the dates in {name} read as well with the day first as with the month first; write them as 2024-01-31"
        );
        let is_iso_period = |label: &String| {
            label.get(..4).is_some_and(|year| year.parse::<u16>().is_ok()) && label.len() == column.labels[0].len()
        };
        ensure!(
            option != "--time" || column.labels.iter().all(is_iso_period),
            "{option}: {name} holds text, which has no order in time; give dates or numbers"
        );
        if let Some(row) =
            column.values.iter().zip(&self.rows).filter(|(value, _)| value.is_nan()).map(|(_, row)| row + 1).min()
        {
            anyhow::bail!("{option}: {name} is empty on row {row}; fill it in, or drop such rows");
        }
        let ranks = Column::of(Kind::Number, column.values).into_categories();
        ensure!(
            ranks.labels.len() > 1,
            "{option}: {name} has one value, so no rows can be held out; choose another column"
        );
        ensure!(
            option != "--fold-column" || ranks.labels.len() <= 100,
            "{option}: {name} has {} values, over the limit of 100 folds; give it to --group",
            ranks.labels.len()
        );
        self.split = make(ranks.values.iter().map(|&rank| rank as u32).collect());
        Ok(Some(index))
    }

    fn choose_candidates(&mut self, roles: &Roles, lookup: &Lookup, split_column: Option<usize>) -> Result<()> {
        let names = self.table.names();
        let reserved = [self.target_column, split_column];
        let is_free = |column: usize| !reserved.contains(&Some(column));
        let mut features: Vec<Option<Feature>> = (0..names.len())
            .map(|column| (roles.only.is_empty() && is_free(column)).then_some(Feature::Column(column)))
            .collect();
        for found in lookup.all("--only", &roles.only)?.into_iter().filter(|found| is_free(found.column)) {
            (features[found.column], self.marks[found.column].named) =
                (Some(Feature::Column(found.column)), found.named);
        }
        let excluded = lookup.all("--exclude", &roles.exclude)?;
        excluded.iter().for_each(|found| features[found.column] = None);
        for definition in &roles.bundle {
            let Some((name, list)) = definition.split_once('=').filter(|(name, _)| !name.is_empty()) else {
                refuse!("--bundle: {} is not NAME=COLS", quoted(definition))
            };
            let bundle = self.bundles.iter().position(|(other, _)| other == name).unwrap_or(self.bundles.len());
            self.bundles.resize(self.bundles.len().max(bundle + 1), (name.to_owned(), Vec::new()));
            for found in lookup.all("--bundle", &[list.to_owned()])? {
                match features[found.column] {
                    Some(Feature::Column(column)) => self.bundles[bundle].1.push(column),
                    Some(other) if other != Feature::Bundle(bundle) => {
                        refuse!("--bundle: {} is in two bundles", quoted(&names[found.column]))
                    }
                    _ => continue,
                }
                (features[found.column], self.marks[found.column].forced) = (Some(Feature::Bundle(bundle)), true);
            }
        }
        let (bundles, columns): (Vec<String>, Vec<String>) =
            roles.keep.iter().cloned().partition(|item| self.bundles.iter().any(|(name, _)| name == item));
        self.kept = (0..self.bundles.len())
            .filter(|&bundle| bundles.contains(&self.bundles[bundle].0) && !self.bundles[bundle].1.is_empty())
            .map(Feature::Bundle)
            .collect();
        for found in lookup.all("--keep", &columns)? {
            if !is_free(found.column) || excluded.iter().any(|other| other.column == found.column) {
                if found.named {
                    refuse!(
                        "--keep: {} is the target, splits the rows or is excluded; drop it from one of the options",
                        quoted(&names[found.column])
                    );
                }
                continue;
            }
            self.marks[found.column].forced = true;
            let feature = *features[found.column].get_or_insert(Feature::Column(found.column));
            self.kept.extend((!self.kept.contains(&feature)).then_some(feature));
        }
        for (name, members) in &self.bundles {
            if lookup.get(name).is_some_and(|column| !members.contains(&column)) {
                refuse!("--bundle: {} is also a column's name; choose another", quoted(name));
            }
        }
        let is_first = |column: usize, feature: &Feature| !matches!(feature, Feature::Bundle(bundle) if self.bundles[*bundle].1[0] != column);
        self.candidates = features
            .into_iter()
            .enumerate()
            .filter_map(|(column, feature)| feature.filter(|feature| is_first(column, feature)))
            .collect();
        Ok(())
    }

    /// One column on the rows in use. The first load also profiles it.
    pub fn load(&self, index: usize) -> Result<Column> {
        let name = &self.table.names()[index];
        let Marks { categorical, named, forced } = self.marks[index];
        let mut column = self.table.column(index, categorical)?;
        if categorical {
            column = column.into_categories();
        }
        ensure!(
            !(forced && column.kind == Kind::Nested),
            "column {} is nested, so it cannot be kept or bundled; add it to the output with `fsel apply --also`",
            quoted(name)
        );
        let in_use = gather(&column.values, &self.rows);
        let in_file = std::mem::replace(&mut column.values, in_use);
        self.profiles[index].get_or_init(|| {
            let name = if self.table.is_nameless(index) { "" } else { name };
            let mut profile = Profile::of(name, &column, &in_file, self.sorted_by_class);
            profile
                .exclusion
                .take_if(|reason| forced || (named && matches!(reason, Exclusion::Identifier | Exclusion::Date)));
            profile
        });
        Ok(column)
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
            Feature::Bundle(bundle) => self.bundles[bundle].1.clone(),
            Feature::Product(a, b) => vec![a, b],
        }
    }

    pub fn name(&self, feature: Feature) -> String {
        let names = self.table.names();
        match feature {
            Feature::Column(column) => names[column].clone(),
            Feature::Bundle(bundle) => self.bundles[bundle].0.clone(),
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
        self.columns_of(feature).iter().filter_map(|&column| self.costs.get(column)).sum()
    }
}

fn read_target(table: &Table, index: usize, categorical: bool, task: Option<Task>) -> Result<Resolved> {
    let name = &table.names()[index];
    let mut column = table.column(index, categorical)?;
    // R and pandas write these where a class is unknown, whereas `None` and `-` often are classes.
    let is_unknown = |label: &String| {
        !categorical && is_missing_marker(label) && !label.eq_ignore_ascii_case("none") && label != "-"
    };
    let unknown: Vec<bool> = column.labels.iter().map(is_unknown).collect();
    if let Some(label) = column.labels.iter().find(|label| is_unknown(label)) {
        let blanked = column
            .values
            .iter_mut()
            .filter(|value| !value.is_nan() && unknown[**value as usize])
            .map(|value| *value = f64::NAN)
            .count();
        let message = format!(
            "target {} is {} in {}, taken as unknown; --categorical makes it a class",
            quoted(name),
            quoted(label),
            counted(blanked, "row")
        );
        column.warnings.push(Warning::new("unknown-class", message));
    }
    Target::resolve(name, column, task.or(categorical.then_some(Task::Classification)))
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
        None if labels.is_empty() => refuse!("--positive applies to classification only"),
        None => refuse!("--positive: no class is {}; the classes are {}", quoted(wanted), some_of(labels)),
        class => Ok(class),
    }
}
