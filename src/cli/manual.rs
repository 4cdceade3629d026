//! What fsel says about itself: completions, the manual page, the result's schema, and the generated docs.

use super::options::subcommand;
use super::output::Output;
use crate::criterion::{CRITERIA, Family};
use crate::plan;
use crate::render;
use crate::result::Selection;
use anyhow::Result;
use clap::{Arg, ArgMatches, Command};
use clap_complete::Shell;
use clap_mangen::Man;
use std::fmt::Write;

pub fn commands() -> [Command; 3] {
    let shell = Arg::new("shell").value_name("SHELL").required(true).value_parser(clap::value_parser!(Shell));
    [
        subcommand("completions", "Print the completions for a shell", "fsel completions bash").arg(shell),
        subcommand("man", "Print the manual page", "fsel man | man -l -"),
        subcommand("schema", "Print the JSON Schema of a result", "fsel schema"),
    ]
}

pub fn run(name: &str, matches: &ArgMatches, mut command: Command) -> Result<()> {
    let mut text = Vec::new();
    match name {
        "completions" => clap_complete::generate(
            *matches.get_one::<Shell>("shell").expect("SHELL is required"),
            &mut command,
            "fsel",
            &mut text,
        ),
        "man" => {
            let mut command = command.disable_help_subcommand(true);
            command.build();
            let page = Man::new(command.clone());
            [Man::render_title, Man::render_name_section, Man::render_synopsis_section]
                .iter()
                .try_for_each(|section| section(&page, &mut text))?;
            for subcommand in command.get_subcommands() {
                let mut body = Vec::new();
                let page = Man::new(subcommand.clone());
                [Man::render_description_section, Man::render_synopsis_section, Man::render_options_section]
                    .iter()
                    .try_for_each(|section| section(&page, &mut body))?;
                text.extend(
                    format!(
                        ".SH \"FSEL {}\"\n{}",
                        subcommand.get_name().to_uppercase(),
                        String::from_utf8_lossy(&body).replace("\n.SH ", "\n.SS ")
                    )
                    .bytes(),
                );
            }
        }
        _ => text = render::json_of(&schemars::schema_for!(Selection)).into_bytes(),
    }
    Output::Stdout.write(&String::from_utf8_lossy(&text))
}

/// Each command's purpose, example and options; then each shared option's help, once.
pub fn reference(command: &Command) -> String {
    let mut page = String::new();
    let usage = |arg: &Arg| {
        let names: Vec<String> = arg
            .get_short()
            .map(|short| format!("-{short}"))
            .into_iter()
            .chain(arg.get_long().map(|long| format!("--{long}")))
            .collect();
        let value = arg
            .get_value_names()
            .filter(|_| arg.get_num_args().is_none_or(|count| count.takes_values()))
            .map_or("", |names| &names[0]);
        format!("{} {value}", names.join(", ")).trim().to_owned()
    };
    let mut described = indexmap::IndexMap::<(String, String, String), Vec<&str>>::new();
    page.push_str("## Commands\n\n| command | what it does |\n| --- | --- |\n");
    for subcommand in command.get_subcommands() {
        let operands: String = subcommand.get_positionals().map(|arg| format!(" {}", usage(arg))).collect();
        let _ = writeln!(
            page,
            "| `fsel {}{operands}` | {} |",
            subcommand.get_name(),
            subcommand.get_about().unwrap_or_default()
        );
        for arg in subcommand.get_arguments().filter(|arg| !arg.is_positional()) {
            let choices: Vec<String> = arg
                .get_possible_values()
                .iter()
                .map(|value| format!("`{}`", value.get_name()))
                .filter(|_| arg.get_id() != "criterion")
                .collect();
            let help = format!(
                "{}{}{}",
                arg.get_help().unwrap_or_default(),
                if choices.is_empty() { "" } else { ". One of " },
                choices.join(", ")
            );
            described
                .entry((arg.get_help_heading().unwrap_or("Options").to_owned(), usage(arg), help))
                .or_default()
                .push(subcommand.get_name());
        }
    }
    let selecting: Vec<&str> = plan::Command::all().map(|selecting| selecting.about().name).collect();
    let headings: indexmap::IndexSet<&String> = described.keys().map(|key| &key.0).collect();
    for heading in headings {
        let _ = write!(page, "\n## {heading}\n\n| option | meaning | commands |\n| --- | --- | --- |\n");
        for ((_, usage, help), names) in described.iter().filter(|(key, _)| key.0 == *heading) {
            let lacking: Vec<&str> = selecting.iter().copied().filter(|name| !names.contains(name)).collect();
            let others: String =
                names.iter().filter(|name| !selecting.contains(name)).map(|name| format!("; {name}")).collect();
            let commands = match lacking.len() {
                0 => format!("all that select{others}"),
                1..=5 => format!("all that select but {}{others}", lacking.join(", ")),
                _ => names.join(", "),
            };
            let _ = writeln!(page, "| `{usage}` | {} | {commands} |", help.replace('|', "\\|"));
        }
    }
    page
}

/// The table of criteria by column type and task, and each one's entry.
pub fn criteria() -> String {
    let mut page =
        "| criterion | scores | tasks | a text column | p-values |\n| --- | --- | --- | --- | --- |\n".to_owned();
    for spec in CRITERIA {
        let family = match spec.family {
            Family::Column => "a column alone",
            Family::Conditional => "a column given the chosen ones",
            Family::Subset => "a subset",
            Family::Wrapper => "a subset, by a model",
            Family::External => "a subset, by your program",
        };
        let tasks = spec.for_regression.map_or("both".to_owned(), |instead| format!("classes (else `{instead}`)"));
        let _ = writeln!(
            page,
            "| [`{0}`](#{0}) | {family} | {tasks} | {1} | {2} |",
            spec.name,
            spec.doc.text,
            if spec.has_p_values { "yes" } else { "" }
        );
    }
    for spec in CRITERIA {
        let doc = &spec.doc;
        let _ = write!(
            page,
            "\n## {}\n\n{}\n\n- **Source:** {}\n- **Cost:** {}\n- **When it misleads:** {}\n",
            spec.name, doc.formula, doc.source, doc.cost, doc.misleads
        );
    }
    page
}

/// Each search's and method's entry.
pub fn searches() -> String {
    let entry = |selecting: plan::Command| {
        let about = selecting.about();
        format!(
            "### {}\n\n{}.\n\n```sh\n{}\n```\n\n- **Cost:** {}\n- **What it misses:** {}\n",
            about.name, about.purpose, about.example, about.cost, about.misses
        )
    };
    plan::Command::all().map(entry).collect::<Vec<_>>().join("\n")
}
