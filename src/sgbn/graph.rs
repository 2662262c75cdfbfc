//! Directed graphs without weights, and which of their arrows the data can decide.

use std::collections::HashSet;

use petgraph::algo::toposort;
use petgraph::graph::DiGraph;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dag {
    pub parents: Vec<Vec<usize>>,
}

impl Dag {
    /// Each edge as `(from, to)`, child by child.
    pub fn edges(&self) -> impl Iterator<Item = (usize, usize)> + '_ {
        let children = self.parents.iter().enumerate();
        children.flat_map(|(to, parents)| parents.iter().map(move |&from| (from, to)))
    }

    pub fn has_edge(&self, from: usize, to: usize) -> bool {
        self.parents[to].contains(&from)
    }

    /// The regions with parents before their children, or `None` if there is a cycle.
    pub fn order(&self) -> Option<Vec<usize>> {
        let mut graph = DiGraph::<(), ()>::new();
        let nodes: Vec<_> = self.parents.iter().map(|_| graph.add_node(())).collect();
        graph.extend_with_edges(self.edges().map(|(from, to)| (nodes[from], nodes[to])));
        Some(toposort(&graph, None).ok()?.into_iter().map(|node| node.index()).collect())
    }

    /// The edges that point the same way in every equivalent graph (Chickering, 1995).
    pub fn compelled(&self) -> HashSet<(usize, usize)> {
        let order = self.order().expect("learned graphs are acyclic");
        let mut position = vec![0; order.len()];
        for (place, &region) in order.iter().enumerate() {
            position[region] = place;
        }
        let mut compelled = HashSet::new();
        for child in order {
            let parents = &self.parents[child];
            let Some(&last) = parents.iter().max_by_key(|&&parent| position[parent]) else {
                continue;
            };
            let inherited = self.parents[last].iter().filter(|&&w| compelled.contains(&(w, last)));
            let inherited: Vec<usize> = inherited.copied().collect();
            let continues_a_chain = inherited.iter().any(|&w| !self.has_edge(w, child));
            let collides = parents.iter().any(|&z| z != last && !self.has_edge(z, last));
            let decided = if continues_a_chain || collides { parents } else { &inherited };
            compelled.extend(decided.iter().map(|&parent| (parent, child)));
        }
        compelled
    }
}
