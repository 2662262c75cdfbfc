//! Another program's masks.

use std::fs;
use std::path::{Path, PathBuf};

use gyralens::Result;
use gyralens::cohort::{Case, Split};
use gyralens::jobs::Reporter;
use gyralens::jobs::evaluate::{self, Evaluation, Request};

use super::study::{study, write_cohort};

/// The three test patients under these subjects and images, beside files that are each a copy of
/// the mask of the patient given.
fn compare(names: [(&str, &str); 3], files: &[(&str, usize)]) -> (Result<Evaluation>, String) {
    let (study, folder) = (study(), tempfile::tempdir().unwrap());
    let copy = |from: &Path, name: &str| -> PathBuf {
        let to = folder.path().join(format!("{name}.nii.gz"));
        fs::create_dir_all(to.parent().unwrap()).and_then(|()| fs::copy(from, &to)).unwrap();
        to
    };
    let patients: Vec<_> = study.masked(Split::Test).collect();
    let renamed = |((case, _), (subject, image)): (&(&Case, _), (&str, &str))| Case {
        subject: subject.into(),
        image: copy(&case.image, image),
        ..(*case).clone()
    };
    let cohort =
        write_cohort(folder.path(), &Vec::from_iter(patients.iter().zip(names).map(renamed)));
    for (name, patient) in files {
        copy(patients[*patient].1, &format!("theirs/{name}"));
    }
    let compare = vec![folder.path().join("theirs")];
    let (request, reporter) =
        (Request { compare, ..study.request(&cohort, Split::Test) }, Reporter::default());
    let outcome = evaluate::evaluate(&request, &reporter);
    (outcome, reporter.take_findings().iter().map(ToString::to_string).collect())
}

/// Only a patient's own mask gives a Dice of 1.
#[track_caller]
fn assert_all_matched(names: [(&str, &str); 3], files: &[(&str, usize)]) {
    let (evaluation, findings) = compare(names, files);
    let dice = evaluation.unwrap().others[0].outlines.dice.unwrap();
    assert_eq!((dice.value, dice.count), (1.0, 3), "{findings}");
}

#[test]
fn masks_are_matched_by_whole_subjects_and_stems() {
    let subjects = [("sub-1", "a/flair"), ("sub-10", "b/flair"), ("sub-1_0", "c/flair")];
    assert_all_matched(subjects, &[("SUB_1_seg", 0), ("sub-10/flair_out", 1), ("pred_sub-1_0", 2)]);
    let stems = [("1", "scan_2"), ("2", "scan_3"), ("3", "scan_1")];
    assert_all_matched(
        stems,
        &[("scan_2", 0), ("scan_3_lesion", 1), ("scan_3_alpha", 0), ("scan_1", 2)],
    );
    let visits = [("p1", "p1_ses-1_flair"), ("p1", "p1_ses-2_flair"), ("p2", "p2_ses-1_flair")];
    assert_all_matched(visits, &[("p1_ses-1_seg", 0), ("p1_ses-2_seg", 1), ("p2_seg", 2)]);
}

#[test]
fn what_is_unmatched_or_doubtful_is_named_and_left_out() {
    let names = [("1", "a"), ("2", "b"), ("3", "c")];
    let files = [("sub-7_run-1", 0), ("case_2", 1), ("3_seg", 2), ("3_mask", 2)];
    let (evaluation, findings) = compare(names, &files);
    let evaluation = evaluation.unwrap();
    let other = &evaluation.others[0];
    assert_eq!(other.unmatched_files, ["sub-7_run-1.nii.gz"]);
    assert_eq!(other.unmatched_subjects, ["1", "3"]);
    assert!(findings.contains("sub-7_run-1.nii.gz") && findings.contains(": 1, 3."), "{findings}");
    let ours = evaluation.cases.iter().find(|case| case.subject == "2").unwrap().dice().unwrap();
    let lead = other.outlines.model_lead.unwrap();
    assert_eq!((lead.value, lead.count), (ours - 1.0, 1));

    let error = compare(names, &files[..1]).0.unwrap_err();
    assert!(error.cause.contains("No scan") && error.file.unwrap().ends_with("theirs"));
}
