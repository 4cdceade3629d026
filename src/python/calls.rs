//! `select`, `explain` and `inspect`.

use super::background;
use super::error::raising;
use super::input::{Input, Roles};
use crate::cli::options::{Typed, fill, read, reading};
use crate::control::catch_halt;
use crate::describe::{assemble, inspect as inspection};
use crate::diagnostic::refuse;
use crate::library::error::with_field_names;
use crate::option::{Options, Scope, flag};
use crate::plan::{Command, Plan};
use crate::result::Reason;
use crate::settings::files::parse_result;
use crate::{Control, Costs, Scorer, Selection, Settings, Warning, render};
use anyhow::{Context, Result};
use pyo3::prelude::*;
use std::collections::HashMap;

/// The arguments of a call.
#[derive(FromPyObject)]
pub struct Request {
    table: Input,
    /// The options that a command line could hold, as it would spell them.
    texts: HashMap<String, Vec<String>>,
    // The rest are values in place of the files that these options name.
    costs: Option<Vec<(String, f64)>>,
    against: Option<String>,
    test: Option<Input>,
}

/// JSON, and the kind and message of each warning.
type Answer = (String, Vec<(String, String)>);

fn answer(json: String, warnings: &[Warning]) -> Answer {
    (json, warnings.iter().map(|warning| (warning.kind.clone(), with_field_names(&warning.message))).collect())
}

impl Typed for Request {
    fn texts(&self, name: &str) -> Vec<&String> {
        self.texts.get(name).into_iter().flatten().collect()
    }
}

impl Request {
    fn run(
        self,
        py: Python,
        function: Option<&Bound<PyAny>>,
        work: impl FnOnce(&Self, &Control, Option<Scorer>) -> Result<Answer> + Send + 'static,
    ) -> PyResult<Answer> {
        let running = raising(|| read(&self))?;
        background::run(py, &running, function, move |control, scorer| work(&self, control, scorer))
    }

    fn settings(&self) -> Result<Settings> {
        // A budget is checked for its costs, so the values go in before the texts are read.
        let mut settings = Settings {
            costs: self.costs.clone().map(|costs| Costs(costs).into()),
            against: self.against.as_deref().map(parse_result).transpose()?.map(Into::into),
            table: self.table.path.as_ref().map(|path| path.display().to_string()),
            read: reading(self)?,
            ..Settings::default()
        };
        fill(&mut settings, self)?;
        Ok(settings)
    }
}

/// Points each option that was given arrays at their columns.
fn give_roles(settings: &mut Settings, roles: &Roles) -> Result<()> {
    for (name, columns) in roles {
        let option = Settings::DECLARED.iter().find(|option| option.name == name).context("no such option")?;
        (option.set)(settings, &columns.join(","))?;
    }
    settings.check()
}

fn selection(request: &Request, mut settings: Settings, control: &Control) -> Result<Selection> {
    if settings.scorer.is_some() && !Command::find(&settings.search)?.takes(Scope::Search) {
        refuse!("exec", "--exec is a criterion, and `{}` takes none; use a search such as `forward`", settings.search);
    }
    if request.table.is_only_a_path() && request.test.is_none() {
        // A mistake in the options is better found before a long read.
        Plan::new(&settings)?;
    }
    let (table, roles) = match catch_halt(request.table.open("table", &settings.read, control))? {
        Ok(opened) => opened,
        Err(halt) => return Ok(assemble::unread(&settings, &halt)),
    };
    if let Some(test) = &request.test {
        settings.test = Some(test.open("test", &settings.read, control)?.0.into());
    }
    give_roles(&mut settings, &roles)?;
    crate::run::run(&table, &Plan::new(&settings)?, control)
}

/// `function` scores subsets for the criterion `exec`.
#[pyfunction]
pub fn select(py: Python, request: Request, search: String, function: Option<Bound<PyAny>>) -> PyResult<Answer> {
    request.run(py, function.as_ref(), |request, control, scorer| {
        let result = selection(request, Settings { search, scorer, ..request.settings()? }, control)?;
        // The last warning of a run that was cut short says why.
        if let Some(failure) = result.warnings.last().filter(|_| result.stop.reason == Reason::Evaluator) {
            refuse!("exec", "{}", failure.message.trim_end_matches("; this is the best so far"));
        }
        Ok(answer(render::json(&result), &result.warnings))
    })
}

/// Each array of the request has the name that `result` records for it.
#[pyfunction]
pub fn explain(py: Python, request: Request, result: String) -> PyResult<Answer> {
    request.run(py, None, move |request, control, _| {
        let result = parse_result(&result)?;
        let (table, roles) = request.table.open("table", &reading(request)?.or_recorded(&result)?, control)?;
        let is_recorded = |(option, names): &&(String, Vec<String>)| {
            names.len() > 1 || result.settings.get(option).is_some_and(|recorded| *recorded == names.join(","))
        };
        if let Some((option, _)) = roles.iter().find(|role| !is_recorded(role)) {
            refuse!(option, "{}: the table has that column, with other cells; drop one of the two", flag(option));
        }
        // The selection's warnings were given when it was made.
        Ok(answer(render::json(&crate::explain::explain(&result, &table, control)?), &[]))
    })
}

#[pyfunction]
pub fn inspect(py: Python, request: Request) -> PyResult<Answer> {
    request.run(py, None, |request, control, _| {
        let mut settings = request.settings()?;
        let (table, roles) = request.table.open("table", &settings.read, control)?;
        give_roles(&mut settings, &roles)?;
        let found = inspection::inspect(&table, &settings, control)?;
        Ok(answer(render::json_of(&found), &found.warnings))
    })
}
