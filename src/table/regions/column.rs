//! One column of the joined files.

use std::collections::{BTreeMap, HashSet};

use super::{Role, names};
use crate::table::{Table, category, is_missing, key, numbers};
use crate::{Error, Result};

/// Codes that databases use for an unknown value.
const UNKNOWN_CODES: [f64; 3] = [-99.0, -999.0, -9999.0];

/// What a column holds, whatever it is used for.
#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Id,
    Family,
    Group,
    Age,
    Sex,
    Site,
    HeadSize,
    Region,
    /// Would be a region, but for a fault that ends the sentence "It ...".
    Unusable(String),
    /// Other numbers, with why they are not taken for a region.
    NotRegion(&'static str),
    Other(&'static str),
}

#[derive(Clone, Debug)]
pub struct Column {
    pub name: String,
    /// The role that is proposed when the user has chosen nothing.
    pub role: Role,
    /// A sentence that says why.
    pub reason: String,
    pub(super) kind: Kind,
    pub(super) key: String,
    pub(super) words: Vec<String>,
    pub(super) cells: Vec<String>,
    /// NaN where a cell is missing or is not a number.
    pub(super) numbers: Vec<f64>,
    /// How many cells are not numbers, and the complaint about the first.
    faults: Option<(usize, Error)>,
}

impl Column {
    /// The cells of a table's column in the given rows.
    pub(super) fn of(table: &Table, column: usize, rows: &[usize]) -> Self {
        let mut faults: Option<(usize, Error)> = None;
        let mut number = |&row: &usize| {
            let row = &table.rows[row];
            match (numbers::parse(&row.cells[column], table.decimals[column]), &mut faults) {
                (Ok(number), _) => return number.unwrap_or(f64::NAN),
                (Err(_), Some((count, _))) => *count += 1,
                (Err(_), None) => faults = table.number(row, column).err().map(|error| (1, error)),
            }
            f64::NAN
        };
        let numbers = rows.iter().map(&mut number).collect();
        let name = match &table.header[column] {
            name if name.is_empty() => format!("column {}", column + 1),
            name => name.clone(),
        };
        Self {
            role: Role::Ignored,
            reason: String::new(),
            kind: Kind::Other("It has no name."),
            key: key(&table.header[column]),
            words: names::words(&table.header[column]),
            cells: rows.iter().map(|&row| table.rows[row].cells[column].clone()).collect(),
            name,
            numbers,
            faults,
        }
    }

    /// Whether most of its filled cells are numbers, or would be if their decimal mark were clear.
    pub(super) fn is_numeric(&self) -> bool {
        let words = self.faults.as_ref().map_or(0, |(count, _)| *count);
        let doubtful = |cell: &&String| {
            numbers::parse(cell, numbers::Decimal::Point).is_ok_and(|n| n.is_some())
        };
        words < self.present().count() || 2 * self.cells.iter().filter(doubtful).count() > words
    }

    pub(super) fn present(&self) -> impl Iterator<Item = f64> + Clone {
        self.numbers.iter().copied().filter(|number| !number.is_nan())
    }

    pub(super) fn is_whole(&self) -> bool {
        self.faults.is_none() && self.present().all(|number| number.fract() == 0.0)
    }

    pub(super) fn has_faults(&self) -> bool {
        self.faults.is_some()
    }

    pub(super) fn distinct(&self) -> usize {
        self.cells.iter().filter(|cell| !is_missing(cell)).collect::<HashSet<_>>().len()
    }

    /// The median size of its numbers other than 0, or NaN if there are none.
    pub(super) fn magnitude(&self) -> f64 {
        median(self.present().filter(|&number| number != 0.0).map(f64::abs))
    }

    /// Its numbers, with NaN also for the codes that stand for a missing value.
    pub(super) fn measurements(&self) -> Vec<f64> {
        let coded = |number: f64| number == 0.0 || UNKNOWN_CODES.contains(&number);
        let least = self.present().filter(|&number| !coded(number)).fold(f64::INFINITY, f64::min);
        let positive = least > 0.0;
        // FreeSurfer writes 0.0 for a region that it did not find. Elsewhere 0 can be a true value,
        // unless it lies far below all others.
        let far_below =
            self.kind != Kind::Age && least > self.magnitude() / 4.0 && !self.is_count();
        let zero_is_missing = positive && (self.key.contains("thick") || far_below);
        let is_code =
            |number: f64| if number == 0.0 { zero_is_missing } else { positive && coded(number) };
        self.numbers.iter().map(|&number| if is_code(number) { f64::NAN } else { number }).collect()
    }

    /// As [`Self::measurements`], but refusing a column in which any cell is not a number.
    pub(super) fn checked_measurements(&self) -> Result<Vec<f64>> {
        self.faults
            .as_ref()
            .map_or_else(|| Ok(self.measurements()), |(_, error)| Err(error.clone()))
    }

    /// How it fails to vary, as the end of the sentence "It ...".
    pub(super) fn constancy(&self) -> Option<String> {
        let middle = median(self.present());
        let present = self.present().count();
        match self.present().filter(|&number| number == middle).count() {
            _ if present < 3 => None,
            alike if alike == present => Some(format!("is {middle} throughout")),
            alike if 10 * alike > 9 * present => {
                Some(format!("is {middle} for {alike} of {present} subjects"))
            }
            _ => None,
        }
    }

    /// Small whole numbers, as ratings and codes are.
    pub(super) fn is_count(&self) -> bool {
        let enough = self.present().nth(2).is_some();
        enough && self.is_whole() && self.present().all(|number| number <= 30.0)
    }

    /// Its categories in alphabetical order, each as it is most often spelled, and that of each row.
    pub(super) fn levels(&self, rows: &[usize]) -> (Vec<String>, Vec<Option<usize>>) {
        let level = |cell: &str| match (&self.kind, category(cell)) {
            (Kind::Sex, word) if word == "female" || word == "male" => word[..1].to_owned(),
            (_, word) => word,
        };
        let cells = || rows.iter().map(|&row| self.cells[row].as_str());
        let mut spellings: BTreeMap<String, BTreeMap<&str, usize>> = BTreeMap::new();
        for cell in cells().filter(|cell| !is_missing(cell)) {
            *spellings.entry(level(cell)).or_default().entry(cell).or_default() += 1;
        }
        let usual = |counts: &BTreeMap<&str, usize>| {
            counts.iter().max_by_key(|(_, count)| **count).map(|(cell, _)| (*cell).to_owned())
        };
        let keys: Vec<&String> = spellings.keys().collect();
        let index = |cell| keys.binary_search(&&level(cell)).ok().filter(|_| !is_missing(cell));
        (spellings.values().filter_map(usual).collect(), cells().map(index).collect())
    }

    pub(super) fn all_levels(&self) -> (Vec<String>, Vec<Option<usize>>) {
        self.levels(&(0..self.cells.len()).collect::<Vec<_>>())
    }

    /// Whether, as a covariate, it is a set of categories rather than a quantity.
    pub(super) fn is_categorical(&self) -> bool {
        let coded = names::SEX.matches(&self.key) || names::SITE.matches(&self.key);
        coded || !self.is_numeric()
    }
}

/// NaN if there are no values.
pub fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.filter(|value| !value.is_nan()).collect();
    match values.len() {
        0 => f64::NAN,
        count => *values.select_nth_unstable_by(count / 2, f64::total_cmp).1,
    }
}
