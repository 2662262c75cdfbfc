//! Regions' names beside their nodes, where there is room.

use std::f32::consts::FRAC_PI_4;

use super::arrows::Node;
use super::scene::Scene;
use crate::figures::drawing::{
    Drawing, Item, Point, Rect, Shape, Text, point, shortened, text_width, with_opacity,
};

pub const LABEL_SIZE: f32 = 11.0;
pub const LABEL_WIDTH: f32 = 170.0;
/// Beyond this zoom, regions without arrows are named too.
const CLOSE: f32 = 1.5;

/// What a label should not hide.
struct Obstacles {
    /// Nodes and texts.
    boxes: Vec<Rect>,
    /// Points along the edges that stand out.
    edges: Vec<Point>,
}

impl Obstacles {
    fn new(drawing: &Drawing, scene: &Scene, nodes: &[Option<Node>]) -> Self {
        let connected =
            nodes.iter().zip(scene.prominence()).filter(|(_, prominence)| *prominence > 0.0);
        let discs = connected.filter_map(|(node, _)| {
            node.map(|node| Rect::centred(node.at, Point::repeat(2.0 * node.radius)))
        });
        let letters = drawing.shapes.iter().filter_map(|shape| match shape {
            Shape::Text(text) => Some(Rect::centred(
                text.at,
                point(text_width(&text.text, text.size), text.size).add_scalar(10.0),
            )),
            _ => None,
        });
        let bold: Vec<Item> = scene
            .edges
            .iter()
            .filter(|edge| scene.stands_out(edge))
            .map(|edge| Item::Edge(edge.from, edge.to))
            .collect();
        let paths = drawing.targets.iter().filter(|target| bold.contains(&target.item));
        Self {
            boxes: discs.chain(letters).collect(),
            edges: paths.flat_map(|target| target.points.clone()).collect(),
        }
    }

    /// How many boxes and how many points of edges a label here would hide.
    fn hidden_by(&self, label: Rect) -> (usize, usize) {
        let around = label.inset(Point::repeat(-2.0));
        let boxes = self.boxes.iter().filter(|other| other.overlaps(label)).count();
        (boxes, self.edges.iter().filter(|&&at| around.contains(at)).count())
    }
}

/// Labels up to `most` regions, the prominent first. A selected region is always labelled.
pub fn draw(drawing: &mut Drawing, scene: &Scene, nodes: &[Option<Node>], most: usize) {
    let (mut obstacles, page) = (Obstacles::new(drawing, scene, nodes), Rect::sized(drawing.size));
    let placed = scene.by_prominence().into_iter().filter_map(|(region, prominence)| {
        let wanted = prominence > 0.0 || scene.view.zoom > CLOSE;
        let node = nodes[region].filter(|node| wanted && page.contains(node.at))?;
        let marked = scene.marked[region];
        let text = shortened(&scene.atlas.regions[region].label, LABEL_SIZE, LABEL_WIDTH);
        let (gap, widening) = if marked { (5.0, 1.05) } else { (2.0, 1.0) };
        let size = point(widening * text_width(&text, LABEL_SIZE) + 4.0, LABEL_SIZE + 2.0);
        let places = places(node.at, node.radius + gap, size, node.at.x < page.centre().x);
        let on_page = places.filter(|rect| page.contains(rect.min) && page.contains(rect.max));
        let rect = on_page.min_by_key(|&rect| obstacles.hidden_by(rect))?;
        (obstacles.hidden_by(rect).0 == 0 || marked && scene.view.selected.is_some()).then(|| {
            obstacles.boxes.push(rect);
            let colour = if prominence > 0.0 { scene.ink.text } else { scene.ink.weak };
            (
                rect,
                Text::new(text, point(rect.min.x + 2.0, rect.centre().y), LABEL_SIZE, colour)
                    .strong(marked),
            )
        })
    });
    for (rect, text) in placed.take(most) {
        drawing.block(rect, with_opacity(scene.ink.paper, 0.72));
        drawing.text(text);
    }
}

/// Eight boxes around a node, those away from the figure's middle first.
fn places(node: Point, gap: f32, size: Point, leftwards: bool) -> impl Iterator<Item = Rect> {
    [0.0, -1.0, 1.0, -2.0, 2.0, 4.0, -3.0, 3.0].into_iter().map(move |eighths: f32| {
        let (sin, cos) = (eighths * FRAC_PI_4).sin_cos();
        let way = point(if leftwards { -cos } else { cos }, sin);
        Rect::centred(node + way * gap * 1.2 + way.map(f32::round).component_mul(&size) / 2.0, size)
    })
}
