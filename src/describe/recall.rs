//! Finds the features of an earlier result in a table.

use crate::prepare::{Dataset, Feature};
use crate::result::Selection;
use crate::table::names::Lookup;
use foldhash::HashMap;

/// What each name in `old.selected` is in this table, if it is there. A bundle's columns come one by one.
pub fn features(data: &Dataset, old: &Selection) -> Vec<Option<Feature>> {
    let lookup = Lookup::new(data.table.names());
    let column = |name: &String| lookup.get(name).filter(|&column| Some(column) != data.target_column);
    let feature = |name: &String| match old.products.iter().find(|product| product.name == *name) {
        Some(product) => Some(Feature::Product(column(&product.factors[0])?, column(&product.factors[1])?)),
        None => column(name).map(Feature::Column),
    };
    old.selected.iter().map(feature).collect()
}

/// `features` as a search would hold them: each column of a bundle stands for the bundle, and any that the options
/// now bar is left out.
pub fn as_candidates(data: &Dataset, features: &[Feature]) -> Vec<Feature> {
    let mut candidate_of = HashMap::default();
    for &candidate in &data.candidates {
        candidate_of.insert(candidate, candidate);
        if let Feature::Bundle(_) = candidate {
            candidate_of.extend(data.columns_of(candidate).into_iter().map(|own| (Feature::Column(own), candidate)));
        }
    }
    let candidate = |&feature: &Feature| match feature {
        Feature::Product(a, b) => {
            [a, b].iter().all(|&factor| candidate_of.contains_key(&Feature::Column(factor))).then_some(feature)
        }
        _ => candidate_of.get(&feature).copied(),
    };
    let found: indexmap::IndexSet<Feature, foldhash::fast::RandomState> =
        features.iter().filter_map(candidate).collect();
    found.into_iter().collect()
}
