//! Splitting one subject's log-likelihood ratio into the parts of edges and regions.

use std::collections::BTreeMap;

use super::Network;

/// The parts add up to the log-likelihood of one network minus that of another.
#[derive(Clone, Debug)]
pub struct Evidence {
    /// By `(from, to)`: what the difference in that weight adds.
    pub edges: BTreeMap<(usize, usize), f64>,
    /// What each region adds through the groups' means and variances.
    pub regions: Vec<f64>,
    /// The ratio for a subject who is average in every region.
    pub baseline: f64,
}

impl Evidence {
    pub fn new(chosen: &Network, rival: &Network, subject: &[f64]) -> Self {
        let mut evidence = Self {
            edges: BTreeMap::new(),
            regions: vec![0.0; subject.len()],
            baseline: chosen.offset - rival.offset,
        };
        for (child, (ours, theirs)) in chosen.nodes.iter().zip(&rival.nodes).enumerate() {
            let [our_rest, their_rest] =
                [ours, theirs].map(|node| subject[child] - node.weighted_parents(subject));
            let precision = f64::midpoint(ours.variance.recip(), theirs.variance.recip());
            let leverage = precision * f64::midpoint(our_rest, their_rest);
            let square = f64::midpoint(our_rest * our_rest, their_rest * their_rest);
            evidence.regions[child] +=
                square * (theirs.variance.recip() - ours.variance.recip()) / 2.0;
            for (sign, node) in [(1.0, ours), (-1.0, theirs)] {
                let pull = sign * node.intercept / node.variance;
                evidence.baseline += sign * node.log_peak() - pull * node.intercept / 2.0;
                evidence.regions[child] += pull * subject[child];
                for (parent, weight) in node.inputs() {
                    let input = weight * subject[parent];
                    evidence.regions[parent] -= pull * input;
                    *evidence.edges.entry((parent, child)).or_default() += sign * leverage * input;
                }
            }
        }
        evidence
    }
}
