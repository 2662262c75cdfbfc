//! One group's Gaussian network and its likelihood.

use std::f64::consts::TAU;

use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

use super::{Dag, Moments};

/// A region that is constant within one group must not outweigh all the others.
const SMALLEST_VARIANCE: f64 = 1e-3;

/// A region as its intercept, plus its weighted parents, plus normal noise.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Node {
    pub parents: Vec<usize>,
    pub weights: Vec<f64>,
    pub intercept: f64,
    pub variance: f64,
}

impl Node {
    pub(super) fn new(parents: &[usize], weights: &DVector<f64>, variance: f64) -> Self {
        Self {
            parents: parents.to_vec(),
            weights: weights.as_slice().to_vec(),
            intercept: 0.0,
            variance: variance.max(SMALLEST_VARIANCE),
        }
    }

    /// Each parent with its weight.
    pub fn inputs(&self) -> impl Iterator<Item = (usize, f64)> + '_ {
        self.parents.iter().copied().zip(self.weights.iter().copied())
    }

    pub(super) fn weighted_parents(&self, values: &[f64]) -> f64 {
        self.inputs().map(|(parent, weight)| weight * values[parent]).sum()
    }

    pub(super) fn log_peak(&self) -> f64 {
        -0.5 * (TAU * self.variance).ln()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Network {
    pub nodes: Vec<Node>,
    /// Added to the log-likelihood. It is zero in the published methods.
    pub offset: f64,
}

impl Network {
    /// The network whose regions have these means.
    pub(super) fn centred(mut nodes: Vec<Node>, mean: &DVector<f64>) -> Self {
        for (node, own) in nodes.iter_mut().zip(mean) {
            node.intercept = own - node.weighted_parents(mean.as_slice());
        }
        Self { nodes, offset: 0.0 }
    }

    pub fn least_squares(dag: &Dag, moments: &Moments) -> Self {
        let node = |(child, parents): (usize, &Vec<usize>)| {
            let weights = moments.regress(child, parents);
            Node::new(parents, &weights, moments.residual_variance(child, parents, &weights))
        };
        Self::centred(dag.parents.iter().enumerate().map(node).collect(), &moments.mean)
    }

    pub fn dag(&self) -> Dag {
        Dag { parents: self.nodes.iter().map(|node| node.parents.clone()).collect() }
    }

    /// Each edge as `(from, to, weight)`, child by child.
    pub fn edges(&self) -> impl Iterator<Item = (usize, usize, f64)> + '_ {
        let nodes = self.nodes.iter().enumerate();
        nodes.flat_map(|(to, node)| node.inputs().map(move |(from, weight)| (from, to, weight)))
    }

    /// What the network leaves unexplained of one region, for each subject.
    pub fn residual(&self, region: usize, values: &DMatrix<f64>) -> DVector<f64> {
        let node = &self.nodes[region];
        let mut residual = values.column(region).add_scalar(-node.intercept);
        for (parent, weight) in node.inputs() {
            residual.axpy(-weight, &values.column(parent), 1.0);
        }
        residual
    }

    /// The summed squared residual.
    pub fn fit_error(&self, values: &DMatrix<f64>) -> f64 {
        (0..self.nodes.len()).map(|region| self.residual(region, values).norm_squared()).sum()
    }

    pub fn log_likelihood(&self, values: &DMatrix<f64>) -> DVector<f64> {
        let peak = self.offset + self.nodes.iter().map(Node::log_peak).sum::<f64>();
        let mut total = DVector::repeat(values.nrows(), peak);
        for (region, node) in self.nodes.iter().enumerate() {
            let residual = self.residual(region, values);
            total.cmpy(-0.5 / node.variance, &residual, &residual, 1.0);
        }
        total
    }

    /// The network's covariance matrix times a vector.
    pub(super) fn covariance_times(&self, vector: &DVector<f64>) -> DVector<f64> {
        let order = self.dag().order().expect("learned graphs are acyclic");
        let mut result = vector.clone();
        for &region in order.iter().rev() {
            for (parent, weight) in self.nodes[region].inputs() {
                result[parent] += weight * result[region];
            }
        }
        for region in order {
            let node = &self.nodes[region];
            result[region] =
                node.variance * result[region] + node.weighted_parents(result.as_slice());
        }
        result
    }

    /// Whether a network that was read from a file can be used on so many regions.
    pub fn is_sound(&self, region_count: usize) -> bool {
        let sound = |node: &Node| {
            node.parents.len() == node.weights.len()
                && node.parents.iter().all(|&parent| parent < region_count)
                && node.variance >= SMALLEST_VARIANCE
        };
        self.nodes.len() == region_count
            && self.nodes.iter().all(sound)
            && self.dag().order().is_some()
    }
}

/// Subjects by groups. A subject belongs to the group with the highest.
pub fn log_likelihoods(networks: &[Network], values: &DMatrix<f64>) -> DMatrix<f64> {
    let columns: Vec<_> = networks.iter().map(|network| network.log_likelihood(values)).collect();
    DMatrix::from_columns(&columns)
}
