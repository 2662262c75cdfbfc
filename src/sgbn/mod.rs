//! Sparse Gaussian Bayesian networks.

mod settings;

pub use settings::{Method, Settings};
