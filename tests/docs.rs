//! The manual is true: its generated parts are current, its examples run, and stored results still open.

mod common;

use common::{FSEL, Run, Workdir, fixture, report_skipped};
use fsel::cli::manual;
use std::fs;
use std::path::{Path, PathBuf};

const MARK: &str = "<!-- The rest is generated: FSEL_UPDATE_DOCS=1 cargo test --release --test docs -->\n\n";

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

#[test]
fn generated_pages_are_current() {
    for (name, generated) in [
        ("reference", manual::reference(&fsel::cli::command())),
        ("criteria", manual::criteria()),
        ("searches", manual::searches()),
    ] {
        let path = root().join(format!("docs/{name}.md"));
        let page = fs::read_to_string(&path).unwrap();
        let (written, rest) = page.split_once(MARK).unwrap();
        if std::env::var_os("FSEL_UPDATE_DOCS").is_some() {
            fs::write(&path, [written, MARK, &generated].concat()).unwrap();
        } else {
            assert!(rest == generated, "docs/{name}.md is stale; see the comment in it");
        }
    }
}

/// The programs that some examples call, each with a command that succeeds where it is installed.
const TOOLS: [(&str, &str); 2] = [("jq ", "command -v jq"), ("python3 ", "python3 -c 'import pandas, sklearn'")];

/// Each `sh` block runs, in order, beside `fixtures/`. A `python` block is first saved under the name in its first line.
#[test]
fn examples_run() {
    let pages: Vec<PathBuf> = fs::read_dir(root().join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .chain([root().join("README.md")])
        .collect();
    let path = format!("{}:{}", Path::new(FSEL).parent().unwrap().display(), std::env::var("PATH").unwrap());
    let mut n_run = 0;
    for page in pages.iter().filter(|page| page.extension().is_some_and(|extension| extension == "md")) {
        let dir = Workdir::new();
        std::os::unix::fs::symlink(root().join("fixtures"), dir.path("fixtures")).unwrap();
        let bash =
            |script: &str| Run::of(dir.command("bash").args(["-euo", "pipefail", "-c", script]).env("PATH", &path));
        let text = fs::read_to_string(page).unwrap();
        for (language, code) in text.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')) {
            if language == "python" {
                dir.write(code.lines().next().unwrap().trim_start_matches("# "), code);
            } else if language == "sh" {
                let lacking = TOOLS.iter().find(|(tool, probe)| code.contains(tool) && bash(probe).status != 0);
                if let Some((_, probe)) = lacking {
                    report_skipped(&format!("an example in {}, as `{probe}` fails", page.display()));
                    continue;
                }
                bash(code).exits(0);
                n_run += 1;
            }
        }
    }
    assert!(n_run > 20);
}

#[test]
fn the_readme_shows_what_its_command_selects() {
    let run = Workdir::new().fsel(["forward", "--criterion", "cmim", &fixture("churn.csv")]);
    // fixtures/make.py draws the target from exactly these.
    assert_eq!(run.selected(), ["contract", "support_calls", "tenure_months", "monthly_fee", "autopay"]);
    let line = run.stdout.lines().find(|line| line.contains("\"selected\"")).unwrap();
    assert!(fs::read_to_string(root().join("README.md")).unwrap().contains(line));
}

#[test]
fn results_stored_in_format_1_open() {
    let dir = Workdir::new();
    for name in ["forward", "auto", "relevance"] {
        let stored = fixture(&format!("format-1/{name}.json"));
        assert!(
            dir.fsel(["apply", &stored, &fixture("churn.csv")])
                .exits(0)
                .stdout
                .lines()
                .next()
                .unwrap()
                .contains("contract")
        );
        assert!(dir.fsel(["report", &stored]).exits(0).stdout.contains("support_calls"));
    }
}
