//! Excel and OpenDocument spreadsheets.

use std::cmp::Reverse;
use std::path::Path;

use calamine::{Data, Range, Reader, SheetType, SheetVisible};

use super::words::trimmed;
use super::{Row, has_extension, listed};
use crate::{Error, Finding, Result};

pub fn is_workbook(path: &Path) -> bool {
    has_extension(path, &["xlsx", "xlsm", "xlsb", "xls", "ods"])
}

/// The rows of the fullest visible sheet.
pub fn rows(path: &Path) -> Result<(Vec<Row>, Vec<Finding>)> {
    let unreadable = |error: calamine::Error| {
        Error::new(
            format!("The spreadsheet cannot be read: {error}."),
            "Save it again as .xlsx without a password, or as CSV.",
        )
    };
    let mut workbook = calamine::open_workbook_auto(path).map_err(unreadable)?;
    let mut sheets = Vec::new();
    for sheet in workbook.sheets_metadata().to_vec() {
        if sheet.visible == SheetVisible::Visible && sheet.typ == SheetType::WorkSheet {
            let range = workbook.worksheet_range(&sheet.name).map_err(unreadable)?;
            sheets.extend((!range.is_empty()).then_some((sheet.name, range)));
        }
    }
    sheets.sort_by_cached_key(|(_, range)| Reverse(range.used_cells().count()));
    let Some(((name, range), others)) = sheets.split_first() else {
        return Ok(Default::default());
    };
    let finding = (!others.is_empty()).then(|| {
        let others = listed(others.iter().map(|(name, _)| name));
        Finding::warning(format!("Only the fullest sheet, {name}, is read, and not {others}."))
    });
    Ok((filled_rows(range), finding.into_iter().collect()))
}

fn filled_rows(range: &Range<Data>) -> Vec<Row> {
    let first_line = range.start().map_or(0, |(row, _)| row as usize) + 1;
    let row =
        |(line, cells): (usize, &[Data])| Row { line, cells: cells.iter().map(text).collect() };
    let rows = (first_line..).zip(range.rows()).map(row);
    rows.filter(|row| row.cells.iter().any(|cell| !cell.is_empty())).collect()
}

fn text(cell: &Data) -> String {
    match cell {
        // A date is stored as a count of days, and must not pass for a measurement.
        Data::DateTime(date) => format!("date {date}"),
        _ => trimmed(&cell.to_string()),
    }
}
