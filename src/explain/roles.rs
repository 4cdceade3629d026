//! Why a column was no candidate.

use super::words;
use crate::prepare::{Dataset, Feature};
use crate::settings::Settings;
use crate::table::names::Lookup;
use foldhash::HashMap;

/// A sentence for each column that an option or its own cells keep out. Any other was left out by `--only` or
/// `--exclude`.
pub struct Roles<'d> {
    data: &'d Dataset<'d>,
    named: HashMap<usize, &'static str>,
    by_list: &'static str,
}

impl<'d> Roles<'d> {
    pub fn new(data: &'d Dataset, settings: &Settings) -> Self {
        let lookup = Lookup::new(data.table.names());
        let options = [
            (&settings.group, "It says which rows belong together (--group)."),
            (&settings.time, "It puts the rows in order of time (--time)."),
            (&settings.fold_column, "It says which rows are held out together (--fold-column)."),
        ];
        let options = options.into_iter().chain([
            (&settings.weight, "It is each row's weight (--weight)."),
            (&settings.exposure, "It is the exposure that the target is counted over (--exposure)."),
            (&settings.event, "It says which times are censored (--event)."),
        ]);
        let mut named: HashMap<_, _> =
            options.filter_map(|(name, why)| Some((lookup.get(name.as_ref()?)?, why))).collect();
        let targets = &data.target_columns.targets;
        let why = if targets.len() > 1 { "It is one of the targets." } else { "It is the target." };
        named.extend(targets.iter().map(|&column| (column, why)));
        named.extend(
            data.covariates.iter().map(|&column| (column, "It is a covariate, which every model has (--adjust).")),
        );
        let by_list = match (settings.only.is_empty(), settings.exclude.is_empty()) {
            (true, _) => "It was left out with --exclude.",
            (false, true) => "It is not among the columns of --only.",
            (false, false) => "It was left out by --only or --exclude.",
        };
        Self { data, named, by_list }
    }

    pub fn why(&self, column: usize) -> &'static str {
        let unusable = self.data.exclusion(Feature::Column(column)).map(words::unusable);
        self.named.get(&column).copied().or(unusable).unwrap_or(self.by_list)
    }
}
