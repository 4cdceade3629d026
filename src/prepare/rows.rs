//! Some of a dataset's rows, with their weights.

use super::sparse::places_of;
use crate::stats::gather;
use std::sync::Arc;

/// The default is every row, with a weight of 1.
#[derive(Clone, Default)]
pub struct Rows {
    indices: Option<Arc<[u32]>>,
    /// In a sample: how many of the table's rows each one stands for.
    pub weights: Option<Arc<[f64]>>,
}

impl Rows {
    /// The entries of `of_all` for these rows.
    pub fn pick<T: Copy>(&self, of_all: &[T]) -> Vec<T> {
        self.indices.as_ref().map_or_else(|| of_all.to_vec(), |indices| gather(of_all, indices))
    }

    /// Like [`Self::pick`], with no copy where these are all the rows.
    pub fn narrow(&self, of_all: Vec<f64>) -> Vec<f64> {
        if self.indices.is_some() { self.pick(&of_all) } else { of_all }
    }

    /// Those at some `places` among these.
    pub fn take(&self, places: &[u32]) -> Self {
        Self {
            indices: Some(self.indices.as_ref().map_or_else(|| places.into(), |outer| gather(outer, places).into())),
            weights: self.weights.as_ref().map(|weights| gather(weights, places).into()),
        }
    }

    /// For each of `n_all` rows, its place among these; `None` where these are all of them.
    pub fn places(&self, n_all: usize) -> Option<Vec<u32>> {
        self.indices.as_ref().map(|indices| places_of(indices, n_all))
    }

    pub fn weight(&self, place: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[place])
    }
}
