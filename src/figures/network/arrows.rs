//! Regions as discs, edges as arrows between them, and labels where there is room.

use std::f32::consts::FRAC_PI_4;

use super::graph::Edge;
use super::scene::Scene;
use crate::figures::drawing::{
    Colour, Drawing, Item, Point, Rect, Shape, Text, point, shortened, text_width, with_opacity,
};

pub const LABEL_SIZE: f32 = 11.0;
pub const LABEL_WIDTH: f32 = 170.0;
const CURVE_SEGMENTS: usize = 24;

#[derive(Clone, Copy)]
pub struct Node {
    pub at: Point,
    pub radius: f32,
    pub hollow: bool,
}

/// A node at each position, sized by its number of arrows and moved as the user dragged it.
pub fn nodes(scene: &Scene, positions: &[Option<Point>], frame: Rect) -> Vec<Option<Node>> {
    let node = |(region, position): (usize, &Option<Point>)| {
        let degree =
            scene.edges.iter().filter(|edge| edge.from == region || edge.to == region).count();
        let moved =
            scene.view.moved.get(&region).map_or(Point::zeros(), |by| by * frame.size().min());
        let radius = if degree == 0 { 2.4 } else { (3.0 + 0.9 * (degree as f32).sqrt()).min(7.0) };
        Some(Node { at: (*position)? + moved, radius, hollow: false })
    };
    positions.iter().enumerate().map(node).collect()
}

/// Many arrows are drawn thinner than few.
pub fn width(scene: &Scene, weight: f64) -> f32 {
    let widest = if scene.edges.len() > 30 { 3.2 } else { 5.0 };
    (widest * (weight.abs() / scene.graph.widest) as f32).max(0.7)
}

/// A control point beside the straight line, so that edges along one line stay apart.
pub fn gentle_bend(from: Point, to: Point) -> Point {
    let along = to - from;
    (from + to) / 2.0 + 0.1 * point(along.y, -along.x)
}

/// Draws the edges, curved towards their `control` points, and then the nodes.
pub fn draw(
    drawing: &mut Drawing,
    scene: &Scene,
    nodes: &[Option<Node>],
    control: impl Fn(Point, Point) -> Point,
) {
    for edge in &scene.edges {
        if let (Some(from), Some(to)) = (nodes[edge.from], nodes[edge.to]) {
            draw_edge(drawing, scene, edge, curve(from, control(from.at, to.at), to));
        }
    }
    let (ink, prominence) = (scene.ink, scene.prominence());
    for (region, node) in nodes.iter().enumerate() {
        let Some(Node { at, radius, hollow }) = *node else { continue };
        let colour = if prominence[region] > 0.0 {
            ink.tint(ink.text, 0.85)
        } else {
            ink.tint(ink.weak, 0.55)
        };
        if scene.marked[region] {
            drawing.disc(at, radius + 3.0, ink.paper, ink.text);
        }
        match hollow {
            true => drawing.disc(at, radius - 0.6, ink.paper, colour),
            false => drawing.disc(at, radius, colour, ink.paper),
        }
        drawing.target(Item::Region(region), vec![at], radius + 4.0);
    }
}

fn draw_edge(drawing: &mut Drawing, scene: &Scene, edge: &Edge, path: Vec<Point>) {
    let colour = scene.ink.sign(edge.weight);
    let colour = if scene.stands_out(edge) { colour } else { scene.ink.tint(colour, 0.27) };
    drawing.target(Item::Edge(edge.from, edge.to), path.clone(), 6.0);
    arrow(drawing, path, width(scene, edge.weight), colour, edge.directed);
}

/// A quadratic curve from one node's rim to the other's.
fn curve(from: Node, control: Point, to: Node) -> Vec<Point> {
    let along = |step: usize| {
        let share = step as f32 / CURVE_SEGMENTS as f32;
        from.at.lerp(&control, share).lerp(&control.lerp(&to.at, share), share)
    };
    let mut path = cut_short((0..=CURVE_SEGMENTS).rev().map(along).collect(), from.radius);
    path.reverse();
    cut_short(path, to.radius + 1.0)
}

/// Takes `length` off the end of a path, leaving at least its first segment.
fn cut_short(mut path: Vec<Point>, mut length: f32) -> Vec<Point> {
    while let [_, .., before, last] = path[..] {
        let segment = (last - before).norm();
        path.pop();
        if segment > length {
            path.push(last.lerp(&before, length / segment));
            break;
        }
        length -= segment;
    }
    path
}

/// An edge of undecided direction is dashed and has no head.
pub fn arrow(drawing: &mut Drawing, path: Vec<Point>, width: f32, colour: Colour, directed: bool) {
    if !directed {
        return drawing.dashed_line(path, width, colour);
    }
    let tip = path[path.len() - 1];
    let length = (5.0 + 1.7 * width).min(0.8 * (tip - path[0]).norm());
    let shaft = cut_short(path, 0.85 * length);
    let heading = (tip - shaft[shaft.len() - 1]).try_normalize(1e-6).unwrap_or(Point::x());
    let (base, wing) =
        (tip - heading * length, point(-heading.y, heading.x) * (1.9 + 0.85 * width));
    drawing.line(shaft, width, colour);
    drawing.shapes.push(Shape::Polygon { points: vec![tip, base + wing, base - wing], colour });
}

/// Labels up to `most` regions, the prominent first, each where it hides no node or label and
/// the fewest edges.
pub fn label(drawing: &mut Drawing, scene: &Scene, nodes: &[Option<Node>], most: usize) {
    let prominent = scene.by_prominence();
    let disc = |node: Node| Rect::centred(node.at, Point::repeat(2.0 * node.radius));
    let connected = prominent.iter().filter(|(_, prominence)| *prominence > 0.0);
    let mut taken: Vec<Rect> =
        connected.filter_map(|&(region, _)| nodes[region].map(disc)).collect();
    let edges = scene.edges.iter().zip(&drawing.targets).filter(|(edge, _)| scene.stands_out(edge));
    let inked: Vec<Point> = edges.flat_map(|(_, target)| target.points.clone()).collect();
    let page = Rect::sized(drawing.size);
    let visible = prominent.iter().filter_map(|&(region, prominence)| {
        nodes[region].filter(|node| page.contains(node.at)).map(|node| (region, node, prominence))
    });
    let wanted = visible.filter(|(.., prominence)| *prominence > 0.0 || scene.view.zoom > 1.5);
    let full = taken.len().saturating_add(most);
    for (region, node, prominence) in wanted {
        if taken.len() == full {
            break;
        }
        let marked = scene.marked[region];
        let text = shortened(&scene.atlas.regions[region].label, LABEL_SIZE, LABEL_WIDTH);
        let size = point(
            text_width(&text, LABEL_SIZE) * if marked { 1.05 } else { 1.0 } + 4.0,
            LABEL_SIZE + 2.0,
        );
        let hidden = |rect: &Rect| {
            let covered = taken.iter().filter(|other| other.overlaps(*rect)).count();
            (
                covered,
                inked.iter().filter(|&&at| rect.inset(point(-2.0, -2.0)).contains(at)).count(),
            )
        };
        let on_page = |rect: &Rect| page.contains(rect.min) && page.contains(rect.max);
        let gap = node.radius + if marked { 5.0 } else { 2.0 };
        let best = places(node.at, gap, size, node.at.x < page.centre().x)
            .filter(on_page)
            .min_by_key(hidden);
        let Some(rect) = best.filter(|rect| {
            hidden(rect).0 == 0 || prominence >= 1e6 && scene.view.selected.is_some()
        }) else {
            continue;
        };
        taken.push(rect);
        let colour = if prominence > 0.0 { scene.ink.text } else { scene.ink.weak };
        drawing.block(rect, with_opacity(scene.ink.paper, 0.72));
        drawing.text(
            Text::new(text, point(rect.min.x + 2.0, rect.centre().y), LABEL_SIZE, colour)
                .strong(marked),
        );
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
