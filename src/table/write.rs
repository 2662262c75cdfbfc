//! Writing CSV that spreadsheets open safely.

use std::path::Path;

use crate::{Result, save};

#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    Text(String),
    /// Written with all its digits; NaN is left empty.
    Number(f64),
    Empty,
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<f64> for Cell {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl<T: Into<Self>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Empty, Into::into)
    }
}

impl Cell {
    fn written(self) -> String {
        match self {
            Self::Text(text) if is_formula(&text) => format!("'{text}"),
            Self::Text(text) => text,
            Self::Number(number) if number != 0.0 && number.abs() < 1e-5 => format!("{number:e}"),
            Self::Number(number) if !number.is_nan() => number.to_string(),
            Self::Number(_) | Self::Empty => String::new(),
        }
    }
}

/// Writes a table. Text that a spreadsheet would run as a formula gets an apostrophe in front.
pub fn write_csv(
    path: &Path,
    header: &[&str],
    rows: impl IntoIterator<Item = Vec<Cell>>,
) -> Result<()> {
    let header = header.iter().map(|&name| name.into()).collect();
    save(path, |out| {
        let mut writer = csv::Writer::from_writer(out);
        for row in [header].into_iter().chain(rows) {
            writer.write_record(row.into_iter().map(Cell::written))?;
        }
        writer.flush()
    })
}

fn is_formula(text: &str) -> bool {
    text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@'])
}
