//! `fsel explain`.

use super::options::{self, subcommand};
use super::output::Output;
use super::selecting::write_result;
use super::session::{Running, Session};
use crate::explain::explain;
use crate::render;
use crate::settings::files::read_result;
use crate::table::{ReadOptions, Table};
use anyhow::Result;
use clap::{ArgMatches, Command};
use std::io::IsTerminal;

pub fn command() -> Command {
    subcommand(
        "explain",
        "Say why each column was or was not selected, what it is worth, and what could replace it",
        "fsel explain pick.json fixtures/churn.csv -o explained.json",
    )
    .args([options::result(), options::table()])
    .args([options::all::<ReadOptions>(), Running::untimed()].concat())
    .arg(options::output("Write the result with its explanation here [default: stdout, unless that is a terminal]"))
}

pub fn run(matches: &ArgMatches) -> Result<()> {
    let [result_path, path] = options::result_and_table(matches)?;
    let destination = options::path_of(matches, "output");
    let (output, session) = (Output::check(destination, &options::inputs(matches))?, Session::start(matches)?);
    let result = read_result(result_path)?;
    let table = Table::open(path, &options::reading(matches)?.or_recorded(&result)?, &session.control)?;
    // Freeing a large table cell by cell would only delay the exit.
    let result = explain(&result, Box::leak(Box::new(table)), &session.control)?;

    let is_shown = session.show(|width, colour| render::explained(&result, width, colour));
    // The JSON has lines for every column, and would push the table off the screen.
    if !(is_shown && destination.is_none() && std::io::stdout().is_terminal()) {
        write_result(&output, &render::json(&result))?;
    }
    if !is_shown {
        session.note(&render::tally(&result));
    }
    Ok(())
}
