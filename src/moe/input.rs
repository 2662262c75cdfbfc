//! Between volumes and tensors.

use burn::tensor::{Device, Tensor};
use nalgebra::{Matrix3, Vector3};
use serde::{Deserialize, Serialize};

use super::architecture::Architecture;
use crate::kernels;
use crate::prepare::{Brain, regrid};
use crate::volume::{Grid, Interpolation, Volume};

/// Gives normal tissue about unit variance, like the noise that the weights are scaled on.
const CONTRAST_GAIN: f32 = 5.0;
/// Keeps a few extreme voxels, such as a metal artefact, from swamping their surroundings.
const BRIGHTEST: f32 = 3.5;

/// What the encoder is shown of a prepared brain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Channels {
    /// Each contrast as it is.
    Intensity,
    /// Each contrast's difference from typical tissue, and then where the tissue is. All are zero
    /// in the background, so that it resembles neither a bright lesion nor a dark one.
    ContrastAndTissue,
}

impl Channels {
    pub fn count(self, contrasts: usize) -> usize {
        contrasts + usize::from(self == Self::ContrastAndTissue)
    }

    pub fn tensor(self, brain: &Brain, device: &Device) -> Tensor<5> {
        let count = self.count(brain.contrasts.len());
        let mut values = vec![0.0; brain.grid().voxel_count() * count];
        let mut fill = |channel: usize, image: &Volume, of_tissue: fn(f32) -> f32| {
            for (voxel, &value) in values.chunks_exact_mut(count).zip(&image.voxels) {
                voxel[channel] = if value > 0.0 { of_tissue(value) } else { 0.0 };
            }
        };
        for (channel, image) in brain.contrasts.iter().enumerate() {
            match self {
                Self::Intensity => fill(channel, image, |value| value),
                Self::ContrastAndTissue => {
                    fill(channel, image, |value| (value.min(BRIGHTEST) - 1.0) * CONTRAST_GAIN)
                }
            }
        }
        if self == Self::ContrastAndTissue {
            fill(count - 1, brain.first(), |_| 1.0);
        }
        on_grid(values, brain.grid(), device)
    }
}

/// A one-volume tensor from the channels of each voxel in turn.
pub fn on_grid(values: Vec<f32>, grid: &Grid, device: &Device) -> Tensor<5> {
    let ([width, height, depth], channels) = (grid.shape, values.len() / grid.voxel_count());
    kernels::upload(values, [1, depth, height, width, channels], device)
}

/// The brain in the middle of the smallest grid that the architecture accepts.
pub fn padded(brain: &Brain, architecture: &Architecture) -> Brain {
    let grid = brain.grid();
    let shape = architecture.fit(grid.shape);
    let first = Vector3::from_fn(|axis, _| -(((shape[axis] - grid.shape[axis]) / 2) as f64));
    brain.resample(&regrid(grid, shape, Matrix3::identity(), first), Interpolation::Nearest)
}

/// Each channel of a one-volume tensor.
pub fn split_channels(tensor: &Tensor<5>, grid: &Grid) -> Vec<Volume> {
    (0..tensor.dims()[4])
        .map(|index| merge_channels(tensor.clone(), grid, |values| values[index]))
        .collect()
}

/// One value for each voxel of a one-volume tensor, made from its channels.
pub fn merge_channels(tensor: Tensor<5>, grid: &Grid, merge: impl Fn(&[f32]) -> f32) -> Volume {
    let channels = tensor.dims()[4];
    let data = tensor.into_data();
    let values = data.as_slice::<f32>().expect("tensors hold f32");
    Volume { grid: grid.clone(), voxels: values.chunks_exact(channels).map(merge).collect() }
}
