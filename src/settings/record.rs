//! The settings as a result records them.

use super::Settings;
use crate::option::flag;
use serde_json::{Map, Value};

impl Settings {
    /// The settings that were given, by name, and the seed.
    pub(crate) fn to_map(&self) -> Map<String, Value> {
        let Ok(Value::Object(mut map)) = serde_json::to_value(self) else { return Map::new() };
        map["seed"] = self.seed.unwrap_or(0).into();
        map.retain(|_, value| {
            !matches!(value, Value::Null | Value::Bool(false)) && value.as_array().is_none_or(|items| !items.is_empty())
        });
        map
    }

    /// A shell command for the same run.
    pub(crate) fn command(&self) -> String {
        let quote = |word: &str| shlex::try_quote(&word.replace('\0', "")).map(String::from).unwrap_or_default();
        let table = self.table.as_deref().unwrap_or("TABLE");
        let table = if table.starts_with('-') && table != "-" { format!("./{table}") } else { table.to_owned() };
        let mut words = vec!["fsel".to_owned(), self.search.clone(), quote(&table)];
        for (name, value) in &self.to_map() {
            if name == "table" || (name == "seed" && value == 0) {
                continue;
            }
            for value in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
                words.push(match value.as_str().map_or_else(|| value.to_string(), str::to_owned) {
                    _ if value.is_boolean() => flag(name),
                    text if text.starts_with('-') => format!("{}={}", flag(name), quote(&text)),
                    text => format!("{} {}", flag(name), quote(&text)),
                });
            }
        }
        words.join(" ")
    }
}
