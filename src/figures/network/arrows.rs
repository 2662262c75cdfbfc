//! Regions as discs, edges as arrows between them.

use super::graph::Edge;
use super::scene::Scene;
use crate::figures::drawing::{Colour, Drawing, Item, Point, Rect, Shape, point};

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
    let (colour, fade) = (scene.ink.sign(edge.weight), if scene.is_sparse() { 0.6 } else { 0.25 });
    let colour = if scene.stands_out(edge) { colour } else { scene.ink.tint(colour, fade) };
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
