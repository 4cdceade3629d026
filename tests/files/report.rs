//! Stored results, and the page made from them.

use crate::common::{Run, Workdir, fixture, parse, strings};
use crate::tables::{SELECTING, clean, run};

#[test]
fn a_stored_result_of_each_command_opens_with_apply_and_report() {
    let dir = Workdir::with_file("t.csv", clean());
    for command in SELECTING {
        run(&dir, &format!("{command} t.csv -t label -o pick.json")).succeeds();
        let selected = strings(&parse(&dir.read("pick.json")).unwrap()["selected"]);
        assert!(selected.contains(&"size".to_owned()), "{command}: {selected:?}");
        let applied = run(&dir, "apply pick.json t.csv").stdout;
        assert_eq!((applied.lines().next(), applied.lines().count()), (Some(&*(selected.join(",") + ",label")), 61));
        assert!(run(&dir, "report pick.json").succeeds().stdout.contains(&format!("fsel {command}")));
        run(&dir, "report pick.json -o curve.svg").succeeds();
        assert!(dir.read("curve.svg").starts_with("<svg"), "{command}");
    }
}

#[cfg(unix)]
#[test]
fn the_page_opens_in_chromium_with_no_error_and_no_request() {
    use std::os::unix::fs::MetadataExt;
    let dir = Workdir::new();
    if dir.command("chromium").arg("--version").output().is_err() {
        return crate::common::report_skipped("the browser test, as chromium is not on PATH");
    }
    let markup = "<img src=probe.png onerror=console.error(1)>";
    dir.write("t.csv", std::fs::read_to_string(fixture("churn.csv")).unwrap().replacen("contract", markup, 1));
    run(&dir, "forward t.csv -c cmim --bootstrap 5 -o pick.json").succeeds();
    run(&dir, "report pick.json -o page.html").succeeds();
    // A copy without the page's policy runs a script that counts the elements which refer to anything outside it.
    let probe = r##"<img src=control.png><script>
        console.error(document.querySelectorAll('[src],[srcset],[data],[href]:not([href^="data:"],[href^="#"])').length + ' outside')
        </script>"##;
    dir.write("probed.html", dir.read("page.html").replace("Content-Security-Policy", "none") + probe);

    let open = |page: &str| {
        let mut chromium = dir.command("chromium");
        let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
            --disable-component-update --disable-sync --enable-logging=stderr --dump-dom";
        let is_root = dir.path("t.csv").metadata().unwrap().uid() == 0;
        chromium.args(flags.split(' ')).args(is_root.then_some("--no-sandbox"));
        chromium.arg(format!("--user-data-dir={}", dir.path(&format!("{page}.profile")).display()));
        Run::of(chromium.arg(format!("file://{}", dir.path(page).display())))
    };
    // The one is the probe's own image, which shows that both the count and the console are seen.
    open("probed.html").says(":CONSOLE").says("\"1 outside\"");
    // The policy forbids every request, and one that it blocks is an error in the console.
    let page = open("page.html");
    assert!(page.stdout.contains("default-src 'none'") && !page.stderr.contains(":CONSOLE"), "{page}");
    for words in ["Score curve", "Stability", "Correlations", "Repeat this run", "&lt;img src=probe.png"] {
        assert!(page.stdout.contains(words), "{words}");
    }
    assert!(!["url(", "@import", "<script"].iter().any(|loader| dir.read("page.html").contains(loader)));
}
