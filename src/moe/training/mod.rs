//! Learning a model from one label per scan.

mod augment;
mod batches;
mod data;
mod outlining;
mod spots;
mod stall;
mod temperature;
mod threshold;
mod trainer;
mod validation;

pub use data::{Data, Example};
pub use stall::StallWatch;
pub use trainer::Trainer;
pub use validation::{Preview, Validation};

use crate::Result;

/// Called between the scans of a long piece of work, which ends early if it fails.
pub type Proceed<'a> = &'a (dyn Fn() -> Result<()> + Sync);
