//! A graph as the user has chosen to see it.

use std::collections::BTreeMap;

use super::atlas::Atlas;
use super::graph::{Edge, Filter, Graph};
use super::{layout, legend};
use crate::figures::drawing::{Drawing, Ink, Item, Point, Rect, point};
use crate::figures::slices::Plane;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layout {
    Brain(Plane),
    Circle,
    Layers,
    Matrix,
}

impl Layout {
    pub const ALL: [Self; 6] = [
        Self::Brain(Plane::Axial),
        Self::Brain(Plane::Coronal),
        Self::Brain(Plane::Sagittal),
        Self::Circle,
        Self::Layers,
        Self::Matrix,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Brain(plane) => plane.name(),
            Self::Circle => "Circle",
            Self::Layers => "Layers",
            Self::Matrix => "Matrix",
        }
    }

    /// A brain view needs positions for at least half of the regions.
    pub fn suits(self, atlas: &Atlas) -> bool {
        !matches!(self, Self::Brain(_)) || 2 * atlas.placed() >= atlas.regions.len()
    }

    pub fn has_movable_regions(self) -> bool {
        matches!(self, Self::Brain(_) | Self::Layers)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct View {
    pub layout: Layout,
    pub filter: Filter,
    /// The most arrows drawn, besides those that are selected or searched for.
    pub arrows: usize,
    pub selected: Option<Item>,
    pub search: String,
    pub zoom: f32,
    /// As shares of the figure's shorter side, so that it holds at any size.
    pub pan: Point,
    /// How far regions were dragged, in the same way.
    pub moved: BTreeMap<usize, Point>,
}

impl View {
    pub fn new(atlas: &Atlas) -> Self {
        let on_brain = Layout::Brain(Plane::Axial);
        Self {
            layout: if on_brain.suits(atlas) && !atlas.is_compact() {
                on_brain
            } else {
                Layout::Circle
            },
            filter: Filter::default(),
            arrows: 100,
            selected: None,
            search: String::new(),
            zoom: 1.0,
            pan: Point::zeros(),
            moved: BTreeMap::new(),
        }
    }

    pub fn is_fitted(&self) -> bool {
        self.zoom == 1.0 && self.pan == Point::zeros() && self.moved.is_empty()
    }

    /// Undoes zooming, panning and dragging.
    pub fn reset(&mut self) {
        (self.zoom, self.pan) = (1.0, Point::zeros());
        self.moved.clear();
    }

    /// For each region, whether the search names it. An empty search names none.
    pub fn found(&self, atlas: &Atlas) -> Vec<bool> {
        let search = self.search.to_lowercase();
        let words: Vec<&str> = search.split_whitespace().collect();
        let matches = |region: &super::Region| {
            let text =
                format!("{} {} {}", region.label, region.name, region.lobe.name()).to_lowercase();
            let has = |word: &&str| {
                super::Side::of_word(word)
                    .map_or_else(|| text.contains(word), |side| side == region.side)
            };
            !words.is_empty() && words.iter().all(has)
        };
        atlas.regions.iter().map(matches).collect()
    }
}

pub struct Scene<'a> {
    pub atlas: &'a Atlas,
    pub graph: &'a Graph,
    pub view: &'a View,
    pub ink: Ink,
    /// The edges drawn, the one on top last.
    pub(super) edges: Vec<&'a Edge>,
    /// The regions that are selected or found.
    pub(super) marked: Vec<bool>,
    /// Whether a selection or a search fades the rest.
    focused: bool,
}

impl<'a> Scene<'a> {
    pub fn new(atlas: &'a Atlas, graph: &'a Graph, view: &'a View, ink: Ink) -> Self {
        let passing = graph.passing(&view.filter);
        let ends = match view.selected {
            Some(Item::Edge(from, to)) => vec![from, to],
            Some(Item::Region(region)) => vec![region],
            _ => Vec::new(),
        };
        let marked = match ends.is_empty() {
            true => view.found(atlas),
            false => (0..atlas.regions.len()).map(|region| ends.contains(&region)).collect(),
        };
        let focused = marked.contains(&true);
        let mut scene = Self { atlas, graph, view, ink, edges: Vec::new(), marked, focused };
        let most = if view.layout == Layout::Matrix { usize::MAX } else { view.arrows };
        let drawn =
            |(rank, edge): &(usize, &Edge)| *rank < most || (focused && scene.stands_out(edge));
        let mut edges: Vec<&Edge> =
            passing.into_iter().enumerate().filter(drawn).map(|(_, edge)| edge).rev().collect();
        edges.sort_by_key(|edge| scene.stands_out(edge));
        scene.edges = edges;
        scene
    }

    pub(super) fn stands_out(&self, edge: &Edge) -> bool {
        match self.view.selected {
            Some(Item::Edge(..)) => self.marked[edge.from] && self.marked[edge.to],
            _ => !self.focused || self.marked[edge.from] || self.marked[edge.to],
        }
    }

    /// So few edges hide nothing, and keep their labels when another is selected.
    pub(super) fn is_sparse(&self) -> bool {
        self.edges.len() <= 16
    }

    /// For each region, the summed size of its edges that stand out. Marked regions rank above all.
    pub(super) fn prominence(&self) -> Vec<f64> {
        let mut sums: Vec<f64> =
            self.marked.iter().map(|&marked| if marked { 1e6 } else { 0.0 }).collect();
        for edge in self.edges.iter().filter(|edge| self.is_sparse() || self.stands_out(edge)) {
            for end in [edge.from, edge.to] {
                sums[end] += edge.weight.abs() / self.graph.widest + 1e-6;
            }
        }
        sums
    }

    /// The regions in the order in which they get room for a label.
    pub(super) fn by_prominence(&self) -> Vec<(usize, f64)> {
        let mut regions: Vec<(usize, f64)> = self.prominence().into_iter().enumerate().collect();
        regions.sort_by(|a, b| b.1.total_cmp(&a.1));
        regions
    }

    /// The area that the layout fills, which zooming makes larger than the drawing.
    pub(super) fn frame(&self, size: Point) -> Rect {
        Rect::centred(size / 2.0 + self.view.pan * size.min(), size * self.view.zoom)
    }

    /// How many edges pass the filters, and how many of those are drawn.
    pub fn statement(&self) -> String {
        let statement = self.graph.statement(&self.view.filter);
        if self.graph.passing(&self.view.filter).len() > self.edges.len() {
            return format!("{statement} The {} strongest are drawn.", self.view.arrows);
        }
        statement
    }

    pub fn draw(&self, size: Point) -> Drawing {
        layout::draw(self, size)
    }

    pub fn legend(&self, width: f32) -> Drawing {
        legend::draw(self, width)
    }

    /// A size at which the layout has room for its labels in print.
    fn printed_size(&self) -> Point {
        let regions = self.atlas.regions.len() as f32;
        match self.view.layout {
            Layout::Brain(Plane::Sagittal) => point(860.0, 700.0),
            Layout::Brain(_) => point(720.0, 740.0),
            Layout::Circle => Point::repeat((340.0 + 4.0 * regions).clamp(720.0, 1400.0)),
            Layout::Layers => point(1100.0, 760.0),
            Layout::Matrix => Point::repeat((220.0 + 9.0 * regions).clamp(720.0, 1600.0)),
        }
    }
}

/// Graphs side by side for print, each with its title, count and legend.
pub fn figure(atlas: &Atlas, graphs: &[&Graph], view: &View, provenance: &str) -> Drawing {
    let mut panels = Drawing::default();
    for (index, graph) in graphs.iter().enumerate() {
        let scene = Scene::new(atlas, graph, view, Ink::PRINT);
        let size = scene.printed_size();
        let parts = [
            Drawing::paragraph(&graph.title(), 17.0, scene.ink.text, true, size.x),
            Drawing::paragraph(&scene.statement(), 12.0, scene.ink.weak, false, size.x),
            if view.is_fitted() { scene.draw(size) } else { scene.draw(size).clipped() },
            scene.legend(size.x),
        ];
        let mut corner = point(index as f32 * (size.x + 24.0), 0.0);
        for part in parts {
            let height = part.size.y;
            panels.place(part, corner);
            corner.y += height + 4.0;
        }
    }
    let caption = graphs.last().map(|graph| graph.caption()).unwrap_or_default();
    Drawing::page("", vec![panels], &format!("{caption} {provenance}"))
}
