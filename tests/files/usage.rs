//! Help, and errors in the request.

use crate::common::Workdir;
use crate::tables::{SELECTING, clean, run};

#[test]
fn each_help_opens_with_a_purpose_and_an_example() {
    for command in
        SELECTING.into_iter().chain(["inspect", "apply", "explain", "report", "completions", "man", "schema"])
    {
        let help = Workdir::new().fsel([command, "--help"]);
        let parts: Vec<&str> = help.succeeds().stdout.split("\n\n").collect();
        assert!(parts[0].len() > 15 && parts[1].starts_with(&format!("Example: fsel {command}")), "{help}");
    }
}

#[test]
fn an_option_that_does_not_apply_is_an_error() {
    let dir = Workdir::with_file("t.csv", clean());
    for (command, option) in [
        ("prune", "--criterion mi"),
        ("lasso", "--bins 3"),
        ("forward", "--evaluations 9"),
        ("inspect", "--seed 1"),
        ("rank", "--exec cat"),
        ("forward -c lda", "--bins 4"),
        ("forward -k 2", "--stop cv"),
    ] {
        run(&dir, &format!("{command} t.csv {option}")).exits(2).says(option.split(' ').next().unwrap());
    }
    assert!(!run(&dir, "prune --help").stdout.contains("--criterion"));
}

#[test]
fn completions_and_the_manual_cover_commands_and_options() {
    for line in ["completions bash", "completions zsh", "completions fish", "man"] {
        let run = run(&Workdir::new(), line);
        assert!(["relevance", "bootstrap"].iter().all(|word| run.succeeds().stdout.contains(word)), "{run}");
    }
}

#[test]
fn common_mistakes_get_one_line() {
    let dir = Workdir::with_file("t.csv", clean());
    dir.write("flat.csv", "a,y\n1,x\n2,x\n3,x\n");
    dir.write("header.csv", "a,y\n");
    dir.write("empty.csv", "");
    for (line, status, words) in [
        ("forward absent.csv", 1, "absent.csv"),
        ("forward t.csv -t lable", 2, "the nearest is `label`"),
        ("forward flat.csv", 1, "`y` is `x` in all 3 rows"),
        ("forward header.csv", 1, "no rows"),
        ("forward empty.csv", 1, "no rows"),
        ("forward t.csv -o absent/pick.json", 1, "check its folder"),
        ("report t.csv", 1, "not a result of fsel"),
    ] {
        let run = run(&dir, line);
        assert!(run.exits(status).says(words).stdout.is_empty() && run.stderr.lines().count() == 1, "{run}");
    }
}

#[test]
fn control_characters_in_names_never_reach_stderr() {
    let run = run(&Workdir::with_file("t.csv", clean().replace("label", "a\x1b[2Jb")), "rank t.csv");
    assert!(!run.succeeds().says("a\\u{1b}[2Jb").stderr.contains('\x1b'));
}
