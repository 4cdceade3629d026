//! What the package learns from fsel's declarations: the options, and the fields of what it returns.

use crate::cli::session::Running;
use crate::option::{Declaration, Options};
use crate::{Inspection, ReadOptions, Selection, Settings};
use pyo3::prelude::*;
use serde_json::{Value, json};

/// An option's name in Python, where `from` is reserved.
pub fn keyword(name: &str) -> &str {
    if name == "from" { "from_" } else { name }
}

fn described<S: Options>(part: &'static str) -> impl Iterator<Item = Value> {
    S::DECLARED.iter().map(move |Declaration { name, help, form, arity, value_type, choices, .. }| {
        json!({
            "keyword": keyword(name),
            "name": name,
            "help": crate::library::error::with_field_names(help),
            "part": part,
            "placeholder": form.value_name,
            "arity": arity,
            "type": value_type,
            "choices": choices,
        })
    })
}

/// Every option, as JSON.
#[pyfunction]
pub fn options() -> String {
    let all = described::<Settings>("selecting").chain(described::<ReadOptions>("reading"));
    all.chain(described::<Running>("running")).collect::<Value>().to_string()
}

/// The JSON Schemas of a result, an inspection and all their parts, by name.
#[pyfunction]
pub fn schemas() -> String {
    let mut generator = schemars::SchemaGenerator::default();
    generator.subschema_for::<Selection>();
    generator.subschema_for::<Inspection>();
    Value::Object(generator.take_definitions(true)).to_string()
}
