//! Connected regions in columns, so that arrows run from left to right.

use std::cmp::Reverse;

use petgraph::Direction::{Incoming, Outgoing};
use petgraph::algo::{greedy_feedback_arc_set, toposort};
use petgraph::graph::NodeIndex;
use petgraph::stable_graph::StableDiGraph;
use petgraph::unionfind::UnionFind;
use petgraph::visit::EdgeRef;

use crate::figures::drawing::{Drawing, Point, point};
use crate::figures::network::{Edge, Scene, arrows, labels};

/// Regions in one layer.
const COMFORTABLE_HEIGHT: usize = 20;

pub fn draw(drawing: &mut Drawing, scene: &Scene) {
    // A selection reorders the scene's edges, which must not move the regions.
    let mut edges = scene.edges.clone();
    edges.sort_by_key(|edge| (edge.from, edge.to));
    let regions = scene.atlas.regions.len();
    let mut layers = layers(regions, &edges);
    let heights = untangle(&mut layers, regions, &edges);

    let frame = scene.frame(drawing.size);
    let margin = if layers.len() > 4 { 110.0 } else { 0.24 * frame.size().x };
    let room = frame.inset(point(margin, 8.0));
    let mut positions: Vec<Option<Point>> = vec![None; regions];
    for (number, layer) in layers.iter().enumerate() {
        let across = number as f32 / (layers.len() - 1).max(1) as f32;
        for &region in layer {
            positions[region] =
                Some(room.min + point(across, heights[region]).component_mul(&room.size()));
        }
    }
    let nodes = arrows::nodes(scene, &positions, frame);
    let step = room.size().x / (layers.len().max(2) - 1) as f32;
    // Only an edge that skips a layer could run through a node.
    let control = |from: Point, to: Point| match (to.x - from.x).abs() > 1.5 * step {
        true => arrows::gentle_bend(from, to),
        false => from.lerp(&to, 0.5),
    };
    arrows::draw(drawing, scene, &nodes, control);
    labels::draw(drawing, scene, &nodes, usize::MAX);
}

/// Each region comes after its parents, and as close before its children as that allows.
fn layers(regions: usize, edges: &[&Edge]) -> Vec<Vec<usize>> {
    let mut graph = StableDiGraph::<(), ()>::from_edges(
        edges.iter().map(|edge| (edge.from as u32, edge.to as u32)),
    );
    // The difference of two separately learned graphs can hold cycles.
    let backward: Vec<_> = greedy_feedback_arc_set(&graph).map(|edge| edge.id()).collect();
    graph.retain_edges(|_, edge| !backward.contains(&edge));
    let order = toposort(&graph, None).expect("no cycle is left");
    let mut depth = vec![0; regions];
    let depths = |depth: &[usize], node: NodeIndex, way| -> Vec<usize> {
        graph.neighbors_directed(node, way).map(|other| depth[other.index()]).collect()
    };
    for &node in &order {
        depth[node.index()] =
            depths(&depth, node, Incoming).into_iter().max().map_or(0, |parent| parent + 1);
    }
    for &node in order.iter().rev() {
        let (parents, children) = (depths(&depth, node, Incoming), depths(&depth, node, Outgoing));
        if let Some(first) = children.iter().min().filter(|_| children.len() > parents.len()) {
            depth[node.index()] = first - 1;
        }
    }
    pack(&depth, edges)
}

/// Slides each separate part of the graph, the largest first, to where the layers are emptiest.
fn pack(depth: &[usize], edges: &[&Edge]) -> Vec<Vec<usize>> {
    let mut joined = UnionFind::new(depth.len());
    for edge in edges {
        joined.union(edge.from, edge.to);
    }
    let mut parts = vec![Vec::new(); depth.len()];
    for (region, part) in joined.into_labeling().into_iter().enumerate() {
        parts[part].push(region);
    }
    parts.retain(|part| part.len() > 1);
    parts.sort_by_key(|part| Reverse(part.len()));
    let deepest = |part: &[usize]| part.iter().map(|&region| depth[region]).max().unwrap_or(0);
    let needed = parts.iter().map(|part| deepest(part) + 1).max().unwrap_or(0);
    let roomy = parts.iter().map(Vec::len).sum::<usize>() / COMFORTABLE_HEIGHT;
    let mut layers = vec![Vec::new(); needed.max(roomy)];
    for part in parts {
        let crowding = |shift: &usize| -> usize {
            part.iter().map(|&region| Vec::len(&layers[depth[region] + shift])).sum()
        };
        let shift = (0..layers.len() - deepest(&part)).min_by_key(crowding).unwrap_or(0);
        part.into_iter().for_each(|region| layers[depth[region] + shift].push(region));
    }
    layers.retain(|layer| !layer.is_empty());
    layers
}

/// Sorts each layer by where its regions' neighbours are, and gives each region's height from 0 to 1.
fn untangle(layers: &mut [Vec<usize>], regions: usize, edges: &[&Edge]) -> Vec<f32> {
    let mut neighbours = vec![Vec::new(); regions];
    for edge in edges {
        neighbours[edge.from].push(edge.to);
        neighbours[edge.to].push(edge.from);
    }
    let mut heights = vec![0.5; regions];
    for _ in 0..12 {
        for layer in layers.iter_mut() {
            let pull = |region: usize| {
                let sum: f32 = neighbours[region].iter().map(|&other| heights[other]).sum();
                sum / neighbours[region].len() as f32
            };
            layer.sort_by(|&a, &b| pull(a).total_cmp(&pull(b)));
            for (place, &region) in layer.iter().enumerate() {
                heights[region] = (place as f32 + 0.5) / layer.len() as f32;
            }
        }
    }
    heights
}
