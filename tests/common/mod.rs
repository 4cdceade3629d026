//! Runs the real binary in a fresh directory.
#![allow(dead_code)] // Each test crate uses its own part.

use std::ffi::OsStr;
use std::fmt;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::OnceLock;

use serde_json::Value;
use tempfile::TempDir;

pub const FSEL: &str = env!("CARGO_BIN_EXE_fsel");

/// The path of a file in `fixtures/`, as text so that it sits among other arguments.
pub fn fixture(name: &str) -> String {
    format!("{}/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// A file or folder of the data kept beside the checkout. A test that calls this is marked
/// `#[cfg_attr(not(shared_data), ignore = "needs ../shared/data")]`, and fails if the path is absent.
#[track_caller]
pub fn shared(relative: &str) -> Option<PathBuf> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data").join(relative);
    assert!(path.exists(), "{} is absent", path.display());
    Some(path)
}

/// Says that a check did not run. It writes to stderr itself, as cargo hides what a passing test prints.
pub fn report_skipped(what: &str) {
    std::io::stderr().write_all(format!("skipped: {what}\n").as_bytes()).unwrap();
}

pub struct Workdir(TempDir);

impl Workdir {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn with_file(name: &str, content: impl AsRef<[u8]>) -> Self {
        let dir = Self::new();
        dir.write(name, content);
        dir
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// The names in the directory, sorted.
    pub fn list(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<String> = entries.map(|entry| entry.unwrap().file_name().to_string_lossy().into()).collect();
        names.sort();
        names
    }

    /// Any program, set to run here with no input and both outputs piped.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn fsel(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Run {
        Run::of(self.command(FSEL).args(args))
    }

    pub fn fsel_with_stdin(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>, input: impl AsRef<[u8]>) -> Run {
        let mut command = self.command(FSEL);
        let mut child = command.args(args).stdin(Stdio::piped()).spawn().unwrap();
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref());
        std::thread::scope(|scope| {
            // A run that fails early closes the pipe, which is no fault.
            scope.spawn(move || stdin.write_all(input).ok());
            Run::from_output(&command, child.wait_with_output().unwrap())
        })
    }

    /// A `sh` script, in which `"$FSEL"` is the binary.
    pub fn shell(&self, script: &str) -> Run {
        Run::of(self.command("sh").args(["-c", script]).env("FSEL", FSEL))
    }
}

/// A finished command. It displays as the command, status, stdout and stderr.
pub struct Run {
    pub command: String,
    /// The exit status, or the signal that ended it, negated.
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        Self::from_output(command, output)
    }

    pub fn from_output(command: &Command, output: Output) -> Self {
        Self {
            command: format!("{command:?}"),
            status: output.status.code().unwrap_or_else(|| -signal(output.status)),
            stdout: String::from_utf8_lossy(&output.stdout).into(),
            stderr: String::from_utf8_lossy(&output.stderr).into(),
        }
    }

    #[track_caller]
    pub fn exits(&self, status: i32) -> &Self {
        assert!(self.status == status, "expected status {status}\n{self}");
        self
    }

    #[track_caller]
    pub fn succeeds(&self) -> &Self {
        self.exits(0)
    }

    /// Asserts that stderr holds `words`.
    #[track_caller]
    pub fn says(&self, words: &str) -> &Self {
        assert!(self.stderr.contains(words), "expected {words:?} on stderr\n{self}");
        self
    }

    /// The JSON on stdout of a run that succeeded.
    #[track_caller]
    pub fn json(&self) -> Value {
        self.succeeds().json_at_any_status()
    }

    /// The JSON on stdout. A selection result is held to `fsel schema`.
    #[track_caller]
    pub fn json_at_any_status(&self) -> Value {
        match parse(&self.stdout) {
            Ok(value) => value,
            Err(fault) => panic!("{fault}\n{self}"),
        }
    }

    #[track_caller]
    pub fn selected(&self) -> Vec<String> {
        strings(&self.json()["selected"])
    }
}

#[cfg(unix)]
fn signal(status: std::process::ExitStatus) -> i32 {
    std::os::unix::process::ExitStatusExt::signal(&status).unwrap()
}

#[cfg(not(unix))]
fn signal(_: std::process::ExitStatus) -> i32 {
    unreachable!("only Unix has signals")
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { command, status, stdout, stderr } = self;
        write!(f, "{command}\nstatus: {status}\n--- stdout\n{stdout:.4000}\n--- stderr\n{stderr:.4000}")
    }
}

/// A JSON array of strings.
#[track_caller]
pub fn strings(array: &Value) -> Vec<String> {
    serde_json::from_value(array.clone()).unwrap()
}

/// Parses JSON, and holds a selection result to `fsel schema`.
pub fn parse(text: &str) -> Result<Value, String> {
    let value: Value = serde_json::from_str(text).map_err(|error| format!("not JSON: {error}"))?;
    if value.get("selected").is_some() {
        validate(&value, schema())?;
    }
    Ok(value)
}

fn schema() -> &'static Value {
    static SCHEMA: OnceLock<Value> = OnceLock::new();
    SCHEMA.get_or_init(|| serde_json::from_str(&Workdir::new().fsel(["schema"]).stdout).unwrap())
}

/// JSON Schema, as far as fsel's own uses it.
fn validate(value: &Value, rules: &Value) -> Result<(), String> {
    let Some(keywords) = rules.as_object() else {
        return if *rules == true { Ok(()) } else { Err("is not allowed".into()) };
    };
    let items = value.as_array();
    for (keyword, rule) in keywords {
        let options = rule.as_array().map_or(std::slice::from_ref(rule), Vec::as_slice);
        let matches = || options.iter().filter(|option| validate(value, option).is_ok()).count();
        let holds = match keyword.as_str() {
            "$schema" | "$defs" | "title" | "description" | "default" | "format" => true,
            "$ref" => {
                validate(value, schema().pointer(&rule.as_str().unwrap()[1..]).unwrap())?;
                true
            }
            "type" => options.iter().any(|name| has_type(value, name.as_str().unwrap())),
            "enum" => options.contains(value),
            "const" => rule == value,
            "anyOf" => matches() > 0,
            "oneOf" => matches() == 1,
            "minimum" => value.as_f64().is_none_or(|number| number >= rule.as_f64().unwrap()),
            "minItems" => items.is_none_or(|items| items.len() as u64 >= rule.as_u64().unwrap()),
            "maxItems" => items.is_none_or(|items| items.len() as u64 <= rule.as_u64().unwrap()),
            "required" => !value.is_object() || strings(rule).iter().all(|key| value.get(key).is_some()),
            "items" => {
                items.into_iter().flatten().try_for_each(|item| validate(item, rule))?;
                true
            }
            "properties" | "additionalProperties" => {
                for (key, member) in value.as_object().into_iter().flatten() {
                    // A field that the schema does not describe is a fault here.
                    let rule = rules["properties"].get(key).or(rules.get("additionalProperties"));
                    validate(member, rule.unwrap_or(&Value::Bool(false))).map_err(|fault| format!("{key}: {fault}"))?;
                }
                true
            }
            unknown => panic!("the schema uses `{unknown}`, which this validator lacks"),
        };
        if !holds {
            return Err(format!("{:.300} breaks {keyword}: {rule}", value.to_string()));
        }
    }
    Ok(())
}

fn has_type(value: &Value, name: &str) -> bool {
    match name {
        "null" => value.is_null(),
        "boolean" => value.is_boolean(),
        "integer" => value.is_i64() || value.is_u64(),
        "number" => value.is_number(),
        "string" => value.is_string(),
        "array" => value.is_array(),
        "object" => value.is_object(),
        unknown => panic!("the schema uses the type `{unknown}`"),
    }
}
