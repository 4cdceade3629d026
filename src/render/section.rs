//! The parts of a result as titled tables, which the terminal and the page both draw.

use super::scale::Scale;
use super::text::{amount, listed, number, number_beside, p_value, plain, spelling, thousands};
use super::{explanation, steps};
use crate::explain::percent;
use crate::result::{Action, Evidence, Explanation, Selection, Standing, Step};
use std::collections::{HashMap, HashSet};
use std::ops::Range;

/// All its text is already plain.
pub struct Section {
    pub title: &'static str,
    pub note: String,
    pub headers: Vec<&'static str>,
    pub rows: Vec<Row>,
    /// How many rows did not fit.
    pub omitted: usize,
}

pub struct Row {
    pub cells: Vec<String>,
    pub is_chosen: bool,
    pub bar: Option<Bar>,
}

/// An interval of `0..1` that runs from zero to a value.
pub struct Bar {
    pub extent: Range<f64>,
    pub is_negative: bool,
}

impl Bar {
    pub fn new(value: f64, scale: Scale) -> Self {
        Self { extent: scale.fraction(value.min(0.0))..scale.fraction(value.max(0.0)), is_negative: value < 0.0 }
    }
}

impl Row {
    fn new<const N: usize>(cells: [String; N]) -> Self {
        Self { cells: cells.iter().map(|cell| plain(cell)).collect(), is_chosen: false, bar: None }
    }

    fn chosen(self, is_chosen: bool) -> Self {
        Self { is_chosen, ..self }
    }

    fn with_bar(self, value: f64, scale: Scale) -> Self {
        Self { bar: Some(Bar::new(value, scale)), ..self }
    }
}

impl Section {
    fn new(title: &'static str, note: &str, headers: &[&'static str]) -> Self {
        Self { title, note: plain(note), headers: headers.to_vec(), rows: Vec::new(), omitted: 0 }
    }

    /// Takes the first `limit` rows and drops the columns that are blank in all of them. No rows, no section.
    fn fill(mut self, mut rows: impl Iterator<Item = Row>, limit: usize) -> Option<Self> {
        self.rows = rows.by_ref().take(limit).collect();
        self.omitted = rows.count();
        for column in (0..self.headers.len()).rev() {
            if self.column(column).all(str::is_empty) {
                self.remove_column(column);
            }
        }
        (!self.rows.is_empty()).then_some(self)
    }

    pub fn remove_column(&mut self, column: usize) {
        self.headers.remove(column);
        for row in &mut self.rows {
            row.cells.remove(column);
        }
    }

    pub fn column(&self, column: usize) -> impl Iterator<Item = &str> {
        self.rows.iter().map(move |row| row.cells[column].as_str())
    }

    pub fn has_bars(&self) -> bool {
        self.rows.iter().any(|row| row.bar.is_some())
    }

    pub fn has_marks(&self) -> bool {
        self.rows.iter().any(|row| row.is_chosen)
    }

    pub fn omitted_note(&self) -> Option<String> {
        (self.omitted > 0).then(|| format!("and {} more in the JSON result", thousands(self.omitted)))
    }
}

pub fn steps(selection: &Selection, limit: usize) -> Option<Section> {
    let window = steps::window(selection, limit);
    let (shown, marks) = (&selection.steps[window.clone()], &steps::chosen_marks(selection)[window.clone()]);
    let has_curve = steps::has_score_curve(selection);
    let mut note = if has_curve { steps::score_title(selection) } else { "Columns dropped".to_owned() };
    if let Some(part) = steps::window_note(&window, selection.steps.len()) {
        note += &format!(", {part}");
    }
    note += match shown.iter().zip(marks).find(|(_, is_chosen)| has_curve && **is_chosen) {
        Some((step, _)) if step.action == Action::Remove => "; ● is kept, as the answer comes before its step.",
        Some(_) => "; ● is selected.",
        None => ".",
    };
    if shown.iter().any(|step| step.q_value.is_some()) {
        note += " q is the expected share of false picks among the columns down to that one.";
    }
    let scale = Scale::covering(shown.iter().map(steps::drawn_score).chain([0.0]));
    let highest = Scale::covering(shown.iter().map(|step| step.score)).high;
    let row = |(step, &is_chosen): (&Step, &bool)| {
        let row = Row::new([
            if has_curve { thousands(step.size) } else { String::new() },
            steps::label(step),
            number_beside(step.score, highest),
            step.gain.map(|gain| number_beside(gain, scale.high)).unwrap_or_default(),
            step.log10_p.map(p_value).or(step.p_value.map(number)).unwrap_or_default(),
            step.q_value.map(|q_value| number_beside(q_value, 1.0)).unwrap_or_default(),
            step.cost.map(number).unwrap_or_default(),
            step.reason.clone().unwrap_or_default(),
            step.kept.clone().unwrap_or_default(),
        ]);
        if has_curve { row.chosen(is_chosen).with_bar(steps::drawn_score(step), scale) } else { row }
    };
    let subject = if shown.iter().any(|step| step.action == Action::Subset) { "columns" } else { "column" };
    Section::new("Steps", &note, &["size", subject, "score", "gain", "p", "q", "cost", "reason", "kept"])
        .fill(shown.iter().zip(marks).map(row), limit)
}

pub fn worth(selection: &Selection, limit: usize) -> Option<Section> {
    let mut columns = explanation::with_verdict(selection, Standing::Selected);
    columns.retain(|column| column.1.loss.is_some());
    let scale = Scale::covering(columns.iter().filter_map(|column| column.1.loss).chain([0.0]));
    let row = |(name, found): (&String, &Explanation)| {
        let (loss, best) = (found.loss.unwrap_or(0.0), found.substitutes.iter().flatten().next());
        Row::new([
            name.clone(),
            number_beside(loss, 1.0),
            found.error.map(|error| number_beside(error, 1.0)).unwrap_or_default(),
            best.map(|best| best.feature.clone()).unwrap_or_default(),
            best.map(|best| percent(best.share)).unwrap_or_default(),
        ])
        .chosen(true)
        .with_bar(loss, scale)
    };
    let headers = ["column", "D² lost", "±", "best substitute", "wins back"];
    Section::new("What each column is worth", &explanation::worth_note(selection)?, &headers)
        .fill(columns.into_iter().map(row), limit)
}

pub fn by_target(selection: &Selection, limit: usize) -> Option<Section> {
    let validation = selection.validation.as_ref()?;
    let scale = Scale::covering(validation.by_target.values().copied().chain([0.0]));
    let rows = validation
        .by_target
        .iter()
        .map(|(name, &score)| Row::new([name.clone(), number(score)]).with_bar(score, scale));
    Section::new("Each target", "The selection's held-out score for each.", &["target", "score"]).fill(rows, limit)
}

pub fn relevance(selection: &Selection, limit: usize) -> Option<Section> {
    let relevance = selection.relevance.as_ref()?;
    let verdicts = [
        ("strong", &relevance.strong),
        ("weak", &relevance.weak),
        ("undecided", &relevance.undecided),
        ("irrelevant", &relevance.irrelevant),
    ];
    let counts = verdicts.map(|(verdict, names)| format!("{} {verdict}", thousands(names.len()))).join(", ");
    let note = format!("{counts}. No other column can stand in for a strong one.");
    let evidence: HashMap<&String, &Evidence> =
        selection.evidence.iter().map(|found| (&found.feature, found)).collect();
    let scale = Scale::covering(selection.evidence.iter().map(|found| found.importance).chain([0.0]));
    let row = |(verdict, name): (&str, &String)| {
        let found = evidence.get(name);
        let row = Row::new([
            name.clone(),
            verdict.to_owned(),
            found.map(|found| format!("{}/{}", found.hits, found.rounds)).unwrap_or_default(),
            found.and_then(|found| found.log10_p).map(p_value).unwrap_or_default(),
            found.map(|found| number_beside(found.importance, scale.high)).unwrap_or_default(),
        ])
        .chosen(matches!(verdict, "strong" | "weak"));
        if let Some(found) = found { row.with_bar(found.importance, scale) } else { row }
    };
    let importance = |name: &String| evidence.get(name).map_or(0.0, |found| found.importance);
    let rows = verdicts.into_iter().flat_map(|(verdict, names)| {
        let mut names: Vec<&String> = names.iter().collect();
        names.sort_by(|a, b| importance(b).total_cmp(&importance(a)));
        names.into_iter().map(move |name| (verdict, name))
    });
    Section::new("Relevance", &note, &["column", "verdict", "beat noise", "p", "importance"]).fill(rows.map(row), limit)
}

pub fn stability(selection: &Selection, limit: usize) -> Option<Section> {
    let stability = selection.stability.as_ref()?;
    let note = format!(
        "Index {} over {} (1 is always the same choice, 0 is chance).",
        number(stability.index),
        amount(stability.replicates, "sub-sample")
    );
    let selected: HashSet<&String> = selection.selected.iter().collect();
    let rows = stability.frequency.iter().map(|(name, &share)| {
        Row::new([name.clone(), format!("{:.0}%", 100.0 * share.clamp(0.0, 1.0))])
            .chosen(selected.contains(name))
            .with_bar(share, Scale { low: 0.0, high: 1.0 })
    });
    Section::new("Stability", &note, &["column", "chosen in"]).fill(rows, limit)
}

pub fn league(selection: &Selection, limit: usize) -> Option<Section> {
    let rows = selection.league.iter().enumerate().map(|(place, entrant)| {
        Row::new([entrant.method.clone(), thousands(entrant.size), number(entrant.score), number(entrant.error)])
            .chosen(place == 0)
    });
    let note = "● is the winner, and the others follow by score. These scores are optimistic, because the same folds \
        chose the method and its size; the held-out score is not.";
    Section::new("Methods tried", note, &["method", "size", "trial score", "±"]).fill(rows, limit)
}

pub fn against(selection: &Selection, limit: usize) -> Option<Section> {
    let against = selection.against.as_ref()?;
    let verdict = match against.why.strip_prefix("the ") {
        Some(why) => format!("The {why}"),
        // A result in format 1 may have no verdict.
        None => format!("It is {} clearly worse", if against.worse { "now" } else { "not" }),
    };
    // The same columns have one score, and a second figure for them would only confuse.
    let note = if against.added.is_empty() && against.dropped.is_empty() {
        format!("It has the same columns. {verdict}.")
    } else {
        let [old, new, error] = [against.old_score, against.new_score, against.error].map(number);
        format!("On these rows it scores {old} and this one {new} (difference ± {error}). {verdict}.")
    };
    let changes = [
        ("added", &against.added),
        ("dropped", &against.dropped),
        ("retyped", &against.retyped),
        ("missing", &against.missing),
    ];
    let mut rows: Vec<Row> = (changes.iter().filter(|(_, names)| !names.is_empty()))
        .map(|(change, names)| Row::new([change.to_string(), listed(names, limit)]))
        .collect();
    if rows.is_empty() {
        rows.push(Row::new(["none".to_owned(), String::new()]));
    }
    Section::new("The earlier selection", &note, &["change", "columns"]).fill(rows.into_iter(), changes.len())
}

pub fn odd_rows(selection: &Selection, limit: usize) -> Option<Section> {
    let rows = selection
        .odd_rows
        .iter()
        .map(|odd| Row::new([odd.row.to_string(), spelling(odd.reason).replace('-', " "), odd.detail.clone()]));
    let note = "These look wrong on the leading columns, and were used like any other. Row 1 follows the header.";
    Section::new("Odd rows", note, &["row", "looks like", "detail"]).fill(rows, limit)
}

pub fn products(selection: &Selection, limit: usize) -> Option<Section> {
    let rows = selection.products.iter().map(|product| {
        let [first, second] = [0, 1].map(|side| {
            let centre = product.centres[side];
            format!("({} {} {})", product.factors[side], if centre < 0.0 { '+' } else { '−' }, number(centre.abs()))
        });
        Row::new([product.name.clone(), format!("{first} × {second}")])
    });
    Section::new("Products", "New columns, which fsel apply rebuilds.", &["column", "formula"]).fill(rows, limit)
}

pub fn excluded(selection: &Selection, limit: usize) -> Option<Section> {
    let rows =
        selection.input.excluded.iter().map(|column| Row::new([column.feature.clone(), spelling(column.reason)]));
    Section::new("Excluded columns", "These were never candidates.", &["column", "reason"]).fill(rows, limit)
}
