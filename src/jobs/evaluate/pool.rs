//! How a map ranks the brain voxels of all scans with masks, in memory that does not grow with them.

use std::sync::{Mutex, PoisonError};

use serde::Serialize;

use super::estimate::Estimate;
use crate::moe::Ranking;

/// The subjects are dealt into this many groups, which the jackknife leaves out in turn.
const GROUPS: usize = 20;
/// A curve keeps a point once it has moved this far, summed over its three rates.
const SPACING: f64 = 0.01;

#[derive(Default)]
pub struct Pool([Mutex<Option<(Ranking, usize)>>; GROUPS]);

#[derive(Clone, Debug, Default, Serialize)]
pub struct Ranked {
    pub auroc: Option<Estimate>,
    pub auprc: Option<Estimate>,
    /// Both the precision-recall curve and the ROC curve.
    pub curve: Vec<CurvePoint>,
}

/// What lies at or above a threshold.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct CurvePoint {
    pub threshold: f32,
    pub recall: f64,
    pub precision: f64,
    pub false_positive_rate: f64,
}

impl CurvePoint {
    /// From the counts of negatives and positives: those at or above the threshold, and all.
    pub(super) fn new(threshold: f32, above: [f64; 2], all: [f64; 2]) -> Self {
        Self {
            threshold,
            recall: above[1] / all[1],
            precision: above[1] / (above[0] + above[1]),
            false_positive_rate: above[0] / all[0],
        }
    }

    fn distance(&self, other: &Self) -> f64 {
        (self.recall - other.recall).abs()
            + (self.precision - other.precision).abs()
            + (self.false_positive_rate - other.false_positive_rate).abs()
    }
}

impl Pool {
    pub fn add(&self, subject: usize, voxels: impl Iterator<Item = (f32, bool)>) {
        let mut group = self.0[subject % GROUPS].lock().unwrap_or_else(PoisonError::into_inner);
        let (ranking, scans) = group.get_or_insert_default();
        ranking.add(voxels);
        *scans += 1;
    }

    pub fn finish(self) -> Ranked {
        let groups = self.0.into_iter().filter_map(|group| group.into_inner().ok().flatten());
        let (groups, scans): (Vec<Ranking>, Vec<usize>) = groups.unzip();
        let mut all = Ranking::default();
        groups.iter().for_each(|group| all.merge(group));
        let estimate = |area: fn(&Ranking) -> Option<f64>| {
            let left_out: Vec<f64> =
                groups.iter().filter_map(|group| area(&all.without(group))).collect();
            Some(Estimate::jackknife(area(&all)?, &left_out, scans.iter().sum()))
        };
        let (auroc, auprc) = (estimate(Ranking::auroc), estimate(Ranking::auprc));
        Ranked { auroc, auprc, curve: auroc.map(|_| curve(&all)).unwrap_or_default() }
    }
}

fn curve(ranking: &Ranking) -> Vec<CurvePoint> {
    let steps: Vec<_> = ranking.steps().collect();
    let Some(&(_, all)) = steps.last() else { return Vec::new() };
    let points: Vec<_> = steps.iter().map(|&(at, above)| CurvePoint::new(at, above, all)).collect();
    let mut kept: Vec<CurvePoint> = Vec::new();
    for (index, point) in points.iter().enumerate() {
        // The point before a leap is kept too, since a line across the leap starts there.
        let next = points.get(index + 1);
        if kept.last().zip(next).is_none_or(|(last, next)| last.distance(next) > SPACING) {
            kept.push(*point);
        }
    }
    kept
}
