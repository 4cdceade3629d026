//! The settings of an earlier run, read back from its result.

use super::Settings;
use crate::option::Options;
use crate::result::Selection;
use crate::table::ReadOptions;
use anyhow::{Context, Result};
use serde_json::{Map, Value};

/// None of these gives a column its role. They would start a program, or open a file that may be gone by now.
const PASSED_OVER: [&str; 6] = ["exec", "costs", "budget", "against", "sticky", "test"];

impl Settings {
    /// The settings that gave `result`, with its target and task fixed.
    pub(crate) fn recorded(result: &Selection) -> Result<Self> {
        let mut settings = filled(Self::new(&result.search), &result.settings)?;
        settings.target = settings.target.or_else(|| result.target.clone());
        settings.task = result.task;
        Ok(settings)
    }
}

impl ReadOptions {
    /// These options, and where they say nothing, those with which the table of `result` was read.
    pub(crate) fn or_recorded(mut self, result: &Selection) -> Result<Self> {
        self.known_names.extend(result.target.iter().chain(&result.selected).cloned());
        filled(self, &result.settings)
    }
}

/// Sets each `recorded` option that is neither given nor at odds with a given one.
fn filled<S: Options>(mut options: S, recorded: &Map<String, Value>) -> Result<S> {
    let given: Vec<_> = options.given().collect();
    for option in S::DECLARED.iter().filter(|option| !PASSED_OVER.contains(&option.name)) {
        let is_overruled = given.iter().any(|other| {
            other.name == option.name
                || other.form.conflicts.contains(&option.name)
                || option.form.conflicts.contains(&other.name)
        });
        let Some(value) = recorded.get(option.name).filter(|_| !is_overruled) else { continue };
        for value in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
            if !matches!(value, Value::Null | Value::Bool(false)) {
                let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
                (option.set)(&mut options, &text).context("the result's settings")?;
            }
        }
    }
    options.check().context("the result's settings")?;
    Ok(options)
}
