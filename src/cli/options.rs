//! Declared options as clap's arguments, and back.

use crate::criterion::CRITERIA;
use crate::option::{Arity, Declaration, Options};
use crate::table::{ReadOptions, missing};
use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches, Command, ValueHint};
use std::path::{Path, PathBuf};

/// A command's help opens with its purpose and an example.
pub fn subcommand(name: &'static str, purpose: &'static str, example: &str) -> Command {
    Command::new(name)
        .about(purpose)
        .help_template(format!("{{about}}\n\nExample: {example}\n\n{{usage-heading}} {{usage}}\n\n{{all-args}}"))
}

/// The arguments for those options of `S` that are `wanted`.
pub fn args<S: Options>(wanted: impl Fn(&Declaration<S>) -> bool) -> Vec<Arg> {
    S::DECLARED.iter().filter(|option| wanted(option)).map(arg).collect()
}

pub fn all<S: Options>() -> Vec<Arg> {
    args::<S>(|_| true)
}

fn arg<S>(&Declaration { name, help, heading, form, arity, choices, .. }: &Declaration<S>) -> Arg {
    let arg = Arg::new(name).help(help).help_heading(heading).short(form.short);
    let arg = if name.len() == 1 { arg.short(name.chars().next()) } else { arg.long(name.replace('_', "-")) };
    let arg = match arity {
        Arity::Flag => return arg.action(ArgAction::Set).num_args(0).default_missing_value(""),
        Arity::One => arg.value_name(form.value_name),
        Arity::Many => arg.value_name(form.value_name).action(ArgAction::Append),
    };
    let one_of = |arg: Arg, choices: Vec<&'static str>| {
        arg.ignore_case(true).value_parser(PossibleValuesParser::new(choices).map(|chosen| chosen.to_lowercase()))
    };
    match form.value_name {
        _ if name == "criterion" => one_of(arg, CRITERIA.iter().map(|spec| spec.name).collect()),
        _ if !choices.is_empty() => one_of(arg, choices.to_vec()),
        "WORDS" | "CLASS" => arg.allow_hyphen_values(true),
        "FILE" | "OLD.json" => arg.value_hint(ValueHint::FilePath),
        _ => arg,
    }
}

/// Options as they were typed, on a command line or as Python's keywords.
pub trait Typed {
    /// Each value that the option `name` was given. A flag has an empty one.
    fn texts(&self, name: &str) -> Vec<&String>;
}

impl Typed for ArgMatches {
    fn texts(&self, name: &str) -> Vec<&String> {
        self.try_get_many::<String>(name).ok().flatten().into_iter().flatten().collect()
    }
}

/// The options of `S` that were given, checked.
pub fn read<S: Options>(matches: &impl Typed) -> Result<S> {
    let mut options = S::default();
    fill(&mut options, matches)?;
    options.check()?;
    Ok(options)
}

/// Sets the options that were given, and leaves them unchecked.
pub fn fill<S: Options>(options: &mut S, matches: &impl Typed) -> Result<()> {
    for option in S::DECLARED {
        for text in matches.texts(option.name) {
            let items = if option.form.value_name == "WORDS" { missing::items(text) } else { vec![text.clone()] };
            items.iter().try_for_each(|item| (option.set)(options, item))?;
        }
    }
    Ok(())
}

/// The reading options, and the columns that the other options name.
pub fn reading(matches: &impl Typed) -> Result<ReadOptions> {
    let options = ["target", "group", "time", "fold_column", "keep", "exclude", "only", "categorical"];
    let lists = options.into_iter().flat_map(|name| matches.texts(name));
    let known_names = lists.flat_map(|list| list.split(',')).map(str::to_owned).collect();
    Ok(ReadOptions { known_names, ..read(matches)? })
}

fn path(name: &'static str, value_name: &'static str, help: &'static str) -> Arg {
    Arg::new(name)
        .value_name(value_name)
        .help(help)
        .value_parser(clap::value_parser!(PathBuf))
        .value_hint(ValueHint::AnyPath)
}

pub fn table() -> Arg {
    path(
        "table",
        "TABLE",
        "CSV, Parquet (or a folder of parts), Arrow, a workbook, ARFF, libsvm or Matrix Market; - is standard input",
    )
    .required(true)
}

pub fn result() -> Arg {
    path("result", "RESULT", "The JSON that a selecting command wrote, or - for standard input").required(true)
}

pub fn output(help: &'static str) -> Arg {
    path("output", "FILE", help).short('o').long("output").help_heading("Output")
}

pub fn path_of<'a>(matches: &'a ArgMatches, name: &str) -> Option<&'a Path> {
    matches.get_one::<PathBuf>(name).map(PathBuf::as_path)
}

/// The paths of a command that takes both.
pub fn result_and_table(matches: &ArgMatches) -> Result<[&Path; 2]> {
    let paths = ["result", "table"].map(|name| path_of(matches, name).expect("both are required"));
    if paths.iter().all(|path| *path == "-") {
        crate::diagnostic::refuse!(
            "table",
            "the result and the table cannot both be standard input; save one to a file"
        );
    }
    Ok(paths)
}

/// Every file that the command reads.
pub fn inputs(matches: &ArgMatches) -> Vec<&Path> {
    let all_texts = matches.ids().flat_map(|id| matches.texts(id.as_str()));
    let lists = all_texts.filter_map(|item| Some(Path::new(item.split_once('@')?.1)));
    let files = ["costs", "against", "test", "labels"].into_iter().flat_map(|name| matches.texts(name)).map(Path::new);
    let operands = ["table", "result"].into_iter().filter_map(|id| matches.try_get_one::<PathBuf>(id).ok().flatten());
    lists.chain(files).chain(operands.map(PathBuf::as_path)).collect()
}
