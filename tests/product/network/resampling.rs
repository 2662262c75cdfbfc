//! Splits, scores, and that nothing leaks from test subjects into training.

use std::collections::HashSet;

use gyralens::jobs::network::{Method, Score, Settings};
use gyralens::sgbn::Preparation;
use gyralens::sgbn::resampling::Strata;
use gyralens::sgbn::scores::p_not_zero;
use nalgebra::DMatrix;
use proptest::prelude::*;

use super::{Truth, age, compare, only};
use crate::support::seeded;

proptest! {
    #![proptest_config(seeded(50))]

    #[test]
    fn splits_are_stratified_and_never_part_a_family(seed: u64, sizes in prop::collection::vec(1..4usize, 12..40)) {
        let families: Vec<usize> = sizes.iter().enumerate().flat_map(|(family, &size)| vec![family; size]).collect();
        let groups: Vec<usize> = families.iter().map(|family| usize::from(family % 3 == 0)).collect();
        let strata = Strata::new(&groups, &families);
        let of = |rows: &[usize], group| rows.iter().filter(|&&row| groups[row] == group).map(|&row| families[row]).collect::<HashSet<_>>();
        let split = strata.split(seed, 0);
        for group in 0..2 {
            let (train, test) = (of(&split.train, group), of(&split.test, group));
            prop_assert!(train.is_disjoint(&test) && train.len().abs_diff(2 * test.len()) <= 2);
        }
        let mut tested: Vec<usize> = strata.folds(5, seed).into_iter().flat_map(|fold| fold.test).collect();
        tested.sort_unstable();
        prop_assert_eq!(tested, (0..families.len()).collect::<Vec<_>>());
        let resample = strata.bootstrap(seed, 0);
        let draws = |row: usize| resample.iter().filter(|&&drawn| drawn == row).count();
        prop_assert!((1..families.len()).all(|row| families[row] != families[row - 1] || draws(row) == draws(row - 1)));
    }
}

#[test]
fn scores_match_a_count_by_hand() {
    let odds = [-2.0, -1.0, 0.5, -3.0, 0.5, 2.0];
    let likelihoods = DMatrix::from_fn(6, 2, |row, group| odds[row] * group as f64);
    let score = Score::of(&likelihoods, &[0, 0, 0, 0, 1, 1]);
    assert!((score.accuracy - 5.0 / 6.0).abs() < 1e-12);
    assert_eq!((score.balanced_accuracy, score.auc), (0.875, 7.5 / 8.0));
}

#[test]
fn paired_tests_match_scipy() {
    let differences = [0.02, -0.01, 0.05, 0.03, 0.04, 0.01];
    assert!((p_not_zero(&differences, 0.0).unwrap() - 0.045_659_123_8).abs() < 1e-8);
    assert!((p_not_zero(&differences, 0.5).unwrap() - 0.243_146_224_3).abs() < 1e-8);
    assert_eq!((p_not_zero(&[0.0; 4], 0.5), p_not_zero(&[0.1], 0.5)), (Some(1.0), None));
}

#[test]
fn preparation_ignores_the_test_rows() {
    let mut table = Truth::new(21, &[30, 30], 8, 8).table();
    table.covariates.push(age((0..60).map(|row| f64::from(50 + row % 17)).collect()));
    table.values[(2, 2)] = f64::NAN;
    let train: Vec<usize> = (0..60).step_by(2).collect();
    let before = Preparation::learn(&table, &train, Some(4));
    (1..60).step_by(2).for_each(|row| table.values.row_mut(row).fill(row as f64));
    assert_eq!(Preparation::learn(&table, &train, Some(4)), before);
    assert_eq!(before.regions.len(), 4);
}

#[test]
fn random_labels_classify_at_chance_despite_region_selection_and_repeated_scans() {
    let mut options = only(&Method::ALL);
    options.settings = Settings { top_regions: Some(8), ..Settings::default() };
    let mut totals = [0.0; 5];
    for seed in 0..6 {
        let mut table = Truth::new(seed, &[80, 80], 100, 0).table();
        table.families = (0..160).map(|row| row / 2).collect();
        table.values =
            table.values.select_rows(&(0..160).map(|row| row / 2 * 2).collect::<Vec<_>>());
        for (total, scores) in totals.iter_mut().zip(compare(&table, &options).methods) {
            *total += scores.mean.balanced_accuracy / 6.0;
        }
    }
    assert!(totals.iter().all(|total| (total - 0.5).abs() < 0.06), "{totals:?}");
}
