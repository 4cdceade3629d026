//! `--calendar`: the parts of a date, in its local time, as candidates and through `apply`.

use crate::common::strings;
use crate::generate::{Dice, Table};
use crate::support::{Data, for_each};
use chrono::{Datelike, Days, NaiveDate};
use polars::prelude::{DataFrame, IntoColumn, NamedFrom, ParquetWriter, Series, TimeUnit, TimeZone};

const DAYS: usize = 730;

fn days() -> impl Iterator<Item = NaiveDate> {
    (0..DAYS as u64).map(|day| NaiveDate::from_ymd_opt(2022, 1, 1).unwrap() + Days::new(day))
}

/// Sales follow the price, and rise at weekends by `season`.
fn sales(spelling: &str, season: f64) -> Table {
    let dice = &mut Dice::new(1);
    let price = dice.normals(DAYS);
    let means: Vec<f64> = days()
        .zip(&price)
        .map(|(day, price)| season * f64::from(day.weekday().number_from_monday() > 5) - price)
        .collect();
    let table = Table::new().with("sale_date", days().map(|day| day.format(spelling))).with("price", price);
    table.noise(dice, DAYS, 3).with("sales", dice.blur(&means, 0.7))
}

#[test]
fn every_search_finds_the_weekday() {
    let data = sales("%Y-%m-%d", 2.0).save();
    let lines = [
        "forward",
        "forward --time sale_date",
        "forward -c cmim",
        "rank -k 2",
        "backward",
        "lasso",
        "auto",
        "forward --bootstrap 3",
    ];
    for_each(lines, |line| {
        let result = data.select(&format!("{line} --calendar"));
        assert_eq!(result.selects("price sale_date.weekday")["indices"].to_string(), "[1]");
        assert_eq!(result["input"]["columns"], 6);
    });
    let ranked = data.select("rank --calendar --exclude sale_date.month,n*");
    ranked.selects("price sale_date.weekday sale_date.day_of_year");
    data.select("rank --calendar --exclude sale_date,n*").selects("price");
}

#[test]
fn a_run_without_it_says_when_a_date_would_have_helped() {
    let advice = |table: Table, line: &str| table.save().select(line).warning("calendar").map(str::to_owned);
    for line in ["forward", "forward --time sale_date", "rank -k 1"] {
        assert!(
            advice(sales("%Y-%m-%d", 2.0), line).is_some_and(|message| message.contains("`sale_date.weekday`")),
            "{line}"
        );
        assert_eq!(advice(sales("%Y-%m-%d", 0.0), line), None);
    }
    assert_eq!(
        advice(sales("%Y-%m-%d", 2.0).with("day", days().map(|day| day.weekday())), "forward --target sales"),
        None
    );
}

#[test]
fn any_spelling_gives_the_same_result_and_the_same_columns() {
    let outcome = |spelling: &str| {
        let data = sales(spelling, 2.0).save();
        data.run("rank --calendar --only sale_date -o pick.json").succeeds();
        (data.select("rank --calendar").scores(), data.run("apply pick.json").succeeds().stdout.clone())
    };
    let expected = outcome("%Y-%m-%d");
    // 1 January 2022 was a Saturday.
    assert!(expected.1.starts_with("sale_date.weekday,") && expected.1.lines().nth(1).unwrap().starts_with("6,1,1,"));
    for_each(["%d/%m/%Y", "%m/%d/%y", "%Y%m%d", "%d %B %Y", "%Y-%m-%dT00:00:00+09:00"], |spelling| {
        assert_eq!(outcome(spelling), expected)
    });
}

#[test]
fn apply_remembers_whether_the_day_comes_first() {
    for (spelling, weekday) in [("%d/%m/%Y", "3"), ("%m/%d/%Y", "1")] {
        let data = sales(spelling, 2.0).save();
        data.run("rank --calendar --only sale_date -k 1 -o pick.json").succeeds();
        // 3 April 2024 was a Wednesday, and 4 March a Monday.
        let applied = data.dir.fsel_with_stdin(["apply", "pick.json", "-"], "sale_date,price\n03/04/2024,1\n,2\n");
        assert_eq!(applied.succeeds().stdout, format!("sale_date.weekday\n{weekday}\n\"\"\n"));
    }
    Data::new("when,y\n01/02/2024,1.5\n02/03/2024,2\n04/03/2024,7\n")
        .run("rank --calendar")
        .exits(1)
        .says("the day first");
}

#[test]
fn a_time_zone_gives_local_hours_across_daylight_saving() {
    // 03:30 UTC on 15 January and 15 July 2024 was 22:30 and 23:30 of the day before in New York.
    let seconds: [i64; 2] = [1_705_289_400, 1_721_014_200];
    let zone = TimeZone::opt_try_new(Some("America/New_York")).unwrap();
    let moments =
        Series::new("at".into(), seconds.map(|moment| 1000 * moment)).into_datetime(TimeUnit::Milliseconds, zone);
    let mut frame =
        DataFrame::new(2, vec![moments.into_column(), Series::new("y".into(), [0.5, 1.5]).into_column()]).unwrap();
    let data = Data::new("at,y\n2024-01-14 22:30:00-05:00,0.5\n2024-07-14 23:30:00-04:00,1.5\n");
    ParquetWriter::new(std::fs::File::create(data.dir.path("t.parquet")).unwrap()).finish(&mut frame).unwrap();
    for table in ["t.parquet", "t.csv"] {
        let run = data.dir.fsel(["rank", table, "--calendar", "--only", "at.hour,at.day_of_year"]);
        assert_eq!(strings(&run.succeeds().json()["selected"]), ["at.hour", "at.day_of_year"]);
        data.dir.write("pick.json", &run.stdout);
        assert_eq!(
            data.dir.fsel(["apply", "pick.json", table]).stdout,
            "at.hour,at.day_of_year,y\n22,14,0.5\n23,196,1.5\n"
        );
    }
}

#[test]
fn a_test_table_and_an_earlier_result_get_the_same_parts() {
    let table = sales("%d/%m/%Y", 2.0);
    let data = table.rows(&Vec::from_iter(0..700)).save();
    data.dir.write("later.csv", table.rows(&Vec::from_iter(700..DAYS)).to_string());
    data.run("forward --calendar -o old.json").succeeds();
    let result = data.select("forward --calendar --test later.csv --against old.json");
    assert_eq!(result["against"]["verdict"], "holds");
    // The price alone explains under half.
    assert!(crate::support::number(&result["validation"]["test"]["score"]) > 0.6, "{}", result["validation"]);
}

#[test]
fn a_date_is_found_also_where_its_first_cell_is_empty() {
    let data = Data::new("d,x,y\n,1,2.5\n2024-01-02,2,1\n2024-01-09,4,1.5\n2024-02-05,7,3\n");
    assert!(data.select("rank --calendar").has("d.weekday"));
}
