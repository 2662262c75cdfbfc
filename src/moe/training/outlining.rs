//! Outlines to train on, grown from what the model has learned so far.

use rayon::prelude::*;

use super::Proceed;
use super::data::{Data, Example};
use super::spots::Spots;
use crate::Result;
use crate::moe::growth::{Growth, Seeds};
use crate::moe::reader::Reader;
use crate::prepare::to_tissue;
use crate::volume::Interpolation;

/// Gives each patient an outline, and returns the way of growing and the lesions that the training
/// split suggests.
pub fn grow_outlines(
    reader: &Reader<'_>,
    data: &mut Data,
    proceed: Proceed<'_>,
) -> Result<(Growth, Vec<Spots>)> {
    let contrasts = data.contrasts();
    let training_patients = data.training.iter().filter(|example| example.diseased).count();
    let mut seeded: Vec<(&mut Example, Seeds)> = Vec::new();
    for example in
        data.training.iter_mut().chain(&mut data.validation).filter(|example| example.diseased)
    {
        proceed()?;
        let evidence = reader.read(&example.brain).mean_feature();
        let mut evidence = evidence.resample(example.brain.grid(), Interpolation::Nearest);
        let usual =
            crate::prepare::quantile(&mut example.brain.tissue().select(&evidence.voxels), 0.5);
        example.silence_clear_half(&mut evidence, usual.unwrap_or_default());
        let seeds = Seeds::find(&example.brain, &evidence.voxels);
        seeded.push((example, seeds));
    }
    let shifts =
        seeded[..training_patients].iter().map(|(example, seeds)| seeds.contrasts(&example.brain));
    let shifts: Vec<_> = shifts.collect();
    let growth = Growth::learn(&shifts, contrasts);
    seeded.into_par_iter().for_each(|(example, seeds)| {
        let mut outline = growth.outline(&example.brain, &seeds);
        example.silence_clear_half(&mut outline, 0.0);
        example.outline = to_tissue(&outline);
    });
    let patients = data.training.iter().filter(|example| example.diseased).zip(shifts);
    let lesions = patients.filter(|(_, shifts)| growth.is_towards_lesions(shifts));
    let lesions = lesions
        .filter_map(|(example, shifts)| Some(Spots::like(example.outline.as_ref()?, shifts)));
    let lesions = lesions.filter(|spots| !spots.is_empty()).collect();
    Ok((growth, lesions))
}
