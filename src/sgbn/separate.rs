//! H-SGBN (Huang et al., 2013): one group's network by lasso regressions that keep it acyclic.

use nalgebra::DVector;
use petgraph::Direction;
use petgraph::stable_graph::{NodeIndex, StableDiGraph};
use petgraph::visit::Dfs;

use super::{Moments, Network, Node};

/// The lasso penalties to choose from, sparsest first. They apply to half the mean squared residual.
pub const PENALTIES: [f64; 4] = [0.4, 0.2, 0.1, 0.05];
/// A weight that moves less than this has settled.
const TOLERANCE: f64 = 1e-4;
const MOST_SWEEPS: usize = 30;
const MOST_PASSES: usize = 200;

/// Sweeps the regions in the order of their `columns` in the user's table.
pub fn network(moments: &Moments, penalty: f64, columns: &[usize]) -> Network {
    let mut sweep: Vec<usize> = (0..columns.len()).collect();
    sweep.sort_by_key(|&region| columns[region]);
    let mut graph = StableDiGraph::<(), ()>::new();
    let nodes: Vec<NodeIndex> = sweep.iter().map(|_| graph.add_node(())).collect();
    let mut lassos = vec![Lasso::default(); nodes.len()];
    let mut descendants = Dfs::empty(&graph);
    for _ in 0..MOST_SWEEPS {
        let mut graph_changed = false;
        for &child in &sweep {
            descendants.reset(&graph);
            descendants.move_to(nodes[child]);
            while descendants.next(&graph).is_some() {}
            let lasso = &mut lassos[child];
            let before = lasso.parents.clone();
            lasso.solve(moments, child, penalty, |region| !descendants.discovered.contains(region));
            if lasso.parents != before {
                graph_changed = true;
                let mut old = graph.neighbors_directed(nodes[child], Direction::Incoming).detach();
                while let Some(edge) = old.next_edge(&graph) {
                    graph.remove_edge(edge);
                }
                graph.extend_with_edges(
                    lasso.parents.iter().map(|&parent| (nodes[parent], nodes[child])),
                );
            }
        }
        if !graph_changed {
            break;
        }
    }
    let node = |(child, lasso): (usize, Lasso)| {
        let weights = DVector::from_vec(lasso.weights);
        Node::new(
            &lasso.parents,
            &weights,
            moments.residual_variance(child, &lasso.parents, &weights),
        )
    };
    Network::centred(lassos.into_iter().enumerate().map(node).collect(), &moments.mean)
}

/// One region's regression, kept between sweeps as a warm start.
#[derive(Clone, Default)]
struct Lasso {
    parents: Vec<usize>,
    weights: Vec<f64>,
}

impl Lasso {
    /// Solves for the parents so far, and lets in the few regions that most violate optimality.
    fn solve(
        &mut self,
        moments: &Moments,
        child: usize,
        penalty: f64,
        is_allowed: impl Fn(usize) -> bool,
    ) {
        for _ in 0..MOST_PASSES {
            let mut pull = moments.covariance.column(child).into_owned();
            for (&parent, &weight) in self.parents.iter().zip(&self.weights) {
                pull.axpy(-weight, &moments.covariance.column(parent), 1.0);
            }
            let violates = |&region: &usize| {
                pull[region].abs() > penalty + TOLERANCE
                    && is_allowed(region)
                    && !self.parents.contains(&region)
            };
            let mut newcomers: Vec<usize> = (0..pull.len()).filter(violates).collect();
            if newcomers.is_empty() {
                return;
            }
            newcomers.sort_by(|&a, &b| pull[b].abs().total_cmp(&pull[a].abs()));
            newcomers.truncate(4 + self.parents.len());
            self.parents.extend(newcomers);
            self.weights.resize(self.parents.len(), 0.0);
            let pull = DVector::from_fn(self.parents.len(), |index, _| pull[self.parents[index]]);
            self.descend(moments, pull, penalty);
        }
    }

    /// Coordinate descent. `pull` is each parent's covariance with the residual.
    fn descend(&mut self, moments: &Moments, mut pull: DVector<f64>, penalty: f64) {
        let among = moments.among(&self.parents);
        for _ in 0..MOST_PASSES {
            let mut largest_step = 0f64;
            for (index, weight) in self.weights.iter_mut().enumerate() {
                let free = pull[index] + *weight * among[(index, index)];
                let new = (free - free.clamp(-penalty, penalty)) / among[(index, index)];
                if new != *weight {
                    pull.axpy(*weight - new, &among.column(index), 1.0);
                    largest_step = largest_step.max((new - *weight).abs());
                    *weight = new;
                }
            }
            if largest_step < TOLERANCE {
                break;
            }
        }
        let kept = self.parents.iter().zip(&self.weights).filter(|(_, weight)| **weight != 0.0);
        (self.parents, self.weights) = kept.map(|(&parent, &weight)| (parent, weight)).unzip();
    }
}
