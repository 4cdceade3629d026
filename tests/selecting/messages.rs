//! What a run says of itself on stderr.

use crate::generate::{Target, mixed, planted};

#[test]
fn a_column_that_is_left_out_comes_with_its_reason() {
    mixed(Target::TwoClasses).save().run("rank").says("left out `id` (identifier), `flat` (constant), `blank` (empty)");
}

#[test]
fn the_closing_line_says_in_words_what_set_the_size_and_which_method_won() {
    let data = planted(0, 60, &[3.0], 2).save();
    data.run("forward -k 1").says("selected 1 of 3 (size set by the number asked for with -k)");
    data.run("forward").says("(size set by cross-validation");
    let run = data.run("auto -k 1");
    run.says(&format!("with `{}`", run.json()["league"][0]["method"].as_str().unwrap()));
}
