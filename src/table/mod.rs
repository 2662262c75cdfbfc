//! Tables as people save them.

pub mod regions;
