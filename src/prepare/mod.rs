//! Bringing a scan into the form that a model reads.

mod bias;
mod brain;
mod crop;
mod filter;
mod morphology;
mod tissue;

use serde::{Deserialize, Serialize};

pub use bias::remove_bias;
pub use brain::Brain;
pub use crop::{regrid, to_tissue};
pub use filter::smooth;
pub use morphology::Mask;
pub use tissue::is_tissue;

use crate::volume::{Interpolation, Volume};
use crate::{Error, Result};

/// The median deviation of tissue from its typical value, once a scan is standardised.
pub const TISSUE_SPREAD: f32 = 0.08;
/// Keeps a nearly uniform image from being stretched without end.
const MOST_GAIN: f32 = 5.0;
/// The share of the first contrast's tissue that each further one must cover.
const LEAST_COVER: f64 = 0.8;

/// How a model wants its scans.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Preparation {
    pub voxel_mm: f64,
    /// Whether the bias field is removed and the spread of the tissue is set to [`TISSUE_SPREAD`].
    pub standardise: bool,
}

impl Preparation {
    /// The scan on cubic voxels along its own axes in RAS order, cropped to its tissue. Typical
    /// tissue has the value 1, all tissue is positive, and the background is 0.
    pub fn apply(&self, scan: &Volume) -> Result<Volume> {
        let tissue = tissue::positive_tissue(scan)?;
        let grid = crop::covering_grid(&tissue, self.voxel_mm)?;
        let image = to_tissue(&tissue.resample(&grid, Interpolation::Mean)).ok_or_else(|| {
            Error::new(
                format!("The scan's tissue is too small to see on {} mm voxels.", self.voxel_mm),
                "Check the voxel size and its unit in the header.",
            )
        })?;
        Ok(self.normalise(image))
    }

    /// A scan with further contrasts of the same subject, which are placed by their affines.
    pub fn brain(&self, scan: &Volume, further: &[Volume]) -> Result<Brain> {
        let mut brain = Brain { contrasts: vec![self.apply(scan)?] };
        let tissue = brain.tissue();
        for (number, scan) in (2..).zip(further) {
            let numbered = |error: Error| Error {
                cause: format!("Contrast {number}: {}", error.cause),
                ..error
            };
            let mut image = tissue::positive_tissue(scan)
                .map_err(numbered)?
                .resample(brain.grid(), Interpolation::Mean);
            image
                .voxels
                .iter_mut()
                .zip(&tissue.voxels)
                .for_each(|(value, &inside)| *value *= f32::from(inside));
            let cover = image.voxels.iter().filter(|&&value| value > 0.0).count() as f64
                / tissue.count() as f64;
            if cover < LEAST_COVER {
                let cause =
                    format!("It covers only {:.0}% of the first contrast's tissue.", 100.0 * cover);
                return Err(numbered(Error::new(
                    cause,
                    "Check that both are of one visit, and align them first.",
                )));
            }
            let mut image = self.normalise(image);
            // Tissue that this contrast missed reads as typical.
            tissue.indices().for_each(|at| image.voxels[at] += f32::from(image.voxels[at] == 0.0));
            brain.contrasts.push(image);
        }
        Ok(brain)
    }

    fn normalise(&self, mut image: Volume) -> Volume {
        let tissue = Mask::above(&image.voxels, image.grid.shape, 0.0);
        let typical = quantile(&mut tissue.select(&image.voxels), 0.5).unwrap_or(1.0);
        image.voxels.iter_mut().for_each(|value| *value /= typical);
        if self.standardise {
            remove_bias(&mut image, &tissue);
            // Scanners differ in how far all tissue spreads, and lesions stand out in step with it.
            let mut deviations: Vec<f32> =
                tissue.indices().map(|at| (image.voxels[at] - 1.0).abs()).collect();
            let gain = quantile(&mut deviations, 0.5)
                .map_or(1.0, |spread| (TISSUE_SPREAD / spread).min(MOST_GAIN));
            tissue.indices().for_each(|at| {
                image.voxels[at] = (1.0 + (image.voxels[at] - 1.0) * gain).max(1e-3)
            });
        }
        image
    }
}

/// The value below which `share` of the values lie, if there are any.
pub fn quantile(values: &mut [f32], share: f64) -> Option<f32> {
    let rank = (values.len().checked_sub(1)? as f64 * share).round() as usize;
    Some(*values.select_nth_unstable_by(rank, f32::total_cmp).1)
}
