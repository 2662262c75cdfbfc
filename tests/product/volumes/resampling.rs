use gyralens::volume::Interpolation::{Linear, Mean, Nearest};
use nalgebra::{Rotation3, Vector3};
use proptest::prelude::*;

use super::*;
use crate::support::seeded;

#[test]
fn the_mean_onto_twice_the_spacing_is_the_mean_of_each_block() {
    let base = base();
    let coarse = Grid::axis_aligned([6, 7, 8], [4.0; 3], Point3::new(-10.0, -12.0, -14.0));
    let mut expected = vec![0.0; coarse.voxel_count()];
    for (index, value) in base.voxels.iter().enumerate() {
        let [i, j, k] = [index % 12, index / 12 % 14, index / (12 * 14)].map(|index| index / 2);
        expected[i + 6 * (j + 7 * k)] += value / 8.0;
    }
    assert_eq!(base.resample(&coarse, Mean).voxels, expected);
}

#[test]
fn whole_voxel_shifts_copy_exactly_and_do_not_spread_nan() {
    let mut source = base();
    source.voxels[5] = f32::NAN;
    let onto = Grid::axis_aligned(SHAPE, [2.0; 3], Point3::new(-7.00001, -13.0, -15.0));
    let row = &source.resample(&onto, Linear).voxels[..12];
    assert_eq!((&row[..3], &row[4..10]), (&source.voxels[2..5], &source.voxels[6..12]));
    assert!(row[3].is_nan() && row[10..] == [0.0; 2]);
    assert_eq!(source.sample(Point3::new(4.0, 0.0, 0.0), Linear), Some(source.voxels[4]));
    assert_eq!(source.sample(Point3::new(-0.6, 0.0, 0.0), Linear), None);
}

#[test]
fn ties_between_nearest_voxels_do_not_depend_on_the_axis_order() {
    let base = base();
    let between = Grid::axis_aligned([6, 7, 8], [4.0; 3], Point3::new(-10.0, -12.0, -14.0));
    for grid in all_orientations(&base.grid) {
        let turned = base.resample(&grid, Nearest);
        assert_eq!(turned.resample(&between, Nearest), base.resample(&between, Nearest));
    }
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn a_ramp_is_reproduced_on_any_grid_inside_it(
        turn in prop_oneof![Just([0.0; 3]), [-3.0..3.0, -3.0..3.0, -3.0..3.0f64]],
        voxel_mm in [0.4..3.0, 0.4..3.0, 0.4..3.0f64],
        orientation in 0..48usize,
    ) {
        let ramp = |at: Point3<f64>| 3.0 * at.x - at.y + 0.5 * at.z;
        let source = Grid::axis_aligned([30, 32, 34], [1.0; 3], Point3::new(-14.5, -15.5, -16.5));
        let source = painted(&all_orientations(&source).nth(orientation).unwrap(), ramp);
        let onto = Grid::axis_aligned([3, 4, 2], voxel_mm, Point3::new(-2.3, -3.1, 0.2));
        let onto = moved(&onto, Rotation3::new(Vector3::from(turn)).into());
        let expected = painted(&onto, ramp).voxels;
        for (how, tolerance) in [(Linear, 0.01), (Mean, 0.01), (Nearest, 2.26)] {
            for (found, expected) in source.resample(&onto, how).voxels.iter().zip(&expected) {
                prop_assert!((found - expected).abs() < tolerance, "{how:?}: {found} {expected}");
            }
        }
    }
}
