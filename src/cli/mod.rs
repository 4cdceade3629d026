//! The command line: the only code that prints or exits.

mod allocator;
mod apply;
mod explain;
mod inspect;
pub mod manual;
mod options;
mod output;
mod report;
mod selecting;
mod session;

pub use allocator::Allocator;

use crate::diagnostic::Usage;
use crate::plan;
use anyhow::Result;
use clap::{ArgMatches, Command};
use session::say;
use std::process::ExitCode;
use std::sync::Mutex;

pub fn command() -> Command {
    Command::new("fsel")
        .version(env!("CARGO_PKG_VERSION"))
        .about("Pick the columns of a CSV or Parquet table that are worth keeping")
        .help_template("{about}\n\nExample: fsel forward --criterion cmim fixtures/churn.csv\n\n{usage-heading} {usage}\n\n{all-args}")
        .max_term_width(120)
        .subcommand_required(true)
        .arg_required_else_help(true)
        .subcommands(plan::Command::all().map(selecting::command))
        .subcommands([inspect::command(), apply::command(), explain::command(), report::command()])
        .subcommands(manual::commands())
}

/// The exit status of a command that ran.
fn run(name: &str, matches: &ArgMatches) -> Result<u8> {
    match name {
        "inspect" => inspect::run(matches).map(|()| 0),
        "apply" => apply::run(matches).map(|()| 0),
        "explain" => explain::run(matches).map(|()| 0),
        "report" => report::run(matches).map(|()| 0),
        "completions" | "man" | "schema" => manual::run(name, matches, command()).map(|()| 0),
        _ => selecting::run(name, matches),
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == std::io::ErrorKind::BrokenPipe)
}

pub fn main() -> ExitCode {
    // A panic inside polars is caught and reported as a damaged file, so none is printed as it happens.
    static PANIC: Mutex<String> = Mutex::new(String::new());
    std::panic::set_hook(Box::new(|panic| drop(PANIC.lock().map(|mut last| *last = panic.to_string()))));
    let matches = command().get_matches();
    let (name, matches) = matches.subcommand().expect("a subcommand is required");
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| run(name, matches)));
    let outcome = outcome.unwrap_or_else(|_| {
        Err(anyhow::anyhow!(
            "this is a bug in fsel, please report it: {}",
            PANIC.lock().map(|last| last.clone()).unwrap_or_default()
        ))
    });
    let status = outcome.unwrap_or_else(|error| {
        if is_closed_pipe(&error) {
            return 0;
        }
        say("error: ", &format!("{error:#}"));
        if error.is::<Usage>() { 2 } else { 1 }
    });
    session::die_if_signalled();
    ExitCode::from(status)
}
