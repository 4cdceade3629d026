//! `--max-memory` holds, by the peak that the kernel measures.
#![cfg(target_os = "linux")]

use crate::common::{FSEL, Workdir};
use crate::tables::{picking, read_parquet, table};
use std::time::Duration;

/// Runs `line` under a limit of `megabytes`, at several thread counts, and asserts its exit status and its peak.
fn check(dir: &Workdir, line: &str, megabytes: u64, status: i32) {
    for threads in [1, 7] {
        let line = format!("{line} -q --max-memory {megabytes}M --threads {threads}");
        let (mut child, mut peak_kb) = (dir.command(FSEL).args(line.split(' ')).spawn().unwrap(), 0);
        while child.try_wait().unwrap().is_none() {
            let facts = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
            let noted = facts.split_whitespace().skip_while(|word| *word != "VmHWM:").nth(1);
            peak_kb = noted.map_or(peak_kb, |kb| kb.parse().unwrap());
            std::thread::sleep(Duration::from_millis(2));
        }
        let output = child.wait_with_output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        assert!((1..1_100_000 * megabytes).contains(&(1024 * peak_kb)), "{line}: {peak_kb} kB");
    }
}

fn wobble(row: usize, column: usize) -> f64 {
    ((row * row) as f64 * (2.0 + column as f64).sqrt()).fract()
}

#[test]
fn text_to_parquet_takes_less_memory_than_the_table() {
    let row = |row: usize| format!("{row}.5,{},w{row},{}.25", row % 10, row * 7);
    let dir = Workdir::with_file("t.csv", table("a,b,c,d", 1_500_000, row));
    dir.write("pick.json", picking(&["a", "b", "c", "d"]));
    check(&dir, "apply pick.json t.csv -o out.parquet", 100, 0);
    assert_eq!(read_parquet(&dir, "out.parquet")["d"].f64().unwrap().last(), Some(10_499_993.25));
}

#[test]
fn a_thousand_classes_are_judged_within_the_limit() {
    let row = |row: usize| {
        let class = row % 1000;
        format!(
            "{:.3},{:.3},{:.3},c{class}",
            (class / 32) as f64 + wobble(row, 0),
            (class % 32) as f64 + wobble(row, 1),
            wobble(row, 3)
        )
    };
    let dir = Workdir::with_file("t.csv", table("a,b,c,y", 20_000, row));
    check(&dir, "forward t.csv -o pick.json", 250, 0);
    assert!(
        dir.read("pick.json").contains(r#""selected": ["a", "b"]"#)
            || dir.read("pick.json").contains(r#""selected": ["b", "a"]"#)
    );
}

#[test]
fn a_tall_table_is_selected_from_within_the_limit_or_refused() {
    let row = |row: usize| {
        let cells: Vec<String> = [0, 1, 3, 4, 5]
            .iter()
            .map(|&column| format!("{:.4}", wobble(row % 100_003, column) + (row / 100_003) as f64 / 1e3))
            .collect();
        format!("{},{}", cells.join(","), wobble(row % 100_003, 0) > 0.5)
    };
    let dir = Workdir::with_file("t.csv", table("a,b,c,d,e,y", 1_500_000, row));
    check(&dir, "forward t.csv -o pick.json", 250, 0);
    check(&dir, "forward t.csv -o pick.json", 100, 1);
}
