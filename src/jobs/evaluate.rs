//! Scoring a lesion model on one split of a cohort.

use std::path::PathBuf;
use std::sync::Mutex;

use serde::Serialize;

use super::explain::{explain_file, start};
use super::{Reporter, batch};
use crate::cohort::{Case, Cohort, Label, Split};
use crate::kernels::DeviceChoice;
use crate::moe::{Confusion, Model, Ranking, dice};
use crate::{Error, Result, volume};

#[derive(Clone, Debug)]
pub struct Request {
    pub cohort: PathBuf,
    pub model: PathBuf,
    pub split: Split,
    pub device: DeviceChoice,
}

/// A figure is absent where the split has no scan that it applies to.
#[derive(Clone, Debug, Serialize)]
pub struct Evaluation {
    pub split: Split,
    pub patients: usize,
    pub healthy: usize,
    /// The scans that the Dice is a mean over.
    pub masks: usize,
    pub accuracy: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tpr: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tnr: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dice: Option<f64>,
    /// Of α, pooled over the brain voxels of the scans with masks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub auroc: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub auprc: Option<f64>,
}

pub fn evaluate(request: &Request, reporter: &Reporter) -> Result<Evaluation> {
    let model = Model::open(&request.model)?;
    // The training's own seed, so that its test subjects are the test subjects here.
    let cohort = Cohort::open(&request.cohort, model.provenance.seed)?;
    cohort.findings.iter().for_each(|finding| reporter.report(finding.clone()));
    let cases: Vec<&Case> = cohort.in_split(request.split).collect();
    if cases.is_empty() {
        let cause = format!("The cohort has no scan in the {} split.", request.split);
        return Err(Error::new(cause, "Choose another with --split.").in_file(&request.cohort));
    }

    let (compute, explainer) = start(&model, request.device, model.search.solver, reporter)?;
    let ranking = Mutex::new(Ranking::default());
    reporter.stage("Evaluating", cases.len());
    let outcomes = batch::each(&cases, &compute, reporter, |case| {
        let (scan, explanation) = explain_file(&explainer, &case.image, false, reporter)?;
        let Some(path) = &case.mask else { return Ok((explanation.logit, None)) };
        let mask = volume::read_mask(path, &scan.grid, &case.image)?;
        mask.findings.into_iter().for_each(|finding| reporter.report(finding.in_file(path)));
        let voxels = explanation
            .alpha
            .voxels
            .iter()
            .zip(&mask.volume.voxels)
            .zip(crate::prepare::is_tissue(&scan));
        let in_brain = voxels
            .filter(|&(_, tissue)| tissue)
            .map(|((&alpha, &lesion), _)| (alpha, lesion > 0.5));
        ranking.lock().expect("nothing panics under the lock").add(in_brain);
        Ok((
            explanation.logit,
            dice(&explanation.outline(model.threshold).voxels, &mask.volume.voxels),
        ))
    })?;
    reporter.fail_on(
        outcomes.iter().filter_map(|outcome: &Result<_>| outcome.clone().err()).collect(),
    )?;

    let (mut confusion, mut dices) = (Confusion::default(), Vec::new());
    for (case, (logit, dice)) in cases.iter().zip(outcomes.into_iter().flatten()) {
        confusion.add(case.label == Label::Patient, logit);
        dices.extend(dice);
    }
    let ranking = ranking.into_inner().expect("nothing panics under the lock");
    Ok(Evaluation {
        split: request.split,
        patients: confusion.patients,
        healthy: confusion.healthy,
        masks: dices.len(),
        accuracy: confusion.accuracy().unwrap_or_default(),
        tpr: confusion.true_positive_rate(),
        tnr: confusion.true_negative_rate(),
        dice: (!dices.is_empty()).then(|| dices.iter().sum::<f64>() / dices.len() as f64),
        auroc: ranking.auroc(),
        auprc: ranking.auprc(),
    })
}
