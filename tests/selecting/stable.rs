//! `stable`: the false discovery rate holds where columns without an effect resemble those with one.

use crate::generate::{Dice, Table, linear, planted};
use crate::support::{assert_nine_in_ten, for_each, mean, number};

const RATE: f64 = 0.2;

#[derive(Clone, Copy, Debug)]
enum Kind {
    Numbers,
    Classes,
    Survival,
}

/// `columns` as `g0`, `g1`, …, and a target that the four `causes` drive. Also gives the options that read it.
fn plant(dice: &mut Dice, columns: &[Vec<f64>], causes: &[usize], kind: Kind) -> (Table, &'static str) {
    let rows = 0..columns[0].len();
    let standard = |column: &[f64]| {
        let centre = mean(column.iter().copied());
        let deviation = mean(column.iter().map(|value| (value - centre).powi(2))).sqrt();
        column.iter().map(|value| (value - centre) / deviation).collect::<Vec<f64>>()
    };
    let effects: Vec<Vec<f64>> = causes.iter().map(|&cause| standard(&columns[cause])).collect();
    let sum = |row: usize| effects.iter().zip([1.0, -1.0, 1.0, 1.0]).map(|(effect, sign)| sign * effect[row]).sum();
    let signal: Vec<f64> = standard(&rows.map(sum).collect::<Vec<f64>>()).iter().map(|value| 2.0 * value).collect();
    let table =
        columns.iter().enumerate().fold(Table::new(), |table, (at, column)| table.with(&format!("g{at}"), column));
    match kind {
        Kind::Numbers => (table.with("y", dice.blur(&signal, 1.0)), ""),
        Kind::Classes => (table.with("y", dice.blur(&signal, 1.0).iter().map(|&y| y > 0.0)), ""),
        Kind::Survival => {
            let mut wait = |rate: f64| -(1.0 - dice.uniform()).ln() / rate;
            let times: Vec<(f64, f64)> = signal.iter().map(|signal| (wait(signal.exp()), wait(0.2))).collect();
            let table = table.with("died", times.iter().map(|(death, leaving)| death < leaving));
            (table.with("y", times.iter().map(|(death, leaving)| death.min(*leaving))), "-t y --event died")
        }
    }
}

/// The mean share of false picks and the mean number of true ones, over some draws of the columns.
fn rate_and_power(n_draws: u64, kind: Kind, draw: impl Fn(&mut Dice) -> Vec<Vec<f64>>) -> (f64, f64) {
    let one = |seed: u64| {
        let mut dice = Dice::new(seed);
        let columns = draw(&mut dice);
        let causes = &dice.shuffled(0..columns.len())[..4];
        let (table, options) = plant(&mut dice, &columns, causes, kind);
        let result = table.save().select(&format!("stable --fdr {RATE} {options}"));
        let n_true = causes.iter().filter(|cause| result.has(&format!("g{cause}"))).count() as f64;
        let n_picked = result.selected().len() as f64;
        ((n_picked - n_true) / n_picked.max(1.0), n_true)
    };
    let (rates, found): (Vec<f64>, Vec<f64>) = (0..n_draws).map(one).unzip();
    let (rate, found) = (mean(rates), mean(found));
    println!("measured: {kind:?}: a rate of {rate:.2}, and {found:.1} of 4 found");
    (rate, found)
}

#[test]
fn the_rate_holds_among_blocks_of_correlated_columns() {
    // 30 blocks of 10, each with a correlation of 0.67 inside.
    let blocks = |dice: &mut Dice| {
        let shared: Vec<Vec<f64>> = (0..30).map(|_| dice.normals(200)).collect();
        (0..300).map(|column| dice.blur(&shared[column / 10], 0.7)).collect()
    };
    for_each([Kind::Numbers, Kind::Classes, Kind::Survival], |&kind| {
        let (rate, found) = rate_and_power(8, kind, blocks);
        assert!(rate <= RATE && found >= 3.0);
    });
}

#[test]
#[cfg_attr(not(shared_data), ignore = "needs ../shared/data")]
fn the_rate_holds_among_real_genes() {
    // On such draws the lasso of the ipss package finds 2.6 true columns in the first table and 3.8 in the second.
    // Twenty draws give each mean a standard error of about 0.25 and 0.1.
    for_each([("prostate_ge", 2.0), ("leukemia", 3.5)], |&(name, least)| {
        let file = std::fs::File::open(crate::common::shared(&format!("tables/{name}.csv.gz")).unwrap()).unwrap();
        let text = std::io::read_to_string(flate2::read::GzDecoder::new(file)).unwrap();
        let rows: Vec<Vec<&str>> = text.lines().skip(1).map(|line| line.split(',').collect()).collect();
        let column = |at: usize| rows.iter().map(|row| row[at].parse().unwrap()).collect::<Vec<f64>>();
        let genes = |dice: &mut Dice| {
            let drawn = dice.shuffled(0..rows[0].len() - 1).into_iter().map(column);
            drawn.filter(|gene| gene.iter().any(|&value| value != gene[0])).take(300).collect()
        };
        let (rate, found) = rate_and_power(20, Kind::Numbers, genes);
        assert!(rate <= RATE && found >= least);
    });
}

#[test]
fn every_column_has_a_q_value_and_the_rate_cuts_the_list() {
    let data = linear(0, 300, &[1.0, 0.5, 0.2, 0.17, 0.15], 40).save();
    let mut sizes = Vec::new();
    for rate in [1e-6, 0.1, 0.9] {
        let result = data.select(&format!("stable --fdr {rate}"));
        let q_values: Vec<f64> = result.steps().iter().map(|step| number(&step["q_value"])).collect();
        assert!(q_values.len() == 45 && q_values.is_sorted() && q_values[0] >= 0.0 && q_values[44] <= 1.0);
        assert_eq!(result.selected(), result.order()[..q_values.iter().filter(|&&q| q <= rate).count()]);
        assert!(result.score("s0") == 1.0 && result["stop"]["reason"] == "fdr");
        sizes.push(result.selected().len());
    }
    assert!(sizes[0] == 2 && sizes[2] > 2, "{sizes:?}");
    assert_eq!(data.select("stable")["settings"]["fdr"], 0.1);
    data.run("stable --fdr 0").exits(2);
    data.run("forward --fdr 0.1").exits(2);
}

#[test]
fn two_columns_that_the_rows_cannot_tell_apart_share_one_chance() {
    let mut dice = Dice::new(1);
    let cause = dice.normals(200);
    let table = Table::new().with("a", dice.blur(&cause, 0.002)).with("b", dice.blur(&cause, 0.002));
    let data = table.noise(&mut dice, 200, 20).with("y", dice.blur(&cause, 1.0)).save();
    let result = data.select("stable");
    // By symmetry each has a half, and a little more for the chance that both matter.
    assert!(["a", "b"].iter().all(|name| (0.4..0.65).contains(&result.of_feature(name, "raw"))), "{result}");
    assert!(result.selects("").warning("indistinct").is_some());
    data.select("stable --bundle both=a,b").selects("a b");
}

fn finds_nothing(claim: &str, options: &str, table: impl Fn(&mut Dice) -> Table) {
    assert_nine_in_ten(claim, 10, |seed| {
        table(&mut Dice::new(seed)).save().select(&format!("stable {options}")).selected().is_empty()
    });
}

#[test]
fn noise_gives_nothing() {
    finds_nothing("nothing in noise", "", |dice| planted(dice.below(1000) as u64, 100, &[], 200));
    finds_nothing("nothing in rare values beside a rare class", "", |dice| {
        let rare =
            |table: Table, at: usize| table.with(&format!("m{at}"), (0..200).map(|_| u8::from(dice.chance(0.015))));
        (0..500).fold(Table::new(), rare).with("y", (0..200).map(|row| row < 8))
    });
    finds_nothing("nothing in noise that groups share", "--group site", |dice| {
        let mut by_site =
            || dice.normals(20).iter().flat_map(|&level| dice.blur(&[level; 15], 0.3)).collect::<Vec<_>>();
        let table = (0..40).fold(Table::new(), |table, at| table.with(&format!("n{at}"), by_site()));
        table.with("site", (0..300).map(|row| row / 15)).with("y", by_site())
    });
}

#[test]
fn columns_that_only_follow_a_covariate_are_passed_over() {
    let mut dice = Dice::new(2);
    let (age, marker) = (dice.normals(300), dice.normals(300));
    let table = (0..150).fold(Table::new(), |table, at| table.with(&format!("p{at}"), dice.blur(&age, 0.5)));
    let risk: Vec<f64> = age.iter().zip(&marker).map(|(age, marker)| 1.5 * age + 0.7 * marker).collect();
    let (table, y) = (table.with("age", age).with("marker", marker), dice.blur(&risk, 1.0));
    let cases = [
        (table.clone().with("y", &y), ""),
        (table.clone().with("y", y.iter().map(|&y| y > 0.0)), ""),
        (
            table.with("died", (0..300).map(|row| row % 4 > 0)).with("y", y.iter().map(|y| (-y).exp())),
            "-t y --event died",
        ),
    ];
    for (table, options) in cases {
        let data = table.save();
        let result = data.select(&format!("stable --adjust age {options}"));
        assert_eq!(result.selects("marker")["adjusted_for"][0], "age");
    }
}

#[test]
fn a_column_that_another_masks_is_found_in_a_wide_table() {
    // Alone, `background` has no link with the target at all.
    let mut dice = Dice::new(3);
    let (signal, background) = (dice.normals(200), dice.normals(200));
    let reading: Vec<f64> = signal.iter().zip(&background).map(|(signal, background)| signal + background).collect();
    let table = Table::new().noise(&mut dice, 200, 1500).with("reading", reading).with("background", background);
    table.with("y", dice.blur(&signal, 0.5)).save().select("stable").selects("reading background");
}

#[test]
fn many_true_columns_are_found() {
    let result = linear(4, 1500, &[0.3; 40], 100).save().select("stable");
    assert!((0..40).all(|at| result.has(&format!("s{at}"))) && result.selected().len() <= 44, "{result}");
}

#[test]
fn a_very_strong_cause_does_not_bring_in_its_relatives() {
    let mut dice = Dice::new(5);
    let cause = dice.normals(300);
    let table = (0..10).fold(Table::new(), |table, at| table.with(&format!("r{at}"), dice.blur(&cause, 0.1)));
    let table = table.noise(&mut dice, 300, 30).with("cause", &cause);
    table.with("y", dice.blur(&cause, 0.1)).save().select("stable --fdr 0.05").selects("cause");
}
