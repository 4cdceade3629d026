//! Which columns are candidates, which are kept, and which form bundles, as the options say.

use super::outcome::TargetColumns;
use crate::diagnostic::{quoted, refuse};
use crate::settings::Settings;
use crate::settings::files::expand;
use crate::table::Table;
use crate::table::names::{Lookup, Match};
use anyhow::{Result, ensure};
use std::borrow::Cow;

/// What a search adds or removes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Feature {
    Column(usize),
    Bundle(usize),
    /// Of two centred columns.
    Product(usize, usize),
}

/// How far the options overrule the reasons to leave a column out.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Override {
    #[default]
    None,
    /// Named in `--only`, which overrules the guess that it is an identifier or a date.
    Guesses,
    /// Kept or bundled.
    All,
}

pub struct Bundle {
    pub name: String,
    pub columns: Vec<usize>,
}

pub struct Roles {
    /// In table order.
    pub candidates: Vec<Feature>,
    pub kept: Vec<Feature>,
    pub bundles: Vec<Bundle>,
    /// For each column.
    pub overrides: Vec<Override>,
}

/// The columns of a COLS option.
pub fn find(lookup: &Lookup, names: &[String], option: &str, items: &[String]) -> Result<Vec<Match>> {
    lookup.all(option, &expand(items, names)?)
}

/// The table that `settings` select from: under `--calendar`, with the parts of the dates that are not excluded.
pub fn with_derived_columns<'a>(table: &'a Table, settings: &Settings) -> Result<Cow<'a, Table>> {
    if !settings.calendar {
        return Ok(Cow::Borrowed(table));
    }
    // An item may name a part, which the table does not have yet.
    let lookup = Lookup::new(table.names());
    let matches = |item: &str| find(&lookup, table.names(), "--exclude", &[item.to_owned()]).unwrap_or_default();
    let excluded: Vec<Match> =
        settings.exclude.iter().flat_map(|item| item.split(',').chain([item.as_str()])).flat_map(matches).collect();
    table.with_calendar(|column| !excluded.iter().any(|found| found.column == column)).map(Cow::Owned)
}

/// The columns of `--adjust`. A pattern passes over the target, and what goes with it.
pub fn covariates(
    names: &[String],
    lookup: &Lookup,
    settings: &Settings,
    target: &TargetColumns,
) -> Result<Vec<usize>> {
    let (mut covariates, others) = (Vec::new(), target.all());
    for Match { column, named } in find(lookup, names, "--adjust", &settings.adjust)? {
        if named && (target.targets.contains(&column) || target.event == Some(column)) {
            refuse!("adjust", "--adjust: {} is the target or its event; drop it from the list", quoted(&names[column]));
        }
        covariates.extend((named || !others.contains(&column)).then_some(column));
    }
    Ok(covariates)
}

impl Roles {
    /// The `reserved` columns have another role, so they are never candidates.
    pub fn new(table: &Table, lookup: &Lookup, settings: &Settings, reserved: &[usize]) -> Result<Self> {
        let names = table.names();
        let overrides = vec![Override::None; names.len()];
        let mut roles = Self { candidates: Vec::new(), kept: Vec::new(), bundles: Vec::new(), overrides };
        // The feature that each column is part of.
        let mut features: Vec<Option<Feature>> =
            (0..names.len()).map(|column| settings.only.is_empty().then_some(Feature::Column(column))).collect();
        let only = find(lookup, names, "--only", &settings.only)?;
        ensure!(
            only.is_empty() == settings.only.is_empty(),
            "--only: the list names no column, so there is nothing to choose from"
        );
        for Match { column, named } in only {
            table.with_its_parts(column).for_each(|column| features[column] = Some(Feature::Column(column)));
            // A date that is named for its parts' sake is no candidate itself.
            roles.overrides[column] =
                if named && table.with_its_parts(column).count() == 1 { Override::Guesses } else { Override::None };
        }
        let excluded = find(lookup, names, "--exclude", &settings.exclude)?;
        let barred: foldhash::HashSet<usize> =
            excluded.iter().map(|found| found.column).chain(reserved.iter().copied()).collect();
        barred.iter().for_each(|&column| features[column] = None);

        for definition in &settings.bundle {
            let Some((name, list)) = definition.split_once('=').filter(|(name, _)| !name.is_empty()) else {
                refuse!("bundle", "--bundle: {} is not NAME=COLS", quoted(definition))
            };
            let members = find(lookup, names, "--bundle", &[list.to_owned()])?;
            if let Some(found) = members.iter().find(|found| found.named && reserved.contains(&found.column)) {
                let name = quoted(&names[found.column]);
                refuse!("bundle", "--bundle: {name} is the target or has another role; drop it from the bundle");
            }
            roles.add_to_bundle(name, &members, names, &mut features)?;
        }
        for Bundle { name, columns } in &roles.bundles {
            if lookup.get(name).is_some_and(|column| !columns.contains(&column)) {
                refuse!("bundle", "--bundle: {} is also a column's name; choose another", quoted(name));
            }
        }

        let mut keep = expand(&settings.keep, names)?;
        for (index, bundle) in roles.bundles.iter().enumerate() {
            if keep.contains(&bundle.name) && !bundle.columns.is_empty() {
                roles.kept.push(Feature::Bundle(index));
            }
            keep.retain(|item| *item != bundle.name);
        }
        for Match { column, named } in lookup.all("--keep", &keep)? {
            if !barred.contains(&column) {
                roles.overrides[column] = Override::All;
                let feature = *features[column].get_or_insert(Feature::Column(column));
                if !roles.kept.contains(&feature) {
                    roles.kept.push(feature);
                }
            } else if named {
                refuse!(
                    "keep",
                    "--keep: {} is the target, has another role or is excluded; drop it from one of the options",
                    quoted(&names[column])
                );
            }
        }

        for (column, feature) in features.into_iter().enumerate() {
            match feature {
                // A bundle stands in the place of its first column.
                Some(Feature::Bundle(bundle)) if roles.bundles[bundle].columns[0] != column => {}
                _ => roles.candidates.extend(feature),
            }
        }
        Ok(roles)
    }

    /// A name given twice collects both lists.
    fn add_to_bundle(
        &mut self,
        name: &str,
        members: &[Match],
        names: &[String],
        features: &mut [Option<Feature>],
    ) -> Result<()> {
        let bundle = self.bundles.iter().position(|other| other.name == name).unwrap_or_else(|| {
            self.bundles.push(Bundle { name: name.to_owned(), columns: Vec::new() });
            self.bundles.len() - 1
        });
        for &Match { column, .. } in members {
            match features[column] {
                Some(Feature::Column(_)) => {
                    self.bundles[bundle].columns.push(column);
                    features[column] = Some(Feature::Bundle(bundle));
                    self.overrides[column] = Override::All;
                }
                Some(other) if other != Feature::Bundle(bundle) => {
                    refuse!("bundle", "--bundle: {} is in two bundles", quoted(&names[column]))
                }
                _ => {}
            }
        }
        Ok(())
    }
}
