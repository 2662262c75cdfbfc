//! Reading a volume along a cut. This runs on the calling thread alone, because a window must not
//! queue behind a training run for the shared threads.

use std::ops::Range;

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
    copy(volume, origin, steps, cut.size)
        .unwrap_or_else(|| interpolate(volume, origin, steps, cut.size))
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
    let mut values = Vec::with_capacity(size[0] * size[1]);
    for first in (0..size[1] as isize).map(|row| start + down * row) {
        values.extend(
            (0..size[0] as isize).map(|column| volume.voxels[(first + across * column) as usize]),
        );
    }
    Some(values)
}

/// Linear, like `Volume::sample`, but a row at a time: its places first, then its reads, without the
/// branches that would make each read wait for the last.
fn interpolate(
    volume: &Volume,
    origin: Point3<f64>,
    steps: [Vector3<f64>; 2],
    [width, height]: [usize; 2],
) -> Vec<f32> {
    let shape = volume.grid.shape;
    let strides = [1, shape[0], shape[0] * shape[1]];
    let [right, behind, above] =
        [0, 1, 2].map(|axis| if shape[axis] > 1 { strides[axis] } else { 0 });
    let mut values = vec![f32::NAN; width * height];
    let (mut corners, mut parts) = (vec![0; width], [(); 3].map(|()| vec![0.0; width]));
    for (row, values) in values.chunks_mut(width).enumerate() {
        let start = origin + steps[1] * row as f64;
        let columns = inside(start, steps[0], shape, width);
        let corners = &mut corners[..columns.len()];
        corners.fill(0);
        for (axis, parts) in parts.iter_mut().enumerate() {
            let (step, last) = (steps[0][axis] as f32, (shape[axis] - 1) as f32);
            let first = (start[axis] + steps[0][axis] * columns.start as f64) as f32;
            for ((corner, part), column) in corners.iter_mut().zip(parts).zip(0..) {
                let at = (first + step * column as f32).clamp(0.0, last);
                let below = at.min(last - 1.0) as u32;
                *part = at - below as f32;
                *corner += below as usize * strides[axis];
            }
        }
        let mix = |low: f32, high: f32, part: f32| low + part * (high - low);
        for (pixel, (value, &corner)) in values[columns].iter_mut().zip(&*corners).enumerate() {
            let cell = &volume.voxels[corner..=corner + right + behind + above];
            let line = |at: usize| mix(cell[at], cell[at + right], parts[0][pixel]);
            let sheet = |at: usize| mix(line(at), line(at + behind), parts[1][pixel]);
            *value = mix(sheet(0), sheet(above), parts[2][pixel]);
        }
    }
    values
}

/// The columns of a row that fall within the grid.
fn inside(start: Point3<f64>, step: Vector3<f64>, shape: [usize; 3], width: usize) -> Range<usize> {
    let is_inside = |&column: &usize| {
        (0..3).all(|axis| {
            (-0.5..shape[axis] as f64 - 0.5).contains(&(start[axis] + step[axis] * column as f64))
        })
    };
    let Some(first) = (0..width).find(is_inside) else { return 0..0 };
    first..(0..width).rfind(is_inside).unwrap_or(first) + 1
}
