use super::*;
use crate::result::{Action, Step};
use console::{measure_text_width, strip_ansi_codes};
use serde_json::json;

const HOSTILE: &str = "<script>\"&\u{1b}[2J\n\u{202e}\u{ffff}";

/// A forward run over `names` that selects the first three, with every optional part.
fn full_result(names: &[&str]) -> Selection {
    let indices = || 0..names.len();
    let steps = indices()
        .map(|i| json!({"step": i + 1, "action": "add", "feature": names[i], "size": i + 1, "score": 0.6 / (i + 1) as f64 - 0.06}));
    let curve = indices().map(|i| json!({"size": i + 1, "score": 0.9 - 0.2 * 0.3f64.powi(i as i32), "error": 0.015}));
    let leading = &names[..names.len().min(20)];
    let matrix =
        (0..leading.len()).map(|i| (0..leading.len()).map(|j| ((i * j + i + j) as f64).sin()).collect::<Vec<_>>());
    let result = json!({
        "schema": 1, "search": "forward", "criterion": "cmim", "unit": "bits", "score_of": "feature",
        "target": names.last(), "task": "classification", "selected": names[..3], "steps": Vec::from_iter(steps),
        "stop": {"reason": "cv", "complete": true, "size": 3},
        "validation": {"metric": "balanced-accuracy", "held_out": 0.874, "error": 0.015, "all_columns": 0.89,
            "baseline": 0.5, "rows": 7043, "folds": 5, "curve": Vec::from_iter(curve)},
        "input": {"rows": 7043, "columns": names.len() + 2, "candidates": names.len(), "rows_without_target": 4,
            "excluded": [{"feature": names[0], "reason": "identifier"}]},
        "warnings": [{"kind": "leak", "message": format!("`{}` gives the target away", names[0])}],
        "products": [{"name": names[0], "factors": names[..2], "centres": [1.5, -2.0]}],
        "relevance": {"strong": names[..1], "weak": names[1..3], "irrelevant": names[3..], "undecided": []},
        "evidence": [{"feature": names[0], "importance": 0.3, "hits": 19, "rounds": 20, "log10_p": -412.5}],
        "stability": {"index": 0.8, "replicates": 50, "frequency": {names[0]: 1.0, names[1]: 0.62}, "union": names[..2]},
        "league": [{"method": "forward -c cmim", "size": 3, "score": 0.89, "error": 0.01, "command": "fsel forward"}],
        "against": {"added": names[..2], "dropped": names[2..], "retyped": [], "missing": [],
            "old_score": 0.8, "new_score": 0.87, "error": 0.01, "worse": true},
        "correlations": {"features": leading, "matrix": Vec::from_iter(matrix)},
        "odd_rows": [{"row": 17, "reason": "wrong-label", "detail": names[0]}],
        "settings": {"seed": 0}, "command": format!("fsel forward data.csv --keep {}", names[0]),
    });
    serde_json::from_value(result).unwrap()
}

fn long_run(search: &str, action: Action, n_steps: usize, size: usize) -> Selection {
    let step = |index: usize| Step {
        step: index + 1,
        action,
        feature: Some(format!("gene_{}", if action == Action::Add { index } else { n_steps - index - 1 })),
        size: if action == Action::Add { index + 1 } else { n_steps - index - 1 },
        score: 1.0 / (index + 1) as f64,
        ..Step::default()
    };
    let mut selection =
        Selection { search: search.into(), steps: (0..n_steps).map(step).collect(), ..Selection::default() };
    selection.selected = (0..size).map(|index| format!("gene_{index}")).collect();
    selection.stop.size = size;
    selection
}

fn assert_renders_within_any_width(selection: &Selection) {
    for width in [40, 41, 57, 80, 200] {
        let text = terminal(selection, width, false);
        assert!(text.lines().all(|line| measure_text_width(line) <= width), "wider than {width}:\n{text}");
        assert_eq!(strip_ansi_codes(&terminal(selection, width, true)), text);
    }
    for markup in [html(selection), svg(selection)] {
        assert!(!markup.contains("NaN") && markup.len() < 300_000);
    }
}

#[test]
fn json_round_trips_with_a_record_a_line() {
    let selection = full_result(&["a", HOSTILE, "c"]);
    let text = json(&selection);
    assert_eq!(json(&serde_json::from_str(&text).unwrap()), text);
    assert_eq!(serde_json::from_str::<serde_json::Value>(&text).unwrap(), serde_json::to_value(&selection).unwrap());
    assert_eq!(
        json_of(&json!({"a": [1, 2], "b": {"c": []}, "d": {"rows": [{"e": [1]}, [2]]}})),
        "{\n  \"a\": [1, 2],\n  \"b\": {\"c\": []},\n  \"d\": {\n    \"rows\": [\n      {\"e\": [1]},\n      [2]\n    ]\n  }\n}\n"
    );
}

#[test]
fn hostile_names_stay_text() {
    let selection = full_result(&[HOSTILE, "b", "c", HOSTILE]);
    for markup in [html(&selection), svg(&selection)] {
        assert!(!markup.contains("<script") && !markup.contains("\"&\\"));
        assert!(!markup.contains(['\u{1b}', '\u{202e}', '\u{ffff}']));
    }
    assert!(!terminal(&selection, 200, false).contains(['\u{1b}', '\u{202e}']));
    assert_eq!(plain("é\n\u{1b}\u{202e}"), r"é\n\u{1b}\u{202e}");
    assert_eq!(names(&selection).lines().count(), 3);
}

/// The result with an explanation, in which `names[0]` is selected and stands in every field.
fn explained_result(names: &[&str], value: f64) -> Selection {
    let (name, why) = (names[0], format!("It follows `{}`.", names[0]));
    let explanation = json!({
        name: {"verdict": "selected", "why": why, "loss": value, "error": value,
            "effect_on": {"name": name, "overall": value, "is_share": true},
            "effect": [{"label": name, "rows": 3, "value": value, "commonest": name}],
            "substitutes": [{"feature": name, "share": value}], "carried_by": [{"feature": name, "correlation": 0.5}]},
        names[1]: {"verdict": "redundant", "why": why, "covered_by": [name]},
        names[2]: {"verdict": "no-signal", "why": why},
    });
    Selection {
        explained: serde_json::from_value(json!({"model": name, "d2": value, "rows": 7})).unwrap(),
        explanation: serde_json::from_value(explanation).unwrap(),
        ..full_result(names)
    }
}

#[test]
fn an_explanation_stays_text_and_fits_the_terminal() {
    for value in [0.25, 0.0, -1.0, 1e300, f64::MAX, 5e-324] {
        let selection = explained_result(&[HOSTILE, &"顧客の契約期間".repeat(20), &"x".repeat(300)], value);
        let page = html(&selection);
        assert!(
            page.matches("<script").count() == 1 && !page.contains(['\u{1b}', '\u{202e}']) && !page.contains("NaN")
        );
        for width in [40, 57, 200] {
            let text = explained(&selection, width, false);
            assert!(text.lines().all(|line| measure_text_width(line) <= width), "wider than {width}:\n{text}");
            assert!(text.contains("It follows") && !text.contains(['\u{1b}', '\u{202e}']));
        }
    }
}

#[test]
fn the_page_opens_with_the_choice_its_score_the_model_and_the_comparisons() {
    let mut selection = full_result(&["a", "b", "c", "y"]);
    selection.validation.as_mut().unwrap().model = Some("boost".to_owned());
    let page = html(&selection);
    let opening = &page[page.find("<header>").unwrap()..page.find("</header>").unwrap()];
    for words in
        ["Selected 3 of 4 columns to predict y", "0.874", "0.890", "0.500", "boosted trees", "about as well as"]
    {
        assert!(opening.contains(words), "{words}");
    }
}

#[test]
fn wide_names_fit_the_terminal() {
    assert_renders_within_any_width(&full_result(&[&"顧客の契約期間".repeat(20), HOSTILE, &"x".repeat(300), "❤️👩‍👩‍👧"]));
}

#[test]
fn grid_aligns_numbers_right_and_clips_text() {
    let rows =
        [vec!["a_very_long_name_1".to_owned(), "1200".to_owned()], vec!["b\n".to_owned(), "5".to_owned()], vec![]];
    assert_eq!(grid(&["name", "n"], &rows, 16), "name           n\na_very…e_1  1200\nb\\n            5\n\n");
}

#[test]
fn long_runs_show_their_telling_end() {
    let (rank, backward) =
        (long_run("rank", Action::Add, 50_000, 50_000), long_run("backward", Action::Remove, 500, 4));
    assert!(terminal(&rank, 100, false).contains("first 20 of 50,000 steps"));
    assert!(terminal(&backward, 100, false).contains("last 20 of 500 steps"));
    assert_eq!(steps::chosen_marks(&backward)[495..], [false, true, true, true, true]);
    assert!(html(&rank).len() < 100_000);
}

#[test]
fn a_bundle_is_marked_and_counts_once() {
    let mut selection = long_run("forward", Action::Add, 3, 2);
    selection.selected = ["gene_0", "red", "blue"].map(String::from).into();
    selection.input.candidates = 9;
    assert_eq!(steps::chosen_marks(&selection), [true, true, false]);
    assert!(summary::sentence(&selection).starts_with("Selected 2 of 9 features (3 columns)"));
}

#[test]
fn a_total_is_drawn_as_what_each_column_adds() {
    let mut selection = long_run("forward", Action::Add, 2, 1);
    (selection.steps[1].score, selection.steps[1].gain) = (7.0, Some(0.25));
    let chart = svg(&selection);
    assert!(chart.contains("Gain of each column") && chart.contains("+ gene_1: 0.250") && !chart.contains("7.0<"));
}

#[test]
fn the_curve_explains_why_it_differs_from_the_headline() {
    // At size 3 the curve is 0.9 − 0.2 × 0.3².
    let selection = Selection { relevance: None, ..full_result(&["a", "b", "c", "y"]) };
    for text in [svg(&selection), terminal(&selection, 100, false)] {
        assert!(text.contains("At 3 columns the curve reads 0.882") && text.contains("Expect 0.874"), "{text}");
    }
}

#[test]
fn the_heatmap_names_its_columns_and_gives_text_no_sign() {
    let mut selection = full_result(&["a", "b", "c", "y"]);
    selection.stop.size = 15;
    selection.input.types.insert("b".to_owned(), crate::table::Kind::Text);
    let heatmap = heatmap::Heatmap::of(&selection).unwrap();
    assert_eq!(heatmap.subject, "the first 3 of the 15 selected columns and the target");
    // Beside `a` are sin 1 and sin 2, which are both positive.
    assert_eq!([heatmap.rows[0].cells[1].hue, heatmap.rows[0].cells[2].hue], ["neutral", "warm"]);
}

#[test]
fn the_heading_names_a_winner_that_has_no_criterion() {
    let mut selection = full_result(&["a", "b", "y"]);
    (selection.search, selection.criterion) = ("auto".to_owned(), None);
    selection.league[0].method = "lasso".to_owned();
    assert_eq!(summary::heading(&selection), "fsel auto (lasso) for y");
}

#[test]
fn empty_and_edited_results_render() {
    assert_renders_within_any_width(&Selection::default());
    assert_renders_within_any_width(&long_run("forward", Action::Add, 1, 1));
    for extreme in [1e300, -1e300, f64::MAX, 9e299, 5e-324, 0.0] {
        let mut selection = full_result(&["a", "b", "c"]);
        selection.stop.size = usize::MAX;
        selection.steps[0] = Step { action: Action::Subset, size: usize::MAX, score: extreme, ..Step::default() };
        selection.steps[1].log10_p = Some(extreme);
        selection.correlations.as_mut().unwrap().matrix = vec![vec![], vec![extreme]];
        let point = &mut selection.validation.as_mut().unwrap().curve[0];
        (point.size, point.score, point.error) = (usize::MAX, extreme, extreme);
        assert_renders_within_any_width(&selection);
        selection.validation = None;
        assert_renders_within_any_width(&selection);
    }
}
