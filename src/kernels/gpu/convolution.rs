//! All three passes of a convolution as one tiled matrix product that gathers its windows itself.

use burn::cubecl;
use burn::cubecl::prelude::*;
use burn_wgpu::CubeTensor;

use super::{UNITS, add_slices, buffer, cubes, empty_beside};
use crate::kernels::geometry::{Convolution, Pass, Pattern};

/// Each unit keeps this many rows by this many columns of sums in registers.
const PATCH: usize = 4;
/// The length of the summed dimension that shared memory holds at a time.
const STAGE: usize = 8;
/// A weight gradient's long sum is cut into slices until about this many cubes have work.
const BUSY_CUBES: usize = 2048;
const SHORTEST_SLICE: usize = 256;

/// What a kernel is compiled for. Extents are arguments, so a new scan size compiles nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Layout {
    z: Pattern,
    y: Pattern,
    x: Pattern,
    source_channels: usize,
    target_channels: usize,
    weights_per_source_channel: usize,
    weights_per_target_channel: usize,
    columns: usize,
    units_across: usize,
    units_down: usize,
    weight_gradient: bool,
}

#[derive(CubeLaunch, CubeType)]
struct Extent {
    source: usize,
    steps: usize,
    target: usize,
}

#[derive(CubeLaunch, CubeType)]
struct Sizes {
    z: Extent,
    y: Extent,
    x: Extent,
    rows: usize,
    summed: usize,
    slices: usize,
    slice_length: usize,
}

pub fn run(a: CubeTensor, b: CubeTensor, convolution: &Convolution, pass: Pass) -> CubeTensor {
    let sweep = convolution.sweep(pass, 1);
    let weight_gradient = pass == Pass::WeightGradient;
    let steps = sweep.batch * sweep.product(|axis| axis.steps());
    let window = sweep.source_channels * sweep.product(|axis| axis.pattern.window);
    let (rows, summed) = if weight_gradient { (window, steps) } else { (steps, window) };
    let columns = sweep.columns();

    let units_across = columns.div_ceil(PATCH).next_power_of_two().min(16);
    let units_down = (UNITS / units_across).min(64);
    let tiles = rows.div_ceil(units_down * PATCH) * columns.div_ceil(units_across * PATCH);
    let wanted_slices = if weight_gradient { BUSY_CUBES.div_ceil(tiles) } else { 1 };
    let slice_length = summed.div_ceil(wanted_slices).max(SHORTEST_SLICE).next_multiple_of(STAGE);
    let slices = summed.div_ceil(slice_length);

    let shape = convolution.result_shape(pass);
    let out = empty_beside(&a, [slices, shape.iter().product()]);
    let [z, y, x] = sweep.axes.map(|axis| axis.pattern);
    let layout = Layout {
        z,
        y,
        x,
        source_channels: sweep.source_channels,
        target_channels: sweep.target_channels,
        weights_per_source_channel: sweep.weights_per_source_channel,
        weights_per_target_channel: sweep.weights_per_target_channel,
        columns,
        units_across,
        units_down,
        weight_gradient,
    };
    let [z, y, x] =
        sweep.axes.map(|axis| ExtentLaunch::new(axis.source, axis.steps(), axis.target));
    multiply::launch(
        &out.client,
        cubes(tiles * slices),
        CubeDim::new_1d((units_across * units_down) as u32),
        buffer(&a),
        buffer(&b),
        buffer(&out),
        SizesLaunch::new(z, y, x, rows, summed, slices, slice_length),
        layout,
    );
    add_slices(out, shape)
}

#[cube(launch)]
fn multiply(
    source: &[f32],
    other: &[f32],
    out: &mut [f32],
    sizes: Sizes,
    #[comptime] layout: Layout,
) {
    let tile_rows = comptime!(layout.units_down * PATCH);
    let tile_columns = comptime!(layout.units_across * PATCH);
    let tiles_across = comptime!(layout.columns.div_ceil(tile_columns));
    let slice = CUBE_POS % sizes.slices;
    let first_column = CUBE_POS / sizes.slices % tiles_across * tile_columns;
    let first_row = CUBE_POS / sizes.slices / tiles_across * tile_rows;
    let down = UNIT_POS as usize / layout.units_across;
    let across = UNIT_POS as usize % layout.units_across;

    let mut left = Shared::<[f32]>::new_slice(comptime!(STAGE * tile_rows));
    let mut right = Shared::<[f32]>::new_slice(comptime!(STAGE * tile_columns));
    let mut sums = Array::<f32>::new(comptime!(PATCH * PATCH));
    #[unroll]
    for index in 0..comptime!(PATCH * PATCH) {
        sums[index] = 0.0f32;
    }

    let start = slice * sizes.slice_length;
    let end = min(start + sizes.slice_length, sizes.summed);
    for stage in range_stepped(start, end, STAGE) {
        stage_left(&mut left, source, &sizes, first_row, stage, layout);
        stage_right(&mut right, other, &sizes, first_column, stage, layout);
        sync_cube();
        #[unroll]
        for k in 0..STAGE {
            #[unroll]
            for row in 0..PATCH {
                let value = left[k * tile_rows + down * PATCH + row];
                #[unroll]
                for column in 0..PATCH {
                    sums[row * PATCH + column] +=
                        value * right[k * tile_columns + across * PATCH + column];
                }
            }
        }
        sync_cube();
    }

    #[unroll]
    for index in 0..comptime!(PATCH * PATCH) {
        let row = first_row + down * PATCH + index / PATCH;
        let column = first_column + across * PATCH + index % PATCH;
        if row < sizes.rows && column < layout.columns {
            if layout.weight_gradient {
                out[(slice * sizes.rows + row) * layout.columns + column] = sums[index];
            } else {
                write_target(out, &sizes, row, column, sums[index], layout);
            }
        }
    }
}

/// Neighbouring units take neighbouring entries of a window, which are neighbours in memory.
#[cube]
fn stage_left(
    left: &mut [f32],
    source: &[f32],
    sizes: &Sizes,
    first_row: usize,
    stage: usize,
    #[comptime] layout: Layout,
) {
    let tile_rows = comptime!(layout.units_down * PATCH);
    let units = comptime!(layout.units_down * layout.units_across);
    for turn in 0..comptime!(STAGE * tile_rows / units) {
        let index = turn * units + UNIT_POS as usize;
        let row = if layout.weight_gradient { index % tile_rows } else { index / STAGE };
        let k = if layout.weight_gradient { index / tile_rows } else { index % STAGE };
        let mut value = 0.0f32;
        if first_row + row < sizes.rows && stage + k < sizes.summed {
            if layout.weight_gradient {
                value = read_source(source, sizes, stage + k, first_row + row, layout);
            } else {
                value = read_source(source, sizes, first_row + row, stage + k, layout);
            }
        }
        left[k * tile_rows + row] = value;
    }
}

#[cube]
fn stage_right(
    right: &mut [f32],
    other: &[f32],
    sizes: &Sizes,
    first_column: usize,
    stage: usize,
    #[comptime] layout: Layout,
) {
    let tile_columns = comptime!(layout.units_across * PATCH);
    let units = comptime!(layout.units_down * layout.units_across);
    for index in range_stepped(UNIT_POS as usize, comptime!(STAGE * tile_columns), units) {
        let k = stage + index / tile_columns;
        let column = first_column + index % tile_columns;
        let mut value = 0.0f32;
        if k < sizes.summed && column < layout.columns {
            if layout.weight_gradient {
                value = other[k * layout.columns + column];
            } else {
                value = read_weight(other, k, column, layout);
            }
        }
        right[index] = value;
    }
}

/// Indices before the start of an axis wrap round, so one comparison finds padding on both sides.
#[cube]
fn read_source(
    source: &[f32],
    sizes: &Sizes,
    step: usize,
    entry: usize,
    #[comptime] layout: Layout,
) -> f32 {
    let offset = entry / layout.source_channels;
    let (step_row, offset_row) = (step / sizes.x.steps, offset / layout.x.window);
    let step_plane = step_row / sizes.y.steps;
    let x = step % sizes.x.steps * layout.x.stride + offset % layout.x.window - layout.x.lead;
    let y =
        step_row % sizes.y.steps * layout.y.stride + offset_row % layout.y.window - layout.y.lead;
    let z =
        step_plane % sizes.z.steps * layout.z.stride + offset_row / layout.y.window - layout.z.lead;
    let mut value = 0.0f32;
    if x < sizes.x.source && y < sizes.y.source && z < sizes.z.source {
        let plane = step_plane / sizes.z.steps * sizes.z.source + z;
        let voxel = (plane * sizes.y.source + y) * sizes.x.source + x;
        value = source[voxel * layout.source_channels + entry % layout.source_channels];
    }
    value
}

#[cube]
fn read_weight(weights: &[f32], entry: usize, column: usize, #[comptime] layout: Layout) -> f32 {
    let (offset, phase) = (entry / layout.source_channels, column / layout.target_channels);
    let (offset_row, phase_row) = (offset / layout.x.window, phase / layout.x.phases);
    let x = tap(offset % layout.x.window, phase % layout.x.phases, layout.x);
    let y = tap(offset_row % layout.y.window, phase_row % layout.y.phases, layout.y);
    let z = tap(offset_row / layout.y.window, phase_row / layout.y.phases, layout.z);
    let mut value = 0.0f32;
    if x < layout.x.kernel && y < layout.y.kernel && z < layout.z.kernel {
        let matrix = (z * layout.y.kernel + y) * layout.x.kernel + x;
        value = weights[matrix * layout.source_channels * layout.target_channels
            + entry % layout.source_channels * layout.weights_per_source_channel
            + column % layout.target_channels * layout.weights_per_target_channel];
    }
    value
}

#[cube]
fn tap(offset: usize, phase: usize, #[comptime] pattern: Pattern) -> usize {
    (offset as i32 * pattern.taps_per_offset
        + phase as i32 * pattern.taps_per_phase
        + pattern.first_tap) as usize
}

#[cube]
fn write_target(
    target: &mut [f32],
    sizes: &Sizes,
    step: usize,
    column: usize,
    value: f32,
    #[comptime] layout: Layout,
) {
    let phase = column / layout.target_channels;
    let (step_row, phase_row) = (step / sizes.x.steps, phase / layout.x.phases);
    let step_plane = step_row / sizes.y.steps;
    let x = step % sizes.x.steps * layout.x.phases + phase % layout.x.phases - layout.x.shift;
    let y =
        step_row % sizes.y.steps * layout.y.phases + phase_row % layout.y.phases - layout.y.shift;
    let z =
        step_plane % sizes.z.steps * layout.z.phases + phase_row / layout.y.phases - layout.z.shift;
    if x < sizes.x.target && y < sizes.y.target && z < sizes.z.target {
        let plane = step_plane / sizes.z.steps * sizes.z.target + z;
        let voxel = (plane * sizes.y.target + y) * sizes.x.target + x;
        target[voxel * layout.target_channels + column % layout.target_channels] = value;
    }
}
