//! Spots planted in clear tissue, for the first steps of training.
//!
//! A scan label tells an untrained network too little to find a lesion of a few voxels among a
//! million. Planted spots teach it to notice a patch that stands out. They are as often dark as
//! bright, and of any size and number, so that the labels still decide what a lesion is.

use rand::RngExt;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;

use crate::prepare::Brain;
use crate::volume::Volume;

const MOST_SPOTS: usize = 6;
const RADIUS_MM: std::ops::Range<f32> = 3.0..16.0;
/// How far a spot lies from the tissue around it, in a prepared scan's units.
const CONTRAST: std::ops::Range<f32> = 0.3..0.9;

/// Plants the spots, and returns how much of each voxel they cover.
pub fn plant(brain: &mut Brain, rng: &mut StdRng) -> Volume {
    let grid = brain.grid().clone();
    let [width, height, _] = grid.shape;
    let voxel = |at: usize| {
        [at % width, at / width % height, at / width / height].map(|index| index as f32)
    };
    let tissue = brain.tissue();
    let places: Vec<usize> = tissue.clone().eroded().eroded().indices().collect();
    let mut cover = vec![0.0f32; grid.voxel_count()];
    for _ in 0..rng.random_range(1..=MOST_SPOTS) {
        let Some(centre) = places.choose(rng).copied().map(voxel) else { break };
        let radius = rng.random_range(RADIUS_MM.start.ln()..RADIUS_MM.end.ln()).exp()
            / grid.voxel_mm()[0] as f32;
        let stretch = [(); 3].map(|()| rng.random_range(0.7..1.4f32));
        let shifts: Vec<f32> = (brain.contrasts.iter())
            .map(|_| rng.random_range(CONTRAST) * if rng.random() { 1.0 } else { -1.0 })
            .collect();
        for at in tissue.indices() {
            let position = voxel(at);
            let distance = (0..3)
                .map(|axis| ((position[axis] - centre[axis]) * stretch[axis]).powi(2))
                .sum::<f32>()
                .sqrt();
            let share = (radius + 0.5 - distance).min(1.0) - cover[at];
            if share > 0.0 {
                cover[at] += share;
                for (image, shift) in brain.contrasts.iter_mut().zip(&shifts) {
                    image.voxels[at] = (image.voxels[at] + share * shift).max(f32::EPSILON);
                }
            }
        }
    }
    Volume { grid, voxels: cover }
}
