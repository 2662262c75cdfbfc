//! Each thing that a user can ask for. The window and the commands are fronts on these.

mod command;
pub mod convert;
pub mod info;
mod job;
pub mod network;

pub use command::CommandLine;
pub use job::{Job, Progress, Reporter};
