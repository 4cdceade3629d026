//! Tables whose structure only trees see, and the awkward ones that they must survive.

use crate::generate::{Dice, Table};
use crate::support::{assert_nine_in_ten, for_each, set};

/// `cause` has an `effect` of variance about 1, beside a weaker plain column and six of noise.
fn check_found(claim: &str, least_score: f64, cause: impl Fn(&mut Dice) -> (Vec<String>, Vec<f64>)) {
    assert_nine_in_ten(claim, 10, |seed| {
        let mut dice = Dice::new(seed);
        let (cells, effect) = cause(&mut dice);
        let plain = dice.normals(cells.len());
        let signal: Vec<f64> = effect.iter().zip(&plain).map(|(effect, plain)| effect + 0.4 * plain).collect();
        let table = Table::new().noise(&mut dice, cells.len(), 6).with("plain", plain).with("cause", cells);
        let result = table.with("y", dice.blur(&signal, 0.3)).save().select("forward -c boost -k 2");
        result.set() == set("cause plain") && result.scores()[1] > least_score
    });
}

/// Each row draws one of `count` labels, which have random effects.
fn labels(dice: &mut Dice, rows: usize, count: usize, spell: fn(usize) -> String) -> (Vec<String>, Vec<f64>) {
    let effects = dice.normals(count);
    (0..rows).map(|_| dice.below(count)).map(|label| (spell(label), effects[label])).unzip()
}

#[test]
fn a_curve_is_found() {
    check_found("boost finds a wave", 0.85, |dice| {
        (0..800).map(|_| dice.uniform()).map(|x| (x.to_string(), 1.4 * (12.6 * x).cos())).unzip()
    });
}

#[test]
fn gaps_that_matter_are_found() {
    check_found("boost finds a column by its gaps", 0.85, |dice| {
        (0..800)
            .map(|_| if dice.chance(0.5) { (String::new(), 1.0) } else { (dice.normal().to_string(), -1.0) })
            .unzip()
    });
}

#[test]
fn hundreds_of_labels_are_learnt() {
    check_found("boost learns 400 labels", 0.8, |dice| labels(dice, 6000, 400, |label| format!("shop{label}")));
}

#[test]
fn whole_numbers_that_are_codes_are_learnt_as_labels() {
    check_found("boost learns 200 numeric codes", 0.8, |dice| {
        labels(dice, 3000, 200, |label| (37 * label).to_string())
    });
}

#[test]
fn a_thousand_labels_of_noise_do_not_beat_a_weak_column() {
    for_each(["forward", "rank"], |search| {
        assert_nine_in_ten(&format!("a weak column leads many labels under {search}"), 10, |seed| {
            let mut dice = Dice::new(seed);
            let y = dice.classes(4000, 2);
            let table = Table::new().with("labels", (0..4000).map(|_| format!("l{}", dice.below(1000))));
            let table = table.with("weak", dice.shifted(&y, 0.3)).with("y", y);
            table.save().select(&format!("{search} -c boost -k 1")).has("weak")
        });
    });
}

#[test]
fn a_pair_that_matters_only_together_is_found() {
    for_each(["forward", "rank", "backward"], |search| {
        assert_nine_in_ten(&format!("{search} finds a pair among 40 columns"), 10, |seed| {
            let mut dice = Dice::new(seed);
            let (a, b) = (dice.normals(1000), dice.normals(1000));
            let y: Vec<bool> = a.iter().zip(&b).map(|(a, b)| (a * b > 0.0) != dice.chance(0.2)).collect();
            let table = Table::new().noise(&mut dice, 1000, 38).with("a", a).with("b", b).with("y", y);
            table.save().select(&format!("{search} -c boost -k 2")).set() == set("a b")
        });
    });
}

#[test]
fn the_order_of_the_columns_changes_no_pick() {
    let mut dice = Dice::new(0);
    let y = dice.classes(1500, 3);
    let columns: Vec<(String, Vec<f64>)> =
        (0..20).map(|at| (format!("x{at}"), dice.shifted(&y, 0.02 * f64::from(at)))).collect();
    let picks = |order: &mut dyn Iterator<Item = &(String, Vec<f64>)>| {
        // The folds are given, so that only the trees are on trial.
        let table = order.fold(Table::new(), |table, (name, values)| table.with(name, values));
        let table = table.with("fold", (0..1500).map(|row| row % 5)).with("y", &y);
        table.save().select("forward -c boost -k 8 --fold-column fold").selected()
    };
    assert_eq!(picks(&mut columns.iter()), picks(&mut columns.iter().rev()));
}

#[test]
fn hundreds_of_classes_are_told_apart() {
    let mut dice = Dice::new(0);
    let y = dice.classes(9000, 300);
    let table = Table::new().noise(&mut dice, 9000, 5);
    let table = table.with("tens", dice.shifted(&y.iter().map(|class| class / 10).collect::<Vec<_>>(), 1.0));
    let table = table.with("units", dice.shifted(&y.iter().map(|class| class % 10).collect::<Vec<_>>(), 1.0));
    table
        .with("y", y.iter().map(|class| format!("c{class}")))
        .save()
        .select("forward -c boost -k 2")
        .selects("tens units");
}
