//! Telling what each column holds. A column is a region only when something speaks for it: an
//! anatomical name, or the same style of name and the same kind of values as the other regions.

use std::collections::HashMap;

use super::column::{Column, Kind, median};
use super::names::{self, Pattern, is_region};

pub const MOST_GROUPS: usize = 12;
const TOTAL: Kind = Kind::NotRegion("It is a total or a mean over many regions.");
const OTHER_MEASURE: Kind = Kind::NotRegion("It is a clinical, personal or technical measure.");
const OTHER_NAME: Kind = Kind::NotRegion("It is named unlike the regions.");

/// Sets the kind of every column but the id.
pub fn classify(columns: &mut [Column]) {
    names::part_sides(columns.iter_mut().map(|column| &mut column.words).collect());
    let mut open: Vec<usize> = Vec::new();
    for (index, column) in columns.iter_mut().enumerate().filter(|(_, c)| c.kind != Kind::Id) {
        match by_itself(column) {
            Some(kind) => column.kind = kind,
            None => open.push(index),
        }
    }
    // Without a group, demographics or text, the table is a bare matrix of measurements.
    let is_bare =
        columns.iter().filter(|column| column.kind != Kind::Id && !column.key.is_empty()).count()
            == open.len();
    let candidates: Vec<&Column> = open.iter().map(|&index| &columns[index]).collect();
    for (kind, index) in among_candidates(&candidates, is_bare).into_iter().zip(open) {
        columns[index].kind = kind;
    }
}

/// The kind of a column that cannot be a region.
fn by_itself(column: &Column) -> Option<Kind> {
    let named = |pattern: &Pattern| pattern.matches(&column.key);
    let is_label = !column.is_numeric() || column.is_whole();
    let (rows, distinct) = (column.cells.len(), column.distinct());
    let repeats = distinct > 2 && distinct < rows;
    Some(if distinct == 0 && !is_region(&column.key) {
        Kind::Other("It is empty.")
    } else if column.key.is_empty() {
        Kind::Other("It has no name.")
    } else if named(&names::AGE) {
        Kind::Age
    } else if named(&names::SEX) {
        Kind::Sex
    } else if named(&names::SITE) {
        Kind::Site
    } else if named(&names::HEAD_SIZE) {
        Kind::HeadSize
    } else if is_label && named(&names::GROUP) && column.all_levels().0.len() <= MOST_GROUPS {
        Kind::Group
    } else if is_label && repeats && (named(&names::FAMILY) || named(&names::PERSON)) {
        Kind::Family
    } else if is_label && [&names::PERSON, &names::SCAN, &names::FAMILY].into_iter().any(named) {
        Kind::Other("It is another identifier.")
    } else if column.is_numeric() {
        return None;
    } else if is_region(&column.key) {
        Kind::Unusable("holds no numbers, or mostly text".into())
    } else {
        Kind::Other("It holds text.")
    })
}

fn among_candidates(candidates: &[&Column], is_bare: bool) -> Vec<Kind> {
    let anatomical: Vec<&Column> =
        candidates.iter().copied().filter(|c| is_region(&c.key)).collect();
    let has_anatomy = anatomical.len() >= 3;
    let likely = if has_anatomy { &anatomical } else { candidates };
    let usual_words = shared_words(likely, 0.25);
    let counts = likely.iter().filter(|column| column.is_count()).count();
    let counts_are_usual = (is_bare || has_anatomy) && 2 * counts > likely.len();
    let refusals: Vec<Option<Kind>> =
        candidates.iter().map(|column| refusal(column, &usual_words, counts_are_usual)).collect();
    let rest = candidates.iter().zip(&refusals).filter(|(_, refusal)| refusal.is_none());
    let rest: Vec<&Column> = rest.map(|(column, _)| *column).collect();
    let style = Style::of(&rest, is_bare);
    let decide = |(column, refusal): (&&Column, Option<Kind>)| {
        refusal.unwrap_or_else(|| style.judge(column))
    };
    candidates.iter().zip(refusals).map(decide).collect()
}

/// Why a column of numbers is no region. Words that many regions share name their measure, as in
/// `insula_mean`, and do not count against them.
fn refusal(column: &Column, usual_words: &[String], counts_are_usual: bool) -> Option<Kind> {
    let own: Vec<&str> = column
        .words
        .iter()
        .filter(|word| !usual_words.contains(word))
        .map(String::as_str)
        .collect();
    let has = |pattern: &Pattern| own.iter().any(|word| pattern.matches(word));
    if let Some(fault) = column.constancy() {
        Some(Kind::Unusable(fault))
    } else if names::TOTAL.matches(&own.concat()) {
        Some(TOTAL)
    } else if has(&names::OTHER_MEASURE) {
        Some(OTHER_MEASURE)
    } else if has(&names::SUMMARY) {
        Some(TOTAL)
    } else if column.is_count() && !counts_are_usual {
        Some(Kind::NotRegion("It holds small whole numbers, like a rating or a code."))
    } else {
        None
    }
}

/// How the columns that are surely regions are named, and what their values are like.
struct Style<'a> {
    core: Vec<&'a Column>,
    /// Whether the core is known by its anatomy, and not only by being alike.
    is_anatomical: bool,
    /// The words for left and right, if most of the core has one.
    sides: Vec<&'a String>,
    /// Other words that most of the core has, such as `thickness`.
    measure: Vec<String>,
    is_fractional: bool,
    /// The range of magnitudes that suits a region.
    magnitudes: [f64; 2],
}

impl<'a> Style<'a> {
    fn of(columns: &[&'a Column], is_bare: bool) -> Self {
        let anatomical: Vec<&Column> =
            columns.iter().copied().filter(|c| is_region(&c.key)).collect();
        let is_anatomical =
            anatomical.len() >= if is_bare { 2.max(columns.len() * 3 / 10) } else { 2 };
        let core = match is_anatomical {
            true => anatomical,
            false if is_bare => columns.to_vec(),
            false => lookalikes(columns),
        };
        let most = |count: usize| 2 * count > core.len();
        let mut sides: Vec<&String> = core.iter().filter_map(|column| side(column)).collect();
        sides.truncate(if most(sides.len()) { sides.len() } else { 0 });
        sides.sort();
        sides.dedup();
        let mut measure = shared_words(&core, 0.6);
        measure.retain(|word| !names::SIDE.matches(word) && word != "cortex");
        let is_fractional = most(core.iter().filter(|column| !column.is_whole()).count());
        let logs: Vec<f64> = core.iter().map(|column| column.magnitude().log10()).collect();
        let centre = median(logs.iter().copied());
        let reach = (5.0 * median(logs.iter().map(|log| (log - centre).abs()))).max(0.5);
        let reach = if is_bare && !is_anatomical { f64::INFINITY } else { reach };
        let magnitudes = [centre - reach, centre + reach].map(|log| 10f64.powf(log));
        Self { core, is_anatomical, sides, measure, is_fractional, magnitudes }
    }

    fn judge(&self, column: &Column) -> Kind {
        let in_core = self.core.iter().any(|member| std::ptr::eq(*member, column));
        let has_side = side(column).is_some_and(|side| self.sides.contains(&side));
        let has_measure = self.measure.iter().all(|word| column.words.contains(word));
        let styled = (has_side || self.sides.is_empty()) && has_measure;
        let has_style = !self.sides.is_empty() || !self.measure.is_empty();
        let is_style = |word: &String| self.measure.contains(word) || names::SIDE.matches(word);
        if self.is_aseg_csf(column) {
            Kind::Region
        } else if self.is_anatomical && in_core {
            let fits = styled && (has_style || self.values_fit(column));
            let is_sure = fits || side(column).is_some() || is_plain_anatomy(column);
            if is_sure { Kind::Region } else { OTHER_NAME }
        } else if !(in_core || (styled && has_style)) {
            OTHER_NAME
        } else if !self.values_fit(column) {
            Kind::NotRegion("Its values are unlike those of the regions.")
        } else if !in_core && (column.words.iter().all(is_style) || self.follows_the_mean(column)) {
            TOTAL
        } else {
            Kind::Region
        }
    }

    fn values_fit(&self, column: &Column) -> bool {
        let (magnitude, [low, high]) = (column.magnitude(), self.magnitudes);
        let is_odd = self.is_fractional && column.is_whole() && column.distinct() > 1;
        !(is_odd || magnitude < low || magnitude > high)
    }

    /// In FreeSurfer's segmentation `CSF` is one small label; elsewhere it is a whole-head total.
    fn is_aseg_csf(&self, column: &Column) -> bool {
        column.key == "csf" && self.core.iter().any(|member| member.key == "3rdventricle")
    }

    /// Whether it tracks the sum of the regions, or of those of its side, almost perfectly.
    fn follows_the_mean(&self, column: &Column) -> bool {
        let members = || {
            self.core.iter().filter(|member| side(column).is_none() || side(member) == side(column))
        };
        let sum = |row: usize| members().map(|member| member.numbers[row]).sum::<f64>();
        let pairs = column.numbers.iter().enumerate().map(|(row, &value)| [value, sum(row)]);
        let pairs: Vec<[f64; 2]> = pairs.filter(|[a, b]| !(a + b).is_nan()).collect();
        let means =
            [0, 1].map(|i| pairs.iter().map(|pair| pair[i]).sum::<f64>() / pairs.len() as f64);
        let moment = |i: usize, j: usize| {
            pairs.iter().map(|pair| (pair[i] - means[i]) * (pair[j] - means[j])).sum::<f64>()
        };
        pairs.len() >= 10 && moment(0, 1) > 0.97 * (moment(0, 0) * moment(1, 1)).sqrt()
    }
}

fn side(column: &Column) -> Option<&String> {
    column.words.iter().find(|word| names::SIDE.matches(word))
}

/// An anatomical name without words that could make it something else, as in `temporal_discounting`.
fn is_plain_anatomy(column: &Column) -> bool {
    let is_plain = |word: &String| names::ANATOMY.matches(word) || names::QUALIFIER.matches(word);
    names::MIDLINE.matches(&column.key) || column.words.iter().all(is_plain)
}

/// Where no anatomy is recognised: the columns that are alike in name if most are, else in kind.
fn lookalikes<'a>(columns: &[&'a Column]) -> Vec<&'a Column> {
    let unnumbered = |column: &Column| column.key.replace(char::is_numeric, "");
    let mut series: HashMap<String, usize> = HashMap::new();
    columns.iter().for_each(|column| *series.entry(unnumbered(column)).or_default() += 1);
    let words = shared_words(columns, 0.5);
    let tests: [&dyn Fn(&Column) -> bool; 3] =
        [&|column| side(column).is_some(), &|column| series[&unnumbered(column)] >= 3, &|column| {
            column.words.iter().any(|word| words.contains(word))
        }];
    let passing = |test: &dyn Fn(&Column) -> bool| -> Vec<&Column> {
        columns.iter().copied().filter(|column| test(column)).collect()
    };
    let alike = tests.into_iter().map(passing).find(|alike| 2 * alike.len() > columns.len());
    // Years and points are whole and small, which regional measures seldom are.
    alike.unwrap_or_else(|| passing(&|column| !column.is_whole() || column.magnitude() > 200.0))
}

/// The words, other than anatomical ones, that at least three columns and this share of them have.
fn shared_words(columns: &[&Column], share: f64) -> Vec<String> {
    let mut counts: HashMap<&String, usize> = HashMap::new();
    for word in columns.iter().flat_map(|column| &column.words) {
        *counts.entry(word).or_default() += 1;
    }
    let least = (share * columns.len() as f64).max(3.0);
    let shared =
        counts.into_iter().filter(|(word, count)| *count as f64 >= least && !is_region(word));
    shared.map(|(word, _)| word.clone()).collect()
}
