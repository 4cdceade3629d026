//! Every command that selects columns, made from the registries.

use super::options::{self, subcommand};
use super::output::Output;
use super::session::{Running, Session, say, was_signalled};
use crate::control::catch_halt;
use crate::describe::assemble::unread;
use crate::diagnostic::{counted, quoted, some_of};
use crate::option::{ANY, FLAG, Scope, choices, count, declare, text};
use crate::plan::{self, Plan};
use crate::render;
use crate::result::{Reason, Selection, Verdict};
use crate::settings::Settings;
use crate::table::{ReadOptions, Table};
use anyhow::{Result, bail};
use clap::{ArgMatches, Command};
use indexmap::IndexMap;
use std::io::IsTerminal;

#[derive(Clone, Debug, PartialEq, serde::Deserialize, strum::VariantNames)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
enum Format {
    Json,
    Names,
}
choices!(Format);

declare! {
    struct Delivery {}

    "Output", Scope::Every => {
        /// The whole result, or the selected names by line [default: json]
        format: Option<Format> = text("FORMAT");
        /// Fail rather than write fewer than N features
        min_size: Option<usize> = count(0, ANY);
        /// Add the seconds of each stage to the result
        timings: bool = FLAG;
    }
}

pub fn command(selecting: plan::Command) -> Command {
    let about = selecting.about();
    let command = subcommand(about.name, about.purpose, about.example)
        .arg(options::table())
        .args(options::args::<Settings>(|option| selecting.takes(option.scope)))
        .args([options::all::<Running>(), options::all::<ReadOptions>(), options::all::<Delivery>()].concat())
        .arg(options::output("Write the result here, replacing the file whole"));
    let plan::Command::Search(search) = selecting else { return command };
    let default = search.criterion.name;
    command.mut_arg("criterion", |arg| arg.help(format!("How a column or a subset is scored [default: {default}]")))
}

pub fn run(name: &str, matches: &ArgMatches) -> Result<u8> {
    let path = options::path_of(matches, "table").expect("TABLE is required");
    // The threads come first, since reading the settings may read a table of costs.
    let (session, delivery) = (Session::start(matches)?, options::read::<Delivery>(matches)?);
    let (table, read) = (Some(path.display().to_string()), options::reading(matches)?);
    let settings = Settings { search: name.to_owned(), table, read, ..options::read(matches)? };
    let plan = Plan::new(&settings)?;
    let output = Output::check(options::path_of(matches, "output"), &options::inputs(matches))?;

    let mut result = match catch_halt(Table::open(path, &settings.read, &session.control))? {
        // Freeing a large table cell by cell would only delay the exit.
        Ok(table) => crate::run::run(Box::leak(Box::new(table)), &plan, &session.control)?,
        Err(halt) => unread(&settings, &halt),
    };
    if delivery.timings {
        result.timings = session.timings();
    }
    session.clear_bar();
    // The last warning of a run that was cut short says why.
    let failure = result.warnings.last().filter(|_| result.stop.reason == Reason::Evaluator);
    let is_partial = failure.is_some() || (was_signalled() && !result.stop.complete);
    if let Some(least) = delivery.min_size.filter(|&least| !is_partial && result.stop.size < least) {
        session.warn(&result.warnings);
        let (count, reason) = (counted(result.stop.size, "feature"), render::stop_reason(result.stop.reason));
        bail!("{count} selected, fewer than --min-size {least}; nothing was written (size set by {reason})");
    }
    let text = if delivery.format == Some(Format::Names) { render::names(&result) } else { render::json(&result) };
    let output = if is_partial { output.partial() } else { output };
    write_result(&output, &text)?;
    if let (true, Output::File(path)) = (is_partial, &output) {
        session.note(&format!("the run was cut short; the steps so far are in {}", path.display()));
    }

    session.note(&about_input(&result, &settings));
    session.warn(&result.warnings.iter().filter(|warning| Some(*warning) != failure).cloned().collect::<Vec<_>>());
    if !session.show(|width, colour| render::terminal(&result, width, colour)) {
        session.note(&in_short(&result));
    }
    failure.inspect(|failure| say("error: ", &failure.message));
    // A nightly job must hear of this, however quiet it asked fsel to be.
    let alarm = result.against.as_ref().filter(|against| against.verdict != Some(Verdict::Holds));
    alarm.inspect(|against| say("", &against.why));
    Ok(if failure.is_some() { 1 } else { 3 * u8::from(alarm.is_some()) })
}

/// On a terminal, a name must not move the cursor.
pub fn write_result(output: &Output, text: &str) -> Result<()> {
    if matches!(output, Output::Stdout) && std::io::stdout().is_terminal() {
        return output.write(&text.lines().map(|line| render::plain(line) + "\n").collect::<String>());
    }
    output.write(text)
}

fn about_input(result: &Selection, settings: &Settings) -> String {
    let input = &result.input;
    let mut parts = vec![counted(input.rows, "row")];
    if let (Some(target), Some(task)) = (&result.target, result.task) {
        let source = match result.targets.len() {
            0 if settings.target.is_none() => " (the last column)".to_owned(),
            0 => String::new(),
            several => format!(" ({several} columns)"),
        };
        parts.insert(0, format!("target {}{source}, {task}", quoted(target)));
    }
    parts.extend((!result.adjusted_for.is_empty()).then(|| format!("adjusted for {}", some_of(&result.adjusted_for))));
    parts.extend(
        (input.rows_without_target > 0).then(|| format!("{} more without a target", input.rows_without_target)),
    );
    let mut by_reason = IndexMap::<String, Vec<&String>>::new();
    for excluded in &input.excluded {
        by_reason.entry(excluded.reason.to_string()).or_default().push(&excluded.feature);
    }
    let left_out: Vec<String> =
        by_reason.iter().map(|(reason, names)| format!("{} ({reason})", some_of(names))).collect();
    if !left_out.is_empty() {
        parts.push(format!("left out {}", left_out.join(", ")));
    }
    parts.join("; ")
}

fn in_short(result: &Selection) -> String {
    let mut line = format!("selected {} of {}", result.stop.size, result.input.candidates);
    if let Some(winner) = result.league.first() {
        line += &format!(" with `{}`, the best method tried", winner.method);
    }
    line += &format!(" (size set by {})", render::stop_reason(result.stop.reason));
    line.extend(
        result
            .validation
            .iter()
            .map(|found| format!("; held-out score {:.3}, all columns {:.3}", found.held_out, found.all_columns)),
    );
    line
}
