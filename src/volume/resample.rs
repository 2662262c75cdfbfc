//! Reading a volume between its voxels, and moving it onto another grid.

use nalgebra::{Affine3, Point3, Translation3, Vector3};
use rayon::prelude::*;

use super::grid::{linear_part, nearest_permutation, within};
use super::{Grid, Volume};

/// Headers hold single precision, so positions this close to a voxel centre are taken to be on it.
const SNAP_VOXELS: f64 = 1e-3;
const MOST_SAMPLES_PER_AXIS: f64 = 16.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interpolation {
    Nearest,
    Linear,
    /// Linear, but averaging over the target voxel where the source is finer.
    Mean,
}

/// Source voxels along one axis, with their weights.
type Taps = Vec<(usize, f32)>;

impl Volume {
    /// The value at a position given in voxels, or `None` outside the grid.
    #[inline]
    pub fn sample(&self, voxel: Point3<f64>, how: Interpolation) -> Option<f32> {
        if !self.grid.holds(voxel) {
            return None;
        }
        let [width, height, depth] = self.grid.shape;
        let index = |i: usize, j: usize, k: usize| i + width * (j + height * k);
        if how == Interpolation::Nearest {
            let (i, j) = (nearest(voxel.x, width), nearest(voxel.y, height));
            return Some(self.voxels[index(i, j, nearest(voxel.z, depth))]);
        }
        let (i, x) = bracket(voxel.x, width);
        let (j, y) = bracket(voxel.y, height);
        let (k, z) = bracket(voxel.z, depth);
        // A neighbour of no weight may be NaN or lie outside, so the voxel stands in for it.
        let [along, across, deep] = [(x, 1), (y, width), (z, width * height)]
            .map(|(share, stride)| if share == 0.0 { 0 } else { stride });
        let first = index(i, j, k);
        let [a, b, c, d] = [first, first + across, first + deep, first + across + deep];
        let row = |start: usize| blend(self.voxels[start], self.voxels[start + along], x);
        Some(blend(blend(row(a), row(b), y), blend(row(c), row(d), y), z))
    }

    /// This volume on another grid, with 0 outside. Values are copied exactly when the grids differ
    /// only by axis order, flips and whole voxels.
    #[must_use]
    pub fn resample(&self, onto: &Grid, how: Interpolation) -> Self {
        // A nudge in the world settles ties between two nearest voxels alike for every axis order.
        let nudge = if how == Interpolation::Nearest { SNAP_VOXELS } else { 0.0 };
        let nudge = Translation3::from(Vector3::repeat(nudge * self.grid.finest_mm()));
        let source_from_target = self.grid.voxel_from_world() * nudge * onto.world_from_voxel;
        let mut voxels = vec![0.0; onto.voxel_count()];
        if !voxels.is_empty() {
            match parallel_axes(&source_from_target, onto.shape) {
                Some(axes) => self.fill_by_axis(&mut voxels, onto, &source_from_target, axes, how),
                None => self.fill_by_voxel(&mut voxels, onto, &source_from_target, how),
            }
        }
        Self { grid: onto.clone(), voxels }
    }

    /// Where each target axis runs along one source axis, the weights separate by axis.
    fn fill_by_axis(
        &self,
        voxels: &mut [f32],
        onto: &Grid,
        source_from_target: &Affine3<f64>,
        axes: [usize; 3],
        how: Interpolation,
    ) {
        let shape = self.grid.shape;
        let strides = axes.map(|axis| shape[..axis].iter().product::<usize>());
        let [along, rows, slices] = [0, 1, 2].map(|axis| -> Vec<Taps> {
            let step = source_from_target[(axes[axis], axis)];
            let centre = |index: usize| source_from_target[(axes[axis], 3)] + step * index as f64;
            (0..onto.shape[axis]).map(|i| taps(centre(i), step, shape[axes[axis]], how)).collect()
        });
        let width = onto.shape[0];
        voxels.par_chunks_mut(width * onto.shape[1]).zip(slices).for_each(|(slice, deep)| {
            let mut line = vec![0.0; shape[axes[0]]];
            for (row, across) in slice.chunks_mut(width).zip(&rows) {
                line.fill(0.0);
                for (k, outer) in &deep {
                    for (j, inner) in across {
                        let source = &self.voxels[j * strides[1] + k * strides[2]..];
                        add_line(&mut line, source, strides[0], outer * inner);
                    }
                }
                for (voxel, taps) in row.iter_mut().zip(&along) {
                    *voxel = taps.iter().fold(0.0, |sum, &(i, weight)| sum + weight * line[i]);
                }
            }
        });
    }

    fn fill_by_voxel(
        &self,
        voxels: &mut [f32],
        onto: &Grid,
        source_from_target: &Affine3<f64>,
        how: Interpolation,
    ) {
        let steps = linear_part(source_from_target);
        let offsets = (0..3).fold(vec![Vector3::zeros()], |offsets, axis| {
            let step = steps.column(axis).into_owned();
            let shifts = |share| offsets.iter().map(move |offset| offset + step * share);
            spread(step.norm(), how).flat_map(shifts).collect::<Vec<Vector3<f64>>>()
        });
        let [width, height, _] = onto.shape;
        voxels.par_chunks_mut(width).enumerate().for_each(|(row, voxels)| {
            let start = Point3::new(0.0, (row % height) as f64, (row / height) as f64);
            let start = source_from_target * start;
            for (i, voxel) in voxels.iter_mut().enumerate() {
                let centre = start + steps.column(0) * i as f64;
                let samples = offsets.iter().filter_map(|offset| self.sample(centre + offset, how));
                *voxel = samples.fold(0.0, |sum, value| sum + value) / offsets.len() as f32;
            }
        });
    }
}

/// The source axis that each target axis runs along, if none of them is oblique.
fn parallel_axes(source_from_target: &Affine3<f64>, shape: [usize; 3]) -> Option<[usize; 3]> {
    let steps = linear_part(source_from_target);
    let axes = nearest_permutation(&steps);
    let straight = |axis: usize| {
        let drift = steps.column(axis).abs().sum() - steps[(axes[axis], axis)].abs();
        drift * shape[axis] as f64 <= SNAP_VOXELS
    };
    (0..3).all(straight).then_some(axes)
}

/// Where to sample within a target voxel that spans `step` source voxels, as shares of its width.
fn spread(step: f64, how: Interpolation) -> impl ExactSizeIterator<Item = f64> {
    let count = match how {
        Interpolation::Mean => (step.abs() - SNAP_VOXELS).ceil().clamp(1.0, MOST_SAMPLES_PER_AXIS),
        Interpolation::Nearest | Interpolation::Linear => 1.0,
    };
    (0..count as usize).map(move |sample| (sample as f64 + 0.5) / count - 0.5)
}

fn taps(centre: f64, step: f64, length: usize, how: Interpolation) -> Taps {
    let shares = spread(step, how);
    let weight = 1.0 / shares.len() as f32;
    let mut taps = Taps::new();
    let mut add = |index: usize, weight: f32| match taps.iter_mut().find(|tap| tap.0 == index) {
        Some(tap) => tap.1 += weight,
        None => taps.push((index, weight)),
    };
    for position in shares.map(|share| centre + step * share).filter(|&at| within(at, length)) {
        let (below, beyond) = bracket(position, length);
        if how == Interpolation::Nearest || beyond == 0.0 {
            add(nearest(position, length), weight);
        } else {
            add(below, weight * (1.0 - beyond));
            add(below + 1, weight * beyond);
        }
    }
    taps
}

fn add_line(line: &mut [f32], source: &[f32], stride: usize, weight: f32) {
    let add = |(sum, value): (&mut f32, &f32)| *sum += weight * value;
    // The contiguous case is apart so that it is vectorised.
    match stride {
        1 => line.iter_mut().zip(source).for_each(add),
        _ => line.iter_mut().zip(source.iter().step_by(stride)).for_each(add),
    }
}

#[inline]
fn nearest(position: f64, length: usize) -> usize {
    ((position + 0.5) as u32 as usize).min(length - 1)
}

/// The voxel at or below a position within the axis, and the share of the next one, which is 0 on a voxel centre.
#[inline]
fn bracket(position: f64, length: usize) -> (usize, f32) {
    let below = (position + SNAP_VOXELS) as u32;
    let (below, beyond) = (below as usize, position - f64::from(below));
    (below, if beyond < SNAP_VOXELS || below + 1 == length { 0.0 } else { beyond as f32 })
}

#[inline]
fn blend(low: f32, high: f32, share: f32) -> f32 {
    if share == 0.0 { low } else { low + share * (high - low) }
}
