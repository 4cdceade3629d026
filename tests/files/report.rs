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

/// A folder with the churn table, two of whose names are markup. `None` where there is no browser.
#[cfg(unix)]
fn with_browser() -> Option<Workdir> {
    let dir = Workdir::new();
    if dir.command("chromium").arg("--version").output().is_err() {
        crate::common::report_skipped("the browser test, as chromium is not on PATH");
        return None;
    }
    let table = std::fs::read_to_string(fixture("churn.csv")).unwrap();
    let table = table.replacen("contract", "<img src=probe.png onerror=console.error(1)>", 1);
    dir.write("t.csv", table.replacen("region", "</td></table><b>`region", 1));
    Some(dir)
}

/// The page as chromium holds it on stdout, and its console on stderr.
#[cfg(unix)]
fn open(dir: &Workdir, page: &str) -> Run {
    use std::os::unix::fs::MetadataExt;
    let mut chromium = dir.command("chromium");
    let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
        --disable-component-update --disable-sync --enable-logging=stderr --dump-dom --window-size=500,900";
    let is_root = dir.path("t.csv").metadata().unwrap().uid() == 0;
    chromium.args(flags.split(' ')).args(is_root.then_some("--no-sandbox"));
    chromium.arg(format!("--user-data-dir={}", dir.path(&format!("{page}.profile")).display()));
    Run::of(chromium.arg(format!("file://{}", dir.path(page).display())))
}

#[cfg(unix)]
#[test]
fn the_page_opens_in_chromium_with_no_error_and_no_request() {
    let Some(dir) = with_browser() else { return };
    run(&dir, "forward t.csv -c cmim --bootstrap 5 -o pick.json").succeeds();
    run(&dir, "report pick.json -o page.html").succeeds();
    // A copy without the page's policy runs a script that counts the elements which refer to anything outside it.
    let probe = r##"<img src=control.png><script>
        console.error(document.querySelectorAll('[src],[srcset],[data],[href]:not([href^="data:"],[href^="#"])').length + ' outside')
        </script>"##;
    dir.write("probed.html", dir.read("page.html").replace("Content-Security-Policy", "none") + probe);

    // The one is the probe's own image, which shows that both the count and the console are seen.
    open(&dir, "probed.html").says(":CONSOLE").says("\"1 outside\"");
    // The policy forbids every request, and one that it blocks is an error in the console.
    let page = open(&dir, "page.html");
    assert!(page.stdout.contains("default-src 'none'") && !page.stderr.contains(":CONSOLE"), "{page}");
    for words in ["Score curve", "Stability", "Correlations", "Repeat this run", "&lt;img src=probe.png"] {
        assert!(page.stdout.contains(words), "{words}");
    }
    assert!(!["url(", "@import", "<script"].iter().any(|loader| dir.read("page.html").contains(loader)));
}

#[cfg(unix)]
#[test]
fn an_explained_page_is_searched_in_chromium_and_fits_a_narrow_window() {
    let Some(dir) = with_browser() else { return };
    run(&dir, "forward t.csv -c cmim -o pick.json").succeeds();
    run(&dir, "explain pick.json t.csv -o why.json").succeeds();
    let page = run(&dir, "report why.json").succeeds().stdout.clone();
    // The policy stays, so the page's own script must pass it. Only the probe gets a pass of its own.
    let probe = r##"<script nonce=probe>
        const names = (all) => [...document.querySelectorAll(all)].filter((row) => row.offsetHeight > 0).map((row) => row.firstElementChild.textContent);
        const type = (text) => {
            const field = document.getElementById("search");
            field.value = text;
            field.dispatchEvent(new Event("input"));
            return names("#others tbody tr");
        };
        const seen = {
            cards: names(".card"), by_words: type("TENURE redundant"), count: document.getElementById("found").textContent,
            by_markup: type("<b>"), all: type("").length, overflow: document.documentElement.scrollWidth > innerWidth,
        };
        document.body.textContent = "SEEN" + encodeURIComponent(JSON.stringify(seen)) + "SEEN";
        </script>"##;
    dir.write("probed.html", page.replace("script-src ", "script-src 'nonce-probe' ") + probe);
    let opened = open(&dir, "probed.html");
    assert!(!opened.stderr.contains(":CONSOLE"), "{opened}");
    let seen = percent_encoding::percent_decode_str(opened.stdout.split("SEEN").nth(1).unwrap()).decode_utf8_lossy();
    let seen = parse(&seen).unwrap();
    // fixtures/make.py draws the target from five columns, and `total_billed` from two of those.
    assert_eq!(strings(&seen["cards"]).len(), 5);
    assert!(strings(&seen["cards"]).iter().any(|name| name.starts_with("<img src=probe.png")));
    assert_eq!((strings(&seen["by_words"]), &seen["count"]), (vec!["total_billed".to_owned()], &"1 of 10".into()));
    assert_eq!(strings(&seen["by_markup"]), ["</td></table><b>`region"]);
    assert_eq!((&seen["all"], &seen["overflow"]), (&10.into(), &false.into()));
}
