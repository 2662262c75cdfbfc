//! Judging a model.

mod confounds;
mod folds;
mod others;
mod scores;
mod statistics;
pub mod study;
