//! Learning brain networks, comparing the methods, and classifying new subjects.

mod analysis;
mod comparison;
mod options;
mod prediction;
mod sample;

pub use analysis::{
    Analysis, Difference, Edge, GroupNetwork, LearnedChange, RegionalDifference, SIGNIFICANCE,
    Scatter,
};
pub use comparison::{Comparison, MethodScores, PairedTest, Score};
pub use options::{CompareOptions, FitOptions, Splits};
pub use prediction::{EdgeEvidence, Prediction, Predictions, RegionEvidence};
pub use sample::{Balance, Sample};

pub use crate::sgbn::{Method, Settings};
