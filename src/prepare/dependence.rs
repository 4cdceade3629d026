//! Which of a view's rows are not independent of each other.

use super::split::Split;
use super::view::View;
use crate::stats::dependence::Dependence;

impl View<'_> {
    pub fn has_dependent_rows(&self) -> bool {
        matches!(self.data.split, Split::Groups(_) | Split::Time(_))
    }

    /// What `--group` or `--time` says of these rows.
    pub fn dependence(&self) -> Option<Dependence> {
        match &self.data.split {
            Split::Groups(groups) => {
                let mut numbers = indexmap::IndexSet::<u64, foldhash::fast::RandomState>::default();
                let groups = self.rows.pick(groups).into_iter().map(|group| numbers.insert_full(group).0 as u32);
                Some(Dependence::new(&groups.collect::<Vec<_>>(), false))
            }
            Split::Time(times) => Some(Dependence::new(&self.rows.pick(times), true)),
            _ => None,
        }
    }
}
