//! Finding a table's regions in the bundled atlases.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use flate2::read::GzDecoder;
use nalgebra::Point3;
use serde::Deserialize;

use super::graph::Edge;
use super::names::{Name, Side};
use crate::Finding;

/// In the order in which a circle or a matrix lists them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Lobe {
    Frontal,
    Insula,
    Cingulate,
    Temporal,
    Parietal,
    Occipital,
    Subcortical,
    Ventricles,
    #[serde(rename = "white matter")]
    WhiteMatter,
    Hindbrain,
    Other,
}

impl Lobe {
    pub fn name(self) -> &'static str {
        match self {
            Self::Frontal => "Frontal",
            Self::Insula => "Insula",
            Self::Cingulate => "Cingulate",
            Self::Temporal => "Temporal",
            Self::Parietal => "Parietal",
            Self::Occipital => "Occipital",
            Self::Subcortical => "Subcortical",
            Self::Ventricles => "Ventricles",
            Self::WhiteMatter => "White matter",
            Self::Hindbrain => "Hindbrain",
            Self::Other => "Other",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Region {
    /// The column's name.
    pub name: String,
    /// A readable name, which no other region of the table has.
    pub label: String,
    pub side: Side,
    pub lobe: Lobe,
    /// MNI millimetres.
    pub position: Option<Point3<f64>>,
    pub(super) from_file: bool,
}

/// A table's regions, in the order of its columns.
#[derive(Clone, Debug, PartialEq)]
pub struct Atlas {
    pub regions: Vec<Region>,
    /// The atlases or the file that gave the positions.
    pub sources: BTreeSet<String>,
}

#[derive(Deserialize)]
struct Entry {
    atlas: String,
    name: String,
    label: String,
    side: Side,
    lobe: Lobe,
    x: f64,
    y: f64,
    z: f64,
}

/// The entries under each side and key. Schaefer's versions share names, coarsest first.
static ENTRIES: LazyLock<HashMap<(Side, String), Vec<Entry>>> = LazyLock::new(|| {
    let file = include_bytes!("../../../resources/regions/regions.csv.gz");
    let mut entries: HashMap<_, Vec<Entry>> = HashMap::new();
    for entry in csv::Reader::from_reader(GzDecoder::new(&file[..])).into_deserialize() {
        let entry: Entry = entry.expect("the bundled table is valid");
        entries.entry((entry.side, Name::parse(&entry.name).key)).or_default().push(entry);
    }
    entries
});

/// Schaefer's names often come behind a prefix that states the version.
fn candidates(column: &str) -> &'static [Entry] {
    let lower = column.to_ascii_lowercase();
    let (prefix, name) =
        column.split_at(lower.find("networks").map_or(0, |at| at + "networks".len()));
    let (outer, name) = (Name::parse(prefix).side, Name::parse(name));
    if outer != Side::Neither && outer != name.side {
        return &[];
    }
    name.readings().find_map(|reading| ENTRIES.get(&reading)).map_or(&[], Vec::as_slice)
}

/// The side and key by which two spellings of one region are matched.
pub(super) fn identity(column: &str) -> (Side, String) {
    let known = candidates(column).first().map(|entry| (entry.side, Name::parse(&entry.name).key));
    known.unwrap_or_else(|| {
        let name = Name::parse(column);
        (name.side, name.key)
    })
}

impl Atlas {
    pub fn recognise(columns: &[String]) -> Self {
        let candidates: Vec<_> = columns.iter().map(|column| candidates(column)).collect();
        let mut votes: HashMap<&str, usize> = HashMap::new();
        for entry in candidates.iter().copied().flatten() {
            *votes.entry(&entry.atlas).or_default() += 1;
        }
        let entries: Vec<Option<&Entry>> = candidates
            .iter()
            .map(|entries| entries.iter().rev().max_by_key(|entry| votes[entry.atlas.as_str()]))
            .collect();
        let mut regions: Vec<Region> = (columns.iter().zip(&entries))
            .map(|(column, entry)| {
                entry.map_or_else(|| unplaced(column), |entry| placed(column, entry))
            })
            .collect();
        distinguish(&mut regions, |region| {
            format!("{} {}", region.label, Name::parse(&region.name).measure).trim().to_owned()
        });
        distinguish(&mut regions, |region| region.name.clone());
        Self {
            regions,
            sources: entries.iter().flatten().map(|entry| entry.atlas.clone()).collect(),
        }
    }

    /// Both regions' labels, with a dash between them if the direction is undecided.
    pub fn edge_label(&self, edge: &Edge) -> String {
        format!(
            "{} {} {}",
            self.regions[edge.from].label,
            edge.symbol(),
            self.regions[edge.to].label
        )
    }

    pub fn placed(&self) -> usize {
        self.regions.iter().filter(|region| region.position.is_some()).count()
    }

    /// Whether the regions huddle in a small part of the brain, as the subcortical ones do.
    pub fn is_compact(&self) -> bool {
        let positions = || self.regions.iter().filter_map(|region| region.position);
        self.regions.len() > 8 && positions().all(|a| positions().all(|b| (a - b).norm() < 70.0))
    }

    /// Where the positions come from, and which regions have none.
    pub fn summary(&self) -> Finding {
        let sources = Vec::from_iter(self.sources.iter().map(String::as_str)).join(", ");
        let unplaced = self.regions.iter().filter(|region| region.position.is_none());
        let examples: Vec<&str> = unplaced.map(|region| region.name.as_str()).take(4).collect();
        Finding::note(match (self.placed(), self.regions.len()) {
            (0, _) => {
                "No region name was recognised, so the brain views need a file of coordinates."
                    .into()
            }
            (placed, all) if placed == all => format!("All {all} regions are placed by {sources}."),
            (placed, all) => format!(
                "{placed} of {all} regions are placed by {sources}. The others, such as {}, lie \
                 under the brain unless a file gives their coordinates.",
                examples.join(", ")
            ),
        })
    }

    /// Left before right, by lobe, and from front to back.
    pub fn order(&self) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.regions.len()).collect();
        order.sort_by_cached_key(|&index| {
            let region = &self.regions[index];
            let twins =
                self.regions.iter().filter(|other| other.label.get(2..) == region.label.get(2..));
            // Both sides follow the first one's position, so that they mirror each other.
            let position = region.position.and(twins.filter_map(|twin| twin.position).next());
            (region.side, region.lobe, position.map(|position| (-10.0 * position.y) as i32))
        });
        order
    }
}

fn placed(column: &str, entry: &Entry) -> Region {
    Region {
        name: column.to_owned(),
        label: format!("{} {}", entry.side.letter(), entry.label).trim().to_owned(),
        side: entry.side,
        lobe: entry.lobe,
        position: Some(Point3::new(entry.x, entry.y, entry.z)),
        from_file: false,
    }
}

/// A region without a side, such as a mean of both, still has a lobe.
fn unplaced(column: &str) -> Region {
    let Name { side, key, .. } = Name::parse(column);
    let numbered = key.chars().all(|letter| letter.is_ascii_digit());
    Region {
        name: column.to_owned(),
        label: column.to_owned(),
        // "R_12" is region 12.
        side: if numbered { Side::Neither } else { side },
        lobe: ENTRIES.get(&(Side::Left, key)).map_or(Lobe::Other, |entries| entries[0].lobe),
        position: None,
        from_file: false,
    }
}

/// Relabels the regions that share a label.
fn distinguish(regions: &mut [Region], longer: impl Fn(&Region) -> String) {
    let labels: Vec<String> = regions.iter().map(|region| region.label.clone()).collect();
    for region in regions {
        if labels.iter().filter(|label| **label == region.label).count() > 1 {
            region.label = longer(region);
        }
    }
}
