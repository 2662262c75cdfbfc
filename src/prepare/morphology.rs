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

    pub fn of_indices(indices: impl IntoIterator<Item = usize>, shape: [usize; 3]) -> Self {
        let mut voxels = vec![false; shape.iter().product()];
        indices.into_iter().for_each(|at| voxels[at] = true);
        Self { shape, voxels }
    }

    pub fn indices(&self) -> impl Iterator<Item = usize> {
        self.voxels.iter().enumerate().filter_map(|(at, &inside)| inside.then_some(at))
    }

    pub fn count(&self) -> usize {
        self.voxels.iter().filter(|&&inside| inside).count()
    }

    /// The values inside the mask.
    pub fn select(&self, values: &[f32]) -> Vec<f32> {
        self.indices().map(|at| values[at]).collect()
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
    pub fn or(mut self, other: &Self) -> Self {
        self.voxels.iter_mut().zip(&other.voxels).for_each(|(voxel, other)| *voxel |= other);
        self
    }

    #[must_use]
    pub fn dilated(&self) -> Self {
        let mut grown = self.clone();
        for axis in 0..3 {
            let stride: usize = self.shape[..axis].iter().product();
            let line = stride * self.shape[axis];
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

    /// The voxels of each connected piece.
    pub fn pieces(&self) -> Vec<Vec<usize>> {
        let mut rest = self.clone();
        let piece_at = |start: usize| {
            let mut piece = Vec::new();
            rest.clear_from(start, |run| piece.extend(run));
            (!piece.is_empty()).then_some(piece)
        };
        self.indices().filter_map(piece_at).collect()
    }

    /// The connected pieces that hold a seed.
    #[must_use]
    pub fn pieces_holding(&self, seeds: &Self) -> Self {
        self.clone().without_pieces_holding(seeds).inverted().and(self)
    }

    /// Adds whatever has no path to `outside`.
    #[must_use]
    pub fn filled(self, outside: &Self) -> Self {
        self.clone().inverted().without_pieces_holding(outside).or(&self)
    }

    fn without_pieces_holding(mut self, seeds: &Self) -> Self {
        for seed in seeds.indices() {
            if self.voxels[seed] {
                self.clear_from(seed, drop);
            }
        }
        self
    }

    /// Removes the piece that holds `start`, a run along the first axis at a time.
    fn clear_from(&mut self, start: usize, mut on_run: impl FnMut(std::ops::Range<usize>)) {
        let [width, height, depth] = self.shape;
        let mut pending = Vec::from_iter(self.voxels[start].then_some(start));
        while let Some(at) = pending.pop() {
            if !self.voxels[at] {
                continue;
            }
            let row = at / width;
            let before =
                self.voxels[row * width..at].iter().rev().take_while(|&&inside| inside).count();
            let after =
                self.voxels[at..(row + 1) * width].iter().take_while(|&&inside| inside).count();
            let run = at - before..at + after;
            self.voxels[run.clone()].fill(false);
            for (stride, position, length) in
                [(width, row % height, height), (width * height, row / height, depth)]
            {
                let below = (position > 0).then(|| run.start - stride);
                for first in
                    below.into_iter().chain((position + 1 < length).then_some(run.start + stride))
                {
                    let beside = &self.voxels[first..first + run.len()];
                    let begins_run = |&x: &usize| beside[x] && (x == 0 || !beside[x - 1]);
                    pending.extend((0..beside.len()).filter(begins_run).map(|x| first + x));
                }
            }
            on_run(run);
        }
    }
}
