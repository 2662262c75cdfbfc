//! The choices that shape learning.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    /// One graph for all groups, with weights that differ only where the data say so
    #[default]
    Joint,
    /// H-SGBN: one network per group, each learned on its own
    H,
    /// DL-SGBN: H-SGBN, then tuned through a support vector machine
    Dl,
    /// MM-SGBN: H-SGBN, then tuned for the margin between the groups
    Mm,
    /// A linear discriminant without a network, as the yardstick of a comparison
    Lda,
}

impl Method {
    pub const NETWORKS: [Self; 4] = [Self::Joint, Self::H, Self::Dl, Self::Mm];
    pub const ALL: [Self; 5] = [Self::Joint, Self::H, Self::Dl, Self::Mm, Self::Lda];

    /// The name in commands and in JSON.
    pub fn key(self) -> &'static str {
        match self {
            Self::Joint => "joint",
            Self::H => "h",
            Self::Dl => "dl",
            Self::Mm => "mm",
            Self::Lda => "lda",
        }
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Joint => "Joint",
            Self::H => "H-SGBN",
            Self::Dl => "DL-SGBN",
            Self::Mm => "MM-SGBN",
            Self::Lda => "Linear discriminant",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// Discriminative learning may raise a group's squared error to this multiple of its start.
    pub fit_tolerance: f64,
    /// Classify from only this many regions, those whose training means differ most.
    pub top_regions: Option<usize>,
    pub seed: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self { fit_tolerance: 1.01, top_regions: None, seed: 0 }
    }
}
