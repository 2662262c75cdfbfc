//! Left is left, and millimetres are millimetres, however a file is laid out.

use eframe::egui::Key;
use egui_kittest::kittest::Queryable;
use gyralens::volume::{Grid, Volume};
use nalgebra::{Affine3, Matrix4, Point3, Rotation3, Translation3, Vector3};

use super::screen::{View, watched_window};
use super::support::{click, head, head_grid, press, save, shows, wait_for};

/// The same voxel centres, stored in each order and direction of the axes.
fn all_layouts(grid: &Grid) -> Vec<Grid> {
    let orders = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];
    let layout = |order: [usize; 3], flips: usize| {
        let mut old_from_new = Matrix4::zeros();
        old_from_new[(3, 3)] = 1.0;
        for (new, old) in order.into_iter().enumerate() {
            let flipped = flips >> new & 1 == 1;
            old_from_new[(old, new)] = if flipped { -1.0 } else { 1.0 };
            old_from_new[(old, 3)] = if flipped { grid.shape[old] as f64 - 1.0 } else { 0.0 };
        }
        let world_from_voxel = grid.world_from_voxel * Affine3::from_matrix_unchecked(old_from_new);
        Grid { shape: order.map(|old| grid.shape[old]), world_from_voxel, oriented: true }
    };
    orders.into_iter().flat_map(|order| (0..8).map(move |flips| layout(order, flips))).collect()
}

fn assert_lesion_beside(view: &View, near: &str, far: &str, case: &str) {
    let lesion = view.white().center();
    let [near_by, far_by] = [near, far].map(|letter| view.letter(letter).unwrap().distance(lesion));
    assert!(near_by < 0.8 * far_by, "{case}: {near_by} from {near}, {far_by} from {far}");
}

#[test]
fn a_left_lesion_lies_beside_the_l_in_all_48_layouts_and_both_conventions() {
    let folder = tempfile::tempdir().unwrap();
    let layouts = all_layouts(&head_grid());
    let files: Vec<_> = layouts
        .iter()
        .map(|grid| save(folder.path(), &format!("{}.nii", grid.axes()), head(grid)))
        .collect();
    assert_eq!(folder.path().read_dir().unwrap().count(), 48);
    let (mut window, textures) = watched_window(&files);
    let mut first_images = None;

    for grid in &layouts {
        let case = grid.axes();

        wait_for(&mut window, "Axial view");
        assert!(window.query_by_label(&case).is_some());
        // Three slices up, then a click on the lesion, puts it into every view.
        window.hover_at(textures.view(&window, "Axial").rect.center());
        (0..3).for_each(|_| window.key_press(Key::ArrowUp));
        window.run_steps(2);
        let lesion = textures.view(&window, "Axial").white().center();
        window.drag_at(lesion);
        window.drop_at(lesion);

        let mut images = Vec::new();
        for (convention, l_on_the_right) in [("Radiological", true), ("Neurological", false)] {
            click(&mut window, convention);
            assert!(shows(&window, "x −6.0   y 5.0   z 7.5 mm"), "{case}");
            let [axial, coronal, sagittal] =
                ["Axial", "Coronal", "Sagittal"].map(|name| textures.view(&window, name));
            for view in [&axial, &coronal] {
                assert_lesion_beside(view, "L", "R", &case);
                assert_eq!(view.letter("L").unwrap().x > view.rect.center().x, l_on_the_right);
            }
            for (view, near, far) in [
                (&axial, "A", "P"),
                (&sagittal, "A", "P"),
                (&coronal, "S", "I"),
                (&sagittal, "S", "I"),
            ] {
                assert_lesion_beside(view, near, far, &case);
            }
            images.extend([axial.image, coronal.image, sagittal.image]);
        }
        assert!(
            *first_images.get_or_insert_with(|| images.clone()) == images,
            "{case} looks different"
        );
        press(&mut window, Key::PageDown);
    }
}

#[test]
fn a_sphere_on_thick_slices_looks_round_whether_straight_or_oblique() {
    for degrees in [0.0_f64, 15.0] {
        let straight =
            Grid::axis_aligned([90, 90, 19], [1.0, 1.0, 5.0], Point3::new(-44.5, -44.5, -45.0));
        let turn = Translation3::new(3.0, -20.0, 9.0)
            * Rotation3::from_axis_angle(&Vector3::x_axis(), degrees.to_radians());
        let grid = Grid { world_from_voxel: turn * straight.world_from_voxel, ..straight.clone() };
        let voxels = (0..grid.voxel_count())
            .map(|index| f32::from(straight.position(index).coords.norm() < 32.5));
        let folder = tempfile::tempdir().unwrap();
        let file = save(folder.path(), "sphere.nii", Volume { voxels: voxels.collect(), grid });

        let (mut window, textures) = watched_window(&[file]);
        wait_for(&mut window, "Axial view");
        for name in ["Axial", "Coronal", "Sagittal"] {
            let aspect =
                textures.view(&window, name).region(|colour| colour.r() > 127).aspect_ratio();
            assert!((aspect - 1.0).abs() < 0.05, "{name} at {degrees}°: {aspect}");
        }
    }
}

#[test]
fn a_scan_without_orientation_gets_no_letters() {
    let folder = tempfile::tempdir().unwrap();
    let file = save(folder.path(), "unknown.nii", head(&head_grid()));
    let mut bytes = std::fs::read(&file).unwrap();
    let transform_codes = 252..256;
    bytes[transform_codes].fill(0);
    std::fs::write(&file, bytes).unwrap();
    let (mut window, textures) = watched_window(&[file]);
    wait_for(&mut window, "Axial view");
    let axial = textures.view(&window, "Axial");
    assert!(axial.letter("L").is_none() && axial.letter("?").is_some());
    assert!(shows(&window, "eft and right are unknown"));
}
