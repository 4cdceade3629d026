//! P-values and false picks where the textbook tests fail: skewed columns, rare classes, groups and trends.

use crate::common::{fixture, strings};
use crate::generate::{Dice, Table};
use crate::support::{Data, assert_near, for_each, mean, number, set};

const ROWS: usize = 400;
const GROUP_SIZE: usize = 10;

type Draw = fn(&mut Dice) -> Vec<f64>;

fn normal(dice: &mut Dice) -> Vec<f64> {
    dice.normals(ROWS)
}

fn log_normal(dice: &mut Dice) -> Vec<f64> {
    normal(dice).iter().map(|value| (value.exp() * 1e3).round() / 1e3).collect()
}

fn mostly_zero(dice: &mut Dice) -> Vec<f64> {
    (0..ROWS).map(|_| if dice.chance(0.9) { 0.0 } else { dice.normal() }).collect()
}

fn rare_class(dice: &mut Dice) -> Vec<f64> {
    dice.classes(ROWS, 20).iter().map(|&class| f64::from(class == 0)).collect()
}

fn walk(dice: &mut Dice) -> Vec<f64> {
    let mut steps = normal(dice);
    (1..ROWS).for_each(|row| steps[row] += steps[row - 1]);
    steps
}

fn high_or_low(dice: &mut Dice) -> Vec<f64> {
    let walk = walk(dice);
    let middle = mean(walk.iter().copied());
    walk.iter().map(|&value| f64::from(value > middle)).collect()
}

fn group_effect(dice: &mut Dice) -> Vec<f64> {
    let effects: Vec<f64> = dice.normals(ROWS / GROUP_SIZE).iter().flat_map(|&effect| [effect; GROUP_SIZE]).collect();
    dice.blur(&effects, 0.5)
}

fn group_class(dice: &mut Dice) -> Vec<f64> {
    dice.classes(ROWS / GROUP_SIZE, 2).iter().flat_map(|&class| [class as f64; GROUP_SIZE]).collect()
}

/// Columns and a target that have nothing to do with each other.
struct Noise {
    name: &'static str,
    column: Draw,
    target: Draw,
    options: &'static str,
}

impl std::fmt::Debug for Noise {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(self.name)
    }
}

const BY_TIME: &str = "--time t --exclude g";
const BY_GROUP: &str = "--group g --exclude t";
const INDEPENDENT: &str = "--exclude t,g";

const SKEWED: [Noise; 3] = [
    Noise { name: "log-normal, rare class", column: log_normal, target: rare_class, options: INDEPENDENT },
    Noise { name: "mostly zero, rare class", column: mostly_zero, target: rare_class, options: INDEPENDENT },
    Noise { name: "log-normal on both sides", column: log_normal, target: log_normal, options: INDEPENDENT },
];

const DEPENDENT: [Noise; 4] = [
    Noise { name: "random walks", column: walk, target: walk, options: BY_TIME },
    Noise { name: "random walks, classes", column: walk, target: high_or_low, options: BY_TIME },
    Noise { name: "group effects", column: group_effect, target: group_effect, options: BY_GROUP },
    Noise { name: "group effects, classes", column: group_effect, target: group_class, options: BY_GROUP },
];

fn with_columns(dice: &mut Dice, column: Draw, n_columns: usize) -> Table {
    let table = Table::new().with("t", 0..ROWS).with("g", (0..ROWS).map(|row| row / GROUP_SIZE));
    (0..n_columns).fold(table, |table, at| table.with(&format!("n{at}"), column(dice)))
}

impl Noise {
    fn table(&self, seed: u64, n_columns: usize) -> Data {
        let mut dice = Dice::new(seed);
        with_columns(&mut dice, self.column, n_columns).with("y", (self.target)(&mut dice)).save()
    }

    /// In how many of `n_tables` the `command` selects anything.
    fn false_picks(&self, command: &str, n_tables: u64, n_columns: usize) -> usize {
        let line = format!("{command} {}", self.options);
        let count =
            (0..n_tables).filter(|&seed| !self.table(seed, n_columns).select(&line).selected().is_empty()).count();
        println!("measured: `{command}` picks from {self:?} in {count} of {n_tables} tables");
        count
    }
}

#[test]
fn every_p_value_holds_on_skewed_and_on_dependent_noise() {
    const COLUMNS: usize = 400;
    for_each(SKEWED.iter().chain(&DEPENDENT), |noise| {
        let data = noise.table(0, COLUMNS);
        let has_classes = noise.name.contains("class");
        let criteria =
            ["mi", "chi2", "anova", "spearman"].into_iter().chain(["ks", "auc"].into_iter().filter(|_| has_classes));
        for_each(criteria, |criterion| {
            let result = data.select(&format!("rank -c {criterion} {}", noise.options));
            for level in [0.001, 0.01, 0.05] {
                let rate = mean(result.steps().iter().map(|step| f64::from(number(&step["p_value"]) <= level)));
                // Four standard errors, since some 100 rates are checked.
                assert!(rate <= level + 4.0 * (level / COLUMNS as f64).sqrt(), "{rate} at {level}");
            }
        });
    });
}

#[test]
fn blanket_seldom_picks_from_skewed_noise() {
    // At 1% a table, 3 or more of 20 would happen once in a thousand.
    for_each(&SKEWED, |noise| assert!(noise.false_picks("blanket", 20, 50) <= 2));
}

#[test]
fn blanket_seldom_picks_from_groups_and_trends() {
    for_each(&DEPENDENT, |noise| assert!(noise.false_picks("blanket", 10, 10) <= 1));
}

#[test]
fn relevance_finds_nothing_in_skewed_noise_groups_or_trends() {
    for_each(SKEWED.iter().chain(&DEPENDENT), |noise| assert_eq!(noise.false_picks("relevance", 1, 6), 0));
}

#[test]
fn a_real_link_still_shows_among_groups_and_trends() {
    for_each([(walk as Draw, BY_TIME), (group_effect, BY_GROUP)], |&(column, options)| {
        let mut dice = Dice::new(0);
        let table = with_columns(&mut dice, column, 6);
        let data = table.clone().with("y", dice.blur(&table.numbers("n3"), 0.5)).save();
        for command in ["blanket", "rank -c pearson --alpha 0.01"] {
            data.select(&format!("{command} {options}")).selects("n3");
        }
    });
}

#[test]
fn a_real_link_still_shows_in_a_skewed_column_and_a_rare_class() {
    let mut dice = Dice::new(0);
    let (table, y) = (with_columns(&mut dice, log_normal, 20), rare_class(&mut dice));
    let amount = log_normal(&mut dice).into_iter().zip(&y).map(|(amount, y)| amount * (1.0 + 5.0 * y));
    let data = table.with("amount", amount).with("y", &y).save();
    data.select(&format!("blanket {INDEPENDENT}")).selects("amount");
}

#[test]
fn one_outlier_in_a_rare_class_is_no_rarer_than_the_class() {
    let x = (0..200).map(|row| if row == 0 { 1000.0 } else { f64::from(row % 7) });
    let result = Table::new().with("x", x).with("y", (0..200).map(|row| row < 10)).save().select("rank -c anova");
    // The outlier falls among those 10 rows in one shuffle of 20, where the F test says 1e-5.
    assert!(result.score("x") > 20.0 && result.of_feature("x", "p_value") >= 0.05, "{result}");
}

#[test]
fn a_normal_column_keeps_the_textbook_p_value() {
    let result = Data::known("iris.csv").select("rank -c anova");
    // SciPy's `f_oneway`.
    for (column, p_value) in
        [("sepal_length", 1.669669e-31), ("sepal_width", 4.492017e-17), ("petal_length", 2.856777e-91)]
    {
        assert_near(result.of_feature(column, "p_value"), p_value, p_value * 1e-5);
    }
}

#[test]
fn the_product_of_two_causes_is_not_a_cause() {
    let data = Data::new(std::fs::read_to_string(fixture("churn.csv")).unwrap());
    // fixtures/make.py draws the target from these, and makes `total_billed` from the fee and the tenure.
    data.select("blanket").selects("contract support_calls tenure_months monthly_fee autopay");
    let result = data.select("relevance");
    assert!(strings(&result["relevance"]["weak"]).contains(&"total_billed".to_owned()), "{}", result["relevance"]);
    assert!(
        set("contract support_calls autopay").iter().all(|name| strings(&result["relevance"]["strong"]).contains(name))
    );
}

#[test]
fn prune_keeps_the_nearly_constant_predictor_of_a_rare_class() {
    let is_fraud = |row: usize| row.is_multiple_of(125);
    let data = Table::new()
        .noise(&mut Dice::new(0), 2000, 1)
        .with("alarm", (0..2000).map(|row| u8::from((is_fraud(row) && row > 300) || row == 7)))
        .with(
            "claim",
            (0..2000usize).map(|row| if row.is_multiple_of(250) { (row + 5).to_string() } else { String::new() }),
        )
        .with("stray", (0..2000).map(|row| u8::from(row % 150 == 1)))
        .with("fraud", (0..2000).map(is_fraud))
        .save();
    data.select("prune -t fraud").selects("n0 alarm claim");
    data.select("prune --exclude fraud").selects("n0");
}
