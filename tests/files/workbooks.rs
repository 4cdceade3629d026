//! Workbooks, as people lay them out.

use crate::common::Workdir;
use crate::tables::{all_cells, clean, each, inspect, run, warning};
use rust_xlsxwriter::{ExcelDateTime, Format, Formula, Workbook, Worksheet};
use std::io::{Cursor, Write};

/// The table of [`clean`], with its corner at this row and column.
fn sheet_at(name: &str, top: u32, left: u16) -> Worksheet {
    let mut sheet = Worksheet::new();
    for (row, line) in (top..).zip(clean().lines()) {
        for (column, cell) in (left..).zip(line.split(',')) {
            match cell.parse::<f64>() {
                Ok(number) => sheet.write(row, column, number).unwrap(),
                Err(_) => sheet.write(row, column, cell).unwrap(),
            };
        }
    }
    sheet.set_name(name).unwrap();
    sheet
}

fn saved(sheets: impl IntoIterator<Item = Worksheet>) -> Vec<u8> {
    let mut book = Workbook::new();
    sheets.into_iter().for_each(|sheet| book.push_worksheet(sheet));
    book.save_to_buffer().unwrap()
}

#[test]
fn a_table_is_found_among_titles_and_notes() {
    let mut sheet = sheet_at("Data", 4, 1);
    sheet.merge_range(0, 0, 0, 4, "Sizes, by city", &Format::new()).unwrap();
    sheet.write_row(1, 1, ["Exported by", "Ann", "in March"]).unwrap();
    sheet.write(10, 7, "check this one").unwrap().write(67, 0, "Source: the till").unwrap();
    sheet.write(1_000_000, 16_000, "a slip").unwrap();
    let book = saved([sheet]);
    assert_eq!(all_cells(&book, "size", ""), clean());
    assert_eq!(all_cells(&book, "size", "--skip-rows 4"), clean());
    assert!(warning(&inspect(&book, ""), "sheet-notes").unwrap().contains("3 cells, first `Source: the till` in A68"));
}

#[test]
fn a_sheet_has_its_second_header_and_its_totals_found_as_text_does() {
    let mut sheet = sheet_at("Data", 2, 0);
    sheet
        .write_row(1, 0, ["size", "count", "city", "label"])
        .unwrap()
        .write_row(2, 0, ["(cm)", "(n)", " ", " "])
        .unwrap();
    let mut sums = Worksheet::new();
    sums.write_row(0, 0, ["firm", "sales"]).unwrap().write_column(1, 0, ["a", "b", "Total"]).unwrap();
    sums.write_column(1, 1, [1, 2]).unwrap().write(3, 1, Formula::new("=SUM(B2:B3)").set_result("3")).unwrap();
    assert!(warning(&inspect(saved([sheet]), ""), "second-header").unwrap().starts_with("line 3 "));
    assert_eq!(inspect(saved([sums]), "")["rows"], 2);
}

#[test]
fn dates_errors_and_numbers_keep_their_meaning() {
    let mut sheet = Worksheet::new();
    sheet.write_row(0, 0, ["day", "clock", "rate", "code", "huge"]).unwrap();
    for (row, (day, rate)) in (1..).zip([("2024-02-01", "1.234"), ("1999-12-31 08:30", "#DIV/0!"), ("2024-03-04", "2")])
    {
        let [day, clock] = [day, "13:05:00"].map(|text| ExcelDateTime::parse_from_str(text).unwrap());
        sheet.write_with_format(row, 0, &day, &Format::new().set_num_format("dd/mm/yy")).unwrap();
        sheet.write_with_format(row, 1, &clock, &Format::new().set_num_format("hh:mm")).unwrap();
        sheet.write(row, 2, Formula::new("=1/A9").set_result(rate)).unwrap();
        sheet.write(row, 3, format!("00{row}")).unwrap().write(row, 4, f64::from(row) * 1e20).unwrap();
    }
    let book = saved([sheet]);
    let cells = "day,clock,rate,code,huge\n2024-02-01,13:05:00,1.234,001,1e20\n\
        1999-12-31 08:30:00,13:05:00,,002,2e20\n2024-03-04,13:05:00,2,003,3e20\n";
    assert_eq!(all_cells(&book, "day", ""), cells);
    let found = inspect(&book, "");
    assert_eq!(each(&found["columns"], "type"), "date,number,number,text,number");
    assert!(warning(&found, "error-cells").unwrap().contains("`#DIV/0!` in C3"));
}

#[test]
fn the_one_sheet_with_a_table_is_read() {
    let mut notes = Worksheet::new();
    notes.set_name("Notes").unwrap().write_row(0, 0, ["variable", "meaning"]).unwrap();
    (1..12).for_each(|row| drop(notes.write_row(row, 0, [format!("v{row}"), format!("The answer to question {row}")])));
    let mut hidden = sheet_at("Old", 0, 0);
    hidden.set_hidden(true);
    let found = inspect(saved([notes, Worksheet::new(), sheet_at("Data", 2, 1), hidden]), "");
    assert_eq!(found["rows"], 60);
    assert!(warning(&found, "other-sheets").unwrap().starts_with("sheet `Data` is read, and not `Notes`;"));
}

#[test]
fn several_tables_need_a_sheet_to_be_named() {
    let mut later = sheet_at("2025", 0, 0);
    later.write(0, 0, "length").unwrap();
    let dir = Workdir::with_file("t.xlsx", saved([sheet_at("2024", 0, 0), later]));
    run(&dir, "rank t.xlsx").exits(2).says("`2024`, `2025`").says("--sheet");
    run(&dir, "rank t.xlsx --sheet 2026").exits(2).says("`2024`, `2025`");
    assert_eq!(run(&dir, "rank t.xlsx --sheet 2025 -k 1").selected(), ["length"]);
    dir.write("t.csv", clean());
    run(&dir, "rank t.csv --sheet 2025").exits(2).says("only to a workbook");
    run(&dir, "rank t.xlsx --sheet 2024 -k 1 --test t.csv").succeeds();
}

#[test]
fn an_archive_that_is_no_workbook_or_unpacks_too_far_is_refused() {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    archive.start_file("t.csv", zip::write::SimpleFileOptions::default()).unwrap();
    archive.write_all(clean().as_bytes()).unwrap();
    let plain = archive.finish().unwrap().into_inner();
    run(&Workdir::with_file("t", plain), "rank t").exits(1).says("no workbook");

    // The directory at the end of an archive gives each part's size, 24 bytes into its entry.
    let book = saved([sheet_at("Data", 0, 0)]);
    let at = book.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap() + 24;
    for (size, words) in [(3_000_000_000u32, "limit of 1 GiB"), (10, "damaged")] {
        let changed = [&book[..at], &size.to_le_bytes(), &book[at + 4..]].concat();
        run(&Workdir::with_file("t", changed), "rank t").exits(1).says(words);
    }
}
