//! One subject's prepared contrasts.

use super::crop::bounding_grid;
use super::morphology::Mask;
use crate::volume::{Grid, Interpolation, Volume};

/// Prepared contrasts on one grid. All are positive in the same voxels, the tissue, and 0 elsewhere.
#[derive(Clone, Debug)]
pub struct Brain {
    pub contrasts: Vec<Volume>,
}

impl Brain {
    pub fn first(&self) -> &Volume {
        &self.contrasts[0]
    }

    pub fn grid(&self) -> &Grid {
        &self.first().grid
    }

    pub fn tissue(&self) -> Mask {
        Mask::above(&self.first().voxels, self.grid().shape, 0.0)
    }

    #[must_use]
    pub fn resample(&self, onto: &Grid, how: Interpolation) -> Self {
        Self {
            contrasts: self.contrasts.iter().map(|contrast| contrast.resample(onto, how)).collect(),
        }
    }

    /// The world position, along left to right, of the centre of the tissue.
    pub fn mid_plane(&self) -> f64 {
        let tissue = self.tissue();
        tissue.indices().map(|index| self.grid().position(index).x).sum::<f64>()
            / tissue.count() as f64
    }

    /// The tissue that `keep` accepts, by world position along left to right, if there is any.
    pub fn slab(&self, keep: impl Fn(f64) -> bool) -> Option<Self> {
        let mut slab = self.clone();
        for index in self.tissue().indices().filter(|&index| !keep(self.grid().position(index).x)) {
            slab.contrasts.iter_mut().for_each(|contrast| contrast.voxels[index] = 0.0);
        }
        Some(slab.resample(&bounding_grid(slab.first())?, Interpolation::Nearest))
    }
}
