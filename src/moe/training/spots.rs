//! Spots planted in clear tissue, whose outlines are known exactly.
//!
//! A scan label tells an untrained network too little to find a lesion of a few voxels among a
//! million. Planted spots teach it to notice a patch that stands out. At first they are as often
//! dark as bright, and of any size and number, so that the labels decide what a lesion is. Later
//! they take the sizes and the contrasts of what was found in the patients.

use std::f64::consts::PI;
use std::ops::Range;

use rand::RngExt;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;

use crate::prepare::{Brain, Mask};
use crate::volume::Volume;

const MOST_SPOTS: usize = 6;
const ANY_RADIUS_MM: Range<f32> = 3.0..16.0;
/// How far a spot lies from the tissue around it, in a prepared scan's units.
const ANY_CONTRAST: Range<f32> = 0.4..1.0;
/// The share of a patient's contrast that a spot takes, so that faint lesions are learned too.
const FADING: Range<f32> = 0.5..1.1;

/// The lesions of one patient, or made-up ones.
#[derive(Clone)]
pub struct Spots {
    radii_mm: Vec<f32>,
    /// The difference from typical tissue in each contrast.
    shifts: Vec<f32>,
}

impl Spots {
    /// Each piece of an outline as a ball of its volume.
    pub fn like(outline: &Volume, shifts: Vec<f32>) -> Self {
        let radius = |piece: &Vec<usize>| {
            (750.0 / PI * piece.len() as f64 * outline.grid.voxel_ml()).cbrt() as f32
        };
        let mut radii_mm: Vec<f32> = Mask::above(&outline.voxels, outline.grid.shape, 0.5)
            .pieces()
            .iter()
            .map(radius)
            .collect();
        radii_mm.sort_by(|a, b| b.total_cmp(a));
        // Crumbs at the edge of a lesion are no lesions of their own.
        let least = radii_mm.first().map_or(0.0, |largest| largest / 3.0);
        radii_mm.retain(|&radius| radius >= least);
        radii_mm.truncate(MOST_SPOTS);
        Self { radii_mm, shifts }
    }

    pub fn any(contrasts: usize, rng: &mut StdRng) -> Self {
        let radii = ANY_RADIUS_MM.start.ln()..ANY_RADIUS_MM.end.ln();
        let count = rng.random_range(1..=MOST_SPOTS);
        let radii_mm = (0..count).map(|_| rng.random_range(radii.clone()).exp()).collect();
        let shift = |_| rng.random_range(ANY_CONTRAST) * if rng.random() { 1.0 } else { -1.0 };
        Self { radii_mm, shifts: (0..contrasts).map(shift).collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.radii_mm.is_empty()
    }

    /// Plants the spots at random places, and returns how much of each voxel they cover.
    pub fn plant(&self, brain: &mut Brain, rng: &mut StdRng) -> Volume {
        let grid = brain.grid().clone();
        let [width, height, _] = grid.shape;
        let voxel = |at: usize| {
            [at % width, at / width % height, at / width / height].map(|index| index as f32)
        };
        let tissue = brain.tissue();
        let positions: Vec<_> = tissue.indices().map(|at| (at, voxel(at))).collect();
        let centres: Vec<usize> = tissue.eroded().eroded().indices().collect();
        let mut cover = vec![0.0f32; grid.voxel_count()];
        for radius_mm in &self.radii_mm {
            let Some(centre) = centres.choose(rng).copied().map(voxel) else { break };
            let radius = radius_mm / grid.voxel_mm()[0] as f32;
            let (stretch, fading) =
                ([(); 3].map(|()| rng.random_range(0.7..1.4f32)), rng.random_range(FADING));
            for &(at, position) in &positions {
                let square: f32 = (0..3)
                    .map(|axis| ((position[axis] - centre[axis]) * stretch[axis]).powi(2))
                    .sum();
                let share = (radius + 0.5 - square.sqrt()).min(1.0) - cover[at];
                if share > 0.0 {
                    cover[at] += share;
                    for (image, shift) in brain.contrasts.iter_mut().zip(&self.shifts) {
                        image.voxels[at] =
                            (image.voxels[at] + share * fading * shift).max(f32::EPSILON);
                    }
                }
            }
        }
        Volume { grid, voxels: cover }
    }
}
