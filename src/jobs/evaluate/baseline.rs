//! The plain threshold, which a model must beat to be worth its training.

use std::fmt;

use serde::Serialize;

use super::tuning::dice_above;
use crate::Result;
use crate::prepare::{Preparation, smooth};
use crate::volume::{Grid, Interpolation, Volume};

const PLAIN: Preparation = Preparation { voxel_mm: 2.0, standardise: false };
const SMOOTHING_MM: f64 = 3.0;
/// The levels that are tried lie this many hundredths of the median from it, at most.
const STEPS: usize = 200;
const DIRECTIONS: [Direction; 2] = [Direction::Bright, Direction::Dark];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    Bright,
    Dark,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Baseline {
    pub direction: Direction,
    /// A multiple of the brain's median intensity.
    pub level: f64,
}

impl Baseline {
    /// The Dice of every setting on one scan.
    pub(super) fn trials(scan: &Volume, reference: &Volume) -> Result<Vec<f64>> {
        let relative = PLAIN.apply(scan)?;
        let cuts: Vec<f32> = (0..STEPS).map(|index| Self::nth(index).cut()).collect();
        let of = |direction| dice_above(&cuts, &map(&relative, direction, &scan.grid), reference);
        Ok(DIRECTIONS.map(of).concat())
    }

    /// The setting at an index of [`Self::trials`].
    pub(super) fn nth(index: usize) -> Self {
        let (direction, distance) = (DIRECTIONS[index / STEPS], (index % STEPS + 1) as f64);
        let distance = if direction == Direction::Bright { distance } else { -distance };
        Self { direction, level: (100.0 + distance) / 100.0 }
    }

    /// A map on the scan's grid, in which lesions lie above [`Self::cut`].
    pub(super) fn map(self, scan: &Volume) -> Result<Volume> {
        Ok(map(&PLAIN.apply(scan)?, self.direction, &scan.grid))
    }

    pub(super) fn cut(self) -> f32 {
        1.0 + (self.level - 1.0).abs() as f32
    }
}

impl fmt::Display for Baseline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let relation = if self.direction == Direction::Bright { "brighter" } else { "darker" };
        write!(f, "{relation} than {:.2} times the brain's median", self.level)
    }
}

/// Dark tissue is mirrored about the median before smoothing, or the brain's rim would be darkest.
fn map(relative: &Volume, direction: Direction, onto: &Grid) -> Volume {
    let turned = |&value: &f32| match direction {
        Direction::Dark if value > 0.0 => (2.0 - value).max(0.0),
        _ => value,
    };
    let values: Vec<f32> = relative.voxels.iter().map(turned).collect();
    let voxels = smooth(&values, relative.grid.shape, (SMOOTHING_MM / PLAIN.voxel_mm) as f32);
    Volume { grid: relative.grid.clone(), voxels }.resample(onto, Interpolation::Mean)
}
