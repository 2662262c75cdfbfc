//! Where voxels lie in the patient.

use nalgebra::Affine3;

/// A box of voxels, placed in RAS millimetres.
#[derive(Clone, Debug, PartialEq)]
pub struct Grid {
    pub shape: [usize; 3],
    pub world_from_voxel: Affine3<f64>,
    /// False when the file gave no orientation, so that left and right are unknown.
    pub oriented: bool,
}
