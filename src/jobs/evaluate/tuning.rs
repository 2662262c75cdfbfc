//! Choosing a setting by its Dice on the validation split.

use std::collections::HashMap;

use crate::volume::Volume;

/// Each setting's Dice, summed over scans.
#[derive(Default)]
pub struct Tuning {
    sums: Vec<f64>,
    by_subject: HashMap<usize, Vec<f64>>,
}

impl Tuning {
    pub fn add(&mut self, subject: usize, dices: &[f64]) {
        for sums in [&mut self.sums, self.by_subject.entry(subject).or_default()] {
            sums.resize(dices.len(), 0.0);
            sums.iter_mut().zip(dices).for_each(|(sum, dice)| *sum += dice);
        }
    }

    /// The index of the best setting. The subject who is to be scored by it has no say.
    pub fn best(&self, scored: Option<usize>) -> Option<usize> {
        let own = scored.and_then(|subject| self.by_subject.get(&subject));
        let sum = |index: usize| self.sums[index] - own.map_or(0.0, |own| own[index]);
        let best = (0..self.sums.len()).max_by(|&a, &b| sum(a).total_cmp(&sum(b)));
        best.filter(|_| self.by_subject.len() > usize::from(own.is_some()))
    }
}

/// The Dice of what a map holds above each of some ascending levels. The reference is not empty.
pub fn dice_above(levels: &[f32], map: &Volume, reference: &Volume) -> Vec<f64> {
    // The voxels, and the lesion voxels, by how many levels they exceed.
    let mut counts = vec![[0_usize; 2]; levels.len() + 1];
    for (&value, &truth) in map.voxels.iter().zip(&reference.voxels) {
        let exceeded = if value > levels[0] { levels.partition_point(|&l| l < value) } else { 0 };
        counts[exceeded][0] += 1;
        counts[exceeded][1] += usize::from(truth > 0.5);
    }
    let lesion: usize = counts.iter().map(|count| count[1]).sum();
    let mut above = [map.voxels.len(), lesion];
    let dice = |count: &[usize; 2]| {
        above = [above[0] - count[0], above[1] - count[1]];
        2.0 * above[1] as f64 / (above[0] + lesion) as f64
    };
    counts[..levels.len()].iter().map(dice).collect()
}
