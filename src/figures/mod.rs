//! Slices, graphs and plots as drawings, shared by the window and the exports.

pub mod fonts;
pub mod slices;
