//! What a model says about one scan, and why.

use std::path::{Path, PathBuf};

use burn::tensor::Tensor;

use super::counterfactual::{Search, Solver, evidence};
use super::input::{alpha_map, merge_channels, padded, split_channels};
use super::model::Model;
use super::network::Network;
use crate::kernels::Compute;
use crate::prepare::tissue_ml;
use crate::volume::{self, Grid, Interpolation, Stored, Volume};
use crate::{Error, Finding, Result};

/// A scan with this many times more or less tissue than any training scan gets a warning.
const UNUSUAL_SIZE: f64 = 1.35;

#[derive(Clone, Debug)]
pub struct Explanation {
    pub logit: f32,
    pub probability: f32,
    /// The map that the outline is cut from, on the scan's grid.
    pub alpha: Volume,
    /// On the scan's grid. Its voxels add up to the logit.
    pub evidence: Volume,
    /// On the model's working grid, and only on request.
    pub features: Vec<Volume>,
    /// Each channel of α as the solver left it. They come with the features, on their grid.
    pub alpha_channels: Vec<Volume>,
    pub threshold: f32,
    pub device: String,
    pub findings: Vec<Finding>,
}

impl Explanation {
    pub fn is_positive(&self) -> bool {
        self.logit > 0.0
    }

    pub fn verdict(&self) -> &'static str {
        if self.is_positive() {
            "Lesion-like region found"
        } else {
            "No lesion-like region found; other disease not assessed"
        }
    }

    /// Where α is above the threshold; empty under a negative verdict.
    pub fn outline(&self, threshold: f32) -> Volume {
        let voxels = self.inside(threshold).map(f32::from).collect();
        Volume { grid: self.alpha.grid.clone(), voxels }
    }

    pub fn lesion_ml(&self, threshold: f32) -> f64 {
        self.inside(threshold).filter(|&inside| inside).count() as f64 * self.alpha.grid.voxel_ml()
    }

    fn inside(&self, threshold: f32) -> impl Iterator<Item = bool> {
        let threshold = if self.is_positive() { threshold } else { f32::INFINITY };
        self.alpha.voxels.iter().map(move |&alpha| alpha > threshold)
    }

    /// The files that [`Self::save`] writes.
    pub fn files(folder: &Path, stem: &str, with_features: bool) -> Vec<PathBuf> {
        Self::paths(folder, stem).into_iter().take(3 + usize::from(with_features)).collect()
    }

    fn paths(folder: &Path, stem: &str) -> [PathBuf; 4] {
        ["alpha", "lesion", "evidence", "features"]
            .map(|map| folder.join(format!("{stem}_{map}.nii.gz")))
    }

    pub fn save(&self, folder: &Path, stem: &str, threshold: f32) -> Result<()> {
        let [alpha, lesion, evidence, features] = Self::paths(folder, stem);
        volume::write(&alpha, std::slice::from_ref(&self.alpha), Stored::Float)?;
        volume::write(&lesion, &[self.outline(threshold)], Stored::Mask)?;
        volume::write(&evidence, std::slice::from_ref(&self.evidence), Stored::Float)?;
        if self.features.is_empty() {
            return Ok(());
        }
        let on_scan = |channel: &Volume| channel.resample(&self.alpha.grid, Interpolation::Mean);
        volume::write(
            &features,
            &self.features.iter().map(on_scan).collect::<Vec<_>>(),
            Stored::Float,
        )
    }
}

/// A model on a device, ready for any number of scans.
pub struct Explainer<'a> {
    model: &'a Model,
    network: Network<'a>,
    compute: Compute,
    solver: Solver,
}

impl<'a> Explainer<'a> {
    pub fn new(model: &'a Model, compute: Compute, solver: Solver) -> Self {
        let parameters = model.parameters.upload(&model.architecture, &compute.device);
        Self { model, network: Network::new(&model.architecture, &parameters), compute, solver }
    }

    pub fn explain(&self, scan: &Volume, with_features: bool) -> Result<Explanation> {
        let model = self.model;
        let image = padded(&model.preparation.apply(scan)?, &model.architecture);
        let features = self.network.encode(model.channels.tensor(&image, &self.compute.device));
        let (logit, evidence) = evidence(&self.network, &features);
        if !logit.is_finite() {
            return Err(Error::new(
                "The model gives no finite result for this scan.",
                "Train it again with a lower learning rate.",
            ));
        }
        let found = Search { solver: self.solver, ..model.search }.run(
            &self.network,
            &features,
            logit,
            model.margin,
        );

        let mut findings: Vec<Finding> = self.size_warning(&image).into_iter().collect();
        if !found.reached_margin {
            findings.push(Finding::warning(
                "α did not bring the logit below the margin, so the outline may be incomplete.",
            ));
        }
        let evidence = merge_channels(evidence, &image.grid, |channels| channels.iter().sum());
        let channels = |tensor: &Tensor<5>| match with_features {
            true => split_channels(tensor.clone(), &image.grid),
            false => Vec::new(),
        };
        Ok(Explanation {
            features: channels(&features),
            alpha_channels: channels(&found.alpha),
            logit,
            probability: 1.0 / (1.0 + (-logit).exp()),
            alpha: alpha_map(found.alpha, &image.grid, model.channel)
                .resample(&scan.grid, Interpolation::Mean),
            evidence: resample_keeping_sum(&evidence, &scan.grid),
            threshold: model.threshold,
            device: self.compute.name.clone(),
            findings,
        })
    }

    fn size_warning(&self, image: &Volume) -> Option<Finding> {
        let (ml, [least, most]) = (tissue_ml(image), self.model.provenance.tissue_ml);
        (ml > most * UNUSUAL_SIZE || ml < least / UNUSUAL_SIZE).then(|| {
            Finding::warning(format!(
                "The scan holds {ml:.0} mL of tissue, and the model was trained on {least:.0} to {most:.0} mL. \
                 Do not rely on the result: check that the whole brain is there and the skull is removed."
            ))
        })
    }
}

/// Resamples a signed density so that its positive and its negative voxels each keep their sum.
fn resample_keeping_sum(source: &Volume, onto: &Grid) -> Volume {
    let sums = |volume: &Volume| {
        volume.voxels.iter().fold([0.0f64; 2], |[below, above], &value| {
            [below + f64::from(value.min(0.0)), above + f64::from(value.max(0.0))]
        })
    };
    let mut moved = source.resample(onto, Interpolation::Mean);
    let (wanted, found) = (sums(source), sums(&moved));
    let factors = [0, 1]
        .map(|sign| if found[sign] == 0.0 { 0.0 } else { (wanted[sign] / found[sign]) as f32 });
    moved.voxels.iter_mut().for_each(|value| *value *= factors[usize::from(*value > 0.0)]);
    moved
}
