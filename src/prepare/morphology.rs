//! Binary morphology with the six face neighbours.

#[derive(Clone, Debug, PartialEq)]
pub struct Mask {
    pub shape: [usize; 3],
    pub voxels: Vec<bool>,
}

impl Mask {
    pub fn above(values: &[f32], shape: [usize; 3], level: f32) -> Self {
        Self { shape, voxels: values.iter().map(|&value| value > level).collect() }
    }

    #[must_use]
    pub fn inverted(mut self) -> Self {
        self.voxels.iter_mut().for_each(|voxel| *voxel = !*voxel);
        self
    }

    #[must_use]
    pub fn and(mut self, other: &Self) -> Self {
        self.voxels.iter_mut().zip(&other.voxels).for_each(|(voxel, other)| *voxel &= other);
        self
    }

    #[must_use]
    pub fn dilated(&self) -> Self {
        let mut grown = self.clone();
        for (stride, line) in self.axes() {
            for (grown, source) in grown.voxels.chunks_mut(line).zip(self.voxels.chunks(line)) {
                grown.iter_mut().zip(&source[stride..]).for_each(|(voxel, next)| *voxel |= next);
                grown[stride..]
                    .iter_mut()
                    .zip(source)
                    .for_each(|(voxel, previous)| *voxel |= previous);
            }
        }
        grown
    }

    /// The edge of the grid does not erode.
    #[must_use]
    pub fn eroded(self) -> Self {
        self.inverted().dilated().inverted()
    }

    /// The connected pieces that hold a seed.
    #[must_use]
    pub fn pieces_holding(&self, seeds: &Self) -> Self {
        let mut reached = seeds.clone().and(self);
        let mut frontier: Vec<usize> =
            (0..self.voxels.len()).filter(|&at| reached.voxels[at]).collect();
        let axes = self.axes();
        while let Some(at) = frontier.pop() {
            for (stride, line) in axes {
                let before = (at % line >= stride).then(|| at - stride);
                let after = (at % line + stride < line).then_some(at + stride);
                for next in before.into_iter().chain(after) {
                    if self.voxels[next] && !reached.voxels[next] {
                        reached.voxels[next] = true;
                        frontier.push(next);
                    }
                }
            }
        }
        reached
    }

    /// Adds whatever has no path to `outside`.
    #[must_use]
    pub fn filled(self, outside: &Self) -> Self {
        self.inverted().pieces_holding(outside).inverted()
    }

    /// For each axis, the distance between neighbours and the length of a stretch that spans it.
    fn axes(&self) -> [(usize, usize); 3] {
        [0, 1, 2]
            .map(|axis| (self.shape[..axis].iter().product(), self.shape[..=axis].iter().product()))
    }
}
