//! The selecting commands, and the options that each takes.

use crate::diagnostic::{quoted, refuse};
use crate::method;
use crate::option::Scope;
use crate::search::{self, About, Sizing};
use crate::selector::auto;
use anyhow::Result;

#[derive(Clone, Copy)]
pub enum Command {
    Search(&'static search::Spec),
    Method(&'static method::Spec),
    Auto,
}

impl Command {
    pub fn all() -> impl Iterator<Item = Self> {
        let searches = search::SEARCHES.iter().copied().map(Self::Search);
        searches.chain(method::METHODS.iter().copied().map(Self::Method)).chain([Self::Auto])
    }

    pub fn find(name: &str) -> Result<Self> {
        let Some(command) = Self::all().find(|command| command.about().name == name) else {
            let names: Vec<&str> = Self::all().map(|command| command.about().name).collect();
            refuse!("search", "no search is named {}; choose from {}", quoted(name), names.join(", "));
        };
        Ok(command)
    }

    pub fn about(self) -> &'static About {
        match self {
            Self::Search(spec) => &spec.about,
            Self::Method(spec) => &spec.about,
            Self::Auto => &auto::ABOUT,
        }
    }

    pub fn sizing(self) -> Sizing {
        if let Self::Search(spec) = self { spec.sizing } else { Sizing::Path }
    }

    pub fn takes(self, scope: Scope) -> bool {
        match (scope, self) {
            (Scope::Every, _) => true,
            (Scope::Only(names), _) => names.contains(&self.about().name),
            (Scope::Supervised | Scope::HeldOut, Self::Method(method)) => method.needs_target,
            (Scope::Sizing, Self::Method(method)) => method.is_path,
            (_, Self::Method(method)) => method.options.contains(&scope),
            (Scope::Tests, _) => self.sizing() == Sizing::Ranking,
            (_, Self::Search(_)) => true,
            (_, Self::Auto) => {
                matches!(scope, Scope::Supervised | Scope::Modelled | Scope::HeldOut | Scope::Sizing | Scope::Products)
            }
        }
    }
}
