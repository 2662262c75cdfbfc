//! Cortical thickness in two groups, drawn from networks that differ in a few known edges.

use std::path::Path;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use crate::Result;
use crate::table::{Cell, write_csv};

const GROUPS: [&str; 2] = ["control", "patient"];
const SUBJECTS_PER_GROUP: usize = 160;
const NEIGHBOUR_WEIGHT: f64 = 0.5;
const HOMOLOGUE_WEIGHT: f64 = 0.45;
const NOISE_MM: f64 = 0.11;
const THINNING_MM_PER_YEAR: f64 = 0.005;
const THINNER_IN_PATIENTS_MM: [(&str, f64); 3] =
    [("entorhinal", 0.1), ("parahippocampal", 0.06), ("middletemporal", 0.05)];

/// Each Desikan-Killiany region, a made-up but usual thickness, and the earlier neighbour that it
/// depends on. A region of the right hemisphere also depends on its homologue.
const REGIONS: [(&str, f64, Option<&str>); 34] = [
    ("superiorfrontal", 2.7, None),
    ("caudalmiddlefrontal", 2.5, Some("superiorfrontal")),
    ("rostralmiddlefrontal", 2.35, Some("superiorfrontal")),
    ("frontalpole", 2.75, Some("rostralmiddlefrontal")),
    ("parstriangularis", 2.4, Some("rostralmiddlefrontal")),
    ("parsopercularis", 2.55, Some("parstriangularis")),
    ("parsorbitalis", 2.65, Some("parstriangularis")),
    ("lateralorbitofrontal", 2.6, Some("parsorbitalis")),
    ("medialorbitofrontal", 2.4, Some("lateralorbitofrontal")),
    ("rostralanteriorcingulate", 2.85, Some("medialorbitofrontal")),
    ("caudalanteriorcingulate", 2.6, Some("rostralanteriorcingulate")),
    ("precentral", 2.5, Some("caudalmiddlefrontal")),
    ("paracentral", 2.4, Some("precentral")),
    ("postcentral", 2.05, Some("precentral")),
    ("superiorparietal", 2.2, Some("postcentral")),
    ("precuneus", 2.35, Some("superiorparietal")),
    ("isthmuscingulate", 2.4, Some("precuneus")),
    ("posteriorcingulate", 2.45, Some("isthmuscingulate")),
    ("inferiorparietal", 2.45, Some("superiorparietal")),
    ("supramarginal", 2.5, Some("inferiorparietal")),
    ("lateraloccipital", 2.2, None),
    ("cuneus", 1.85, Some("lateraloccipital")),
    ("pericalcarine", 1.6, Some("cuneus")),
    ("lingual", 2.0, Some("pericalcarine")),
    ("superiortemporal", 2.75, Some("supramarginal")),
    ("transversetemporal", 2.4, Some("superiortemporal")),
    ("insula", 3.0, Some("superiortemporal")),
    ("middletemporal", 2.85, Some("superiortemporal")),
    ("bankssts", 2.5, Some("middletemporal")),
    ("inferiortemporal", 2.75, Some("middletemporal")),
    ("fusiform", 2.7, Some("inferiortemporal")),
    ("parahippocampal", 2.75, Some("fusiform")),
    ("entorhinal", 3.35, Some("parahippocampal")),
    ("temporalpole", 3.65, Some("entorhinal")),
];

/// From an earlier region to a later one, with the weight in each group.
const CHANGED_EDGES: [(&str, &str, [f64; 2]); 6] = [
    ("lh_parahippocampal", "lh_entorhinal", [0.75, 0.0]),
    ("rh_parahippocampal", "rh_entorhinal", [0.7, 0.0]),
    ("lh_precuneus", "rh_precuneus", [0.75, 0.05]),
    ("lh_posteriorcingulate", "lh_parahippocampal", [0.7, 0.0]),
    ("rh_inferiorparietal", "rh_middletemporal", [0.65, 0.0]),
    ("lh_rostralmiddlefrontal", "lh_inferiorparietal", [0.0, 0.7]),
];

struct Node {
    name: String,
    region: &'static str,
    mean_mm: f64,
    /// Earlier nodes, with the weight in each group.
    parents: Vec<(usize, [f64; 2])>,
}

pub fn write(table: &Path, changed_edges: &Path) -> Result<()> {
    let nodes = network();
    let column = |name: &str| format!("{name}_thickness");
    let columns: Vec<String> = nodes.iter().map(|node| column(&node.name)).collect();
    let header =
        ["subject", "group", "age", "sex"].into_iter().chain(columns.iter().map(String::as_str));
    let mut random = StdRng::seed_from_u64(0);
    let rows = (0..2 * SUBJECTS_PER_GROUP).map(|index| subject(index, &nodes, &mut random));
    write_csv(table, &header.collect::<Vec<_>>(), rows)?;
    let edges = CHANGED_EDGES.map(|(from, to, [control, patient])| {
        vec![column(from).into(), column(to).into(), control.into(), patient.into()]
    });
    write_csv(changed_edges, &["from", "to", GROUPS[0], GROUPS[1]], edges)
}

fn network() -> Vec<Node> {
    let mut nodes: Vec<Node> = Vec::new();
    for side in ["lh", "rh"] {
        for (region, mean_mm, neighbour) in REGIONS {
            let name = format!("{side}_{region}");
            let changed = CHANGED_EDGES.iter().filter(|edge| edge.1 == name);
            let mut parents: Vec<_> = changed.map(|edge| (edge.0.to_owned(), edge.2)).collect();
            let neighbour = neighbour.map(|region| (format!("{side}_{region}"), NEIGHBOUR_WEIGHT));
            let homologue = (side == "rh").then(|| (format!("lh_{region}"), HOMOLOGUE_WEIGHT));
            for (parent, weight) in neighbour.into_iter().chain(homologue) {
                if parents.iter().all(|(changed, _)| *changed != parent) {
                    parents.push((parent, [weight; 2]));
                }
            }
            let index =
                |name| nodes.iter().position(|node| node.name == name).expect("parents come first");
            let parents =
                parents.into_iter().map(|(name, weights)| (index(name), weights)).collect();
            nodes.push(Node { name, region, mean_mm, parents });
        }
    }
    nodes
}

fn subject(index: usize, nodes: &[Node], random: &mut StdRng) -> Vec<Cell> {
    let group = index / SUBJECTS_PER_GROUP;
    let age = f64::from(random.random_range(55..=85));
    let (sex, sex_mm) = if random.random_bool(0.5) { ("F", 0.01) } else { ("M", -0.01) };
    let name = format!("synthetic-{:03}", index + 1);
    let mut row: Vec<Cell> = vec![name.into(), GROUPS[group].into(), age.into(), sex.into()];
    let mut deviations: Vec<f64> = Vec::new();
    for node in nodes {
        let inherited: f64 =
            node.parents.iter().map(|(from, weights)| weights[group] * deviations[*from]).sum();
        let deviation = inherited + NOISE_MM * random.sample::<f64, _>(StandardNormal);
        deviations.push(deviation);
        let thinner = THINNER_IN_PATIENTS_MM.iter().find(|(region, _)| *region == node.region);
        let loss =
            THINNING_MM_PER_YEAR * (age - 70.0) + thinner.map_or(0.0, |(_, mm)| mm * group as f64);
        row.push((((node.mean_mm + sex_mm + deviation - loss) * 1000.0).round() / 1000.0).into());
    }
    row
}
