//! The forward pass and the input gradient.
#![allow(unsafe_code)]

use std::ops::Range;

use rayon::prelude::*;

use super::plan::{Band, Block, Plan};
use super::shared_slice::SharedSlice;
use super::simd::{Product, Segment, Term};
use super::weights::{pack, packed_start};

/// Weights that are applied to all of a block before the next are fetched.
const WEIGHTS_AT_ONCE: usize = 16_384;
/// Columns in one task. Fewer repeat the transform of the source; more overflow the cache.
const TASK_COLUMNS: Range<usize> = 32..128;
const TASKS_PER_THREAD: usize = 4;

pub fn run(plan: &Plan<'_>, source: &[f32], weights: &[f32]) -> Vec<f32> {
    let sweep = &plan.sweep;
    let packed = pack(plan, weights);
    let mut target =
        vec![0.0; sweep.batch * sweep.product(|axis| axis.target) * sweep.target_channels];
    let shared = SharedSlice::new(&mut target);

    let (blocks, panels) = (plan.blocks(), plan.panels());
    let groups = (TASKS_PER_THREAD * rayon::current_num_threads()).div_ceil(blocks.len());
    let columns = (sweep.columns() / groups).clamp(TASK_COLUMNS.start, TASK_COLUMNS.end);
    let group = columns.div_ceil(plan.panel_width());
    let tasks = (0..panels).step_by(group).flat_map(|first| {
        blocks.iter().map(move |block| Task {
            plan,
            block,
            panels: first..panels.min(first + group),
        })
    });
    tasks.collect::<Vec<_>>().par_iter().for_each_init(Scratch::default, |scratch, task| {
        task.multiply(source, &packed, scratch);
        task.store(scratch, &shared);
    });
    target
}

#[derive(Default)]
struct Scratch {
    band: Band,
    segments: Vec<Segment>,
    /// `[point][row][step][column]`
    products: Vec<f32>,
    finished_row: Vec<f32>,
}

/// Some columns of one block.
struct Task<'a> {
    plan: &'a Plan<'a>,
    block: &'a Block,
    panels: Range<usize>,
}

impl Task<'_> {
    fn width(&self) -> usize {
        self.panels.len() * self.plan.panel_width()
    }

    fn row_length(&self) -> usize {
        self.plan.sweep.axes[2].steps() * self.width()
    }

    fn multiply(&self, source: &[f32], packed: &[f32], scratch: &mut Scratch) {
        let Self { plan, block, .. } = *self;
        let Scratch { band, segments, products, .. } = scratch;
        let [_, height, width] = &plan.sweep.axes;
        let (steps, row_length) = (width.steps(), self.row_length());
        let per_point = block.rows.len() * row_length;
        products.resize(plan.winograd.points.len() * per_point, 0.0);
        let window_rows: Vec<_> = (0..plan.winograd.planes)
            .flat_map(|plane| (0..height.pattern.window).map(move |offset| (plane, offset)))
            .collect();
        let rows_at_once = WEIGHTS_AT_ONCE.div_ceil(plan.run_weights());

        for (index, (point, products)) in
            plan.winograd.points.iter().zip(products.chunks_mut(per_point)).enumerate()
        {
            band.load(plan, source, block, point);
            for (in_task, panel) in self.panels.clone().enumerate() {
                let weights = &packed[packed_start(plan, index, panel, 0, 0)..];
                for (chunk, window_rows) in window_rows.chunks(rows_at_once).enumerate() {
                    for (row, out) in block.rows.clone().zip(products.chunks_mut(row_length)) {
                        segments.clear();
                        segments.extend(window_rows.iter().filter_map(|&(plane, offset)| {
                            let left = band.row_start(plane, height.source_at(row, offset)?);
                            Some((
                                left,
                                (plane * height.pattern.window + offset) * plan.run_weights(),
                            ))
                        }));
                        plan.vectors.multiply(Product {
                            left: &band.values,
                            left_per_row: plan.values_per_step(),
                            left_per_step: 1,
                            right: weights,
                            registers: plan.registers,
                            segments,
                            segment_length: plan.run(),
                            rows: steps,
                            out: &mut out[in_task * plan.panel_width()..],
                            out_per_row: self.width(),
                            accumulate: chunk > 0,
                        });
                    }
                }
            }
        }
    }

    /// Transforms the products back into steps along the depth.
    fn store(&self, scratch: &mut Scratch, target: &SharedSlice<'_>) {
        let Self { plan, block, .. } = *self;
        let row_length = self.row_length();
        scratch.finished_row.resize(row_length, 0.0);
        for in_tile in
            0..plan.winograd.steps.min(plan.sweep.axes[0].steps() - block.first_depth_step)
        {
            let shares = plan.winograd.points.iter().map(|point| point.in_steps[in_tile]);
            let starts = (0..).step_by(block.rows.len() * row_length);
            let terms: Vec<Term> = shares.zip(starts).filter(|&(share, _)| share != 0.0).collect();
            for (in_band, row) in block.rows.clone().enumerate() {
                plan.vectors.mix(
                    &mut scratch.finished_row,
                    &scratch.products[in_band * row_length..],
                    &terms,
                );
                self.scatter(&scratch.finished_row, block.first_depth_step + in_tile, row, target);
            }
        }
    }

    /// Deals one row of steps out to the target rows of its phases.
    fn scatter(&self, finished: &[f32], depth_step: usize, row: usize, target: &SharedSlice<'_>) {
        let sweep = &self.plan.sweep;
        let [depth, height, width] = &sweep.axes;
        let per_step = width.pattern.phases * sweep.target_channels;
        let (shift, target_row) =
            (width.pattern.shift * sweep.target_channels, width.target * sweep.target_channels);
        let first = self.panels.start * self.plan.panel_width();
        let end = sweep.columns().min(first + self.width());

        for row_phase in first / per_step..end.div_ceil(per_step) {
            let z = depth.target_at(depth_step, row_phase / height.pattern.phases);
            let y = height.target_at(row, row_phase % height.pattern.phases);
            let Some((z, y)) = z.zip(y) else { continue };
            let row_start =
                ((self.block.volume * depth.target + z) * height.target + y) * target_row;
            let columns = first.max(row_phase * per_step)..end.min((row_phase + 1) * per_step);
            let copy = |step: usize, length: usize| {
                let shifted = step * per_step + columns.start - row_phase * per_step;
                let kept = shifted.max(shift)..(shifted + length).min(shift + target_row);
                if !kept.is_empty() {
                    let from = step * self.width() + columns.start - first + kept.start - shifted;
                    // SAFETY: a target value belongs to one step and one column, so to one task.
                    let out = unsafe { target.part(row_start + kept.start - shift, kept.len()) };
                    out.copy_from_slice(&finished[from..from + kept.len()]);
                }
            };
            if columns.len() == per_step && per_step == self.width() {
                copy(0, finished.len());
            } else {
                (0..width.steps()).for_each(|step| copy(step, columns.len()));
            }
        }
    }
}
