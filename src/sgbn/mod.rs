//! Sparse Gaussian Bayesian networks.
