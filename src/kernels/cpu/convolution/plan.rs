//! How a convolution is cut into pieces that fit the registers and the cache.

use std::ops::Range;

use super::simd::{Term, Vectors};
use super::winograd::{Point, Winograd};
use crate::kernels::geometry::{Convolution, Pass, Sweep};

/// Values that a block's products may take, to stay within the second-level cache.
const BLOCK_VALUES: usize = 40_000;
/// Steps in a block's plane that repay fetching the weights from memory.
const BLOCK_STEPS: usize = 192;
/// Packing a weight costs about as much as using it for this many steps.
const PACKING_STEPS: f64 = 60.0;

pub struct Plan<'a> {
    pub vectors: &'a dyn Vectors,
    pub sweep: Sweep,
    pub winograd: Winograd,
    /// The width of a panel of columns, in vectors.
    pub registers: usize,
    lanes: usize,
}

/// A band of rows within one Winograd tile of one volume.
pub struct Block {
    pub volume: usize,
    pub first_depth_step: usize,
    pub rows: Range<usize>,
}

impl<'a> Plan<'a> {
    pub fn new(vectors: &'a dyn Vectors, convolution: &Convolution, pass: Pass) -> Self {
        let cost = |(sweep, registers): &(Sweep, usize)| {
            let width = &sweep.axes[2];
            let columns = sweep.columns().next_multiple_of(registers * vectors.lanes());
            // A narrower panel loads more for each multiplication.
            let loading = 1.0 + 0.6 / (registers * registers) as f64;
            (columns * width.pattern.window * width.steps()) as f64 * loading
        };
        let (sweep, registers) = [1, 2, 4, 8, 16]
            .into_iter()
            .map(|fold| convolution.sweep(pass, fold))
            .flat_map(|sweep| vectors.panel_registers().iter().map(move |&width| (sweep, width)))
            .min_by(|a, b| cost(a).total_cmp(&cost(b)))
            .expect("there are candidates");
        let [depth, height, width] = &sweep.axes;
        let setup = PACKING_STEPS / (sweep.batch * height.steps() * width.steps()) as f64;
        let winograd = Winograd::cheapest(&depth.pattern, depth.steps(), setup);
        Self { vectors, sweep, winograd, registers, lanes: vectors.lanes() }
    }

    pub fn panel_width(&self) -> usize {
        self.registers * self.lanes
    }

    pub fn panels(&self) -> usize {
        self.sweep.columns().div_ceil(self.panel_width())
    }

    /// The values in one row of a window, which lie side by side in the source.
    pub fn run(&self) -> usize {
        self.sweep.axes[2].pattern.window * self.sweep.source_channels
    }

    /// The weights that one panel applies to one row of a window.
    pub fn run_weights(&self) -> usize {
        self.run() * self.panel_width()
    }

    /// How far the window moves in the source with each step along the width.
    pub fn values_per_step(&self) -> usize {
        self.sweep.axes[2].pattern.stride * self.sweep.source_channels
    }

    pub fn blocks(&self) -> Vec<Block> {
        let [depth, height, width] = self.sweep.axes.map(|axis| axis.steps());
        let row_values =
            self.winograd.points.len() * width * self.sweep.columns().max(self.values_per_step());
        let most_rows = (BLOCK_VALUES / row_values).max(BLOCK_STEPS.div_ceil(width));
        let rows = height.div_ceil(height.div_ceil(most_rows));
        let mut blocks = Vec::new();
        for volume in 0..self.sweep.batch {
            for first_depth_step in (0..depth).step_by(self.winograd.steps) {
                let bands = (0..height).step_by(rows).map(|row| row..height.min(row + rows));
                blocks.extend(bands.map(|rows| Block { volume, first_depth_step, rows }));
            }
        }
        blocks
    }
}

/// The source rows that a block reads at one Winograd point, transformed and padded at the sides.
#[derive(Default)]
pub struct Band {
    pub values: Vec<f32>,
    rows: Range<usize>,
    row_length: usize,
    terms: Vec<Term>,
}

impl Band {
    pub fn load(&mut self, plan: &Plan<'_>, source: &[f32], block: &Block, point: &Point) {
        let [depth, height, width] = &plan.sweep.axes;
        let channels = plan.sweep.source_channels;
        let source_row = width.source * channels;
        let lead = width.pattern.lead * channels;
        let inside = |padded: usize| padded.saturating_sub(height.pattern.lead).min(height.source);
        let last_window = (block.rows.end - 1) * height.pattern.stride;
        self.rows = inside(block.rows.start * height.pattern.stride)
            ..inside(last_window + height.pattern.window);
        self.row_length =
            ((width.steps() - 1) * plan.values_per_step() + plan.run()).max(lead + source_row);
        // Rows start at multiples of one length and are never written outside the source's width,
        // so the zeros at their sides last from block to block.
        self.values.resize(plan.winograd.planes * self.rows.len() * self.row_length, 0.0);

        let mut padded_rows = self.values.chunks_mut(self.row_length);
        for plane in 0..plan.winograd.planes {
            self.terms.clear();
            self.terms.extend(nonzero(&point.of_source).filter_map(|(position, coefficient)| {
                let z = depth.source_at(block.first_depth_step + position, plane)?;
                Some((coefficient, (block.volume * depth.source + z) * height.source * source_row))
            }));
            for (y, padded) in self.rows.clone().zip(&mut padded_rows) {
                plan.vectors.mix(
                    &mut padded[lead..lead + source_row],
                    &source[y * source_row..],
                    &self.terms,
                );
            }
        }
    }

    /// Where source row `y` of a plane begins.
    pub fn row_start(&self, plane: usize, y: usize) -> usize {
        (plane * self.rows.len() + y - self.rows.start) * self.row_length
    }
}

pub fn nonzero(coefficients: &[f32]) -> impl Iterator<Item = (usize, f32)> {
    coefficients.iter().copied().enumerate().filter(|&(_, coefficient)| coefficient != 0.0)
}
