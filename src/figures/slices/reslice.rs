//! Reading a volume along a cut. This runs on the calling thread alone, because a window must not
//! queue behind a training run for the shared threads.

use nalgebra::{Point3, Vector3};

use super::Cut;
use crate::volume::{Interpolation, Volume};

/// How far from a voxel's centre, in voxels, a pixel may lie and still take its value unblended.
const ON_CENTRE: f64 = 0.01;

/// The volume's value at each pixel of the cut; NaN outside the volume.
pub fn reslice(volume: &Volume, cut: &Cut) -> Vec<f32> {
    let voxel_from_world = volume.grid.voxel_from_world();
    let origin = voxel_from_world * cut.origin;
    let steps = [[1.0, 0.0], [0.0, 1.0]].map(|pixel| voxel_from_world * cut.world(pixel) - origin);
    copy(volume, origin, steps, cut.size).unwrap_or_else(|| {
        pixels(cut.size, |column, row| {
            let voxel = origin + steps[0] * column as f64 + steps[1] * row as f64;
            volume.sample(voxel, Interpolation::Linear).unwrap_or(f32::NAN)
        })
    })
}

/// The value of the voxel that holds a point.
pub fn value_at(volume: &Volume, point: Point3<f64>) -> Option<f32> {
    volume.sample(volume.grid.voxel_from_world() * point, Interpolation::Nearest)
}

/// The slice as a strided copy, if every pixel is the centre of a voxel.
fn copy(
    volume: &Volume,
    origin: Point3<f64>,
    steps: [Vector3<f64>; 2],
    size: [usize; 2],
) -> Option<Vec<f32>> {
    let [nx, ny, nz] = volume.grid.shape.map(|length| length as f64);
    let (first, whole_steps) = (origin.map(f64::round), steps.map(|step| step.map(f64::round)));
    let [right, bottom] = size.map(|length| length as f64 - 1.0);
    for (column, row) in [(0.0, 0.0), (right, 0.0), (0.0, bottom), (right, bottom)] {
        let voxel = first + whole_steps[0] * column + whole_steps[1] * row;
        let error = (origin + steps[0] * column + steps[1] * row - voxel).amax();
        let inside = voxel.iter().zip([nx, ny, nz]).all(|(at, end)| (0.0..end).contains(at));
        if error > ON_CENTRE || !inside {
            return None;
        }
    }
    let strides = Vector3::new(1.0, nx, nx * ny);
    let [start, across, down] =
        [first.coords, whole_steps[0], whole_steps[1]].map(|voxel| strides.dot(&voxel) as isize);
    Some(pixels(size, |column, row| {
        volume.voxels[(start + across * column as isize + down * row as isize) as usize]
    }))
}

fn pixels([width, height]: [usize; 2], value: impl Fn(usize, usize) -> f32) -> Vec<f32> {
    let mut values = Vec::with_capacity(width * height);
    for row in 0..height {
        values.extend((0..width).map(|column| value(column, row)));
    }
    values
}
