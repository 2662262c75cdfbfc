//! Which rows must stay together: relatives, and scans of one person.

use std::collections::HashMap;
use std::sync::LazyLock;

use petgraph::unionfind::UnionFind;
use regex::Regex;

use crate::table::is_missing;

/// The id of one of a person's scans, as OASIS, BIDS and FreeSurfer's longitudinal stream write it.
static VISIT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)^.+\.long\.(.+)$|^(.+?)[_-](?:mr[0-9]|tp[0-9]+|visit-?[0-9]+|(?:ses|run)-.+)$")
        .expect("the pattern is valid")
});

/// A number for each row, from 0 without gaps, that is equal where the person or any tie is.
pub fn number(subjects: &[String], ties: &[Vec<String>]) -> Vec<usize> {
    let people: Vec<String> = subjects.iter().map(|id| person(id).to_owned()).collect();
    let mut sets = UnionFind::new(subjects.len());
    for values in ties.iter().chain([&people]) {
        let mut first_rows = HashMap::new();
        for (row, value) in values.iter().enumerate().filter(|(_, value)| !is_missing(value)) {
            sets.union(row, *first_rows.entry(value).or_insert(row));
        }
    }
    let mut numbers = HashMap::new();
    let number = |set| {
        let next = numbers.len();
        *numbers.entry(set).or_insert(next)
    };
    sets.into_labeling().into_iter().map(number).collect()
}

fn person(id: &str) -> &str {
    let found = VISIT.captures(id).and_then(|groups| groups.get(1).or(groups.get(2)));
    found.map_or(id, |person| person.as_str())
}
