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
            (&settings.target, "It is the target."),
            (&settings.group, "It says which rows belong together (--group)."),
            (&settings.time, "It puts the rows in order of time (--time)."),
            (&settings.fold_column, "It says which rows are held out together (--fold-column)."),
        ];
        let named = options.into_iter().filter_map(|(name, why)| Some((lookup.get(name.as_ref()?)?, why))).collect();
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
