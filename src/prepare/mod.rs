//! Bringing a scan into the form that a model reads.

mod bias;
mod crop;
mod filter;
mod morphology;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crop::Bounds;
pub use crop::{regrid, to_tissue};
pub use filter::smooth;
pub use morphology::Mask;

use crate::volume::{Interpolation, Volume};
use crate::{Error, Result};

/// The widest that a scan's tissue may be, which bounds the memory that one pass needs.
const MOST_EXTENT_MM: f64 = 512.0;

/// How a model wants its scans.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Preparation {
    pub voxel_mm: f64,
    pub remove_bias: bool,
}

impl Preparation {
    /// The scan on cubic voxels along its own axes in RAS order, cropped to its tissue. Typical
    /// tissue has the value 1, all tissue is positive, and the background is 0.
    pub fn apply(&self, scan: &Volume) -> Result<Volume> {
        let tissue = positive_tissue(scan)?;
        let extent_mm = Bounds::of(&tissue).map_or([0.0; 3], |bounds| {
            std::array::from_fn(|axis| bounds.shape[axis] as f64 * scan.grid.voxel_mm()[axis])
        });
        if let Some(extent) = extent_mm.into_iter().find(|&extent| extent > MOST_EXTENT_MM) {
            return Err(Error::new(
                format!(
                    "The scan's tissue spans {extent:.0} mm, and the limit is {MOST_EXTENT_MM} mm."
                ),
                "Check the voxel size and its unit in the header.",
            ));
        }
        let resampled = crop::covering_grid(&tissue, self.voxel_mm)
            .and_then(|grid| to_tissue(&tissue.resample(&grid, Interpolation::Mean)));
        let mut image = resampled.ok_or_else(|| {
            Error::new(
                format!("The scan's tissue is too small to see on {} mm voxels.", self.voxel_mm),
                "Check the voxel size and its unit in the header.",
            )
        })?;
        let typical = quantile(&mut tissue_values(&image), 0.5);
        image.voxels.iter_mut().for_each(|value| *value /= typical);
        if self.remove_bias {
            bias::remove(&mut image);
        }
        Ok(image)
    }
}

pub fn tissue_ml(image: &Volume) -> f64 {
    image.voxels.iter().filter(|&&value| value > 0.0).count() as f64 * image.grid.voxel_ml()
}

/// Whether each voxel of a skull-stripped scan is tissue.
pub fn is_tissue(scan: &Volume) -> impl Iterator<Item = bool> {
    let test = tissue_test(scan);
    scan.voxels.iter().map(move |&value| test(value))
}

fn tissue_test(scan: &Volume) -> impl Fn(f32) -> bool + Copy + use<> {
    let background = background(scan);
    move |value| value.is_finite() && value != background
}

/// The part of a prepared scan that `keep` accepts, by world position along left to right.
pub fn slab(image: &Volume, keep: impl Fn(f64) -> bool + Sync) -> Option<Volume> {
    let kept = |(index, &value): (usize, &f32)| {
        if value > 0.0 && keep(image.grid.position(index).x) { value } else { 0.0 }
    };
    let voxels = image.voxels.par_iter().enumerate().map(kept).collect();
    to_tissue(&Volume { grid: image.grid.clone(), voxels })
}

/// The world position, along left to right, of the centre of a prepared scan's tissue.
pub fn mid_plane(image: &Volume) -> f64 {
    let tissue = image.voxels.iter().enumerate().filter(|&(_, &value)| value > 0.0);
    let (sum, count) = tissue.fold((0.0, 0.0), |(sum, count), (index, _)| {
        (sum + image.grid.position(index).x, count + 1.0)
    });
    sum / count
}

/// The value below which `share` of the values lie. There must be some.
pub fn quantile(values: &mut [f32], share: f64) -> f32 {
    let rank = ((values.len() - 1) as f64 * share).round() as usize;
    *values.select_nth_unstable_by(rank, f32::total_cmp).1
}

fn tissue_values(image: &Volume) -> Vec<f32> {
    image.voxels.iter().copied().filter(|&value| value > 0.0).collect()
}

/// Zero in the background and positive in tissue, also for a scan that was z-scored.
fn positive_tissue(scan: &Volume) -> Result<Volume> {
    let is_tissue = tissue_test(scan);
    let (least, most) = (scan.voxels.par_iter().with_min_len(1 << 16))
        .filter(|&&value| is_tissue(value))
        .map(|&value| (value, value))
        .reduce(|| (f32::INFINITY, f32::NEG_INFINITY), |a, b| (a.0.min(b.0), a.1.max(b.1)));
    if least >= most {
        return Err(Error::new(
            "The scan is blank: apart from the background it holds one value at most.",
            "Check that it is the image itself, not a mask or a failed export.",
        ));
    }
    let mut floor = 0.0;
    if least < 0.0 {
        // A low quantile, because interpolation leaves a few negative values in ordinary scans too.
        let mut values: Vec<f32> =
            scan.voxels.iter().copied().filter(|&value| is_tissue(value)).collect();
        floor = quantile(&mut values, 0.01).min(0.0);
    }
    let shifted = |&value: &f32| {
        let share = (f64::from(value) - f64::from(floor)) / (f64::from(most) - f64::from(floor));
        if is_tissue(value) { (share as f32).max(1e-9) } else { 0.0 }
    };
    let voxels = scan.voxels.par_iter().with_min_len(1 << 16).map(shifted).collect();
    Ok(Volume { grid: scan.grid.clone(), voxels })
}

/// The value that most corners share, or else zero.
fn background(scan: &Volume) -> f32 {
    let [width, height, depth] = scan.grid.shape;
    let corners: [f32; 8] = std::array::from_fn(|bits| {
        let end = |axis: usize, length: usize| (bits >> axis & 1) * (length - 1);
        scan.voxels[end(0, width) + width * (end(1, height) + height * end(2, depth))]
    });
    let is_shared = |&value: &f32| corners.iter().filter(|&&corner| corner == value).count() > 4;
    corners.into_iter().find(is_shared).unwrap_or(0.0)
}
