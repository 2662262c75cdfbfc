//! The index arithmetic of convolutions, shared by the CPU and GPU kernels.

use std::array::from_fn;

use serde::{Deserialize, Serialize};

/// How a kernel moves over depth, height and width. The padding is less than the kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Window {
    pub kernel: [usize; 3],
    pub stride: [usize; 3],
    pub padding: [usize; 3],
}

impl Window {
    pub fn cube(kernel: usize, stride: usize, padding: usize) -> Self {
        Self { kernel: [kernel; 3], stride: [stride; 3], padding: [padding; 3] }
    }

    /// The extent of a convolution's output; zero along an axis where the kernel does not fit.
    pub fn output(&self, input: [usize; 3]) -> [usize; 3] {
        from_fn(|axis| {
            let room = (input[axis] + 2 * self.padding[axis]).checked_sub(self.kernel[axis]);
            room.map_or(0, |room| room / self.stride[axis] + 1)
        })
    }

    /// The extent of a transposed convolution's output.
    pub fn transposed_output(&self, coarse: [usize; 3]) -> [usize; 3] {
        from_fn(|axis| {
            let covered = coarse[axis] * self.stride[axis] + self.kernel[axis];
            covered.saturating_sub(self.stride[axis] + 2 * self.padding[axis])
        })
    }
}

/// The three bilinear maps between a convolution's input, weights and output. Each one's
/// derivatives are the other two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    /// Input and weights give the output.
    Forward,
    /// The output's gradient and the weights give the input's.
    InputGradient,
    /// The input and the output's gradient give the weights'.
    WeightGradient,
}

#[derive(Clone, Copy, Debug)]
pub struct Convolution {
    pub batch: usize,
    pub input: [usize; 3],
    pub inputs: usize,
    pub outputs: usize,
    pub window: Window,
}

impl Convolution {
    pub fn operand_shapes(&self, pass: Pass) -> [[usize; 5]; 2] {
        match pass {
            Pass::Forward => [Pass::InputGradient, Pass::WeightGradient],
            Pass::InputGradient => [Pass::Forward, Pass::WeightGradient],
            Pass::WeightGradient => [Pass::InputGradient, Pass::Forward],
        }
        .map(|maker| self.result_shape(maker))
    }

    pub fn result_shape(&self, pass: Pass) -> [usize; 5] {
        let volume = |[d, h, w]: [usize; 3], channels| [self.batch, d, h, w, channels];
        let [d, h, w] = self.window.kernel;
        match pass {
            Pass::Forward => volume(self.window.output(self.input), self.outputs),
            Pass::InputGradient => volume(self.input, self.inputs),
            Pass::WeightGradient => [d, h, w, self.inputs, self.outputs],
        }
    }

    /// The sweep of a pass, yielding `fold` times as many voxels a step along the width as it must.
    /// The weight gradient uses the forward sweep.
    pub fn sweep(&self, pass: Pass, fold: usize) -> Sweep {
        let transposed = pass == Pass::InputGradient;
        let output = self.window.output(self.input);
        let axes = from_fn(|axis| {
            let Window { kernel, stride, padding } = self.window;
            let make = if transposed { Axis::transposed } else { Axis::forward };
            let fold = if axis == 2 { fold } else { 1 };
            make(self.input[axis], output[axis], kernel[axis], stride[axis], padding[axis], fold)
        });
        let (input_side, output_side) = ((self.inputs, self.outputs), (self.outputs, 1));
        let (source, target) =
            if transposed { (output_side, input_side) } else { (input_side, output_side) };
        Sweep {
            batch: self.batch,
            axes,
            source_channels: source.0,
            target_channels: target.0,
            weights_per_source_channel: source.1,
            weights_per_target_channel: target.1,
        }
    }
}

/// A pass as a matrix product. A window slides over the source; each step is a row, and yields one
/// column for each channel of each of a few neighbouring target voxels, called phases.
///
/// A strided input gradient has `stride` phases an axis, so it multiplies no inserted zeros.
/// Folding adds phases, so that a layer with few channels still fills the vector registers.
#[derive(Clone, Copy, Debug)]
pub struct Sweep {
    pub batch: usize,
    pub axes: [Axis; 3],
    pub source_channels: usize,
    pub target_channels: usize,
    /// Strides within one tap's matrix of weights.
    pub weights_per_source_channel: usize,
    pub weights_per_target_channel: usize,
}

impl Sweep {
    pub fn columns(&self) -> usize {
        self.product(|axis| axis.pattern.phases) * self.target_channels
    }

    pub fn product(&self, of: impl Fn(&Axis) -> usize) -> usize {
        self.axes.iter().map(of).product()
    }

    /// The phase along each axis, and the channel, of a column.
    pub fn split_column(&self, column: usize) -> ([usize; 3], usize) {
        let [_, y, x] = self.axes.map(|axis| axis.pattern.phases);
        let phase = column / self.target_channels;
        ([phase / x / y, phase / x % y, phase % x], column % self.target_channels)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Axis {
    pub source: usize,
    pub target: usize,
    pub pattern: Pattern,
}

/// What a sweep does along one axis, whatever that axis's length. Step `s` reads the source from
/// `s * stride - lead` for `window` voxels, and writes the target from `s * phases - shift`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pattern {
    pub window: usize,
    pub stride: usize,
    pub lead: usize,
    pub phases: usize,
    pub shift: usize,
    pub kernel: usize,
    pub first_tap: i32,
    pub taps_per_offset: i32,
    pub taps_per_phase: i32,
}

impl Axis {
    fn forward(
        input: usize,
        output: usize,
        kernel: usize,
        stride: usize,
        padding: usize,
        fold: usize,
    ) -> Self {
        let pattern = Pattern {
            window: kernel + (fold - 1) * stride,
            stride: stride * fold,
            lead: padding,
            phases: fold,
            shift: 0,
            kernel,
            first_tap: 0,
            taps_per_offset: 1,
            taps_per_phase: -(stride as i32),
        };
        Self { source: input, target: output, pattern }
    }

    fn transposed(
        input: usize,
        output: usize,
        kernel: usize,
        stride: usize,
        padding: usize,
        fold: usize,
    ) -> Self {
        // Shifting to a multiple of the stride lets all phases share the narrowest window.
        let shift = padding % stride;
        let whole_padding = padding - shift;
        let lead = (kernel - 1 - whole_padding) / stride;
        let pattern = Pattern {
            window: lead + fold + whole_padding / stride,
            stride: fold,
            lead,
            phases: stride * fold,
            shift,
            kernel,
            first_tap: (whole_padding + lead * stride) as i32,
            taps_per_offset: -(stride as i32),
            taps_per_phase: 1,
        };
        Self { source: output, target: input, pattern }
    }

    pub fn steps(&self) -> usize {
        (self.target + self.pattern.shift).div_ceil(self.pattern.phases)
    }

    /// The source voxel at `offset` in the window of `step`, unless that is padding.
    pub fn source_at(&self, step: usize, offset: usize) -> Option<usize> {
        let padded = step * self.pattern.stride + offset;
        padded.checked_sub(self.pattern.lead).filter(|&at| at < self.source)
    }

    /// The target voxel of a step's phase, unless it lies outside.
    pub fn target_at(&self, step: usize, phase: usize) -> Option<usize> {
        let shifted = step * self.pattern.phases + phase;
        shifted.checked_sub(self.pattern.shift).filter(|&at| at < self.target)
    }

    /// The kernel tap that joins an offset in the window to a phase, if there is one.
    pub fn tap(&self, offset: usize, phase: usize) -> Option<usize> {
        let Pattern { first_tap, taps_per_offset, taps_per_phase, kernel, .. } = self.pattern;
        let tap = first_tap + offset as i32 * taps_per_offset + phase as i32 * taps_per_phase;
        usize::try_from(tap).ok().filter(|&tap| tap < kernel)
    }
}
