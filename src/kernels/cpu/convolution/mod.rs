//! Convolutions on the processor.
//!
//! Along the depth, Winograd's algorithm turns a 3D convolution into a few 2D ones, by mixing whole
//! planes. Each 2D one is a matrix product that reads its windows straight from a padded band of
//! rows small enough to stay in the cache.

mod plan;
mod shared_slice;
mod simd;
mod sweep;
mod weight_gradient;
mod weights;
mod winograd;

use plan::Plan;
use simd::Vectors;
pub use simd::{instruction_set, native};

use crate::kernels::geometry::{Convolution, Pass};

pub fn run(
    vectors: &dyn Vectors,
    a: &[f32],
    b: &[f32],
    convolution: &Convolution,
    pass: Pass,
) -> Vec<f32> {
    let plan = Plan::new(vectors, convolution, pass);
    match pass {
        Pass::Forward | Pass::InputGradient => sweep::run(&plan, a, b),
        Pass::WeightGradient => weight_gradient::run(&plan, a, b),
    }
}

#[cfg(test)]
mod tests;
