//! Testing which regional means and which edges differ between groups.

mod edges;
mod means;
mod permutation;

pub use self::edges::{EdgeTest, partial_values, test_edges};
pub use self::means::{MeanTest, test_means};
pub use self::permutation::{Advance, Contrast, Design};
