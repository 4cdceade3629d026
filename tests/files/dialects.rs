//! However a table is laid out, it gives the result of the clean one.

use crate::common::Workdir;
use crate::tables::{clean, each, gzip, inspect, run, table, warning};
use serde_json::Value;

fn ranked(content: impl AsRef<[u8]>) -> Value {
    let result = run(&Workdir::with_file("t.csv", content), "rank t.csv -c anova").json();
    [&result["input"]["rows"], &result["target"], &result["steps"]].map(Value::clone).into()
}

#[track_caller]
fn read_as_clean<T: AsRef<[u8]>>(forms: impl IntoIterator<Item = T>) {
    let expected = ranked(clean());
    assert_eq!((&expected[0], &expected[2][0]["feature"]), (&60.into(), &"size".into()));
    for form in forms {
        assert_eq!(ranked(&form), expected, "{:.200}", String::from_utf8_lossy(form.as_ref()));
    }
}

fn by_line(change: impl Fn(usize, &str) -> String) -> String {
    clean().lines().enumerate().map(|(index, line)| change(index, line) + "\n").collect()
}

#[test]
fn any_usual_separator_is_found() {
    read_as_clean([";", "\t", "|", " ", "   ", " \t", ", ", " ; "].map(|separator| clean().replace(',', separator)));
}

#[test]
fn decimal_commas_are_found() {
    read_as_clean([";", "\t"].map(|separator| clean().replace(',', separator).replace('.', ",")));
    let found = inspect("1,5;2,5\n3,5;4,5\n7,1;2,2\n", "");
    assert_eq!((each(&found["columns"], "type"), &found["dialect"]["decimal"]), ("number,number".into(), &",".into()));
}

#[test]
fn line_ends_and_quotes_change_nothing() {
    read_as_clean([
        clean().replace('\n', "\r\n"),
        clean().replace('\n', "\r"),
        clean().trim_end().to_owned(),
        by_line(|_, line| format!("\"{}\"", line.replace(',', "\",\""))),
        clean().replace("Zürich", "\"Zü,\n\"\"rich\"\"\""),
        clean().replace("Zürich", "Zü 5'10\""),
    ]);
}

#[test]
fn encodings_and_compression_are_found() {
    let utf16 = |order: fn(u16) -> [u8; 2]| format!("\u{feff}{}", clean()).encode_utf16().flat_map(order).collect();
    read_as_clean([
        format!("\u{feff}{}", clean()).into_bytes(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        encoding_rs::WINDOWS_1252.encode(&clean()).0.into_owned(),
        gzip(clean().as_bytes()),
        zstd::encode_all(clean().as_bytes(), 0).unwrap(),
    ]);
    let found = inspect(encoding_rs::WINDOWS_1252.encode(&clean().replace("size", "größe")).0, "");
    assert_eq!(
        (&found["dialect"]["encoding"], &found["columns"][0]["name"]),
        (&"windows-1252".into(), &"größe".into())
    );
}

#[test]
fn a_byte_order_mark_is_no_part_of_a_quoted_name() {
    assert_eq!(each(&inspect("\u{feff}\"y\",x\n1,2\n3,4\n", "")["columns"], "name"), "y,x");
}

#[test]
fn lines_above_the_header_are_skipped() {
    let tops = [
        "Sales report\n\n",
        "Sales,,,\n,,,\n",
        "# made today\n",
        "# a, b, c, d\n",
        "sep=,\n",
        "From,Ann\nOn,Monday\n\n",
    ];
    read_as_clean(tops.map(|top| top.to_owned() + &clean()));
    read_as_clean([format!("# made by a script\n{}", clean().replace(',', " "))]);
}

#[test]
fn empty_rows_and_empty_trailing_columns_are_dropped() {
    read_as_clean([
        by_line(|index, line| line.to_owned() + ["", "\n", "\n,,,", "\n  "][index % 4]),
        by_line(|_, line| format!("{line},,")),
        by_line(|index, line| format!("{line}{}", if index > 0 { "," } else { "" })),
    ]);
}

#[test]
fn row_names_are_no_feature() {
    let numbered =
        |top: &str| by_line(|index, line| if index == 0 { format!("{top}{line}") } else { format!("{index},{line}") });
    read_as_clean([",", "\"\",", "", "Unnamed: 0,"].map(numbered));
}

#[test]
fn rows_of_units_and_of_totals_are_left_out_and_said() {
    let with_units = |units: &str| clean().replacen('\n', &format!("\n{units}\n"), 1);
    let forms = [
        (with_units("cm,pieces,,"), "second-header"),
        (with_units("$,-,,"), "second-header"),
        (clean() + "Total,177,,\n", "totals-row"),
    ];
    for (form, kind) in &forms {
        assert!(warning(&inspect(form, ""), kind).is_some(), "{form}");
    }
    read_as_clean(forms.map(|form| form.0));
}

#[test]
fn the_header_rows_of_a_survey_export_are_left_out_and_said() {
    let above = "How large?,How many?,Where?,Which?\n{q: 1},{q: 2},{q: 3},{q: 4}\n";
    let survey = clean().replacen('\n', &format!("\n{above}"), 1);
    assert!(warning(&inspect(&survey, ""), "second-header").unwrap().starts_with("lines 2 to 3"));
    read_as_clean([survey]);
    let answers = |row: usize| [row, row / 2, row / 3, row / 5].map(|at| ["agree", "disagree"][at % 2]).join(",");
    assert_eq!(inspect(table(&format!("q1,q2,q3,q4\n{}", above.trim_end()), 60, answers), "")["rows"], 60);
}

#[test]
fn a_first_row_of_limits_or_codes_for_missing_is_data() {
    assert_eq!(inspect("a,b\n<0.5,<2\n.a,.b\n1,3\n4,4\n2,5\n", "")["rows"], 5);
}

#[test]
fn a_first_row_of_words_for_missing_is_data() {
    assert_eq!(inspect("a,b,c\nunknown,unknown,x\n1,2,y\n3,4,x\n4,4,y\n", "")["rows"], 4);
}

#[test]
fn a_table_without_a_header_keeps_its_first_row_and_says_so() {
    let found = inspect(clean().split_once('\n').unwrap().1, "");
    assert_eq!(
        (&found["rows"], each(&found["columns"], "name")),
        (&60.into(), "column_1,column_2,column_3,column_4".into())
    );
    assert!(warning(&found, "no-header").unwrap().contains("--header or --no-header"));
}

#[test]
fn options_override_what_is_detected() {
    assert_eq!(each(&inspect("7,3\n1,2\n4,5\n", "--header")["columns"], "name"), "7,3");
    assert_eq!(inspect("a,b\nlost,lost\n1,2\n4,5\n", "--header")["rows"], 3);
    assert_eq!(inspect(clean(), "--no-header")["rows"], 61);
    assert_eq!(each(&inspect("a,b\nc,d\n1,2\n", "--skip-rows 1")["columns"], "name"), "c,d");
    assert_eq!(each(&inspect("a:b\n1:2\n", "--delimiter :")["columns"], "name"), "a,b");
    let unmarked: Vec<u8> = clean().encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(inspect(&unmarked, "--encoding utf-16le")["rows"], 60);
    run(&Workdir::with_file("t.csv", unmarked), "inspect t.csv").exits(1).says("--encoding utf-16le");
}

#[test]
fn a_row_of_the_wrong_length_is_an_error_with_its_line() {
    let tall = table("a,b,y", 100_000, |row| format!("{row},1,0"));
    for (content, message) in [
        ("a,b,y\n1,2,3\n4,5".to_owned(), "line 3 has 2 fields"),
        ("a,b,y\n1,2,3\n4,5,6,7\n1,2,3\n".to_owned(), "line 3 has 4 fields"),
        ("a,b,y\n1,\"x\ny\",3\n\n4,5,6\n7\n".to_owned(), "line 6 has 1 field"),
        ("a,b,y\n1,2,3\n4,5,\"cut".to_owned(), "line 3 opens a quote"),
        (format!("{tall}1,2\n{tall}"), "line 100002 has 2 fields"),
    ] {
        run(&Workdir::with_file("t.csv", content), "rank t.csv").exits(1).says(message);
    }
}

#[test]
fn a_cut_off_gzip_file_does_not_load() {
    let packed = gzip(clean().as_bytes());
    run(&Workdir::with_file("t.gz", &packed[..packed.len() - 9]), "rank t.gz").exits(1).says("t.gz");
}

#[test]
fn other_formats_are_refused_by_name() {
    let files: [(&[u8], &str); 3] =
        [(b"[{\"a\": 1}]", "JSON"), (b"{\"a\": 1}\n{\"a\": 2}\n", "JSON"), (b"PK\x03\x04\x14\0\0\0\0\0", "workbook")];
    for (content, name) in files {
        run(&Workdir::with_file("t", content), "rank t").exits(1).says(name).says("CSV");
    }
}

#[test]
fn names_that_look_like_a_file_signature_are_names() {
    for first in ["x^2", "BMI", "PAR1", "MZ", "[a]"] {
        assert_eq!(inspect(format!("{first},y\n1,2\n3,4\n"), "")["columns"][0]["name"], first);
    }
}

#[test]
fn standard_input_reads_like_a_file() {
    let run = Workdir::new().fsel_with_stdin(["rank", "-", "-k", "1"], gzip(clean().as_bytes()));
    assert_eq!(run.selected(), ["size"]);
}

#[test]
fn a_last_row_is_left_out_only_if_it_sums_the_others() {
    let firms =
        |last: &str| format!("firm,sales,margin\nAral,\"$1,000.50\",0.25\nEsso,$20,0.75\n,,\nTotal,{last}\n,,\n");
    for (last, options, rows, kinds) in [
        ("\"$1,020.50\",0.5", "", 2, "totals-row"),
        ("\"$1,020.50\",0.5", "--keep-totals", 4, ""),
        ("$300,0.5", "", 4, "totals-kept"),
    ] {
        let found = inspect(firms(last), &format!("-t margin --task regression {options}"));
        assert_eq!(
            (&found["rows"], each(&found["warnings"], "kind")),
            (&rows.into(), kinds.into()),
            "{last} {options}"
        );
    }
}

#[test]
fn a_name_in_an_option_makes_the_first_line_a_header() {
    let dir = Workdir::with_file("t.csv", table("2,0,1", 40, |row| format!("{},{},{}", row % 3, row % 2 * 4, row % 2)));
    let result = run(&dir, "rank t.csv -t 1 -k 1").json();
    assert_eq!((&result["input"]["rows"], &result["selected"][0]), (&40.into(), &"0".into()));
    dir.write("pick.json", result.to_string());
    assert!(run(&dir, "apply pick.json t.csv").stdout.starts_with("0,1\n0,0\n4,1\n"));
}

#[test]
fn a_table_of_times_is_not_taken_for_libsvm() {
    assert_eq!(inspect("1 9:15 17:30\n2 8:05 16:45\n3 9:40 18:10\n", "")["rows"], 3);
}
