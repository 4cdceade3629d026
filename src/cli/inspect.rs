//! `fsel inspect`.

use super::options::{self, subcommand};
use super::output::Output;
use super::session::{Running, Session};
use crate::describe::inspect::{ColumnFacts, Inspection, inspect};
use crate::diagnostic::counted;
use crate::option::Scope;
use crate::render;
use crate::settings::Settings;
use crate::table::{ReadOptions, Table};
use anyhow::Result;
use clap::{ArgMatches, Command};

const MOST_SHOWN: usize = 100;

pub fn command() -> Command {
    subcommand(
        "inspect",
        "Show how a table is read: its dialect, and each column's type and role",
        "fsel inspect fixtures/churn.csv",
    )
    .arg(options::table())
    .args(options::args::<Settings>(|option| {
        ["target", "task", "categorical", "calendar"].contains(&option.name) || option.scope == Scope::Modelled
    }))
    .args([options::all::<ReadOptions>(), Running::untimed()].concat())
    .arg(options::output("Write the JSON here"))
}

pub fn run(matches: &ArgMatches) -> Result<()> {
    let path = options::path_of(matches, "table").expect("TABLE is required");
    let (output, session) =
        (Output::check(options::path_of(matches, "output"), &options::inputs(matches))?, Session::start(matches)?);
    let table = Table::open(path, &options::reading(matches)?, &session.control)?;
    let found = inspect(&table, &options::read(matches)?, &session.control)?;
    session.clear_bar();
    output.write(&render::json_of(&found))?;
    session.warn(&found.warnings);
    let row = |column: &ColumnFacts| {
        let role = column.reason.map_or(column.role.to_owned(), |reason| format!("{}: {reason}", column.role));
        vec![
            column.name.clone(),
            format!("{:?}", column.kind).to_lowercase(),
            role,
            column.distinct.to_string(),
            column.missing.to_string(),
        ]
    };
    session.show(|width, _| {
        let grid = render::grid(
            &["column", "type", "role", "distinct", "missing"],
            &found.columns.iter().take(MOST_SHOWN).map(row).collect::<Vec<_>>(),
            width,
        );
        grid + &render::wrap(&summary(&found), width).join("\n") + "\n"
    });
    Ok(())
}

fn summary(found: &Inspection) -> String {
    let mut line = format!("{}, {}", counted(found.rows, "row"), counted(found.columns.len(), "column"));
    line.extend((found.columns.len() > MOST_SHOWN).then(|| format!(" (the first {MOST_SHOWN} are shown)")));
    let Some(dialect) = &found.dialect else { return format!("{line}; read as {}.", found.format) };
    let header = if dialect.header { "a header" } else { "no header" };
    line += &format!("; {} text split at {:?}, with {header}", dialect.encoding, dialect.delimiter);
    line.extend(
        (dialect.skipped_lines > 0).then(|| format!(", below {}", counted(dialect.skipped_lines, "skipped line"))),
    );
    line + "."
}
