//! A table that a program hands over in parts: its own columns, and further ones with roles.

use super::options::ReadOptions;
use super::store::{Source, Table};
use anyhow::Result;
use polars::prelude::DataFrame;

impl Table {
    /// The columns of `frame` under `names`, which may repeat or be empty.
    pub(crate) fn of_frame(names: Vec<String>, frame: DataFrame) -> Self {
        Self::new(names, frame.height(), Source::Frame(frame))
    }

    /// Applies those `options` that are about cells, as opening a file does.
    pub(crate) fn with_options(self, options: &ReadOptions) -> Result<Self> {
        self.read_with(options)
    }

    /// Adds the columns of `frame`, of which none becomes the default target.
    pub(crate) fn attach(self, frame: DataFrame) -> Self {
        let mut other = Self::from_frame(frame);
        other.index = (0..other.names.len()).collect();
        self.beside(other)
    }
}
