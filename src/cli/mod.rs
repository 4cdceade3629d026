//! The command line: the only code that prints or exits.

pub(crate) mod allocator;
mod apply;
pub(crate) mod bug;
mod explain;
mod inspect;
pub mod manual;
pub(crate) mod options;
mod output;
mod report;
mod selecting;
pub(crate) mod session;

pub use allocator::Allocator;

use crate::diagnostic::Usage;
use crate::plan;
use anyhow::Result;
use clap::{ArgMatches, Command};
use session::say;
use std::ffi::OsString;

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

/// Runs the command line `arguments`, of which the first is the program's name, and gives the exit status.
pub fn main(arguments: Vec<OsString>) -> u8 {
    bug::silence_panics();
    let matches = command().get_matches_from(arguments);
    let (name, matches) = matches.subcommand().expect("a subcommand is required");
    let outcome = bug::caught(|| run(name, matches));
    let status = outcome.unwrap_or_else(|error| {
        if is_closed_pipe(&error) {
            return 0;
        }
        say("error: ", &format!("{error:#}"));
        if error.is::<Usage>() { 2 } else { 1 }
    });
    session::die_if_signalled();
    status
}
