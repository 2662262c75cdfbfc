//! The synthetic example.

use std::fs;

use gyralens::cohort::{Cohort, Label, Side, Split};
use gyralens::jobs::Reporter;
use gyralens::jobs::demo::{self, Demo, Size};
use gyralens::table::regions::{Choices, Sheet};
use gyralens::{table, volume};

use crate::support::{assert_mentions, fail, put, succeed};

fn small(folder: &tempfile::TempDir, subjects: usize) -> Demo {
    demo::write_sized(folder.path(), Size { voxel_mm: 4.0, subjects }, &Reporter::default())
        .unwrap()
}

#[test]
fn lesions_are_bright_and_lie_on_their_stated_side() {
    let folder = tempfile::tempdir().unwrap();
    let cohort = Cohort::open(&small(&folder, 40).cohort, 0).unwrap();
    assert_eq!((cohort.training_problems(), cohort.findings.len()), (vec![], 0));
    for case in &cohort.cases {
        let scan = volume::read(&case.image).unwrap();
        assert!(case.subject.starts_with("synthetic-") && scan.description.contains("synthetic"));
        assert_eq!(case.mask.is_some(), case.label == Label::Patient && case.split != Split::Train);
        let (grid, voxels) = (&scan.volume.grid, &scan.volume.voxels);
        let brain: Vec<f32> = voxels.iter().copied().filter(|&value| value != 0.0).collect();
        assert!((1300.0..2000.0).contains(&(brain.len() as f64 * grid.voxel_ml())));
        let usual = brain.iter().sum::<f32>() / brain.len() as f32;
        let bright = brain.iter().filter(|&&value| value > 1.5 * usual).count();
        assert_eq!(bright > 10, case.label == Label::Patient, "{}: {bright}", case.subject);

        let Some(mask) = &case.mask else { continue };
        let mask = volume::read_mask(mask, grid, &case.image).unwrap().volume.voxels;
        let lesion: Vec<usize> = (0..mask.len()).filter(|&index| mask[index] == 1.0).collect();
        let on = |sign: f64| lesion.iter().any(|&index| sign * grid.position(index).x > 0.0);
        let sides = (case.side != Some(Side::Right), case.side != Some(Side::Left));
        assert_eq!((on(-1.0), on(1.0)), sides, "{}", case.subject);
        assert!(lesion.iter().map(|&i| voxels[i]).sum::<f32>() > 1.3 * usual * lesion.len() as f32);
    }
}

#[test]
fn the_listed_edges_differ_between_the_groups() {
    let folder = tempfile::tempdir().unwrap();
    let demo = small(&folder, 6);
    let sheet = Sheet::open(&[demo.region_table]).unwrap();
    let table = sheet.extract(&sheet.propose(&Choices::default()).unwrap()).unwrap();
    assert_eq!((table.regions.len(), table.covariates.len(), table.findings.len()), (68, 2, 0));
    let groups = &table.groups.as_ref().unwrap().of_subject;
    let centred = |name: &String, group: usize| {
        let column = table.values.column(table.regions.iter().position(|r| r == name).unwrap());
        let rows: Vec<usize> = (0..groups.len()).filter(|&row| groups[row] == group).collect();
        let values = column.select_rows(&rows);
        values.add_scalar(-values.mean())
    };
    let edges = table::read(&demo.changed_edges).unwrap();
    assert_eq!(edges.rows.len(), 6);
    for edge in &edges.rows {
        let [control, patient] = [0, 1].map(|group| {
            let [from, to] = [0, 1].map(|end| centred(&edge.cells[end], group));
            (from.dot(&to) / from.norm_squared(), edges.number(edge, 2 + group).unwrap().unwrap())
        });
        // Other parents blur the plain slope, so it shows the planted change only roughly.
        let share = (patient.0 - control.0) / (patient.1 - control.1);
        assert!((0.5..1.6).contains(&share), "{edge:?}: {share}");
    }
}

#[test]
fn the_demo_repeats_and_spares_other_files() {
    let [first, second, used] = [(); 3].map(|()| tempfile::tempdir().unwrap());
    let example = small(&first, 6).example_scan;
    for threads in ["1", "3"] {
        let size: [&dyn AsRef<std::ffi::OsStr>; 2] = [&"--subjects=6", &"--voxel-mm=4"];
        succeed(&[&"demo", &"--out", &second.path(), size[0], size[1], &"--threads", &threads]);
        let twin = second.path().join(example.strip_prefix(first.path()).unwrap());
        assert!(fs::read(twin).unwrap() == fs::read(&example).unwrap());
    }
    let own = put(used.path(), "cohort.csv", "my study");
    assert_mentions(fail(&[&"demo", &"--out", &used.path()]), &["cohort.csv", "overwrite"]);
    assert_eq!(fs::read_to_string(own).unwrap(), "my study");
}
