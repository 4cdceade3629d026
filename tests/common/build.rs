//! Sets `cfg(shared_data)` where the public tables are beside the checkout, so that cargo lists the tests that need
//! them as ignored elsewhere.

use std::path::Path;

const SOURCES: &str = "../shared/data/SOURCES.md";

fn main() {
    println!("cargo::rustc-check-cfg=cfg(shared_data)");
    println!("cargo::rerun-if-changed=tests/common/build.rs");
    // Watching a path that is absent would rebuild the crate every time. So if the tables arrive after the first
    // build, touch this file or pass `--include-ignored`.
    if Path::new(SOURCES).exists() {
        println!("cargo::rerun-if-changed={SOURCES}");
        println!("cargo::rustc-cfg=shared_data");
    }
}
