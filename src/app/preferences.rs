//! The choices that outlast the window. They hold no path and nothing about a patient.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::figures::slices::Convention;
use crate::{Result, save};

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Preferences {
    pub light_theme: bool,
    pub convention: Convention,
}

impl Preferences {
    /// The defaults, if the file is missing or damaged.
    pub fn read(path: &Path) -> Self {
        let bytes = std::fs::read(path).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        save(path, |file| Ok(serde_json::to_writer_pretty(file, self)?))
    }
}
