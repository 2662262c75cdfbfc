//! The state of a training run.

use burn::tensor::Tensor;
use nalgebra::Point3;
use rand::SeedableRng;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::data::{Data, Part};
use super::threshold::{self, Cut};
use super::validation::{Probe, Validation};
use super::{Proceed, augment, growth};
use crate::Result;
use crate::kernels::{self, Compute};
use crate::moe::input::{Channels, alpha_map, merge_channels};
use crate::moe::{
    Batch, Descent, Losses, Model, Parameters, Provenance, Recipe, gradients, initialise,
};
use crate::prepare::{Mask, quantile};
use crate::volume::{Interpolation, Volume};

/// Large enough that the published network's last layer has a few hundred outputs to measure.
const NOISE_SHAPE: [usize; 3] = [64; 3];

/// One validation scan under the current weights.
#[derive(Clone, Debug)]
pub struct Preview {
    pub subject: String,
    pub scan: Volume,
    pub alpha: Volume,
    pub threshold: f32,
    pub reference: Option<Volume>,
    /// A world position in the lesion.
    pub focus: Point3<f64>,
}

struct Best {
    parameters: Parameters,
    loss: f32,
    step: usize,
}

pub struct Trainer<'a> {
    recipe: &'a Recipe,
    compute: Compute,
    data: Data,
    seed: u64,
    rng: StdRng,
    parameters: Vec<Tensor<5>>,
    descent: Descent,
    /// The healthy and the diseased parts that are still to come in this round through each.
    queues: [Vec<usize>; 2],
    steps: usize,
    best: Best,
    validations_since_best: usize,
    has_outlines: bool,
}

impl<'a> Trainer<'a> {
    /// Both splits of `data` must have healthy and diseased parts.
    pub fn new(recipe: &'a Recipe, data: Data, compute: Compute, seed: u64) -> Self {
        let mut rng = StdRng::seed_from_u64(seed);
        let initial = initialise(
            &recipe.architecture,
            NOISE_SHAPE,
            recipe.scaling,
            &mut rng,
            &compute.device,
        );
        let parameters = initial.upload(&recipe.architecture, &compute.device);
        Self {
            descent: Descent::new(recipe.optimiser, &parameters),
            best: Best { parameters: initial, loss: f32::INFINITY, step: 0 },
            queues: Default::default(),
            steps: 0,
            validations_since_best: 0,
            has_outlines: false,
            recipe,
            compute,
            data,
            seed,
            rng,
            parameters,
        }
    }

    pub fn steps(&self) -> usize {
        self.steps
    }

    pub fn is_out_of_patience(&self) -> bool {
        self.validations_since_best >= self.recipe.patience
    }

    /// Takes one step, unless the loss or its gradient is no longer finite.
    pub fn step(&mut self) -> Option<Losses> {
        let batch = self.next_batch();
        let (losses, mut gradients) =
            gradients(&self.recipe.architecture, &self.parameters, batch, self.recipe.losses);
        let squares = gradients.iter().cloned().map(kernels::sum_of_squares).collect();
        let length = kernels::download(Tensor::cat(squares, 0)).iter().sum::<f32>().sqrt();
        if !(length.is_finite() && losses.named().iter().all(|(_, loss)| loss.is_finite())) {
            return None;
        }
        if let Some(longest) = self.recipe.longest_gradient.filter(|&longest| length > longest) {
            gradients =
                gradients.into_iter().map(|gradient| gradient * (longest / length)).collect();
        }
        self.descent.step(&mut self.parameters, gradients, self.recipe.rate(self.steps));
        self.steps += 1;
        Some(losses)
    }

    fn next_batch(&mut self) -> Batch {
        let crop =
            self.recipe.outlining.filter(|_| self.has_outlines).map(|outlining| outlining.crop);
        let [healthy, patient] = [false, true].map(|diseased| {
            let (parts, queue) =
                (self.data.training_parts(diseased), &mut self.queues[usize::from(diseased)]);
            if queue.is_empty() {
                queue.extend(0..parts.len());
                queue.shuffle(&mut self.rng);
            }
            (
                parts[queue.pop().expect("the split has both classes")],
                StdRng::from_rng(&mut self.rng),
            )
        });
        // Only the whole of a diseased part without an outline is sure to hold its lesion.
        let view = |(part, mut rng): (&Part, StdRng)| {
            let crop = crop.filter(|_| !part.diseased || part.outline.is_some());
            augment::view(part, &self.recipe.architecture, crop, &mut rng)
        };
        let (healthy, patient) = rayon::join(|| view(healthy), || view(patient));
        let device = &self.compute.device;
        Batch {
            healthy: self.recipe.channels.tensor(&healthy.image, device),
            patient: self.recipe.channels.tensor(&patient.image, device),
            outline: patient.outline.map(|outline| Channels::Intensity.tensor(&outline, device)),
        }
    }

    /// Gives each diseased part an outline, grown from what the model now finds in it.
    pub fn grow_outlines(&mut self, proceed: Proceed<'_>) -> Result<()> {
        let probe = Probe::new(self.recipe, &self.parameters, &self.compute.device);
        let Data { training, validation } = &mut self.data;
        let training_parts =
            training.iter().flat_map(|example| &example.parts).filter(|part| part.diseased).count();
        let parts = training.iter_mut().chain(validation).flat_map(|example| &mut example.parts);
        let mut seeded: Vec<(&mut Part, Mask)> = Vec::new();
        for part in parts.filter(|part| part.diseased) {
            proceed()?;
            let encoded = probe.encode(&part.image);
            let highest = |channels: &[f32]| channels.iter().copied().fold(f32::MIN, f32::max);
            let evidence = merge_channels(encoded.features, &encoded.image.grid, highest);
            let seeds = growth::seeds(
                &part.image,
                &evidence.resample(&part.image.grid, Interpolation::Nearest).voxels,
            );
            seeded.push((part, seeds));
        }
        let mut contrasts: Vec<f32> = seeded[..training_parts]
            .iter()
            .map(|(part, seeds)| growth::seed_contrast(part, seeds))
            .collect();
        let sign = quantile(&mut contrasts, 0.5).signum();
        seeded
            .into_par_iter()
            .for_each(|(part, seeds)| part.outline = growth::grow(&part.image, &seeds, sign));
        // The validation loss has gained a term, so earlier values no longer compare.
        (self.has_outlines, self.best.loss, self.validations_since_best) = (true, f32::INFINITY, 0);
        Ok(())
    }

    /// Scores the current weights, and keeps them if they are the best so far, which it also says.
    pub fn validate(&mut self, proceed: Proceed<'_>) -> Result<(Validation, bool, Preview)> {
        let probe = Probe::new(self.recipe, &self.parameters, &self.compute.device);
        let (validation, cut) = probe.validate(&self.data.validation, proceed)?;
        let preview = self.preview(&probe, cut);
        let is_best = validation.loss < self.best.loss;
        self.validations_since_best += 1;
        if is_best {
            self.best = Best {
                parameters: Parameters::download(&self.parameters),
                loss: validation.loss,
                step: self.steps,
            };
            self.validations_since_best = 0;
        }
        Ok((validation, is_best, preview))
    }

    fn preview(&self, probe: &Probe<'_>, cut: Cut) -> Preview {
        let patients = self.data.validation.iter().filter_map(|example| {
            Some((example, example.parts.iter().find(|part| part.diseased)?))
        });
        let (example, part) = patients
            .min_by_key(|(example, _)| example.reference.is_none())
            .expect("the split has both classes");
        let encoded =
            probe.encode(example.reference.as_ref().map_or(&part.image, |(image, _)| image));
        let alpha = alpha_map(probe.quick_alpha(&encoded), &encoded.image.grid, cut.channel);
        let reference = example.reference.as_ref().map(|(_, mask)| mask.clone());
        let focus = deepest_point(reference.as_ref().unwrap_or(&alpha));
        Preview {
            subject: example.subject.clone(),
            scan: encoded.image,
            alpha,
            threshold: cut.threshold,
            reference,
            focus,
        }
    }

    /// The model of the best weights, and the mean validation Dice of its threshold.
    pub fn finish(self, proceed: Proceed<'_>) -> Result<(Model, Option<f64>)> {
        let Self { recipe, data, best, compute, .. } = self;
        let probe = Probe::new(
            recipe,
            &best.parameters.upload(&recipe.architecture, &compute.device),
            &compute.device,
        );
        let cut = threshold::choose(&probe, &data.validation, proceed)?;
        let sizes = || data.training.iter().map(|example| example.tissue_ml);
        let provenance = Provenance {
            program_version: env!("CARGO_PKG_VERSION").to_owned(),
            preset: recipe.preset,
            seed: self.seed,
            steps: best.step,
            device: compute.name.clone(),
            training_scans: data.training.len(),
            tissue_ml: [sizes().fold(f64::MAX, f64::min), sizes().fold(0.0, f64::max)],
            synthetic: data.training.iter().any(|example| example.synthetic),
        };
        let model = Model {
            preparation: recipe.preparation,
            channels: recipe.channels,
            architecture: recipe.architecture.clone(),
            parameters: best.parameters,
            search: recipe.search,
            margin: probe.margin,
            channel: cut.channel,
            threshold: cut.threshold,
            provenance,
        };
        Ok((model, cut.reference_dice))
    }
}

/// Where a map is highest once it is blurred, which is well inside its largest region.
fn deepest_point(map: &Volume) -> Point3<f64> {
    let blurred = crate::prepare::smooth(&map.voxels, map.grid.shape, 3.0);
    let highest = (0..blurred.len()).max_by(|&a, &b| blurred[a].total_cmp(&blurred[b]));
    map.grid.position(highest.unwrap_or_default())
}
