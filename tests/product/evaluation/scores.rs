//! One model's figures, against those worked out from the files that `explain` writes.

use std::fs;
use std::path::Path;

use gyralens::cohort::{Case, Label, Split};
use gyralens::jobs::evaluate::{Direction, Evaluation};
use gyralens::{table, volume};
use serde_json::Value;

use super::study::{read, rewrite, study};
use crate::support::{fail, json, succeed};

#[track_caller]
fn assert_near(found: &Value, expected: f64, tolerance: f64) {
    assert!((found.as_f64().unwrap() - expected).abs() < tolerance, "{found} for {expected}");
}

/// The exact AUROC and average precision.
fn areas(mut scores: Vec<(f32, bool)>) -> [f64; 2] {
    scores.sort_by(|a, b| b.0.total_cmp(&a.0));
    let [mut misses, mut hits, mut roc, mut precision] = [0.0; 4];
    for tied in scores.chunk_by(|a, b| a.0 == b.0) {
        let new_hits = tied.iter().filter(|(_, hit)| *hit).count() as f64;
        let new_misses = tied.len() as f64 - new_hits;
        roc += new_misses * (hits + new_hits / 2.0);
        (misses, hits) = (misses + new_misses, hits + new_hits);
        precision += new_hits * hits / (hits + misses);
    }
    [roc / (misses * hits), precision / hits]
}

#[test]
fn the_figures_are_those_of_the_explained_files() {
    let (study, out) = (study(), tempfile::tempdir().unwrap());
    let (cohort, model, out) = (&study.cohort, &study.model, out.path());
    let scores = json(&[&"evaluate", cohort, &"--model", model, &"--split", &"All", &"--json"]);
    let mut command: Vec<&dyn AsRef<_>> =
        vec![&"explain", &"--model", model, &"--out", &out, &"--json"];
    command.extend(study.cases.iter().map(|case| &case.image as &dyn AsRef<_>));
    let rows = json(&command);

    let (mut dices, mut voxels, mut verdicts, mut brier) = (vec![], vec![], vec![], 0.0);
    for (case, row) in study.cases.iter().zip(rows.as_array().unwrap()) {
        let patient = case.label == Label::Patient;
        verdicts.push((row["logit"].as_f64().unwrap() as f32, patient));
        let probability = 1.0 / (1.0 + (-row["logit"].as_f64().unwrap()).exp());
        brier += (probability - f64::from(patient)).powi(2) / 20.0;
        let Some(mask) = &case.mask else { continue };
        let map = |name| read(&out.join(format!("{}_{name}.nii.gz", volume::stem(&case.image))));
        let [truth, outline, alpha, scan] =
            [read(mask), map("lesion"), map("alpha"), read(&case.image)].map(|map| map.voxels);
        let both: f32 = truth.iter().zip(&outline).map(|(a, b)| a * b).sum();
        dices.push(f64::from(2.0 * both / truth.iter().chain(&outline).sum::<f32>()));
        let brain = (0..scan.len()).filter(|&at| scan[at] > 0.0);
        voxels.extend(brain.map(|at| (alpha[at], truth[at] > 0.0)));
    }
    let dice = dices.iter().sum::<f64>() / dices.len() as f64;
    assert!(dice > 0.1, "the model outlines too little to test anything: {dices:?}");
    assert_near(&scores["dice"], dice, 1e-6);
    assert_eq!(scores["model"]["dice"]["count"], dices.len());
    let [auroc, auprc] = areas(voxels);
    assert_near(&scores["auroc"], auroc, 1e-3);
    assert_near(&scores["auprc"], auprc, 2e-3);
    assert_near(&scores["brier"], brier, 1e-6);
    let count = |positive, patient| {
        verdicts
            .iter()
            .filter(|verdict| (verdict.0 > 0.0, verdict.1) == (positive, patient))
            .count()
    };
    let [hit, missed, alarm, clear] =
        [count(true, true), count(false, true), count(true, false), count(false, false)];
    let expected = serde_json::json!({
        "true_positives": hit, "false_negatives": missed, "false_positives": alarm, "true_negatives": clear,
    });
    assert_eq!(scores["verdicts"]["confusion"], expected);
    assert_near(&scores["accuracy"], (hit + clear) as f64 / 20.0, 1e-9);
    assert_near(&scores["tpr"], hit as f64 / (hit + missed) as f64, 1e-9);
    assert_near(&scores["tnr"], clear as f64 / (alarm + clear) as f64, 1e-9);
    assert_near(&scores["verdicts"]["auroc"]["value"], areas(verdicts)[0], 1e-9);
    assert_curve_spans(&scores["model"]["curve"], auroc);
    assert_bins_add_up(&scores["verdicts"]["calibration"], hit + missed);
}

fn assert_curve_spans(curve: &Value, auroc: f64) {
    let rates =
        |point: &Value| ["false_positive_rate", "recall"].map(|key| point[key].as_f64().unwrap());
    let points: Vec<_> = curve.as_array().unwrap().iter().map(rates).collect();
    let area: f64 =
        points.windows(2).map(|p| (p[1][0] - p[0][0]) * (p[0][1] + p[1][1]) / 2.0).sum();
    assert!(
        (area - auroc).abs() < 2e-3 && points.last() == Some(&[1.0, 1.0]),
        "{area} for {auroc}"
    );
}

fn assert_bins_add_up(bins: &Value, patients: usize) {
    let (mut scans, mut found) = (0.0, 0.0);
    for bin in bins.as_array().unwrap() {
        let number = |path| bin.pointer(path).unwrap().as_f64().unwrap();
        assert!((number("/from")..=number("/to")).contains(&number("/mean_probability")));
        scans += number("/share_of_patients/count");
        found += number("/share_of_patients/count") * number("/share_of_patients/value");
    }
    assert_eq!((scans, found.round()), (20.0, patients as f64));
}

/// Moves a mask onto the scan's darkest tissue, where no bright level finds it.
fn misplace_mask(case: &mut Case, folder: &Path) {
    let scan = read(&case.image).voxels;
    let mut tissue: Vec<f32> = scan.iter().copied().filter(|&value| value > 0.0).collect();
    tissue.sort_by(f32::total_cmp);
    let darkest =
        scan.iter().map(|&value| f32::from(value > 0.0 && value < tissue[tissue.len() / 3]));
    if let Some(mask) = &mut case.mask {
        rewrite(mask, folder, |mask| mask.voxels = darkest.collect());
    }
}

fn baseline_ml(evaluation: &Evaluation, subject: &str) -> f64 {
    let case = evaluation.cases.iter().find(|case| case.subject == subject);
    case.unwrap().baseline.as_ref().unwrap().ml
}

#[test]
fn no_level_is_chosen_on_what_it_scores() {
    let study = study();
    let settings = |evaluation: Evaluation| {
        let thresholds: Vec<f32> = evaluation.channels.iter().map(|c| c.threshold).collect();
        (evaluation.baseline.unwrap().setting.unwrap(), thresholds)
    };
    let misplaced = |split| {
        settings(study.evaluate_changed(Split::Test, |case, folder| {
            if case.split == split {
                misplace_mask(case, folder);
            }
        }))
    };
    let usual = misplaced(Split::Train);
    assert_eq!(usual.0.direction, Direction::Bright);
    assert!(!usual.1.is_empty());
    assert_eq!(misplaced(Split::Test), usual);
    assert_ne!(misplaced(Split::Validation).0, usual.0);

    // Where the validation split itself is scored, a subject's mask moves only the others' level.
    let subjects: Vec<&str> = study.masked(Split::Validation).map(|(c, _)| &*c.subject).collect();
    let before = study.evaluate_changed(Split::Validation, |_, _| ());
    let after = study.evaluate_changed(Split::Validation, |case, folder| {
        if case.split == Split::Validation && case.subject != subjects[0] {
            case.mask.take_if(|_| case.subject != subjects[1]);
            misplace_mask(case, folder);
        }
    });
    assert_ne!(baseline_ml(&before, subjects[0]), baseline_ml(&after, subjects[0]));
    let alone = study.evaluate_changed(Split::Validation, |case, _| {
        case.mask.take_if(|_| !subjects[..2].contains(&&*case.subject));
    });
    assert_eq!(baseline_ml(&alone, subjects[1]), baseline_ml(&after, subjects[1]));
}

#[test]
fn the_baseline_finds_dark_lesions_at_any_scale() {
    let evaluation = study().evaluate_changed(Split::Test, |case, folder| {
        let Some(mask) = case.mask.as_deref().map(read) else { return };
        rewrite(&mut case.image, folder, |scan| {
            for (at, (value, lesion)) in scan.voxels.iter_mut().zip(mask.voxels).enumerate() {
                *value = f32::from(*value > 0.0) * (1e5 - 8e4 * lesion + (at % 7) as f32);
            }
        });
    });
    let baseline = evaluation.baseline.unwrap();
    assert_eq!(baseline.setting.unwrap().direction, Direction::Dark);
    assert!(baseline.outlines.dice.unwrap().value > 0.6, "{baseline:?}");
}

#[test]
fn figures_without_scans_to_rest_on_are_absent() {
    let evaluation = study().evaluate_changed(Split::Test, |case, _| {
        (case.mask, case.label) = (None, Label::Patient);
    });
    let scores = serde_json::to_value(&evaluation).unwrap();
    assert!(scores["tpr"].is_number() && scores["baseline"].is_null());
    assert!(["tnr", "dice", "auroc", "auprc"].iter().all(|key| scores.get(key).is_none()));
}

#[test]
fn the_bundled_model_scores_all_of_an_unsplit_cohort_and_counts_strange_scans() {
    let (study, folder) = (study(), tempfile::tempdir().unwrap());
    let row = |case: &Case| format!("{},{},{}\n", case.subject, case.image.display(), case.label);
    let rows: String = study.cases[..5].iter().map(row).collect();
    let cohort = folder.path().join("unsplit.csv");
    fs::write(&cohort, format!("subject,image,label\n{rows}")).unwrap();
    let scores = json(&[&"evaluate", &cohort, &"--json"]);
    assert_eq!(scores["split"], "all");
    assert_eq!(scores["verdicts"]["accuracy"]["count"], 5);
    // The study's brains are a third as wide as real ones.
    assert!(scores["cases"].as_array().unwrap().iter().all(|case| case["notice"].is_string()));
}

#[test]
fn the_table_has_the_worst_case_first_and_spares_the_inputs() {
    let (study, folder) = (study(), tempfile::tempdir().unwrap());
    let (cohort, model, out) = (&study.cohort, &study.model, folder.path().join("cases.csv"));
    let text = succeed(&[&"evaluate", cohort, &"--model", model, &"--out", &out]);
    assert!(text.starts_with("The test split: 3 patients, 1 control, 3 masks"), "{text}");
    assert!(text.contains("Plain threshold") && text.contains("Channel 1"), "{text}");

    let table = table::read(&out).unwrap();
    let column = |name| table.header.iter().position(|header| header == name).unwrap();
    let rank = |row: &table::Row| {
        let dice = table.number(row, column("dice")).unwrap();
        assert_eq!(dice.is_some(), !row.cells[column("channel_1_dice")].is_empty());
        (row.cells[column("outcome")].starts_with("true"), dice.unwrap_or(1.0))
    };
    assert!(table.rows.len() == 4 && table.rows.iter().map(rank).is_sorted());

    let before = fs::read(cohort).unwrap();
    assert!(
        fail(&[&"evaluate", cohort, &"--model", model, &"--out", cohort]).contains("overwrite")
    );
    assert_eq!(fs::read(cohort).unwrap(), before);
}
