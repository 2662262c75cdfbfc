//! The warning that a label can be told from where a scan was made.

use gyralens::cohort::{Case, Label, Side, Split};
use gyralens::jobs::{Reporter, train};
use gyralens::volume::Grid;
use nalgebra::Point3;

use super::study::{rewrite, study, write_cohort};

/// The warnings for the study's sixteen training and validation scans, the first eight as controls.
fn warnings(change: impl Fn(usize, &mut Case, &std::path::Path)) -> Vec<String> {
    let (mut cases, folder) = (study().cases[..16].to_vec(), tempfile::tempdir().unwrap());
    for (index, case) in cases.iter_mut().enumerate() {
        case.label = if index < 8 { Label::Healthy } else { Label::Patient };
        case.split = if index % 4 == 0 { Split::Validation } else { Split::Train };
        (case.side, case.mask) = (None, None);
        change(index, case, folder.path());
    }
    let review = train::review(&write_cohort(folder.path(), &cases), 0, &Reporter::default());
    let texts = review.unwrap().findings.into_iter().map(|finding| finding.text);
    texts.filter(|text| text.contains("alone predicts")).collect()
}

fn place(is_first: bool) -> Option<String> {
    Some(if is_first { "North" } else { "South" }.into())
}

#[test]
fn site_scanner_and_voxel_size_are_each_checked() {
    let [site] = &warnings(|index, case, _| case.site = place(index < 8))[..] else { panic!() };
    assert!(
        site.starts_with("The site") && site.contains("North: 0 of 8, South: 8 of 8"),
        "{site}"
    );

    let scanner = warnings(|index, case, _| {
        (case.site, case.scanner) = (place(index % 2 == 0), place(index < 7));
    });
    assert!(matches!(&scanner[..], [text] if text.starts_with("The scanner")), "{scanner:?}");

    let size = warnings(|index, case, folder| {
        if index < 8 {
            rewrite(&mut case.image, folder, |scan| {
                scan.grid = Grid::axis_aligned(scan.grid.shape, [2.0, 2.5, 2.0], Point3::origin());
            });
        }
    });
    assert!(matches!(&size[..], [text] if text.contains("2 × 2 × 2.5 mm: 0 of 8")), "{size:?}");
}

#[test]
fn chance_and_clear_hemispheres_give_no_warning() {
    let none = |change: fn(usize, &mut Case)| {
        assert_eq!(warnings(|index, case, _| change(index, case)), [""; 0]);
    };
    // Six of eight against two of eight happens one time in eight.
    none(|index, case| case.site = place(!(6..14).contains(&index)));
    none(|index, case| case.site = Some(index.to_string()));
    none(|index, case| {
        case.site = place(index < 8);
        case.side = (index >= 8 && index % 2 == 0).then_some(Side::Left);
    });
    // Four subjects prove nothing, however often they are scanned.
    none(|index, case| {
        (case.subject, case.site) = (format!("s{}", index / 4), place(index < 8));
        case.split = if index % 8 < 4 { Split::Validation } else { Split::Train };
    });
}
