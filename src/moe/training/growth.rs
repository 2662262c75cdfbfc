//! Growing the model's positive features along the image into outlines.
//!
//! Scan labels teach a model where a lesion is, but not where it ends. The image knows that. Whether
//! lesions are brighter or darker than their surroundings is read from the cohort.

use super::data::Part;
use crate::prepare::{Mask, quantile, smooth, to_tissue};
use crate::volume::Volume;

/// A diseased part always has seeds: at least what is this far from its usual feature to its peak.
const NEAR_PEAK: f32 = 0.7;
const SMOOTHING_VOXELS: f32 = 0.8;

/// The voxels where the model finds evidence of disease, given each voxel's highest feature.
pub fn seeds(image: &Volume, evidence: &[f32]) -> Mask {
    let tissue = Mask::above(&image.voxels, image.grid.shape, 0.0);
    let mut values = within(evidence, &tissue);
    let (usual, peak) = (quantile(&mut values, 0.5), quantile(&mut values, 1.0));
    Mask::above(evidence, image.grid.shape, (usual + NEAR_PEAK * (peak - usual)).min(0.0))
        .and(&tissue)
}

/// How much brighter than typical tissue a part's seeds are.
pub fn seed_contrast(part: &Part, seeds: &Mask) -> f32 {
    let mut values = within(&part.image.voxels, seeds);
    if values.is_empty() { 0.0 } else { quantile(&mut values, 0.5) - 1.0 }
}

/// The share of several growths that reach each voxel, cropped. `sign` is that of lesions' contrast.
/// Seeds without such contrast stay as they are.
pub fn grow(image: &Volume, seeds: &Mask, sign: f32) -> Option<Volume> {
    let shape = image.grid.shape;
    let contrast = |&value: &f32| if value > 0.0 { sign * (value - 1.0) } else { 0.0 };
    let contrast =
        smooth(&image.voxels.iter().map(contrast).collect::<Vec<_>>(), shape, SMOOTHING_VOXELS);
    let mut in_seeds = within(&contrast, seeds);
    if in_seeds.is_empty() {
        return None;
    }
    let level = quantile(&mut in_seeds, 0.75);
    let core = Mask::above(&contrast, shape, level).and(seeds);
    let tissue = Mask::above(&image.voxels, shape, 0.0);
    let outside = tissue.clone().inverted();

    let shares = [-1.0, 0.0, 1.0].map(|k| (0.33 + k * 0.08) as f32);
    let mut voxels = vec![0.0; image.voxels.len()];
    for share in shares {
        let outline = if level > 0.0 {
            let alike = Mask::above(&contrast, shape, share * level);
            // Opening first cuts the thin bridges to normal tissue of the same brightness.
            let reached =
                alike.clone().eroded().pieces_holding(&core).dilated().dilated().and(&alike);
            reached.dilated().dilated().eroded().eroded().and(&tissue).filled(&outside)
        } else {
            seeds.clone()
        };
        let votes = voxels.iter_mut().zip(outline.voxels.iter().zip(&core.voxels));
        votes.for_each(|(vote, (&grown, _))| *vote += f32::from(grown) / shares.len() as f32);
    }
    to_tissue(&Volume { grid: image.grid.clone(), voxels })
}

fn within(values: &[f32], mask: &Mask) -> Vec<f32> {
    values
        .iter()
        .zip(&mask.voxels)
        .filter_map(|(&value, &inside)| inside.then_some(value))
        .collect()
}
