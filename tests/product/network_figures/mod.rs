//! Region names, the drawings of graphs, and their files.

mod command;
mod drawings;
mod files;
mod names;

use gyralens::figures::network::{Atlas, Edge, Graph, Meaning};

fn atlas(names: &[&str]) -> Atlas {
    Atlas::recognise(&names.iter().map(|name| name.to_string()).collect::<Vec<_>>())
}

/// A group's graph of directed edges, given as from, to and weight.
fn graph(group: &str, edges: &[(usize, usize, f64)]) -> Graph {
    let edge = |&(from, to, weight)| Edge { from, to, weight, directed: true, ..Edge::default() };
    Graph::new(Meaning::Group(group.into()), edges.iter().map(edge).collect())
}
