//! How good the verdicts and their probabilities are.

use std::collections::HashSet;

use serde::Serialize;

use super::estimate::{Estimate, wilson};
use super::pool::CurvePoint;
use super::scoring::CaseScore;

const CALIBRATION_BINS: usize = 10;

#[derive(Clone, Debug, Serialize)]
pub struct Verdicts {
    pub accuracy: Option<Estimate>,
    pub tpr: Option<Estimate>,
    pub tnr: Option<Estimate>,
    pub brier: Option<Estimate>,
    /// Of the scans' logits.
    pub auroc: Option<Estimate>,
    pub confusion: ConfusionMatrix,
    /// The bins that hold a scan.
    pub calibration: Vec<CalibrationBin>,
    /// A point for each logit, from the highest down. It needs both patients and controls.
    pub curve: Vec<CurvePoint>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct ConfusionMatrix {
    pub true_positives: usize,
    pub false_negatives: usize,
    pub false_positives: usize,
    pub true_negatives: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct CalibrationBin {
    pub from: f64,
    pub to: f64,
    pub mean_probability: f64,
    pub share_of_patients: Estimate,
}

impl Verdicts {
    pub(super) fn of(cases: &[&CaseScore]) -> Self {
        let labelled = |patient| cases.iter().filter(move |case| case.is_patient() == patient);
        let right = |case: &&CaseScore| (case.person, case.is_right());
        let count = |patient, right| labelled(patient).filter(|c| c.is_right() == right).count();
        let subjects = |patient| labelled(patient).map(|c| c.person).collect::<HashSet<_>>().len();
        let fewest = subjects(true).min(subjects(false));
        let curve = if fewest > 0 { curve(cases) } else { Vec::new() };
        // An AUROC varies no more than a share among as many subjects as its smaller class has.
        let auroc = (fewest > 0).then(|| area(&curve)).map(|value| Estimate {
            value,
            interval: Some(wilson(value, fewest)),
            count: cases.len(),
        });
        Self {
            accuracy: Estimate::share(cases.iter().map(right)),
            tpr: Estimate::share(labelled(true).map(right)),
            tnr: Estimate::share(labelled(false).map(right)),
            brier: Estimate::mean(cases.iter().map(|case| (case.person, case.squared_error()))),
            auroc,
            confusion: ConfusionMatrix {
                true_positives: count(true, true),
                false_negatives: count(true, false),
                false_positives: count(false, false),
                true_negatives: count(false, true),
            },
            calibration: (0..CALIBRATION_BINS).filter_map(|bin| calibration(cases, bin)).collect(),
            curve,
        }
    }
}

fn curve(cases: &[&CaseScore]) -> Vec<CurvePoint> {
    let tally = |[controls, patients]: [f64; 2], case: &&CaseScore| {
        [controls + f64::from(!case.is_patient()), patients + f64::from(case.is_patient())]
    };
    let mut cases = cases.to_vec();
    cases.sort_by(|a, b| b.logit.total_cmp(&a.logit));
    let (mut above, all) = ([0.0; 2], cases.iter().fold([0.0; 2], tally));
    let point = |tied: &[&CaseScore]| {
        above = tied.iter().fold(above, tally);
        CurvePoint::new(tied[0].logit, above, all)
    };
    cases.chunk_by(|a, b| a.logit == b.logit).map(point).collect()
}

fn area(curve: &[CurvePoint]) -> f64 {
    let mut last = [0.0; 2];
    let strip = |point: &CurvePoint| {
        let [x, y] = std::mem::replace(&mut last, [point.false_positive_rate, point.recall]);
        (point.false_positive_rate - x) * (point.recall + y) / 2.0
    };
    curve.iter().map(strip).sum::<f64>().min(1.0)
}

fn calibration(cases: &[&CaseScore], bin: usize) -> Option<CalibrationBin> {
    let bins = CALIBRATION_BINS as f64;
    let bin_of = |probability: f32| (f64::from(probability) * bins).min(bins - 1.0) as usize;
    let held = || cases.iter().filter(|case| bin_of(case.probability) == bin);
    let share_of_patients = Estimate::share(held().map(|case| (case.person, case.is_patient())))?;
    let sum: f64 = held().map(|case| f64::from(case.probability)).sum();
    Some(CalibrationBin {
        from: bin as f64 / bins,
        to: (bin + 1) as f64 / bins,
        mean_probability: sum / share_of_patients.count as f64,
        share_of_patients,
    })
}
