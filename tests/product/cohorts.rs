//! Cohorts from tables and folders, their splits and their faults.

use std::collections::{BTreeMap, BTreeSet};

use gyralens::cohort::{Cohort, Counts, Label, Side, Split};
use proptest::prelude::*;

use crate::support::{assert_mentions, put, seeded, shared, told};

const HEADER: &str = "subject,image,label,side,split\n";

fn open(text: &str, seed: u64) -> gyralens::Result<Cohort> {
    Cohort::open(&put(tempfile::tempdir().unwrap().path(), "cohort.csv", text), seed)
}

/// Two scans of each subject; every third subject is healthy.
fn rows(subjects: usize, split: impl Fn(usize) -> &'static str) -> Vec<String> {
    let row = |scan: usize| {
        let (subject, kind) =
            (scan / 2, ["healthy,", "patient,left", "patient,both"][scan / 2 % 3]);
        format!("s{subject},{scan}.nii,{kind},{}\n", split(subject))
    };
    (0..2 * subjects).map(row).collect()
}

fn splits(cohort: &Cohort) -> BTreeMap<String, BTreeSet<Split>> {
    let mut splits: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for case in &cohort.cases {
        splits.entry(case.subject.clone()).or_default().insert(case.split);
    }
    splits
}

#[test]
fn other_words_and_letter_cases_mean_the_same() {
    let text = "My study\n\nCentre;Lesion side;Participant_ID;Diagnosis;Set;File;Segmentation;Image 2\n\
                A;L;0506;Glioma;Training;scans\\a.nii;;a2.nii\n\
                A;n/a;506; HC ;VAL;b.nii;;b2.nii\n\
                B;Right.;c;1.0;test;c.nii;c_seg.nii;c2.nii\n";
    let cohort = open(text, 0).unwrap();
    let found: Vec<_> =
        cohort.cases.iter().map(|c| (&*c.subject, c.label, c.side, c.split)).collect();
    let expected = [
        ("0506", Label::Patient, Some(Side::Left), Split::Train),
        ("506", Label::Healthy, None, Split::Validation),
        ("c", Label::Patient, Some(Side::Right), Split::Test),
    ];
    assert_eq!((found, cohort.split_seed), (expected.into(), None));
    let (folder, last) = (cohort.path.parent().unwrap(), &cohort.cases[2]);
    assert_eq!(cohort.cases[0].image, folder.join("scans/a.nii"));
    assert_eq!((&last.mask, last.site.as_deref()), (&Some(folder.join("c_seg.nii")), Some("B")));
    assert_eq!(last.further_images, [folder.join("c2.nii")]);
}

#[test]
fn each_fault_of_a_table_is_named() {
    let cases: [(&str, &[&str]); 9] = [
        ("a,a.nii,helthy,,", &["a (line 2)", "unknown label \"helthy\""]),
        ("a,a.nii,-1,,", &["unknown label \"-1\""]),
        ("a,a.nii,patient,left?,", &["unknown side \"left?\""]),
        ("a,a.nii,patient,,2", &["unknown split \"2\""]),
        ("a,a.nii,healthy,left,", &["healthy, but has the lesion side left"]),
        ("a,,healthy,,train", &["Line 2 has no image"]),
        (
            "a,a.nii,patient,,train\n\nA,b.nii,patient,,test",
            &["A is in two splits", "test (line 4)"],
        ),
        ("a,a.nii,patient,,train\nb,./a.nii,patient,,test", &["a.nii is in two splits"]),
        ("a,a.nii,patient,,\na,a.nii,healthy,,", &["a.nii is listed twice", "different labels"]),
    ];
    for (rows, parts) in cases {
        assert_mentions(
            open(&format!("{HEADER}{rows}"), 0).unwrap_err(),
            &[parts, &["cohort.csv"]].concat(),
        );
    }
    let tables = [
        ("subject,image\na,a.nii", "No column is named label"),
        ("subject,image,label,Label\na,a.nii,0,1", "Two columns are named label"),
        ("subject,image,label,image_3\na,a.nii,0,b.nii", "image_3 is out of sequence"),
        ("subject,image,label,image_2\na,a.nii,0,b.nii\nc,c.nii,0,", "Line 3 has no image_2"),
        ("subject,image,label,image_2\na,a.nii,0,b.nii\nc,c.nii,0,b.nii", "b.nii is listed twice"),
    ];
    for (text, cause) in tables {
        assert_mentions(open(text, 0).unwrap_err(), &[cause]);
    }
}

#[test]
fn a_repeated_row_counts_once_and_a_changed_label_is_queried() {
    let rows = "a,a.nii,healthy,,\na,a.nii,healthy,,\na,b.nii,patient,left,";
    let cohort = open(&format!("{HEADER}{rows}"), 0).unwrap();
    assert_eq!(cohort.cases.len(), 2);
    assert_mentions(
        told(&cohort.findings),
        &["used once: a (line 3)", "label or side: a (line 2 and line 4)"],
    );
}

#[test]
fn what_stops_training_is_listed() {
    let folder = tempfile::tempdir().unwrap();
    let problems = |rows: &str| {
        let table = put(folder.path(), "cohort.csv", format!("{HEADER}{rows}"));
        told(&Cohort::open(&table, 0).unwrap().training_problems())
    };
    for (name, content) in [("a.nii", "one"), ("b.nii", "two"), ("copy.nii", "one")] {
        put(folder.path(), name, content);
    }
    let with = |first: &str, second: &str| {
        problems(&format!("a,a.nii,{first},train\nb,{second},validation"))
    };
    assert_eq!(with("patient,left", "b.nii,patient,right"), "");
    assert_mentions(
        with("patient,left", "gone.nii,patient,right"),
        &["gone.nii: The image of b does not"],
    );
    assert_mentions(with("patient,both", "b.nii,patient,"), &["The cohort has no healthy tissue"]);
    assert_mentions(
        with("patient,left", "b.nii,healthy,"),
        &["The validation split has no patient"],
    );
    assert_mentions(with("patient,left", "copy.nii,patient,left"), &["copy.nii", "is a copy of"]);
}

#[test]
fn seeded_splits_are_stratified() {
    let text = HEADER.to_owned() + &rows(60, |_| "").concat();
    let cohort = open(&text, 7).unwrap();
    let each = |scans| Counts { healthy: scans, one_sided: scans, other_patients: scans, masks: 0 };
    assert_eq!(Split::ALL.map(|split| cohort.counts(split)), [each(28), each(6), each(6)]);
    assert_eq!(cohort.split_seed, Some(7));
    assert_ne!(splits(&cohort), splits(&open(&text, 8).unwrap()));
}

#[test]
fn validation_is_carved_from_train_and_never_from_test() {
    let rows = rows(39, |subject| if subject < 9 { "test" } else { "train" });
    let cohort = open(&(HEADER.to_owned() + &rows.concat()), 0).unwrap();
    assert_eq!(Split::ALL.map(|split| cohort.in_split(split).count()), [48, 12, 18]);
    assert!(cohort.cases[..18].iter().all(|case| case.split == Split::Test));
}

#[test]
fn class_folders_give_labels_splits_subjects_and_masks() {
    let folder = tempfile::tempdir().unwrap();
    let names = "Train/Controls/01.nii.gz Train/Controls/.hidden.nii Train/Controls/notes.txt \
                 Train/tumour/01.hdr Train/tumour/01.img val/tumour/p2/t2.nii val/tumour/p2/seg.nii \
                 test/tumour/sub-3_ses-1.nii test/tumour/sub-3_ses-1_mask.nii test/tumour/sub-3_ses-2.nii";
    names.split(' ').for_each(|name| drop(put(folder.path(), name, "")));
    let cohort = Cohort::open(folder.path(), 0).unwrap();
    let describe = |case: &gyralens::cohort::Case| {
        let mask = case.mask.as_deref().map(gyralens::volume::stem).unwrap_or_default();
        format!("{} {} {} {mask}", case.split, case.label, case.subject)
    };
    let expected = [
        "train healthy healthy-01 ",
        "train patient patient-01 ",
        "test patient sub-3 sub-3_ses-1_mask",
        "test patient sub-3 ",
        "validation patient p2 seg",
    ];
    assert_eq!(cohort.cases.iter().map(describe).collect::<Vec<_>>(), expected);

    let fault = |name: &str| {
        put(folder.path(), name, "");
        Cohort::open(folder.path(), 0).unwrap_err()
    };
    assert_mentions(fault("Train/tumour/sub-3_ses-3.nii"), &["sub-3 is in two splits"]);
    assert_mentions(fault("Train/other/x.nii"), &["The folder other", "healthy and patient"]);
}

#[test]
fn the_glioma_cohort_has_its_published_counts() {
    let Some(folder) = shared("data/brats-2mm") else { return };
    let cohort = Cohort::open(&folder, 0).unwrap();
    let counts = Split::ALL
        .map(|split| cohort.counts(split))
        .map(|c| (c.one_sided, c.other_patients, c.masks));
    assert_eq!(counts, [(70, 54, 0), (14, 16, 30), (27, 13, 40)]);
    assert_eq!(cohort.training_problems(), []);
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn subjects_never_straddle_splits_and_row_order_does_not_matter(
        shuffled in (6..40usize).prop_flat_map(|count| Just(rows(count, |_| "")).prop_shuffle()),
        seed: u64,
    ) {
        let split = |rows: &[String]| splits(&open(&(HEADER.to_owned() + &rows.concat()), seed).unwrap());
        let found = split(&shuffled);
        prop_assert!(found.values().all(|splits| splits.len() == 1));
        prop_assert_eq!(found, split(&rows(shuffled.len() / 2, |_| "")));
    }
}
