//! A graph in the formats of other programs.

use super::atlas::Atlas;
use super::centrality::centralities;
use super::graph::{Edge, Graph};
use crate::figures::svg::escape;

/// The owner, name and type of each attribute.
const KEYS: [(&str, &str, &str); 14] = [
    ("graph", "title", "string"),
    ("node", "name", "string"),
    ("node", "label", "string"),
    ("node", "hemisphere", "string"),
    ("node", "lobe", "string"),
    ("node", "x", "double"),
    ("node", "y", "double"),
    ("node", "z", "double"),
    ("edge", "weight", "double"),
    ("edge", "direction_decided", "boolean"),
    ("edge", "stability", "double"),
    ("edge", "low", "double"),
    ("edge", "high", "double"),
    ("edge", "p", "double"),
];

/// Every edge, whatever its p-value. The graph is directed throughout, since few readers take a
/// mixed one.
pub fn graphml(atlas: &Atlas, graph: &Graph) -> String {
    let text = |key: &str, value: &str| format!(r#"<data key="{key}">{}</data>"#, escape(value));
    let numbers = |values: &[(&str, Option<f64>)]| -> String {
        let known = values
            .iter()
            .filter_map(|&(key, value)| Some((key, value.filter(|value| value.is_finite())?)));
        known.map(|(key, value)| text(key, &value.to_string())).collect()
    };
    let mut lines = vec![
        r#"<?xml version="1.0" encoding="UTF-8"?>"#.to_owned(),
        r#"<graphml xmlns="http://graphml.graphdrawing.org/xmlns">"#.to_owned(),
    ];
    lines.extend(KEYS.map(|(owner, key, kind)| {
        format!(r#"<key id="{key}" for="{owner}" attr.name="{key}" attr.type="{kind}"/>"#)
    }));
    lines.push(format!(r#"<graph edgedefault="directed">{}"#, text("title", &graph.title())));
    lines.extend(atlas.regions.iter().enumerate().map(|(id, region)| {
        let words = [
            ("name", &*region.name),
            ("label", &region.label),
            ("hemisphere", region.side.letter()),
            ("lobe", region.lobe.name()),
        ];
        let position = [("x", 0), ("y", 1), ("z", 2)]
            .map(|(key, axis)| (key, region.position.map(|at| at[axis])));
        format!(
            r#"<node id="n{id}">{}{}</node>"#,
            words.map(|(key, value)| text(key, value)).concat(),
            numbers(&position)
        )
    }));
    lines.extend(graph.edges.iter().map(|edge| {
        let [low, high] = [0, 1].map(|end| edge.interval.map(|interval| interval[end]));
        let values = [
            ("weight", Some(edge.weight)),
            ("stability", edge.stability),
            ("low", low),
            ("high", high),
            ("p", edge.p),
        ];
        let decided = text("direction_decided", &edge.directed.to_string());
        format!(
            r#"<edge source="n{}" target="n{}">{decided}{}</edge>"#,
            edge.from,
            edge.to,
            numbers(&values)
        )
    }));
    lines.join("\n") + "\n</graph>\n</graphml>\n"
}

/// BrainNet Viewer's .node and .edge for the regions that have a position. A node's colour is its
/// lobe and its size one more than its degree; rows point to columns, and an undecided edge both ways.
pub fn brainnet(atlas: &Atlas, edges: &[&Edge]) -> [String; 2] {
    let count = atlas.regions.len();
    let mut weights = nalgebra::DMatrix::zeros(count, count);
    for edge in edges {
        weights[(edge.from, edge.to)] = edge.weight;
        if !edge.directed {
            weights[(edge.to, edge.from)] = edge.weight;
        }
    }
    let placed: Vec<_> =
        (0..count).filter_map(|at| Some((at, atlas.regions[at].position?))).collect();
    let centralities = centralities(count, edges);
    let (mut nodes, mut matrix) = (String::new(), String::new());
    for &(from, at) in &placed {
        let region = &atlas.regions[from];
        let name =
            region.name.replace(|letter: char| letter.is_whitespace() || letter.is_control(), "_");
        let (colour, size) = (region.lobe as usize + 1, centralities[from].degree + 1);
        nodes += &format!("{}\t{}\t{}\t{colour}\t{size}\t{name}\n", at.x, at.y, at.z);
        let row: Vec<String> =
            placed.iter().map(|&(to, _)| (weights[(from, to)] as f32).to_string()).collect();
        matrix += &(row.join("\t") + "\n");
    }
    [nodes, matrix]
}
