//! What comparing the methods yields.

use serde::Serialize;

use super::{Method, Sample, Score};
use crate::Finding;

#[derive(Clone, Debug)]
pub struct Comparison {
    pub methods: Vec<MethodScores>,
    /// One for each pair of methods; none with a single split.
    pub tests: Vec<PairedTest>,
    /// The balanced accuracy of guessing.
    pub chance: f64,
    pub sample: Sample,
    pub findings: Vec<Finding>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct MethodScores {
    #[serde(skip)]
    pub method: Method,
    #[serde(flatten)]
    pub mean: Score,
    /// The standard deviation over the splits; `None` with a single split.
    pub balanced_accuracy_sd: Option<f64>,
    /// The one-sided corrected resampled t-test of balanced accuracy against chance.
    pub p_chance: Option<f64>,
    pub splits: Vec<Score>,
}

/// Two-sided paired t-tests on balanced accuracy.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct PairedTest {
    pub first: Method,
    pub second: Method,
    /// First minus second.
    pub difference: f64,
    /// Nadeau and Bengio's test, which allows for the overlap of the splits. Report this one.
    pub p_corrected: f64,
    /// The plain test, which overstates significance.
    pub p_plain: f64,
}
