//! DL-SGBN: the radius-margin bound of a linear, squared-hinge SVM on the Fisher vectors.

use nalgebra::{DMatrix, DVector};

use super::super::Dataset;
use super::super::moments::{add_ridge, factor, gram};
use super::descent::descend;
use super::space::Space;

/// The SVM's cost of squared slack, for Fisher vectors that start with a total variance of one.
const COST: f64 = 1.0;
const EVALUATIONS: usize = 40;
const ROUGH_EVALUATIONS: usize = 6;
const MOST_NEWTON_STEPS: usize = 20;

pub fn minimise(space: &Space, data: &Dataset, rough: bool) -> DVector<f64> {
    let mut bound = Bound::new(space, data);
    let evaluations = if rough { ROUGH_EVALUATIONS } else { EVALUATIONS };
    descend(space, space.start.clone(), evaluations, |residuals| bound.evaluate(residuals))
}

struct Bound {
    /// Subjects by edges: what multiplies the residual in each entry of the Fisher vector.
    factors: DMatrix<f64>,
    block_of_edge: Vec<usize>,
    /// One for two groups, and otherwise each group against the rest.
    machines: Vec<Svm>,
}

impl Bound {
    fn new(space: &Space, data: &Dataset) -> Self {
        let (mut factors, mut block_of_edge) = (Vec::new(), Vec::new());
        for (index, block) in space.blocks.iter().enumerate() {
            factors.extend(
                block.parents.iter().map(|&parent| data.values.column(parent) / block.variance),
            );
            block_of_edge.resize(factors.len(), index);
        }
        let machine = |group: usize| Svm {
            labels: DVector::from_fn(data.subject_count(), |row, _| {
                if data.groups[row] == group { 1.0 } else { -1.0 }
            }),
            weights: DVector::zeros(factors.len() + 1),
        };
        let machines =
            (0..if data.group_count == 2 { 1 } else { data.group_count }).map(machine).collect();
        let mut bound = Self { factors: DMatrix::from_columns(&factors), block_of_edge, machines };
        let scatter = bound.fisher_vectors(&space.start_residuals).norm_squared();
        bound.factors *= (data.subject_count() as f64 / scatter).sqrt();
        bound
    }

    /// Subjects by edges, centred.
    fn fisher_vectors(&self, residuals: &DMatrix<f64>) -> DMatrix<f64> {
        let mut vectors = self.factors.clone();
        for (mut entry, &block) in vectors.column_iter_mut().zip(&self.block_of_edge) {
            entry.component_mul_assign(&residuals.column(block));
            entry.add_scalar_mut(-entry.mean());
        }
        vectors
    }

    /// The logarithm of the bound, and its gradient with the SVMs held at their optimum.
    fn evaluate(&mut self, mut residuals: DMatrix<f64>) -> (f64, DMatrix<f64>) {
        let vectors = self.fisher_vectors(&residuals);
        let (subjects, edges) = vectors.shape();
        // Squared slack acts as a ridge on the kernel, which adds to the radius.
        let radius = vectors.norm_squared() / subjects as f64 + 0.5 / COST;
        let with_bias = vectors.clone().insert_column(edges, 1.0);
        let solved: Vec<_> =
            self.machines.iter_mut().map(|machine| machine.solve(&with_bias)).collect();
        let norm: f64 = solved.iter().map(|(objective, _)| objective).sum();
        let mut by_vector = vectors * (2.0 / (subjects as f64 * radius));
        for (machine, (_, slacks)) in self.machines.iter().zip(solved) {
            let signed = slacks.component_mul(&machine.labels);
            by_vector.ger(-2.0 * COST / norm, &signed, &machine.weights.rows(0, edges), 1.0);
        }
        residuals.fill(0.0);
        for (edge, &block) in self.block_of_edge.iter().enumerate() {
            residuals.column_mut(block).cmpy(
                1.0,
                &by_vector.column(edge),
                &self.factors.column(edge),
                1.0,
            );
        }
        ((radius * norm).ln(), residuals)
    }
}

struct Svm {
    labels: DVector<f64>,
    /// The last is the bias. They are kept as the next solve's start.
    weights: DVector<f64>,
}

impl Svm {
    /// The objective and the slacks.
    fn measure(&self, weights: &DVector<f64>, vectors: &DMatrix<f64>) -> (f64, DVector<f64>) {
        let slacks = (vectors * weights)
            .zip_map(&self.labels, |score, label| (1.0 - score * label).max(0.0));
        (
            0.5 * weights.rows(0, weights.len() - 1).norm_squared() + COST * slacks.norm_squared(),
            slacks,
        )
    }

    /// Newton's method in the primal, which is exact once the support vectors stay the same.
    fn solve(&mut self, vectors: &DMatrix<f64>) -> (f64, DVector<f64>) {
        let support = |slacks: &DVector<f64>| {
            (0..slacks.len()).filter(|&row| slacks[row] > 0.0).collect::<Vec<_>>()
        };
        let mut current = self.measure(&self.weights, vectors);
        for _ in 0..MOST_NEWTON_STEPS {
            let rows = support(&current.1);
            let active = vectors.select_rows(&rows);
            let bias = vectors.ncols() - 1;
            let mut curvature = add_ridge(gram(&active), 0.5 / COST);
            curvature[(bias, bias)] = rows.len().max(1) as f64;
            let target = factor(add_ridge(curvature, 1e-9))
                .solve(&active.tr_mul(&self.labels.select_rows(&rows)));
            let mut trials =
                (0..10).map(|halvings| self.weights.lerp(&target, 0.5f64.powi(halvings)));
            let Some(weights) = trials.find(|weights| self.measure(weights, vectors).0 < current.0)
            else {
                break;
            };
            current = self.measure(&weights, vectors);
            self.weights = weights;
            if support(&current.1) == rows {
                break;
            }
        }
        current
    }
}
