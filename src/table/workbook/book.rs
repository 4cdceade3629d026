//! Opens a workbook through calamine, and chooses its sheet.

use super::region::{Likeness, Region};
use super::sheet::Sheet;
use crate::control::Control;
use crate::diagnostic::{Warning, quoted, refuse, some_of};
use crate::table::format::ZIP;
use crate::table::guard::without_panic;
use crate::table::input::{Content, Text};
use crate::table::names::Lookup;
use crate::table::number::Decimal;
use crate::table::options::ReadOptions;
use anyhow::{Context, Result, bail, ensure};
use calamine::{Ods, Reader, SheetType, SheetVisible, Sheets, Xls, Xlsb, Xlsx};
use std::fs::File;
use std::io::{BufReader, Read, Seek};
use std::path::Path;

/// A sheet of a million rows and twenty columns unpacks to about this much.
const MOST_BYTES: u64 = 1 << 30;
const DAMAGED: &str = "this workbook is damaged, cut off or has a password; save it again, or as CSV";

type Book = Sheets<BufReader<File>>;

pub fn read(
    content: Content,
    path: &Path,
    options: &ReadOptions,
    warnings: &mut Vec<Warning>,
    control: &Control,
) -> Result<Text> {
    control.begin("reading", 0);
    let is_zip = content.start.starts_with(ZIP);
    let file = content.into_file(path, MOST_BYTES + 1)?;
    check_size(file.metadata()?.len())?;
    let mut book = open(BufReader::new(file), is_zip, control)?;
    let sheet = match &options.sheet {
        Some(wanted) => {
            let names = book.sheet_names();
            let Some(at) = Lookup::new(&names).get(wanted) else {
                refuse!("sheet", "--sheet: no sheet is named {}; there are {}", quoted(wanted), all_of(&names))
            };
            load(&mut book, &names[at], options, control)?
        }
        None => only_table(&mut book, options, warnings, control)?,
    };
    let region = Region::of(&sheet, options.skip_rows);
    ensure!(region.likeness() != Likeness::Empty, "sheet {} has no rows; --sheet names another", quoted(&sheet.name));
    warnings.extend(region.warnings());
    Ok(Text::in_memory(region.text(control)?, options.for_own_text()))
}

fn check_size(bytes: u64) -> Result<()> {
    ensure!(
        bytes <= MOST_BYTES,
        "this workbook unpacks to more than the limit of {} GiB; save the sheet as CSV",
        MOST_BYTES >> 30
    );
    Ok(())
}

fn open(mut file: BufReader<File>, is_zip: bool, control: &Control) -> Result<Book> {
    if !is_zip {
        return without_panic(|| Ok(Sheets::Xls(Xls::new(file)?))).context(DAMAGED);
    }
    let mut archive = zip::ZipArchive::new(&mut file).context(DAMAGED)?;
    let sizes = (0..archive.len()).map(|at| Ok(archive.by_index_raw(at)?.size()));
    let sizes = sizes.collect::<Result<Vec<u64>>>().context(DAMAGED)?;
    check_size(sizes.iter().fold(0, |total, &size| size.saturating_add(total)))?;
    // An archive may understate a size, and calamine would read on past it.
    for (at, size) in sizes.into_iter().enumerate() {
        control.check()?;
        let found = std::io::copy(&mut archive.by_index(at).context(DAMAGED)?.take(size + 1), &mut std::io::sink());
        ensure!(found.context(DAMAGED)? == size, DAMAGED);
    }
    let has = |name: &str| archive.index_for_name(name).is_some();
    let (is_ods, is_binary, is_office) = (has("content.xml"), has("xl/workbook.bin"), has("[Content_Types].xml"));
    ensure!(
        is_ods || is_office,
        "this is a zip archive and no workbook; unpack it, and give the CSV or other table in it"
    );
    file.rewind()?;
    let book = || {
        Ok(match (is_ods, is_binary) {
            (true, _) => Sheets::Ods(Ods::new(file)?),
            (_, true) => Sheets::Xlsb(Xlsb::new(file)?),
            _ => Sheets::Xlsx(Xlsx::new(file)?),
        })
    };
    without_panic(book).context(DAMAGED)
}

fn load(book: &mut Book, name: &str, options: &ReadOptions, control: &Control) -> Result<Sheet> {
    const CELLS_BETWEEN_CHECKS: usize = 1 << 16;
    let (mut sheet, mut within_limits) = (Sheet::new(name, options.decimal.unwrap_or(Decimal::Point)), Ok(()));
    let read = || {
        // Cell by cell where calamine can, so that one stray cell does not make the sheet a vast rectangle.
        if let Sheets::Xlsx(book) = book {
            let (mut cells, mut count) = (book.worksheet_cells_reader(name)?, 0);
            while let Some(cell) = cells.next_cell()?
                && within_limits.is_ok()
            {
                sheet.push(cell.get_position(), &cell.get_value().clone().into());
                count += 1;
                if count % CELLS_BETWEEN_CHECKS == 0 {
                    let reserve = |()| control.reserve(sheet.bytes() as f64, "this sheet", "save it as CSV");
                    within_limits = control.check().and_then(reserve);
                }
            }
        } else {
            let range = book.worksheet_range(name)?;
            let (top, left) = range.start().unwrap_or_default();
            for (row, column, data) in range.used_cells() {
                sheet.push((top + row as u32, left + column as u32), data);
            }
        }
        Ok(())
    };
    without_panic(read).context(DAMAGED)?;
    within_limits?;
    sheet.sort();
    Ok(sheet)
}

/// The visible sheet that is most like a table. It is an error if another is as much like one.
fn only_table(book: &mut Book, options: &ReadOptions, warnings: &mut Vec<Warning>, control: &Control) -> Result<Sheet> {
    let is_shown =
        |sheet: &&calamine::Sheet| sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible;
    let names: Vec<String> = book.sheets_metadata().iter().filter(is_shown).map(|sheet| sheet.name.clone()).collect();
    let (mut best, mut filled) = (None::<(Likeness, Sheet)>, Vec::new());
    for name in names {
        let sheet = load(book, &name, options, control)?;
        let likeness = Region::of(&sheet, options.skip_rows).likeness();
        if likeness > best.as_ref().map_or(Likeness::Empty, |(best, _)| *best) {
            best = Some((likeness, sheet));
        }
        filled.extend((likeness != Likeness::Empty).then_some((likeness, name)));
    }
    let Some((best, sheet)) = best else { bail!("no sheet has any rows; check the step that wrote the workbook") };
    let (tables, others): (Vec<_>, Vec<_>) = filled.into_iter().partition(|(likeness, _)| *likeness == best);
    let [tables, others]: [Vec<String>; 2] =
        [tables, others].map(|all| all.into_iter().map(|(_, name)| name).collect());
    if tables.len() > 1 {
        refuse!("sheet", "several sheets hold a table: {}; choose one with --sheet", all_of(&tables));
    } else if !others.is_empty() {
        let message =
            format!("sheet {} is read, and not {}; --sheet settles it", quoted(&sheet.name), some_of(&others));
        warnings.push(Warning::new("other-sheets", message));
    }
    Ok(sheet)
}

fn all_of(names: &[String]) -> String {
    names.iter().map(|name| quoted(name)).collect::<Vec<_>>().join(", ")
}
