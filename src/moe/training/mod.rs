//! Learning a model from one label per scan.

mod augment;
mod data;
mod growth;
mod stall;
mod threshold;
mod trainer;
mod validation;

pub use data::{Data, Example, Part};
pub use stall::StallWatch;
pub use trainer::{Preview, Trainer};
pub use validation::Validation;

use crate::Result;

/// Called between the scans of a long piece of work, which ends early if it fails.
pub type Proceed<'a> = &'a (dyn Fn() -> Result<()> + Sync);
