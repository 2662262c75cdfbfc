//! Telling what kind of thing each opened path is.

use std::path::{Path, PathBuf};

use crate::jobs::network::NetworkModel;
use crate::moe::Model;
use crate::{Error, Result, cohort, table, volume};

#[derive(Default)]
pub struct Sorted {
    pub scans: Vec<PathBuf>,
    pub model: Option<PathBuf>,
    pub cohort: Option<PathBuf>,
    pub region_tables: Vec<PathBuf>,
    pub network_model: Option<PathBuf>,
    pub errors: Vec<Error>,
}

impl Sorted {
    /// Reads the files where their names do not tell.
    pub fn new(paths: Vec<PathBuf>) -> Self {
        let mut sorted = Self::default();
        for path in paths {
            if let Err(error) = sorted.add(&path) {
                sorted.errors.push(error.in_file(path));
            }
        }
        sorted
    }

    fn add(&mut self, path: &Path) -> Result<()> {
        let metadata = path.metadata().map_err(|error| Error::reading(path, &error))?;
        if metadata.is_dir() {
            return self.add_folder(path);
        }
        if volume::is_scan(path) {
            self.add_scan(path);
        } else if table::is_table(path) && cohort::lists_scans(path)? {
            only(&mut self.cohort, path, "cohort")?;
        } else if table::is_table(path) {
            self.region_tables.push(path.to_owned());
        } else if path.extension().is_some_and(|name| name == "json") {
            NetworkModel::open(path)?;
            only(&mut self.network_model, path, "network model")?;
        } else if path.extension().is_some_and(|name| name == "model") || Model::open(path).is_ok()
        {
            only(&mut self.model, path, "model")?;
        } else {
            return Err(Error::new(
                "This is not a kind of file that Gyralens opens.",
                "Choose a NIfTI scan (.nii, .nii.gz, .hdr), a model, or a table (.csv, .tsv, .xlsx).",
            ));
        }
        Ok(())
    }

    /// A folder of scans is opened as cases, unless a table beside them makes it a cohort.
    fn add_folder(&mut self, folder: &Path) -> Result<()> {
        let entries = folder.read_dir().map_err(|error| Error::reading(folder, &error))?;
        let visible = entries
            .flatten()
            .filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
        let mut scans: Vec<_> =
            visible.map(|entry| entry.path()).filter(|path| volume::is_scan(path)).collect();
        if scans.is_empty()
            && cohort::table_in(folder).is_none()
            && table::regions::holds_stats(folder)
        {
            self.region_tables.push(folder.to_owned());
            return Ok(());
        }
        if scans.is_empty() || cohort::table_in(folder).is_some() {
            return only(&mut self.cohort, folder, "cohort");
        }
        scans.sort();
        scans.iter().for_each(|scan| self.add_scan(scan));
        Ok(())
    }

    /// Both halves of a pair are one scan.
    fn add_scan(&mut self, path: &Path) {
        let header = volume::files(path).swap_remove(0);
        if !self.scans.contains(&header) {
            self.scans.push(header);
        }
    }
}

fn only(slot: &mut Option<PathBuf>, path: &Path, kind: &str) -> Result<()> {
    if slot.get_or_insert_with(|| path.to_owned()) == path {
        return Ok(());
    }
    Err(Error::new(
        format!("Only one {kind} is open at a time, so this one was left out."),
        "Open it on its own.",
    ))
}
