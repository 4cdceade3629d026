//! Seeded mutations of everything that fsel parses. `FSEL_FUZZ=1000` tries that many of each kind.

use crate::common::{FSEL, Run, Workdir, fixture};
use crate::formats::{Numbers, arrow_bytes};
use crate::parquet::many_types;
use crate::tables::{clean, parquet_bytes, picking, run};
use polars::prelude::{ParquetCompression, ParquetWriter};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};
use std::fs::File;
use std::time::{Duration, Instant};

const TOKENS: [&str; 36] = [
    ",",
    ";",
    "\t",
    " ",
    "\"",
    "\"\"",
    "\n",
    "\r",
    "\r\n",
    "\0",
    "#",
    "# ",
    "-",
    ".",
    "e999",
    "1e308",
    "-1e308",
    "inf",
    "NA",
    "%",
    "(",
    "é",
    "\u{feff}",
    "99999999999999999999",
    "2024-02-30",
    "12:61",
    "sep=;\n",
    "Total",
    ",,,,",
    "*",
    "{",
    "}",
    "[",
    "@",
    "=",
    "\\",
];

fn mutated(original: &[u8], random: &mut ChaCha8Rng) -> Vec<u8> {
    let mut bytes = original.to_vec();
    for _ in 0..random.random_range(1..5) {
        // The start of a text decides how all of it is read.
        let reach = if random.random() { bytes.len().min(60) } else { bytes.len() };
        let at = random.random_range(0..=reach);
        let end = bytes.len().min(at + random.random_range(1..24));
        match random.random_range(0..12) {
            0 => bytes.truncate(at),
            1 | 2 => drop(bytes.drain(at..end)),
            3 => drop(bytes.splice(at..at, bytes[at..end].repeat(random.random_range(1..40)))),
            4 => bytes[at..end].iter_mut().take(2).for_each(|byte| *byte = random.random()),
            5 => {
                let (old, new) = ([",", "\n", ".", "5"].choose(random).unwrap(), TOKENS.choose(random).unwrap());
                bytes = String::from_utf8_lossy(&bytes).replace(old, new).into_bytes();
            }
            _ => drop(bytes.splice(at..at, TOKENS.choose(random).unwrap().bytes())),
        }
    }
    bytes
}

/// Runs one of `commands` on each input from `make`, which is saved as the file `input` and stands for `INPUT`.
/// In a command, `~` is a space inside an argument.
fn fuzz(commands: &[&str], make: impl Fn(&mut ChaCha8Rng) -> Vec<u8>) {
    let dir = Workdir::with_file("t.csv", clean());
    dir.write("pick.json", picking(&["size"]));
    let mut faults = Vec::new();
    for seed in 0..std::env::var("FSEL_FUZZ").map_or(60, |count| count.parse().unwrap()) {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let input = make(&mut random);
        dir.write("input", &input);
        let text = String::from_utf8_lossy(&input).replace('\0', "");
        let args =
            commands.choose(&mut random).unwrap().split(' ').map(|arg| arg.replace("INPUT", &text).replace('~', " "));
        let mut command = dir.command(FSEL);
        command.args(args).stdout(std::process::Stdio::null()).stderr(File::create(dir.path("stderr")).unwrap());
        let (mut child, start) = (command.spawn().unwrap(), Instant::now());
        while child.try_wait().unwrap().is_none() && start.elapsed() < Duration::from_secs(30) {
            std::thread::sleep(Duration::from_millis(2));
        }
        child.kill().unwrap();
        let run = Run { stderr: dir.read("stderr"), ..Run::from_output(&command, child.wait_with_output().unwrap()) };
        let is_refused = matches!(run.status, 1 | 2) && run.stderr.contains("error: ");
        if !(matches!(run.status, 0 | 3) || is_refused) || run.stderr.contains("this is a bug in fsel") {
            let kept = format!("{}/fuzz-{seed}-{}", env!("CARGO_TARGET_TMPDIR"), input.len());
            std::fs::write(&kept, &input).unwrap();
            faults.push(format!("{run}input: {kept}"));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

#[test]
fn damaged_text_never_crashes() {
    let tables = [
        clean(),
        clean().replace(',', "  "),
        clean().lines().take(4).map(|line| line.replace(',', ";").replace('.', ",") + "\r\n").collect(),
        "Title\n\nsize,day,\"a\nb\",y\ncm,,,\n$1.5,2024-01-02,\"x,\"\"y\",yes\n2%,3/4/2024,NA,no\n3,1:00,z,no\n"
            .to_owned(),
    ];
    let commands = [
        "inspect input",
        "rank input",
        "forward input",
        "prune input",
        "lasso input",
        "rank input --no-header -c pearson",
        "inspect input --skip-rows 1 --header",
        "apply pick.json input --also *",
        "apply pick.json input --also * -o o.parquet",
    ];
    fuzz(&commands, |random| mutated(tables.choose(random).unwrap().as_bytes(), random));
}

#[test]
fn damaged_parquet_never_crashes() {
    let mut frame = many_types();
    frame.rename("small", "size".into()).unwrap();
    let (mut flat, mut plain) = (frame.drop("list").unwrap(), Vec::new());
    ParquetWriter::new(&mut plain).with_compression(ParquetCompression::Uncompressed).finish(&mut flat).unwrap();
    let files = [plain, parquet_bytes(frame)];
    let commands = [
        "inspect input",
        "rank input",
        "apply pick.json input --also *",
        "apply pick.json input --also * -o o.parquet",
    ];
    let capped = commands.map(|command| format!("{command} --max-memory 500M"));
    fuzz(&capped.each_ref().map(String::as_str), |random| overwritten(files.choose(random).unwrap(), random));
}

/// A change of length only ever breaks a binary file's footer, so bytes are changed in place.
fn overwritten(original: &[u8], random: &mut ChaCha8Rng) -> Vec<u8> {
    let mut bytes = original.to_vec();
    for _ in 0..random.random_range(1..4) {
        let at = random.random_range(0..bytes.len());
        bytes[at] = *[0, 0x7F, 0xFF, bytes[at] ^ 1, bytes[at] ^ 2, random.random()].choose(random).unwrap();
    }
    bytes
}

#[test]
fn damaged_workbooks_and_arrow_files_never_crash() {
    let saved = ["table.xls", "table.ods", "indexed.feather"].map(|name| fixture(&format!("formats/{name}")));
    let mut files = saved.map(|path| std::fs::read(path).unwrap()).to_vec();
    files.push(arrow_bytes(many_types(), true));
    let commands = ["inspect input", "rank input --transpose", "apply pick.json input --also * -o o.arrow"];
    let capped = commands.map(|command| format!("{command} --max-memory 500M"));
    fuzz(&capped.each_ref().map(String::as_str), |random| overwritten(files.choose(random).unwrap(), random));
}

#[test]
fn damaged_sparse_files_and_arff_never_crash() {
    let arff = "@relation r\n@attribute size real\n@attribute 'b c' {x,'y z'}\n@attribute d date yyyy-MM\n\
        @attribute s string\n@data\n";
    let files = [
        Numbers::random(1, 40, 9).libsvm(),
        "1,5 qid:1 0:1 3:2.5 # note\n 2:1\n5 qid:2 1:1 3:5\n".to_owned(),
        "%%MatrixMarket matrix coordinate real symmetric\n%\n5 5 3\n1 1 1.5\n5 2 5\n3 3 1\n".to_owned(),
        "%%MatrixMarket matrix array integer skew-symmetric\n3 3\n1\n5\n0\n".to_owned(),
        format!("{arff}1.5,x,2024-05,'a\\'b'\n5,'y z',?,c\n2,x,?,c\n"),
        format!("{arff}{{0 1.5, 1 'y z', 3 a}}\n{{}}\n{{0 5, 2 2024-05}}\n"),
    ];
    let commands = [
        "inspect input",
        "forward input",
        "rank input --transpose",
        "apply pick.json input --also *",
        "apply pick.json input --also * -o o.libsvm",
    ];
    let capped = commands.map(|command| format!("{command} --max-memory 500M"));
    fuzz(&capped.each_ref().map(String::as_str), |random| mutated(files.choose(random).unwrap().as_bytes(), random));
}

#[test]
fn damaged_labels_and_transposed_tables_never_crash() {
    let files =
        [clean(), "gene,s1,s2,s3\nsize,1.5,2,5\nb,3,4,5\ny,a,b,a\n".to_owned(), "size,y\n0.25,a\n5,b\n".to_owned()];
    let commands = [
        "rank input --transpose",
        "rank t.csv --labels input",
        "inspect input --transpose --labels input",
        "apply pick.json input --labels input --also * -o o.parquet",
    ];
    fuzz(&commands, |random| mutated(files.choose(random).unwrap().as_bytes(), random));
}

#[test]
fn damaged_lists_of_columns_never_crash() {
    let commands = [
        "rank t.csv --only=INPUT",
        "forward t.csv -k 2 --keep=INPUT",
        "rank t.csv --exclude @input",
        "rank t.csv --categorical=INPUT",
        "forward t.csv -k 2 --bundle=b=INPUT",
        "forward t.csv -k 2 --bundle=INPUT",
        "apply pick.json t.csv --also=INPUT",
    ];
    let lists = ["size,count", "c*", "{size,city}", "size\nc[a-z]ty\n", "b=*", "label"];
    fuzz(&commands, |random| mutated(lists.choose(random).unwrap().as_bytes(), random));
}

#[test]
fn damaged_costs_never_crash() {
    let commands = ["forward t.csv --costs input --budget 3", "exhaustive t.csv -k 2 --costs input --budget 3"];
    let files = ["column,cost\n*,1\nsize,2.5\n", "size;1,5\nc*;0\n"];
    fuzz(&commands, |random| mutated(files.choose(random).unwrap().as_bytes(), random));
}

#[test]
fn damaged_answers_of_an_evaluator_never_crash() {
    let evaluator = "while read -r answer <&3 && read -r question; do echo \"$answer\"; done 3<input".replace(' ', "~");
    let commands = ["forward", "backward", "floating", "anneal -k 2"]
        .map(|search| format!("{search} t.csv -c exec --exec {evaluator}"));
    let answers = "0.5\n-1e308\n1e308\ninf\n-inf\n0\n3\n2\n1\n".repeat(2);
    fuzz(&commands.each_ref().map(String::as_str), |random| mutated(answers.as_bytes(), random));
}

/// Replaces one value somewhere in `value`, so that the file is still JSON.
fn edit(value: &mut Value, random: &mut ChaCha8Rng) {
    let mut members: Vec<&mut Value> = match value {
        Value::Array(items) if !items.is_empty() && random.random_bool(0.8) => items.iter_mut().collect(),
        Value::Object(fields) if !fields.is_empty() => fields.values_mut().collect(),
        _ => {
            let choices = match value {
                Value::Number(number) if number.is_u64() => json!([0, 1, 1000, u32::MAX, u64::MAX]),
                Value::Number(_) => json!([0, -1, 1e308, -1e308, 1e-320, 1e300]),
                Value::Array(items) => json!([[], items[..items.len() / 2], ([&items[..], items].concat())]),
                _ => json!(["", "remove", "subset", "prune", "label", "é\u{1b}".repeat(200), null]),
            };
            return *value = choices.as_array().unwrap().choose(random).unwrap().clone();
        }
    };
    let chosen = random.random_range(0..members.len());
    edit(members[chosen], random);
}

#[test]
fn damaged_results_never_crash() {
    let dir = Workdir::with_file("t.csv", clean());
    let results = [
        "forward t.csv --bootstrap 3 --products 1",
        "backward t.csv",
        "exhaustive t.csv -k 2",
        "relevance t.csv",
        "auto t.csv",
    ];
    let results = results.map(|line| run(&dir, line).json());
    let commands = [
        "report input",
        "report input",
        "report input -o curve.svg",
        "apply input t.csv",
        "apply input t.csv -o o.parquet",
        "forward t.csv --against input",
        "rank t.csv --only @input",
    ];
    fuzz(&commands, |random| {
        let mut result = results.choose(random).unwrap().clone();
        (0..random.random_range(1..10)).for_each(|_| edit(&mut result, random));
        let text = result.to_string().into_bytes();
        if random.random_bool(0.1) { mutated(&text, random) } else { text }
    });
}
