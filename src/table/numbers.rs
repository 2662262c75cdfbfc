//! Numbers with a decimal point or a decimal comma, and with or without thousands marks.

use std::cmp::Ordering;

use rayon::prelude::*;
use unicode_normalization::UnicodeNormalization;

use super::{Row, is_missing};

/// What decides a number such as `1,234`, which can be read in two ways.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decimal {
    Point,
    Comma,
    /// `1.234` is read as it stands, and `1,234` is refused.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    NotANumber,
    Ambiguous,
}

impl Fault {
    /// The end of a sentence about the cell, and the remedy.
    pub fn explain(self) -> (&'static str, &'static str) {
        match self {
            Self::NotANumber => {
                ("is not a finite number", "Correct it, or leave it empty if it is missing.")
            }
            Self::Ambiguous => (
                "could have a decimal comma or a thousands mark",
                "Save the table with decimal points and without thousands marks.",
            ),
        }
    }
}

pub fn parse(cell: &str, decimal: Decimal) -> Result<Option<f64>, Fault> {
    if is_missing(cell) || matches!(cell, "-" | "--" | "–" | "—" | "None") {
        return Ok(None);
    }
    match (readings(cell), decimal) {
        ([None, None], _) => Err(Fault::NotANumber),
        ([only, None] | [None, only], _) => Ok(only),
        ([point, comma], _) if point == comma => Ok(point),
        ([_, comma], Decimal::Comma) => Ok(comma),
        (_, Decimal::Unknown) if cell.contains(',') => Err(Fault::Ambiguous),
        ([point, _], _) => Ok(point),
    }
}

/// Each column's decimal mark: by its own numbers, else by the table's, else the `likely` one.
pub fn decimals(rows: &[Row], width: usize, likely: Decimal) -> Vec<Decimal> {
    let tally = |column: usize| Tally::of(rows.iter().map(|row| row.cells[column].as_str()));
    let tallies: Vec<Tally> = (0..width).into_par_iter().map(tally).collect();
    let columns_with = |has: fn(&Tally) -> bool| tallies.iter().filter(|tally| has(tally)).count();
    let overall = match columns_with(|t| t.point).cmp(&columns_with(|t| t.comma)) {
        Ordering::Greater => Decimal::Point,
        Ordering::Less => Decimal::Comma,
        Ordering::Equal if columns_with(|t| t.doubtful_comma) > 0 => likely,
        Ordering::Equal => Decimal::Unknown,
    };
    let decide = |tally: &Tally| match (tally.point, tally.comma) {
        (true, true) => Decimal::Unknown,
        (true, false) => Decimal::Point,
        (false, true) => Decimal::Comma,
        (false, false) => overall,
    };
    tallies.iter().map(decide).collect()
}

/// What the numbers of one column show.
#[derive(Default)]
struct Tally {
    point: bool,
    comma: bool,
    doubtful_comma: bool,
}

impl Tally {
    fn of<'a>(cells: impl Iterator<Item = &'a str>) -> Self {
        let mut tally = Self::default();
        for cell in cells.filter(|cell| cell.contains(',') || cell.contains('.')) {
            match readings(cell) {
                [Some(_), None] => tally.point = true,
                [None, Some(_)] => tally.comma = true,
                [Some(_), Some(_)] => tally.doubtful_comma |= cell.contains(','),
                [None, None] => {}
            }
        }
        tally
    }
}

/// The cell's value if the decimal mark is a point, and if it is a comma.
fn readings(cell: &str) -> [Option<f64>; 2] {
    let both = |text: &str| [reading(text, '.', ','), reading(text, ',', '.')];
    match cell.is_ascii() {
        true => both(cell),
        false => both(&cell.nfkc().collect::<String>().replace('−', "-").replace('’', "'")),
    }
}

fn reading(text: &str, decimal: char, thousands: char) -> Option<f64> {
    let marks = [thousands, ' ', '\''];
    let (whole, fraction) = text.split_once(decimal).unwrap_or((text, ""));
    let value: f64 = if whole.contains(marks) {
        let mut groups = whole.trim_start_matches(['-', '+']).split(marks);
        let digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
        let first = groups.next()?;
        let grouped = (1..=3).contains(&first.len()) && digits(first) && !first.starts_with('0');
        if !grouped || !groups.all(|group| group.len() == 3 && digits(group)) {
            return None;
        }
        format!("{}.{fraction}", whole.replace(marks, "")).parse().ok()?
    } else if decimal == ',' && text.contains(',') {
        text.replace(',', ".").parse().ok()?
    } else {
        text.parse().ok()?
    };
    value.is_finite().then_some(value)
}
