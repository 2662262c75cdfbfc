//! Prepared scans, cut into healthy and diseased parts.

use crate::cohort::{Case, Label, Side, Split};
use crate::prepare::{self, Preparation};
use crate::volume::{self, Interpolation, Volume};
use crate::{Error, Finding, Result};

/// Left out on each side of the mid-plane, where a one-sided lesion may reach across.
const MIDLINE_MM: f64 = 5.0;

/// A whole brain or one hemisphere, with one label.
pub struct Part {
    pub image: Volume,
    pub diseased: bool,
    /// How surely each voxel lies in the outline that was grown from the model's own features.
    pub outline: Option<Volume>,
}

/// One case, prepared.
pub struct Example {
    pub subject: String,
    pub split: Split,
    pub parts: Vec<Part>,
    /// The whole brain and its reference mask, for a validation case that has one. Training cases
    /// never do, whatever the cohort lists.
    pub reference: Option<(Volume, Volume)>,
    pub tissue_ml: f64,
    pub synthetic: bool,
}

impl Example {
    pub fn load(case: &Case, preparation: &Preparation) -> Result<(Self, Vec<Finding>)> {
        let scan = volume::read(&case.image)?;
        let synthetic = scan.is_synthetic();
        let mut findings: Vec<_> =
            scan.findings.into_iter().map(|finding| finding.in_file(&case.image)).collect();
        let image = preparation.apply(&scan.volume).map_err(|error| error.in_file(&case.image))?;
        let mut reference = None;
        if let Some(path) = case.mask.as_ref().filter(|_| case.split == Split::Validation) {
            let mask = volume::read_mask(path, &scan.volume.grid, &case.image)?;
            findings.extend(mask.findings.into_iter().map(|finding| finding.in_file(path)));
            reference =
                Some((image.clone(), mask.volume.resample(&image.grid, Interpolation::Mean)));
        }
        let example = Self {
            subject: case.subject.clone(),
            split: case.split,
            tissue_ml: prepare::tissue_ml(&image),
            parts: parts(case, image).map_err(|error| error.in_file(&case.image))?,
            reference,
            synthetic,
        };
        Ok((example, findings))
    }
}

/// The halves are separate volumes, because norms and receptive fields would leak across.
fn parts(case: &Case, image: Volume) -> Result<Vec<Part>> {
    let part = |image, diseased| Part { image, diseased, outline: None };
    let towards_lesion = match (case.label, case.side) {
        (Label::Patient, Some(Side::Left)) => -1.0,
        (Label::Patient, Some(Side::Right)) => 1.0,
        (label, _) => return Ok(vec![part(image, label == Label::Patient)]),
    };
    if !image.grid.oriented {
        return Err(Error::new(
            "The cohort gives the lesion's side, but the scan's header does not say where left and right are.",
            "Repair the header's orientation, or set the side to both.",
        ));
    }
    let middle = prepare::mid_plane(&image);
    let half = |(towards, diseased): (f64, bool)| {
        let half = prepare::slab(&image, |x| (x - middle) * towards > MIDLINE_MM);
        half.map(|half| part(half, diseased)).ok_or_else(|| {
            Error::new(
                "The scan is too narrow to split into hemispheres.",
                "Use a whole brain, or set the side to both.",
            )
        })
    };
    [(towards_lesion, true), (-towards_lesion, false)].into_iter().map(half).collect()
}

pub struct Data {
    pub training: Vec<Example>,
    pub validation: Vec<Example>,
}

impl Data {
    pub fn training_parts(&self, diseased: bool) -> Vec<&Part> {
        parts_of(&self.training).filter(|part| part.diseased == diseased).collect()
    }
}

pub fn parts_of(examples: &[Example]) -> impl Iterator<Item = &Part> {
    examples.iter().flat_map(|example| &example.parts)
}
