//! Reading a file of splits: subject ids, and one column of `train` and `test` for each split.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::checks::independent_subjects;
use crate::sgbn::resampling::Split;
use crate::table::regions::{Groups, RegionTable};
use crate::table::{self, Row, Table, is_missing, key, listed};
use crate::{Error, Finding, Result};

/// Inner folds need some of each group left to train on.
const FEWEST_IN_TRAINING: usize = 3;
const LAYOUT: &str =
    "Give a column of subject ids, and a column of \"train\" and \"test\" for each split.";

pub fn read(
    path: &Path,
    table: &RegionTable,
    groups: &Groups,
) -> Result<(Vec<Split>, Vec<Finding>)> {
    let attempt = || {
        let file = table::read(path)?;
        let is_split =
            |column: &usize| file.rows.iter().any(|row| is_test(&row.cells[*column]).is_some());
        let (columns, others): (Vec<usize>, Vec<usize>) =
            (0..file.header.len()).partition(is_split);
        if columns.is_empty() {
            return Err(Error::new("No column holds \"train\" or \"test\".", LAYOUT));
        }
        let lines = lines_of_subjects(&file, &others, &columns, table)?;
        let split = |&column: &usize| {
            let split = split(&lines, column, &file.header[column])?;
            check(&split, &file.header[column], table, groups).map(|()| split)
        };
        let splits = columns.iter().map(split).collect::<Result<_>>()?;
        let absent = listed(
            table.subjects.iter().zip(&lines).filter(|(_, line)| line.is_none()).map(|(id, _)| id),
        );
        let absent = (!absent.is_empty()).then(|| {
            Finding::warning(format!("These subjects are in no split and were left out: {absent}."))
        });
        Ok((
            splits,
            file.findings
                .iter()
                .cloned()
                .chain(absent)
                .map(|finding| finding.in_file(path))
                .collect(),
        ))
    };
    attempt().map_err(|error: Error| error.in_file(path))
}

fn is_test(cell: &str) -> Option<bool> {
    match key(cell).as_str() {
        "train" | "training" => Some(false),
        "test" | "testing" => Some(true),
        _ => None,
    }
}

/// Each of the table's rows' line in the file. The ids are in the column that has most of them.
fn lines_of_subjects<'a>(
    file: &'a Table,
    candidates: &[usize],
    splits: &[usize],
    table: &RegionTable,
) -> Result<Vec<Option<&'a Row>>> {
    let subjects: HashSet<&String> = table.subjects.iter().collect();
    let matches = |column: &usize| {
        file.rows.iter().filter(|row| subjects.contains(&row.cells[*column])).count()
    };
    let id =
        candidates.iter().copied().rev().max_by_key(matches).filter(|column| matches(column) > 0);
    let id = id.ok_or_else(|| Error::new("No column holds the table's subject ids.", LAYOUT))?;
    let mut lines = HashMap::new();
    for row in &file.rows {
        let first: &Row = lines.entry(&row.cells[id]).or_insert(row);
        if splits.iter().any(|&column| is_test(&first.cells[column]) != is_test(&row.cells[column]))
        {
            let cause = format!(
                "Subject {} is split differently on lines {} and {}.",
                row.cells[id], first.line, row.line
            );
            return Err(Error::new(
                cause,
                "Keep all of a subject's scans on one side of each split.",
            ));
        }
    }
    Ok(table.subjects.iter().map(|subject| lines.get(subject).copied()).collect())
}

fn split(lines: &[Option<&Row>], column: usize, name: &str) -> Result<Split> {
    let mut split = Split { train: Vec::new(), test: Vec::new() };
    for (row, line) in lines.iter().enumerate().filter_map(|(row, line)| Some((row, (*line)?))) {
        let cell = &line.cells[column];
        match is_test(cell) {
            Some(true) => split.test.push(row),
            Some(false) => split.train.push(row),
            None if is_missing(cell) => {}
            None => {
                let cause = format!("On line {}, column {name} holds \"{cell}\".", line.line);
                return Err(Error::new(
                    cause,
                    "Write \"train\" or \"test\", or leave the cell empty to skip the subject.",
                ));
            }
        }
    }
    Ok(split)
}

fn check(split: &Split, name: &str, table: &RegionTable, groups: &Groups) -> Result<()> {
    let trained: HashMap<usize, usize> =
        split.train.iter().map(|&row| (table.families[row], row)).collect();
    if let Some((&test, &train)) =
        split.test.iter().find_map(|row| Some((row, trained.get(&table.families[*row])?)))
    {
        let (test, train) = (&table.subjects[test], &table.subjects[train]);
        let cause = format!(
            "Split {name} trains on {train} and tests {test}, who are one subject or family."
        );
        return Err(Error::new(cause, "Keep them on one side of each split."));
    }
    for (group, group_name) in groups.names.iter().enumerate() {
        let count = |rows: &[usize]| {
            independent_subjects(
                table,
                rows.iter().copied().filter(|&row| groups.of_subject[row] == group),
            )
        };
        let (train, test) = (count(&split.train), count(&split.test));
        if train < FEWEST_IN_TRAINING || test == 0 {
            let cause = format!(
                "Of group \"{group_name}\", split {name} trains on {train} and tests {test}."
            );
            return Err(Error::new(
                cause,
                format!(
                    "Train on at least {FEWEST_IN_TRAINING} of each group, and test at least 1."
                ),
            ));
        }
    }
    Ok(())
}
