//! Tensor operations on SIMD and on wgpu.
