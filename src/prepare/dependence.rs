//! Which of a view's rows are not independent of each other.

use super::split::Split;
use super::view::View;
use crate::stats::dependence::Dependence;

impl View<'_> {
    /// What `--group` or `--time` says of these rows.
    pub fn dependence(&self) -> Option<Dependence> {
        match &self.data.split {
            Split::Groups(groups) => Some(Dependence::new(&self.rows.pick(groups), false)),
            Split::Time(times) => Some(Dependence::new(&self.rows.pick(times), true)),
            _ => None,
        }
    }
}
