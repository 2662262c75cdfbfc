//! The weight gradient: the forward sweep's product, summed over the steps instead of the window.

use rayon::prelude::*;

use super::plan::{Band, Block, Plan, nonzero};
use super::simd::{Product, Segment, Term};
use super::weights::{packed_length, packed_start, unpack};

/// Packed weights up to this many are small enough for each task to sum a whole copy of its own.
const SMALL_WEIGHTS: usize = 160_000;
/// Fixed rather than taken from the thread count, since it decides the order of the additions.
const TASKS: usize = 32;
const TASK_COLUMNS: usize = 128;

pub fn run(plan: &Plan<'_>, input: &[f32], of_output: &[f32]) -> Vec<f32> {
    let (blocks, panels) = (plan.blocks(), plan.panels());
    // A unit is one panel at one point. Large weights are shared out by units, small ones by blocks.
    let units = plan.winograd.points.len() * panels;
    let (units_per_task, copies) = if packed_length(plan) <= SMALL_WEIGHTS {
        (units, TASKS)
    } else {
        let widest = (TASK_COLUMNS / plan.panel_width()).max(1);
        ((1..=widest).rev().find(|&group| panels.is_multiple_of(group)).unwrap_or(1), 1)
    };
    let shares: Vec<&[Block]> = blocks.chunks(blocks.len().div_ceil(copies)).collect();
    let unit_length = packed_start(plan, 0, 1, 0, 0);

    let mut sums = vec![0.0; shares.len() * packed_length(plan)];
    let tasks = sums.par_chunks_mut(units_per_task * unit_length).enumerate();
    tasks.for_each_init(Scratch::default, |scratch, (task, sums)| {
        let first_unit = task * units_per_task;
        for block in shares[first_unit / units] {
            for (in_task, sums) in sums.chunks_mut(unit_length).enumerate() {
                let unit = (first_unit + in_task) % units;
                let (point, panel) = (&plan.winograd.points[unit / panels], unit % panels);
                if in_task == 0 || panel == 0 {
                    scratch.band.load(plan, input, block, point);
                    scratch.load_gradient(plan, of_output, block, &point.in_steps);
                }
                scratch.add_panel(plan, block, panel, sums);
            }
        }
    });
    unpack(plan, &sums)
}

#[derive(Default)]
struct Scratch {
    band: Band,
    segments: Vec<Segment>,
    /// The output's gradient at one point, as `[row][step][column]`.
    gradient: Vec<f32>,
    /// One panel's columns of that.
    panel: Vec<f32>,
}

impl Scratch {
    fn load_gradient(
        &mut self,
        plan: &Plan<'_>,
        of_output: &[f32],
        block: &Block,
        in_steps: &[f32],
    ) {
        let [depth, height, width] = &plan.sweep.axes;
        let output_row = width.target * plan.sweep.target_channels;
        let terms: Vec<Term> = nonzero(in_steps)
            .filter_map(|(in_tile, share)| {
                let z = depth.target_at(block.first_depth_step + in_tile, 0)?;
                Some((share, (block.volume * depth.target + z) * height.target * output_row))
            })
            .collect();
        // A folded row may end in phases beyond the output, which keep their zeros.
        let row_length = width.steps() * plan.sweep.columns();
        self.gradient.resize(block.rows.len() * row_length, 0.0);
        for (row, out) in block.rows.clone().zip(self.gradient.chunks_mut(row_length)) {
            plan.vectors.mix(&mut out[..output_row], &of_output[row * output_row..], &terms);
        }
    }

    fn add_panel(&mut self, plan: &Plan<'_>, block: &Block, panel: usize, sums: &mut [f32]) {
        let [_, height, width] = &plan.sweep.axes;
        let (columns, panel_width, steps) =
            (plan.sweep.columns(), plan.panel_width(), width.steps());
        let right = if columns == panel_width {
            &self.gradient
        } else {
            let taken = panel * panel_width..columns.min((panel + 1) * panel_width);
            self.panel.resize(block.rows.len() * steps * panel_width, 0.0);
            for (out, step) in self.panel.chunks_mut(panel_width).zip(self.gradient.chunks(columns))
            {
                out[..taken.len()].copy_from_slice(&step[taken.clone()]);
            }
            &self.panel
        };
        for (window_row, out) in sums.chunks_mut(plan.run_weights()).enumerate() {
            let (plane, offset) =
                (window_row / height.pattern.window, window_row % height.pattern.window);
            self.segments.clear();
            self.segments.extend(block.rows.clone().enumerate().filter_map(|(in_band, row)| {
                Some((
                    self.band.row_start(plane, height.source_at(row, offset)?),
                    in_band * steps * panel_width,
                ))
            }));
            plan.vectors.multiply(Product {
                left: &self.band.values,
                left_per_row: 1,
                left_per_step: plan.values_per_step(),
                right,
                registers: plan.registers,
                segments: &self.segments,
                segment_length: steps,
                rows: plan.run(),
                out,
                out_per_row: panel_width,
                accumulate: true,
            });
        }
    }
}
