//! A plan: settings that are known to fit each other.

use super::command::Command;
use crate::control::Control;
use crate::criterion::{self, Family};
use crate::diagnostic::{quoted, refuse};
use crate::option::{Options, Scope, flag};
use crate::prepare::{Dataset, View, Wanted};
use crate::search::{self, Limits, Needs, PATH_LENGTH, Sizing};
use crate::selector::auto::Auto;
use crate::selector::{Method, Screen, Search, Selector, Validated, narrowed};
use crate::settings::{Rule, Settings};
use crate::stats::metric::Metric;
use anyhow::Result;
use std::num::NonZeroUsize;

pub struct Plan<'s> {
    pub settings: &'s Settings,
    pub command: Command,
    pub limits: Limits,
    /// The one that the settings name. The default depends on the table.
    criterion: Option<&'static criterion::Spec>,
    screen: Option<Screen>,
}

impl<'s> Plan<'s> {
    /// Refuses settings that no table could make right.
    pub fn new(settings: &'s Settings) -> Result<Self> {
        let command = Command::find(&settings.search)?;
        settings.check()?;
        settings.read.check()?;
        if let Some(option) = settings.given().find(|option| !command.takes(option.scope)) {
            let remedy = if option.scope == Scope::Modelled { "use `forward`, `rank` or `lasso`" } else { "drop it" };
            refuse!(option.name, "{} does not apply to `{}`; {remedy}", flag(option.name), settings.search);
        }
        if settings.k.zip(settings.max_size).is_some_and(|(k, most)| k > most) {
            refuse!("k", "-k must be no more than --max-size");
        }
        let criterion = settings.criterion.as_deref().map(|name| criterion::find("criterion", name)).transpose()?;
        settings.model.as_deref().map(crate::learner::find).transpose()?;
        let screen = settings.screen.as_deref().map(parse_screen).transpose()?;
        let plan = Self { settings, command, limits: limits(settings, command, criterion), criterion, screen };
        match (command, criterion) {
            (Command::Search(search), Some(criterion)) => plan.check_pair(search, criterion)?,
            // The default is checked once the table is known.
            (Command::Search(_), None) => {}
            _ => plan.check_options(Vec::new())?,
        }
        Ok(plan)
    }

    /// The selector for this table, with its validation.
    pub fn selector(&self, data: &Dataset) -> Result<Box<dyn Selector + 's>> {
        let settings = self.settings;
        self.check_target(data)?;
        let (inner, sizer) = match self.command {
            Command::Auto => return Ok(Box::new(Auto(settings))),
            Command::Method(method) => (narrowed(Method { method, settings }, self.screen, settings), None),
            Command::Search(search) => {
                let criterion = self.criterion_for(search, data);
                self.check_pair(search, criterion)?;
                let runs = if self.limits.rule.is_cross_validated() { 1 + data.n_folds } else { 1 };
                let by = |search| narrowed(Search { search, criterion, settings, runs }, self.screen, settings);
                (by(search), (search.sizing == Sizing::UpFront).then(|| by(&search::forward::SPEC)))
            }
        };
        Ok(Box::new(Validated { inner, sizer, holds_rows_out: self.holds_rows_out(), settings }))
    }

    /// Refuses before any work a target that the command, the model or `--products` cannot serve.
    fn check_target(&self, data: &Dataset) -> Result<()> {
        let (view, search) = (View::new(data, &Control::default()), &self.settings.search);
        crate::learner::for_view(&view, self.settings.model.as_deref())?;
        if !view.is_modelled() && view.target.members().is_empty() {
            return Ok(());
        }
        let (setting, what) = if view.is_modelled() {
            ("task", data.target.task.to_string())
        } else {
            ("target", "several targets".to_owned())
        };
        if !self.command.takes(Scope::Modelled) {
            refuse!(setting, "`{search}` cannot select for {what}; use `forward`, `rank` or `lasso`");
        }
        if self.settings.products.is_some() {
            refuse!(
                "products",
                "--products needs one target of classes or numbers, and no --adjust; use -c boost, which finds interactions itself"
            );
        }
        Ok(())
    }

    fn criterion_for(&self, search: &search::Spec, data: &Dataset) -> &'static criterion::Spec {
        self.criterion.unwrap_or_else(|| (search.criterion.choose)(&data.target, self.settings))
    }

    pub fn wanted_target(&self) -> Wanted {
        let criteria = || self.criterion.into_iter().chain(self.screen.map(|screen| screen.criterion));
        // A count is recognised only where all that was asked for can model one.
        let models_counts = self.command.takes(Scope::Modelled)
            && criteria().all(|spec| spec.recognises_counts)
            && (self.criterion.is_some()
                || !matches!(self.command, Command::Search(search) if search.needs == Needs::Monotone))
            && self.settings.metric.is_none_or(|metric| metric == Metric::D2)
            && self
                .settings
                .model
                .as_deref()
                .is_none_or(|name| crate::learner::find(name).is_ok_and(|spec| spec.takes_any_loss))
            && self.settings.products.is_none();
        let needs_classes = criteria().any(|spec| spec.for_regression.is_some())
            || self.settings.metric.is_some_and(Metric::is_for_classes)
            || self.settings.positive.is_some();
        match self.command.takes(Scope::Supervised) {
            false => Wanted::Nothing,
            true if needs_classes => Wanted::Classes,
            true if models_counts => Wanted::Any,
            true => Wanted::NoCounts,
        }
    }

    pub fn uses_folds(&self, data: &Dataset) -> bool {
        self.holds_rows_out()
            || matches!(self.command, Command::Search(search) if self.criterion_for(search, data).family == Family::Wrapper)
    }

    /// The limits for repeating a selection of `size` features on sub-samples.
    pub fn limits_at(&self, size: usize) -> Limits {
        let is_sized_once = self.limits.rule.is_cross_validated() || self.command.sizing() == Sizing::UpFront;
        if is_sized_once { Limits { rule: Rule::Size, size, ..self.limits } } else { self.limits }
    }

    fn holds_rows_out(&self) -> bool {
        self.limits.rule.is_cross_validated()
            || self.settings.validate
            || self.settings.against.is_some()
            || self.settings.test.is_some()
            || matches!(self.command, Command::Auto)
    }

    fn check_pair(&self, search: &search::Spec, criterion: &criterion::Spec) -> Result<()> {
        let (settings, command, name) = (self.settings, search.about.name, criterion.name);
        if search.needs == Needs::Monotone && !(criterion.is_monotone)(settings) {
            refuse!(
                "criterion",
                "`{command}` needs a score that never falls as a column is added, and `{name}` can; use -c r2, -c separation or -c cmi --estimator plugin, or use `floating`"
            );
        }
        if search.needs == Needs::Subsets && criterion.family == Family::Conditional {
            refuse!(
                "criterion",
                "`{command}` compares whole subsets, and `{name}` scores only a column given others; use -c cmi or -c cfs, or use `forward`"
            );
        }
        if settings.alpha.is_some() && !criterion.has_p_values {
            refuse!(
                "alpha",
                "--alpha needs p-values, and `{name}` has none; use -c mi, -c anova or -c chi2, or give -k"
            );
        }
        if criterion.family == Family::External
            && (settings.products.is_some() || self.holds_rows_out() || settings.bootstrap.is_some())
        {
            refuse!(
                "criterion",
                "`exec` reads the table itself, so fsel cannot hold rows out or add products for it; use -k, --stop best or a threshold, and validate in the evaluator"
            );
        }
        self.check_options(vec![criterion])
    }

    /// An option that none of the `criteria` reads is a mistake, not something to pass over.
    fn check_options(&self, mut criteria: Vec<&criterion::Spec>) -> Result<()> {
        criteria.extend(self.screen.map(|screen| screen.criterion));
        let holds_rows_out = self.holds_rows_out() || criteria.iter().any(|spec| spec.family == Family::Wrapper);
        for option in self.settings.given() {
            let (name, flag) = (option.name, flag(option.name));
            match (option.scope, self.command) {
                (Scope::HeldOut, _) if !holds_rows_out => {
                    refuse!(name, "{flag} applies only where rows are held out; add --validate, or drop it")
                }
                (Scope::Counting | Scope::Neighbours | Scope::Evaluator, Command::Search(_))
                    if !criteria.iter().any(|spec| spec.options.contains(&option.scope)) =>
                {
                    let criterion = criteria[0].name;
                    refuse!(
                        name,
                        "{flag} does not apply to `{criterion}`; drop it, or choose another criterion with -c"
                    )
                }
                _ => {}
            }
        }
        Ok(())
    }
}

fn parse_screen(text: &str) -> Result<Screen> {
    let parts = text.rsplit_once(':').and_then(|(name, count)| Some((name, count.parse::<NonZeroUsize>().ok()?)));
    let Some((name, count)) = parts else {
        refuse!("screen", "--screen: {} is not CRITERION:N, such as mi:100", quoted(text));
    };
    Ok(Screen { criterion: criterion::find("screen", name)?, count: count.get() })
}

fn limits(settings: &Settings, command: Command, criterion: Option<&criterion::Spec>) -> Limits {
    let Settings { k, stop, max_size, budget, alpha, .. } = *settings;
    let is_ranking = command.sizing() == Sizing::Ranking;
    let is_external = criterion.is_some_and(|spec| spec.family == Family::External);
    let rule = match (k, stop, alpha) {
        _ if !command.takes(Scope::Sizing) => Rule::All,
        (Some(_), ..) => Rule::Size,
        (_, Some(Rule::Best), _) if is_external => Rule::Peak,
        (_, Some(rule), _) => rule,
        (.., Some(alpha)) if is_ranking => Rule::Alpha(alpha),
        _ if is_ranking => Rule::All,
        _ if is_external => Rule::Peak,
        _ => Rule::Cv,
    };
    let chooses_on_path = rule.is_cross_validated() || rule == Rule::Peak || (rule == Rule::Elbow && !is_ranking);
    let length = if chooses_on_path { PATH_LENGTH } else { usize::MAX };
    Limits { rule, size: k.or(max_size).unwrap_or(length), max_size, budget }
}
