//! What fitting a table yields. Regions and groups are indices into [`Analysis::regions`] and
//! [`Analysis::groups`]; weights relate regions that are standardised over all groups together.

use nalgebra::DMatrix;

use super::{FitOptions, Predictions, Sample};
use crate::Finding;

/// A corrected p-value below this counts as a finding.
pub const SIGNIFICANCE: f64 = 0.05;

#[derive(Clone, Debug)]
pub struct Analysis {
    pub options: FitOptions,
    /// The regions that were used, in the table's order.
    pub regions: Vec<String>,
    /// A table without groups has one, named "all".
    pub groups: Vec<GroupNetwork>,
    pub reference: usize,
    pub subjects: Vec<String>,
    pub group_of_subject: Vec<usize>,
    /// Subjects by regions: imputed, adjusted for the covariates and standardised.
    pub values: DMatrix<f64>,
    /// Every edge of the graph that all groups share, for each group but the reference, with the
    /// strongest evidence first.
    pub differences: Vec<Difference>,
    /// Every region, for each group but the reference, with the strongest evidence first.
    pub regional_differences: Vec<RegionalDifference>,
    /// The edges that DL or MM moved, the largest change first.
    pub learned_changes: Vec<LearnedChange>,
    pub sample: Sample,
    /// Each subject as classified by networks learned without it; `None` without groups.
    pub predictions: Option<Predictions>,
    /// The time of one structure search.
    pub search_seconds: f64,
    pub findings: Vec<Finding>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct GroupNetwork {
    pub name: String,
    pub subjects: usize,
    /// A directed acyclic graph.
    pub edges: Vec<Edge>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub weight: f64,
    /// False when a graph with this arrow reversed explains the data equally well.
    pub directed: bool,
    /// The share of bootstrap resamples that join the two regions, in either direction.
    pub stability: Option<f64>,
}

/// An edge's weight in `group` minus its weight in the reference group, without shrinkage.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Difference {
    pub group: usize,
    /// The edge of the shared graph, with the weight that it has in the reference group.
    pub edge: Edge,
    pub difference: f64,
    /// The 95% interval, not corrected for the number of edges.
    pub low: f64,
    pub high: f64,
    /// The larger of `p_plain` and `p_global_mean`, so that overall severity cannot cause a finding.
    pub p: f64,
    /// The permutation p-value, corrected family-wise.
    pub p_plain: f64,
    /// The same with each subject's mean over all regions held fixed.
    pub p_global_mean: f64,
}

impl Difference {
    pub fn is_significant(&self) -> bool {
        self.p < SIGNIFICANCE
    }

    pub fn survives_global_mean(&self) -> bool {
        self.p_global_mean < SIGNIFICANCE
    }
}

/// A region's adjusted mean in `group` minus that in the reference group, in the table's units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RegionalDifference {
    pub group: usize,
    pub region: usize,
    pub difference: f64,
    /// The 95% interval, not corrected for the number of regions.
    pub low: f64,
    pub high: f64,
    /// Cohen's d.
    pub effect_size: f64,
    /// The permutation p-value, corrected family-wise.
    pub p: f64,
}

/// What discriminative learning adds to one weight of one group's network. Both methods start from
/// the same networks: the joint ones for the joint method, and H-SGBN's otherwise.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LearnedChange {
    pub group: usize,
    pub from: usize,
    pub to: usize,
    pub start: f64,
    pub dl: f64,
    pub mm: f64,
}

/// The data behind an edge: both regions, less what the target's other parents explain.
#[derive(Clone, Debug, PartialEq)]
pub struct Scatter {
    /// `[from, to]` for each of [`Analysis::subjects`].
    pub points: Vec<[f64; 2]>,
    /// Each group's least-squares `[intercept, slope]`.
    pub lines: Vec<[f64; 2]>,
    /// The other parents.
    pub held_fixed: Vec<usize>,
}
