//! Grids, volumes and their files.

mod grid;

pub use grid::Grid;

/// One value per voxel of a grid, the first axis varying fastest.
#[derive(Clone, Debug, PartialEq)]
pub struct Volume {
    pub grid: Grid,
    pub voxels: Vec<f32>,
}
