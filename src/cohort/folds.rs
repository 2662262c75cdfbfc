//! Dividing subjects into folds for cross-validation.

use std::collections::BTreeMap;

use super::splits::{CARVED_SHARES, draw, stratified};
use super::{Case, Cohort, Split, person};
use crate::{Error, Finding, Result};

pub const MOST_FOLDS: usize = 100;

impl Cohort {
    /// A cohort for each fold. Its test split is the fold, and its validation split is carved from
    /// the others. A test split that was given is left out altogether, unless `with_test`.
    pub fn folds(&self, count: usize, seed: u64, with_test: bool) -> Result<Vec<Self>> {
        let whole = self.to_be_folded(with_test);
        let has_mask = |case: &Case| case.mask.is_some();
        let subjects = stratified(whole.cases.iter(), seed, has_mask);
        if !(2..=MOST_FOLDS.min(subjects.len())).contains(&count) {
            let cause = format!("{} subjects cannot form {count} folds.", subjects.len());
            let remedy = format!("Ask for 2 to {MOST_FOLDS} folds, and no more than subjects.");
            return Err(Error::new(cause, remedy).in_file(&self.path));
        }
        let fold_of: BTreeMap<String, usize> =
            subjects.into_iter().map(|(subject, _)| subject).zip((0..count).cycle()).collect();
        let fold = |fold: usize| {
            let is_trained_on = |case: &&Case| fold_of[&person(case)] != fold;
            let others = stratified(whole.cases.iter().filter(is_trained_on), seed, has_mask);
            let carved: BTreeMap<String, Split> = draw(others, CARVED_SHARES).into_iter().collect();
            let mut cohort = whole.clone();
            for case in &mut cohort.cases {
                case.split = carved.get(&person(case)).copied().unwrap_or(Split::Test);
            }
            match cohort.training_problems().into_iter().next() {
                None => Ok(cohort),
                // A missing file is no fault of the folds.
                Some(problem) if problem.file.as_ref().is_some_and(|f| !f.exists()) => Err(problem),
                Some(problem) => Err(Error {
                    cause: format!(
                        "Fold {} of {count} cannot be trained. {}",
                        fold + 1,
                        problem.cause
                    ),
                    ..problem
                }),
            }
        };
        (0..count).map(fold).collect()
    }

    fn to_be_folded(&self, with_test: bool) -> Self {
        let mut cohort = self.clone();
        if cohort.split_seed.take().is_some() {
            // The last finding describes the seed's split, which the folds replace.
            cohort.findings.pop();
        }
        let kept_back = self.in_split(Split::Test).count();
        if self.splits_given && !with_test && kept_back > 0 {
            cohort.cases.retain(|case| case.split != Split::Test);
            cohort.findings.push(Finding::note(format!(
                "The cohort's test split ({kept_back} of {} scans) stays out of the folds.",
                self.cases.len()
            )));
        }
        cohort
    }
}
