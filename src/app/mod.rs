//! The window.

pub mod paths;
pub mod shell;
pub mod status_bar;
pub mod theme;
pub mod widgets;
