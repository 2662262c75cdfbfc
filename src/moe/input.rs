//! Between volumes and tensors.

use burn::tensor::{Device, Tensor};
use nalgebra::{Matrix3, Vector3};
use serde::{Deserialize, Serialize};

use super::architecture::Architecture;
use crate::kernels;
use crate::prepare::regrid;
use crate::volume::{Grid, Interpolation, Volume};

/// Brings the spread of normal tissue to about a half.
const CONTRAST_GAIN: f32 = 3.0;
/// Keeps a few extreme voxels, such as a metal artefact, from swamping their surroundings.
const BRIGHTEST: f32 = 3.5;

/// What the encoder is shown of a prepared scan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Channels {
    Intensity,
    /// The difference from typical tissue, and where the tissue is. Both are zero in the
    /// background, so that it resembles neither a bright lesion nor a dark one.
    ContrastAndTissue,
}

impl Channels {
    pub fn count(self) -> usize {
        match self {
            Self::Intensity => 1,
            Self::ContrastAndTissue => 2,
        }
    }

    pub fn tensor(self, image: &Volume, device: &Device) -> Tensor<5> {
        let pair = |&value: &f32| {
            let tissue = f32::from(value > 0.0);
            [tissue * (value.min(BRIGHTEST) - 1.0) * CONTRAST_GAIN, tissue]
        };
        let values = match self {
            Self::Intensity => image.voxels.clone(),
            Self::ContrastAndTissue => {
                image.voxels.iter().map(pair).collect::<Vec<_>>().into_flattened()
            }
        };
        let [width, height, depth] = image.grid.shape;
        kernels::upload(values, [1, depth, height, width, self.count()], device)
    }
}

/// The image in the middle of the smallest grid that the architecture accepts.
pub fn padded(image: &Volume, architecture: &Architecture) -> Volume {
    let shape = architecture.fit(image.grid.shape);
    let first = Vector3::from_fn(|axis, _| -(((shape[axis] - image.grid.shape[axis]) / 2) as f64));
    image.resample(&regrid(&image.grid, shape, Matrix3::identity(), first), Interpolation::Nearest)
}

/// Each channel of a one-volume tensor.
pub fn split_channels(tensor: Tensor<5>, grid: &Grid) -> Vec<Volume> {
    let channels = tensor.dims()[4];
    let values = kernels::download(tensor);
    let channel = |index: usize| values[index..].iter().step_by(channels).copied().collect();
    (0..channels).map(|index| Volume { grid: grid.clone(), voxels: channel(index) }).collect()
}

/// One value for each voxel of a one-volume tensor, made from its channels.
pub fn merge_channels(tensor: Tensor<5>, grid: &Grid, merge: impl Fn(&[f32]) -> f32) -> Volume {
    let channels = tensor.dims()[4];
    Volume {
        grid: grid.clone(),
        voxels: kernels::download(tensor).chunks(channels).map(merge).collect(),
    }
}

/// The map that an outline is cut from: one channel of α, or the sum of all.
pub fn alpha_map(alpha: Tensor<5>, grid: &Grid, channel: Option<usize>) -> Volume {
    merge_channels(alpha, grid, |values| {
        channel.map_or_else(|| values.iter().sum(), |index| values[index])
    })
}
