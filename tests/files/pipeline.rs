//! Full disks, signals, closed pipes and bare environments.

use crate::common::{FSEL, Run, Workdir, parse};
use crate::tables::{clean, picking, run, table};
use std::io::Write;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

/// Answers the three questions of the first step, then says so and waits for its input to close.
const STALLING: &str = "for score in 3 2 1; do read line; echo $score; done; read line; : > stalled; read line";

fn tall() -> String {
    table("a,b", 400_000, |row| format!("{row},{}", row * 7919 % 100_003))
}

fn with_tall_table() -> Workdir {
    let dir = Workdir::with_file("t.csv", tall());
    dir.write("pick.json", picking(&["a", "b"]));
    dir
}

fn wait_until(holds: impl Fn() -> bool) {
    assert!((0..3000).any(|_| holds() || (std::thread::sleep(Duration::from_millis(10)), false).1), "waited in vain");
}

fn signalled(dir: &Workdir, signal: &str, options: &[&str]) -> Run {
    let mut command = dir.command(FSEL);
    let child =
        command.args(["forward", "t.csv", "-k", "3", "-c", "exec", "--exec", STALLING]).args(options).spawn().unwrap();
    wait_until(|| dir.path("stalled").exists());
    dir.shell(&format!("kill -{signal} {}", child.id())).succeeds();
    Run::from_output(&command, child.wait_with_output().unwrap())
}

/// An `apply` that has written part of its output, and waits for the rest of its input.
fn half_way(dir: &Workdir) -> (Command, Child) {
    let mut command = dir.command(FSEL);
    let mut child =
        command.args("apply pick.json - --threads 1 -o out.csv".split(' ')).stdin(Stdio::piped()).spawn().unwrap();
    let rows = "1000000,2000000\n".repeat(700_000);
    child.stdin.as_mut().unwrap().write_all(format!("a,b\n{rows}").as_bytes()).unwrap();
    (command, child)
}

#[test]
fn a_full_disk_leaves_the_old_file_whole() {
    let dir = with_tall_table();
    dir.write("small.csv", clean());
    for (command, name) in [
        ("apply pick.json t.csv", "out.csv"),
        ("apply pick.json t.csv", "out.parquet"),
        ("forward small.csv", "out.json"),
        ("report pick.json", "out.html"),
    ] {
        dir.write(name, "old");
        let before = dir.list();
        dir.shell(&format!("ulimit -f 1; exec \"$FSEL\" {command} -o {name}")).exits(1).says("was not written");
        assert_eq!((dir.read(name), dir.list()), ("old".into(), before));
        dir.shell(&format!("\"$FSEL\" {command} > /dev/full"))
            .exits(1)
            .says("error: cannot write the output: No space left");
    }
}

#[test]
fn a_kill_during_the_write_leaves_the_old_file_and_nothing_else() {
    let dir = Workdir::with_file("pick.json", picking(&["a"]));
    dir.write("out.csv", "old");
    let (_, mut child) = half_way(&dir);
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!((dir.read("out.csv"), dir.list().len()), ("old".into(), 2));
}

#[test]
fn of_two_runs_on_one_output_each_leaves_a_whole_file() {
    let dir = Workdir::with_file("pick.json", picking(&["a"]));
    dir.write("t.csv", "a,b\n1,2\n");
    let (command, slow) = half_way(&dir);
    run(&dir, "apply pick.json t.csv -o out.csv").succeeds();
    assert_eq!(dir.read("out.csv"), "a\n1\n");
    Run::from_output(&command, slow.wait_with_output().unwrap()).succeeds();
    assert!(dir.read("out.csv") == format!("a\n{}", "1000000\n".repeat(700_000)));
}

#[test]
fn a_signal_sends_the_steps_so_far_to_stdout_and_then_ends_the_process() {
    for (signal, status) in [("TERM", -15), ("INT", -2)] {
        let result = signalled(&Workdir::with_file("t.csv", clean()), signal, &[]).exits(status).json_at_any_status();
        assert_eq!((&result["stop"]["reason"], &result["stop"]["complete"]), (&"interrupted".into(), &false.into()));
        assert_eq!(result["selected"], serde_json::json!(["size"]));
    }
}

#[test]
fn a_signal_keeps_the_old_result_and_writes_a_partial_one() {
    let dir = Workdir::with_file("t.csv", clean());
    dir.write("pick.json", "old");
    signalled(&dir, "TERM", &["-o", "pick.json"]).exits(-15).says("pick.json.partial");
    assert_eq!(dir.read("pick.json"), "old");
    assert_eq!(parse(&dir.read("pick.json.partial")).unwrap()["steps"][0]["feature"], "size");
}

#[test]
fn the_time_limit_gives_the_best_so_far() {
    let dir = Workdir::with_file("t.csv", clean());
    let result =
        dir.fsel(["forward", "t.csv", "-k", "3", "-c", "exec", "--exec", STALLING, "--time-limit", "2s"]).json();
    assert_eq!((&result["stop"]["reason"], &result["stop"]["complete"]), (&"time-limit".into(), &false.into()));
    assert_eq!(result["selected"], serde_json::json!(["size"]));
    assert_eq!(run(&dir, "auto t.csv --time-limit 0").json()["stop"]["reason"], "time-limit");
}

#[test]
fn too_small_a_selection_keeps_the_old_result() {
    let dir = Workdir::with_file("t.csv", clean());
    dir.write("pick.json", "old");
    run(&dir, "forward t.csv -k 1 --min-size 2 -o pick.json").exits(1).says("--min-size 2");
    assert_eq!(dir.read("pick.json"), "old");
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let dir = with_tall_table();
    run(&dir, "apply pick.json t.csv -o t.parquet").succeeds();
    for command in ["apply pick.json t.csv", "apply pick.json t.parquet", "man"] {
        let run = dir.shell(&format!("(\"$FSEL\" {command}; echo status $? >&2) | head -1"));
        assert_eq!((run.stdout.lines().count(), run.stderr.as_str()), (1, "status 0\n"), "{run}");
    }
}

#[test]
fn an_empty_environment_gives_the_same_bytes_and_plain_notes() {
    let dir = Workdir::with_file("t.csv", clean());
    let bare = Run::of(dir.command(FSEL).env_clear().args(["forward", "t.csv"]));
    assert_eq!(bare.says("target `label` (the last column), classification").stdout, run(&dir, "forward t.csv").stdout);
    assert!(bare.stderr.lines().all(|line| line.starts_with("fsel: ") && !line.contains('\x1b')), "{bare}");
    assert_eq!(run(&dir, "forward t.csv -q").succeeds().stderr, "");
}

#[test]
fn an_output_that_is_also_an_input_is_refused() {
    let dir = Workdir::with_file("t.csv", clean());
    dir.write("pick.json", picking(&["size"]));
    dir.write("list", "size\n");
    std::os::unix::fs::symlink("t.csv", dir.path("link.csv")).unwrap();
    for line in [
        "rank t.csv -o ./t.csv",
        "rank t.csv -o link.csv",
        "rank - -o t.csv < t.csv",
        "rank t.csv --only @list -o list",
        "forward t.csv --against pick.json -o pick.json",
        "inspect t.csv --categorical @list -o list",
        "apply pick.json t.csv -o t.csv",
        "apply pick.json t.csv --also @list -o list",
        "report pick.json -o pick.json",
    ] {
        dir.shell(&format!("\"$FSEL\" {line}")).exits(2).says("also an input");
    }
    assert_eq!(dir.read("t.csv"), clean());
}

#[test]
fn a_parquet_stream_leaves_no_copy_behind() {
    let (dir, table) = (Workdir::with_file("scratch/marker", ""), crate::common::fixture("churn.csv"));
    dir.fsel(["forward", &table, "-k", "2", "-o", "pick.json"]).exits(0);
    dir.fsel(["apply", "pick.json", &table, "-o", "small.parquet"]).exits(0);
    let run = dir.shell("cat small.parquet | TMPDIR=$PWD/scratch \"$FSEL\" rank - -k 1");
    assert_eq!(run.selected(), ["contract"]);
    assert_eq!(std::fs::read_dir(dir.path("scratch")).unwrap().count(), 1);
}

#[test]
fn the_time_limit_holds_while_standard_input_stalls() {
    let dir = Workdir::new();
    let mut command = dir.command(FSEL);
    let mut child = command.args(["forward", "-", "--time-limit", "0.3s"]).stdin(Stdio::piped()).spawn().unwrap();
    let mut stalled = child.stdin.take().unwrap();
    stalled.write_all(clean().as_bytes()).unwrap();
    let child = std::cell::RefCell::new(child);
    wait_until(|| child.borrow_mut().try_wait().unwrap().is_some());
    let result = Run::from_output(&command, child.into_inner().wait_with_output().unwrap()).json();
    assert_eq!(
        (&result["stop"]["reason"], &result["warnings"][0]["kind"]),
        (&"time-limit".into(), &"time-limit".into())
    );

    let whole = dir.fsel_with_stdin(["rank", "-", "--only", "a", "--time-limit", "10m"], tall());
    assert_eq!(whole.json()["input"]["rows"], 400_000);
}

#[test]
fn an_output_is_written_through_links_and_descriptors() {
    let dir = Workdir::with_file("t.csv", "a,b\n1,2\n");
    dir.write("pick.json", picking(&["a"]));
    for redirected in ["/dev/stderr 2>>log", "/proc/self/fd/1 >>log", "/dev/fd/3 3>>log"] {
        dir.write("log", "earlier\n");
        dir.shell(&format!("\"$FSEL\" apply pick.json t.csv -o {redirected}")).succeeds();
        assert_eq!(dir.read("log"), "earlier\na\n1\n", "{redirected}");
    }
    dir.shell("mkdir links; ln -s ../new.csv links/dangling.csv; ln -s loop.csv loop.csv").succeeds();
    run(&dir, "apply pick.json t.csv -o links/dangling.csv").succeeds();
    assert!(dir.path("links/dangling.csv").is_symlink() && dir.read("new.csv") == "a\n1\n");
    run(&dir, "apply pick.json t.csv -o loop.csv").exits(1).says("loop of links");
}
