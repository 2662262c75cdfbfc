//! The built-in example: a synthetic cohort of scans and a synthetic region table.

mod brain;
mod lesion;
mod regions;

use std::fs;
use std::path::{Path, PathBuf};

use rand::SeedableRng;
use rand::rngs::StdRng;
use rayon::prelude::*;
use serde::Serialize;

use super::Reporter;
use crate::cohort::{Label, Side, Split};
use crate::table::{Cell, write_csv};
use crate::volume::{Stored, write_described};
use crate::{Error, Result, save};
use brain::Template;

const README: &str = include_str!("README.txt");
const TEMPLATE_LICENCE: &str = include_str!("../../../resources/tissue/LICENSE.txt");
const DESCRIPTION: &str = "Gyralens demo: synthetic image, not of any person";
/// Each split takes its subjects' lesion sides from this cycle; `None` is a healthy subject.
const SIDES: [Option<Side>; 8] = {
    let [left, right] = [Some(Side::Left), Some(Side::Right)];
    [left, None, right, Some(Side::Both), None, left, right, None]
};

/// Where the demo's files are.
#[derive(Clone, Debug, Serialize)]
pub struct Demo {
    pub cohort: PathBuf,
    /// A patient of the test split.
    pub example_scan: PathBuf,
    pub example_mask: PathBuf,
    pub region_table: PathBuf,
    /// The edges that truly differ between the region table's groups.
    pub changed_edges: PathBuf,
}

/// How large a cohort to make.
#[derive(Clone, Copy, Debug)]
pub struct Size {
    /// From 1 to 8.
    pub voxel_mm: f64,
    /// From 6 to 999. A fifth each, and at least two, are for validation and for test.
    pub subjects: usize,
}

impl Default for Size {
    fn default() -> Self {
        Self { voxel_mm: 2.0, subjects: 40 }
    }
}

struct Subject {
    number: usize,
    side: Option<Side>,
    split: Split,
}

impl Subject {
    fn name(&self) -> String {
        format!("synthetic-{:02}", self.number)
    }

    fn image(&self) -> String {
        format!("scans/{}_flair.nii.gz", self.name())
    }

    /// Training needs no masks, so it gets none.
    fn mask(&self) -> Option<String> {
        let has_mask = self.side.is_some() && self.split != Split::Train;
        has_mask.then(|| format!("masks/{}_mask.nii.gz", self.name()))
    }

    fn row(&self) -> Vec<Cell> {
        let label = if self.side.is_some() { Label::Patient } else { Label::Healthy };
        let side = self.side.map(|side| side.to_string());
        let (label, split) = (label.to_string(), self.split.to_string());
        let cells =
            [Some(self.name()), Some(self.image()), Some(label), side, Some(split), self.mask()];
        cells.map(Cell::from).into()
    }

    fn write(&self, folder: &Path, template: &Template, voxel_mm: f64) -> Result<()> {
        let mut random = StdRng::seed_from_u64(self.number as u64);
        let (scan, mask) = template.scan(voxel_mm, self.side, &mut random);
        write_described(&folder.join(self.image()), &[scan], Stored::Integer, DESCRIPTION)?;
        let write_mask =
            |name| write_described(&folder.join(name), &[mask], Stored::Mask, DESCRIPTION);
        self.mask().map_or(Ok(()), write_mask)
    }
}

/// Writes the demo, which is the same every time.
pub fn write(folder: &Path, reporter: &Reporter) -> Result<Demo> {
    write_sized(folder, Size::default(), reporter)
}

/// As [`write`], with a cohort of another size.
pub fn write_sized(folder: &Path, size: Size, reporter: &Reporter) -> Result<Demo> {
    if !(1.0..=8.0).contains(&size.voxel_mm) || !(6..=999).contains(&size.subjects) {
        let remedy = "Ask for 6 to 999 subjects, with voxels of 1 to 8 mm.";
        return Err(Error::new("The demo cannot be made in that size.", remedy));
    }
    let subjects = subjects(size.subjects);
    let example = subjects.iter().find(|subject| subject.split == Split::Test);
    let example = example.expect("there is a test split, and it starts with a patient");
    let demo = Demo {
        cohort: folder.join("cohort.csv"),
        example_scan: folder.join(example.image()),
        example_mask: folder.join(example.mask().unwrap_or_default()),
        region_table: folder.join("synthetic-regions.csv"),
        changed_edges: folder.join("synthetic-changed-edges.csv"),
    };
    claim(folder, &demo)?;
    let template = Template::load()?;
    reporter.stage("Making synthetic scans", subjects.len());
    subjects.par_iter().with_max_len(1).try_for_each(|subject| {
        subject.write(folder, &template, size.voxel_mm)?;
        reporter.advance()
    })?;
    let header = ["subject", "image", "label", "side", "split", "mask"];
    write_csv(&demo.cohort, &header, subjects.iter().map(Subject::row))?;
    regions::write(&demo.region_table, &demo.changed_edges)?;
    Ok(demo)
}

fn subjects(count: usize) -> Vec<Subject> {
    let held_out = (count / 5).max(2);
    let splits = Split::ALL.into_iter().zip([count - 2 * held_out, held_out, held_out]);
    let places =
        splits.flat_map(|(split, size)| (0..size).map(move |i| (split, SIDES[i % SIDES.len()])));
    (1..).zip(places).map(|(number, (split, side))| Subject { number, side, split }).collect()
}

/// Marks the folder as the demo's, unless that would replace files that are not the demo's own.
fn claim(folder: &Path, demo: &Demo) -> Result<()> {
    let readme = folder.join("README.txt");
    let is_ours =
        fs::read_to_string(&readme).is_ok_and(|text| text.lines().next() == README.lines().next());
    if let Some(file) = [&readme, &demo.cohort].into_iter().find(|file| !is_ours && file.exists()) {
        let remedy = "Choose a new or empty folder.";
        return Err(Error::new("The demo would overwrite this file.", remedy).in_file(file));
    }
    save(&readme, |out| write!(out, "{README}\n{TEMPLATE_LICENCE}"))
}
