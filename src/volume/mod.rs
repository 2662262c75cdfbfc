//! Grids, volumes and their files.

mod grid;
mod gzip;
mod mask;
mod names;
mod nifti;
mod resample;

use std::path::Path;

pub use self::nifti::{Reader, Stored, convert, write, write_described};
pub use grid::Grid;
pub(crate) use grid::affine;
pub use mask::read_mask;
pub use names::{files, is_scan, stem};
pub use resample::Interpolation;

use crate::{Finding, Result};

/// One value per voxel of a grid, the first axis varying fastest.
#[derive(Clone, Debug, PartialEq)]
pub struct Volume {
    pub grid: Grid,
    pub voxels: Vec<f32>,
}

/// A volume as it was read from a file.
#[derive(Clone, Debug)]
pub struct Scan {
    /// The first volume of the file. Non-finite voxels are kept.
    pub volume: Volume,
    /// The header's free text.
    pub description: String,
    pub findings: Vec<Finding>,
}

impl Scan {
    /// Whether its header says that it is made up, as the demo's do.
    pub fn is_synthetic(&self) -> bool {
        self.description.to_lowercase().contains("synthetic")
    }
}

/// Reads the first volume of a file, and checks that the rest is whole.
pub fn read(path: &Path) -> Result<Scan> {
    let mut reader = Reader::open(path)?;
    let volume = reader.next_volume()?;
    let (description, count) = (reader.description(), reader.volume_count());
    let mut findings = reader.finish()?;
    if count > 1 {
        findings.push(Finding::note(format!("The file holds {count} volumes; the first is used.")));
    }
    Ok(Scan { volume, description, findings })
}
