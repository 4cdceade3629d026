//! The methods that `auto` tries.

use crate::criterion::{self, boost, cmim, jmi, knn, linear};
use crate::judge::Estimate;
use crate::learner;
use crate::method::{self, lasso};
use crate::option::{Options, Scope};
use crate::prepare::View;
use crate::result::Entrant;
use crate::search::{self, backward, forward};
use crate::selector::narrow::{Screen, narrowed};
use crate::selector::seam::Selector;
use crate::selector::simple::{Method, Search};
use crate::settings::Settings;

#[derive(Clone, Copy)]
pub enum Member {
    Search(&'static search::Spec, &'static criterion::Spec, Option<Screen>),
    Method(&'static method::Spec),
}

/// Plain `forward`, which the others have to beat.
pub fn first(view: &View, settings: &Settings) -> Member {
    Member::Search(&forward::SPEC, (forward::SPEC.criterion.choose)(&view.data.target, settings), None)
}

/// Cheap and dependable ones come first, for a time limit and for ties.
pub fn portfolio(view: &View, n_features: usize, settings: &Settings) -> Vec<Member> {
    /// The neighbour wrapper's time grows as the square of the rows, and the linear one's steeply with text columns.
    const MOST_KNN_ROWS: usize = 3000;
    const MOST_LINEAR_ROWS: usize = 8000;
    let size = settings.k.map_or(0, |k| 2 * k);
    let screen = |count: usize| (n_features > count).then(|| Screen { criterion: &jmi::SPEC, count: count.max(size) });
    let mut members = vec![first(view, settings)];
    let mut forward_by = |criterion: &'static criterion::Spec, screen: Option<Screen>| {
        if !matches!(members[0], Member::Search(_, own, _) if own.name == criterion.name) {
            members.push(Member::Search(&forward::SPEC, criterion, screen));
        }
    };
    for criterion in [&boost::SPEC, &jmi::SPEC, &cmim::SPEC] {
        forward_by(criterion, None);
    }
    if view.n_rows() <= MOST_KNN_ROWS && view.target.weights.is_none() && view.is_plain() {
        forward_by(&knn::SPEC, screen(32));
    }
    if view.n_rows() <= MOST_LINEAR_ROWS {
        forward_by(&linear::SPEC, screen(100));
    }
    members.push(Member::Search(&backward::SPEC, &boost::SPEC, screen(100)));
    // With many classes or targets the lasso is slow, and a column that serves one class seldom enters.
    if view.target.outputs() == 1 {
        members.push(Member::Method(&lasso::SPEC));
    }
    members
}

impl Member {
    pub fn selector(self, settings: &Settings) -> Box<dyn Selector + '_> {
        match self {
            Self::Search(search, criterion, screen) => {
                narrowed(Search { search, criterion, settings, runs: 1 }, screen, settings)
            }
            Self::Method(method) => narrowed(Method { method, settings }, None, settings),
        }
    }

    /// The kind of model that it selects for, where that is not the first member's.
    pub fn model(self) -> Option<&'static learner::Spec> {
        match self {
            Self::Search(_, criterion, _) if criterion.name == knn::SPEC.name => Some(&learner::knn::SPEC),
            Self::Search(_, criterion, _) if criterion.name != linear::SPEC.name => None,
            _ => Some(&learner::linear::SPEC),
        }
    }

    /// Its line in the league, with the plain command that selects its `size` columns.
    pub fn entrant(self, outer: &Settings, view: &View, size: usize, Estimate { score, error }: Estimate) -> Entrant {
        let mut settings = Settings { k: Some(size.max(1)), stop: None, against: None, ..outer.clone() };
        settings.target = view.data.target_name();
        settings.validate = outer.given().any(|option| option.scope == Scope::HeldOut);
        let mut method = match self {
            Self::Search(search, criterion, screen) => {
                settings.search = search.about.name.to_owned();
                settings.criterion = Some(criterion.name.to_owned());
                settings.screen = screen.map(|screen| format!("{}:{}", screen.criterion.name, screen.count));
                format!("{} -c {}", settings.search, criterion.name)
            }
            Self::Method(method) => {
                settings.search = method.about.name.to_owned();
                settings.search.clone()
            }
        };
        method.extend(settings.screen.iter().map(|screen| format!(" --screen {screen}")));
        Entrant { method, size, score, error, command: settings.command() }
    }
}
