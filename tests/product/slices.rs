//! Reslicing, colours and outlines, against answers worked out by other means.

use gyralens::figures::slices::{
    ColourMap, Convention, Lattice, Loop, Plane, Scale, outline, reslice, short_number,
};
use gyralens::volume::{Grid, Volume};
use nalgebra::{Point3, Rotation3, Vector3};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// By the even-odd rule.
fn encloses(loops: &[Loop], [x, y]: [f32; 2]) -> bool {
    let edges = loops.iter().flat_map(|points| points.iter().zip(points.iter().cycle().skip(1)));
    let crossed = edges.filter(|([x0, y0], [x1, y1])| {
        (*y0 > y) != (*y1 > y) && x < x0 + (y - y0) / (y1 - y0) * (x1 - x0)
    });
    crossed.count() % 2 == 1
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn an_outline_encloses_exactly_the_pixels_above_its_level(
        values in prop::collection::vec(prop_oneof![8 => -1.0_f32..1.0, 1 => Just(0.25), 1 => Just(f32::NAN)], 63),
    ) {
        let loops = outline(&values, [9, 7], 0.25);
        for (index, value) in values.iter().enumerate() {
            prop_assert_eq!(encloses(&loops, [(index % 9) as f32, (index / 9) as f32]), *value > 0.25);
        }
    }

    #[test]
    fn a_ramp_is_resliced_to_its_value_in_the_world(
        turn in prop_oneof![Just([0.0; 3]), prop::array::uniform3(-1.5..1.5)],
        voxel_mm in prop::array::uniform3(0.8..3.0),
    ) {
        let straight = Grid::axis_aligned([9, 11, 13], voxel_mm, Point3::new(-7.0, 3.0, 20.0));
        let grid = Grid { world_from_voxel: Rotation3::new(Vector3::from(turn)) * straight.world_from_voxel, ..straight };
        let ramp = |point: Point3<f64>| (point.x + 3.0 * point.y - 2.0 * point.z) as f32;
        let voxels = (0..grid.voxel_count()).map(|index| ramp(grid.position(index))).collect();
        let volume = Volume { grid: grid.clone(), voxels };

        for plane in Plane::ALL {
            let cut = Lattice::covering(&grid).cut(plane, Convention::Radiological, grid.position(grid.voxel_count() / 2));
            let mut checked = 0;
            for (index, value) in reslice(&volume, &cut).into_iter().enumerate() {
                let point = cut.world([(index % cut.size[0]) as f64, (index / cut.size[0]) as f64]);
                let voxel = grid.voxel_from_world() * point;
                let within = |margin: f64| (0..3).all(|axis| (-margin..=grid.shape[axis] as f64 - 1.0 + margin).contains(&voxel[axis]));
                if within(1e-6) {
                    prop_assert!((value - ramp(point)).abs() < 0.03);
                    checked += 1;
                }
                prop_assert!(within(0.51) || value.is_nan());
            }
            prop_assert!(checked > 30);
        }
    }
}

#[test]
fn a_signed_map_is_clear_at_zero_and_where_it_is_not_finite() {
    let grey = [90, 90, 90, 255];
    let mut pixels = [grey; 5];
    let values = [0.0, f32::NAN, f32::INFINITY, -50.0, 2.0];
    Scale::centred(ColourMap::BlueOrange, 2.0).blend(&values, 1.0, &mut pixels);
    assert_eq!(pixels[..3], [grey; 3]);
    let [.., cold, warm] = pixels;
    assert!(cold[2] > cold[0] + 100 && warm[0] > warm[2] + 100);
}

#[test]
fn numbers_keep_three_digits() {
    let texts = [0.0, -0.012345, 1.0, 45.67, 1234.4, 0.00002].map(short_number);
    assert_eq!(texts, ["0", "−0.0123", "1.00", "45.7", "1234", "2.0e−5"]);
}
