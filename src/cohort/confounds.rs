//! Whether the label can be told from where and how a scan was made.

use std::collections::{BTreeMap, BTreeSet};

use rand::SeedableRng;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::{Case, Cohort, Label, Split, person};
use crate::Finding;
use crate::table::{category, listed};
use crate::volume::Reader;

/// A balanced accuracy below this is too weak a shortcut to warn of.
const LEAST_ACCURACY: f64 = 0.7;
/// Chance explains an imbalance that more than this share of shuffles reach.
const MOST_CHANCE: f64 = 0.02;
const SHUFFLES: usize = 2000;
/// With this share of one-sided patients, a site has healthy tissue of its own to learn from.
const ENOUGH_ONE_SIDED: f64 = 0.25;

/// The subjects of one site, one scanner or one voxel size.
#[derive(Default)]
struct Level {
    name: String,
    /// Controls and patients.
    subjects: [usize; 2],
    one_sided: usize,
}

impl Cohort {
    /// Warns of each of site, scanner and voxel size that alone predicts the label of the scans
    /// that a model would learn from. It reads their headers.
    pub fn confounds(&self) -> Vec<Finding> {
        let cases: Vec<&Case> = self.cases.iter().filter(|c| c.split != Split::Test).collect();
        let of = |level: fn(&Case) -> Option<String>| -> Vec<_> {
            cases.par_iter().map(|case| level(case)).collect()
        };
        let (sites, scanners) = (of(|case| case.site.clone()), of(|case| case.scanner.clone()));
        // Without a site column, the scanner column stands in for it.
        let sites = if sites == scanners { Vec::new() } else { sites };
        let factors = [("site", sites), ("scanner", scanners), ("voxel size", of(voxel_size))];
        factors.iter().filter_map(|(name, values)| warning(name, &levels(&cases, values))).collect()
    }
}

/// Sorted, so that the order of the axes does not matter.
fn voxel_size(case: &Case) -> Option<String> {
    let mut sides = Reader::open(&case.image).ok()?.grid().voxel_mm();
    sides.sort_by(f64::total_cmp);
    let sides = sides.map(|side| ((side * 100.0).round() / 100.0).to_string());
    Some(format!("{} mm", sides.join(" × ")))
}

/// A subject counts once in each level, however many scans they have.
fn levels(cases: &[&Case], values: &[Option<String>]) -> Vec<Level> {
    let (mut levels, mut seen) = (BTreeMap::<String, Level>::new(), BTreeSet::new());
    for (case, name) in cases.iter().zip(values).filter_map(|(c, name)| Some((c, name.as_ref()?))) {
        if seen.insert((person(case), case.label, category(name))) {
            let new = || Level { name: name.clone(), ..Level::default() };
            let level = levels.entry(category(name)).or_insert_with(new);
            level.subjects[usize::from(case.label == Label::Patient)] += 1;
            level.one_sided += usize::from(case.is_one_sided());
        }
    }
    levels.into_values().collect()
}

fn warning(factor: &str, levels: &[Level]) -> Option<Finding> {
    let counts: Vec<[usize; 2]> = levels.iter().map(|level| level.subjects).collect();
    let all = [0, 1].map(|label| counts.iter().map(|count| count[label]).sum::<usize>());
    let accuracy = (!all.contains(&0)).then(|| balanced_accuracy(&counts, all))?;
    let suspect = || levels.iter().filter(|l| l.subjects[1] * all[0] > l.subjects[0] * all[1]);
    let patients: usize = suspect().map(|level| level.subjects[1]).sum();
    let one_sided: usize = suspect().map(|level| level.one_sided).sum();
    let is_shortcut = accuracy >= LEAST_ACCURACY
        && (one_sided as f64) < ENOUGH_ONE_SIDED * patients as f64
        && chance_of(accuracy, &counts, all) <= MOST_CHANCE;
    let described = levels.iter().map(|Level { name, subjects: [controls, patients], .. }| {
        format!("{name}: {patients} of {}", controls + patients)
    });
    is_shortcut.then(|| {
        Finding::warning(format!(
            "The {factor} alone predicts the label, with a balanced accuracy of {accuracy:.2} \
             (patients at {}). The model may learn the {factor} in place of the disease, and still \
             score well. Add controls that were scanned as the patients were, or give each \
             patient's lesion side.",
            listed(described)
        ))
    })
}

/// Of the best rule that sees only the level.
fn balanced_accuracy(counts: &[[usize; 2]], all: [usize; 2]) -> f64 {
    let right = |count: &[usize; 2]| (count[0] * all[1]).max(count[1] * all[0]);
    counts.iter().map(right).sum::<usize>() as f64 / (2 * all[0] * all[1]) as f64
}

/// The share of random labellings that are predicted at least as well.
fn chance_of(accuracy: f64, counts: &[[usize; 2]], all: [usize; 2]) -> f64 {
    let mut labels = [vec![0_usize; all[0]], vec![1; all[1]]].concat();
    let mut random = StdRng::seed_from_u64(0);
    let reaches = |_: &usize| {
        labels.shuffle(&mut random);
        let mut labels = labels.iter();
        let dealt = |count: &[usize; 2]| {
            let patients: usize = labels.by_ref().take(count[0] + count[1]).sum();
            [count[0] + count[1] - patients, patients]
        };
        balanced_accuracy(&counts.iter().map(dealt).collect::<Vec<_>>(), all) >= accuracy
    };
    (0..SHUFFLES).filter(reaches).count() as f64 / SHUFFLES as f64
}
