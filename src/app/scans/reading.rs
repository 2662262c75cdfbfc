//! A model's explanation of a scan, made ready to be shown at any threshold without delay.

use std::path::PathBuf;
use std::sync::Arc;

use nalgebra::Point3;

use super::cases::Reference;
use crate::Result;
use crate::figures::slices::{alpha_limit, quantiles};
use crate::jobs::explain::{Explanation, Options, explain_scan};
use crate::kernels::DeviceChoice;
use crate::moe::{Model, Preset};
use crate::volume::{self, Volume};

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Positive,
    Negative,
    /// The scan is unlike those that the model was trained on.
    NotAssessed,
}

pub struct Reading {
    pub explanation: Arc<Explanation>,
    pub alpha: Arc<Volume>,
    pub evidence: Arc<Volume>,
    pub features: Vec<Arc<Volume>>,
    /// The values at which the colours saturate. All channels share one, so that they compare.
    pub alpha_limit: f32,
    pub evidence_limit: f32,
    pub feature_limit: f32,
    /// The middle of the main lesion, if there is one.
    pub focus: Option<Point3<f64>>,
    /// The positive values of α, rising.
    ranked: Vec<f32>,
}

impl Reading {
    pub fn new(model: &Model, scan: &Volume, further: &[PathBuf]) -> Result<Self> {
        // One scan is light work for the small network, and a GPU, once opened, is polled for ever,
        // which would keep an idle window busy.
        let is_small = model.provenance.preset == Preset::Default;
        let device = if is_small { DeviceChoice::Cpu } else { DeviceChoice::Auto };
        let (mut contrasts, mut findings) = (Vec::new(), Vec::new());
        for path in further {
            let contrast = volume::read(path)?;
            findings.extend(contrast.findings.into_iter().map(|finding| finding.in_file(path)));
            contrasts.push(contrast.volume);
        }
        let options = Options { features: true, device, ..Options::default() };
        let mut explanation = explain_scan(model, scan, &contrasts, &options)?;
        explanation.findings.extend(findings);
        explanation.alpha_channels.clear();
        let mut ranked: Vec<_> =
            explanation.alpha.voxels.iter().copied().filter(|&alpha| alpha > 0.0).collect();
        ranked.sort_unstable_by(f32::total_cmp);
        Ok(Self {
            alpha: Arc::new(explanation.alpha.clone()),
            alpha_limit: alpha_limit(&explanation.alpha, explanation.threshold),
            evidence: Arc::new(explanation.evidence.clone()),
            evidence_limit: signed_limit(&explanation.evidence),
            feature_limit: explanation
                .features
                .iter()
                .map(signed_limit)
                .fold(f32::MIN_POSITIVE, f32::max),
            features: explanation.features.drain(..).map(Arc::new).collect(),
            focus: focus(&explanation.outline(explanation.threshold)),
            ranked,
            explanation: Arc::new(explanation),
        })
    }

    pub fn verdict(&self) -> Verdict {
        match self.explanation.notice {
            Some(_) => Verdict::NotAssessed,
            None if self.explanation.is_positive() => Verdict::Positive,
            None => Verdict::Negative,
        }
    }

    pub fn lesion_ml(&self, threshold: f32) -> f64 {
        self.outlined(threshold) as f64 * self.alpha.grid.voxel_ml()
    }

    /// `None` when both the outline and the reference are empty.
    pub fn dice(&self, threshold: f32, reference: &Reference) -> Option<f64> {
        let outlined = self.outlined(threshold);
        let is_outlined = |&&index: &&usize| outlined > 0 && self.alpha.voxels[index] > threshold;
        let (both, total) = (
            reference.inside.iter().filter(is_outlined).count(),
            outlined + reference.inside.len(),
        );
        (total > 0).then(|| 2.0 * both as f64 / total as f64)
    }

    fn outlined(&self, threshold: f32) -> usize {
        let below = self.ranked.partition_point(|&alpha| alpha <= threshold);
        if self.explanation.is_positive() { self.ranked.len() - below } else { 0 }
    }
}

fn signed_limit(map: &Volume) -> f32 {
    let sizes = map.voxels.iter().map(|value| value.abs()).filter(|&size| size > 0.0);
    quantiles(sizes, [0.999]).map_or(f32::MIN_POSITIVE, |[limit]| limit)
}

/// The outlined voxel with the most of the outline near it. A centroid could fall between lesions.
fn focus(outline: &Volume) -> Option<Point3<f64>> {
    const CANDIDATES: usize = 1500;
    const NEAR_MM: f64 = 12.0;
    let inside = (0..outline.voxels.len()).filter(|&index| outline.voxels[index] > 0.5);
    let stride = inside.clone().count() / CANDIDATES + 1;
    let points: Vec<_> = inside.step_by(stride).map(|index| outline.grid.position(index)).collect();
    let company = |point: &Point3<f64>| -> f64 {
        points
            .iter()
            .map(|other| (-(point - other).norm_squared() / (2.0 * NEAR_MM * NEAR_MM)).exp())
            .sum()
    };
    points
        .iter()
        .map(|point| (company(point), *point))
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|best| best.1)
}
