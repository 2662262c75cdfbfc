//! What a user asks of the network jobs.

use std::path::PathBuf;

use crate::sgbn::{Method, Settings};

#[derive(Clone, Debug, PartialEq)]
pub struct FitOptions {
    pub method: Method,
    pub settings: Settings,
    /// The group that the others are compared with. By default it is the one named like a control
    /// group, or else the largest.
    pub reference: Option<String>,
    /// Resamples behind each edge's stability; with none, stability is unknown.
    pub bootstraps: usize,
    pub permutations: usize,
}

impl Default for FitOptions {
    fn default() -> Self {
        Self {
            method: Method::default(),
            settings: Settings::default(),
            reference: None,
            bootstraps: 100,
            permutations: 1999,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Splits {
    /// So many stratified splits that keep families together and train on two thirds.
    Random(usize),
    /// A table of subject ids with one column of `train` and `test` for each split.
    File(PathBuf),
}

#[derive(Clone, Debug, PartialEq)]
pub struct CompareOptions {
    pub methods: Vec<Method>,
    pub settings: Settings,
    /// As in [`FitOptions`]; here it only sets the order of the groups.
    pub reference: Option<String>,
    pub splits: Splits,
}

impl Default for CompareOptions {
    fn default() -> Self {
        Self {
            methods: Method::ALL.to_vec(),
            settings: Settings::default(),
            reference: None,
            splits: Splits::Random(50),
        }
    }
}
