//! Comparing what people type, and quoting it back to them.

use std::fmt::Display;

use unicode_normalization::UnicodeNormalization;

const MISSING: [&str; 11] =
    ["", "na", "n/a", "n.a.", "nan", "-nan", "<na>", "null", "missing", "?", "."];
const SPREADSHEET_ERRORS: [&str; 7] =
    ["#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"];

/// The letters and digits of a name in lower case, so that `Subject ID` equals `subject_id`.
pub fn key(text: &str) -> String {
    text.nfkc().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Whether a cell is empty or says that its value is unknown.
pub fn is_missing(cell: &str) -> bool {
    MISSING.iter().chain(&SPREADSHEET_ERRORS).any(|mark| mark.eq_ignore_ascii_case(cell))
}

/// The first few items, and how many more there are.
pub fn listed<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    let mut items = items.into_iter();
    let shown: Vec<String> = items.by_ref().take(12).map(|item| item.to_string()).collect();
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

pub fn plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A category as it is compared. Unlike [`key`] this keeps signs, since `A+` is not `A-`.
pub(crate) fn category(cell: &str) -> String {
    let text: String = cell.nfkc().flat_map(char::to_lowercase).collect();
    match text.replace(',', ".").parse::<f64>() {
        Ok(number) if text.contains(['.', ',']) => number.to_string(),
        _ => text.trim_end_matches('.').split_whitespace().collect::<Vec<_>>().join(" "),
    }
}

/// A cell without the spaces and invisible marks around it.
pub(super) fn trimmed(cell: &str) -> String {
    let invisible = |c: char| c.is_whitespace() || matches!(c, '\0' | '\u{200b}' | '\u{feff}');
    cell.trim_matches(invisible).to_owned()
}
