//! Intervals and lesion counts, against known answers.

use gyralens::jobs::evaluate::{Estimate, Overlap};
use gyralens::volume::{Grid, Volume};
use nalgebra::Point3;
use proptest::prelude::*;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::support::seeded;

#[track_caller]
fn assert_interval(estimate: Estimate, expected: [f64; 2], tolerance: f64) {
    let found = estimate.interval.unwrap();
    assert!((0..2).all(|end| (found[end] - expected[end]).abs() < tolerance), "{estimate}");
}

#[test]
fn shares_have_scipys_wilson_intervals() {
    let share = |hits, count| Estimate::share((0..count).map(|who| (who, who < hits))).unwrap();
    assert_interval(share(8, 10), [0.490_162, 0.943_318], 1e-5);
    assert_interval(share(40, 40), [0.912_378, 1.0], 1e-5);
    assert_interval(share(0, 1), [0.0, 0.793_451], 1e-5);
    assert_eq!(Estimate::share([]), None);
}

#[test]
fn scanning_the_same_subjects_again_adds_no_certainty() {
    let once = (0..20).map(|who| (who, who as f64 / 20.0));
    let repeated = once.clone().flat_map(|value| [value; 10]);
    let interval = Estimate::mean(once).unwrap().interval.unwrap();
    assert_interval(Estimate::mean(repeated).unwrap(), interval, 1e-9);

    let share = Estimate::share((0..20).flat_map(|who| [(who, who < 10); 10])).unwrap();
    assert_interval(share, [0.3, 0.7], 0.051);
    assert_eq!(Estimate::mean([(0, 0.2), (0, 0.4)]).unwrap().interval, None);
}

#[test]
fn a_means_interval_holds_the_truth_95_times_in_100() {
    let mut random = StdRng::seed_from_u64(1);
    let holds = |_: &usize| {
        let sample = (0..40).map(|who| (who, random.random::<f64>().sqrt()));
        let [low, high] = Estimate::mean(sample).unwrap().interval.unwrap();
        (low..high).contains(&(2.0 / 3.0))
    };
    let held = (0..400).filter(holds).count();
    assert!((364..=392).contains(&held), "{held}");
}

#[test]
fn the_jackknife_of_a_mean_has_students_interval() {
    let values = [0.49, 0.51, 0.5, 0.52, 0.48];
    let left_out = values.map(|value| (2.5 - value) / 4.0);
    // 2.776 standard errors of 0.00707, where the logit is all but straight.
    assert_interval(Estimate::jackknife(0.5, &left_out, 5), [0.480_37, 0.519_63], 5e-5);
}

fn mask(marked: impl IntoIterator<Item = [usize; 3]>) -> Volume {
    let grid = Grid::axis_aligned([7, 6, 5], [2.0, 2.0, 2.5], Point3::origin());
    let mut voxels = vec![0.0; grid.voxel_count()];
    marked.into_iter().for_each(|[x, y, z]| voxels[x + 7 * (y + 6 * z)] = 1.0);
    Volume { grid, voxels }
}

#[test]
fn lesions_join_across_corners_but_not_around_the_edge() {
    // The second and third lesion are neighbours in memory, at opposite ends of the first axis.
    let reference = mask([[2, 1, 0], [3, 2, 1], [6, 3, 3], [0, 4, 3]]);
    let outline = mask([[3, 2, 1], [3, 3, 1], [0, 4, 3], [5, 3, 3], [0, 0, 4]]);
    let overlap = Overlap::of(&outline, &reference);
    let lesions = overlap.lesions.iter().map(|lesion| ((lesion.ml * 100.0).round(), lesion.found));
    assert_eq!(lesions.collect::<Vec<_>>(), [(2.0, true), (1.0, false), (1.0, true)]);
    assert_eq!((overlap.false_regions, overlap.dice), (2, Some(4.0 / 9.0)));
    assert_eq!(Overlap::of(&outline, &mask([])).dice, None);
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn missed_lesions_are_the_false_regions_of_the_reverse_comparison(
        one in prop::collection::vec([0..7_usize, 0..6, 0..5], 1..25),
        other in prop::collection::vec([0..7_usize, 0..6, 0..5], 1..25),
    ) {
        let (one, other) = (mask(one), mask(other));
        let (forth, back) = (Overlap::of(&one, &other), Overlap::of(&other, &one));
        prop_assert_eq!(forth.lesions.len() - forth.lesions_found(), back.false_regions);
        prop_assert_eq!(forth.dice, back.dice);
        let marked = f64::from(other.voxels.iter().sum::<f32>()) * 0.01;
        prop_assert!((forth.lesions.iter().map(|lesion| lesion.ml).sum::<f64>() - marked).abs() < 1e-9);
    }
}
