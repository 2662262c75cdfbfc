//! The order in which training sees its scans.

use burn::tensor::Device;
use rand::SeedableRng;
use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, SliceRandom};

use super::augment::view;
use super::data::Example;
use super::spots::Spots;
use crate::moe::input::on_grid;
use crate::moe::{Batch, Lesson, Recipe};

/// Pairs of a clear and a diseased part, going through each class in a fresh order every round.
pub struct Batches {
    rng: StdRng,
    /// The examples whose clear part, and whose diseased part, is still to come in this round.
    queues: [Vec<usize>; 2],
    /// What was found in each training patient, once outlines are grown.
    pub lesions: Vec<Spots>,
}

impl Batches {
    pub fn new(rng: StdRng) -> Self {
        Self { rng, queues: Default::default(), lesions: Vec::new() }
    }

    pub fn next(
        &mut self,
        examples: &[Example],
        recipe: &Recipe,
        lesson: Lesson,
        device: &Device,
    ) -> Batch {
        let crop = recipe
            .outlining
            .filter(|_| lesson != Lesson::ScanLabels)
            .map(|outlining| outlining.crop);
        let [clear, diseased] = [false, lesson != Lesson::PlantedSpots].map(|diseased| {
            let example = self.next_example(examples, diseased);
            let part = example.part(diseased).expect("it was queued for this part");
            let (brain, outline, crop) = match &example.outline {
                _ if !diseased => (part, None, crop),
                // The whole brain, so that the midline's normal structures are learned too.
                Some(outline) => (&example.brain, Some(outline), crop),
                // Only the whole part is sure to hold the lesion.
                None => (part, None, None),
            };
            let mut rng = StdRng::from_rng(&mut self.rng);
            move || view(brain, outline, &recipe.architecture, crop, &mut rng)
        });
        let (clear, mut diseased) = rayon::join(clear, diseased);
        if lesson == Lesson::PlantedSpots {
            let found = self.lesions.choose(&mut self.rng).cloned();
            let spots =
                found.unwrap_or_else(|| Spots::any(diseased.brain.contrasts.len(), &mut self.rng));
            diseased.outline = Some(spots.plant(&mut diseased.brain, &mut self.rng));
        }
        Batch {
            healthy: recipe.channels.tensor(&clear.brain, device),
            patient: recipe.channels.tensor(&diseased.brain, device),
            outline: diseased.outline.map(|outline| on_grid(outline.voxels, &outline.grid, device)),
        }
    }

    fn next_example<'a>(&mut self, examples: &'a [Example], diseased: bool) -> &'a Example {
        let queue = &mut self.queues[usize::from(diseased)];
        if queue.is_empty() {
            queue.extend(
                (0..examples.len()).filter(|&index| examples[index].part(diseased).is_some()),
            );
            queue.shuffle(&mut self.rng);
        }
        &examples[queue.pop().expect("the split has both classes")]
    }
}
