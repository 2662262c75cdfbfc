use std::f64::consts::PI;

use gyralens::volume::Interpolation;
use nalgebra::{Rotation3, Vector3};
use proptest::prelude::*;

use super::*;
use crate::support::{assert_mentions, seeded, told};

fn shifted(grid: &Grid, x: f64) -> Grid {
    moved(grid, Matrix4::new_translation(&Vector3::new(x, 0.0, 0.0)))
}

#[test]
fn the_sform_wins_over_a_qform_that_disagrees() {
    assert_eq!(Raw::of(&base()).with_qform().read().findings, []);
    let source = Volume { grid: shifted(&base().grid, 10.0), ..base() };
    let scan = Raw::of(&source).with_qform().read();
    assert_eq!(scan.volume, source);
    assert_mentions(told(&scan.findings), &["warning", "10.0 mm", "sform is used"]);

    let (export, raw) = exported(&scan.volume);
    assert_eq!((export.volume, export.findings), (source.clone(), vec![]));
    assert_eq!(raw.shorts(CODES, &[1, 0]).read().volume, source, "by the qform alone");
}

#[test]
fn mirrored_transforms_are_called_that() {
    let scan = Raw::of(&base()).with_qform().floats(SROW, &[-2.0, 0.0, 0.0, 11.0]).read();
    assert_mentions(told(&scan.findings), &["check left and right"]);
}

#[test]
fn without_orientation_the_sides_are_unknown_even_in_exports() {
    let scan = Raw::of(&base()).shorts(CODES, &[0, 0]).floats(PIXDIM, &[1.0, 1.0, 2.0, 3.0]).read();
    assert_eq!(scan.volume.grid.voxel_mm(), [1.0, 2.0, 3.0]);
    assert!(!scan.volume.grid.oriented);
    assert_mentions(told(&scan.findings), &["Left and right are unknown"]);
    assert_eq!(exported(&scan.volume).0.volume, scan.volume);
}

#[test]
fn shear_is_kept() {
    for (shear, qform_code) in [(0.001, 1), (0.6, 0)] {
        let scan = Raw::of(&base()).floats(SROW + 4, &[shear]).read();
        assert_eq!(scan.volume.grid.world_from_voxel[(0, 1)], f64::from(shear));
        let (export, raw) = exported(&scan.volume);
        assert_eq!((export.volume, export.findings), (scan.volume, vec![]));
        assert_eq!(raw.bytes[CODES], qform_code);
    }
}

#[test]
fn faulty_transforms_fall_back_and_say_so() {
    for fault in [[0.0; 4], [f32::NAN; 4], [0.0, 2.0, 0.0, 0.0]] {
        let scan = Raw::of(&base()).with_qform().floats(SROW, &fault).read();
        assert_eq!(scan.volume, base());
        assert_mentions(told(&scan.findings), &["sform is not a valid"]);
    }
    let by_qform = Raw::of(&base()).with_qform().shorts(CODES, &[1, 0]);
    let scan = by_qform.clone().floats(PIXDIM, &[0.0, -2.0]).read();
    assert_eq!(scan.volume, base());
    assert_mentions(told(&scan.findings), &["not all positive"]);
    assert_eq!(by_qform.floats(QUATERNION, &[0.0, 0.0, 1.01]).read().volume.grid.axes(), "LPS");
}

#[test]
fn the_blob_stays_on_the_left_in_all_48_orientations() {
    let base = base();
    let mut codes = std::collections::HashSet::new();
    for grid in all_orientations(&base.grid) {
        let index = |at| base.grid.voxel_from_world() * at;
        let stored =
            painted(&grid, |at| base.sample(index(at), Interpolation::Nearest).unwrap().into());
        let scan = Raw::of(&stored).read().volume;
        assert_eq!(brightest(&scan), BLOB);
        for how in [Interpolation::Nearest, Interpolation::Linear, Interpolation::Mean] {
            assert_eq!(scan.resample(&scan.grid.to_ras(), how), base, "{}", grid.axes());
        }
        let by_qform = exported(&scan).1.shorts(CODES, &[1, 0]).read().volume;
        assert!((brightest(&by_qform) - BLOB).norm() < 0.01, "{}", grid.axes());
        codes.insert(grid.axes());
    }
    assert_eq!(codes.len(), 48);
}

#[test]
fn a_sphere_on_oblique_thick_slices_is_round_and_has_its_volume() {
    let straight =
        Grid::axis_aligned([60, 60, 14], [1.0, 1.0, 5.0], Point3::new(-29.5, -29.5, -32.5));
    let oblique = moved(&straight, Rotation3::new(Vector3::x() * 15f64.to_radians()).into());
    let scan = Raw::of(&painted(&oblique, |at| f64::from(at.coords.norm() < 20.0))).read().volume;
    let ml = f64::from(scan.voxels.iter().sum::<f32>()) * scan.grid.voxel_ml();
    assert!((ml / (4.0 / 3.0 * PI * 8.0) - 1.0).abs() < 0.015, "{ml}");

    let view = Grid::axis_aligned([51; 3], [1.0; 3], Point3::from([-25.0; 3]));
    for (index, value) in scan.resample(&view, Interpolation::Linear).voxels.into_iter().enumerate()
    {
        let radius = view.position(index).coords.norm();
        assert!((radius - 20.0).abs() < 3.0 || (value > 0.5) == (radius < 20.0), "at {radius}");
    }
}

#[test]
fn metres_and_microns_become_millimetres() {
    for (unit, per_mm) in [(1, 0.001), (2, 1.0), (3, 1000.0)] {
        let stored = Volume { grid: moved(&base().grid, Matrix4::new_scaling(per_mm)), ..base() };
        let in_unit = |mm: [f32; 3]| mm.map(|mm| mm * per_mm as f32);
        // 8 says that time is in seconds.
        let raw = Raw::of(&stored).put(UNITS, [[unit + 8]]).floats(PIXDIM + 4, &in_unit([2.0; 3]));
        let raw = raw.floats(QUATERNION + 12, &in_unit([-11.0, -13.0, -15.0]));
        for codes in [[0, 1], [1, 0]] {
            assert!(raw.clone().shorts(CODES, &codes).read().volume.grid.matches(&base().grid));
        }
    }
}

#[test]
fn a_mask_is_accepted_resampled_or_refused_by_its_grid() {
    let folder = tempfile::tempdir().unwrap();
    let scan = base().grid;
    let inside = |at: Point3<f64>| f64::from((at - BLOB).abs().max() < 3.0);
    let read = |raw: Raw| {
        volume::read_mask(&raw.save(folder.path(), "mask.nii"), &scan, "flair.nii".as_ref())
    };
    let labelled = |grid: &Grid| Raw::of(&painted(grid, |at| 4.0 * inside(at)));
    let expected = painted(&scan, inside);

    let near = read(labelled(&shifted(&scan, 0.0003))).unwrap();
    assert_eq!((near.volume, near.findings), (expected.clone(), vec![]));

    let fine = Grid::axis_aligned([24, 28, 32], [1.0; 3], Point3::new(-11.5, -13.5, -15.5));
    let fine = read(labelled(&fine)).unwrap();
    assert_eq!(fine.volume, expected);
    assert_mentions(told(&fine.findings), &["note", "nearest neighbour"]);

    let far = Raw::of(&Volume { grid: shifted(&scan, 1000.0), ..expected.clone() });
    assert_mentions(read(far).unwrap_err(), &["mask.nii", "does not overlap flair.nii"]);

    let unoriented = read(labelled(&scan).shorts(CODES, &[0, 0])).unwrap();
    assert_eq!(unoriented.volume, expected, "a guessed orientation would mirror it");
    assert_mentions(told(&unoriented.findings), &["voxel by voxel"]);
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn both_exported_transforms_place_any_grid(
        turn in [-3.0..3.0, -3.0..3.0, -3.0..3.0f64],
        voxel_mm in [0.3..6.0, 0.3..6.0, 0.3..6.0f64],
        orientation in 0..48usize,
    ) {
        let grid = Grid::axis_aligned([3, 4, 5], voxel_mm, Point3::new(90.0, -126.0, 7.0));
        let grid = all_orientations(&grid).nth(orientation).unwrap();
        let grid = moved(&grid, Rotation3::new(Vector3::from(turn)).into());
        let (export, raw) = exported(&painted(&grid, |at| at.x));
        prop_assert!(export.volume.grid.matches(&grid));
        prop_assert!(raw.shorts(CODES, &[1, 0]).read().volume.grid.matches(&grid));
    }
}
