//! Moving weights between the tensor's layout and the transformed panels that the products use.
#![allow(unsafe_code)]

use rayon::prelude::*;

use super::plan::{Plan, nonzero};
use super::shared_slice::SharedSlice;
use super::simd::Term;

/// Source channels handled at a time, so that the copies stay in the first-level cache.
const CHANNELS_AT_ONCE: usize = 64;

/// Where the weights for a row of the window begin, in the layout
/// `[point][panel][plane][window row][run][panel column]`.
pub fn packed_start(
    plan: &Plan<'_>,
    point: usize,
    panel: usize,
    plane: usize,
    window_row: usize,
) -> usize {
    let plane = (point * plan.panels() + panel) * plan.winograd.planes + plane;
    (plane * plan.sweep.axes[1].pattern.window + window_row) * plan.run_weights()
}

pub fn packed_length(plan: &Plan<'_>) -> usize {
    packed_start(plan, plan.winograd.points.len(), 0, 0, 0)
}

/// Some source channels in one row of the window. No two pieces share a weight.
struct Piece {
    window_row: usize,
    first_channel: usize,
    channels: usize,
}

impl Piece {
    fn all(plan: &Plan<'_>) -> Vec<Self> {
        let channels = plan.sweep.source_channels;
        let in_row = |window_row| {
            (0..channels).step_by(CHANNELS_AT_ONCE).map(move |first_channel| Self {
                window_row,
                first_channel,
                channels: CHANNELS_AT_ONCE.min(channels - first_channel),
            })
        };
        (0..plan.sweep.axes[1].pattern.window).flat_map(in_row).collect()
    }

    /// Each panel, with each offset along the window's width.
    fn places(plan: &Plan<'_>) -> impl Iterator<Item = (usize, usize)> {
        let panels = plan.panels();
        (0..plan.sweep.axes[2].pattern.window)
            .flat_map(move |x| (0..panels).map(move |panel| (panel, x)))
    }

    fn packed_start(
        &self,
        plan: &Plan<'_>,
        point: usize,
        plane: usize,
        (panel, x): (usize, usize),
    ) -> usize {
        let in_run = x * plan.sweep.source_channels + self.first_channel;
        packed_start(plan, point, panel, plane, self.window_row) + in_run * plan.panel_width()
    }

    /// Calls `visit` with the index in a `[channel][panel column]` slice, and in the tensor, of each
    /// weight at depth `z` of the window.
    #[inline(always)]
    fn for_each_weight(
        &self,
        plan: &Plan<'_>,
        z: usize,
        (panel, x): (usize, usize),
        mut visit: impl FnMut(usize, usize),
    ) {
        let (sweep, width) = (&plan.sweep, plan.panel_width());
        let end = sweep.columns().min((panel + 1) * width);
        let mut column = panel * width;
        while column < end {
            let (phases, target_channel) = sweep.split_column(column);
            let same_phase = (sweep.target_channels - target_channel).min(end - column);
            let mut axes = sweep.axes.iter().zip([z, self.window_row, x]).zip(phases);
            let tap = axes.try_fold(0, |tap, ((axis, offset), phase)| {
                Some(tap * axis.pattern.kernel + axis.tap(offset, phase)?)
            });
            if let Some(tap) = tap {
                let (per_source, per_target) =
                    (sweep.weights_per_source_channel, sweep.weights_per_target_channel);
                let first = tap * sweep.source_channels * sweep.target_channels
                    + self.first_channel * per_source
                    + target_channel * per_target;
                let in_panel = column - panel * width;
                for channel in 0..self.channels {
                    for next in 0..same_phase {
                        visit(
                            channel * width + in_panel + next,
                            first + channel * per_source + next * per_target,
                        );
                    }
                }
            }
            column += same_phase;
        }
    }
}

pub fn pack(plan: &Plan<'_>, weights: &[f32]) -> Vec<f32> {
    let mut packed = vec![0.0; packed_length(plan)];
    let shared = SharedSlice::new(&mut packed);
    let (window_depth, planes) = (plan.sweep.axes[0].pattern.window, plan.winograd.planes);
    Piece::all(plan).par_iter().for_each(|piece| {
        let length = piece.channels * plan.panel_width();
        let mut slices = vec![0.0; window_depth * length];
        let mut terms: Vec<Term> = Vec::new();
        for place in Piece::places(plan) {
            slices.fill(0.0);
            for (z, slice) in slices.chunks_mut(length).enumerate() {
                piece.for_each_weight(plan, z, place, |at, weight| slice[at] = weights[weight]);
            }
            for (index, point) in plan.winograd.points.iter().enumerate() {
                for plane in 0..planes {
                    terms.clear();
                    let depths =
                        nonzero(&point.of_taps).map(|(tap, share)| (share, tap * planes + plane));
                    terms.extend(
                        depths
                            .filter(|&(_, z)| z < window_depth)
                            .map(|(share, z)| (share, z * length)),
                    );
                    // SAFETY: pieces differ in their window row or their channels.
                    let out = unsafe {
                        shared.part(piece.packed_start(plan, index, plane, place), length)
                    };
                    plan.vectors.mix(out, &slices, &terms);
                }
            }
        }
    });
    packed
}

/// The transpose of [`pack`] for a forward sweep, summed over several packed copies.
pub fn unpack(plan: &Plan<'_>, copies: &[f32]) -> Vec<f32> {
    let (sweep, planes) = (&plan.sweep, plan.winograd.planes);
    let taps = sweep.product(|axis| axis.pattern.kernel);
    let mut weights = vec![0.0; taps * sweep.source_channels * sweep.target_channels];
    let shared = SharedSlice::new(&mut weights);
    Piece::all(plan).par_iter().for_each(|piece| {
        let mut slice = vec![0.0; piece.channels * plan.panel_width()];
        let mut terms: Vec<Term> = Vec::new();
        for z in 0..sweep.axes[0].pattern.window {
            for place in Piece::places(plan) {
                terms.clear();
                for (index, point) in plan.winograd.points.iter().enumerate() {
                    let start = piece.packed_start(plan, index, z % planes, place);
                    let in_copies = (start..copies.len()).step_by(packed_length(plan));
                    terms.extend(in_copies.map(|start| (point.of_taps[z / planes], start)));
                }
                plan.vectors.mix(&mut slice, copies, &terms);
                // SAFETY: in a forward sweep each row of the window has its own taps, so pieces
                // differ in their taps or their channels.
                piece.for_each_weight(plan, z, place, |at, weight| unsafe {
                    shared.part(weight, 1)[0] += slice[at]
                });
            }
        }
    });
    weights
}
