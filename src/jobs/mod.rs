//! Each thing that a user can ask for. The window and the commands are fronts on these.

mod job;
pub mod network;

pub use job::{Job, Progress, Reporter};
