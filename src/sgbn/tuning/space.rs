//! The weights that may move, in coordinates where each group's fit limit is a ball.

use std::ops::Range;

use nalgebra::{DMatrix, DVector};

use super::super::moments::{JITTER, add_ridge, factor, gram};
use super::super::{Dataset, Network};

/// Keeps rounding from carrying a fit error over its limit.
const SAFETY: f64 = 1.0 - 1e-9;

/// One region of one group's network, with some of its weights free.
pub struct Block {
    pub group: usize,
    pub variance: f64,
    /// The parents whose weights are free.
    pub parents: Vec<usize>,
    pub coordinates: Range<usize>,
    child: usize,
    /// Turns a step in coordinates into a change of weights.
    weights_from_step: DMatrix<f64>,
    /// Subjects by coordinates: how a step lowers the residuals.
    whitened: DMatrix<f64>,
}

pub struct Space {
    pub blocks: Vec<Block>,
    /// The starting networks' point. The origin is the least-squares fit.
    pub start: DVector<f64>,
    /// Subjects by blocks.
    pub start_residuals: DMatrix<f64>,
    /// Each group's coordinates and the radius of its ball.
    balls: Vec<(Range<usize>, f64)>,
}

impl Space {
    /// `None` when there is no weight to move.
    pub fn new(
        networks: &[Network],
        data: &Dataset,
        edges: usize,
        fit_tolerance: f64,
    ) -> Option<Self> {
        let selected = select(networks, data, edges);
        let (mut blocks, mut balls, mut start, mut residuals) = (vec![], vec![], vec![], vec![]);
        for edges in selected.chunk_by(|a, b| a.group == b.group) {
            let group = edges[0].group;
            let (network, rows, first) = (&networks[group], data.rows_of(group), start.len());
            for edges in edges.chunk_by(|a, b| a.child == b.child) {
                let child = edges[0].child;
                let parents: Vec<usize> = edges.iter().map(|edge| edge.parent).collect();
                let inputs = data.values.select_columns(&parents);
                let weights_from_step = whitening(&inputs.select_rows(&rows));
                let whitened = inputs * &weights_from_step;
                let residual = network.residual(child, &data.values);
                let coordinates = start.len()..start.len() + parents.len();
                start.extend(
                    (-whitened.select_rows(&rows).tr_mul(&residual.select_rows(&rows))).iter(),
                );
                residuals.push(residual);
                let variance = network.nodes[child].variance;
                blocks.push(Block {
                    group,
                    variance,
                    parents,
                    coordinates,
                    child,
                    weights_from_step,
                    whitened,
                });
            }
            let slack = (fit_tolerance - 1.0) * network.fit_error(&data.values_of(group));
            let used: f64 =
                start[first..].iter().map(|coordinate: &f64| coordinate * coordinate).sum();
            balls.push((first..start.len(), ((used + slack) * SAFETY).sqrt()));
        }
        let start = DVector::from_vec(start);
        (!blocks.is_empty()).then(|| Self {
            blocks,
            start,
            start_residuals: DMatrix::from_columns(&residuals),
            balls,
        })
    }

    pub fn radius(&self) -> f64 {
        self.balls.iter().map(|ball| ball.1).fold(0.0, f64::max)
    }

    /// The nearest point within every fit limit.
    pub fn project(&self, mut point: DVector<f64>) -> DVector<f64> {
        for (coordinates, radius) in &self.balls {
            let mut part = point.rows_range_mut(coordinates.clone());
            let length = part.norm();
            if length > *radius {
                part *= radius / length;
            }
        }
        point
    }

    /// Subjects by blocks.
    pub fn residuals_at(&self, point: &DVector<f64>) -> DMatrix<f64> {
        let step = point - &self.start;
        let mut residuals = self.start_residuals.clone();
        for (block, mut residual) in self.blocks.iter().zip(residuals.column_iter_mut()) {
            residual.gemv(-1.0, &block.whitened, &step.rows_range(block.coordinates.clone()), 1.0);
        }
        residuals
    }

    /// Turns a gradient with respect to the residuals into one with respect to the point.
    pub fn gradient(&self, by_residual: &DMatrix<f64>) -> DVector<f64> {
        let mut gradient = DVector::zeros(self.start.len());
        for (block, by_residual) in self.blocks.iter().zip(by_residual.column_iter()) {
            gradient.rows_range_mut(block.coordinates.clone()).gemv_tr(
                -1.0,
                &block.whitened,
                &by_residual,
                0.0,
            );
        }
        gradient
    }

    pub fn networks_at(&self, point: &DVector<f64>, start: &[Network]) -> Vec<Network> {
        let step = point - &self.start;
        let mut networks = start.to_vec();
        for block in &self.blocks {
            let changes = &block.weights_from_step * step.rows_range(block.coordinates.clone());
            let node = &mut networks[block.group].nodes[block.child];
            for (parent, weight) in node.parents.iter().zip(&mut node.weights) {
                let free = block.parents.iter().position(|free| free == parent);
                *weight += free.map_or(0.0, |index| changes[index]);
            }
        }
        networks
    }
}

/// The matrix that makes the columns orthonormal. Its ridge can only tighten the fit limit.
fn whitening(inputs: &DMatrix<f64>) -> DMatrix<f64> {
    let lower = factor(add_ridge(gram(inputs), JITTER)).unpack();
    let mut inverse = DMatrix::identity(inputs.ncols(), inputs.ncols());
    lower.tr_solve_lower_triangular_mut(&mut inverse);
    inverse
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Selected {
    group: usize,
    child: usize,
    parent: usize,
}

/// The edges whose entries of the Fisher vector correlate most with membership of their group.
fn select(networks: &[Network], data: &Dataset, count: usize) -> Vec<Selected> {
    let mut ranked = Vec::new();
    let ones = DVector::repeat(data.subject_count(), 1.0);
    let mut entry = ones.clone();
    for (group, network) in networks.iter().enumerate() {
        let member =
            DVector::from_fn(data.subject_count(), |row, _| f64::from(data.groups[row] == group));
        let member = member.add_scalar(-member.mean()).normalize();
        for (child, node) in network.nodes.iter().enumerate() {
            let residual = network.residual(child, &data.values);
            for &parent in &node.parents {
                entry.cmpy(1.0, &residual, &data.values.column(parent), 0.0);
                let scatter = entry.dot(&entry) - entry.dot(&ones).powi(2) / ones.len() as f64;
                let correlation = entry.dot(&member).abs() / scatter.sqrt();
                if correlation.is_finite() {
                    ranked.push((correlation, Selected { group, child, parent }));
                }
            }
        }
    }
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut selected: Vec<Selected> =
        ranked.into_iter().take(count).map(|(_, edge)| edge).collect();
    selected.sort();
    selected
}
