//! NIfTI-1 files. The nifti crate parses the header; voxels and geometry are handled here, since
//! the crate misreads a NaN slope and padding before the voxels, and panics on some quaternions.

mod encoding;
mod geometry;
mod header;
mod read;
mod write;

pub use read::Reader;
pub use write::{Stored, convert, write, write_described};
