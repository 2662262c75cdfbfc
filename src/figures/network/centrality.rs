//! How much each region takes part in a graph.

use std::collections::VecDeque;

use super::graph::Edge;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Centrality {
    pub incoming: usize,
    pub outgoing: usize,
    /// All edges, including those of undecided direction.
    pub degree: usize,
    /// The sum of its edges' absolute weights.
    pub strength: f64,
    /// The share of shortest paths between other regions that pass through it, whatever their direction.
    pub betweenness: f64,
}

pub fn centralities(regions: usize, edges: &[&Edge]) -> Vec<Centrality> {
    let mut all = vec![Centrality::default(); regions];
    let mut neighbours = vec![Vec::new(); regions];
    for edge in edges {
        all[edge.from].outgoing += usize::from(edge.directed);
        all[edge.to].incoming += usize::from(edge.directed);
        for (end, other) in [(edge.from, edge.to), (edge.to, edge.from)] {
            all[end].degree += 1;
            all[end].strength += edge.weight.abs();
            if !neighbours[end].contains(&other) {
                neighbours[end].push(other);
            }
        }
    }
    let ordered_pairs = (regions.saturating_sub(1) * regions.saturating_sub(2)).max(1) as f64;
    for source in 0..regions {
        for (centrality, share) in all.iter_mut().zip(dependencies(source, &neighbours)) {
            centrality.betweenness += share / ordered_pairs;
        }
    }
    all
}

/// How many of the shortest paths from `source` cross each region, by Brandes's algorithm.
fn dependencies(source: usize, neighbours: &[Vec<usize>]) -> Vec<f64> {
    let mut steps = vec![usize::MAX; neighbours.len()];
    let mut paths = vec![0.0; neighbours.len()];
    (steps[source], paths[source]) = (0, 1.0);
    let (mut queue, mut visited) = (VecDeque::from([source]), Vec::new());
    while let Some(region) = queue.pop_front() {
        visited.push(region);
        for &next in &neighbours[region] {
            if steps[next] == usize::MAX {
                steps[next] = steps[region] + 1;
                queue.push_back(next);
            }
            if steps[next] == steps[region] + 1 {
                paths[next] += paths[region];
            }
        }
    }
    let mut shares = vec![0.0; neighbours.len()];
    for &region in visited[1..].iter().rev() {
        let further = neighbours[region].iter().filter(|&&next| steps[next] == steps[region] + 1);
        shares[region] =
            further.map(|&next| paths[region] / paths[next] * (1.0 + shares[next])).sum();
    }
    shares
}
