//! Splits, folds and bootstrap resamples. All are stratified by group and keep families together.

use std::collections::BTreeMap;

use rand::SeedableRng;
use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, SliceRandom};

/// One of a seed's independent streams, so that parallel work does not depend on its scheduling.
pub(super) fn random(seed: u64, stream: usize) -> StdRng {
    let mut key = [0; 32];
    key[..8].copy_from_slice(&seed.to_le_bytes());
    key[8..16].copy_from_slice(&(stream as u64).to_le_bytes());
    StdRng::from_seed(key)
}

/// Row numbers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Split {
    pub train: Vec<usize>,
    pub test: Vec<usize>,
}

impl Split {
    fn holding_out(is_test: impl Iterator<Item = bool>) -> Self {
        let mut split = Self { train: Vec::new(), test: Vec::new() };
        for (row, is_test) in is_test.enumerate() {
            if is_test { &mut split.test } else { &mut split.train }.push(row);
        }
        split
    }
}

/// The rows of each key, in the keys' order.
pub(super) fn rows_by<K: Ord>(keys: impl IntoIterator<Item = K>) -> Vec<Vec<usize>> {
    let mut rows = BTreeMap::<K, Vec<usize>>::new();
    for (row, key) in keys.into_iter().enumerate() {
        rows.entry(key).or_default().push(row);
    }
    rows.into_values().collect()
}

/// The families' rows, sorted into strata by the groups that a family's members belong to.
pub struct Strata {
    families: Vec<Vec<Vec<usize>>>,
    rows: usize,
}

impl Strata {
    pub fn new(groups: &[usize], families: &[usize]) -> Self {
        let mut strata = BTreeMap::<Vec<usize>, Vec<Vec<usize>>>::new();
        for rows in rows_by(families) {
            let mut members: Vec<usize> = rows.iter().map(|&row| groups[row]).collect();
            members.sort_unstable();
            members.dedup();
            strata.entry(members).or_default().push(rows);
        }
        Self { families: strata.into_values().collect(), rows: groups.len() }
    }

    /// Deals the shuffled families out like cards, and gives each row's hand.
    fn deal(&self, hands: usize, mut random: StdRng) -> Vec<usize> {
        let mut hand_of_row = vec![0; self.rows];
        let mut turns = (0..hands).cycle();
        for stratum in &self.families {
            let mut shuffled: Vec<_> = stratum.iter().collect();
            shuffled.shuffle(&mut random);
            for (rows, hand) in shuffled.into_iter().zip(&mut turns) {
                rows.iter().for_each(|&row| hand_of_row[row] = hand);
            }
        }
        hand_of_row
    }

    /// Splits that test each row once.
    pub fn folds(&self, count: usize, seed: u64) -> Vec<Split> {
        let hands = self.deal(count, random(seed, 0));
        let fold = |fold| Split::holding_out(hands.iter().map(|&hand| hand == fold));
        (0..count)
            .map(fold)
            .filter(|fold| !fold.test.is_empty() && !fold.train.is_empty())
            .collect()
    }

    /// One of a seed's splits that train on two thirds.
    pub fn split(&self, seed: u64, index: usize) -> Split {
        Split::holding_out(self.deal(3, random(seed, index)).into_iter().map(|hand| hand == 0))
    }

    /// The rows of one of a seed's resamples of the families, with replacement.
    pub fn bootstrap(&self, seed: u64, index: usize) -> Vec<usize> {
        let mut random = random(seed, index);
        let mut rows = Vec::with_capacity(self.rows);
        for stratum in &self.families {
            rows.extend(stratum.iter().filter_map(|_| stratum.choose(&mut random)).flatten());
        }
        rows
    }
}
