//! `fsel report`.

use super::options::{self, subcommand};
use super::output::Output;
use super::session::Running;
use crate::render;
use crate::settings::files::read_result;
use anyhow::Result;
use clap::{ArgMatches, Command};

pub fn command() -> Command {
    subcommand(
        "report",
        "Draw a result as one self-contained HTML page, or its curve as SVG",
        "fsel report pick.json -o pick.html",
    )
    .arg(options::result())
    .arg(options::output("Write the page here, or the curve alone if this ends in .svg [default: the page on stdout]"))
    .args(options::args::<Running>(|option| option.name == "quiet"))
}

pub fn run(matches: &ArgMatches) -> Result<()> {
    let (path, destination) =
        (options::path_of(matches, "result").expect("RESULT is required"), options::path_of(matches, "output"));
    let extension = destination.and_then(|path| path.extension()).unwrap_or_default().to_string_lossy().to_lowercase();
    if ["png", "pdf", "jpg", "jpeg"].contains(&extension.as_str()) {
        crate::diagnostic::refuse!(
            "output",
            "-o: `report` cannot write .{extension}; use .html, or .svg for the curve"
        );
    }
    let (output, result) = (Output::check(destination, &options::inputs(matches))?, read_result(path)?);
    output.write(&if extension == "svg" { render::svg(&result) } else { render::html(&result) })
}
