//! Slices, graphs and plots as drawings, shared by the window and the exports.

mod axes;
pub mod drawing;
pub mod fonts;
mod key;
pub mod network;
pub mod slices;
pub mod svg;
