//! Random views of a brain, so that the model learns lesions rather than the training scans.

use std::array::from_fn;

use nalgebra::{Matrix3, Rotation3, Vector3};
use rand::RngExt;
use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;
use rand::rngs::StdRng;

use crate::moe::architecture::Architecture;
use crate::prepare::{Brain, regrid};
use crate::volume::{Grid, Interpolation, Volume};

const MOST_TURN_RADIANS: f64 = 0.2;
const MOST_ZOOM: f64 = 1.15;
const MOST_SHIFT_VOXELS: i32 = 2;
/// How much the contrast of a whole view may grow or shrink, and the factor on its lesion's besides.
const MOST_CONTRAST: f32 = 1.3;
const LESION_CONTRAST: std::ops::Range<f32> = 0.75..1.15;
/// The largest error in the level of typical tissue, and in its slope across a view.
const MOST_BIAS: f32 = 0.05;
const MOST_NOISE: f32 = 0.06;

pub struct View {
    pub brain: Brain,
    pub outline: Option<Volume>,
}

/// A view of the whole brain, or of a box within it that holds some of the outline.
pub fn view(
    brain: &Brain,
    outline: Option<&Volume>,
    architecture: &Architecture,
    crop: Option<[usize; 3]>,
    rng: &mut StdRng,
) -> View {
    let whole = brain.grid().shape;
    let (shape, centre) = match crop {
        Some(crop) => (crop, crop_centre(brain.grid(), outline, crop, rng)),
        None => (whole, whole.map(|length| length / 2)),
    };
    let grid = random_grid(brain.grid(), architecture.fit(shape), centre, rng);
    let outline = outline.map(|outline| outline.resample(&grid, Interpolation::Linear));
    let mut brain = brain.resample(&grid, Interpolation::Linear);
    brain.contrasts.iter_mut().for_each(|image| vary_intensity(image, outline.as_ref(), rng));
    View { brain, outline }
}

/// Near a random voxel of the outline, or else of the grid, and mostly within the grid.
fn crop_centre(
    grid: &Grid,
    outline: Option<&Volume>,
    crop: [usize; 3],
    rng: &mut StdRng,
) -> [usize; 3] {
    let in_outline = outline.and_then(|outline| {
        let index = WeightedIndex::new(&outline.voxels).ok()?.sample(rng);
        let voxel = grid.voxel_from_world() * outline.grid.position(index);
        Some(from_fn(|axis| voxel[axis].round() as usize))
    });
    let shape = grid.shape;
    let anchor: [usize; 3] =
        in_outline.unwrap_or_else(|| shape.map(|length| rng.random_range(0..length)));
    from_fn(|axis| {
        let reach = crop[axis] / 3;
        let inset = (crop[axis] / 2).saturating_sub(4).min(shape[axis] / 2);
        let centre = (anchor[axis] + rng.random_range(0..=2 * reach)).saturating_sub(reach);
        centre.clamp(inset, shape[axis] - inset)
    })
}

/// Half of the grids only shift and mirror, so that the model also sees scans as sharp as real ones.
fn random_grid(grid: &Grid, shape: [usize; 3], centre: [usize; 3], rng: &mut StdRng) -> Grid {
    let mirror = if rng.random() { -1.0 } else { 1.0 };
    let mut steps = Matrix3::from_diagonal(&Vector3::new(mirror, 1.0, 1.0));
    if rng.random() {
        let turn = Vector3::from_fn(|_, _| rng.random_range(-MOST_TURN_RADIANS..MOST_TURN_RADIANS));
        steps *= Rotation3::new(turn).matrix() * MOST_ZOOM.powf(rng.random_range(-1.0..1.0));
    }
    let centre = Vector3::from_fn(|axis, _| {
        centre[axis] as f64 + f64::from(rng.random_range(-MOST_SHIFT_VOXELS..=MOST_SHIFT_VOXELS))
    });
    regrid(
        grid,
        shape,
        steps,
        centre - steps * Vector3::from(shape.map(|length| (length / 2) as f64)),
    )
}

fn vary_intensity(image: &mut Volume, outline: Option<&Volume>, rng: &mut StdRng) {
    let contrast = MOST_CONTRAST.powf(rng.random_range(-1.0..1.0));
    let lesion_contrast = rng.random_range(LESION_CONTRAST);
    let [level, ramps @ ..]: [f32; 4] = from_fn(|_| rng.random_range(-MOST_BIAS..MOST_BIAS));
    let noise = MOST_NOISE * rng.random::<f32>();
    let shape = image.grid.shape;
    let ramp = |axis: usize, at: usize| ramps[axis] * (2.0 * at as f32 / shape[axis] as f32 - 1.0);
    for (row, values) in image.voxels.chunks_mut(shape[0]).enumerate() {
        let row_gain = 1.0 + level + ramp(1, row % shape[1]) + ramp(2, row / shape[1]);
        for (x, value) in values.iter_mut().enumerate().filter(|(_, value)| **value > 0.0) {
            let in_lesion = outline.map_or(0.0, |outline| outline.voxels[row * shape[0] + x]);
            let contrast = contrast * (1.0 + (lesion_contrast - 1.0) * in_lesion);
            let varied = (1.0 + (*value - 1.0) * contrast) * (row_gain + ramp(0, x));
            *value = (varied + noise * (2.0 * rng.random::<f32>() - 1.0)).max(f32::EPSILON);
        }
    }
}
